"""PyTorch's modules and programs, through its own ONNX exporter. PyTorch is optional."""

import ast
import importlib
import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from . import _tbe


def load() -> Any:
    try:
        importlib.import_module("onnxscript")
        return importlib.import_module("torch")
    except ImportError as error:
        raise _tbe.Error(f"{error}; install tbe-mlir[torch]") from None


def is_from_torch(source: object) -> bool:
    if isinstance(source, str | os.PathLike):
        return Path(source).suffix.lower() == ".pt2"
    torch = sys.modules.get("torch")
    return bool(torch and isinstance(source, torch.nn.Module | torch.export.ExportedProgram))


def _name_by_layer(graph: Any) -> None:
    """So that errors and reports speak of the module's own layers."""
    for node in graph:
        scopes = ast.literal_eval(node.metadata_props.get("pkg.torch.onnx.name_scopes", "[]"))
        if len(scopes) > 1 and scopes[-2]:
            node.name = f"{scopes[-2]}/{node.name}"


def save(exported: Any, path: Path) -> None:
    _name_by_layer(exported.model.graph)
    exported.save(path, external_data=True)


def _input_shape(program: Any, graph: Any) -> str:
    """The ranges of the dynamic dims, which ONNX has no place for."""
    ranges = {str(symbol): bounds for symbol, bounds in program.range_constraints.items()}
    given = {node.name: node.meta.get("val") for node in program.graph.find_nodes(op="placeholder")}

    def spell(size: object) -> str:
        if (bounds := ranges.get(str(size))) is None:
            return str(size) if isinstance(size, int) else "-1"
        # PyTorch assumes 2 or more while it traces, but its programs take less.
        least = int(bounds.lower) if bounds.lower > 2 else 0
        return f"{least}~{bounds.upper if bounds.upper < 2**31 else -1}"

    shapes = {port.name: getattr(given.get(port.name), "shape", None) for port in graph.inputs}
    return ";".join(
        f"{name}:{','.join(map(spell, shape))}" for name, shape in shapes.items() if shape
    )


def export(source: Any, examples: Sequence[Any] | None, dynamic_shapes: object, path: Path) -> str:
    """Writes `source` as an ONNX file, and gives the `input_shape` that goes with it."""
    torch = load()
    is_module = isinstance(source, torch.nn.Module)
    if is_module and examples is None:
        raise _tbe.Error("a module needs example_inputs")
    if not is_module and (examples is not None or dynamic_shapes is not None):
        raise _tbe.Error("example_inputs and dynamic_shapes have no effect on an exported program")
    if is_module and any(layer.training for layer in source.modules()):
        raise _tbe.Error("the module is in training mode; call its eval() first")
    try:
        if is_module:
            inputs = (examples,) if torch.is_tensor(examples) else tuple(examples or ())
            source = torch.export.export(source, inputs, dynamic_shapes=dynamic_shapes)
        elif isinstance(source, str | os.PathLike):
            source = torch.export.load(source)
        exported = torch.onnx.export(source, dynamo=True, verbose=False)
    except Exception as error:
        raise _tbe.Error(f"PyTorch cannot export this model: {error}") from error
    save(exported, path)
    return _input_shape(source, exported.model.graph)


def as_tensors(arrays: Sequence[Any]) -> Any:
    """One tensor, or a tuple of them, as a module gives."""
    tensors = tuple(load().from_dlpack(_tbe.Tensor(array)) for array in arrays)
    return tensors[0] if len(tensors) == 1 else tensors
