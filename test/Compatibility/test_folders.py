"""A folder that an earlier release compiled still gives onnxruntime's numbers."""

import platform
from pathlib import Path

import numpy as np
import pytest
from harness import FP16, reference

FROZEN = sorted(path.parent for path in Path(__file__).parent.glob("version*/*/manifest.json"))


@pytest.mark.skipif(platform.machine() != "x86_64", reason="unsupported: model.o is for x86-64")
@pytest.mark.parametrize("route", [[], ["--launch-route=single-op"]], ids=["binary", "single-op"])
@pytest.mark.parametrize("folder", FROZEN, ids=lambda path: f"{path.parent.name}-{path.name}")
def test_it_runs(tools, folder, route):
    """Each folder also holds the model that it was compiled from, and an input."""
    inputs = [np.load(folder / "x.npy")]
    run = tools.run(folder, inputs, *route)
    FP16.check(run.outputs, reference(folder / "source.onnx", inputs))


def test_there_are_folders():
    assert {"ranges", "static"} <= {folder.name for folder in FROZEN}
