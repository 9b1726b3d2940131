"""Decoders with past and present, as the usual exporters spell them."""

import sys
from pathlib import Path

import onnx
import torch
import transformers
from onnxruntime.quantization.matmul_nbits_quantizer import MatMulNBitsQuantizer

sys.path.append(str(Path(__file__).resolve().parents[2] / "build" / "python"))

from tbe_mlir import _decoder  # noqa: E402

CAPACITY = 32
FAMILIES = {
    "llama": transformers.LlamaConfig,
    "qwen2": transformers.Qwen2Config,
    "qwen3": transformers.Qwen3Config,
    "mistral": transformers.MistralConfig,
    "gemma": transformers.GemmaConfig,
    "phi": transformers.PhiConfig,
    "gpt2": transformers.GPT2Config,
}


def seeded(family, layers, attention="sdpa"):
    torch.manual_seed(0)
    sizes = {"hidden_size": 256, "intermediate_size": 512, "vocab_size": 512, "pad_token_id": 0}
    heads = {"num_attention_heads": 4, "num_key_value_heads": 2, "head_dim": 64}
    config = FAMILIES[family](**sizes, **heads, num_hidden_layers=layers, initializer_range=0.08)
    model = transformers.AutoModelForCausalLM.from_config(config, attn_implementation=attention)
    with torch.no_grad():
        for parameter in model.parameters():
            if parameter.ndim == 1:
                parameter += 0.1 * torch.randn_like(parameter)
    return model.eval()


def trace(model, path):
    """As optimum does: by TorchScript."""
    module, inputs = _decoder.with_flat_cache(model)
    past, present = (
        _decoder.cache_names(prefix, len(inputs[3]) // 2)
        for prefix in ("past_key_values", "present")
    )
    axes = {name: {0: "batch_size", 1: "sequence_length"} for name in _decoder.INPUTS}
    axes["attention_mask"] = {0: "batch_size", 1: "past_sequence_length + sequence_length"}
    axes |= {name: {0: "batch_size", 2: "past_sequence_length"} for name in past}
    torch.onnx.export(
        module,
        inputs,
        path,
        input_names=[*_decoder.INPUTS, *past],
        output_names=["logits", *present],
        dynamic_axes=axes,
        opset_version=18,
        dynamo=False,
    )


class WithStaticCache(torch.nn.Module):
    def __init__(self, model):
        super().__init__()
        self.model = model

    def forward(self, ids, mask, positions, places, past):
        cache = transformers.StaticCache(self.model.config, CAPACITY)
        for layer, keys, values in zip(cache.layers, past[::2], past[1::2], strict=True):
            layer.lazy_initialization(keys, values)
            layer.keys, layer.values = keys.clone(), values.clone()
            layer.cumulative_length = places[0].clone()
        inputs = {"attention_mask": mask, "position_ids": positions, "past_key_values": cache}
        logits = self.model(ids, **inputs).logits
        return logits, *(x for layer in cache.layers for x in (layer.keys, layer.values))


def export_static(model, path):
    """With a cache of fixed size, which the model writes by index_copy."""
    # With a window, the cache would count its tokens in Python.
    model.config.sliding_window = None
    ids, _, positions, past = _decoder.with_flat_cache(model)[1]
    past = [x.new_zeros(2, x.shape[1], CAPACITY, x.shape[3]) for x in past]
    mask, new = torch.ones(2, CAPACITY, dtype=torch.int64), {0: "batch", 1: "sequence"}
    layers, batch = len(past) // 2, {0: "batch"}
    torch.onnx.export(
        WithStaticCache(model).eval(),
        (ids, mask, positions, positions[0].clone(), past),
        path,
        input_names=[*_decoder.INPUTS, "cache_position", *_decoder.cache_names("past", layers)],
        output_names=["logits", *_decoder.cache_names("present", layers)],
        dynamic_shapes=(new, batch, new, {0: "sequence"}, [batch] * len(past)),
        opset_version=18,
        verbose=False,
    )


EXPORTERS = {
    "traced": trace,
    "opset 18": _decoder.export,
    "opset 23": lambda model, path: _decoder.export(model, path, opset=23),
    "static cache": export_static,
}


def quantize(source, path):
    """With MatMulNBits of 4 bits, in blocks of 32."""
    quantizer = MatMulNBitsQuantizer(onnx.load(source), block_size=32, is_symmetric=False)
    quantizer.process()
    onnx.save(quantizer.model.model, path)
