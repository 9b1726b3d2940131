"""Storage shapes, packing, and the descriptors that TBE operators receive."""

import ast
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from . import _tbe

Bounds = tuple[int, int | None]


def _name_of(dtype: DTypeLike) -> str:
    """A string may be a name that only CANN has, such as "int4"."""
    return dtype if isinstance(dtype, str) else np.dtype(dtype).name


class _Infinities(ast.NodeTransformer):
    """A literal cannot say NaN or an infinity, so they come as `float("nan")`."""

    def visit_Call(self, node: ast.Call) -> ast.Constant:
        return ast.Constant(float(ast.literal_eval(node.args[0])))


def _dictionary(literal: str) -> dict[str, Any]:
    return dict(ast.literal_eval(_Infinities().visit(ast.parse(literal, mode="eval"))))


@dataclass(frozen=True)
class Layout:
    """How a tensor is arranged in device memory. C0 is the chip's unless it is given."""

    origin: str = "ND"
    storage: str | None = None
    _: KW_ONLY
    c0: int | None = None
    groups: int = 1
    axes: str = ""
    input_size: int | None = None
    hidden_size: int | None = None
    state_size: int | None = None
    soc_version: str = "Ascend910B2"

    def storage_shape(self, shape: Sequence[int], dtype: DTypeLike = "float16") -> tuple[int, ...]:
        """-1 is a dim that is known only at run time."""
        return _tbe.storage_shape(self, shape, _name_of(dtype))

    def storage_range(
        self, range: Sequence[Bounds], dtype: DTypeLike = "float16"
    ) -> tuple[Bounds, ...]:
        """None is an upper bound that is open."""
        return _tbe.storage_range(self, range, _name_of(dtype))

    def pack(self, array: ArrayLike) -> NDArray[Any]:
        """A copy in storage order, with zeros as padding."""
        return _tbe.pack(self, _tbe.Tensor(array)).numpy()

    def unpack(self, array: ArrayLike, shape: Sequence[int]) -> NDArray[Any]:
        """A copy of the origin `shape`. `array` has the storage shape, or is flat."""
        return _tbe.unpack(self, _tbe.Tensor(array), shape).numpy()

    def descriptor(
        self,
        shape: Sequence[int],
        dtype: DTypeLike = "float16",
        *,
        range: Sequence[Bounds] | None = None,
        value_range: Sequence[Bounds] | None = None,
        const_value: ArrayLike | None = None,
        output: bool = False,
    ) -> dict[str, Any]:
        """The verified dictionary for an operand whose origin shape is `shape`."""
        name = _name_of(dtype)
        constant = None if const_value is None else _tbe.Tensor(const_value)
        return _dictionary(_tbe.describe(self, shape, name, range, value_range, constant, output))


def parse_descriptor(text: str, *, output: bool = False) -> dict[str, Any]:
    """The dictionary for a `#tbe.tensor_desc`, which can state every field."""
    return _dictionary(_tbe.parse_descriptor(text, output))
