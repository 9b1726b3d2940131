"""`--calibration-input` narrows as much as the samples allow."""

import numpy as np
import pytest
from float16_traps import TRAPS, given, rms_norm
from harness import DEFAULTS, FP16, Graph, reference

_, SMALL, LARGE = DEFAULTS


def calibrate(tools, model, samples, *flags):
    files = [f"--calibration-input={tools.save(array)}" for sample in samples for array in sample]
    return tools.compile(model, *files, *flags)


def measures(report):
    entries = report["precautions"]
    return {node: entry["measure"] for entry in entries for node in entry["node"].split(", ")}


def feed_forward(g):
    """As in T5, the hidden values and the stream that they join pass float16's range."""
    x = g.MatMul(g.input(16, 32, name="x"), g.weight(32, 32), name="embed")
    hidden = g.Relu(g.MatMul(x, g.weight(32, 64, low=-40, high=40), name="up"), name="relu")
    gated = g.Mul(hidden, hidden, name="gate")
    stream = g.Add(x, g.MatMul(gated, g.weight(64, 32), name="down"), name="join")
    return g.model(g.Tanh(g.MatMul(rms_norm(g, stream), g.weight(32, 16, low=-0.1, high=0.1))))


@pytest.mark.parametrize("shapes", ["x:16,32", "x:1~64,32"])
@pytest.mark.parametrize("setting", DEFAULTS, ids=str)
def test_only_what_needs_it_is_widened_or_scaled(tools, setting, shapes):
    g = Graph(opset=18)
    model = feed_forward(g)
    folder, report = calibrate(tools, model, [g.inputs], *setting.flags, f"--input-shape={shapes}")
    assert report["summary"]["products_in_16_bits"] == report["summary"]["products"] == 4
    taken = measures(report)
    assert (taken["gate"], taken["join"], taken["down"][:12]) == (
        "float32",
        "float32",
        "scaled by 2^",
    )
    assert not {"embed", "up", "relu"} & set(taken)
    assert all(entry["reason"] for entry in report["precautions"])
    unseen = [g.random.uniform(-1.5, 1.5, (16, 32)).astype(np.float32)]
    for inputs in (g.inputs, unseen):
        run = tools.run(folder, inputs)
        FP16.check(run.outputs, reference(model, inputs))
    assert run.operators("Tanh")[0]["input_desc"][0]["data_type"] == "float16"


def test_the_list_for_atc_mends_force_fp16(tools):
    g = Graph(opset=18)
    model = feed_forward(g)
    folder, _ = calibrate(tools, model, [g.inputs], *SMALL.flags)
    assert (
        FP16.error(
            tools.run(model, g.inputs, *FP16.flags).outputs[0], reference(model, g.inputs)[0]
        )
        > 1
    )
    tools.check(model, g.inputs, FP16, f"--keep_dtype={folder / 'keep_dtype.cfg'}")


@pytest.mark.parametrize("setting", [SMALL, LARGE], ids=str)
@pytest.mark.parametrize("name", TRAPS)
def test_trap(tools, name, setting):
    g = Graph(opset=23)
    model = g.model(*np.atleast_1d(TRAPS[name](g)))
    folder, _ = calibrate(tools, model, [g.inputs], *setting.flags)
    FP16.check(tools.run(folder, g.inputs).outputs, reference(model, g.inputs))


@pytest.mark.parametrize("size", [1e-9, 1e7])
@pytest.mark.parametrize("soc", ["Ascend310", "Ascend310P3"])
def test_the_inputs_that_failed_a_run_mend_it(tools, soc, size):
    g = Graph()
    x = g.input(1, 4, 5, 5, low=-size, high=size)
    model = g.model(g.Conv(g.Relu(g.Conv(x, g.weight(4, 4, 3, 3))), g.weight(4, 4, 3, 3)))
    flags = [f"--soc-version={soc}", *tools.input_flags(g.inputs)]
    assert "--calibration-input" in tools.refused("tbe-run", tools.save(model), *flags)
    folder, _ = calibrate(tools, model, [g.inputs], flags[0])
    FP16.check(tools.run(folder, g.inputs).outputs, reference(model, g.inputs))


def test_precision_that_only_a_sample_shows_is_kept(tools):
    g = Graph()
    a, b = g.input(64, low=900, high=901), g.input(64, low=900, high=901)
    model = g.model(g.Tanh(g.Sub(g.Abs(a, name="size"), b, name="cancel")))
    folder, report = calibrate(tools, model, [g.inputs], *LARGE.flags)
    assert measures(report) == {"size": "float32", "cancel": "float32"}
    assert "'cancel' magnifies" in report["precautions"][0]["reason"]
    FP16.check(tools.run(folder, g.inputs).outputs, reference(model, g.inputs))
    _, loose = calibrate(tools, model, [g.inputs], *LARGE.flags, "--calibration-tolerance=2")
    assert measures(loose) == {}


def test_positions_stay_exact_beyond_the_samples(tools):
    g = Graph()
    model = g.model(TRAPS["rotary_angles"](g))
    folder, _ = calibrate(tools, model, [[g.inputs[0] - 3000]], *LARGE.flags)
    FP16.check(tools.run(folder, g.inputs).outputs, reference(model, g.inputs))


def test_every_sample_counts_and_what_none_showed_is_caught(tools):
    g = Graph()
    x = given(g, [1, 2, 3])
    model, large = g.model(g.Sqrt(g.Mul(x, x, name="square"))), [g.inputs[0] * 1000]
    folder, _ = calibrate(tools, model, [g.inputs], *LARGE.flags)
    assert "overflow at 'square';" in tools.refused("tbe-run", folder, *tools.input_flags(large))
    folder, _ = calibrate(tools, model, [large, g.inputs], *LARGE.flags)
    FP16.check(tools.run(folder, large).outputs, large)


def test_a_tolerance_that_the_chip_cannot_meet_names_the_node(tools):
    """Its window is too long to unfold."""
    g = Graph()
    model = tools.save(g.model(g.Conv(g.input(1, 4, 1, 50), g.weight(4, 4, 1, 40), name="only")))
    flags = [f"--calibration-input={tools.save(g.inputs[0])}", "--calibration-tolerance=2e-5"]
    assert "at 'only': Ascend310 has this only in float16" in tools.refused(
        "tbe-run", model, *flags, "--soc-version=Ascend310"
    )
    tools.ok(
        "tbe-run",
        model,
        *flags,
        *tools.input_flags(g.inputs),
        "--compare",
        "--compare-tolerance=2e-5",
    )


def test_bad_samples_are_refused(tools):
    g = Graph()
    model = tools.save(g.model(g.Add(g.input(2, 3), g.input(3))))
    first, second = (f"--calibration-input={tools.save(array)}" for array in g.inputs)
    for flags, message in [
        ([first], "takes 2 input(s), but --calibration-input gives 1"),
        (
            [second, first],
            "the sample for input 'x0' is float32 3, but the model takes float32 2x3",
        ),
        ([first, "--calibration-input=absent.npy"], "absent.npy"),
        ([first, second, "--precision-mode=force_fp16"], "only with --precision-mode=auto"),
        ([first, second, "--calibration-tolerance=0"], "must be a positive share"),
        (["--calibration-tolerance=0.1"], "needs --calibration-input"),
    ]:
        assert message in tools.refused("tbe-compile", model, "-o", tools.fresh("out"), *flags)
