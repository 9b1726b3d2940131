"""Decoders with past and present, as the usual exporters spell them."""

import sys
from pathlib import Path

import onnx
import torch
import transformers
from onnxruntime.quantization.matmul_nbits_quantizer import MatMulNBitsQuantizer

sys.path.append(str(Path(__file__).resolve().parents[2] / "build" / "python"))

from tbe_mlir import _decoder  # noqa: E402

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


EXPORTERS = {
    "traced": trace,
    "opset 18": _decoder.export,
    "opset 23": lambda model, path: _decoder.export(model, path, opset=23),
}


def quantize(source, path):
    """With MatMulNBits of 4 bits, in blocks of 32."""
    quantizer = MatMulNBitsQuantizer(onnx.load(source), block_size=32, is_symmetric=False)
    quantizer.process()
    onnx.save(quantizer.model.model, path)
