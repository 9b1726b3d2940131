"""A causal language model of Hugging Face's transformers, as ONNX with past and present."""

import importlib
from pathlib import Path
from typing import Any

from . import _tbe, _torch

INPUTS = ["input_ids", "attention_mask", "position_ids"]


def cache_names(prefix: str, layers: int) -> list[str]:
    return [f"{prefix}.{layer}.{part}" for layer in range(layers) for part in ("key", "value")]


def with_flat_cache(model: Any) -> tuple[Any, tuple[Any, ...]]:
    """A module whose cache is plain tensors, and inputs to trace it with."""
    torch, transformers = _torch.load(), importlib.import_module("transformers")

    class Decoder(torch.nn.Module):  # type: ignore[name-defined, misc]
        def __init__(self) -> None:
            super().__init__()
            self.model = model

        def forward(self, ids: Any, mask: Any, positions: Any, past: list[Any]) -> tuple[Any, ...]:
            # Without the model's configuration, no layer drops what leaves its window.
            cache = transformers.DynamicCache()
            for layer, (keys, values) in enumerate(zip(past[::2], past[1::2], strict=True)):
                cache.update(keys[:, :, :0], values[:, :, :0], layer)
                cache.layers[layer].keys, cache.layers[layer].values = keys, values
            logits = self.model(
                ids, attention_mask=mask, position_ids=positions, past_key_values=cache
            ).logits
            return logits, *(x for layer in cache.layers for x in (layer.keys, layer.values))

    module, tokens = Decoder().eval(), torch.ones(2, 8, dtype=torch.int64)
    positions = torch.arange(8).repeat(2, 1)
    with torch.no_grad():
        past = module(tokens[:, :5], tokens[:, :5], positions[:, :5], [])[1:]
    return module, (tokens[:, 5:].clone(), tokens, positions[:, 5:].clone(), list(past))


def export(model: Any, path: Path, opset: int = 18) -> None:
    if any(layer.training for layer in model.modules()):
        raise _tbe.Error("the module is in training mode; call its eval() first")
    try:
        module, inputs = with_flat_cache(model)
        layers, new = len(inputs[3]) // 2, {0: "batch", 1: "sequence"}
        past = [{0: "batch", 2: "past"}] * 2 * layers
        exported = _torch.load().onnx.export(
            module,
            inputs,
            input_names=[*INPUTS, *cache_names("past_key_values", layers)],
            output_names=["logits", *cache_names("present", layers)],
            dynamic_shapes=(new, {0: "batch", 1: "total"}, new, past),
            opset_version=opset,
            verbose=False,
        )
    except Exception as error:
        raise _tbe.Error(f"PyTorch cannot export this as a decoder: {error}") from error
    _torch.save(exported, path)
