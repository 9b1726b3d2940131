"""Text and bytecode that an earlier release wrote still mean the same."""

import re
from pathlib import Path

import pytest
from harness import ROOT

FROZEN = sorted(Path(__file__).parent.glob("version*/*.mlir"))


def spelled_out(tools, path):
    return tools.ok("tbe-opt", path, "--mlir-print-op-generic", "--mlir-print-local-scope")


@pytest.mark.parametrize("text", FROZEN, ids=lambda path: f"{path.parent.name}-{path.stem}")
def test_text_and_bytecode_agree(tools, text):
    """They store an op in different ways, so a change to either reader shows."""
    assert spelled_out(tools, text.with_suffix(".mlirbc")) == spelled_out(tools, text)


def test_every_op_and_attribute_is_frozen(tools):
    reference = (ROOT / "docs/reference/dialect.md").read_text()
    ops = set(re.findall(r"(?m)^### `(tbe\.\w+)`", reference))
    attributes = re.findall(r"(?m)^### \w+(?:Attr|Type)$", reference)
    frozen = "".join(spelled_out(tools, text) for text in FROZEN)
    assert set(re.findall(r'"(tbe\.\w+)"\(', frozen)) == ops
    assert len(set(re.findall(r"[#!]tbe\.\w+", frozen))) == len(attributes)


def test_newer_bytecode_is_refused(tools):
    (text := tools.fresh("a.mlir")).write_text("func.func private @f(!tbe.buffer)")
    tools.ok("tbe-opt", text, "--emit-bytecode", "-o", path := tools.fresh("a.mlirbc"))
    # The section of a dialect's version has the number 7. A small n is stored as 2n + 1.
    stored, section = path.read_bytes(), bytes([7, 3, 3])
    assert stored.count(section) == 1
    # A newer release may also have types that this one cannot parse.
    path.write_bytes(stored.replace(section, bytes([7, 3, 5])).replace(b"buffer", b"future"))
    for command in (["tbe-opt"], ["tbe-run"], ["tbe-translate", "--export-ge"]):
        assert "has version 2 of the tbe dialect" in tools.refused(*command, path)
