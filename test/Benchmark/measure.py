"""Times processes, and prints Markdown tables."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BIN = Path(os.environ.get("TBE_BIN", ROOT / "build" / "bin"))

Lines = Iterator[str]


@dataclass(frozen=True)
class Usage:
    seconds: float
    peak_bytes: int


def run(*command: str | Path) -> str:
    # An installed CANN would replace the built-in operator stores.
    env = {key: value for key, value in os.environ.items() if not key.startswith("ASCEND_")}
    result = subprocess.run(command, capture_output=True, text=True, errors="replace", env=env)
    if result.returncode != 0:
        sys.exit(f"{' '.join(map(str, command))} failed:\n{result.stderr[-2000:]}")
    return result.stdout


def usage(*command: str | Path) -> Usage:
    """GNU time reads the peak, since a child of this process would inherit its own."""
    with tempfile.NamedTemporaryFile("r") as peak:
        start = time.perf_counter()
        run("time", "--format=%M", f"--output={peak.name}", *command)
        return Usage(time.perf_counter() - start, 1024 * int(peak.read()))


def seconds(work: Callable[[], object]) -> float:
    """Destroying the result does not count."""
    start = time.perf_counter()
    _result = work()
    return time.perf_counter() - start


def best_of(rounds: int, *contenders: Callable[[], float]) -> list[float]:
    """The contenders take turns, so that a busy spell of the machine hits all of them."""
    results = [[contender() for contender in contenders] for _ in range(rounds)]
    return [min(column) for column in zip(*results, strict=True)]


def milliseconds(duration: float) -> str:
    return f"{duration * 1000:,.0f} ms"


def megabytes(size: int) -> str:
    return f"{size / 1e6:,.0f} MB"


def judged(ratio: float, *, at_least: float = 0, at_most: float = float("inf")) -> str:
    text = f"{ratio:.2f}" if ratio < 10 else f"{ratio:.1f}"
    return text if at_least <= ratio <= at_most else f"{text} **(missed)**"


def table(labels: Sequence[str], figures: Sequence[str], rows: Iterable[Sequence[str]]) -> Lines:
    """The columns of `labels` come first, and those of `figures` are aligned to the right."""
    yield f"| {' | '.join([*labels, *figures])} |"
    yield "|" + "---|" * len(labels) + "--:|" * len(figures)
    for row in rows:
        yield f"| {' | '.join(row)} |"
    yield ""
