"""The onnx package's own tests: each passes or is refused, and none is wrong."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import onnx
import pytest
from harness import ACLNN, FP32, Tools, load_outputs
from onnx import numpy_helper

SUITES = Path(onnx.__file__).parent / "backend/test/data"


def load(folder, pattern):
    paths = sorted(folder.glob(pattern), key=lambda path: int(path.stem.split("_")[1]))
    return [numpy_helper.to_array(onnx.load_tensor(path)) for path in paths]


def is_plain(port):
    element = port.type.tensor_type.elem_type
    return 0 < element <= onnx.TensorProto.UINT64 and element != onnx.TensorProto.STRING


def outcome(folder, scratch, setting):
    """Starts with "passed", "refused", "wrong", "crashed", "random" or "other type"."""
    graph = onnx.load(folder / "model.onnx").graph
    scratch.mkdir()
    tools = Tools(scratch)
    plain = all(map(is_plain, [*graph.input, *graph.output]))
    inputs = load(folder / "test_data_set_0", "input_*.pb") if plain else []
    flags = [*setting.flags, *tools.input_flags(inputs), f"--output-dir={scratch / 'out'}"]
    result = tools.call("tbe-run", folder / "model.onnx", *flags)
    if result.returncode == 1 and "error: " in result.stderr:
        return "refused: " + result.stderr.split("error: ")[1]
    if result.returncode != 0:
        return "crashed"
    if not plain:
        return "other type"
    for actual, expected in zip(
        load_outputs(scratch / "out"), load(folder / "test_data_set_0", "output_*.pb"), strict=True
    ):
        if (actual.dtype, actual.shape) != (expected.dtype, expected.shape):
            return "wrong type or shape"
        if folder.name.startswith("test_bernoulli"):
            return "random"
        tolerance = 1e-3 if actual.dtype == np.float16 else 1e-5
        if not np.allclose(actual, expected, rtol=1e-3, atol=tolerance, equal_nan=True):
            return "wrong"
    return "passed"


@pytest.mark.parametrize(
    ("suite", "setting", "least"),
    [("node", FP32, 1461), ("pytorch-converted", FP32, 82), ("node", ACLNN[0], 1150)],
    ids=str,
)
def test_suite(suite, setting, least, tmp_path):
    folders = sorted((SUITES / suite).iterdir())
    with ThreadPoolExecutor(2) as pool:
        outcomes = list(pool.map(lambda x: outcome(x, tmp_path / x.name, setting), folders))
    by_name = {folder.name: result for folder, result in zip(folders, outcomes, strict=True)}
    assert {n: r for n, r in by_name.items() if r.startswith(("wrong", "crashed"))} == {}
    assert outcomes.count("passed") >= least
