"""Graphs of any number of operators, in shapes that strain different algorithms."""

from collections import deque
from collections.abc import Callable
from itertools import cycle

import onnx
from graph_builder import Builder

SHAPE = (1, 24, 8, 8)
ACTIVATIONS = ("Relu", "Sigmoid", "Tanh")


class Images(Builder):
    """All convolutions share one filter, so that the file holds operators and not weights."""

    def __init__(self) -> None:
        super().__init__()
        self.image = self.input("x", SHAPE)
        self.filter = self.weight(SHAPE[1], SHAPE[1], 3, 3)

    def unary(self, op_type: str, x: str) -> str:
        if op_type == "Conv":
            return self.op(op_type, x, self.filter, pads=[1] * 4)
        return self.op(op_type, x)

    def add_up(self, values: list[str]) -> onnx.ModelProto:
        pending = deque(values)
        while len(pending) > 1:
            pending.append(self.op("Add", pending.popleft(), pending.popleft()))
        return self.finish(pending[0], SHAPE)


def chain(operators: int) -> onnx.ModelProto:
    graph, kinds = Images(), cycle(("Conv", *ACTIVATIONS))
    x = graph.image
    while len(graph) < operators:
        x = graph.unary(next(kinds), x)
    return graph.finish(x, SHAPE)


def residual_stack(operators: int) -> onnx.ModelProto:
    graph = Images()
    x = graph.image
    while len(graph) < operators:
        y = graph.unary("Conv", graph.op("Relu", graph.unary("Conv", x)))
        x = graph.op("Relu", graph.op("Add", x, y))
    return graph.finish(x, SHAPE)


def fan_out(operators: int) -> onnx.ModelProto:
    """One tensor feeds every branch. No two branches are equal, so none is eliminated."""
    graph, kinds = Images(), cycle(("Conv", *ACTIVATIONS))
    stem = graph.unary("Conv", graph.image)
    branches = [
        graph.unary(next(kinds), graph.op("LeakyRelu", stem, alpha=(i + 1) / operators))
        for i in range(operators // 3)
    ]
    return graph.add_up(branches)


def dense_random(operators: int) -> onnx.ModelProto:
    """Each operand is any earlier value, so a large share of all tensors is live at once."""
    graph = Images()
    kinds = ("Conv", "Relu", "Add", "Add", "Mul", "Sub")
    values, unread = [graph.image], {graph.image: None}
    while len(graph) + len(unread) <= operators:
        kind = kinds[graph.random.integers(len(kinds))]
        arity = 1 if kind in ("Conv", "Relu") else 2
        operands = [values[i] for i in graph.random.integers(len(values), size=arity)]
        values.append(graph.unary(kind, *operands) if arity == 1 else graph.op(kind, *operands))
        unread[values[-1]] = None
        for operand in operands:
            unread.pop(operand, None)
    return graph.add_up(list(unread))


KINDS: dict[str, Callable[[int], onnx.ModelProto]] = {
    "chain": chain,
    "residual stack": residual_stack,
    "wide fan-out": fan_out,
    "dense random": dense_random,
}


def many_ports(count: int) -> onnx.ModelProto:
    graph = Builder()
    for index in range(count):
        graph.finish(graph.op("Relu", graph.input(f"x{index}", (1, 4))), (1, 4))
    return graph.model


def many_parts(count: int) -> onnx.ModelProto:
    graph, parts = Builder(), [f"y{index}" for index in range(count)]
    whole = graph.input("x", (2, 4 * count))
    graph.graph.node.append(onnx.helper.make_node("Split", [whole], parts, axis=1))
    for part in parts:
        graph.finish(part, (2, 4))
    return graph.model


WIDE: dict[str, Callable[[int], onnx.ModelProto]] = {
    "inputs and outputs": many_ports,
    "parts of a Split": many_parts,
}
