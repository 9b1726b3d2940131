"""TOSA graphs, against upstream's own lowering to linalg and against their ONNX forms."""

import numpy as np
import pytest
from harness import DEFAULTS, FP32, Graph
from tosa_graphs import Tosa, upstream

ON_310P, ON_910B = DEFAULTS[1:]
IGNORE = "#tosa.nan_mode<IGNORE>"


def window(pad=(0, 0, 0, 0), stride=(1, 1), dilation=(1, 1)):
    return {"pad": [*pad], "stride": [*stride], "dilation": [*dilation]}


def clamp(g, x, low, high, **more):
    of = g.element(x)
    return g.clamp(x, min_val=f"{low} : {of}", max_val=f"{high} : {of}", **more)


def rescale(
    g, x, to, multipliers, shifts, zeros=(0, 0), mode="SINGLE_ROUND", unsigned=(False,) * 2
):
    return g.rescale(
        x,
        g.constant(multipliers, "i32"),
        g.constant(shifts, "i8"),
        g.constant(zeros[0], g.element(x)),
        g.constant(zeros[1], to),
        to=to,
        scale32=True,
        rounding_mode=f"#tosa.rounding_mode<{mode}>",
        per_channel=len(multipliers) > 1,
        input_unsigned=unsigned[0],
        output_unsigned=unsigned[1],
    )


def average(g, x, zeros=(0, 0), **attributes):
    of = g.element(x)
    points = [g.constant(zero, of) for zero in zeros]
    return g.avg_pool2d(x, *points, acc_type="i32" if of == "i8" else "f32", **attributes)


def functions(g):
    x, y = g.input(3, 8, low=-3, high=3), g.input(1, 8, low=0.5, high=2)
    zero = g.constant(0)
    unary = g.abs, g.ceil, g.floor, g.cos, g.sin, g.erf, g.exp, g.sigmoid, g.tanh, g.identity
    results = [op(x) for op in unary]
    results += [g.log(y), g.rsqrt(y), g.reciprocal(y), g.pow(y, x), g.negate(x, zero, zero)]
    results += [g.add(x, y), g.sub(x, y), g.times(x, y), g.maximum(x, y), g.minimum(x, y)]
    results += [
        clamp(g, x, *bounds)
        for bounds in ((-1.0, 0.5), (0.0, 3.40282347e38), (-3.40282347e38, 1.0))
    ]
    a, b = g.greater(x, y, to="i1"), g.greater_equal(g.floor(x), g.floor(y), to="i1")
    results += [g.logical_and(a, b), g.logical_or(a, b), g.logical_xor(a, b), g.logical_not(a)]
    results += [g.select(a, x, y, to="f32"), g.equal(g.floor(x), g.floor(y), to="i1")]
    results += [getattr(g, f"reduce_{op}")(x, axis=1) for op in ("sum", "max", "min", "product")]
    return [
        *results,
        g.reduce_all(b, axis=0),
        g.reduce_any(a, axis=1),
        g.argmax(x, axis=1, to="i32"),
    ]


def without_nan(g):
    x, y = g.input(1, 4, 4, 2), g.input(1, 4, 4, 2)
    g.inputs[0][0, :2, :2] = g.inputs[0][0, 3, 3, 0] = np.nan
    results = [g.maximum(x, y, nan_mode=IGNORE), g.minimum(y, x, nan_mode=IGNORE)]
    results += [g.reduce_max(x, axis=3, nan_mode=IGNORE), g.reduce_min(x, axis=1, nan_mode=IGNORE)]
    return [*results, clamp(g, x, -0.5, 0.5, nan_mode=IGNORE), g.maximum(x, y)]


def casts(g):
    x, n = g.input(4, 8, low=-300, high=300), g.input(4, 8, of="i32", low=-300, high=300)
    g.inputs[0][0] = [0, 0.5, 1.5, 2.5, -0.5, -1.5, 127.5, -128.5]
    results = [g.cast(x, to=to) for to in ("i8", "i16", "i32", "f16")]
    return results + [g.cast(n, to=to) for to in ("i1", "i8", "f32")]


def integers(g):
    x, y = g.input(4, 8, of="i32", low=-9999, high=9999), g.input(1, 8, of="i32", low=1, high=9)
    small = g.input(4, 8, of="i8")
    names = "bitwise_and bitwise_or bitwise_xor intdiv logical_left_shift logical_right_shift"
    results = [getattr(g, op)(x, y) for op in names.split()]
    results += [g.arithmetic_right_shift(x, y, round=rounds) for rounds in (False, True)]
    results += [g.bitwise_not(x), g.times(x, x, 5), g.times(small, small, to="i32")]
    results += [g.negate(small, g.constant(3, "i8"), g.constant(-9, "i8"))]
    results += [g.table(small, g.weight(256, of="i8")), clamp(g, small, -5, 100)]
    scales = [2**30 + 12345 * i for i in range(8)]
    results += [rescale(g, x, "i8", scales, [*range(33, 41)], (0, -7), "DOUBLE_ROUND")]
    results += [rescale(g, small, "i8", [2**30], [30], (-128, 0), unsigned=(True, False))]
    results += [rescale(g, small, "i8", [2**30 + 77], [30], (5, -128), unsigned=(False, True))]
    return [*results, rescale(g, small, "i32", [1518500250], [20], (11, 0))]


def movement(g):
    x, places = g.input(2, 5, 3), g.constant([[4, 0], [1, 3]], "i32")
    results = [g.concat(x, g.reverse(x, axis=1), axis=2), g.permute(x, 2, 0, 1)]
    results += [g.pad(x, g.shape(0, 1, 2, 0, 0, 0), g.constant(1.5)), g.tile(x, g.shape(2, 1, 3))]
    results += [g.slice(x, g.shape(1, 1, 0), g.shape(1, 3, 2)), g.reshape(x, g.shape(3, -1))]
    results += [g.gather(x, places), g.scatter(x, places, g.input(2, 2, 3))]
    return [*results, g.gather(g.weight(1, 9, 4), g.input(1, 6, of="i32", low=0, high=9))]


def products(g, of="f32", zeros=(0, 0)):
    x, total = g.input(2, 7, 9, 5, of=of), "i32" if of == "i8" else of

    def apply(op, x, shape, channels, **attributes):
        operands = x, g.weight(*shape, of=of), g.weight(channels, of=total)
        return g.weighted(op, *operands, zeros=zeros, **attributes)

    volume = {"pad": [1, 1, 0, 1, 1, 0], "stride": [2, 1, 1], "dilation": [1, 1, 2]}
    rows = g.input(2, 3, 20, of=of)
    results = [
        apply("conv2d", x, (6, 3, 2, 5), 6, **window((2, 0, 1, 1), (2, 1), (1, 2))),
        apply("conv2d", x, (4, 1, 1, 5), 1, **window()),
        apply("depthwise_conv2d", x, (3, 3, 5, 2), 10, **window((1, 1, 1, 1), (2, 2))),
        apply("conv3d", g.input(2, 5, 4, 6, 3, of=of), (4, 3, 2, 2, 3), 4, **volume),
        apply("transpose_conv2d", x, (4, 3, 3, 5), 4, out_pad=[-1, 0, 0, -1], stride=[2, 2]),
        apply("transpose_conv2d", x, (4, 2, 3, 5), 4, out_pad=[1, 2, 0, 1], stride=[1, 1]),
        g.weighted("matmul", rows, g.input(2, 20, 4, of=of), zeros=zeros),
        g.weighted(
            "matmul", rows, g.tile(g.weight(1, 20, 6, of=of), g.shape(2, 1, 1)), zeros=zeros
        ),
    ]
    pooling = {"kernel": [3, 2], "stride": [2, 1], "pad": [1, 1, 0, 1]}
    return [*results, average(g, x, zeros, **pooling), g.max_pool2d(x, **pooling)]


def resizes(g):
    x = g.input(1, 4, 5, 3)
    grids = [
        ([2, 1, 2, 1], [0, 0], [1, 1]),
        ([4, 2, 4, 2], [-1, -1], [1, 1]),
        ([7, 3, 9, 4], [0, 0], [0, 0]),
        ([3, 2, 1, 2], [-1, 0], [2, 0]),
    ]
    return [
        g.resize(x, *(g.shape(*values) for values in grid), mode=f"#tosa.resize_mode<{mode}>")
        for grid in grids
        for mode in ("NEAREST_NEIGHBOR", "BILINEAR")
    ]


def conv(g, x, channels, outputs):
    weight = g.weight(outputs, 3, 3, channels, low=-0.2, high=0.2)
    return g.weighted("conv2d", x, weight, g.weight(outputs), **window((1, 1, 1, 1)))


def channels_last(g):
    """Each op that a transpose moves through, with a dynamic batch."""
    x = clamp(g, conv(g, g.input("?", 6, 8, 3), 3, 16), 0.0, 6.0)
    gate = g.sigmoid(conv(g, g.reduce_max(g.reduce_sum(x, axis=1), axis=2), 16, 16))
    x = g.add(g.times(conv(g, x, 16, 16), gate), g.add(x, g.weight(1, 1, 8, 16)))
    x = g.concat(x, g.slice(x, g.shape(0, 0, 0, 4), g.shape(-1, 6, 8, 8)), axis=3)
    x = conv(g, g.pad(x, g.shape(0, 0, 1, 0, 0, 2, 0, 0), g.constant(0.5)), 24, 4)
    rows = g.weighted("matmul", g.reshape(x, g.shape(1, -1, 280)), g.weight(1, 280, 5))
    return [x, g.reshape(rows, g.shape(-1, 5))]


def softmax(g, x, axis):
    powers = g.exp(g.sub(x, g.reduce_max(x, axis=axis)))
    return g.times(powers, g.reciprocal(g.reduce_sum(powers, axis=axis)))


def layer_norm(g, x, size):
    """As torch-mlir spells it."""

    def mean(value):
        return g.times(g.reduce_sum(value, axis=2), g.constant(1 / size, g.element(value), 3))

    wide = g.cast(x, to="f64")
    centered = g.sub(wide, mean(wide))
    variance = g.cast(mean(g.times(centered, centered)), to="f32")
    normal = g.times(g.sub(x, mean(x)), g.rsqrt(g.add(variance, g.constant(1e-5, rank=3))))
    return g.add(g.times(normal, g.weight(1, 1, size)), g.weight(1, 1, size))


def idioms(g):
    x, mask = g.input(2, 4, 16, low=-4, high=4), g.input(1, 4, 16)
    g.inputs[1][0, 0] = g.inputs[1][0, 1, 5:] = -np.inf

    def number(value):
        return g.constant(value, rank=3)

    shifted, scores = g.sub(x, g.reduce_max(x, axis=1)), g.add(x, mask)
    hidden = g.reduce_all(g.equal(scores, number(-np.inf), to="i1"), axis=2)
    ramp = clamp(g, g.add(x, number(3)), 0.0, 6.0)
    return [
        layer_norm(g, x, 16),
        g.sub(shifted, g.log(g.reduce_sum(g.exp(shifted), axis=1))),
        g.select(hidden, number(0), softmax(g, scores, 2), to="f32"),
        g.times(g.times(x, ramp), number(1 / 6)),
        g.times(ramp, number(1 / 6)),
        g.add(g.maximum(x, number(0)), g.times(g.minimum(x, number(0)), number(0.1))),
        g.select(g.greater_equal(x, number(0), to="i1"), x, g.times(x, number(0.3)), to="f32"),
        g.minimum(g.maximum(x, number(1)), number(-1)),
    ]


def spelled_convolutions(g):
    """In groups, and after a slice that only makes the windows fit."""
    x = g.permute(g.input(1, 8, 6, 6), 0, 2, 3, 1)
    parts = [g.slice(x, g.shape(0, 0, 0, first), g.shape(1, 6, 6, 4)) for first in (0, 4)]
    cut = g.slice(x, g.shape(0, 0, 0, 0), g.shape(1, 5, 5, 8))
    return [
        g.concat(*(conv(g, part, 4, 3) for part in parts), axis=3),
        g.concat(*(conv(g, part, 4, 3) for part in parts[::-1]), axis=3),
        g.max_pool2d(cut, kernel=[3, 3], stride=[2, 2], pad=[0, 0, 0, 0]),
        g.max_pool2d(cut, kernel=[2, 2], stride=[2, 2], pad=[0, 1, 0, 1]),
        g.weighted("conv2d", cut, g.weight(4, 1, 1, 8), g.weight(4), **window(stride=(2, 2))),
        g.weighted("conv2d", cut, g.weight(4, 1, 1, 8), g.weight(4), **window()),
    ]


def check(tools, text, static, inputs, setting):
    (path := tools.fresh("graph.mlir")).write_text(text)
    folder, _ = tools.compile(path, *setting.flags)
    outputs = tools.run(folder, inputs).outputs
    for index, (actual, expected) in enumerate(
        zip(outputs, upstream(static, inputs, tools.fresh("graph.so")), strict=True)
    ):
        assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape), index
        if expected.dtype.kind == "f":
            assert np.array_equal(np.isnan(actual), np.isnan(expected)), index
            assert setting.error(np.nan_to_num(actual), np.nan_to_num(expected)) < 1, index
        else:
            np.testing.assert_array_equal(actual, expected, str(index))


CASES = {
    "functions": functions,
    "casts": casts,
    "integers": integers,
    "movement": movement,
    "products": products,
    "int8_products": lambda g: products(g, "i8"),
    "int8_products_with_zero_points": lambda g: products(g, "i8", (-5, 3)),
    "resizes": resizes,
    "idioms": idioms,
    "spelled_convolutions": spelled_convolutions,
}


@pytest.mark.parametrize("setting", [ON_310P, ON_910B], ids=str)
@pytest.mark.parametrize("name", CASES)
def test_matches_upstream(tools, name, setting):
    g = Tosa()
    text = g.text(*CASES[name](g))
    check(tools, text, text, g.inputs, setting)


def test_nan_is_ignored_where_an_op_says_so(tools):
    g = Tosa()
    text = g.text(*without_nan(g))
    check(tools, text, text, g.inputs, FP32)


@pytest.mark.parametrize(("batch", "setting"), [(1, ON_910B), (3, ON_310P)], ids=str)
def test_a_dynamic_batch(tools, batch, setting):
    g = Tosa(batch)
    text = g.text(*channels_last(g))
    assert "tensor<?x5xf32>" in text
    static = text.replace("?", str(batch)).replace("-1", str(batch))
    check(tools, text, static, g.inputs, setting)


def launches(tools, model, setting):
    return [
        launch.get("call") or [op["type"] for op in launch["op_list"] if op["type"] != "Data"]
        for launch in tools.trace(model, *setting.flags)
    ]


@pytest.mark.parametrize("setting", [ON_310P, ON_910B], ids=str)
def test_what_is_spelled_out_ends_as_the_launches_of_onnx(tools, setting):
    g = Tosa()
    x = g.input(1, 3, 8, 8)
    for channels in (3, 32):
        x = g.permute(conv(g, g.permute(x, 0, 2, 3, 1), channels, 32), 0, 3, 1, 2)
        x = g.times(g.sub(x, g.weight(1, 32, 1, 1)), g.rsqrt(g.weight(1, 32, 1, 1, low=1, high=2)))
        x = g.minimum(g.maximum(x, g.constant(0, rank=4)), g.constant(6, rank=4))
    x = layer_norm(g, g.reshape(x, g.shape(1, 32, 64)), 64)
    (path := tools.fresh("graph.mlir")).write_text(g.text(softmax(g, x, 2)))

    o = Graph()
    y = o.input(1, 3, 8, 8)
    for channels in (3, 32):
        y = o.Clip(o.conv(y, channels, 32), o.constant(0), o.constant(6))
    y = o.LayerNormalization(o.Reshape(y, o.ints(1, 32, 64)), o.weight(64), o.weight(64))
    assert launches(tools, path, setting) == launches(tools, o.model(o.Softmax(y)), setting)


@pytest.mark.parametrize("tool", ["tbe-compile", "tbe-opt"])
def test_attributes_that_upstream_refuses_in_silence_get_an_error(tools, tool):
    (path := tools.fresh("typo.mlir")).write_text(
        "func.func @f(%x: tensor<2x4xf32>) -> tensor<1x4xf32> {\n"
        "  %0 = tosa.reduce_max %x {-xis = 0 : i32} : (tensor<2x4xf32>) -> tensor<1x4xf32>\n"
        "  return %0 : tensor<1x4xf32>\n}\n"
    )
    said = tools.refused(tool, path, "-o", tools.fresh("out"))
    assert said.startswith(str(path)) and said.count("look for a TOSA operator") == 1
