"""Steps of a random graph that work on each element, or along an axis.

A step takes the graph and a tensor, and gives a new one. It may propose what does not fit: the
oracle then raises Unfit, and the graph tries another.
"""

import numpy as np
from onnx import helper
from onnx_oracle import need

TYPES = ("float32", "float32", "float32", "float16", "float64", "bool", "int8", "uint8", "int16")
TYPES += ("uint16", "int32", "int32", "uint32", "int64", "uint64")


def ints(*values):
    return np.array(values, np.int64)


def number(x, value):
    return np.array(value, x.dtype)


def with_ints(g, op_type, x, since, name, values, **attributes):
    """For integers that were an attribute until they became an input."""
    if values is None:
        return g.add(op_type, x, **attributes)
    if g.opset >= since:
        return g.add(op_type, x, ints(*values), **attributes)
    return g.add(op_type, x, **{name: list(values)}, **attributes)


def cast_to(g, x, dtype):
    return g.Cast(x, to=helper.np_dtype_to_tensor_dtype(np.dtype(dtype)))


def partner(g, x):
    """Something that broadcasts with `x`."""
    if g.chance(0.4):
        return g.like(x, lambda y, axis: 1 in (x.dims[axis], y.dims[axis]))
    dims = [dim if isinstance(dim, int) and g.chance(0.6) else 1 for dim in x.dims]
    if g.chance(0.15):
        dims = [2] + [3 if dim == 1 else own for dim, own in zip(x.dims, dims, strict=True)]
    return g.operand(dims[g.pick(0, 0, g.between(0, len(dims))) :], x.dtype)


def positive(g, x):
    return g.Add(g.Abs(x), number(x, g.pick(0.5, 1) if x.is_float else 1))


def activation(g, x):
    return g.add(g.pick("Relu", "Relu", "Sigmoid", "Tanh", "Abs"), x)


def residual(g, x):
    y = g.add(g.pick("Add", "Add", "Mul", "Max"), x, g.like(x))
    return g.Relu(y) if g.chance() else y


def scale(g, x):
    need(x.rank >= 2)
    kept = g.pick((), (1,), (x.rank - 1,), range(2, x.rank), range(1, x.rank))
    dims = [x.fixed(axis)[0] if axis in kept else 1 for axis in range(x.rank)]
    factor = g.values(dims[min(kept, default=x.rank - 1) :], x.dtype, 0.5)
    return g.add(g.pick("Add", "Mul"), x, factor)


def unary(g, x):
    if not x.is_float:
        return g.add(g.pick("Abs", "Neg", "Sign", "Relu", "Not", "BitwiseNot", "Identity"), x)
    op_type = g.pick(
        *("Abs", "Asinh", "Atan", "Ceil", "Cos", "Cosh", "Dropout", "Erf", "Exp", "Floor", "Gelu"),
        *("HardSwish", "Identity", "IsInf", "IsNaN", "Mish", "Neg", "Relu", "Round", "Sigmoid"),
        *("Sign", "Sin", "Sinh", "Softplus", "Softsign", "Tanh"),
    )
    return g.add(op_type, x)


def partial(g, x):
    """Functions that are not finite everywhere, least of all on padding."""
    if g.chance(0.7):
        return g.add(g.pick("Log", "Sqrt", "Reciprocal"), positive(g, x))
    if g.chance(0.2):
        return g.Acosh(g.Add(positive(g, x), number(x, 1)))
    return g.add(g.pick("Acos", "Asin", "Atanh", "Tan"), g.Mul(g.Tanh(x), number(x, 0.75)))


def parametric(g, x):
    alpha, other = g.pick(0.125, 0.5, 1.5, -0.5), g.pick(0.25, 1.25)
    op_type, attributes = g.pick(
        *[(name, {"alpha": alpha}) for name in ("LeakyRelu", "Elu", "ThresholdedRelu")],
        ("Celu", {"alpha": abs(alpha)}),
        ("Selu", {"alpha": abs(alpha), "gamma": other}),
        ("HardSigmoid", {"alpha": alpha, "beta": other}),
        ("Shrink", {"bias": alpha, "lambd": other}),
        ("Gelu", {"approximate": "tanh"}),
    )
    return g.add(op_type, x, **g.maybe(**attributes))


def clip(g, x):
    low, high = g.pick((0, 6), (0, 1), (1, 2), (2, 1), (-1, 1) if x.dtype.kind in "fi" else (1, 1))
    if g.opset < 11:
        return g.Clip(x, **g.maybe(min=float(low), max=float(max(low, high))))
    bounds = [g.pick(number(x, low), number(x, low), None), g.pick(number(x, high), None)]
    return g.Clip(x, bounds[0], g.operand([], x.dtype) if g.chance(0.2) else bounds[1])


def binary(g, x):
    names = ["Add", "Add", "Sub", "Mul", "Mul", "Max", "Min", "Sum", "Mean"]
    if x.dtype.kind in "iu":
        names += ["BitwiseAnd", "BitwiseOr", "BitwiseXor"]
    op_type = g.pick(*["And", "Or", "Xor", "Equal"] if x.dtype == bool else names)
    count = g.pick(0, 1, 1, 2) if op_type in ("Max", "Min", "Sum", "Mean") else 1
    operands = [x, *(partner(g, x) for _ in range(count))]
    return g.add(op_type, *operands[:: g.pick(1, -1)])


def divide(g, x):
    need(x.dtype != bool)
    other = partner(g, x)
    if isinstance(other, np.ndarray):
        divisor = np.where(other == 0, number(x, 2), other)
    else:
        need(x.is_float or all(np.all(np.abs(v.astype(float)) < 100) for v in other.values))
        divisor = positive(g, other)
    if g.chance(0.7):
        return g.Div(x, divisor)
    return g.Mod(x, divisor, fmod=1 if x.is_float else g.pick(0, 1))


def power(g, x):
    if x.dtype.kind == "u":
        return g.BitShift(x, g.values([1], x.dtype, 0, 1), direction=g.pick("LEFT", "RIGHT"))
    if x.is_float and g.chance():
        return g.Pow(positive(g, x), partner(g, x))
    need(all(np.all(np.abs(value.astype(float)) < 1000) for value in x.values))
    return g.Pow(x, np.array(g.pick(0, 1, 2, 2, 3), g.pick(x.dtype, np.int64, np.float32)))


def prelu(g, x):
    dims = [dim if isinstance(dim, int) and g.chance() else 1 for dim in x.dims]
    return g.PRelu(x, g.operand(dims[g.between(0, x.rank) :], x.dtype))


def select(g, x):
    op_type = g.pick("Less", "LessOrEqual", "Greater", "GreaterOrEqual", "Equal")
    condition = g.add(op_type, x, partner(g, x))
    return condition if g.chance(0.2) else g.Where(condition, *[x, partner(g, x)][:: g.pick(1, -1)])


def cast(g, x):
    dtype = np.dtype(g.pick(*TYPES))
    # A float outside the range of an integer has no defined cast, and zero is no monotone jump.
    need(not x.is_float or dtype.kind != "u" or all(np.all(value >= 0) for value in x.values))
    need(dtype.kind != "b" or x.copies is None)
    return cast_to(g, x, dtype)


def reduce(g, x):
    kinds = ["Sum", "Sum", "Mean", "Mean", "Max", "Max", "Min", "Prod", "L1", "SumSquare"]
    kind = g.pick(*kinds, "L2", *(["LogSum", "LogSumExp"] if x.is_float else []))
    axes = (
        list({axis % x.rank: axis for axis in (g.axis(x), g.axis(x))}.values()) if x.rank else None
    )
    axes = g.pick(axes, axes, axes and axes[:1], axes and axes[:1], None)
    # Of an empty tensor, onnxruntime does not reduce an axis that is counted from the back.
    axes = axes and [axis % x.rank if x.is_empty else axis for axis in axes]
    # onnxruntime saturates integers where others wrap, and ONNX says neither.
    if not x.is_float and kind not in ("Max", "Min"):
        sizes = [np.abs(value.astype(float)) for value in x.values]
        need(
            all(
                np.log2(size + 1).sum() < 30 if kind == "Prod" else size.sum() < 4e4
                for size in sizes
            )
        )
    # The mean of nothing is undefined.
    need(kind != "Mean" or not x.is_empty)
    attributes = g.maybe(keepdims=g.pick(0, 1))
    since = 13 if kind == "Sum" else 18
    if axes is None and g.opset >= since:
        attributes |= g.maybe(noop_with_empty_axes=1)
    x = positive(g, x) if kind == "LogSum" else x
    return with_ints(g, f"Reduce{kind}", x, since, "axes", axes, **attributes)


def softmax(g, x):
    need(x.rank >= 2 or g.opset >= 13)
    return g.add(
        g.pick("Softmax", "Softmax", "LogSoftmax", "Hardmax"), x, **g.maybe(axis=g.axis(x))
    )


def order(g, x):
    axis = g.axis(x)
    need(x.least(axis) > 0)
    if g.chance():
        options = g.maybe(keepdims=0, select_last_index=1)
        return g.add(g.pick("ArgMax", "ArgMin"), x, axis=axis, **options)
    # onnxruntime's TopK divides by zero on an empty tensor.
    need(not x.is_empty)
    k = ints(g.between(1, x.least(axis)))
    return g.pick(*g.TopK(x, k, outputs=2, axis=axis, **g.maybe(largest=0)))


def cumsum(g, x):
    axis = np.array(g.axis(x), g.pick(np.int32, np.int64))
    return g.CumSum(x, axis, **g.maybe(exclusive=1, reverse=1))


STEPS = [activation, residual, scale, unary, unary, partial, parametric, clip, binary, binary]
STEPS += [binary, divide, power, prelu, select, cast, cast, reduce, reduce, softmax, order, cumsum]
