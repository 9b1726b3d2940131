"""Precision modes, and finding where float16 goes wrong."""

import shlex

import numpy as np
import pytest
from float16_traps import TRAPS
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
    assert [dtypes(run, op) for op in ("Conv2D", "FixPipe", "Log", "Neg")] == [
        ["float16"] * 2,
        ["float16"],
        ["float32"],
        ["float32"],
    ]


def advice(tools, model, inputs, *flags):
    """What --compare prints, and the flag that it asks for."""
    result = tools.call(
        "tbe-run", tools.save(model), *tools.input_flags(inputs), "--compare", *flags
    )
    assert result.returncode == 1, result.stdout
    [flag] = shlex.split(result.stdout.split("To mend it, add ")[1])
    return result.stdout, flag


def test_compare_names_the_causes_and_nothing_else(tools, overflowing):
    text, flag = advice(tools, *overflowing, *FP16.flags)
    assert "'square': its result reaches 1.60e+05" in text
    assert flag == "--keep-dtype=square,root"


def test_compare_blames_the_angles_and_not_only_their_cosine(tools):
    g = Graph()
    text, flag = advice(tools, g.model(TRAPS["rotary_angles"](g)), g.inputs, *FP16.flags)
    assert "'concat2': 'cos3' magnifies the rounding of its result" in text
    assert flag == "--keep-dtype=matmul1,concat2,cos3"


@pytest.mark.parametrize(
    "name",
    ["rotary_angles", "ids_in_floats", "sum_of_squares", "huge_divisor"]
    + [
        "layer_norm_by_the_mean_of_squares",
        "logarithm_of_a_softmax",
        "integer_sums_beyond_float16",
    ],
)
@pytest.mark.parametrize("soc", ["Ascend310P3", "Ascend910B2"])
def test_the_advice_of_one_comparison_is_enough(tools, name, soc):
    g = Graph(opset=23)
    model, flags = g.model(TRAPS[name](g)), [f"--soc-version={soc}", "--precision-mode=force_fp16"]
    _, flag = advice(tools, model, g.inputs, *flags)
    FP16.check(
        tools.run(model, g.inputs, *flags, flag, "--compare").outputs, reference(model, g.inputs)
    )


def test_compare_sees_one_wrong_integer(tools):
    g = Graph()
    x = g.input(1000, low=0, high=0)
    g.inputs[0][7] = 2049
    text, _ = advice(tools, g.model(g.Cast(g.Abs(x), to=7)), g.inputs, *FP16.flags)
    assert "differs in 0.10% of its elements" in text


def test_compare_advises_after_an_overflow(tools):
    g = Graph()
    model = g.model(g.MatMul(g.input(2, 4, low=1e5, high=2e5), g.weight(4, 4), name="it's $(a), b"))
    _, flag = advice(tools, model, g.inputs)
    assert flag == "--keep-dtype=it?s?$(a)??b"
    FP16.check(tools.run(model, g.inputs, flag).outputs, reference(model, g.inputs))


def test_compare_measures_gradual_drift(tools):
    g = Graph()
    lifted = g.Add(g.input(64), g.constant(1000), name="lift")
    model = g.model(g.Sub(lifted, g.constant(1000), name="cancel"))
    assert advice(tools, model, g.inputs, *FP16.flags)[1] == "--keep-dtype=lift,cancel"
    flags = [tools.save(model), *tools.input_flags(g.inputs), *FP16.flags, "--compare"]
    assert "No output drifts by more than 50.00%" in tools.ok(
        "tbe-run", *flags, "--compare-tolerance=0.5"
    )


def test_compare_finds_nothing_in_a_sound_model(tools, test_data):
    text = tools.ok("tbe-run", test_data / "samples/onnx/mnist.onnx", "--compare")
    assert "No output drifts by more than 2.00%" in text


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


def test_keep_dtype_takes_wildcards(tools, overflowing):
    model, inputs = overflowing
    run = tools.check(model, inputs, FP16, "--keep-dtype=sq*,r??t")
    assert dtypes(run, "Neg") == ["float16"]
    assert "--keep-dtype names 's[q]*'" in tools.refused(
        "tbe-run", tools.save(model), "--keep-dtype=s[q]*"
    )


def test_keep_dtype_takes_nodes_that_were_folded(tools):
    g = Graph()
    x = g.Identity(g.input(4, 8, low=300, high=400), name="copy")
    one = g.Neg(g.constant(-1), name="known")
    root = g.Sqrt(g.Div(g.Mul(x, x, name="twin"), one, name="share"), name="root")
    model = g.model(g.Min(g.Mul(x, x), one), root)
    tools.check(model, g.inputs, FP16, "--keep-dtype=copy,known,twin,share,root")


def test_a_kept_convolution_gets_float32s_precision_from_a_float16_cube(tools):
    g = Graph()
    model = g.model(g.conv(g.input(1, 16, 5, 5), 16, 16, name="kept"))
    [expected] = reference(model, g.inputs)
    errors = [
        np.abs(tools.run(model, g.inputs, *flags).outputs[0] - expected).max()
        for flags in ([], ["--keep-dtype=kept"])
    ]
    assert errors[1] < 1e-5 < 1e-4 < errors[0]


@pytest.mark.parametrize("size", [8, 80])
def test_mask_saturates_with_a_remark(tools, size):
    g = Graph()
    lowest = np.finfo(np.float32).min
    causal = g.constant(np.triu(np.full((size, size), lowest), 1))
    padding = g.Mul(g.constant(np.zeros(size)), g.input(size))
    scores = g.Add(g.Add(g.input(size, size), causal), g.Mul(padding, g.constant(lowest)))
    model = g.model(g.Softmax(scores))
    tools.check(model, g.inputs, FP16)
    result = tools.call("tbe-run", tools.save(model), *FP16.flags, "--compare")
    assert (
        f"{size * (size - 1) // 2} element(s) of this constant, as large as -3.40e+38, saturate"
        in result.stderr
    )
    assert "No output drifts" in result.stdout


@pytest.mark.parametrize("factor, saturates", [(6e4, False), (7e4, True)])
def test_a_filter_saturates_only_if_its_folded_scale_takes_it_too_far(tools, factor, saturates):
    g = Graph()
    weights = np.zeros((32, 32, 3, 3))
    weights[5, 1, 1, 1] = 1
    y = g.Conv(g.input(1, 32, 3, 3, low=0.1, high=0.5), g.constant(weights))
    model = g.model(g.Mul(y, g.constant(np.full((32, 1, 1), factor))))
    result = tools.run(model, g.inputs, *FP16.flags)
    expected = g.inputs[0][0, 1, 1, 1] * min(factor, 65504)
    assert result.outputs[0][0, 5, 0, 0] == pytest.approx(expected, rel=2e-3)
    flags = *FP16.flags, "-o", tools.fresh("out")
    said = tools.call("tbe-compile", tools.save(model), *flags).stderr
    assert ("1 element(s) of this constant, as large as 7.00e+04" in said) == saturates
