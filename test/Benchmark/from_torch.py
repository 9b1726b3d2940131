"""Compiles PyTorch's own objects through the Python package, and compares with PyTorch."""

import sys
import tempfile
from pathlib import Path

import torch
from torch import nn

ROOT = Path(__file__).resolve().parents[2]
sys.path.append(str(ROOT / "build" / "python"))

import tbe_mlir  # noqa: E402


class Reader(nn.Module):
    """A small text recogniser."""

    def __init__(self):
        super().__init__()
        self.stem = nn.Sequential(nn.Conv2d(1, 16, 3, padding=1), nn.BatchNorm2d(16), nn.ReLU())
        self.memory = nn.LSTM(16, 12, bidirectional=True)
        self.head = nn.Linear(24, 11)

    def forward(self, x):
        return self.head(self.memory(self.stem(x).mean(2).permute(2, 0, 1))[0])


class Warp(nn.Module):
    def forward(self, image, theta):
        grid = nn.functional.affine_grid(theta, list(image.shape), align_corners=False)
        return nn.functional.grid_sample(image, grid, align_corners=False), grid


class Volume(nn.Module):
    def forward(self, x):
        return torch.linalg.det(x[..., :8])


def check(name, source, module, inputs, **arguments):
    for soc in ("Ascend310P3", "Ascend910B2"):
        with torch.no_grad():
            actual = tbe_mlir.compile(source, soc_version=soc, **arguments)(*inputs)
            torch.testing.assert_close(actual, module(*inputs), atol=1e-2, rtol=0)
        print(f"{name} on {soc}: ok", flush=True)


def refusal(source, **arguments):
    try:
        tbe_mlir.plan(source, **arguments)
    except tbe_mlir.Error as error:
        return str(error)
    raise AssertionError("it was taken")


def main():
    torch.manual_seed(0)
    reader, warp, line = Reader().eval(), Warp().eval(), torch.rand(2, 1, 8, 20)
    check("a recogniser", reader, reader, [line], example_inputs=line)
    pair = torch.rand(2, 3, 9, 7), torch.rand(2, 2, 3)
    check("an exported program", torch.export.export(warp, pair), warp, pair)

    layer = nn.TransformerEncoderLayer(32, 4, 64, batch_first=True).eval()
    dims = [{0: torch.export.Dim("batch", max=8), 1: torch.export.Dim("length", max=64)}]
    arguments = {"example_inputs": [torch.rand(2, 5, 32)], "dynamic_shapes": dims}
    check("a range of shapes", layer, layer, [torch.rand(1, 33, 32)], **arguments)
    assert tbe_mlir.compile(layer, **arguments).inputs[0].range[1][1] == 64
    with tempfile.TemporaryDirectory() as folder:
        torch.export.save(torch.export.export(reader.stem, (line,)), path := f"{folder}/stem.pt2")
        check("a .pt2 file", path, reader.stem, [line])

    assert "'0/" in refusal(nn.Sequential(Volume()).eval(), example_inputs=line)
    assert "eval()" in refusal(Reader(), example_inputs=line)
    assert "example_inputs" in refusal(reader)

    manual = (ROOT / "docs" / "language-models.md").read_text()
    exec(manual.split("```python")[1].split("```")[0], names := {})
    assert "Paris" in names["tokenizer"].decode(names["tokens"][0])


if __name__ == "__main__":
    main()
