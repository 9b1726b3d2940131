"""Models with weights of real size."""

import numpy as np
import onnx
from graph_builder import Builder
from onnx import TensorProto


def bert(layers: int, width: int, length: int = 128, words: int = 30522) -> onnx.ModelProto:
    """The encoder as PyTorch exports it at opset 17. BERT-base has 12 layers of width 768."""
    graph = Builder()
    op, weight, scalar = graph.op, graph.weight, graph.scalar

    def reshape(x: str, *shape: int) -> str:
        return op("Reshape", x, graph.constant(np.array(shape, np.int64)))

    def linear(x: str, inputs: int, outputs: int) -> str:
        return op("Add", op("MatMul", x, weight(inputs, outputs)), weight(outputs))

    def norm(x: str, y: str) -> str:
        return op("LayerNormalization", op("Add", x, y), weight(width), weight(width))

    def heads(x: str, *order: int) -> str:
        return op("Transpose", reshape(linear(x, width, width), 1, length, -1, 64), perm=order)

    ids = graph.input("input_ids", (1, length), TensorProto.INT64)
    mask = reshape(graph.input("attention_mask", (1, length)), 1, 1, 1, length)
    mask = op("Mul", op("Sub", scalar(1), mask), scalar(-1e4))
    x = norm(op("Gather", weight(words, width), ids), weight(1, length, width))
    for _ in range(layers):
        scores = op("MatMul", heads(x, 0, 2, 1, 3), heads(x, 0, 2, 3, 1))
        shares = op("Softmax", op("Add", op("Div", scores, scalar(8)), mask))
        mixed = op("Transpose", op("MatMul", shares, heads(x, 0, 2, 1, 3)), perm=(0, 2, 1, 3))
        x = norm(linear(reshape(mixed, 1, length, width), width, width), x)
        wide = linear(x, width, 4 * width)
        gate = op("Add", op("Erf", op("Div", wide, scalar(2**0.5))), scalar(1))
        x = norm(linear(op("Mul", op("Mul", wide, gate), scalar(0.5)), 4 * width, width), x)
    return graph.finish(x, (1, length, width))
