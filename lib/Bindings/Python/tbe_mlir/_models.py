"""Compiling a model, and running what was compiled."""

from __future__ import annotations

import copy
import json
import os
import shutil
import tempfile
import weakref
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, TypedDict, overload

from numpy.typing import ArrayLike, NDArray

from . import _decoder, _tbe, _torch
from ._generator import Generator
from ._layouts import Bounds
from ._report import Report

if TYPE_CHECKING:
    from typing import Unpack

AnyPath = str | os.PathLike[str]
# A path, bytes, or an object of a package that need not be installed.
Source = Any


class Options(TypedDict, total=False):
    """The flags of tbe-compile, with the same values."""

    soc_version: str
    backend: str
    kv_cache: int
    gear: Sequence[str]
    precision_mode: str
    keep_dtype: Sequence[str]
    calibration_input: AnyPath | Sequence[AnyPath]
    calibration_tolerance: float
    format_strategy: str
    pin_layout: str
    buffer_optimize: str
    op_info: AnyPath | Sequence[AnyPath]
    platform_config: AnyPath
    time_figures: AnyPath
    profile: AnyPath
    host_env_cpu: str
    model_name: str
    input_fp16_nodes: str
    output_type: str
    insert_op_conf: AnyPath
    out_nodes: str
    precision_mode_v2: str
    modify_mixlist: AnyPath
    fusion_switch_file: AnyPath
    dynamic_batch_size: str
    dynamic_image_size: str
    dynamic_dims: str
    framework: int
    input_format: str
    host_env_os: str
    html_report: bool


class Port(NamedTuple):
    """One input or output. A dim is -1 where `range` leaves a choice."""

    name: str
    dtype: str
    shape: tuple[int, ...]
    range: tuple[Bounds, ...]
    format: str


class Model:
    """A compiled folder, which goes on the device when that is first needed.

    The folder holds machine code, so load only what you trust. Threads may share a model, and
    take turns on it.
    """

    def __init__(
        self,
        folder: AnyPath,
        *,
        acl_library: AnyPath = "",
        device_id: int = 0,
        acl_config: AnyPath = "",
        use_binaries: bool = True,
    ) -> None:
        self.folder = Path(folder).absolute()
        self.messages: list[str] = []
        self._device = (os.fsencode(acl_library), device_id, os.fsencode(acl_config), use_binaries)
        self._manifest = self._read("manifest.json")

    def _read(self, name: str) -> bytes:
        try:
            return (self.folder / name).read_bytes()
        except OSError as error:
            raise _tbe.Error(f"cannot read '{error.filename}': {error.strerror}") from None

    def _check_unchanged(self) -> None:
        if self._read("manifest.json") != self._manifest:
            raise _tbe.Error(f"another model has since been compiled into '{self.folder}'")

    @cached_property
    def _session(self) -> _tbe.Session:
        self._check_unchanged()
        return _tbe.open(os.fsencode(self.folder), *self._device)

    @cached_property
    def report(self) -> Report:
        self._check_unchanged()
        report: Report = json.loads(self._read("report.json"))
        return report

    @cached_property
    def inputs(self) -> tuple[Port, ...]:
        return tuple(map(Port._make, self._session.inputs()))

    @cached_property
    def outputs(self) -> tuple[Port, ...]:
        return tuple(map(Port._make, self._session.outputs()))

    @overload
    def run(self, inputs: Mapping[str, ArrayLike], /) -> dict[str, NDArray[Any]]: ...
    @overload
    def run(self, *inputs: ArrayLike) -> list[NDArray[Any]]: ...
    def run(self, *inputs: Any) -> Any:
        """Takes arrays in the model's order and gives a list, or takes and gives a dictionary."""
        if len(inputs) != 1 or not isinstance(inputs[0], Mapping):
            return self._run(inputs)
        names = [port.name for port in self.inputs]
        if set(inputs[0]) != set(names):
            raise _tbe.Error(f"the model takes {names}, but was given {list(inputs[0])}")
        outputs = self._run([inputs[0][name] for name in names])
        return {port.name: output for port, output in zip(self.outputs, outputs, strict=True)}

    def entry(self, name: str) -> Model:
        """The model as seen from another entry point, with the same weights and states."""
        other = copy.copy(self)
        other._session = self._session.entry(name)
        # A temporary folder lives as long as the first.
        vars(other)["_first"] = self
        for ports in "inputs", "outputs":
            vars(other).pop(ports, None)
        return other

    def reset_state(self) -> None:
        """Sets all states to zero, as they are at first."""
        self._session.reset_state()

    def generator(self) -> Generator:
        """For a decoder compiled with kv_cache. Each has its own cache; weights are shared."""
        self._check_unchanged()
        return Generator(_tbe.open(os.fsencode(self.folder), *self._device).generator())

    def __call__(self, *inputs: Any) -> Any:
        """Takes and gives PyTorch's tensors, as the module did."""
        return _torch.as_tensors(self._run([x.detach().contiguous() for x in inputs]))

    def _run(self, inputs: Sequence[Any]) -> list[NDArray[Any]]:
        names = [port.name for port in self.inputs]
        for name, given in zip(names, inputs, strict=False):
            if given is None or isinstance(given, Mapping):
                raise _tbe.Error("run takes an array for each input, or else one dictionary")
            if isinstance(given, _tbe.Tensor) and given.name != name and given.name in names:
                raise _tbe.Error(f"the tensor '{given.name}' is in the place of input '{name}'")
        return [output.numpy() for output in self._session.run([*map(_tbe.Tensor, inputs)])]


def _flags(options: Options) -> Iterator[tuple[str, bytes]]:
    for name, given in options.items():
        if name not in Options.__annotations__:
            raise _tbe.Error(f"there is no option '{name}'")
        values = given if isinstance(given, list | tuple) else [] if given is None else [given]
        if len(values) > 1 and name not in ("keep_dtype", "op_info", "calibration_input", "gear"):
            raise _tbe.Error(f"{name} takes one value, as its flag does, but was given {given}")
        for value in values:
            yield name, os.fsencode(value if isinstance(value, os.PathLike) else str(value))


def _compile(
    source: Source,
    folder: AnyPath | None,
    input_shape: str,
    tracing: tuple[Sequence[Any] | None, object],
    options: Options,
) -> tuple[str, list[str]]:
    if not isinstance(input_shape, str):
        raise _tbe.Error('input_shape is text, as in "x:1~8,3,224,224;y:1,16"')
    target, flags = None if folder is None else os.fsencode(folder), [*_flags(options)]
    if _torch.is_from_torch(source):
        with tempfile.TemporaryDirectory(prefix="tbe-") as scratch:
            own, path = "", Path(scratch, "module.onnx")
            if options.get("kv_cache") and tracing == (None, None) and hasattr(source, "generate"):
                _decoder.export(source, path)
            else:
                own = _torch.export(source, *tracing, path)
            return _tbe.compile(os.fsencode(path), True, input_shape or own, target, flags)
    if any(given is not None for given in tracing):
        raise _tbe.Error("example_inputs and dynamic_shapes are only for a PyTorch module")
    if hasattr(source, "operation"):
        with tempfile.TemporaryDirectory(prefix="tbe-") as scratch:
            (path := Path(scratch, "module.mlir")).write_text(str(source), encoding="utf-8")
            return _tbe.compile(os.fsencode(path), True, input_shape, target, flags)
    if hasattr(source, "SerializeToString"):
        source = source.SerializeToString()
    if not isinstance(source, bytes | str | os.PathLike):
        kind = type(source).__name__
        raise _tbe.Error(f"a model is a path, bytes, or an object of ONNX or PyTorch, not a {kind}")
    return _tbe.compile(
        os.fsencode(source), not isinstance(source, bytes), input_shape, target, flags
    )


def _remove(folder: AnyPath, owner: int) -> None:
    """A forked child leaves the folder to its parent."""
    if os.getpid() == owner:
        shutil.rmtree(folder, ignore_errors=True)


def compile(
    source: Source,
    folder: AnyPath | None = None,
    *,
    input_shape: str = "",
    example_inputs: Sequence[Any] | None = None,
    dynamic_shapes: object = None,
    **options: Unpack[Options],
) -> Model:
    """Compiles a file that tbe-compile takes or its bytes, or a model of ONNX, PyTorch or MLIR.

    Without a folder, a temporary one lives as long as the model does.
    """
    with ExitStack() as cleanup:
        target = tempfile.mkdtemp(prefix="tbe-") if folder is None else folder
        if folder is None:
            cleanup.callback(_remove, target, os.getpid())
        tracing = example_inputs, dynamic_shapes
        _, messages = _compile(source, target, input_shape, tracing, options)
        model = Model(target)
        model.messages = messages
        weakref.finalize(model, cleanup.pop_all().close)
    return model


def plan(
    source: Source,
    *,
    input_shape: str = "",
    example_inputs: Sequence[Any] | None = None,
    dynamic_shapes: object = None,
    **options: Unpack[Options],
) -> Report:
    """The report alone. It writes nothing, and needs no weight values."""
    tracing = example_inputs, dynamic_shapes
    report: Report = json.loads(_compile(source, None, input_shape, tracing, options)[0])
    return report
