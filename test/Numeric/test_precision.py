"""Precision modes, and finding where float16 goes wrong."""

import numpy as np
import pytest
from harness import FP16, Graph, reference


def dtypes(run, op_type):
    return [op["input_desc"][0]["data_type"] for op in run.operators(op_type)]


@pytest.fixture
def overflowing():
    """The squares pass float16's range, although the input and the output do not."""
    g = Graph()
    x = g.Relu(g.input(4, 8, low=300, high=400), name="before")
    root = g.Sqrt(g.Mul(x, x, name="square"), name="root")
    return g.model(g.Neg(root, name="after")), g.inputs


@pytest.mark.parametrize("mode", ["allow_fp32_to_fp16", "force_fp32"])
def test_only_the_cube_drops_to_float16(tools, mode):
    g = Graph()
    model = g.model(g.HardSigmoid(g.conv(g.input(1, 3, 4, 4), 3, 8)))
    run = tools.run(model, g.inputs, f"--precision-mode={mode}")
    FP16.check(run.outputs, reference(model, g.inputs))
    assert (dtypes(run, "Conv2D"), dtypes(run, "HardSigmoid")) == (["float16"], ["float32"])


def test_a_comparison_rounds_both_sides_or_neither(tools):
    g = Graph()
    x, lowest = g.input(3, 8), g.constant(np.finfo(np.float32).min)
    masked = g.Where(g.Less(x, g.constant(0)), lowest, x)
    positions = g.Cast(g.input(50, dtype=np.int32, low=5000, high=5003), to=1)
    model = g.model(
        g.Equal(x, g.ReduceMax(x, axes=[1])),
        g.Equal(masked, lowest),
        g.Equal(positions, g.constant(5001)),
    )
    run = tools.run(model, g.inputs, *FP16.flags)
    for actual, expected in zip(run.outputs, reference(model, g.inputs), strict=True):
        assert expected.any()
        np.testing.assert_array_equal(actual, expected)


def test_mixed_precision_follows_the_lists_and_else_the_cost(tools):
    g = Graph()
    y = g.conv(g.Relu(g.conv(g.input(1, 16, 8, 8), 16, 16)), 16, 16)
    model = g.model(g.Neg(g.Log(g.Add(g.Abs(y), g.constant(2)))))
    run = tools.run(
        model, g.inputs, "--soc-version=Ascend910B2", "--precision_mode=allow_mix_precision"
    )
    FP16.check(run.outputs, reference(model, g.inputs))
    assert [dtypes(run, op) for op in ("Conv2D", "Relu", "Log", "Neg")] == [
        ["float16"] * 2,
        ["float16"],
        ["float32"],
        ["float32"],
    ]


def test_compare_names_the_first_node_that_drifts(tools, overflowing):
    model, inputs = overflowing
    text = tools.ok("tbe-run", tools.save(model), *tools.input_flags(inputs), "--compare")
    assert "The first node to drift is 'square': in float16 it has infinities" in text


def test_compare_measures_gradual_drift(tools):
    g = Graph()
    lifted = g.Add(g.input(64), g.constant(1000), name="lift")
    model = tools.save(g.model(g.Sub(lifted, g.constant(1000), name="cancel")))
    flags = [model, *tools.input_flags(g.inputs), "--compare"]
    assert "The first node to drift is 'cancel': in float16 it is off by 2" in tools.ok(
        "tbe-run", *flags
    )
    assert "No node drifts by more than 50.00%" in tools.ok(
        "tbe-run", *flags, "--compare-tolerance=0.5"
    )


def test_compare_finds_nothing_in_a_sound_model(tools, test_data):
    text = tools.ok("tbe-run", test_data / "samples/onnx/mnist.onnx", "--compare")
    assert "No node drifts by more than 2.00%" in text


def test_keep_dtype_mends_the_drift(tools, overflowing):
    model, inputs = overflowing
    run = tools.check(model, inputs, FP16, "--keep-dtype=square, root")
    assert [dtypes(run, op) for op in ("Relu", "Mul", "Neg")] == [
        ["float16"],
        ["float32"],
        ["float16"],
    ]
    (names := tools.fresh("keep.cfg")).write_bytes(b"\xef\xbb\xbfsquare\r\n\r\nOpType::Sqrt\r\n")
    tools.check(model, inputs, FP16, f"--keep_dtype={names}")
    assert "--keep-dtype names 'sqare'" in tools.refused(
        "tbe-run", tools.save(model), "--keep-dtype=sqare"
    )


@pytest.mark.parametrize("size", [8, 80])
def test_mask_saturates_with_a_remark(tools, size):
    g = Graph()
    lowest = np.finfo(np.float32).min
    causal = g.constant(np.triu(np.full((size, size), lowest), 1))
    padding = g.Mul(g.constant(np.zeros(size)), g.input(size))
    scores = g.Add(g.Add(g.input(size, size), causal), g.Mul(padding, g.constant(lowest)))
    model = g.model(g.Softmax(scores))
    tools.check(model, g.inputs, FP16)
    result = tools.call("tbe-run", tools.save(model), "--compare")
    assert (
        f"{size * (size - 1) // 2} element(s) of this constant, as large as -3.40e+38, saturate"
        in result.stderr
    )
    assert "No node drifts" in result.stdout
