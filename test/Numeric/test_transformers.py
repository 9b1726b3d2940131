"""Patterns that become one operator, and onnxruntime's own operators."""

import numpy as np
import pytest
from harness import FP16, FP32, SETTINGS, Graph, Setting
from onnx import helper


def types(run):
    return [op["type"] for op in run.operators() if op["type"] not in ("Cast", "TransData")]


def layer_norm(g, x, axes=(-1,)):
    centered = g.Sub(x, g.ReduceMean(x, axes=axes))
    variance = g.ReduceMean(g.Pow(centered, g.constant(2)), axes=axes)
    return g.Div(centered, g.Sqrt(g.Add(variance, g.constant(1e-5))))


def rms_norm(g, x):
    root = g.Sqrt(g.Add(g.constant(1e-6), g.ReduceMean(g.Mul(x, x), axes=[-1])))
    return g.Mul(g.weight(24), g.Mul(x, g.Div(g.constant(1), root)))


def gelu(g, x, divisor=2**0.5):
    gate = g.Add(g.Erf(g.Div(x, g.constant(divisor))), g.constant(1))
    return g.Mul(g.Mul(x, gate), g.constant(0.5))


def gelu_tanh(g, x, cubic=0.044715):
    inner = g.Mul(
        g.Add(x, g.Mul(g.Pow(x, g.constant(3)), g.constant(cubic))), g.constant(0.7978846)
    )
    return g.Mul(g.Mul(x, g.constant(0.5)), g.Add(g.Tanh(inner), g.constant(1)))


@pytest.mark.parametrize("setting", SETTINGS, ids=str)
@pytest.mark.parametrize(
    ("operator", "build", "near_miss"),
    [
        (
            "LayerNorm",
            lambda g, x: g.Add(g.Mul(layer_norm(g, x), g.weight(24)), g.weight(24)),
            lambda g, x: layer_norm(g, x, [1]),
        ),
        ("LayerNorm", lambda g, x: layer_norm(g, x, [1, 2]), lambda g, x: layer_norm(g, x, [0, 2])),
        ("RmsNorm", rms_norm, lambda g, x: g.Div(x, g.Sqrt(g.ReduceMean(g.Abs(x), axes=[-1])))),
        ("GeluV2", gelu, lambda g, x: gelu(g, x, 2)),
        ("Gelu", gelu_tanh, lambda g, x: gelu_tanh(g, x, 0.5)),
        (
            "Swish",
            lambda g, x: g.Mul(g.Sigmoid(g.Mul(x, g.constant(1.702))), x),
            lambda g, x: g.Mul(x, g.Sigmoid(g.Add(x, g.constant(1)))),
        ),
    ],
)
def test_a_decomposition_launches_one_operator(tools, operator, build, near_miss, setting):
    g = Graph()
    model = g.model(build(g, g.input(2, 5, 24)))
    assert types(tools.check(model, g.inputs, setting, "--backend=ge")) == [operator]
    assert len(types(tools.check(model, g.inputs, setting))) == 1
    g = Graph()
    assert operator not in types(
        tools.check(g.model(near_miss(g, g.input(2, 5, 24))), g.inputs, setting)
    )


def test_a_chip_without_the_operator_keeps_the_steps(tools):
    g = Graph()
    run = tools.check(
        g.model(rms_norm(g, g.input(2, 24))), g.inputs, Setting("Ascend310", "force_fp16")
    )
    assert "RmsNorm" not in types(run)


def test_a_swish_stays_where_the_convolution_absorbs_it(tools):
    g = Graph()
    x = g.conv(g.input(1, 16, 8, 8), 16, 16)
    model = g.model(g.Mul(x, g.Sigmoid(x)))
    assert types(tools.check(model, g.inputs, FP32)) == ["Conv2D", "Swish"]
    assert "Conv2D + Sigmoid + Mul" in [
        k["operators"] for k in tools.plan(model, *FP16.flags)["launches"]
    ]


def ids(g, count, *shape):
    return g.input(*shape, dtype=np.int32, low=0, high=count)


def key_mask(g):
    return g.constant([[1, 1, 1, 0, 0], [1, 1, 1, 1, 1]], np.int32)


EXTENSIONS = {
    "Gelu": lambda g, x: ([x], {}),
    "BiasGelu": lambda g, x: ([x, g.weight(16)], {}),
    "FastGelu": lambda g, x: ([x, g.weight(16)], {}),
    "QuickGelu": lambda g, x: ([x], {"alpha": 1.5}),
    "FusedMatMul": lambda g, x: ([x, g.weight(7, 16)], {"transB": 1, "alpha": 0.5}),
    "FusedGemm": lambda g, x: (
        [g.Flatten(x), g.weight(80, 3), g.weight(3)],
        {"activation": "LeakyRelu", "activation_alpha": 0.3},
    ),
    "FusedConv": lambda g, x: (
        [g.Unsqueeze(x, g.ints(3)), g.weight(4, 5, 3, 1)],
        {"activation": "Clip", "activation_params": [-1.0, 0.5]},
    ),
    "SkipLayerNormalization": lambda g, x: ([x, g.Exp(x), *(g.weight(16) for _ in range(3))], {}),
    "SkipSimplifiedLayerNormalization": lambda g, x: (
        [x, g.Exp(x), g.weight(16), g.weight(16)],
        {},
    ),
    "EmbedLayerNormalization": lambda g, x: (
        [
            ids(g, 9, 2, 5),
            ids(g, 2, 2, 5),
            g.weight(9, 16),
            g.weight(8, 16),
            g.weight(2, 16),
            g.weight(16),
            g.weight(16),
        ],
        {},
    ),
    "Attention": lambda g, x: (
        [x, g.weight(16, 48), g.weight(48), g.constant([3, 5], np.int32)],
        {"num_heads": 2, "unidirectional": 1},
    ),
    "MultiHeadAttention": lambda g, x: (
        [x, g.Neg(x), g.Exp(x), g.weight(48), key_mask(g)],
        {"num_heads": 4},
    ),
    "RotaryEmbedding": lambda g, x: (
        [x, g.Cast(ids(g, 9, 2, 5), to=7), g.weight(9, 4), g.weight(9, 4)],
        {"interleaved": 1},
    ),
}


@pytest.mark.parametrize("setting", SETTINGS, ids=str)
@pytest.mark.parametrize("name", EXTENSIONS)
def test_onnxruntime_extension(tools, name, setting):
    g = Graph()
    inputs, attributes = EXTENSIONS[name](g, g.input(2, 5, 16))
    model = g.model(getattr(g, name)(*inputs, domain="com.microsoft", **attributes))
    if name == "EmbedLayerNormalization":
        model.graph.node[-1].output.append("lengths")
    model.opset_import.append(helper.make_opsetid("com.microsoft", 1))
    tools.check(model, g.inputs, setting)


@pytest.mark.parametrize(
    ("equation", "shapes"),
    [
        ("bhqd,bhkd->bhqk", [(2, 3, 4, 5), (2, 3, 6, 5)]),
        ("...ij,jk,k", [(2, 3, 4), (4, 5), (5,)]),
        ("iji->j", [(3, 4, 3)]),
        ("ab,cb->cab", [(2, 3), (4, 3)]),
    ],
)
def test_einsum(tools, equation, shapes):
    g = Graph()
    tools.check(
        g.model(g.Einsum(*(g.input(*shape) for shape in shapes), equation=equation)), g.inputs, FP32
    )


@pytest.mark.parametrize("setting", SETTINGS, ids=str)
@pytest.mark.parametrize("dims", [1, 2, 3])
def test_grouped_transposed_convolution(tools, dims, setting):
    g = Graph()
    attributes = {
        "strides": [2] * dims,
        "pads": [1] * dims + [0] * dims,
        "output_padding": [1] * dims,
    }
    y = g.ConvTranspose(
        g.input(2, 6, *[4] * dims), g.weight(6, 5, *[3] * dims), g.weight(10), group=2, **attributes
    )
    tools.check(g.model(y), g.inputs, setting)


@pytest.mark.parametrize(
    "name", ["ReduceL2", "LpNormalization", "MeanVarianceNormalization", "GlobalLpPool"]
)
def test_squares_do_not_overflow_float16(tools, name):
    g = Graph()
    tools.check(g.model(getattr(g, name)(g.input(1, 2, 4, 64, low=-400, high=400))), g.inputs, FP16)
