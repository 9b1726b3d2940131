"""Decoders whose cache stays on the device."""

from dataclasses import replace

import numpy as np
import pytest
from decoders import SHARED, SIZE, SPELLINGS, VOCABULARY, WIDTH, Decoder, FixedCache
from harness import FP32, reference
from onnx import TensorProto

LARGE, SMALL, NEW = (f"--soc-version=Ascend{name}" for name in ("910B2", "310P3", "950PR_9599"))


def prompt(length):
    return np.random.default_rng(length).integers(0, VOCABULARY, (1, length))


def check(tools, decoder, soc, length=7, count=6, cache=32, tolerance=0.01):
    ids = prompt(length)
    folder, report = tools.compile(decoder.model(), soc, f"--kv-cache={cache}")
    tokens, logits, launches = tools.generate(folder, ids, count)
    assert (tokens.dtype, logits.dtype) == (np.int64, np.float32)
    assert tokens.tolist() == logits.argmax(-1).tolist()
    expected = decoder.logits([*ids[0], *tokens[:-1]])[length - 1 :]
    errors = np.linalg.norm(logits - expected, axis=1) / np.linalg.norm(expected, axis=1)
    assert errors.max() < tolerance
    first, step = (report["entries"][name]["kernels"] for name in ("prefill", "decode"))
    assert len(launches) == first + (count - 1) * step
    return folder, launches


def decode_summary(tools, decoder, *flags):
    return tools.plan(decoder.model(), "--kv-cache=512", *flags)["entries"]["decode"]


@pytest.mark.parametrize("soc", [LARGE, SMALL, NEW])
@pytest.mark.parametrize("family", ["llama", "qwen2", "qwen3"])
@pytest.mark.parametrize("spelling", SPELLINGS)
def test_steps_match_onnxruntime(tools, spelling, family, soc):
    check(tools, Decoder(spelling, family), soc)


@pytest.mark.parametrize(("soc", "tolerance"), [(LARGE, 1e-4), (SMALL, 0.01)])
@pytest.mark.parametrize("spelling", SPELLINGS)
def test_float32(tools, spelling, soc, tolerance):
    check(tools, Decoder(spelling, element=TensorProto.FLOAT), soc, tolerance=tolerance)


@pytest.mark.parametrize("soc", [LARGE, SMALL])
@pytest.mark.parametrize("length", [1, 3000])
def test_short_and_long_prompts(tools, soc, length):
    check(tools, Decoder(layers=1), soc, length, cache=length + 5)


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_bfloat16_stays_bfloat16(tools, spelling):
    decoder = Decoder(spelling, element=TensorProto.BFLOAT16)
    launches = check(tools, decoder, LARGE, tolerance=0.05)[1]
    large = [
        x for x in launches if any(name in x.get("call", "") for name in ("Matmul", "Attention"))
    ]
    assert {x["op_list"][0]["output_desc"][0]["data_type"] for x in large} == {"bfloat16"}


@pytest.mark.parametrize("bits", [4, 8])
def test_quantised_weights_stay_small(tools, bits):
    decoder = Decoder("onnxruntime", bits=bits)
    small, whole = (check(tools, x, LARGE)[0] for x in (decoder, replace(decoder, bits=0)))
    # The embedding and the angles are as large in both.
    tables = 2 * (VOCABULARY * WIDTH + 4096 * SIZE)
    sizes = [(folder / "weights.bin").stat().st_size - tables for folder in (small, whole)]
    assert sizes[0] < sizes[1] * (bits + 1) / 16
    check(tools, decoder, SMALL)


@pytest.mark.parametrize(
    ("soc", "family", "most"),
    [
        *[(LARGE, "llama", 11), (LARGE, "qwen2", 11), (LARGE, "qwen3", 13)],
        *[(SMALL, "llama", 24), (SMALL, "qwen2", 24), (SMALL, "qwen3", 26)],
    ],
)
@pytest.mark.parametrize("spelling", SPELLINGS)
def test_launches_for_each_layer(tools, spelling, soc, family, most):
    two, three = (decode_summary(tools, Decoder(spelling, family, n), soc) for n in (2, 3))
    assert sum(three[key] - two[key] for key in ("kernels", "hidden_kernels")) <= most
    assert {launch["engine"] for launch in three["launches"]} == {"ai_core"}


@pytest.mark.parametrize("soc", [LARGE, SMALL])
@pytest.mark.parametrize("write", ["TensorScatter", "ScatterElements", "ScatterND"])
def test_a_model_that_writes_its_own_cache(tools, write, soc):
    """The last two are how PyTorch's exporters spell index_copy."""
    models = [FixedCache(Decoder(layers=n), write, 512).build() for n in (1, 2)]
    (_, one), (folder, two) = (tools.compile(x, soc, "--kv-cache=512") for x in models)
    tokens, logits, _ = tools.generate(folder, ids := prompt(7), 4)
    expected = Decoder().logits([*ids[0], *tokens[:-1]])[6:]
    assert np.linalg.norm(logits - expected) < 0.01 * np.linalg.norm(expected)
    own = [report["entries"]["decode"] for report in (one, two)]
    usual = [decode_summary(tools, Decoder(layers=n), soc) for n in (1, 2)]
    for key in ("kernels", "ddr_bytes"):
        assert own[1][key] - own[0][key] == usual[1][key] - usual[0][key]
    assert {launch["engine"] for launch in own[1]["launches"]} == {"ai_core"}


def test_a_step_reads_the_cache_once(tools):
    two, three = (decode_summary(tools, Decoder(layers=n), LARGE) for n in (2, 3))
    weights, cache = 2 * 9 * WIDTH * WIDTH, 2 * 2 * SHARED * 512 * SIZE
    assert 1 <= (three["ddr_bytes"] - two["ddr_bytes"]) / (weights + cache) < 1.1


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_without_the_flag_the_cache_goes_in_and_out(tools, spelling):
    model = Decoder(spelling, layers=1, element=TensorProto.FLOAT).model()
    past = np.random.default_rng(0).normal(size=(2, 1, SHARED, 5, SIZE)).astype(np.float32)
    inputs = [prompt(3), np.ones((1, 8), np.int64), np.arange(5, 8)[None], *past]
    FP32.check(tools.run(model, inputs, LARGE).outputs, reference(model, inputs))


def test_a_full_cache_is_an_error(tools):
    folder = tools.compile(Decoder(layers=1).model(), LARGE, "--kv-cache=8")[0]
    flags = [folder, f"--prompt={tools.save(prompt(7))}"]
    tools.ok("tbe-run", *flags, "--generate=2")
    assert "larger --kv-cache" in tools.refused("tbe-run", *flags, "--generate=3")
    assert "go together" in tools.refused("tbe-run", *flags)
    assert "--prompt=IDS.npy" in tools.refused("tbe-run", folder)
    unknown = f"--prompt={tools.save(np.array([[VOCABULARY]]))}"
    assert "is not among" in tools.refused("tbe-run", folder, unknown, "--generate=1")


def test_tensors_must_pair_up(tools):
    def refusal(model):
        flags = ["-o", tools.fresh("compiled"), LARGE, "--kv-cache=8"]
        return tools.refused("tbe-compile", tools.save(model), *flags)

    model = Decoder(layers=1).model()
    del model.graph.output[2]
    assert "'past_key_values.0.value' has no output 'present.0.value'" in refusal(model)
    model = Decoder(layers=1).model()
    key, value = (node for node in model.graph.node if node.output[0].startswith("present"))
    key.output[0], value.output[0] = value.output[0], key.output[0]
    assert "do not pair up" in refusal(model)
