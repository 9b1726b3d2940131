"""report.html: what it shows, and that names stay text."""

import shutil
from html.parser import HTMLParser

import pytest
from harness import ROOT

EXAMPLE = ROOT / "docs/examples/small_cnn.mlir"
needs_graphviz = pytest.mark.skipif(not shutil.which("dot"), reason="Graphviz is not installed")


class Page(HTMLParser):
    def __init__(self, folder):
        super().__init__()
        self.tags, self.classes, self.texts = [], [], []
        self.feed((folder / "report.html").read_text())

    def handle_starttag(self, tag, attrs):
        self.tags.append(tag)
        self.classes.append(dict(attrs).get("class"))

    def handle_data(self, data):
        self.texts.append(data)


def chain(tools, names):
    """A running sum fuses with nothing, so each name is a kernel."""
    kind = "tensor<4x8xf16>"
    lines = [f"func.func @chain(%v0: {kind}) -> {kind} {{"]
    for i, name in enumerate(names):
        quoted = "".join(f"\\{byte:02X}" for byte in name.encode())
        lines.append(f'%v{i + 1} = tbe.cumsum %v{i} axis 1 : {kind} -> {kind} loc("{quoted}")')
    path = tools.fresh("chain.mlir")
    path.write_text("\n".join([*lines, f"return %v{len(names)} : {kind}", "}"]))
    return path


@needs_graphviz
def test_the_page_shows_the_plan_and_its_reasons(tools):
    folder, report = tools.compile(EXAMPLE, "--plan-only")
    page = Page(folder)
    assert page.classes.count("node") == report["summary"]["launches_without_binaries"] + 2
    assert page.classes.count("cluster") == sum("+" in k["operators"] for k in report["launches"])
    assert "rect" in page.tags
    assert report["conversions"]
    assert report["refusals"]
    for entry in report["conversions"] + report["refusals"]:
        assert entry["reason"] in page.texts
    baseline = tools.compile(EXAMPLE, "--plan-only", "--format-strategy=ge")[1]["summary"]
    assert report["ge_strategy"]["conversion_bytes"] == baseline["conversion_bytes"]


@needs_graphviz
def test_names_stay_text(tools):
    names = ["</svg><script>x()</script>", '"] a -> b ["', "\\N\\", "&lt;b&gt; 层"]
    page = Page(tools.compile(chain(tools, names), "--plan-only")[0])
    assert not {"script", "b"} & set(page.tags)
    assert page.classes.count("node") == len(names) + 2
    for name in names:
        assert name in page.texts


@needs_graphviz
def test_a_large_graph_is_drawn_in_parts(tools):
    page = Page(tools.compile(chain(tools, [f"n{i}" for i in range(3000)]), "--plan-only")[0])
    assert "Steps 2881 to 3000" in page.texts
    assert page.classes.count("node") == 3000 + 2 + 24


def test_it_says_so_without_graphviz(tools, monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    folder = tools.fresh("out")
    result = tools.call("tbe-compile", EXAMPLE, "--plan-only", "-o", folder)
    assert result.returncode == 0
    assert "Graphviz is not installed" in result.stderr
    assert any("Graphviz is not installed" in text for text in Page(folder).texts)
