"""The time and memory of tbe-compile, beside onnxruntime and IREE."""

import shutil
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import networks
import onnx
import onnxruntime
from large_models import bert
from measure import BIN, Lines, best_of, judged, megabytes, milliseconds, run, seconds, table, usage

IREE = Path(sys.executable).parent


def resnet(folder: Path) -> Path:
    path = folder / "resnet50.onnx"
    onnx.save(networks.light_before_softmax("resnet50"), path)
    return path


def bert_base(folder: Path) -> Path:
    path = folder / "bert.onnx"
    onnx.save(bert(layers=12, width=768), path)
    return path


def compile_seconds(folder: Path, model: Path, *flags: str) -> float:
    shutil.rmtree(folder / "out", ignore_errors=True)
    return seconds(lambda: run(BIN / "tbe-compile", model, "-o", folder / "out", *flags))


def session_seconds(model: Path) -> float:
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 3
    return seconds(lambda: onnxruntime.InferenceSession(model, options))


def beside_onnxruntime(folder: Path) -> Lines:
    cases = [("ResNet-50", resnet(folder), ""), ("BERT-base", bert_base(folder), "")]
    if gpt2 := networks.available().get("gpt2_past"):
        cases += [("gpt2_past, dims unbounded", gpt2[0], ""), ("gpt2_past, dims given", *gpt2)]

    def rows() -> Iterator[list[str]]:
        for name, model, shapes in cases:
            ours, theirs = best_of(
                7,
                partial(compile_seconds, folder, model, f"--input-shape={shapes}"),
                partial(session_seconds, model),
            )
            ratio = judged(ours / theirs, at_most=0.6)
            yield [name, milliseconds(ours), milliseconds(theirs), ratio]

    yield from table(
        ["Model"], ["`tbe-compile`", "onnxruntime session", "Ratio, at most 0.6"], rows()
    )


def iree_seconds(folder: Path, model: Path) -> float:
    """Its import from ONNX is a program of its own, which does not count."""
    imported = folder / "iree.mlir"
    run(IREE / "iree-import-onnx", model, "--opset-version=17", "-o", imported)
    flags = [
        "--iree-hal-target-device=local",
        "--iree-hal-local-target-device-backends=llvm-cpu",
        "--iree-llvmcpu-target-cpu=host",
        "--compile-to=stream",
        "--emit-mlir-bytecode",
    ]
    return seconds(lambda: run(IREE / "iree-compile", imported, *flags, "-o", folder / "stream"))


def beside_iree(folder: Path) -> Lines:
    def rows() -> Iterator[list[str]]:
        for name, model in ("ResNet-50", resnet(folder)), ("BERT-base", bert_base(folder)):
            [ours] = best_of(3, partial(compile_seconds, folder, model))
            theirs = iree_seconds(folder, model)
            ratio = judged(theirs / ours, at_least=10)
            yield [name, milliseconds(ours), milliseconds(theirs), ratio]

    yield from table(
        ["Model"], ["`tbe-compile`", "IREE to `stream`", "Times faster, at least 10"], rows()
    )


def peak_memory(folder: Path) -> Lines:
    model = bert(layers=24, width=1024)
    weights = sum(len(tensor.raw_data) for tensor in model.graph.initializer)

    def rows() -> Iterator[list[str]]:
        for name, external in ("In the `.onnx` file", False), ("External data", True):
            onnx.save(model, folder / "large.onnx", save_as_external_data=external)
            shutil.rmtree(folder / "out", ignore_errors=True)
            peak = usage(
                BIN / "tbe-compile", folder / "large.onnx", "-o", folder / "out"
            ).peak_bytes
            yield [name, megabytes(weights), megabytes(peak), judged(peak / weights, at_most=2)]

    yield from table(["BERT-large's weights"], ["Size", "Peak memory", "Ratio, at most 2"], rows())
