"""A folder that an earlier release compiled still gives onnxruntime's numbers."""

import platform
from pathlib import Path

import numpy as np
import pytest
from harness import FP16, reference

FROZEN, DECODERS = (
    sorted(path.parent for path in Path(__file__).parent.glob(f"version*/*/{name}.npy"))
    for name in ("x", "prompt")
)
pytestmark = pytest.mark.skipif(
    platform.machine() != "x86_64", reason="unsupported: model.o is for x86-64"
)


@pytest.mark.parametrize("route", [[], ["--launch-route=single-op"]], ids=["binary", "single-op"])
@pytest.mark.parametrize("folder", FROZEN, ids=lambda path: f"{path.parent.name}-{path.name}")
def test_it_runs(tools, folder, route):
    """Each folder also holds the model that it was compiled from, and an input."""
    inputs = [np.load(folder / "x.npy")]
    run = tools.run(folder, inputs, *route)
    FP16.check(run.outputs, reference(folder / "source.onnx", inputs))


@pytest.mark.parametrize("folder", DECODERS, ids=lambda path: f"{path.parent.name}-{path.name}")
def test_it_generates(tools, folder):
    prompt = np.load(folder / "prompt.npy")
    tokens, logits, _ = tools.generate(folder, prompt, 3)
    ids = np.array([[*prompt[0], *tokens[:-1]]])
    past = np.zeros((1, 1, 0, 32), np.float16)
    inputs = [ids, np.ones_like(ids), np.arange(ids.size)[None], past, past]
    expected = reference(folder / "source.onnx", inputs)[0][0, -3:]
    FP16.check([logits], [expected.astype(np.float32)])


def test_there_are_folders():
    assert {"decoder", "ranges", "static"} <= {folder.name for folder in FROZEN + DECODERS}
