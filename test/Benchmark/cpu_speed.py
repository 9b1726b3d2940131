"""The packer beside memcpy and oneDNN, and the host device beside onnxruntime."""

import json
import os
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from statistics import median

import networks
import numpy as np
import onnxruntime
from compile_time import resnet
from harness import SETTINGS
from measure import BIN, Lines, best_of, judged, milliseconds, run, seconds, table


def packing(_: Path) -> Lines:
    """The fixed shapes, and two draws of random ones."""
    groups = defaultdict(list)
    for seed in [], ["1"], ["2"]:
        for line in run(BIN / "tbe-bench-pack", *seed).splitlines():
            result = json.loads(line)
            groups[result["format"], result["bits"]].append(result)

    def rows() -> Iterator[list[str]]:
        for (name, bits), results in groups.items():
            shares = [result["ours"] / result["memcpy"] for result in results]
            lead = min(result["ours"] / result["onednn"] for result in results)
            yield [
                name,
                str(bits),
                str(len(results)),
                f"{median(result['ours'] for result in results):.0f}",
                f"{median(shares):.2f}",
                judged(min(shares), at_least=0.5),
                judged(lead, at_least=1),
            ]

    figures = ["Bits", "Cases", "Median GB/s", "Median share of `memcpy`", "Lowest, at least 0.5"]
    yield from table(["Format"], [*figures, "Lowest speed-up over oneDNN"], rows())


def host_device(folder: Path) -> Lines:
    model, image = resnet(folder), networks.image()
    np.save(folder / "x.npy", image)
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 3
    options.intra_op_num_threads = int(
        os.environ.get("TBE_NUM_THREADS", len(os.sched_getaffinity(0)))
    )
    # Its idle threads would otherwise take CPUs from our turn.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    session = onnxruntime.InferenceSession(model, options)
    feed = {session.get_inputs()[0].name: image}

    def ours() -> float:
        files = (folder / name for name in ("out", "x.npy", "y.npy"))
        return float(run(BIN / "tbe-bench-run", *files))

    def theirs() -> float:
        return min(seconds(lambda: session.run(None, feed)) for _ in range(10))

    def rows() -> Iterator[list[str]]:
        for setting in SETTINGS:
            run(BIN / "tbe-compile", model, "-o", folder / "out", *setting.flags)
            times = best_of(3, ours, theirs)
            if not setting.error(np.load(folder / "y.npy"), session.run(None, feed)[0]) < 1:
                sys.exit(f"ResNet-50 for {setting} does not give onnxruntime's numbers")
            ratio = judged(times[0] / times[1], at_most=4)
            yield [f"{setting.soc}, `{setting.precision}`", *map(milliseconds, times), ratio]

    yield from table(["ResNet-50 for"], ["Host device", "onnxruntime", "Ratio, at most 4"], rows())
