"""Compiles pretrained models once for a range of shapes, and compares them with onnxruntime.

The error is the worst of two shapes. In float16 it is the error's norm over the output's, and in
float32 the largest error over the largest value.
"""

import argparse
import sys
import tempfile
from pathlib import Path

import numpy as np
import onnx
from pretrained_models import MODELS

sys.path.append(str(Path(__file__).resolve().parents[1] / "Numeric"))

from harness import ROOT, SETTINGS, Tools, reference  # noqa: E402

CACHE = ROOT / "build" / "pretrained"


def limit(setting):
    """What `Setting.error` gives shares of: an output of twice the truth is off by exactly 1."""
    return 1 / setting.error(np.array([2.0]), np.array([1.0]))


def measure(path, shapes, setting, cases):
    """Returns the report's summary, and the worst error as a share of the limit."""
    errors = []
    with tempfile.TemporaryDirectory(dir=CACHE) as folder:
        tools = Tools(Path(folder))
        compiled, report = tools.compile(path, f"--input-shape={shapes}", *setting.flags)
        for inputs, expected in cases:
            outputs = tools.run(compiled, inputs).outputs
            types = [[(x.dtype, x.shape) for x in arrays] for arrays in (outputs, expected)]
            assert types[0] == types[1], f"the outputs are {types[0]}, not {types[1]}"
            errors += map(setting.error, outputs, expected)
    # Unlike the built-in max, this one keeps a NaN.
    return report["summary"], np.max(errors)


def check(model):
    """Prints a row for each setting, and returns whether all are within their limits."""
    path = model.onnx_file(CACHE)
    names = [port.name for port in onnx.load(path).graph.input]
    shapes = ";".join(f"{name}:{model.ranges}" for name in names)
    batches = [[batch[name] for name in names] for batch in model.batches()]
    cases = [(inputs, reference(path, inputs)) for inputs in batches]
    passed = True
    for setting in SETTINGS:
        try:
            summary, share = measure(path, shapes, setting, cases)
            figures = [summary["kernels"], summary["trans_data"], f"{share * limit(setting):.1e}"]
        except AssertionError as failure:
            print(f"{model.name}, {setting}: {failure}", file=sys.stderr)
            share, figures = np.inf, ["-"] * 3
        passed &= share < 1
        result = "ok" if share < 1 else "FAILED"
        cells = [model.name, setting, *figures, f"{limit(setting):.0e}", result]
        print("|", " | ".join(map(str, cells)), "|", flush=True)
    return passed


def main():
    parser = argparse.ArgumentParser(prog="tools/pretrained.sh", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"default: {' '.join(MODELS)}")
    names = parser.parse_args().names or MODELS
    for name in names:
        if name not in MODELS:
            parser.error(f"unknown model '{name}'; choose from {', '.join(MODELS)}")
    models = [MODELS[name] for name in names]
    # Downloads and exports print progress, so they come before the table.
    for model in models:
        model.onnx_file(CACHE)
    print("| Model | Setting | Kernels | TransData | Error | Limit | Result |")
    print("|---|---|--:|--:|--:|--:|---|")
    results = [check(model) for model in models]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
