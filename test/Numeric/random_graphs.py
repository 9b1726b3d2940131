"""Seeded random valid graphs. A theme chooses the first input, and which steps are likely."""

import numpy as np
import random_layers as layers
import random_math as math
import random_movement as movement
from onnx_oracle import Oracle, Tensor, Unfit, make_model, need

CNN = [layers.conv] * 5 + [layers.pool, layers.gate, math.activation, math.activation]
CNN += [math.residual] * 2 + [math.scale, movement.concat]
IMAGE = [layers.conv, layers.epilogue, layers.batch_norm, layers.conv_transpose, layers.resize]
IMAGE += [layers.padded, movement.channels_last, movement.shuffle, movement.slice_, movement.split]
MATRIX = [layers.matmul] * 3 + [layers.gemm, layers.attention, layers.norm, layers.spelled_out]
MATRIX += [math.softmax, math.scale, math.residual, movement.transpose, movement.reshape]
ALL = [*layers.STEPS, *math.STEPS, *movement.STEPS]
THEMES = {
    "cnn": CNN,
    "image": (CNN + IMAGE) * 3 + ALL,
    "matrix": MATRIX * 5 + ALL,
    "quantized": [layers.quantized] * 25 + [layers.integer_product] * 5 + CNN + MATRIX,
    "elementwise": [math.unary, math.binary, math.reduce, math.cast, movement.reshape] * 12 + ALL,
    "any": ALL,
    "integer": ALL,
    "empty": ALL,
}
INTEGERS = ("int8", "uint8", "int16", "uint16", "int32", "int32", "uint32", "int64", "uint64")


class RandomGraph(Oracle):
    float_types = (*["float32"] * 10, "float16", "float64")

    def __init__(self, seed, theme=None, plain=False):
        """A plain graph is static and in float32."""
        super().__init__(np.random.default_rng(seed), opset=17, runs=1)
        self.theme = theme or self.pick(*THEMES, "image", "matrix", "any")
        self.inputs, self.tensors, self.ranges = [], [], {}
        if not plain:
            self.opset = self.pick(7, 9, 10, 11, 12, 13, 13, 14, 17, 17, 18, 19, 20, 21, 22, 23, 23)
            self.runs = self.pick(1, 1, 3)
        dtype = "float32" if plain else self.pick(*self.float_types)
        if self.theme == "integer":
            dtype = self.pick(*INTEGERS, "bool")
        elif self.theme == "quantized":
            self.opset, dtype = max(self.opset, 13), "float32"
        self.tensors.append(self.first_input(self.first_shape(), np.dtype(dtype)))
        steps = 14 if plain else self.between(3, 12)
        for _ in range(20 * steps):
            if len(self.tensors) <= steps:
                self.step()
        if not self.nodes:
            self.Identity(self.inputs[0])
        read = {x for node in self.nodes for x in node.inputs}
        self.inputs = [x for x in self.inputs if x in read or x is self.inputs[0]]
        self.outputs = [y for node in self.nodes for y in node.outputs if y not in read]
        if not plain and self.chance(0.3):
            self.outputs = list(dict.fromkeys([self.pick(*self.tensors), *self.outputs]))

    def model(self):
        return make_model(self.opset, self.nodes, self.inputs, [y.name for y in self.outputs])

    def pick(self, *choices):
        need(choices)
        return choices[self.random.integers(len(choices))]

    def chance(self, share=0.5):
        return self.random.random() < share

    def between(self, low, high):
        need(low <= high)
        return int(self.random.integers(low, high + 1))

    def maybe(self, **attributes):
        """Some of the attributes, so that the others take their defaults."""
        return {name: value for name, value in attributes.items() if self.chance()}

    def axis(self, x):
        """Counted from the back, half of the time."""
        return self.between(-x.rank if self.opset >= 11 else 0, x.rank - 1)

    def channels(self):
        return self.pick(1, 2, 3, 5, 8, 15, 16, 16, 17, 24, 32, 33)

    def first_shape(self):
        pick = self.pick
        if self.theme == "cnn":
            return [pick(1, 1, 2), pick(3, 16, 24), pick(12, 17), pick(5, 12)]
        if self.theme == "image" or (self.theme == "quantized" and self.chance()):
            pixels = [pick(1, 2, 3, 4, 6, 7, 9) for _ in range(pick(1, 2, 2, 2, 2, 2, 2, 3))]
            return [pick(1, 1, 2, 3), self.channels(), *pixels]
        if self.theme in ("matrix", "quantized"):
            batch = [pick(1, 2, 3) for _ in range(pick(0, 0, 1, 1, 2))]
            return [*batch, pick(1, 1, 5, 16, 17, 32), pick(self.channels(), 16, 32)]
        shape = [pick(1, 1, 2, 3, 4, 5, 6) for _ in range(pick(0, 1, 1, 2, 2, 3, 3, 4, 4, 4, 5))]
        if len(shape) == 1 and self.theme != "empty" and self.chance(0.3):
            # Long enough that a reduction is split between cores.
            return [*shape, pick(700, 2049)][:: pick(1, -1)]
        if 0 < len(shape) < 5 and self.chance():
            shape[self.between(0, len(shape) - 1)] = self.channels()
        if self.theme == "empty":
            shape.insert(self.between(0, len(shape)), 0)
        return shape

    def first_input(self, shape, dtype):
        shapes, dims = [list(shape) for _ in range(self.runs)], list(shape)
        axes = [axis for axis in range(len(shape)) if axis != 1 or len(shape) != 4]
        for axis in {self.pick(*axes) for _ in range(2)} if axes and self.runs > 1 else ():
            low, high = shape[axis], shape[axis] + self.pick(1, 2, 5, 16)
            shapes[1][axis], shapes[2][axis] = high, self.between(low, high)
            dims[axis] = f"d{axis}"
            self.ranges[dims[axis]] = self.pick(f"{low}~{high}", f"{low}~{high}", f"{low}~-1", "-1")
        x = self.input(shapes, dims, dtype)
        # A second input shares its dynamic dims.
        if self.runs > 1 and self.chance(0.3) and np.prod(shapes[1]) <= 50_000:
            self.tensors.append(self.input(shapes, dims, dtype))
        return x

    def input(self, shapes, dims, dtype):
        values = [self.values(shape, dtype) for shape in shapes]
        self.inputs.append(Tensor(f"x{len(self.inputs)}", values, tuple(dims)))
        return self.inputs[-1]

    def values(self, shape, dtype, low=-2, high=2):
        """Floats are multiples of 1/8, so that float16 holds them, and many sums, exactly."""
        need(not self.inputs or np.prod(shape) <= 50_000)
        if dtype.kind == "f":
            return np.asarray(self.random.integers(8 * low, 8 * high + 1, shape) / 8, dtype)
        low, high = (0, 1) if dtype.kind == "b" else (np.ceil(4 * low), 4 * high)
        low = max(low, 0) if dtype.kind == "u" else low
        return np.asarray(self.random.integers(low, high + 1, shape), dtype)

    def operand(self, shape, dtype):
        """A constant or, less often, a new input."""
        if self.theme != "cnn" and self.chance(0.3):
            return self.input([shape] * self.runs, shape, dtype)
        values = self.values(shape, dtype)
        return self.computed(values) if self.theme != "cnn" and self.chance(0.1) else values

    def computed(self, values):
        """The same values, from nodes that the compiler must fold."""
        if values.dtype.kind == "f" and self.chance():
            if self.chance():
                return math.cast_to(self, values.astype(np.float64), values.dtype)
            return self.Mul(np.asarray(values * 2, values.dtype), np.array(0.5, values.dtype))
        if self.chance() or not values.size:
            return self.Transpose(values.T.copy())
        return self.Reshape(values.ravel(), math.ints(*values.shape))

    def like(self, x, fits=None):
        """An earlier tensor with the type of `x`, and its shape unless `fits` judges each dim."""

        def suits(y):
            if y.dtype != x.dtype or (fits is None and y.rank != x.rank):
                return False
            return all(
                all(a.shape[i] == b.shape[i] for a, b in zip(x.values, y.values, strict=True))
                or (fits is not None and fits(y, i))
                for i in range(-min(x.rank, y.rank), 0)
            )

        return self.pick(*[y for y in self.tensors if y is not x and suits(y)] or [x])

    def steps(self):
        return THEMES[self.theme]

    def step(self):
        """Mostly reads the latest tensor, so that chains form. The rest is fan-out."""
        x = self.tensors[-1] if self.chance(0.75) else self.pick(*self.tensors)
        nodes, inputs = len(self.nodes), len(self.inputs)
        try:
            self.tensors.append(self.pick(*self.steps())(self, x))
        except Unfit:
            del self.nodes[nodes:], self.inputs[inputs:]
