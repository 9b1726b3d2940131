"""Compiles models with control flow or dims from data, and compares them with onnxruntime.

Each is compiled to a folder once, with default flags, and run on two inputs. The error is the worst
share of its limit. For a detector in float16, where close scores may swap places, it is the share
of boxes without a twin on the other side, of which a tenth is allowed.
"""

import argparse
import sys
import tempfile
from pathlib import Path

import numpy as np
import torch
from dynamic_models import MODELS

sys.path.append(str(Path(__file__).resolve().parents[1] / "Numeric"))

from harness import DEFAULTS, FP16, ROOT, Tools, reference  # noqa: E402

CACHE = ROOT / "build" / "pretrained"


def onnx_file(model):
    path = CACHE / f"{model.name}.onnx"
    if not path.exists():
        CACHE.mkdir(parents=True, exist_ok=True)
        torch.manual_seed(0)
        # An interrupted export must not pass for a cached one.
        model.export(partial := path.with_suffix(".partial.onnx"))
        partial.rename(path)
    return path


def share_without_twin(ours, theirs):
    """A twin has the same class, corners within a pixel, and a score within 0.02."""
    assert len(theirs), "onnxruntime finds nothing, so there is nothing to compare"
    twins = (np.abs(ours[:, None] - theirs) <= [1, 1, 1, 1, 0.02, 0]).all(axis=2)
    return 1 - np.concatenate([twins.any(axis=0), twins.any(axis=1)]).mean()


def error_of(model, setting, outputs, expected):
    if model.detections and setting.rounds:
        return share_without_twin(model.detections(*outputs), model.detections(*expected)) / 0.1
    types = [[(x.dtype, x.shape) for x in arrays] for arrays in (outputs, expected)]
    assert types[0] == types[1], f"the outputs are {types[0]}, not {types[1]}"
    return np.max(list(map((FP16 if model.is_quantized else setting).error, outputs, expected)))


def check(model, setting):
    """Prints a row, and returns whether the model is within its limit."""
    path, errors = onnx_file(model), []
    try:
        with tempfile.TemporaryDirectory(dir=CACHE) as folder:
            tools = Tools(Path(folder))
            compiled, report = tools.compile(path, *setting.flags)
            for inputs in model.cases():
                outputs = tools.run(compiled, inputs).outputs
                errors.append(error_of(model, setting, outputs, reference(path, inputs)))
        slow = sum(launch["engine"] == "ai_cpu" for launch in report["launches"])
        share = np.max(errors)
        figures = [
            report["summary"]["segments"],
            report["summary"]["kernels"],
            slow,
            f"{share:.3f}",
        ]
    except AssertionError as failure:
        print(f"{model.name}, {setting.soc}: {failure}", file=sys.stderr)
        share, figures = np.inf, ["-"] * 4
    cells = [model.name, setting.soc, *figures, "ok" if share < 1 else "FAILED"]
    print("|", " | ".join(map(str, cells)), "|", flush=True)
    return share < 1


def main():
    parser = argparse.ArgumentParser(prog="tools/pretrained.sh --dynamic", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"default: {' '.join(MODELS)}")
    names = parser.parse_args().names or MODELS
    for name in names:
        if name not in MODELS:
            parser.error(f"unknown model '{name}'; choose from {', '.join(MODELS)}")
        # Downloads and exports print progress, so they come before the table.
        onnx_file(MODELS[name])
    print("| Model | Chip | Segments | Kernels | On AI CPU | Error over limit | Result |")
    print("|---|---|--:|--:|--:|--:|---|")
    results = [check(MODELS[name], setting) for name in names for setting in DEFAULTS[1:]]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
