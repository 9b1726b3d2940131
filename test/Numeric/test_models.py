"""Real networks, from the ONNX file to their numbers."""

import numpy as np
import onnx
import pytest
import resnet
from harness import FP16, SETTINGS, reference

# The shape of the input, and the range of its values.
SAMPLES = {
    "mnist": ((1, 1, 28, 28), 0, 1),
    "yunet_s_640": ((1, 3, 640, 640), 0, 255),
    "fastestdet": ((1, 3, 352, 352), 0, 1),
    "ppocr_cls_mobilenet": ((3, 3, 48, 100), -1, 1),
}


@pytest.mark.parametrize("setting", SETTINGS, ids=str)
@pytest.mark.parametrize("name", SAMPLES)
def test_sample_matches_onnxruntime(tools, test_data, name, setting):
    shape, low, high = SAMPLES[name]
    data = np.random.default_rng(0).uniform(low, high, shape).astype(np.float32)
    tools.check(test_data / "samples/onnx" / f"{name}.onnx", [data], setting)


@pytest.mark.parametrize("setting", SETTINGS, ids=str)
@pytest.mark.parametrize("name", ["mnist", "yunet_s_640", "fastestdet"])
def test_plan_is_optimal_and_never_worse_than_the_baselines(tools, test_data, name, setting):
    def summary(strategy):
        flags = [*setting.flags, "--plan-only", f"--format-strategy={strategy}"]
        return tools.compile(test_data / "samples/onnx" / f"{name}.onnx", *flags)[1]["summary"]

    optimal = summary("optimal")
    assert optimal["format_cost"] == optimal["format_cost_lower_bound"]
    assert optimal["format_cost"] <= summary("ge")["format_cost"]
    assert optimal["format_cost"] <= summary("origin")["format_cost"]
    assert optimal["arena_lower_bound"] <= optimal["arena_bytes"]


@pytest.fixture(scope="module")
def resnet50(tmp_path_factory):
    path = tmp_path_factory.mktemp("resnet") / "resnet50.onnx"
    onnx.save(resnet.resnet50_before_softmax(), path)
    return path


@pytest.mark.parametrize("setting", SETTINGS, ids=str)
def test_resnet50_matches_on_both_routes(tools, resnet50, setting):
    image = resnet.image()
    expected = reference(resnet50, [image])
    folder, report = tools.compile(resnet50, *setting.flags)

    fused = tools.run(folder, [image])
    setting.check(fused.outputs, expected)
    assert len(fused.trace) == report["summary"]["kernels"]

    single = tools.run(folder, [image], "--launch-route=single-op")
    setting.check(single.outputs, expected)
    assert len(single.trace) == report["summary"]["launches_without_binaries"] > len(fused.trace)

    convolutions = fused.operators("Conv2D")
    assert len(convolutions) == 53
    for op in convolutions:
        formats = [desc["format"] for desc in op["input_desc"][:2] + op["output_desc"][:1]]
        assert formats == ["NC1HWC0", "FRACTAL_Z", "NC1HWC0"]

    # The comparison can fail: the output depends on which channel is which.
    swapped = tools.run(folder, [image[:, [1, 0, 2]]])
    assert setting.error(swapped.outputs[0], expected[0]) > 3


def test_resnet50_with_its_softmax_needs_few_kernels(tools):
    summary = tools.compile(resnet.TOPOLOGY, *FP16.flags, "--plan-only")[1]["summary"]
    assert summary["trans_data"] <= 4
    assert summary["kernels"] <= 64
