"""With no precision flag: the model's numbers, or an error that names the node."""

import networks
import numpy as np
import pytest
from float16_traps import TRAPS, given, layer_norm, outliers, rms_norm
from harness import DEFAULTS, FP16, SETTINGS, Graph, load_outputs, reference

SMALL, _, LARGE = DEFAULTS
CNNS = [name for name in networks.NAMES if name not in ("bert_toy", "gpt2_past", "cct_vit")]
SATURATING = ["Ascend310", "Ascend310B4", "Ascend310P3", "Ascend910A"]


def ports(run, op_type):
    """The types of the first operand and of the result."""
    return [
        (op["input_desc"][0]["data_type"][5:], op["output_desc"][0]["data_type"][5:])
        for op in run.operators(op_type)
    ]


def check(outputs, expected):
    for actual, wanted in zip(outputs, expected, strict=True):
        if wanted.dtype.kind == "f":
            np.testing.assert_allclose(actual, wanted, atol=5e-3 * np.abs(wanted).max(), rtol=0)
        else:
            np.testing.assert_array_equal(actual, wanted)


@pytest.mark.parametrize("setting", DEFAULTS, ids=str)
@pytest.mark.parametrize("name", TRAPS)
def test_trap(tools, name, setting):
    g = Graph(opset=23)
    model = g.model(*np.atleast_1d(TRAPS[name](g)))
    check(tools.run(model, g.inputs, *setting.flags).outputs, reference(model, g.inputs))


@pytest.mark.parametrize("setting", DEFAULTS, ids=str)
def test_faults_of_the_test_data(tools, test_data, setting):
    folders = [f for f in (test_data / "faults").glob("*/") if not f.name.startswith("refused_")]
    assert folders
    for folder in filter(lambda f: f.is_dir(), folders):
        run = tools.run(folder / "model.onnx", sorted(folder.glob("input_*")), *setting.flags)
        check(run.outputs, map(np.load, sorted(folder.glob("expected_*"))))


@pytest.mark.parametrize("setting", DEFAULTS + SETTINGS, ids=str)
@pytest.mark.parametrize("dtype", [bool, np.float32])
def test_a_fully_masked_row_of_attention_is_zeros(tools, setting, dtype):
    g = Graph(opset=23)
    q, k, v = (g.input(1, 2, 3, 4) for _ in range(3))
    keep = np.array([[0, 1, 1], [0, 0, 0], [1, 0, 1]], bool)
    mask = given(g, keep if dtype is bool else np.where(keep, 0, -np.inf), dtype)
    model = g.model(g.Attention(q, k, v, mask, is_causal=1))
    [actual] = tools.run(model, g.inputs, *setting.flags).outputs
    # The only open key of the first row comes after it.
    np.testing.assert_array_equal(actual[:, :, :2], 0)
    check([actual[:, :, 2]], [reference(model, g.inputs)[0][:, :, 2]])


@pytest.mark.parametrize("setting", SETTINGS, ids=str)
def test_a_float_bias_is_not_rounded_to_the_scales_in_any_mode(tools, setting):
    g = Graph()
    model = g.model(TRAPS["float_bias_of_a_quantized_product"](g))
    check(tools.run(model, g.inputs, *setting.flags).outputs, reference(model, g.inputs))


@pytest.mark.parametrize("setting", DEFAULTS, ids=str)
@pytest.mark.parametrize("dtype", [np.float32, np.float16])
def test_the_epsilon_of_a_decomposition_survives(tools, setting, dtype):
    """onnxruntime gives NaN for the first row, and ONNX's definition zeros."""
    g = Graph()
    y = g.MeanVarianceNormalization(given(g, [[2, 2], [1, 5]], dtype), axes=[1])
    check(tools.run(g.model(y), g.inputs, *setting.flags).outputs, [np.array([[0.0, 0], [-1, 1]])])


@pytest.mark.parametrize(("norm", "kernel"), [(rms_norm, "RmsNorm"), (layer_norm, "LayerNorm")])
def test_a_norm_of_one_row_is_one_kernel(tools, norm, kernel):
    g = Graph(opset=23)
    run = tools.check(g.model(norm(g, outliers(g, 1, 1, 48))), g.inputs, FP16)
    assert len(run.operators(kernel)) == 1


def test_the_rms_norm_of_a_float16_model_is_one_kernel(tools):
    g = Graph(opset=23)
    y = g.RMSNormalization(g.input(2, 48, dtype=np.float16), g.constant(np.ones(48), np.float16))
    assert [launch["operators"] for launch in tools.plan(g.model(y))["launches"]] == [
        "aclnnRmsNorm"
    ]


@pytest.mark.parametrize("setting", [SMALL, FP16], ids=str)
@pytest.mark.parametrize(
    "grid", [{"coordinate_transformation_mode": "asymmetric", "nearest_mode": "floor"}, {}]
)
def test_nearest_resize_picks_the_same_pixels_with_a_range(tools, setting, grid):
    g = Graph()
    x = g.input(1, 1, 1, 26)
    g.ports[0].type.tensor_type.shape.dim[3].dim_param = "w"
    model = g.model(g.Resize(x, "", "", g.ints(1, 1, 1, 64), **grid))
    folder, _ = tools.compile(model, "--input-shape=x0:1,1,1,8~99", *setting.flags)
    for width in (26, 14, 52, 82, 99):
        pixels = [np.arange(width, dtype=np.float32).reshape(1, 1, 1, -1)]
        np.testing.assert_array_equal(tools.run(folder, pixels).outputs, reference(model, pixels))


def residual_network(g):
    x = g.MaxPool(g.Relu(g.conv(g.input(1, 3, 16, 16), 3, 16)), kernel_shape=[2, 2], strides=[2, 2])
    y = g.Relu(g.Add(g.conv(g.HardSwish(g.conv(x, 16, 16)), 16, 16), x))
    return g.Softmax(g.conv(y, 16, 16), axis=1)


def test_float16_spreads_from_the_cube_only_through_harmless_operators(tools):
    g = Graph()
    run = tools.check(g.model(residual_network(g)), g.inputs, SMALL)
    assert ports(run, "Conv2D") == [("16", "16")] * 3 + [("16", "32")]
    for op_type in ("Relu", "MaxPoolV3", "HardSwish", "Add"):
        assert set(ports(run, op_type)) == {("16", "16")}
    assert ports(run, "SoftmaxV2") == [("32", "32")]


@pytest.mark.parametrize("op_type", ["Exp", "Mul", "Softmax"])
def test_float16_stops_at_what_can_make_things_worse(tools, op_type):
    g = Graph()
    x = g.Relu(g.conv(g.input(1, 16, 4, 4), 16, 16))
    y = getattr(g, op_type)(*[x] * (2 if op_type == "Mul" else 1))
    run = tools.check(g.model(g.conv(y, 16, 16)), g.inputs, SMALL)
    assert (ports(run, "Conv2D"), ports(run, "FixPipe")) == ([("16", "32")] * 2, [("32", "32")])


def test_a_float32_cube_keeps_float32_and_says_how_to_get_float16(tools):
    g = Graph()
    model = g.model(residual_network(g))
    run = tools.check(model, g.inputs, LARGE)
    assert "float16" not in str(run.trace)
    summary = tools.ok("tbe-run", tools.save(model), *LARGE.flags)
    assert "for float16, give samples with --calibration-input" in summary


@pytest.mark.parametrize("soc", ["Ascend310B4", "Ascend310P3"])
@pytest.mark.parametrize("network", CNNS, indirect=True)
def test_plain_networks_take_hardly_more_kernels(tools, network, soc):
    auto, blind = (
        tools.plan(*network, f"--soc-version={soc}", *mode)["summary"]["kernels"]
        for mode in ([], ["--precision-mode=force_fp16"])
    )
    assert auto <= 1.05 * blind


def growing(g):
    x = g.Relu(g.conv(g.input(1, 16, 4, 4), 16, 16, name="first"))
    y = g.Relu(g.Conv(x, g.weight(16, 16, 1, 1, low=2, high=4), g.weight(16), name="second"))
    return g.model(g.conv(y, 16, 16, name="third"))


@pytest.mark.parametrize("route", ["binary", "single-op"])
@pytest.mark.parametrize("soc", SATURATING)
def test_an_overflow_fails_the_run_and_names_the_first_node(tools, soc, route):
    g = Graph()
    folder, report = tools.compile(model := growing(g), f"--soc-version={soc}")
    assert report["summary"]["checks_overflow"]
    FP16.check(tools.run(folder, g.inputs).outputs, reference(model, g.inputs))
    outputs = tools.fresh("outputs")
    flags = [*tools.input_flags([g.inputs[0] * 3e4]), f"--output-dir={outputs}"]
    message = tools.refused("tbe-run", folder, *flags, f"--launch-route={route}")
    assert "float16 overflow at 'second';" in message
    assert "--calibration-input" in message
    assert not outputs.exists()


@pytest.mark.parametrize("value", [np.inf, np.nan])
def test_what_is_not_finite_cannot_enter_the_cube_unseen(tools, value):
    g = Graph()
    model = growing(g)
    g.inputs[0][0, 0, 0, 0] = value
    assert "float16 overflow at 'x0'" in tools.refused(
        "tbe-run", tools.save(model), *tools.input_flags(g.inputs)
    )


@pytest.mark.parametrize("soc", SATURATING)
def test_force_fp16_saturates_and_is_not_checked(tools, soc):
    g = Graph()
    x = given(g, [300, -300, 0, 2])
    model = g.model(g.Mul(x, g.Abs(x)), g.Div(x, x))
    run = tools.run(model, g.inputs, f"--soc-version={soc}", "--precision-mode=force_fp16")
    np.testing.assert_array_equal(run.outputs, [[65504, -65504, 0, 4], [1, 1, 0, 1]])
    run = tools.run(model, g.inputs, "--soc-version=Ascend910B2", "--precision-mode=force_fp16")
    np.testing.assert_array_equal(run.outputs, [[np.inf, -np.inf, 0, 4], [1, 1, np.nan, 1]])


@pytest.mark.parametrize("is_input", [True, False])
def test_a_factor_too_small_for_float16_fails_the_run(tools, is_input):
    g = Graph()
    x = g.input(1, 4, 3, 3)
    model = g.model(g.Conv(x if is_input else g.Neg(x), g.weight(4, 4, 1, 1), name="plain"))
    folder, report = tools.compile(model)
    assert [p["measure"] for p in report["precautions"]] == ["checked for underflow"]
    for scale in (1, 1e-3, 0):
        inputs = [g.inputs[0] * scale]
        FP16.check(tools.run(folder, inputs).outputs, reference(model, inputs))
    for scale in (1e-4, 1e-12, 1e-30):
        flags = tools.input_flags([g.inputs[0] * scale])
        assert "flow at 'plain" in tools.refused("tbe-run", folder, *flags)
    assert "flow at 'plain" in tools.refused("tbe-run", folder, *flags, "--launch-route=generated")
    assert ("ReduceMax" in str(report["launches"])) != is_input


def test_a_bias_makes_that_check_needless(tools):
    g = Graph()
    model = g.model(g.conv(g.input(1, 4, 3, 3), 4, 4))
    folder, report = tools.compile(model)
    assert report["precautions"] == []
    inputs = [g.inputs[0] * 1e-12]
    tools.ok("tbe-run", folder, *tools.input_flags(inputs), f"--output-dir={folder}/out")
    check(load_outputs(folder / "out"), reference(model, inputs))


def test_a_bias_does_not_excuse_a_factor_that_was_scaled_down(tools):
    g = Graph()
    model = g.model(g.conv(g.Div(g.input(1, 4, 3, 3), g.constant(1e-9)), 4, 4))
    folder, _ = tools.compile(model)
    FP16.check(tools.run(folder, g.inputs).outputs, reference(model, g.inputs))
    flags = tools.input_flags([g.inputs[0] * 1e-9])
    assert "too small" in tools.refused("tbe-run", folder, *flags)


def test_a_product_that_writes_float32_is_scored_as_it_was_planned(tools):
    g = Graph()
    model = g.model(g.Softmax(g.MatMul(g.Tanh(g.input(16, 16)), g.weight(16, 16))))
    report = tools.plan(model)
    assert report["summary"]["trans_data"] == 0
    assert report["summary"]["format_cost"] == report["summary"]["format_cost_lower_bound"]


def test_a_factor_that_is_far_smaller_than_it_seemed_fails_the_run(tools):
    g = Graph()
    x = g.Clip(g.Add(g.input(1, 4, 3, 3), g.constant(1e7)), "", g.constant(0.625))
    folder, _ = tools.compile(g.model(g.Conv(x, g.weight(4, 4, 1, 1))))
    assert "too small" in tools.refused("tbe-run", folder, *tools.input_flags(g.inputs))


def test_float16_does_not_spread_from_a_product_that_stays_off_the_cube(tools):
    g = Graph()
    angles = g.MatMul(g.Cast(g.input(1, 2, 4, 1, dtype=np.int64, high=99), to=1), g.weight(1, 4))
    model = g.model(g.AveragePool(g.Cos(angles), kernel_shape=[2, 2]))
    np.testing.assert_allclose(
        tools.run(model, g.inputs).outputs, reference(model, g.inputs), atol=2e-5
    )


def test_a_filter_with_a_folded_scale_is_judged_as_the_product(tools):
    def types(factors, folded):
        g = Graph()
        x = g.input(1, 32, 4, 4)
        weight = np.linspace(-1, 1, 32 * 32 * 9, dtype=np.float32).reshape(32, 32, 3, 3)
        scale = np.float32(factors).reshape(32, 1, 1, 1)
        y = g.Conv(x, g.constant(weight * scale if folded else weight))
        y = y if folded else g.Mul(y, g.constant(scale.reshape(32, 1, 1)))
        trace = tools.trace(g.model(g.Relu(y)), *SMALL.flags)
        return [
            (op["type"], [port.get("data_type") for port in op.get("input_desc", [])])
            for line in trace
            for op in line["op_list"]
        ]

    ordinary = types([0.1] * 32, folded=False)
    for factors in [0.1] * 31 + [-1e5], [1e-7] * 32:
        assert types(factors, folded=False) == types(factors, folded=True) != ordinary
