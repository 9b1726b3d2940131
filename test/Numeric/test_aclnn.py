"""Models that launch through aclnn."""

import re

import networks
import numpy as np
import pytest
from aclnn_tables import unsupported_calls
from decoders import Decoder
from harness import ACLNN, Graph, Setting, reference

LARGE, NEW = ACLNN


def routes(run):
    return {launch["route"] for launch in run.trace}


def calls(run):
    return [launch["call"] for launch in run.trace]


@pytest.mark.parametrize("setting", ACLNN, ids=str)
@pytest.mark.parametrize("name", networks.SAMPLES)
def test_sample_matches_onnxruntime(tools, test_data, name, setting):
    model, inputs = test_data / f"samples/onnx/{name}.onnx", networks.SAMPLES[name]()
    # Those with open dims are compiled for any size.
    folder, report = tools.compile(model, *setting.flags)
    run = tools.run(folder, inputs)
    # A value near the middle of two levels may take either.
    limits = Setting(setting.soc, "force_fp16") if "qdq" in name else setting
    limits.check(run.outputs, reference(model, inputs))
    assert routes(run) == {"aclnn"}
    assert len(run.trace) == report["summary"]["kernels"]
    assert not unsupported_calls(test_data, setting.soc, run.trace)


@pytest.mark.parametrize("name", networks.LIGHT)
def test_light_network_matches_onnxruntime(tools, name):
    model, image = tools.save(networks.light_before_softmax(name)), networks.image()
    expected = reference(model, [image])
    for setting in ACLNN:
        setting.check(tools.run(model, [image], *setting.flags).outputs, expected)
    model.unlink()


@pytest.mark.parametrize("soc", ["Ascend310P3", "Ascend910B2", "Ascend950PR_9599"])
def test_a_decoder_calls_only_what_the_chip_has(tools, test_data, soc):
    model, prompt = Decoder(family="qwen3", layers=1).model(), tools.save(np.ones((1, 3), np.int64))
    flags = [f"--soc-version={soc}", "--kv-cache=8", f"--prompt={prompt}", "--generate=2"]
    trace = tools.trace(model, *flags)
    assert any("Attention" in launch.get("call", "") for launch in trace)
    assert not unsupported_calls(test_data, soc, trace)
    lacking = [{"route": "aclnn", "call": "aclnnAsinh"}]
    assert unsupported_calls(test_data, "Ascend950PR_9599", lacking)


def dense(dtype=np.float32):
    g = Graph()
    x = g.input(4, 64, dtype=dtype)
    for index in range(2):
        weight = g.constant(g.random.normal(0, 0.1, (64, 64)), dtype)
        x = g.Tanh(g.MatMul(x, weight, name=f"product{index}"))
    return g.model(x), g.inputs


def test_auto_takes_aclnn_alone_where_that_is_no_dearer(tools):
    assert routes(tools.check(*dense(), Setting("Ascend910B2", "auto"))) == {"aclnn"}
    assert "aclnn" not in routes(tools.check(*dense(), Setting("Ascend910B2", "auto", "ge")))
    assert "aclnn" not in routes(tools.check(*dense(), Setting("Ascend310B4", "auto")))


def test_convolutions_keep_their_tiles_and_hidden_kernels_are_counted(tools):
    g = Graph()
    model = g.model(g.conv(g.Relu(g.conv(g.input(1, 32, 16, 16), 32, 32)), 32, 32))
    blocked = Setting("Ascend910B2", "force_fp16")
    assert "aclnnConvolution" not in [
        x.get("call") for x in tools.check(model, g.inputs, blocked).trace
    ]
    hidden = [tools.plan(model, *x.flags)["summary"]["hidden_kernels"] for x in ACLNN]
    assert hidden == [6, 0]


def test_weights_are_packed_and_a_transpose_is_a_view(tools):
    assert calls(tools.run(*dense(np.float16), *LARGE.flags)).count("aclnnMatmulWeightNz") == 2
    g = Graph()
    model = g.model(g.MatMul(g.input(4, 8), g.Transpose(g.input(6, 8))))
    assert calls(tools.check(model, g.inputs, LARGE)) == ["aclnnMatmul"]


def test_what_a_chip_lacks_is_decomposed_or_refused_by_name(tools):
    g = Graph()
    assert "aclnnCos" not in calls(tools.check(g.model(g.Cos(g.input(8))), g.inputs, NEW))
    g = Graph()
    model, output = tools.save(g.model(g.Asinh(g.input(8), name="odd"))), tools.fresh("compiled")
    assert re.search(
        "odd.*aclnnAsinh", tools.refused("tbe-compile", model, "-o", output, *NEW.flags)
    )
    for flags, message in (
        ([f"--soc-version={NEW.soc}", "--backend=ge"], "runs only aclnn"),
        (["--backend=cuda"], "there is no back end 'cuda'"),
    ):
        assert message in tools.refused("tbe-compile", model, "-o", output, *flags)


@pytest.mark.parametrize("setting", [LARGE, Setting("Ascend310P3", "auto")], ids=str)
def test_a_dump_leads_to_the_first_launch_that_differs(tools, setting):
    model, inputs = dense()
    folder, report = tools.compile(model, *setting.flags)
    dump, flags = tools.fresh("dump"), [folder, *tools.input_flags(inputs)]
    tools.ok("tbe-run", *flags, f"--dump={dump}")
    assert len(list(dump.iterdir())) == report["summary"]["kernels"]
    assert {np.load(path).shape for path in dump.iterdir()} == {(4, 64)}
    assert "None of" in tools.ok("tbe-run", *flags, f"--compare={dump}")

    first = next(i for i, x in enumerate(report["launches"]) if "product1" in x["source"])
    for index in range(first, len(report["launches"])):
        np.save(path := dump / f"launch_{index}_0.npy", -np.load(path))
    message = tools.refused("tbe-run", *flags, f"--compare={dump}")
    assert re.search(f"launch {first} is the first that differs.*product1", message)
    np.save(dump / "launch_0_0.npy", np.zeros(3))
    assert "another model" in tools.refused("tbe-run", *flags, f"--compare={dump}")
