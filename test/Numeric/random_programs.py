"""Seeded graphs with nested branches and loops, and with dims from data.

Each tensor has eight columns and any number of rows. All hold small whole numbers, which every
precision computes exactly, so that rounding can flip no condition.
"""

import numpy as np
from onnx import TensorProto, helper, numpy_helper

COLUMNS = 8


class RandomProgram:
    def __init__(self, seed):
        self.random = np.random.default_rng(seed)
        self.nodes, self.count, self.depth = [], 0, 0
        # What a step may read, from outer graphs too.
        self.scope = ["x"]
        y = self.chain("x", 4)
        rows = self.pick(5, "n", "n")
        self.shapes = [] if rows == 5 else [f"--input-shape=x:{self.pick('0~6', '-1')},8"]
        self.inputs = [self.numbers(n, COLUMNS) for n in ([5, 5] if rows == 5 else [6, 1, 0])]
        graph = self.graph([self.port("x", shape=[rows, COLUMNS])], [y])
        opsets = [helper.make_opsetid("", 17)]
        self.model = helper.make_model(graph, opset_imports=opsets, ir_version=9)

    def pick(self, *choices):
        return choices[self.random.integers(len(choices))]

    def numbers(self, *shape, most=4):
        return self.random.integers(-most, most + 1, shape).astype(np.float32)

    def name(self):
        self.count += 1
        return f"v{self.count}"

    def port(self, name, element=TensorProto.FLOAT, shape=None):
        return helper.make_tensor_value_info(name, element, shape)

    def graph(self, ports, outputs):
        results = [helper.make_empty_tensor_value_info(self.Identity(y)) for y in outputs]
        return helper.make_graph(self.nodes, self.name(), ports, results)

    def __getattr__(self, op_type):
        def add(*operands, outputs=1, **attributes):
            names = [
                x
                if isinstance(x, str)
                else self.Constant(value=numpy_helper.from_array(np.array(x)))
                for x in operands
            ]
            results = [self.name() for _ in range(outputs)]
            self.nodes.append(helper.make_node(op_type, names, results, **attributes))
            return results if outputs > 1 else results[0]

        return add

    def subgraph(self, ports, build):
        outer = self.nodes, list(self.scope)
        self.nodes, self.depth = [], self.depth + 1
        graph = self.graph(ports, build())
        (self.nodes, self.scope), self.depth = outer, self.depth - 1
        return graph

    def chain(self, x, most):
        steps = [self.product, self.shift, self.join, self.compress, self.non_zero, self.top_k]
        steps += [self.cut, self.unique, self.count_up, self.fold]
        steps += [self.branch, self.branch, self.loop, self.loop, self.scan] * (self.depth < 2)
        for _ in range(self.random.integers(1, most + 1) + (self.depth == 0)):
            self.scope.append(x := self.pick(*steps)(x))
        return x

    def small(self, x):
        return self.Clip(x, np.float32(-4), np.float32(4))

    def total(self, x):
        # onnxruntime leaves the sum of no rows unwritten.
        return self.ReduceSum(self.Concat(x, self.numbers(1, COLUMNS), axis=0), [0])

    def column(self, x):
        return self.Gather(x, self.pick(0, 3, 7), axis=1)

    def rows(self, x):
        return self.Gather(self.Shape(x), 0)

    def digit(self):
        """From 0 to 3, by the data."""
        value = self.Squeeze(self.column(self.total(self.pick(*self.scope))), [0])
        return self.Mod(self.Cast(value, to=TensorProto.INT64), 4)

    def number(self):
        return (
            self.digit() if self.pick(0, 1, 1) else self.Min(self.rows(self.pick(*self.scope)), 3)
        )

    def vector(self, scalar):
        return self.Unsqueeze(scalar, [0])

    def product(self, x):
        return self.small(self.MatMul(x, self.numbers(COLUMNS, COLUMNS, most=1)))

    def shift(self, x):
        return self.small(self.Sub(self.small(self.total(self.pick(*self.scope))), x))

    def join(self, x):
        return self.Slice(self.Concat(x, self.pick(*self.scope), axis=0), [-9], [2**63 - 1], [0])

    def compress(self, x):
        return self.Compress(x, self.Greater(self.column(x), np.float32(-2)), axis=0)

    def non_zero(self, x):
        return self.Gather(x, self.Squeeze(self.NonZero(self.column(x)), [0]))

    def top_k(self, x):
        k = self.vector(self.Min(self.digit(), self.rows(x)))
        return self.TopK(x, k, axis=0, largest=self.pick(0, 1), outputs=2)[0]

    def cut(self, x):
        start, end = (self.vector(self.Sub(self.digit(), self.pick(0, 0, 4))) for _ in range(2))
        step = self.pick(1, 1, 2, -1)
        return self.Slice(x, start, self.pick(end, [99 * step], [99 * step]), [0], [step])

    def unique(self, x):
        twice = self.Concat(x, self.numbers(1, COLUMNS), x, axis=0)
        return self.Unique(twice, axis=0, sorted=self.pick(0, 1))

    def count_up(self, x):
        steps = self.Unsqueeze(self.Cast(self.Range(0, self.digit(), 1), to=1), [1])
        return self.Concat(x, self.Expand(steps, [1, COLUMNS]), axis=0)

    def fold(self, x):
        row = self.small(self.total(x))
        wide = self.Expand(row, self.Concat(self.vector(self.digit()), [COLUMNS], axis=0))
        width = self.Add(self.Mul(self.digit(), 0), COLUMNS)
        shaped = self.Reshape(
            self.Concat(x, wide, row, axis=0), self.Concat([-1], self.vector(width), axis=0)
        )
        return self.Reshape(shaped, [-1, COLUMNS])

    def branch(self, x):
        condition = self.Less(self.number(), 2)
        first, second = (self.subgraph([], lambda: [self.chain(x, 2)]) for _ in range(2))
        return self.If(condition, then_branch=first, else_branch=second)

    def loop(self, x):
        step, going, carried = (self.name() for _ in range(3))
        is_conditional = self.pick(False, True)

        def build():
            self.scope.append(carried)
            y = self.chain(carried, 2)
            more = self.Less(step, self.number()) if is_conditional else going
            return [more, y, self.small(self.Add(self.total(y), self.Cast(step, to=1)))]

        ports = [self.port(step, TensorProto.INT64, []), self.port(going, TensorProto.BOOL, [])]
        body = self.subgraph([*ports, self.port(carried, shape=[None, COLUMNS])], build)
        count = self.pick(2, self.number(), *[""] * is_conditional)
        y, totals = self.Loop(count, True, x, body=body, outputs=2)
        return self.Concat(y, self.Reshape(totals, [-1, COLUMNS]), axis=0)

    def scan(self, x):
        state, row = self.name(), self.name()
        ports = [self.port(name, shape=[COLUMNS]) for name in (state, row)]
        body = self.subgraph(ports, lambda: [self.small(self.Sub(row, state))] * 2)
        # onnxruntime cannot scan nothing.
        rows = self.Concat(x, self.numbers(1, COLUMNS), axis=0)
        ways = {f"scan_{side}_directions": [self.pick(0, 1)] for side in ("input", "output")}
        first = self.numbers(COLUMNS)
        return self.Scan(first, rows, body=body, num_scan_inputs=1, outputs=2, **ways)[1]
