"""The time model: its estimates, its fit, and profiles beside it."""

import csv
import io
import sys

import numpy as np
import pytest
from harness import FP16, ROOT, Graph

sys.path.append(str(ROOT / "test/Benchmark"))

import time_model  # noqa: E402

OP_SUMMARY = ["Op Name", "OP Type", "Task Type", "Task Duration(us)"]
KERNEL_DETAILS = ["Name", "Type", "Accelerator Core", "Duration(us)"]
TENSORS = [
    f"{side} {what}" for side in ("Input", "Output") for what in ("Shapes", "Data Types", "Formats")
]


def row(name, kind, time, inputs, output, formats="ND", core="AI_CORE"):
    types = ";".join(["FLOAT16"] * len(inputs.split(";")))
    stored = formats.split(";")[0]
    return [name, kind, core, time, f'"{inputs}"', types, formats, f'"{output}"', "FLOAT16", stored]


IMAGE = "1,1,32,32,16"
ROWS = [
    row("convact", "Conv2D", 11.5, f"{IMAGE};9,1,16,16;16", IMAGE, "NC1HWC0;FRACTAL_Z;ND"),
    row("convact", "Conv2D", 900, f"{IMAGE};9,1,16,16;16", IMAGE, "NC1HWC0;FRACTAL_Z;ND"),
    row("convact", "Conv2D", 12.5, f"{IMAGE};9,1,16,16;16", IMAGE, "NC1HWC0;FRACTAL_Z;ND"),
    ["hcom_1", "hcom_broadcast_", "HCCL", 5000, *["N/A"] * 6],
    row("MaxPoolV3", "MaxPoolV3", 7.25, IMAGE, "1,1,16,16,16", "NC1HWC0"),
    row("other, <b>", "MaxPoolV3", 99, "1,1,64,64,16", IMAGE, "NC1HWC0"),
]


def table(rows=ROWS, titles=OP_SUMMARY, **dialect):
    csv.writer(text := io.StringIO(), **dialect).writerows([titles + TENSORS, *rows])
    return text.getvalue()


def saved(tools, text, name="profile.csv", encoding="utf-8"):
    (path := tools.fresh(name)).write_bytes(text.encode(encoding))
    return path


def network(channels=16):
    g = Graph()
    x = g.Relu(g.conv(g.input(1, channels, 32, 32), channels, 16, name="conv"), name="act")
    return g.model(g.MaxPool(x, kernel_shape=[2, 2], strides=[2, 2]))


def estimate(tools, model, *flags):
    return tools.plan(model, *flags)["summary"]["estimated_microseconds"]


def test_the_estimate_adds_up_and_counts_padding(tools):
    report = tools.plan(network(), *FP16.flags)
    summary, times = report["summary"], [k["estimated_microseconds"] for k in report["launches"]]
    assert summary["estimated_microseconds"] == pytest.approx(sum(times), abs=0.01)
    assert summary["estimated_microseconds"] < summary["estimated_microseconds_without_binaries"]

    def convolution(channels):
        launches = tools.plan(network(channels), *FP16.flags)["launches"]
        return next(k["estimated_microseconds"] for k in launches if "Conv2D" in k["operators"])

    assert convolution(3) == convolution(16) < convolution(17)


def test_an_unbounded_dim_counts_as_assumed_in_every_formula(tools):
    g = Graph()
    x = g.conv(g.input(1, 16, 64, 64), 16, 16, strides=[4, 4])
    model = g.model(g.conv(x, 16, 16))
    flags = *FP16.flags, "--backend=ge"
    free = tools.plan(model, *flags, "--input-shape=x0:1,16,-1,-1")["summary"]
    side = free["assumed_dim"]
    fixed = estimate(tools, model, *flags, f"--input-shape=x0:1,16,{side},{side}")
    assert free["estimated_microseconds"] == pytest.approx(fixed)


def test_a_group_takes_no_longer_than_its_members(tools):
    g = Graph()
    x = g.HardSwish(g.input(128, 32, 16, 16, dtype=np.float16))
    model = g.model(x, g.ReduceMean(x, axes=[2, 3]))
    summary = tools.plan(model, "--soc-version=Ascend310B4")["summary"]
    assert summary["kernels"] == 1
    assert summary["estimated_microseconds"] < summary["estimated_microseconds_without_binaries"]


def test_float16_ports_save_their_casts(tools):
    flags = "--input_fp16_nodes=x0", "--output_type=FP16"
    launches = tools.plan(network(), *FP16.flags, *flags)["launches"]
    assert not any("Cast" in k["operators"] for k in launches)


WITH_COMMAS = [[str(x).replace(".", ",") if i == 3 else x for i, x in enumerate(r)] for r in ROWS]
SPELLINGS = {
    "op_summary": table(),
    "kernel_details": table(titles=KERNEL_DETAILS, lineterminator="\n"),
    "spreadsheet": "\ufeffsep=;\r\n" + table(WITH_COMMAS, delimiter=";") + ";;;\r\n",
    "typed": "Run 3, board 2\n\n" + table(titles=[f" {x.upper()}" for x in OP_SUMMARY]),
    "tabs": table(delimiter="\t", quoting=csv.QUOTE_ALL, lineterminator="\r"),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_measured_times_stand_beside_ours(tools, spelling):
    report = tools.plan(network(), *FP16.flags, f"--profile={saved(tools, SPELLINGS[spelling])}")
    ours = {k["operators"]: k for k in report["launches"] if k["measured_microseconds"]}
    assert {name: k["measured_microseconds"] for name, k in ours.items()} == {
        "Conv2D + Relu": 12.5,
        "MaxPoolV3": 7.25,
    }
    theirs = report["profile"]["kernels"]
    assert [(k["name"], k["runs"]) for k in theirs] == [
        ("other, <b>", 1),
        ("convact", 3),
        ("MaxPoolV3", 1),
    ]
    assert theirs[2]["estimated_microseconds"] == ours["MaxPoolV3"]["estimated_microseconds"]


def test_a_profile_without_shapes_is_matched_by_name(tools):
    path = saved(tools, table([[*r[:4], *["N/A"] * 6] for r in ROWS]))
    report = tools.plan(network(), *FP16.flags, f"--profile={path}")
    assert [t for k in report["launches"] if (t := k["measured_microseconds"])] == [12.5]
    assert report["profile"]["median_error"] is None
    assert "with its shapes" in tools.refused("tbe-fit-times", *FP16.flags[:1], path)


def measured(tools, model, rows):
    flags = *FP16.flags, "--backend=ge", f"--profile={saved(tools, table(rows))}"
    return [t for k in tools.plan(model, *flags)["launches"] if (t := k["measured_microseconds"])]


def test_a_kernel_gets_no_time_of_one_with_other_weights(tools):
    g = Graph()
    model = g.model(g.conv(g.conv(g.input(1, 16, 32, 32), 16, 16, size=1), 16, 16))
    rows = [
        row("Conv2D", "Conv2D", time, f"{IMAGE};{taps},1,16,16;16", IMAGE, "NC1HWC0;FRACTAL_Z;ND")
        for time, taps in ((200, 9), (10, 1))
    ]
    assert measured(tools, model, rows) == [10, 200]


@pytest.mark.parametrize(("kind", "times"), [("Softmax", [7]), ("LayerNorm", [])])
def test_a_kernel_gets_no_time_of_another_operator(tools, kind, times):
    g = Graph()
    model = g.model(g.Softmax(g.input(8, 64, dtype=np.float16)))
    assert measured(tools, model, [row("x", kind, 7, "8,64", "8,64")]) == times


ADD = row("x", "Add", 313.886, "8,64;8,64", "8,64")
MOVED = "1 row(s) from here on have other cells than the titles"


@pytest.mark.parametrize(
    ("last", "warning", "kernels"),
    [
        (ADD[1:], MOVED, 3),
        (ADD[:4] + ADD[5:], MOVED, 3),
        (["0", *ADD], MOVED, 3),
        ([*ADD[:3], 31], MOVED, 3),
        ([*ADD[:5], "FLAOT", *ADD[6:]], "1 row(s) from here on have the unknown type 'FLAOT'", 3),
        ([*ADD[:6], "NZZ", *ADD[7:]], "1 row(s) from here on have the unknown format 'NZZ'", 4),
        ([*ADD[:2], "N/A", *ADD[3:], ""], None, 4),
        ([*ADD[:3], "#N/A", *ADD[4:]], None, 3),
        ([*ADD[:3], "1e-320", *ADD[4:]], None, 3),
        ([*ADD[:4], "N/A", *ADD[5:]], None, 3),
    ],
    ids=["no name", "lost", "extra", "cut", "type", "format", "core", "#N/A", "tiny", "no shape"],
)
def test_a_doubtful_row_is_named_and_spoils_no_other(tools, last, warning, kernels):
    path = saved(tools, table([*ROWS, last]))
    result = tools.call("tbe-fit-times", "--soc-version=Ascend310P3", path)
    assert result.returncode == 0
    assert f"{path}:8: {warning}" in result.stderr if warning else result.stderr == ""
    assert result.stdout.splitlines()[-1].split()[:2] == ["all", str(kernels)]


@pytest.mark.parametrize("column", ["Shapes", "Formats"])
def test_nothing_is_fitted_to_tensors_that_a_profile_does_not_describe(tools, column):
    path = saved(tools, table().replace(column, "Other"))
    assert "with its shapes" in tools.refused("tbe-fit-times", *FP16.flags[:1], path)


@pytest.mark.parametrize(("other", "warns"), [("12", True), ("12,5", False)])
def test_a_mark_that_may_be_for_thousands_is_named(tools, other, warns):
    rows = [[*ADD[:3], time, *ADD[4:]] for time in ("3,139", "7", "800", other)]
    path = saved(tools, table(rows, delimiter="\t"))
    said = tools.call("tbe-fit-times", "--soc-version=Ascend310P3", path).stderr
    assert ("if the mark is for thousands" in said) == warns


@pytest.mark.parametrize(
    ("text", "encoding", "message"),
    [
        ("a,b\n1,2\n", "utf-8", "no row has the titles"),
        (table(), "utf-16", "this is UTF-16"),
        (table([]), "utf-8", "no kernel with a duration"),
        (table(WITH_COMMAS), "utf-8", ":2: the duration '11,5' is no plain number, as its comma"),
        (table([row("x", "Add", 1, "1,two", "1")]), "utf-8", ":2: '1,two' is no shape"),
        (table() + '"open', "utf-8", ":8: a quotation mark is never closed"),
    ],
    ids=["titles", "utf-16", "empty", "comma", "shape", "quote"],
)
def test_a_bad_profile_is_refused_before_anything_is_written(tools, text, encoding, message):
    path, folder = saved(tools, text, encoding=encoding), tools.fresh("out")
    model = tools.save(network())
    assert message in tools.refused("tbe-compile", model, f"--profile={path}", "-o", folder)
    assert not folder.exists()


def test_refitted_figures_become_the_targets(tools):
    """A board whose launches take 40 us, and which moves 10 GB a second."""
    sizes = np.random.default_rng(0).integers(1, 2 ** np.arange(8, 24, 0.25), dtype=np.int64)
    rows = [row(f"n{n}", "Relu", 40 + 4 * n / 1e4, str(n), str(n)) for n in sizes]
    figures, chip = tools.fresh("times.ini"), "--soc-version=Ascend310P3"
    tools.ok("tbe-fit-times", chip, saved(tools, table(rows)), "-o", figures)
    for size in (100, 3_000_000):
        g = Graph()
        model = g.model(g.Relu(g.input(size, dtype=np.float16)))
        refitted = estimate(tools, model, f"--time-figures={figures}")
        assert refitted == pytest.approx(40 + 4 * size / 1e4, rel=0.15)
        assert estimate(tools, model) < refitted / 4


def test_the_figures_decide_the_plan(tools):
    g = Graph()
    model = g.model(g.MatMul(g.input(64, 64, dtype=np.float16), g.input(64, 64, dtype=np.float16)))

    def trans_data(section):
        path = saved(tools, f"[chip]\nsoc_version=Ascend310P1\n{section}", "times.ini")
        return tools.plan(model, f"--time-figures={path}")["summary"]["trans_data"]

    assert trans_data("[trans_data]\nlaunch_us=500") == 0
    assert trans_data("[matmul]\ncube_gmac_per_s=0.1") == 3


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[copy]\nlaunch_us=1", "has no soc_version"),
        ("[chip]\nsoc_version=Ascend910B2", "not of the family of Ascend310P3"),
        ("[chip]\nsoc_version=Ascend310P3\n[cube]", "[cube] is no class"),
        ("[chip]\nsoc_version=Ascend310P3\nlaunch_us=1", "[chip] has the unknown key"),
        ("[chip]\nsoc_version=Ascend310P3\n[copy]\nlaunch=1", "unknown key 'launch'"),
        ("[chip]\nsoc_version=Ascend310P3\n[copy]\nddr_gb_per_s=0", "is '0', not a number from"),
    ],
)
def test_bad_figures_are_refused(tools, text, message):
    flags = f"--time-figures={saved(tools, text, 'times.ini')}", "-o", tools.fresh("out")
    assert message in tools.refused("tbe-compile", tools.save(network()), *flags)


@pytest.mark.usefixtures("test_data")
@pytest.mark.parametrize("family", time_model.CHIPS)
def test_the_built_in_figures_are_the_fit_and_hold_for_other_models(tools, family):
    (chip, most), figures = time_model.CHIPS[family], tools.fresh("times.ini")
    held_out = time_model.fit(time_model.gather(tools.folder), chip, figures)["all"][3]
    assert int(held_out.removesuffix("%")) <= most
    flags = network(), f"--soc-version={chip}"
    refitted = estimate(tools, *flags, f"--time-figures={figures}")
    assert estimate(tools, *flags) == pytest.approx(refitted, rel=1e-3)


@pytest.mark.parametrize("name", ["op_summary.csv", "kernel_details.csv"])
def test_real_profiles(tools, test_data, name):
    flags = "--soc-version=Ascend910B2", f"--profile={test_data / 'samples/msprof' / name}"
    kernels = tools.plan(network(), *flags)["profile"]["kernels"]
    assert sum(k["estimated_microseconds"] is not None for k in kernels) >= 5
    assert not any(k["type"].startswith("hcom") for k in kernels)
