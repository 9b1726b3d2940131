"""The onnx package's node tests: each passes or is refused, and none is wrong."""

import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import onnx
from harness import FP32, ROOT, Tools, load_outputs
from onnx import numpy_helper

SUITE = Path(onnx.__file__).parent / "backend/test/data/node"
DOCUMENTED = set(
    re.findall(r"`([A-Z]\w+)`", (ROOT / "docs/onnx.md").read_text().split("## Operators")[1])
)


def load(folder, pattern):
    return [numpy_helper.to_array(onnx.load_tensor(path)) for path in sorted(folder.glob(pattern))]


def outcome(folder, scratch):
    model = onnx.load(folder / "model.onnx")
    ports = [*model.graph.input, *model.graph.output]
    if not all(0 < port.type.tensor_type.elem_type <= onnx.TensorProto.UINT64 for port in ports):
        return "other type"
    # Shapes, axes and scales have to be constants, so only the first input stays one.
    inputs = load(folder / "test_data_set_0", "input_*.pb")
    for port, value in list(zip(model.graph.input, inputs, strict=True))[1:]:
        model.graph.initializer.append(numpy_helper.from_array(value, port.name))
    scratch.mkdir()
    tools = Tools(scratch)
    flags = [*FP32.flags, *tools.input_flags(inputs[:1]), f"--output-dir={scratch / 'out'}"]
    result = tools.call("tbe-run", tools.save(model), *flags)
    if result.returncode == 1 and "error: " in result.stderr:
        return (
            "unknown operator"
            if "unsupported operator" in result.stderr and model.opset_import[0].version >= 7
            else "refused"
        )
    if result.returncode != 0:
        return "crashed"
    for actual, expected in zip(
        load_outputs(scratch / "out"), load(folder / "test_data_set_0", "output_*.pb"), strict=True
    ):
        if (actual.dtype, actual.shape) != (expected.dtype, expected.shape):
            return "wrong"
        if not np.allclose(actual, expected, rtol=1e-3, atol=1e-5, equal_nan=True):
            return "wrong"
    return "passed"


def test_cases_of_the_documented_operators(tmp_path):
    def operators(folder):
        return {node.op_type for node in onnx.load(folder / "model.onnx").graph.node}

    folders = [folder for folder in sorted(SUITE.iterdir()) if operators(folder) <= DOCUMENTED]
    with ThreadPoolExecutor(2) as pool:
        outcomes = list(pool.map(lambda folder: outcome(folder, tmp_path / folder.name), folders))
    by_name = {folder.name: result for folder, result in zip(folders, outcomes, strict=True)}
    assert {n: r for n, r in by_name.items() if r in ("wrong", "crashed", "unknown operator")} == {}
    assert outcomes.count("passed") >= 408, [n for n, r in by_name.items() if r == "refused"]
