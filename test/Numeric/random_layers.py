"""Steps of a random graph that are layers of a network."""

import numpy as np
from onnx_oracle import need
from random_math import ints, number, with_ints


def weights(g, shape, fan_in, dtype):
    """Scaled by a power of two, so that results keep the size of their operands."""
    if dtype.kind != "f" or (g.theme != "cnn" and fan_in < 20 and g.chance(0.2)):
        return g.operand(shape, dtype)
    scale = 2.0 ** -np.round(np.log2(max(fan_in, 1)) / 2)
    values = np.asarray(g.values(shape, dtype, -1, 1) * 2 * scale, dtype)
    return g.computed(values) if g.theme != "cnn" and g.chance(0.2) else values


def window(g, x, dilates=True):
    """The sizes of a window that fits `x`, and its other attributes."""
    need(3 <= x.rank <= 5)
    count = x.rank - 2
    sizes = [g.pick(1, 2, 3, 3) for _ in range(count)] if g.chance(0.7) else [1] * count
    strides = [g.pick(1, 1, 1, 2, 3 if g.theme != "cnn" else 1) for _ in sizes]
    dilations = [g.pick(1, 1, 1, 2) if dilates else 1 for _ in sizes]
    need(all(x.least(2 + i) > 0 for i in range(count)))
    if g.chance(0.15):
        # With a stride past the window, onnxruntime's padding is negative.
        strides = list(map(min, strides, sizes))
        return sizes, {"auto_pad": g.pick("SAME_UPPER", "SAME_LOWER"), "strides": strides}
    reach = [(size - 1) * dilation for size, dilation in zip(sizes, dilations, strict=True)]
    before = [g.pick(0, r // 2, r // 2, r) for r in reach]
    after = [g.pick(r - b, r - b, 0) for r, b in zip(reach, before, strict=True)]
    need(all(x.least(2 + i) + before[i] + after[i] > reach[i] for i in range(count)))
    attributes = {"strides": strides, "pads": before + after}
    return sizes, attributes | ({"dilations": dilations} if max(dilations) > 1 else {})


def grouping(g, x):
    """The channels of `x`, the groups, and the channels of the result."""
    need(x.rank >= 3)
    [channels] = x.fixed(1)
    need(channels > 0)
    groups = g.pick(1, 1, 1, channels, g.pick(*[n for n in (1, 2, 3, 4, 5) if channels % n == 0]))
    each = g.pick(channels // groups, g.channels() if groups == 1 else g.pick(1, 2, 3, 16))
    return channels, groups, each * groups


def conv(g, x):
    need(x.is_float)
    (channels, groups, outputs), (sizes, attributes) = grouping(g, x), window(g, x)
    shape = [outputs, channels // groups, *sizes]
    bias = g.pick(None, g.operand([outputs], x.dtype))
    return g.Conv(
        x, weights(g, shape, np.prod(shape[1:]), x.dtype), bias, group=groups, **attributes
    )


def conv_transpose(g, x):
    need(x.is_float)
    (channels, groups, outputs), (sizes, attributes) = grouping(g, x), window(g, x)
    attributes |= g.maybe(output_padding=[g.between(0, s - 1) for s in attributes["strides"]])
    if x.rank == 5:
        # The depth must be static, and a computed one may only happen to be the same in each run.
        need(x.fixed(2) and (g.runs == 1 or x in g.inputs))
    if g.runs == 1 and "auto_pad" not in attributes and g.chance(0.2):
        steps = zip(x.dims[2:], attributes["strides"], strict=True)
        attributes["output_shape"] = [dim * stride for dim, stride in steps]
        del attributes["pads"]
    filter_ = weights(g, [channels, outputs // groups, *sizes], channels // groups, x.dtype)
    bias = g.pick(None, g.operand([outputs], x.dtype))
    return g.ConvTranspose(x, filter_, bias, group=groups, **attributes)


def epilogue(g, x):
    """The chains that chips fuse into a convolution or a matrix product."""
    y = conv(g, x) if x.rank == 4 else matmul(g, x)
    kind = g.pick("swish", "hard swish", "leaky", "residual")
    if kind == "swish":
        return g.Mul(y, g.Sigmoid(y))
    if kind == "hard swish":
        gated = g.Mul(y, g.Clip(g.Add(y, number(y, 3)), number(y, 0), number(y, 6)))
        return g.Mul(gated, number(y, 1 / 6))
    if kind == "residual":
        y = g.add(g.pick("Add", "Sub"), *[g.Relu(y), g.like(y)][:: g.pick(1, -1)])
    return g.LeakyRelu(y, alpha=0.25)


def pool(g, x):
    kinds = ["MaxPool", "AveragePool"] * 2 + ([] if g.theme == "cnn" else ["LpPool"])
    op_type = g.pick(*kinds)
    sizes, attributes = window(g, x, dilates=g.theme != "cnn" and g.chance(0.3))
    if "auto_pad" not in attributes:
        attributes |= g.maybe(ceil_mode=1)
    # Before opset 19, onnxruntime also counts what ceil_mode adds.
    if op_type == "AveragePool" and (g.opset >= 19 or "ceil_mode" not in attributes):
        attributes |= g.maybe(count_include_pad=1)
    if op_type == "LpPool":
        attributes |= g.maybe(p=g.pick(1, 3))
    return g.add(op_type, x, kernel_shape=sizes, **attributes)


def padded(g, x):
    need(x.rank == 4)
    pads = [0, 0, g.pick(0, 1), g.pick(0, 1), 0, 0, g.pick(0, 1, 2), g.pick(0, 1)]
    return g.pick(conv, pool)(g, with_ints(g, "Pad", x, 11, "pads", pads))


def global_pool(g, x):
    need(x.rank >= 3 and not x.is_empty)
    return g.add(g.pick("GlobalAveragePool", "GlobalMaxPool", "GlobalLpPool"), x)


def gate(g, x):
    return g.Mul(x, g.Sigmoid(global_pool(g, x) if g.theme != "cnn" else g.GlobalAveragePool(x)))


def resize(g, x):
    need(x.rank >= 2 and not x.is_empty)
    mode = g.pick("nearest", "nearest", "linear", "linear", "cubic") if x.is_float else "nearest"
    grid = g.pick("half_pixel", "asymmetric", "align_corners", "pytorch_half_pixel")
    factors = [g.pick(1, 2, 2, 3, 0.5, 1.5) for _ in range(2)]
    attributes = {"nearest_mode": g.pick("floor", "ceil", "round_prefer_ceil")}
    attributes = g.maybe(**attributes, coordinate_transformation_mode=grid)
    if mode == "cubic":
        attributes |= g.maybe(exclude_outside=1, cubic_coeff_a=-0.5)
    if g.runs > 1:
        # What docs/shapes.md lists for dynamic dims.
        need(x.rank == 4 and g.opset >= 11 and mode != "cubic")
        floors = {"nearest_mode": "floor", "coordinate_transformation_mode": "asymmetric"}
        attributes = g.pick({}, floors)
        factors = factors if mode == "nearest" else [g.pick(1, 2), g.pick(2, 3)]
    scales = np.array([1] * (x.rank - 2) + factors, np.float32)
    need(all(x.least(i) * scales[i] >= 1 for i in (-2, -1)))
    if g.opset < 11:
        return g.add("Resize" if g.opset == 10 else "Upsample", x, scales, mode=mode)
    nothing = None if g.opset >= 13 else np.zeros(0, np.float32)
    if g.runs == 1 and (g.chance() or grid == "align_corners"):
        sizes = ints(*x.fixed()[:-2], g.between(1, 9), g.between(1, 9))
        return g.Resize(x, nothing, nothing, sizes, mode=mode, **attributes)
    y = g.Resize(x, nothing, scales, mode=mode, **attributes)
    # Where no size changes, onnxruntime copies the input whatever the scales are.
    need(
        all(
            a.shape[i] != b.shape[i] or scales[i] == 1
            for a, b in zip(x.values, y.values, strict=True)
            for i in (-2, -1)
        )
    )
    return y


def matmul(g, x):
    need(x.rank >= 1 and x.dtype != bool)
    if x.rank >= 2 and g.chance(0.2):
        order = [*range(x.rank - 2), x.rank - 1, x.rank - 2]
        y = g.MatMul(x, g.Transpose(g.like(x), perm=order))
        return g.Mul(y, number(y, 0.125)) if x.is_float else y
    batch = [g.pick(1, dim) if isinstance(dim, int) else 1 for dim in x.dims[:-2]]
    batch = g.pick([], [], [], batch, [2, *batch])
    if x.rank >= 2 and g.chance(0.2):
        [depth] = x.fixed(-2)
        return g.MatMul(weights(g, [*batch, g.channels(), depth], depth, x.dtype), x)
    [depth] = x.fixed(-1)
    shape = [depth] if g.chance(0.1) else [*batch, depth, g.channels()]
    y = g.MatMul(x, weights(g, shape, depth, x.dtype))
    return g.Add(y, g.operand(shape[-1:], x.dtype)) if len(shape) > 1 and g.chance(0.4) else y


def tied(g, x):
    """One constant that two operators want in different forms."""
    need(x.is_float and x.rank >= 2)
    if x.rank == 4 and g.chance():
        [channels] = x.fixed(1)
        shared = g.Identity(weights(g, [g.channels(), channels, 1, 1], channels, x.dtype))
        return g.ConvTranspose(g.Conv(x, shared), shared)
    [depth] = x.fixed(-1)
    shared = g.Identity(weights(g, [depth, g.pick(g.channels(), 160)], 4 * depth, x.dtype))
    return g.MatMul(g.MatMul(x, shared), g.Transpose(shared))


def rotary(g, x):
    need(x.rank == 4 and x.is_float and not x.is_empty)
    batch, _, length, size = x.fixed()
    need(size % 2 == 0)
    angles = [g.operand([batch, length, size // 2], x.dtype) for _ in range(2)]
    return g.RotaryEmbedding(x, *angles, **g.maybe(interleaved=1))


def gemm(g, x):
    need(x.is_float)
    x = x if x.rank == 2 else g.Flatten(x)
    flip_a, flip_b, columns = g.pick(0, 0, 1), g.pick(0, 1), g.channels()
    [depth] = x.fixed(1 - flip_a)
    b = weights(g, [depth, columns][:: -1 if flip_b else 1], depth, x.dtype)
    rows = x.dims[flip_a] if isinstance(x.dims[flip_a], int) else 1
    c = g.operand(
        g.pick([columns], [columns], [], [1, columns], [rows, 1], [rows, columns]), x.dtype
    )
    # With nothing to sum, onnxruntime ignores beta.
    factors = g.maybe(alpha=0.5, beta=g.pick(0.0, 2.0) if depth else 1.0)
    return g.Gemm(x, b, g.pick(c, c, None), transA=flip_a, transB=flip_b, **factors)


def einsum(g, x):
    need(1 <= x.rank <= 4 and x.dtype != bool and not x.is_empty)
    labels = "abcd"[: x.rank]
    shared = [axis for axis in g.random.permutation(x.rank) if g.chance()]
    own = "".join(labels[axis] for axis in shared) + "z"
    result = "".join(label for label in g.random.permutation([*labels, "z"]) if g.chance(0.7))
    other = weights(g, [*(x.fixed(*shared) if shared else []), g.pick(1, 3, 16)], 16, x.dtype)
    return g.Einsum(x, other, equation=f"{labels},{own}" + g.pick("", f"->{result}", f"->{result}"))


def attention(g, x):
    need(x.rank in (3, 4) and x.is_float and not x.is_empty)
    keys, values = g.like(x), g.like(x)
    if g.opset >= 23:
        heads = g.pick(*[n for n in (1, 2, 4) if x.fixed(-1)[0] % n == 0])
        options = {"q_num_heads": heads, "kv_num_heads": heads} if x.rank == 3 else {}
        options |= g.maybe(is_causal=1, scale=0.25, softcap=2.0)
        # onnxruntime caps after it masks, and so undoes the mask.
        need(not {"is_causal", "softcap"} <= options.keys())
        return g.Attention(x, keys, values, **options)
    scores = g.MatMul(x, g.Transpose(keys, perm=[*range(x.rank - 2), x.rank - 1, x.rank - 2]))
    return g.MatMul(g.Softmax(g.Mul(scores, number(x, 0.125)), axis=x.rank - 1), values)


def batch_norm(g, x):
    need(x.rank >= 2 and x.is_float)
    x = conv(g, x) if x.rank >= 3 and g.chance() else x
    shape = x.fixed(1)
    scale, shift, mean = (g.operand(shape, x.dtype) for _ in range(3))
    variance = g.values(shape, x.dtype, 0.5)
    return g.BatchNormalization(x, scale, shift, mean, variance, **g.maybe(epsilon=0.25))


def norm(g, x):
    need(x.rank >= 1 and x.is_float and not x.is_empty)
    axis, epsilon = g.pick(-1, g.axis(x)), g.maybe(epsilon=0.25)
    kind = g.pick("Layer", "Layer", "RMS", "Instance", "Group", "Lp", "LRN")
    if kind in ("Layer", "RMS"):
        shape = x.fixed(*range(axis % x.rank, x.rank))
        shift = [g.operand(shape, x.dtype)] if kind == "Layer" and g.chance() else []
        scale = g.operand(shape, x.dtype)
        if kind == "Layer" and x.dtype == np.float32 and g.chance(0.3):
            return g.LayerNormalization(x, scale, *shift, axis=axis, epsilon=0.25, outputs=3)[0]
        return g.add(f"{kind}Normalization", x, scale, *shift, axis=axis, **epsilon)
    if kind == "Lp":
        return g.LpNormalization(x, axis=axis, **g.maybe(p=1))
    need(x.rank >= 3)
    if kind == "LRN":
        return g.LRN(x, size=g.pick(1, 3, 5), **g.maybe(alpha=0.5, beta=0.5, bias=2.0))
    [channels] = x.fixed(1)
    parameters = [g.operand([channels], x.dtype) for _ in range(2)]
    if kind == "Instance":
        return g.InstanceNormalization(x, *parameters, **epsilon)
    groups = g.pick(*[n for n in (1, 2, 3, channels) if channels % n == 0])
    return g.GroupNormalization(x, *parameters, num_groups=groups, **epsilon)


def spelled_out(g, x):
    """What --tbe-recognize looks for, and near misses."""
    need(x.rank >= 1 and x.is_float and not x.is_empty)
    if g.chance(0.3):
        error = g.Erf(g.Div(x, number(x, g.pick(2**0.5, 2**0.5, 1.5))))
        return g.Mul(g.Mul(x, g.Add(error, number(x, 1))), number(x, 0.5))
    axes = g.pick([x.rank - 1], [x.rank - 1], [g.axis(x)], list(range(x.rank))[-2:])

    def mean(y):
        return with_ints(g, "ReduceMean", y, 18, "axes", g.pick(*[axes] * 9, [0]))

    centered = g.Sub(x, mean(x)) if g.chance() else x
    squares = g.Pow(centered, number(x, 2)) if g.chance() else g.Mul(centered, centered)
    y = g.Div(centered, g.Sqrt(g.Add(mean(squares), number(x, g.pick(1e-5, 0.25)))))
    for op_type in ("Mul", "Add")[: g.between(0, 2)]:
        y = g.add(op_type, y, g.operand(g.pick(x.fixed(-1), x.fixed(-1), [1]), x.dtype))
    return y


def quantized(g, x):
    """Scales are powers of two, so that ties round the same way in any float type."""
    need(x.dtype == np.float32 and x.rank >= 2 and not x.is_empty)

    def round_trip(y, step):
        zero = g.pick(np.int8(0), np.int8(-5), np.uint8(128), np.uint8(3))
        return g.DequantizeLinear(
            g.QuantizeLinear(y, np.float32(step), zero), np.float32(step), zero
        )

    def dequantized(shape, axis):
        each = g.pick([], [shape[axis]])
        scale = np.asarray(2.0 ** g.random.integers(-3, -1, each), np.float32)
        zero = np.asarray(g.random.integers(0, g.pick(1, 1, 3), each), np.int8)
        values = g.random.integers(-2, 3, shape).astype(np.int8)
        return g.DequantizeLinear(values, scale, zero, axis=axis)

    x = round_trip(x, g.pick(0.5, 0.25))
    if x.rank >= 3 and g.chance(0.7):
        (channels, groups, outputs), (sizes, attributes) = grouping(g, x), window(g, x)
        filter_ = dequantized([outputs, channels // groups, *sizes], 0)
        bias = g.pick(None, g.values([outputs], x.dtype))
        y = g.Conv(x, filter_, bias, group=groups, **attributes)
    else:
        y = g.MatMul(x, dequantized([*x.fixed(-1), g.channels()], 1))
    y = g.Add(y, g.like(y)) if g.chance(0.2) else y
    y = g.Relu(y) if g.chance() else y
    return round_trip(y, 0.25) if g.chance() else y


def integer_product(g, x):
    """The operators that take quantised tensors as they are."""
    need(x.dtype == np.float32 and x.rank >= 2 and not x.is_empty)
    zero, step = np.uint8(g.pick(128, 3)), np.float32(0.25)
    x = g.QuantizeLinear(x, step, zero)
    own_zero, is_conv = np.int8(g.pick(0, 0, 1)), x.rank >= 3 and g.chance()
    if is_conv:
        (channels, groups, outputs), (sizes, attributes) = grouping(g, x), window(g, x)
    shape = [outputs, channels // groups, *sizes] if is_conv else [*x.fixed(-1), g.channels()]
    other = g.random.integers(-2, 3, shape).astype(np.int8)
    if not is_conv and g.chance():
        return g.MatMulInteger(x, other, zero, own_zero)
    operands = [x, step, zero, other, step, own_zero, np.float32(0.5), np.uint8(100)]
    if is_conv:
        bias = g.pick(None, g.values([outputs], np.dtype(np.int32)))
        y = g.QLinearConv(*operands, bias, group=groups, **attributes)
    else:
        y = g.QLinearMatMul(*operands)
    return g.DequantizeLinear(y, *operands[-2:])


STEPS = [tied, rotary, integer_product]
STEPS += [conv, conv, conv_transpose, epilogue, pool, padded, global_pool, gate, resize, matmul]
STEPS += [matmul, gemm, einsum, attention, batch_norm, norm, norm, spelled_out, quantized]
