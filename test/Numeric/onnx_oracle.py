"""Builds a graph node by node, and knows what each tensor holds and how far rounding can move it.

onnxruntime runs each node as it is added: on the true values, and on a few copies that carry noise
of the size of float16's rounding. The spread of the copies is the tolerance.
"""

from dataclasses import dataclass

import numpy as np
import onnx
from harness import session_of
from onnx import helper, numpy_helper
from onnxruntime.capi import onnxruntime_pybind11_state as ort

ROUNDING = 2.0**-11
COPIES = 4

# From values with few bits these give results with few bits, in any order of evaluation.
EXACT = {
    *("Abs", "Add", "Cast", "Clip", "Concat", "ConstantOfShape", "Conv", "ConvTranspose", "CumSum"),
    *("DepthToSpace", "DequantizeLinear", "Dropout", "Einsum", "Expand", "EyeLike", "Flatten"),
    *("Gather", "GatherElements", "GatherND", "Gemm", "GlobalMaxPool", "Identity", "MatMul", "Max"),
    *("MaxPool", "Min", "Mul", "Neg", "OneHot", "Pad", "Range", "ReduceMax", "ReduceMin", "Relu"),
    *("ReduceSum", "Reshape", "Slice", "SpaceToDepth", "Split", "Squeeze", "Sub", "Tile", "TopK"),
    *("Transpose", "Trilu", "Unsqueeze", "Where"),
}
# These jump, so that rounding near a jump could change their result by any amount.
MONOTONE = {
    *("Ceil", "Floor", "Greater", "GreaterOrEqual", "Less", "LessOrEqual", "QuantizeLinear"),
    *("Round", "Sign"),
}
NEEDS_EXACT = {"ArgMax", "ArgMin", "Equal", "Hardmax", "Mod", "Shrink", "ThresholdedRelu", "TopK"}


class Unfit(Exception):
    """The node is invalid, onnxruntime lacks it, or its result would prove nothing."""


def need(condition):
    if not condition:
        raise Unfit


def rms(values):
    return float(np.sqrt(np.mean(np.square(values, dtype=np.float64)))) if values.size else 0.0


@dataclass(eq=False)
class Tensor:
    name: str
    # A graph with dynamic dims has values for several runs, each with other sizes.
    values: list
    # A name stands for a dynamic dim of an input, and None for any other.
    dims: tuple
    # For each run, the noisy copies. None if float16 holds the values exactly.
    copies: list | None = None
    # The relative error of one rounding of it.
    rounding: float = ROUNDING

    @property
    def dtype(self):
        return self.values[0].dtype

    @property
    def rank(self):
        return len(self.dims)

    @property
    def is_float(self):
        return self.dtype.kind == "f"

    @property
    def is_empty(self):
        return any(value.size == 0 for value in self.values)

    def fixed(self, *axes):
        """These dims, or all, which must be static."""
        dims = [self.dims[axis] for axis in axes] if axes else list(self.dims)
        need(all(isinstance(dim, int) for dim in dims))
        return dims

    def least(self, axis):
        return min(value.shape[axis] for value in self.values)

    def tolerance(self, run):
        """How far each element may be off in float16."""
        value = self.values[run].astype(np.float64)
        if self.copies is None:
            return np.full(value.shape, 2 * self.rounding * rms(value) if self.is_float else 0)
        spread = np.abs(self.copies[run] - value)
        return 4 * (spread.max(axis=0) + rms(spread))

    def port(self):
        element = helper.np_dtype_to_tensor_dtype(self.dtype)
        return helper.make_tensor_value_info(self.name, element, self.dims)


@dataclass(eq=False)
class Node:
    proto: onnx.NodeProto
    inputs: list
    constants: list
    outputs: list


def make_model(opset, nodes, inputs, output_names):
    graph = helper.make_graph(
        [node.proto for node in nodes],
        "random",
        [tensor.port() for tensor in inputs],
        [helper.make_empty_tensor_value_info(name) for name in output_names],
        [constant for node in nodes for constant in node.constants],
    )
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", opset)], ir_version=10)


def has_few_bits(value, largest, rounding):
    top = max(largest, np.abs(value).max(initial=0), 2.0**-6)
    return not np.any(value.astype(np.float64) % (2.0 ** np.ceil(np.log2(top)) * 2 * rounding))


class Oracle:
    """`g.Relu(x)` adds a node and gives its Tensor. An array among the operands is a constant."""

    # Squares of these stay inside float16's range.
    largest, smallest = 64, 2.0**-6

    def __init__(self, random, opset, runs):
        self.random, self.opset, self.runs = random, opset, runs
        self.nodes = []

    def __getattr__(self, op_type):
        if not op_type[0].isupper():
            raise AttributeError(op_type)
        return lambda *operands, **attributes: self.add(op_type, *operands, **attributes)

    def add(self, op_type, *operands, outputs=1, **attributes):
        name = f"n{len(self.nodes)}"
        names, constants = [], []
        for index, operand in enumerate(operands):
            if isinstance(operand, np.ndarray | np.generic):
                constants.append(numpy_helper.from_array(np.asarray(operand), f"{name}_c{index}"))
                operand = constants[-1]
            names.append("" if operand is None else operand.name)
        while names[-1:] == [""]:
            names.pop()
        results = [f"{name}_{index}" for index in range(outputs)]
        inputs = list(dict.fromkeys(x for x in operands if isinstance(x, Tensor)))
        proto = helper.make_node(op_type, names, results, name, **attributes)
        node = Node(proto, inputs, constants, [])
        try:
            self.evaluate(node)
        except (ort.Fail, ort.InvalidArgument, ort.InvalidGraph, ort.NotImplemented) as error:
            raise Unfit from error
        except ort.RuntimeException as error:
            raise Unfit from error
        self.nodes.append(node)
        return node.outputs if outputs > 1 else node.outputs[0]

    def evaluate(self, node):
        op_type, inputs = node.proto.op_type, node.inputs
        noisy = any(x.copies is not None for x in inputs)
        # Of no integers onnxruntime gives 0, where ONNX says the end of the type's range.
        # Its OneHot of nothing crashes.
        unfit = ("OneHot", "ReduceMax", "ReduceMin")
        need(op_type not in unfit or not any(x.is_empty for x in inputs))
        # Its batched product of nothing has a wrong shape, and its norm of one element cancels.
        need(op_type != "MatMul" or not any(x.is_empty and x.rank > 2 for x in inputs))
        if op_type == "InstanceNormalization":
            need(
                all(
                    value[0, 0].size > 1 or np.abs(value).max() < 1e3
                    for value in inputs[0].values
                    if value.size
                )
            )
        need(not noisy or op_type not in NEEDS_EXACT)
        # Its fmod of integers goes through a double.
        need(op_type != "Mod" or all(np.all(abs(v) < 2**53) for x in inputs for v in x.values))
        session = session_of(make_model(self.opset, [node], inputs, node.proto.output))

        def call(values):
            pairs = zip(inputs, values, strict=True)
            found = session.run(None, {x.name: np.asarray(value, x.dtype) for x, value in pairs})
            # Where a batched product sums nothing, onnxruntime leaves its result unwritten.
            if op_type == "MatMul" and any(value.size == 0 for value in values):
                return [np.zeros_like(found[0])]
            return found

        runs = range(self.runs)
        results = [call([x.values[run] for x in inputs]) for run in runs]
        for index, port in enumerate(session.get_outputs()):
            values = [result[index] for result in results]
            small = all(value.size <= 20_000 and value.ndim <= 6 for value in values)
            need(small or op_type == "Identity")
            node.outputs.append(Tensor(port.name, values, self.dims_of(values, port.shape, inputs)))

        jumps = op_type in MONOTONE or (op_type == "Cast" and not node.outputs[0].is_float)
        for run in runs if noisy and jumps else ():
            for sign in (1, -1):
                moved = [
                    x.values[run] + sign * (-1) ** i * x.tolerance(run) * (x.copies is not None)
                    for i, x in enumerate(inputs)
                ]
                need(np.array_equal(call(moved)[0], results[run][0]))

        floats = [value for x in inputs if x.is_float for value in x.values]
        largest = max((np.abs(value).max(initial=0) for value in floats), default=0)
        exact = jumps or (op_type in EXACT and not noisy) or op_type == "ConstantOfShape"
        for index, y in enumerate(node.outputs):
            if not y.is_float:
                continue
            need(all(np.all(np.abs(value, dtype=float) <= self.largest) for value in y.values))
            y.rounding = self.rounding_of(node, y)
            if exact and all(has_few_bits(value, largest, y.rounding) for value in y.values):
                continue
            y.copies = []
            for run, value in enumerate(y.values):
                copies = [value] * COPIES
                if noisy:
                    copies = [
                        call([x.copies[run][i] if x.copies else x.values[run] for x in inputs])[
                            index
                        ]
                        for i in range(COPIES)
                    ]
                scale = self.noise_scale(node, value, run)
                y.copies.append(self.add_noise(np.array(copies, np.float64), scale, y.rounding))
                size = rms(value)
                need(not value.size or size > max(self.smallest, 50 * rms(y.copies[run] - value)))

    def rounding_of(self, node, y):
        return ROUNDING

    def noise_scale(self, node, value, run):
        """Inside a decomposition, rounding has the size of the operands."""
        return max([rms(value), *(rms(x.values[run]) for x in node.inputs if x.is_float)])

    def add_noise(self, copies, scale, rounding):
        own, absolute = self.random.standard_normal((2, *copies.shape))
        # A rounded constant moves all elements the same way.
        shared = self.random.standard_normal((COPIES,) + (1,) * (copies.ndim - 1))
        with np.errstate(invalid="ignore"):
            noisy = copies + rounding * (copies * (own + shared) + scale * absolute)
        need(np.isfinite(noisy).all())
        return noisy

    @staticmethod
    def dims_of(values, inferred, inputs):
        need(len({value.ndim for value in values}) == 1)
        # On empty tensors, onnxruntime sometimes contradicts ONNX's shape inference.
        for value in values if inferred else ():
            need(value.ndim == len(inferred))
            pairs = zip(inferred, value.shape, strict=True)
            need(all(dim == size for dim, size in pairs if isinstance(dim, int)))
        may_vary = any(not isinstance(dim, int) for x in inputs for dim in x.dims)
        dims = []
        for axis, sizes in enumerate(zip(*(value.shape for value in values), strict=True)):
            # Only a static 1 broadcasts, so a 1 counts as static only if ONNX can tell.
            unsure = may_vary and sizes[0] == 1 and inferred[axis : axis + 1] != [1]
            dims.append(None if unsure or len(set(sizes)) > 1 else sizes[0])
        return tuple(dims)
