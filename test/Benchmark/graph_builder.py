"""Builds ONNX graphs for the benchmark."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import numpy.typing as npt
import onnx
from onnx import TensorProto, helper, numpy_helper


class Builder:
    """Values are names. Weights are seeded noise."""

    def __init__(self) -> None:
        self.random = np.random.default_rng(0)
        self.model = helper.make_model(
            onnx.GraphProto(name="main"), opset_imports=[helper.make_opsetid("", 17)], ir_version=9
        )
        self.graph = self.model.graph

    def __len__(self) -> int:
        return len(self.graph.node)

    def input(self, name: str, shape: Sequence[int], element: int = TensorProto.FLOAT) -> str:
        self.graph.input.append(helper.make_tensor_value_info(name, element, shape))
        return name

    def constant(self, value: npt.NDArray[Any]) -> str:
        name = f"c{len(self.graph.initializer)}"
        self.graph.initializer.append(numpy_helper.from_array(value, name))
        return name

    def scalar(self, value: float) -> str:
        return self.constant(np.array(value, np.float32))

    def weight(self, *shape: int) -> str:
        return self.constant((self.random.random(shape, np.float32) - 0.5) / 16)

    def op(self, op_type: str, *inputs: str, **attributes: Any) -> str:
        name = f"v{len(self)}"
        self.graph.node.append(helper.make_node(op_type, inputs, [name], **attributes))
        return name

    def finish(self, output: str, shape: Sequence[int]) -> onnx.ModelProto:
        self.graph.output.append(helper.make_tensor_value_info(output, TensorProto.FLOAT, shape))
        return self.model
