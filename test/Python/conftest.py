from pathlib import Path

import pytest


@pytest.fixture
def tiny():
    return Path(__file__).resolve().parents[2] / "docs" / "examples" / "tiny.mlir"
