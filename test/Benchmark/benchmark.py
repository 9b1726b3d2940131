"""Measures the tools beside their peers, and prints the tables of docs/performance.md."""

import argparse
import os
import platform
import re
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory

import compile_time
import cpu_speed
import large_decoder
import plan_quality
import scaling
import time_model
from measure import BIN, ROOT, Lines, run

PAGE = ROOT / "docs" / "performance.md"


def machine(_: Path) -> Lines:
    names = re.findall(r"Model name:\s*(.*)", run("env", "LC_ALL=C", "lscpu"))
    peers = (f"{peer} {version(peer)}" for peer in ("onnxruntime", "iree-base-compiler"))
    yield f"{', '.join(names)} ({platform.machine()}), {len(os.sched_getaffinity(0))} cores."
    yield f"Peers: {' and '.join(peers)}."
    yield ""


def launch(_: Path) -> Lines:
    yield from run(BIN / "tbe-bench-launch", "--markdown").splitlines()
    yield ""


TABLES: dict[str, Callable[[Path], Lines]] = {
    "machine": machine,
    "onnxruntime": compile_time.beside_onnxruntime,
    "iree": compile_time.beside_iree,
    "scaling": scaling.scaling,
    "width": scaling.width,
    "memory": compile_time.peak_memory,
    "decoder": large_decoder.compile_llama,
    "packing": cpu_speed.packing,
    "launch": launch,
    "host-device": cpu_speed.host_device,
    "time-model": time_model.errors,
    "plans": plan_quality.strategies,
    "atc": plan_quality.beside_atc,
}


def rewrite(name: str, lines: list[str]) -> None:
    start, end = f"<!-- tools/benchmark.sh {name} -->\n", "<!-- end -->"
    before, after = PAGE.read_text().split(start)
    PAGE.write_text("\n".join([before + start, *lines, after[after.index(end) :]]))


def main() -> None:
    parser = argparse.ArgumentParser("tools/benchmark.sh", description=__doc__)
    parser.add_argument("tables", nargs="*", help=f"of {', '.join(TABLES)}; by default all")
    parser.add_argument("--write", action="store_true", help="also replace them in that page")
    arguments = parser.parse_args()
    if unknown := [name for name in arguments.tables if name not in TABLES]:
        parser.error(f"no table is named {unknown[0]}; there are {', '.join(TABLES)}")
    if arguments.write and not os.environ.get("TBE_TEST_DATA"):
        parser.error("--write needs TBE_TEST_DATA, or the page would lose the sample models")

    for name in arguments.tables or TABLES:
        print(f"## {name}\n")
        lines = []
        with TemporaryDirectory() as folder:
            for line in TABLES[name](Path(folder)):
                print(line, flush=True)
                lines.append(line)
        if arguments.write:
            rewrite(name, lines)


if __name__ == "__main__":
    main()
