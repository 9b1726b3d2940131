"""Compiles models for Ascend NPUs, and runs them on the host device. See docs/python.md."""

from ._generator import Generator
from ._layouts import Layout, parse_descriptor
from ._models import Model, Options, Port, compile, plan
from ._report import Report
from ._tbe import Error, Tensor
from ._tbe import __version__ as __version__

__all__ = [
    "Error",
    "Generator",
    "Layout",
    "Model",
    "Options",
    "Port",
    "Report",
    "Tensor",
    "compile",
    "parse_descriptor",
    "plan",
]
