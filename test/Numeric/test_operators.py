"""Small graphs, each on both chips and against onnxruntime."""

import numpy as np
import pytest
from harness import FP16, FP32, GE_FP32, SETTINGS, Graph


def between_convolutions(channels, middle, after=None):
    """Blocked formats pay off here, so `middle` meets them and their padding."""

    def build(g):
        y = middle(g, g.conv(g.input(2, 3, 4, 6), 3, channels))
        return g.conv(y, after or channels, 8)

    return build


def on_input(shape, middle):
    return lambda g: middle(g, g.input(*shape))


def resize(mode, grid, sizes, **attributes):
    return lambda g, x: g.Resize(
        x, "", "", g.ints(*sizes), mode=mode, coordinate_transformation_mode=grid, **attributes
    )


def batch_norm(g, x, channels=24):
    parameters = [g.weight(channels) for _ in range(3)] + [g.weight(channels, low=0.1)]
    return g.BatchNormalization(x, *parameters)


def average_ceil_counting_pads(g, x):
    # Before this opset, onnxruntime also counts what ceil_mode adds, which is no padding.
    g.opset = 19
    window = {"kernel_shape": [3, 3], "strides": [2, 2], "pads": [1, 1, 1, 1]}
    return g.AveragePool(x, ceil_mode=1, count_include_pad=1, **window)


BETWEEN_CONVOLUTIONS = {
    "batch_norm": batch_norm,
    "batch_norm_after_relu": lambda g, x: batch_norm(g, g.Relu(x)),
    "swish": lambda g, x: g.Mul(x, g.Sigmoid(x)),
    "exp_twice": lambda g, x: g.Exp(g.Exp(g.Tanh(x))),
    "log_makes_infinite_padding": lambda g, x: g.Log(
        g.Abs(g.Add(g.Abs(x), g.weight(24, 1, 1, low=1, high=2)))
    ),
    "division_makes_nan_padding": lambda g, x: g.Div(
        x, g.Add(g.Abs(x), g.weight(24, 1, 1, low=1, high=2))
    ),
    "add_scalar": lambda g, x: g.Add(g.constant(1), g.Relu(x)),
    "subtract_scalar": lambda g, x: g.Sub(x, g.constant([1])),
    "scale_by_channel": lambda g, x: g.Mul(g.Relu(x), g.weight(24, 1, 1)),
    "scale_by_pixel": lambda g, x: g.Mul(x, g.weight(1, 1, 4, 6)),
    "scale_by_column": lambda g, x: g.Mul(x, g.weight(6)),
    "squeeze_and_excite": lambda g, x: g.Mul(x, g.HardSigmoid(g.GlobalAveragePool(x))),
    "relu6": lambda g, x: g.Clip(x, g.constant(0), g.constant(6)),
    "clip": lambda g, x: g.Clip(x, g.constant(-0.5), g.constant(0.25)),
    "prelu": lambda g, x: g.PRelu(x, g.weight(24, 1, 1)),
    "leaky_hard_swish": lambda g, x: g.HardSwish(g.LeakyRelu(x, alpha=0.3)),
    "softmax_over_channels": lambda g, x: g.Softmax(g.Exp(g.Tanh(x)), axis=1),
    "lrn": lambda g, x: g.LRN(x, size=5, alpha=0.5, bias=2.0),
    "swap_h_and_w": lambda g, x: g.Transpose(x, perm=[0, 1, 3, 2]),
    "to_nhwc_and_back": lambda g, x: g.Transpose(
        g.Tanh(g.Transpose(x, perm=[0, 2, 3, 1])), perm=[0, 3, 1, 2]
    ),
    "pad_zeros": lambda g, x: g.Pad(x, g.ints(0, 0, 1, 2, 0, 0, 0, 1)),
    "pad_ones": lambda g, x: g.Pad(x, g.ints(0, 0, 1, 2, 0, 0, 0, 1), g.constant(1)),
    "pad_and_average": lambda g, x: g.AveragePool(
        g.Pad(x, g.ints(0, 0, 1, 1, 0, 0, 1, 1)), kernel_shape=[3, 3]
    ),
    "max_pool_ceil": lambda g, x: g.MaxPool(x, kernel_shape=[3, 3], strides=[2, 2], ceil_mode=1),
    "average_ceil_counting_pads": average_ceil_counting_pads,
    "nearest": resize("nearest", "asymmetric", (2, 24, 8, 9), nearest_mode="floor"),
    "nearest_by_gathering": resize("nearest", "half_pixel", (2, 24, 7, 4)),
    "bilinear": resize("linear", "half_pixel", (2, 24, 7, 12)),
    "bilinear_corners": resize("linear", "align_corners", (2, 24, 7, 3)),
    "depthwise": lambda g, x: g.Relu(g.conv(x, 24, 24, group=24)),
    "grouped_dilated": lambda g, x: g.conv(x, 24, 24, group=3, dilations=[2, 1]),
    "same_lower": lambda g, x: g.conv(x, 24, 24, size=2, strides=[1, 2], auto_pad="SAME_LOWER"),
    "grouped_filter_at_run_time": lambda g, x: g.Relu(g.Conv(x, g.input(24, 6, 1, 1), group=4)),
    "filter_at_run_time": lambda g, x: g.Conv(x, g.input(24, 24, 1, 1), g.input(24)),
}

CASES = {
    name: between_convolutions(24, middle) for name, middle in BETWEEN_CONVOLUTIONS.items()
} | {
    "concat_unaligned": between_convolutions(
        24, lambda g, x: g.Concat(x, g.conv(x, 24, 8), axis=1), 32
    ),
    "concat_aligned": between_convolutions(
        16, lambda g, x: g.Concat(x, g.Sigmoid(g.conv(x, 16, 5)), axis=1), 21
    ),
    "channel_slice": between_convolutions(
        32, lambda g, x: g.Slice(x, g.ints(5), g.ints(29), g.ints(1), g.ints(2)), 12
    ),
    "reshape_channels": between_convolutions(
        24, lambda g, x: g.Reshape(x, g.ints(2, 12, 8, 6)), 12
    ),
    "sum_over_channels": between_convolutions(3, lambda g, x: g.ReduceSum(g.Exp(x), g.ints(1)), 1),
    "nhwc_input": on_input(
        (1, 5, 7, 3), lambda g, x: g.conv(g.Transpose(x, perm=[0, 3, 1, 2]), 3, 8)
    ),
    "nhwc_output": on_input(
        (1, 3, 5, 7), lambda g, x: g.Transpose(g.conv(x, 3, 10), perm=[0, 2, 3, 1])
    ),
    "gemm": on_input(
        (5, 20), lambda g, x: g.Relu(g.Gemm(x, g.weight(360, 20), g.weight(360), transB=1))
    ),
    "gemm_scaled": on_input(
        (20, 5),
        lambda g, x: g.Gemm(x, g.weight(20, 7), g.weight(5, 1), transA=1, alpha=0.5, beta=2.0),
    ),
    "two_layers": on_input(
        (5, 20), lambda g, x: g.MatMul(g.Sigmoid(g.MatMul(x, g.weight(20, 30))), g.weight(30, 7))
    ),
    "log_between_layers": on_input(
        (5, 20),
        lambda g, x: g.MatMul(
            g.Log(g.Abs(g.MatMul(g.Exp(x), g.weight(20, 30, low=0)))), g.weight(30, 7)
        ),
    ),
    "attention": on_input(
        (2, 3, 9, 8),
        lambda g, x: g.MatMul(g.Softmax(g.MatMul(x, g.Transpose(x, perm=[0, 1, 3, 2]))), x),
    ),
    "scale_between_layers": on_input(
        (5, 20),
        lambda g, x: g.MatMul(
            g.Mul(g.Tanh(g.MatMul(x, g.weight(20, 32))), g.weight(32)), g.weight(32, 7)
        ),
    ),
    "classifier": on_input(
        (1, 3, 4, 4),
        lambda g, x: g.Relu(
            g.Gemm(
                g.Flatten(g.Sigmoid(g.GlobalAveragePool(g.conv(x, 3, 20)))),
                g.weight(20, 7),
                g.weight(7),
            )
        ),
    ),
    "vector_times_matrix": on_input((1, 256), lambda g, x: g.MatMul(x, g.weight(256, 32))),
    "weight_through_transpose": on_input(
        (4, 80), lambda g, x: g.MatMul(x, g.Transpose(g.weight(90, 80)))
    ),
    "reverse": on_input(
        (4, 5), lambda g, x: g.Slice(x, g.ints(-1), g.ints(-100), g.ints(1), g.ints(-1))
    ),
    "reflect": on_input((4, 5), lambda g, x: g.Pad(x, g.ints(1, 0, 2, 3), mode="reflect")),
    "scalar": on_input((), lambda g, x: g.Neg(g.Exp(x))),
    "empty": on_input((0, 3), lambda g, x: g.Concat(g.Relu(x), g.input(2, 3), axis=0)),
    "constant_result": on_input((2,), lambda g, x: g.Relu(g.weight(100, 100))),
    "input_as_result": on_input((2, 3), lambda g, x: g.Flatten(x, axis=0)),
}


@pytest.mark.parametrize("setting", SETTINGS, ids=str)
@pytest.mark.parametrize("name", CASES)
def test_matches_onnxruntime(tools, name, setting):
    g = Graph()
    tools.check(g.model(CASES[name](g)), g.inputs, setting)


@pytest.mark.parametrize(
    "flag", ["--launch-route=single-op", "--format-strategy=ge", "--format-strategy=origin"]
)
@pytest.mark.parametrize("name", ["swish", "depthwise", "division_makes_nan_padding", "two_layers"])
def test_other_routes_and_strategies(tools, name, flag):
    g = Graph()
    tools.check(g.model(CASES[name](g)), g.inputs, FP16, flag)


DIRTIES_PADDING = {
    "add_one": lambda g, x: g.Add(x, g.constant(1)),
    "exp": lambda g, x: g.Exp(x),
    "div": lambda g, x: g.Div(x, g.Add(g.Abs(x), g.weight(3, 1, 1, low=1, high=2))),
    "relu": lambda g, x: g.Relu(x),
}
MIXES_CHANNELS = {
    "sum": lambda g, x: g.ReduceSum(x, g.ints(1)),
    "softmax": lambda g, x: g.Softmax(x, axis=1),
    "conv": lambda g, x: g.conv(x, 3, 5),
}


@pytest.mark.parametrize("strategy", ["optimal", "ge"])
@pytest.mark.parametrize("reader", MIXES_CHANNELS)
@pytest.mark.parametrize("writer", DIRTIES_PADDING)
def test_padding_never_reaches_a_result(tools, writer, reader, strategy):
    g = Graph()
    dirty = DIRTIES_PADDING[writer](g, g.conv(g.input(2, 3, 4, 6), 3, 3))
    tools.check(
        g.model(MIXES_CHANNELS[reader](g, dirty)), g.inputs, FP16, f"--format-strategy={strategy}"
    )


def test_one_value_in_several_results(tools):
    g = Graph()
    y = g.Relu(g.input(2, 3))
    tools.check(g.model(y, g.Identity(y), g.Flatten(y, axis=0)), g.inputs, FP32)


def test_grouped_filter_is_blocked_only_on_the_binary_route(tools):
    g = Graph()
    model = g.model(g.Relu(g.conv(g.input(1, 32, 4, 4), 32, 32, group=32)))

    def filter_of(route):
        run = tools.check(model, g.inputs, FP16, f"--launch-route={route}")
        desc = run.operators("Conv2D")[0]["input_desc"][1]
        return desc["format"], desc["sub_format"], desc["shape"]

    assert filter_of("binary") == ("FRACTAL_Z", 32, [18, 1, 16, 16])
    assert filter_of("single-op") == ("NCHW", 0, [32, 1, 3, 3])


def test_falls_back_to_the_ai_cpu_in_the_origin_format(tools):
    g = Graph()
    model = g.model(g.AveragePool(g.input(1, 3, 6, 6), kernel_shape=[2, 2]))
    (pool,) = tools.check(model, g.inputs, GE_FP32).operators()
    assert pool["input_desc"][0]["format"] == "NCHW"
    remark = tools.call(
        "tbe-compile", tools.save(model), "-o", tools.fresh("out"), *GE_FP32.flags
    ).stderr
    assert "remark: at 'averagepool0': Ascend910B2 has no AI Core kernel of AvgPoolV2" in remark


def test_integers_stay_exact_in_force_fp16(tools):
    g = Graph()
    x = g.input(3, 4, dtype=np.int64, low=-1e12, high=1e12)
    run = tools.run(g.model(g.Add(x, g.constant(1, np.int64))), g.inputs, *FP16.flags)
    assert np.array_equal(run.outputs[0], g.inputs[0] + 1)


def test_dynamic_dims_come_from_the_flag_or_the_inputs(tools):
    g = Graph()
    model = g.model(g.conv(g.input(3, 2, 5, 5), 2, 4))
    model.graph.input[0].type.tensor_type.shape.dim[0].dim_param = "batch"
    tools.check(model, g.inputs, FP32)
    folder, _ = tools.compile(
        model, "--input_shape= x0 : 3, 2, 5, 5 ;", "--soc_version=ascend910b2"
    )
    assert tools.run(folder, g.inputs).outputs[0].shape == (3, 4, 5, 5)
    assert tools.run(model, []).outputs[0].shape == (1, 4, 5, 5)
