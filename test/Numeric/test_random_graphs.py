"""The quick run of miscompiles.py, and proof that it can fail."""

import subprocess
import sys
from collections import Counter
from pathlib import Path

import miscompiles
import numpy as np
import onnx
import pytest
from harness import Tools
from random_graphs import RandomGraph


@pytest.mark.parametrize("seed", range(60))
def test_seed(tools, seed):
    failure = miscompiles.first_failure(tools, seed)
    assert not failure, f"{failure[1]}; shrink it with miscompiles.py {seed} --shrink DIR"


def test_default_flags_give_right_numbers_or_an_overflow(tools):
    counts = Counter()
    for seed in range(120):
        failure = miscompiles.default_failure(tools, seed, counts)
        assert not failure, (
            f"{failure[1]}; shrink it with miscompiles.py {seed} --auto --shrink DIR"
        )
    assert counts["ordinary", "overflow"] == 0
    assert 0 < counts["extreme", "overflow"] < counts["extreme"] / 2


def test_graphs_are_valid_and_repeat():
    for seed in range(40):
        model = RandomGraph(seed).model()
        onnx.shape_inference.infer_shapes(model, check_type=True, strict_mode=True)
        assert model == RandomGraph(seed).model()


class FlipsFilters(Tools):
    """Stands for a compiler that reads the columns of each filter backwards."""

    def call(self, tool, path, *flags):
        model = onnx.load(path)
        filters = {node.input[1] for node in model.graph.node if node.op_type == "Conv"}
        for constant in model.graph.initializer:
            if constant.name in filters:
                flipped = np.flip(onnx.numpy_helper.to_array(constant), -1)
                constant.CopyFrom(onnx.numpy_helper.from_array(flipped, constant.name))
        return super().call(tool, self.save(model), *flags)


def test_a_planted_fault_is_caught_and_shrunk(tmp_path):
    graph = RandomGraph(0, "cnn", plain=True)
    case, tools = miscompiles.Case(graph, 0, [], graph.outputs), FlipsFilters(tmp_path)
    assert case.fault(tools).startswith("wrong values")
    small = case.shrink(tools)
    assert [node.proto.op_type for node in small.parts()[0]] == ["Conv"]

    # The test that it writes passes once the fault is gone.
    command = [sys.executable, "-m", "pytest", small.write_test(tools, tmp_path / "small", 0)]
    subprocess.run(command, check=True, cwd=Path(__file__).parent, capture_output=True)
