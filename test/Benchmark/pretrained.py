"""Compiles pretrained models once for a range of shapes, and compares them with onnxruntime.

The error is the worst of two shapes. In float16 it is the error's norm over the output's, and in
float32 the largest error over the largest value.
"""

import argparse
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import onnx
from pretrained_models import MODELS

sys.path.append(str(Path(__file__).resolve().parents[1] / "Numeric"))

from harness import ACLNN, DEFAULTS, FP16, ROOT, Tools, reference  # noqa: E402

CACHE = ROOT / "build" / "pretrained"


def limit(setting):
    """What `Setting.error` gives shares of: an output of twice the truth is off by exactly 1."""
    return 1 / setting.error(np.array([2.0]), np.array([1.0]))


def measure(path, flags, limits, cases, samples):
    """Returns the report's summary, the seconds to compile, and the worst share of the limit."""
    errors = []
    with tempfile.TemporaryDirectory(dir=CACHE) as folder:
        tools = Tools(Path(folder))
        flags = [*flags, *(f"--calibration-input={tools.save(array)}" for array in samples)]
        start = time.monotonic()
        compiled, report = tools.compile(path, *flags)
        seconds = time.monotonic() - start
        for inputs, expected in cases:
            outputs = tools.run(compiled, inputs).outputs
            types = [[(x.dtype, x.shape) for x in arrays] for arrays in (outputs, expected)]
            assert types[0] == types[1], f"the outputs are {types[0]}, not {types[1]}"
            errors += map(limits.error, outputs, expected)
    # Unlike the built-in max, this one keeps a NaN.
    return report["summary"], seconds, np.max(errors)


def settings_of(model):
    """Each setting, and whether it is calibrated."""
    _, small, large = DEFAULTS
    yield large, False
    yield large, True
    yield small, model.needs_calibration
    if model.survives_float16:
        yield FP16, False
    if not model.is_quantized:
        yield from ((setting, False) for setting in ACLNN)


def check(model):
    """Prints a row for each setting, and returns whether all are within their limits."""
    path = model.onnx_file(CACHE)
    names = [port.name for port in onnx.load(path).graph.input]
    shapes = ";".join(f"{name}:{model.ranges}" for name in names)
    batches = [[batch[name] for name in names] for batch in model.batches()]
    cases = [(inputs, reference(path, inputs)) for inputs in batches]
    passed = True
    for setting, calibrates in settings_of(model):
        limits = FP16 if calibrates or model.is_quantized else setting
        label = f"{setting}, calibrated" if calibrates else setting
        flags = [f"--input-shape={shapes}", *setting.flags]
        try:
            # The second batch is then one that calibration has not seen.
            summary, seconds, share = measure(
                path, flags, limits, cases, batches[0] if calibrates else []
            )
            narrow = f"{summary['products_in_16_bits']} of {summary['products']}"
            figures = [summary["kernels"], narrow, f"{seconds:.1f}", f"{share * limit(limits):.1e}"]
        except AssertionError as failure:
            print(f"{model.name}, {label}: {failure}", file=sys.stderr)
            share, figures = np.inf, ["-"] * 4
        passed &= share < 1
        cells = [
            model.name,
            label,
            *figures,
            f"{limit(limits):.0e}",
            "ok" if share < 1 else "FAILED",
        ]
        print("|", " | ".join(map(str, cells)), "|", flush=True)
    return passed


def count_launches(encoder):
    shapes = ";".join(f"{port.name}:1,128" for port in onnx.load(encoder).graph.input)
    flags = [f"--input-shape={shapes}", "--soc-version=Ascend910B2", "--precision-mode=force_fp16"]
    with tempfile.TemporaryDirectory(dir=CACHE) as folder:
        summary = Tools(Path(folder)).plan(encoder, *flags)["summary"]
    count = summary["kernels"] + summary["hidden_kernels"]
    print(f"\n{encoder.stem} at 1x128 in float16 takes {count} launches on 910B2, of at most 70")
    return count <= 70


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
    print("| Model | Setting | Kernels | 16-bit products | Seconds | Error | Limit | Result |")
    print("|---|---|--:|--:|--:|--:|--:|---|")
    results = [check(model) for model in models]
    if "all-MiniLM-L6-v2" in names:
        results.append(count_launches(MODELS["all-MiniLM-L6-v2"].onnx_file(CACHE)))
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
