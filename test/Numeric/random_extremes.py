"""Random graphs with values from 1e-12 to 1e9, integers in floats, masks and spelled-out norms.

Their oracle allows float16's rounding only from the first product on, and float32's before it.
"""

import numpy as np
import random_layers as layers
from onnx import numpy_helper
from onnx_oracle import ROUNDING, need, rms
from random_graphs import RandomGraph
from random_math import cast_to, number, with_ints

PRODUCTS = {"Attention", "Conv", "ConvTranspose", "Einsum", "Gemm", "MatMul"}
# The error of these is in proportion to each element.
RELATIVE = {
    *("Abs", "Add", "Cast", "Clip", "Concat", "Div", "Exp", "Expand", "Flatten", "Gather"),
    *("Identity", "LeakyRelu", "Max", "MaxPool", "Min", "Mul", "Neg", "Pad", "Pow", "Reciprocal"),
    *("Relu", "Reshape", "Slice", "Split", "Sqrt", "Squeeze", "Sub", "Tile", "Transpose"),
    *("Unsqueeze", "Where"),
}
# That of these, to their operands.
SUMS = {
    *("AveragePool", "CumSum", "GlobalAveragePool", "Mean", "ReduceL1", "ReduceL2", "ReduceMean"),
    *("ReduceSum", "Resize", "Sum", "Upsample"),
}


def magnify(g, x):
    need(x.dtype == np.float32 and not g.is_ordinary)
    return g.add(g.pick("Mul", "Mul", "Div", "Add"), x, number(x, g.magnitude()))


def normalize_again(g, x):
    """Brings any size back to about 1, so that later steps have something to work on."""
    need(x.dtype == np.float32 and (size := rms(x.values[0])) and not 0.1 < size < 10)
    return g.Div(x, number(x, size)) if g.chance() else g.Mul(x, number(x, 1 / size))


def counted(g, x):
    """Positions, ids or counts beyond 2,048, which pass through floats."""
    need(x.dtype == np.float32 and x.rank >= 1 and not x.is_empty)
    shape = [*x.fixed(-1), 1]
    start = g.pick(0, 2049, 30_000, 70_001, 3_000_000)
    ids = g.given(g.random.integers(start, start + 99, shape), g.pick("int32", "int64", "float32"))
    y = cast_to(g, ids, np.float32)
    if g.chance(0.3):
        y = g.Cos(g.MatMul(y, g.random.uniform(0.01, 1, (1, 1)).astype(np.float32), exact=True))
    elif g.chance():
        y = cast_to(g, cast_to(g, g.Add(g.Transpose(y), number(x, 3)), np.int32), np.float32)
        y = g.Transpose(g.Sub(y, number(x, start)))
    else:
        y = g.Sin(g.Mul(y, number(x, g.pick(1, 0.5, 0.01))))
    return g.add(g.pick("Add", "Mul"), x, g.Transpose(y))


def masked(g, x):
    need(x.is_float and x.rank >= 1 and not x.is_empty and g.opset >= 13)
    fill = number(x, -6e4 if x.dtype == np.float16 else g.pick(-1e4, -1e9, -1e30))
    keep = g.random.random(x.fixed(-1)) < 0.6
    keep[0] = True
    if g.chance(0.3):
        y = g.Where(g.pick(keep, g.given(keep, "bool")), x, fill)
    elif g.chance():
        y = g.Add(x, np.where(keep, 0, fill).astype(x.dtype))
    else:
        y = g.Add(x, g.Mul(g.Sub(number(x, 1), cast_to(g, g.given(keep, "int64"), x.dtype)), fill))
    return g.Softmax(y, axis=-1)


def spelled_norm(g, x):
    need(x.dtype == np.float32 and x.rank >= 1 and not x.is_empty)
    axes, epsilon = [g.pick(x.rank - 1, g.axis(x))], number(x, g.pick(1e-5, 1e-6, 1e-12))

    def mean(y):
        return with_ints(g, "ReduceMean", y, 18, "axes", axes)

    squares = g.pick(lambda: g.Mul(x, x), lambda: g.Pow(x, number(x, 2)))()
    if g.chance(0.3):
        length = g.Sqrt(with_ints(g, "ReduceSum", squares, 13, "axes", axes))
        return g.Div(x, g.add(g.pick("Max", "Add"), length, epsilon))
    variance = mean(squares)
    if g.chance():
        middle = mean(x)
        x, variance = g.Add(x, g.Neg(middle)), g.Sub(variance, g.Mul(middle, middle))
    if g.chance():
        return g.Mul(x, g.Pow(g.Add(variance, epsilon), number(x, -0.5)))
    return g.Mul(g.Reciprocal(g.Sqrt(g.Add(variance, epsilon))), x)


STEPS = [magnify, magnify, normalize_again, counted, masked, spelled_norm, spelled_norm]
STEPS += [layers.matmul, layers.conv]


class ExtremeGraph(RandomGraph):
    largest, smallest = 1e31, 1e-25
    float_types = (*["float32"] * 12, "float16")

    def __init__(self, seed):
        # Half of the graphs take the same steps on values near 1.
        self.is_ordinary, self.is_exact = seed % 2 == 0, False
        super().__init__(
            seed, ("cnn", "image", "matrix", "matrix", "elementwise", "any", "quantized")[seed % 7]
        )

    def magnitude(self):
        return 10.0 ** self.between(-12, 9)

    def given(self, values, dtype):
        self.input([values.shape] * self.runs, values.shape, np.dtype(dtype))
        self.inputs[-1].values = [values.astype(dtype)] * self.runs
        return self.inputs[-1]

    def values(self, shape, dtype, low=-2, high=2):
        values = super().values(shape, dtype, low, high)
        if dtype != np.float32 or self.is_ordinary or not self.chance(0.2 if self.inputs else 0.7):
            return values
        return np.asarray(values * self.magnitude(), dtype)

    def input(self, shapes, dims, dtype):
        x = super().input(shapes, dims, dtype)
        x.rounding = ROUNDING if dtype == np.float16 else 2.0**-21
        return x

    def steps(self):
        return STEPS if self.chance(0.4) else super().steps()

    def add(self, op_type, *operands, exact=False, **attributes):
        """An `exact` product is one that must stay off a float16 cube."""
        self.is_exact = exact
        with np.errstate(over="ignore", invalid="ignore"):
            return super().add(op_type, *operands, **attributes)

    def rounding_of(self, node, y):
        # Ascend310 has Mish only in float16.
        rounds = node.proto.op_type in {*PRODUCTS, "Mish"} and not self.is_exact
        if y.dtype == np.float16 or rounds:
            return ROUNDING
        return max([2.0**-21, *(x.rounding for x in node.inputs if x.is_float)])

    def noise_scale(self, node, value, run):
        op_type = node.proto.op_type
        arrays = {x.name: x.values[run] for x in node.inputs}
        arrays |= {c.name: numpy_helper.to_array(c) for c in node.constants}
        sizes = [rms(arrays[name]) for name in node.proto.input if name]
        if op_type in RELATIVE:
            # Below this, float16 has steps of equal size.
            return 2.0**-14 if value.dtype == np.float16 else 0
        if op_type == "Attention":
            return max(rms(value), sizes[2])
        if op_type in PRODUCTS:
            return max(rms(value), 2 * np.prod(sizes[:2]), *sizes[2:])
        # Formulas such as 1 + erf(x) are off by a share of 1, in onnxruntime too.
        return max(rms(value), sizes[0] if op_type in SUMS else 1)
