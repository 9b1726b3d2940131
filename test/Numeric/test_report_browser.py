"""report.html in Chromium, by mouse and keyboard. One test, so that one browser starts."""

import itertools

import pytest
from browser import CHROMIUM, Browser
from harness import ROOT
from pages import HOSTILE_NAMES, chain, encoder, with_segments

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="unsupported: Chromium is not installed")
LABEL = 'e.getAttribute("aria-label")'
CLOSED = ".box:not(.open) > .face"


@pytest.fixture
def browser(tmp_path):
    browser = Browser(tmp_path / "profile")
    yield browser
    browser.close()


def face(label):
    return f'.face[aria-label^="{label}"]'


def place_of(browser, selector):
    return browser.each(selector, "e.getBoundingClientRect().toJSON()")


def search(browser, words):
    browser.click(".tools input")
    browser.evaluate("document.activeElement.select()")
    browser.type(words)
    return browser.each(".tools output")[0]


def assert_selected_is_in_view(browser):
    (box,), (frame,) = place_of(browser, ".selected > .face"), place_of(browser, ".stage > svg")
    assert frame["left"] <= box["left"] < box["right"] <= frame["right"]
    assert frame["top"] <= box["top"] < box["bottom"] <= frame["bottom"]


def assert_no_boxes_overlap(browser):
    for a, b in itertools.combinations(place_of(browser, CLOSED), 2):
        across = min(a["right"], b["right"]) - max(a["left"], b["left"])
        assert min(across, min(a["bottom"], b["bottom"]) - max(a["top"], b["top"])) <= 0


def check_hierarchy(browser, visit):
    visit(encoder())
    assert browser.each(face("layer.0 … 3 ×4"))
    assert not browser.each(face("layer.2"))
    browser.click(face("layer.0 … 3"))
    tops = [place_of(browser, face(f"layer.{i} "))[-1]["top"] for i in range(4)]
    assert tops == sorted(set(tops))

    browser.press("Tab")
    browser.press("Enter")
    assert browser.evaluate('document.activeElement.getAttribute("aria-expanded")') == "true"
    assert len(browser.each(face("mlp"))) == 1
    assert_no_boxes_overlap(browser)

    (before,) = place_of(browser, face("mlp"))
    browser.press("+")
    (zoomed,) = place_of(browser, face("mlp"))
    assert zoomed["width"] > 1.2 * before["width"]
    browser.press("ArrowRight")
    (panned,) = place_of(browser, face("mlp"))
    assert panned["left"] < zoomed["left"]
    browser.click(".stage > svg", drag=50)
    assert place_of(browser, face("mlp"))[0]["left"] == pytest.approx(panned["left"] + 50, abs=1)

    assert search(browser, "LAYER.3 fc1 batchmatmul") == "1 found"
    browser.press("Enter")
    assert_selected_is_in_view(browser)
    panel = browser.each("aside")[0]
    assert "/encoder/layer.3/mlp/fc1/MatMul" in panel
    assert "1x(length)x256" in panel
    assert search(browser, "no such node") == "0 found"

    browser.click("article > section a[data-step]")
    assert_selected_is_in_view(browser)


def check_kernels_and_arena(browser, visit):
    report = visit(ROOT / "docs/examples/small_cnn.mlir")
    labels = browser.each(":is(.kernel, .conversion) > .face", LABEL)
    assert len(labels) == len(report["launches"])
    for launch in report["launches"]:
        assert any(label.startswith(launch["operators"] + " ") for label in labels)
    assert len(browser.each(".edge.arrow")) > len(labels)
    assert_no_boxes_overlap(browser)

    browser.settle()
    browser.evaluate('document.querySelector("canvas").focus()')
    browser.press("ArrowRight")
    name = browser.each(".arena output")[0].split(": ")[0]
    browser.press("Enter")
    assert browser.each(".selected > .face", LABEL)[0].endswith(name)

    colours = set()
    for scheme in ("dark", "light"):
        feature = {"name": "prefers-color-scheme", "value": scheme}
        browser.send("Emulation.setEmulatedMedia", features=[feature])
        colours.add(browser.each("body", "getComputedStyle(e).backgroundColor")[0])
    assert len(colours) == 2


def check_names(browser, visit, tools):
    visit(chain(tools, HOSTILE_NAMES))
    shown = [label.split(" ", 1)[1] for label in browser.each(".kernel > .face", LABEL)]
    assert shown == [name.decode(errors="replace") for name in HOSTILE_NAMES]
    assert browser.evaluate("typeof hacked") == "undefined"


def check_segments_and_entries(browser, visit):
    report = visit(with_segments())
    assert search(browser, "ai_c") == f"{len(report['launches'])} found"
    first, second = (place_of(browser, face(f"segment{i}"))[0] for i in (1, 2))
    # Only an edge puts one below the other.
    assert first["bottom"] < second["top"]

    visit(encoder(1), "--input-shape=x:1,-1,64", "--dynamic-dims=16;48")
    assert len(browser.each(".stage")) == 1
    browser.click(".entry:not([open]) > summary")
    browser.settle()
    inputs = browser.each(".input > .face")
    assert ["1x16x64" in inputs[0], "1x48x64" in inputs[1]] == [True, True]


def check_size(browser, visit, tools):
    modules = [f"{a}/{b}" for a in ("self_attention", "feed_forward") for b in "qkvog"]
    names = [
        f"/model/language_model/decoder/layers.{i}/{module}_projection/{op}_{i}".encode()
        for i in range(1000)
        for module in modules
        for op in ("MatMul", "Transpose", "LayerNormalization")
    ]
    visit(chain(tools, names))
    assert len(browser.each(".face")) < 50
    assert search(browser, "layers.777/feed_forward/v_projection/Transpose") == "1 found"
    browser.press("Enter")
    assert_selected_is_in_view(browser)
    assert len(browser.each(".face")) < 200


def test_the_page_works_in_a_browser(browser, tools):
    def assert_quiet():
        assert not browser.problems()
        assert len(browser.seen("Network.requestWillBeSent")) <= 1

    def visit(model, *flags):
        assert_quiet()
        folder, report = tools.compile(model, "--plan-only", *flags)
        assert (folder / "report.html").stat().st_size < 5e6
        browser.open(folder / "report.html")
        return report

    check_hierarchy(browser, visit)
    check_kernels_and_arena(browser, visit)
    check_segments_and_entries(browser, visit)
    check_size(browser, visit, tools)
    check_names(browser, visit, tools)
    assert_quiet()

    # The policy would stop a script that got into the page.
    browser.evaluate("""
        document.body.append(Object.assign(document.createElement("script"), {text: "hacked = 1"}))
    """)
    assert browser.evaluate("typeof hacked") == "undefined"
