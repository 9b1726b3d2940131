"""Compiling a decoder of Llama-7B's size."""

import json
import re
import subprocess
import sys
import time
from pathlib import Path

import onnx
from measure import BIN, ROOT, Lines, judged, megabytes, table
from onnx import TensorProto

sys.path.append(str(ROOT / "test" / "Numeric"))

from decoders import Builder, Decoder  # noqa: E402


class Llama7B(Builder):
    """Its matrices lie in `data.bin`, which can be one hole."""

    heads, shared, size, width, inner, vocabulary = 32, 32, 128, 4096, 11008, 32000
    stored = 0

    def matrix(self, rows, columns, spread):
        tensor = TensorProto(name=f"c{len(self.constants)}", data_type=self.element)
        tensor.dims.extend([rows, columns])
        tensor.data_location = TensorProto.EXTERNAL
        place = {"location": "data.bin", "offset": self.stored, "length": 2 * rows * columns}
        for key, value in place.items():
            tensor.external_data.add(key=key, value=str(value))
        self.stored += place["length"]
        self.constants.append(tensor)
        return tensor.name


def own_memory(*command: str | Path) -> int:
    """The peak of what is not a mapped file, sampled every 10 ms."""
    peak = 0
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            status = Path(f"/proc/{process.pid}/status").read_text()
            peak = max([peak, *map(int, re.findall(r"RssAnon:\s*(\d+)", status))])
            time.sleep(0.01)
    if process.returncode != 0:
        sys.exit("the compile failed")
    return 1024 * peak


def compile_llama(folder: Path) -> Lines:
    builder = Llama7B(Decoder(layers=32), TensorProto.FLOAT16)
    onnx.save(builder.build(), model := folder / "llama.onnx")
    with (folder / "data.bin").open("wb") as data:
        data.truncate(builder.stored)
    flags = ["-o", folder / "out", "--soc-version=Ascend910B2", "--kv-cache=4096"]
    start = time.perf_counter()
    peak = own_memory(BIN / "tbe-compile", model, *flags)
    seconds = time.perf_counter() - start
    report = json.loads((folder / "out" / "report.json").read_text())
    entries, step = report["entries"].values(), report["entries"]["decode"]
    read = builder.stored - 2 * builder.vocabulary * builder.width + 32 * 4 * 4096 * builder.width
    row = [
        megabytes(report["summary"]["weights_bytes"]),
        f"{seconds:.0f} s",
        judged(peak / 2**30, at_most=2),
        "yes" if all(x["format_cost"] == x["format_cost_lower_bound"] for x in entries) else "no",
        str(step["kernels"] + step["hidden_kernels"]),
        judged(step["ddr_bytes"] / read, at_most=1.1),
    ]
    figures = ["Weights", "Time", "Own GiB, at most 2", "Proven optimal", "Launches of a step"]
    yield from table([], [*figures, "Its DDR bytes over weights and cache, at most 1.1"], [row])
