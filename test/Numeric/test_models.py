"""Real networks, from the ONNX file to their numbers."""

import networks
import numpy as np
import onnx
import pytest
from harness import FP16, SETTINGS, Setting, reference


@pytest.mark.parametrize("setting", SETTINGS, ids=str)
@pytest.mark.parametrize("name", [name for name in networks.SAMPLES if "qdq" not in name])
def test_sample_matches_onnxruntime(tools, test_data, name, setting):
    tools.check(test_data / f"samples/onnx/{name}.onnx", networks.SAMPLES[name](), setting)


@pytest.mark.parametrize("setting", SETTINGS, ids=str)
def test_the_quantised_sample_runs_in_int8(tools, test_data, setting):
    model = test_data / "samples/onnx/mobilenet_block_qdq.onnx"
    inputs = networks.SAMPLES["mobilenet_block_qdq"]()
    run = tools.run(model, inputs, *setting.flags)
    assert {op["input_desc"][0]["data_type"] for op in run.operators("Conv2D")} == {"int8"}
    for pair in zip(run.outputs, reference(model, inputs), strict=True):
        actual, expected = (x.ravel().astype(np.float64) for x in pair)
        assert actual @ expected >= 0.998 * np.linalg.norm(actual) * np.linalg.norm(expected)


@pytest.mark.parametrize("name", [name for name in networks.LIGHT if name != "resnet50"])
def test_light_network_matches_onnxruntime(tools, name):
    model, image = tools.save(networks.light_before_softmax(name)), networks.image()
    (expected,), (swapped,) = reference(model, [image]), reference(model, [image[:, [1, 0, 2]]])
    for setting in SETTINGS:
        setting.check(tools.run(model, [image], *setting.flags).outputs, [expected])
    # The comparison can fail: the output depends on which channel is which.
    assert FP16.error(swapped, expected) > 1
    model.unlink()


@pytest.mark.parametrize("soc", ["Ascend310", "Ascend310B4", "Ascend910A", "Ascend910_9382"])
def test_other_chips(tools, test_data, soc):
    model, data = test_data / "samples/onnx/fastestdet.onnx", networks.SAMPLES["fastestdet"]()[0]
    tools.check(model, [data], Setting(soc, "force_fp16"))


@pytest.fixture(scope="module")
def resnet50(tmp_path_factory):
    path = tmp_path_factory.mktemp("resnet") / "resnet50.onnx"
    onnx.save(networks.light_before_softmax("resnet50"), path)
    return path


@pytest.mark.parametrize("setting", SETTINGS, ids=str)
def test_resnet50_matches_on_both_routes(tools, resnet50, setting):
    image = networks.image()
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
        # In float32, aclnn's own tiles can save converting the image.
        assert formats == ["NC1HWC0", "FRACTAL_Z", "NC1HWC0"] or not setting.rounds

    # The comparison can fail: the output depends on which channel is which.
    swapped = tools.run(folder, [image[:, [1, 0, 2]]])
    assert setting.error(swapped.outputs[0], expected[0]) > 3


def test_resnet50_with_its_softmax_needs_few_kernels(tools):
    summary = tools.compile(networks.LIGHT["resnet50"], *FP16.flags, "--plan-only")[1]["summary"]
    assert summary["trans_data"] <= 3
    assert summary["kernels"] <= 62
