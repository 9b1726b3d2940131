"""Seeded random CNNs, with odd channel counts, fan-out, broadcasts and reshapes."""

from harness import Graph


class RandomGraph:
    def __init__(self, seed, steps=14, size=12):
        self.g = Graph(seed=seed)
        shape = (self.pick(1, 1, 2), self.pick(3, 16, 24), size, self.pick(5, size))
        self.shapes = {self.g.input(*shape): shape}
        self.unread = set()
        for _ in range(steps):
            self.step()

    def pick(self, *choices):
        return choices[self.g.random.integers(len(choices))]

    def read(self, shape=None):
        """Mostly the latest tensor, so that chains form."""
        names = [name for name, own in self.shapes.items() if shape in (None, own)]
        name = self.pick(names[-1], names[-1], self.pick(*names))
        self.unread.discard(name)
        return name

    def step(self):
        x = self.read()
        build = self.pick(
            self.conv,
            self.conv,
            self.conv,
            self.pool,
            self.unary,
            self.unary,
            self.binary,
            self.binary,
            self.scale,
            self.concat,
            self.reshaped,
            self.gate,
        )
        y, shape = build(x, *self.shapes[x])
        self.shapes[y] = shape
        self.unread.add(y)

    def conv(self, x, n, c, h, w):
        size, stride, dilation = self.pick(1, 3, 3), self.pick(1, 1, 1, 2), self.pick(1, 1, 2)
        outputs, group = self.pick((c, 1), (c, 1), (c, c), (16, 1), (20, 1))
        reach = dilation * (size - 1)
        top = self.pick(0, reach // 2, reach)
        window = {
            "strides": [stride, 1],
            "dilations": [dilation] * 2,
            "pads": [top, reach // 2, reach - top, reach // 2],
        }
        y = self.g.conv(x, c, outputs, size, group, **window)
        return y, (n, outputs, (h - 1) // stride + 1, w)

    def pool(self, x, n, c, h, w):
        stride = self.pick(1, 2)
        window = {"kernel_shape": [3, 3], "pads": [1] * 4, "strides": [stride, 1]}
        return self.pick(self.g.MaxPool, self.g.AveragePool)(x, **window), (
            n,
            c,
            (h - 1) // stride + 1,
            w,
        )

    def unary(self, x, *shape):
        return self.pick(self.g.Relu, self.g.Relu, self.g.Sigmoid, self.g.Tanh, self.g.Abs)(
            x
        ), shape

    def binary(self, x, *shape):
        y = self.pick(self.g.Add, self.g.Add, self.g.Mul, self.g.Max)(x, self.read(shape))
        return self.g.Relu(y) if self.pick(0, 1) else y, shape

    def scale(self, x, n, c, h, w):
        dims = self.pick((1,), (c, 1, 1), (1, 1, h, w), (1, c, h, w))
        return self.pick(self.g.Add, self.g.Mul)(x, self.g.weight(*dims, low=0.5)), (n, c, h, w)

    def concat(self, x, n, c, h, w):
        return self.g.Concat(x, self.read((n, c, h, w)), axis=1), (n, 2 * c, h, w)

    def reshaped(self, x, *shape):
        flat = self.g.Tanh(
            self.g.Reshape(x, self.g.ints(*self.pick((-1,), (shape[0], shape[1], -1))))
        )
        return self.g.Reshape(flat, self.g.ints(*shape)), shape

    def gate(self, x, *shape):
        return self.g.Mul(x, self.g.Sigmoid(self.g.GlobalAveragePool(self.g.Abs(x)))), shape

    def model(self):
        return self.g.model(*sorted(self.unread))
