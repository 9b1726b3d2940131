"""Steps of a random graph that move, repeat or drop elements, or compute with shapes."""

import numpy as np
from onnx import numpy_helper
from onnx_oracle import need
from random_math import cast_to, ints, number, partial, unary, with_ints

END = 2**63 - 1


def transpose(g, x):
    need(x.rank > 0)
    order = g.random.permutation(x.rank).tolist()
    swapped = [*range(x.rank - 2), x.rank - 1, x.rank - 2] if x.rank > 1 else order
    return g.Transpose(x, **g.pick({}, {"perm": order}, {"perm": order}, {"perm": swapped}))


def channels_last(g, x):
    """Works on the pixels as a sequence or on NHWC, where a transpose can be a view."""
    need(x.rank == 4)
    inner = g.pick(unary, partial, concat, slice_)
    if g.chance():
        y = inner(g, g.Transpose(x, perm=[0, 2, 3, 1]))
        return g.Transpose(y, perm=[0, 3, 1, 2])
    y = g.Transpose(g.Reshape(x, ints(0, 0, -1)), perm=[0, 2, 1])
    return g.Reshape(g.Transpose(g.pick(unary, partial)(g, y), perm=[0, 2, 1]), g.Shape(x))


def reshape(g, x):
    kept = g.between(0, x.rank)
    if g.chance(0.3):
        need(not x.is_empty)
        return g.Reshape(x, ints(*[0] * kept, -1))
    if g.chance(0.2):
        return g.Flatten(x, axis=g.pick(kept, g.axis(x)))
    dims = x.fixed(*range(kept, x.rank)) if kept < x.rank else []
    count, parts = int(np.prod(dims)), []
    for _ in range(g.between(0, 2)):
        parts.append(g.pick(*[part for part in (1, 2, 3, 4, 5, 16) if count % part == 0]))
        count //= parts[-1]
    parts.insert(g.between(0, len(parts)), count if x.is_empty else g.pick(count, -1))
    if x.is_empty and g.chance():
        return g.Reshape(x, ints(*x.fixed()[:kept], *parts), allowzero=1)
    return g.Reshape(x, ints(*[0] * kept, *parts))


def squeeze(g, x):
    ones = [axis for axis, dim in enumerate(x.dims) if dim == 1]
    if ones and g.chance(0.7):
        axes = [g.pick(*ones) - g.pick(0, x.rank if g.opset >= 11 else 0)]
        return with_ints(g, "Squeeze", x, 13, "axes", None if g.runs == 1 and g.chance() else axes)
    axes = g.random.permutation(x.rank + 2)[:2].tolist() if g.chance() else [g.pick(0, -1)]
    return with_ints(g, "Unsqueeze", x, 13, "axes", axes)


def shuffle(g, x):
    need(x.rank == 4 and not x.is_empty)
    [channels] = x.fixed(1)
    if g.chance():
        groups = g.pick(*[count for count in (2, 3, 4) if channels % count == 0])
        y = g.Reshape(x, ints(0, groups, channels // groups, -1))
        return g.Reshape(g.Transpose(y, perm=[0, 2, 1, 3]), g.Shape(x))
    if g.chance():
        return g.DepthToSpace(x, blocksize=2, **g.maybe(mode="CRD"))
    return g.SpaceToDepth(x, blocksize=g.pick(2, 3))


def concat(g, x):
    axis = g.pick(g.axis(x), min(1, x.rank - 1))
    parts = [x]
    for _ in range(g.pick(1, 1, 2)):
        if g.chance(0.7):
            parts.append(g.like(x, lambda y, i: y.rank == x.rank and (i - axis) % x.rank == 0))
        else:
            dims = x.fixed()
            dims[axis] = g.pick(0, 1, 3, 16)
            parts.append(g.operand(dims, x.dtype))
    return g.Concat(*parts[:: g.pick(1, -1)], axis=axis)


def slice_(g, x):
    axes = list({axis % x.rank: axis for axis in (g.axis(x), g.axis(x))}.values())
    bounds = []
    for axis in axes:
        size = x.least(axis)
        # docs/shapes.md states this limit.
        need(size > 0 or x.dims[axis] == 0)
        start = g.pick(0, 0, 1, 16 if size > 16 else 0, g.between(-size - 1, size // 2))
        end = g.pick(END, END, -1, 16, size, g.between(size // 2, size + 2))
        backwards = (g.pick(-1, END, size // 2), g.pick(-END, -END - 1, 0), g.pick(-1, -2))
        step = g.pick(1, 1, 1, 2, 3)
        bounds.append(backwards if g.opset >= 10 and g.chance(0.15) else (start, end, step))
    starts, ends, steps = zip(*bounds, strict=True)
    if g.opset < 10:
        y = g.Slice(x, starts=starts, ends=ends, axes=axes)
    else:
        y = g.Slice(x, ints(*starts), ints(*ends), ints(*axes), g.pick(ints(*steps), None))
    need(x.is_empty or not y.is_empty or g.chance(0.2))
    return y


def split(g, x):
    axis = g.axis(x)
    if g.chance(0.3):
        options = {"num_outputs": 2} if g.opset >= 18 else {}
        return g.pick(*g.Split(x, outputs=2, axis=axis, **options))
    [size] = x.fixed(axis)
    first = g.pick(size // 2, min(16, size), g.between(0, size))
    return g.pick(
        *with_ints(g, "Split", x, 13, "split", [first, size - first], outputs=2, axis=axis)
    )


def pad(g, x):
    need(x.rank > 0)
    mode = g.pick("constant", "constant", "reflect", "edge", "wrap" if g.opset >= 19 else "edge")
    need(mode == "constant" or not x.is_empty)
    pads = [g.pick(0, 0, 1, 2) for _ in range(2 * x.rank)]
    if mode == "constant" and g.chance(0.3) and x.least(axis := g.axis(x) % x.rank) > 1:
        pads[axis + g.pick(0, x.rank)] = -1
    if mode in ("reflect", "wrap"):
        pads = [min(count, x.least(i % x.rank) - 1) for i, count in enumerate(pads)]
    if g.opset < 11:
        return g.Pad(x, pads=pads, mode=mode, **g.maybe(value=1.5))
    value = g.pick(None, number(x, 1))
    if g.opset >= 18 and g.chance():
        return g.Pad(x, ints(pads[x.rank - 1], pads[-1]), value, ints(-1), mode=mode)
    return g.Pad(x, ints(*pads), value, mode=mode)


def repeat(g, x):
    if g.chance():
        return g.Tile(x, ints(*[g.pick(1, 1, 1, 2, 3) for _ in x.dims]))
    dims = [g.pick(1, 3, 16) if dim == 1 else g.pick(1, dim) for dim in x.dims]
    dims = [g.pick(1, 2)] + [dim if isinstance(dim, int) else 1 for dim in dims]
    return g.Expand(x, ints(*dims[g.between(0, x.rank) :]))


def indices(g, shape, size, dtype=np.int64):
    need(size > 0)
    values = g.random.integers(-size if g.opset >= 11 else 0, size, shape).astype(dtype)
    if g.chance(0.7):
        return np.asarray(values)
    tensor = g.input([shape] * g.runs, shape, np.dtype(dtype))
    tensor.values = [np.asarray(values)] * g.runs
    return tensor


def gather(g, x):
    axis, dtype = g.axis(x), g.pick(np.int32, np.int64)
    if g.chance(0.6):
        shape = g.pick([], [1], [3], [16], [2, 2], [0])
        return g.Gather(x, indices(g, shape, x.least(axis), dtype), axis=axis)
    if g.chance():
        shape = [g.between(1, x.least(i)) for i in range(x.rank)]
        return g.GatherElements(x, indices(g, shape, x.least(axis), dtype), axis=axis)
    batch = g.between(0, min(1, x.rank - 1)) if g.opset >= 12 else 0
    length = g.between(1, x.rank - batch)
    shape = [*(x.fixed(0) if batch else []), *g.pick([], [3], [2, 2]), length]
    tuples = indices(g, shape, min(x.least(batch + i) for i in range(length)))
    return g.GatherND(x, tuples, **({"batch_dims": batch} if batch else {}))


def scatter(g, x):
    """Each place is written once, since the order of writes is undefined."""
    need(x.rank > 0 and not x.is_empty)
    options = g.maybe(reduction=g.pick("add", "mul", "max", "min"))
    axis = g.axis(x) if g.chance() else None
    size = x.least(axis or 0)
    places = g.random.permutation(size)[: g.between(1, size)] - g.pick(0, size)
    if axis is None:
        updates = g.operand([len(places), *x.fixed(*range(x.rank))[1:]], x.dtype)
        return g.ScatterND(x, places[:, None], updates, **options)
    shape = [g.between(1, x.least(i)) for i in range(x.rank)]
    shape[axis] = len(places)
    places = np.broadcast_to(np.expand_dims(places, [*{*range(x.rank)} - {axis % x.rank}]), shape)
    return g.ScatterElements(x, places.copy(), g.operand(shape, x.dtype), axis=axis, **options)


def mask(g, x):
    if x.dtype.kind == "i" and g.chance():
        values = np.array([-1, 2], g.pick(np.float32, np.int64, np.int32))
        need(g.opset >= 11)
        return g.OneHot(x, np.array(5, np.int64), values, **g.maybe(axis=g.axis(x)))
    if g.chance(0.3):
        need(x.copies is None)
        return g.Add(x, g.EyeLike(x, **g.maybe(k=g.between(-2, 2))))
    return g.Trilu(x, g.pick(None, np.array(g.between(-2, 2))), **g.maybe(upper=0))


def from_shape(g, x):
    """Dims as bounds, as shapes and as data."""
    axis = g.axis(x)
    size = g.Gather(g.Shape(x), np.array(axis))
    kind = g.pick("half", "fill", "positions", "count")
    if kind == "half":
        need(x.least(axis) > 0)
        half = g.Reshape(g.Div(g.Add(size, np.array(1)), np.array(2)), ints(1))
        bounds = g.pick((ints(0), half), (g.Sub(half, ints(1)), ints(END)))
        return g.Slice(x, *bounds, ints(axis))
    if kind == "fill":
        value = numpy_helper.from_array(number(x, [1]))
        return g.Concat(x, g.ConstantOfShape(g.Shape(x), value=value), axis=axis)
    if kind == "count":
        return g.Add(x, cast_to(g, g.pick(size, g.Size(x)), x.dtype))
    positions = cast_to(g, g.Range(np.array(0), size, np.array(1)), x.dtype)
    trailing = list(range(1, x.rank - axis % x.rank))
    return g.Add(
        x, with_ints(g, "Unsqueeze", positions, 13, "axes", trailing) if trailing else positions
    )


STEPS = [transpose, transpose, channels_last, reshape, reshape, squeeze, shuffle, concat, concat]
STEPS += [slice_, slice_, split, pad, repeat, gather, gather, scatter, mask, from_shape]
