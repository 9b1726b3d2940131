"""report.html without its script: the tables, the folding and the advice."""

import shlex

import numpy as np
import pytest
from decoders import Decoder
from harness import ROOT, Graph
from pages import HOSTILE_NAMES, Page, by_label, chain, encoder, rows_of, with_segments

EXAMPLE = ROOT / "docs/examples/small_cnn.mlir"
BUILD = "Build the fused and generated kernels"
CALIBRATE = "Calibrate for float16"
INPUTS = "Pass inputs as the device reads them"
OUTPUTS = "Take outputs as the device writes them"
FP16 = "--precision-mode=force_fp16"


def plan(tools, model, *flags):
    folder, report = tools.compile(model, "--plan-only", *flags)
    return Page(folder), report


def microseconds(text):
    value, unit = text.split()
    return float(value) * {"us": 1, "ms": 1e3, "s": 1e6}[unit]


def test_the_tables_account_for_the_whole_plan(tools):
    page, report = plan(tools, EXAMPLE)
    summary = report["summary"]
    for title in ("Estimated time by operator", "Estimated time by layer", "Heaviest kernels"):
        rows = page.table(title)
        times = [microseconds(row.figures[1]) for row in rows]
        assert sum(row.count for row in rows) == summary["kernels"]
        assert sum(times) == pytest.approx(summary["estimated_microseconds"], rel=0.01)
        assert times == sorted(times, reverse=True)
    assert report["conversions"]
    assert report["refusals"]
    notes = [leaf.note for row in page.table("Conversions") for leaf in row.leaves()]
    assert len(notes) == len(report["conversions"])
    assert {c["reason"] for c in report["conversions"] if ", " not in c["tensor"]} & set(notes)
    rules = [refusal["rule"] for refusal in report["refusals"]]
    assert {r.label: r.count for r in page.table("Refused")} == {r: rules.count(r) for r in rules}

    baseline = tools.plan(EXAMPLE, "--format-strategy=ge")["summary"]
    assert report["ge_strategy"]["conversion_bytes"] == baseline["conversion_bytes"]
    kernels = by_label(page.table("Totals"))["Kernels"].figures
    assert kernels == [str(summary["kernels"]), str(baseline["kernels"])]


def test_repeated_layers_and_equal_causes_fold(tools):
    page, report = plan(tools, encoder(12))
    layers = by_label(page.table("Estimated time by layer"))["encoder"]["layer.0 … 11 ×12"]
    assert layers["mlp"]["fc1"]["BatchMatMulV2"].count == 12
    assert [row.label for row in layers["Each of the 12"].rows] == [f"layer.{i}" for i in range(12)]

    heaviest = page.table("Heaviest kernels")
    fc1 = next(r for r in heaviest if "fc1" in r.label and r.note.startswith("BatchMatMulV2"))
    assert (fc1.label, len(fc1.rows)) == ("/encoder/layer.*/mlp/fc1/MatMul", 12)
    assert "→ 1x(length)x256" in fc1.note
    assert not any("?" in row.note for row in heaviest)

    causes = page.table("Conversions")
    assert sum(row.count for row in causes) == len(report["conversions"]) > 4 * len(causes)
    assert any(len(row.rows) == 12 for cause in causes for row in cause.rows)


@pytest.mark.parametrize("pattern", ["net/block_{}/{}", "net.blocks.{}.{}"])
def test_slashes_and_dots_both_make_layers(tools, pattern):
    names = [pattern.format(i, op).encode() for i in range(3) for op in ("a", "b")]
    (net,) = plan(tools, chain(tools, names))[0].table("Estimated time by layer")
    assert [(row.label[-8:], row.count) for row in net.rows] == [("0 … 2 ×3", 6)]


def test_flat_names_fold_by_the_operators_that_repeat(tools):
    g = Graph()
    x = g.input(1, 16, 8, 8)
    for _ in range(11):
        y = g.conv(g.conv(g.conv(x, 16, 16), 16, 16), 16, 16)
        x = g.MaxPool(y, kernel_shape=[3, 3], pads=[1] * 4)
    page, _ = plan(tools, g.model(x), FP16)
    assert by_label(page.table("Heaviest kernels"))["maxpool*"].count == 11
    rows = by_label(page.table("Estimated time by layer"))
    assert [row.count for row in rows["block 0 … 10 ×11"]["Each of the 11"].rows] == [4] * 11


def test_a_kernel_has_the_shape_of_its_own_operator_behind_a_free_concatenation(tools):
    g = Graph()
    x = g.input(1, 16, 8, 8)
    joined = g.Concat(g.conv(x, 16, 16), g.conv(x, 16, 32), axis=1)
    pooled = g.MaxPool(joined, kernel_shape=[2, 2], strides=[2, 2], name="pool")
    page, report = plan(tools, g.model(g.conv(pooled, 48, 16)), FP16)
    assert not any("Concat" in launch["operators"] for launch in report["launches"])
    note = by_label(page.table("Heaviest kernels"))["pool"].note
    assert note == "MaxPoolV3: 1x48x8x8 float16 NC1HWC0 → 1x48x4x4 float16 NC1HWC0"


def test_names_stay_text(tools):
    page, _ = plan(tools, chain(tools, HOSTILE_NAMES))
    assert len(list(page.root.all("script"))) == 2
    assert not {"img", "b"} & {element.tag for element in page.section("Heaviest").all()}
    labels = by_label(page.table("Heaviest kernels"))
    assert set(labels) == {name.decode(errors="replace") for name in HOSTILE_NAMES}


def test_a_list_of_launches_gets_its_tables(tools):
    lowered = tools.fresh("launches.mlir")
    tools.ok(
        "tbe-opt", EXAMPLE, "--tbe-pipeline=soc-version=Ascend310P3 to-llvm=false", "-o", lowered
    )
    page, report = plan(tools, lowered)
    rows = page.table("Estimated time by operator")
    assert sum(row.count for row in rows) == report["summary"]["kernels"] > 0


def one_convolution(channels=16):
    g = Graph()
    return g.model(g.conv(g.input(8, channels, 64, 64, name="it's x"), channels, channels))


@pytest.mark.parametrize("title", [INPUTS, OUTPUTS])
def test_the_advised_flags_remove_the_conversion_of_a_border(tools, title):
    page, before = plan(tools, one_convolution(), FP16, "--backend=ge")
    flags = shlex.split(page.advice()[title])
    page, after = plan(tools, one_convolution(), FP16, "--backend=ge", *flags)
    assert after["summary"]["trans_data"] == before["summary"]["trans_data"] - 1
    assert after["summary"]["kernels"] == before["summary"]["kernels"] - 1
    assert not {title, BUILD, CALIBRATE} & set(page.advice())
    assert title not in plan(tools, one_convolution(3), FP16, "--backend=ge")[0].advice()


def test_it_advises_static_shapes_where_they_would_fuse(tools):
    g = Graph()
    x = g.input(8, 16, 64, 64, name="x")
    for _ in range(4):
        x = g.Relu(g.conv(x, 16, 16, size=1))
    model = g.model(x)
    assert "Fix the dynamic shapes" not in plan(tools, model, FP16)[0].advice()
    advice = plan(tools, model, FP16, "--input-shape=x:1~8,16,64,64")[0].advice()
    assert advice["Fix the dynamic shapes"] == "--input-shape='x:N,16,64,64'"
    assert INPUTS not in advice


def test_it_advises_calibration_only_where_that_is_possible_and_not_done(tools):
    g = Graph()
    model = g.model(g.Softmax(g.MatMul(g.input(512, 256), g.weight(256, 256))))
    chip = "--soc-version=Ascend910B2"
    assert plan(tools, model, chip)[0].advice()[CALIBRATE] == "--calibration-input=FILE.npy"
    sample = f"--calibration-input={tools.save(g.inputs[0])}"
    assert CALIBRATE not in plan(tools, model, chip, sample)[0].advice()
    assert CALIBRATE not in plan(tools, with_segments(), chip)[0].advice()


def test_it_advises_building_the_kernels_of_groups(tools):
    assert plan(tools, EXAMPLE)[0].advice()[BUILD] == "tbe-build-kernels FOLDER"


def test_it_names_what_runs_on_the_ai_cpu(tools):
    g = Graph()
    x = g.input(256, 256, dtype=np.int64)
    page, _ = plan(tools, g.model(g.Add(x, x, name="sum")))
    assert [row.label for row in page.table("On the AI CPU")] == ["sum"]
    assert "Replace Add of int64" in page.advice()
    assert not plan(tools, EXAMPLE)[0].table("On the AI CPU")


def test_it_names_the_movement_that_causes_conversions(tools):
    g = Graph()
    y = g.conv(g.input(8, 16, 32, 32), 16, 32)
    y = g.Gather(y, g.ints(*reversed(range(32))), axis=1)
    model = g.model(g.conv(y, 32, 16))
    flags = ["--pin-layout=x0:NC1HWC0", "--backend=ge"]
    assert "Avoid the conversions around GatherV2" in plan(tools, model, FP16, *flags)[0].advice()


def test_it_advises_a_batch_where_launches_take_the_time(tools):
    def advice(batch):
        g = Graph()
        return plan(tools, g.model(g.Softmax(g.input(batch, 8))), "--soc-version=Ascend910B2")[
            0
        ].advice()

    assert "Run two samples at once" in advice(1)
    assert "Run two samples at once" not in advice(2)


def test_it_advises_no_batch_where_a_single_row_is_what_makes_the_plan_fast(tools):
    g = Graph()
    x = g.input(1, 64)
    for _ in range(4):
        x = g.Relu(g.MatMul(x, g.weight(64, 64)))
    assert "Run two samples at once" not in plan(tools, g.model(x), FP16)[0].advice()


def test_measured_times_stand_beside_the_estimates(tools):
    g = Graph()
    model = g.model(g.Softmax(g.Softmax(g.input(64, 64), name="a"), axis=0, name="b"))
    assert len(plan(tools, model)[0].table("Heaviest kernels")[0].figures) == 3
    (profile := tools.fresh("op_summary.csv")).write_text(
        "Op Name,OP Type,Task Type,Task Duration(us)\na,SoftmaxV2,AI_CORE,777\n"
    )
    page, _ = plan(tools, model, "--backend=ge", f"--profile={profile}")
    measured = {row.label: row.figures[2] for row in page.table("Heaviest kernels")}
    assert measured == {"a": "777 us", "b": "none"}
    assert page.table("Estimated time by operator")[0].figures[2] == "≥ 777 us"
    assert by_label(page.table("Your profile"))["a"].figures[2] == "777 us"


def test_it_advises_a_cache_on_the_device_and_then_shows_both_entry_points(tools):
    model, chip = Decoder().model(), "--soc-version=Ascend910B2"
    assert (
        plan(tools, model, chip)[0].advice()["Keep the cache on the device"] == "--kv-cache=LENGTH"
    )
    page, report = plan(tools, model, chip, "--kv-cache=64")
    sums = [h2.parent for h2 in page.root.all("h2") if h2.text == "Estimated time by operator"]
    assert [sum(row.count for row in rows_of(section)) for section in sums] == [
        report["entries"][name]["kernels"] for name in ("prefill", "decode")
    ]
    assert not {"Keep the cache on the device", CALIBRATE} & {h3.text for h3 in page.root.all("h3")}
