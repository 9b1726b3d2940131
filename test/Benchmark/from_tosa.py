"""Compiles torch-mlir's TOSA of three models, and compares with PyTorch and with their ONNX."""

import sys
from collections.abc import Iterator
from pathlib import Path

import torch
import transformers
from torch import nn
from torch_mlir import fx

ROOT = Path(__file__).resolve().parents[2]
sys.path.append(str(ROOT / "build" / "python"))

import tbe_mlir  # noqa: E402


class Classifier(nn.Module):
    """A network of transformers' that gives only its logits, with the statistics of `sample`."""

    def __init__(self, network: nn.Module, sample: torch.Tensor) -> None:
        super().__init__()
        self.network = network
        for layer in network.modules():
            if isinstance(layer, nn.BatchNorm2d):
                layer.momentum = 1.0
                nn.init.uniform_(layer.weight, 0.3, 0.6)
                nn.init.uniform_(layer.bias, 0.2, 0.8)
        network.train()(sample)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return self.network(x).logits


def models() -> Iterator[tuple[str, nn.Module, torch.Tensor]]:
    torch.manual_seed(0)
    images = torch.randn(5, 3, 224, 224)
    resnet = transformers.ResNetConfig(
        depths=[2] * 4, hidden_sizes=[64, 128, 256, 512], layer_type="basic", num_labels=1000
    )
    mobilenet = transformers.MobileNetV2Config(tf_padding=False, num_labels=1000)
    for name, network in (
        ("ResNet-18", transformers.ResNetForImageClassification(resnet)),
        ("MobileNetV2", transformers.MobileNetV2ForImageClassification(mobilenet)),
    ):
        yield name, Classifier(network, images[1:]).eval(), images[:1]
    layer = nn.TransformerEncoderLayer(256, 4, 1024, activation="gelu", batch_first=True)
    yield "transformer layer", layer.eval(), torch.randn(2, 64, 256)


def main() -> None:
    print("| Model | Chip | Kernels from TOSA | From ONNX | Error from TOSA | From ONNX |")
    print("|---|---|--:|--:|--:|--:|")
    for name, module, x in models():
        expected = module(x).detach()
        tosa = fx.export_and_import(module, x, output_type="tosa")
        for soc in ("Ascend310P3", "Ascend910B2"):
            pair = [
                tbe_mlir.compile(tosa, soc_version=soc),
                tbe_mlir.compile(module, example_inputs=[x], soc_version=soc),
            ]
            kernels = [model.report["summary"]["kernels"] for model in pair]
            errors = [(model(x) - expected).norm() / expected.norm() for model in pair]
            cells = [name, soc, *map(str, kernels), *(f"{error:.1e}" for error in errors)]
            print("|", " | ".join(cells), "|", flush=True)
            assert errors[0] < 0.02 and kernels[0] <= 1.1 * kernels[1]


if __name__ == "__main__":
    main()
