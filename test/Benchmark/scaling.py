"""How the pipeline scales with the number of operators."""

from collections.abc import Iterator
from pathlib import Path

import onnx
from large_graphs import KINDS, WIDE
from measure import BIN, Lines, Usage, judged, megabytes, milliseconds, run, table, usage

OPERATORS = 100_000
PORTS = 10_000
ROUNDS = 3
PIPELINE = "--tbe-pipeline=soc-version=Ascend310P3 to-llvm=false"


def write_graph(folder: Path, kind: str, operators: int) -> Path:
    onnx.save(KINDS[kind](operators), folder / "graph.onnx")
    path = folder / f"graph{operators}.mlir"
    run(BIN / "tbe-translate", "--import-onnx", folder / "graph.onnx", "-o", path)
    return path


def measure_kind(folder: Path, kind: str) -> list[Usage]:
    """The pipeline, parsing and printing alone, and the pipeline on a tenth."""
    large, small = (write_graph(folder, kind, size) for size in (OPERATORS, OPERATORS // 10))
    jobs: list[list[str | Path]] = [[large, PIPELINE], [large], [small, PIPELINE]]
    rounds = [
        [usage(BIN / "tbe-opt", *job, "-o", folder / "out.mlir") for job in jobs]
        for _ in range(ROUNDS)
    ]
    return [min(column, key=lambda used: used.seconds) for column in zip(*rounds, strict=True)]


def scaling(folder: Path) -> Lines:
    def rows() -> Iterator[list[str]]:
        for kind in KINDS:
            whole, bare, tenth = measure_kind(folder, kind)
            yield [
                kind,
                milliseconds(whole.seconds),
                megabytes(whole.peak_bytes),
                milliseconds(bare.seconds),
                judged(whole.seconds / bare.seconds, at_most=5),
                judged(whole.seconds / tenth.seconds, at_most=13),
                judged(whole.peak_bytes / tenth.peak_bytes, at_most=13),
            ]

    figures = ["Pipeline", "Memory", "Parse and print", "Ratio, at most 5"]
    figures += ["Time over a tenth's, at most 13", "Memory over a tenth's, at most 13"]
    yield from table([f"{OPERATORS:,} operators"], figures, rows())


def width(folder: Path) -> Lines:
    def compiled(kind: str, count: int) -> Usage:
        onnx.save(WIDE[kind](count), folder / "wide.onnx")
        command: list[str | Path] = [folder / "wide.onnx", "-o", folder / "wide"]
        rounds = [usage(BIN / "tbe-compile", *command) for _ in range(ROUNDS)]
        return min(rounds, key=lambda used: used.seconds)

    def rows() -> Iterator[list[str]]:
        for kind in WIDE:
            whole, tenth = compiled(kind, PORTS), compiled(kind, PORTS // 10)
            yield [
                kind,
                milliseconds(whole.seconds),
                megabytes(whole.peak_bytes),
                judged(whole.seconds / tenth.seconds, at_most=13),
                judged(whole.peak_bytes / tenth.peak_bytes, at_most=13),
            ]

    figures = ["Time", "Memory", "Time over a tenth's, at most 13"]
    yield from table([f"{PORTS:,}"], [*figures, "Memory over a tenth's, at most 13"], rows())
