"""The plans of the three format strategies, beside their bounds and ATC's counts."""

import json
import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import networks
from measure import BIN, Lines, run, table

CHIPS = ("Ascend310P3", "Ascend910B2")
STRATEGIES = ("origin", "ge", "optimal")
COLUMNS = {
    "kernels": "Kernels",
    "launches_with_generated": "With generated",
    "launches_without_binaries": "Without binaries",
    "trans_data": "TransData",
    "conversion_bytes": "KiB converted",
    "ddr_bytes": "DDR KiB",
    "arena_bytes": "Arena KiB",
    "format_cost": "Format cost, us",
    "estimated_microseconds": "Estimate, us",
}
BOUNDS = {"arena_bytes": "arena_lower_bound", "format_cost": "format_cost_lower_bound"}

Report = dict[str, Any]


def plan(folder: Path, model: Path, *flags: str) -> Report:
    with TemporaryDirectory(dir=folder) as out:
        run(BIN / "tbe-compile", model, "--plan-only", "-o", out, *flags)
        report: Report = json.loads((Path(out) / "report.json").read_text())
    return report


def spell(key: str, value: float) -> str:
    if key.endswith(("_cost", "_microseconds")):
        return f"{value / (1000 if key.endswith('_cost') else 1):,.0f}"
    if not key.endswith("_bytes"):
        return str(value)
    return f"{value / 1024:,.1f}" if 0 < value < 100 * 1024 else f"{value / 1024:,.0f}"


def compare(key: str, summaries: list[Report]) -> str:
    """Neighbours that tie stand once, marked with an equals sign for each further one."""
    values = [summary[key] for summary in summaries]
    cells = ["=" if i and x == values[i - 1] else spell(key, x) for i, x in enumerate(values)]
    text = " / ".join(cells)
    if key in BOUNDS:
        bound = summaries[-1][BOUNDS[key]]
        text += " (=)" if bound == values[-1] else f" ({spell(key, bound)})"
    return text


def strategies(folder: Path) -> Lines:
    def row(chip: str, name: str, model: Path, shapes: str) -> list[str]:
        flags = f"--soc-version={chip}", f"--input-shape={shapes}"
        summaries = [
            plan(folder, model, *flags, f"--format-strategy={strategy}")["summary"]
            for strategy in STRATEGIES
        ]
        return [name, *(compare(key, summaries) for key in COLUMNS)]

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        for chip in CHIPS:
            rows = [pool.submit(row, chip, name, *at) for name, at in networks.available().items()]
            yield from table([chip], list(COLUMNS.values()), (future.result() for future in rows))


def beside_atc(folder: Path) -> Lines:
    """A graph that ATC compiled holds its counts. docs/performance.md cites the others."""
    if not (data := os.environ.get("TBE_TEST_DATA")):
        return
    samples = Path(data) / "samples"
    store = f"--op-info={Path(data) / 'cann/ops_info/aic-ascend310-ops-info.json'}"
    cases = [
        ("YuNet", "Ascend310B4", "onnx/yunet_s_640.onnx", (105, 13)),
        ("ResNet-50", "Ascend310P3", "ge_graphs/resnet50_origin_formats.txt", (58, 1)),
        ("DD-Net", "Ascend310", "ge_graphs/ddnet_compiled.pb", None),
        ("TDNN", "Ascend310", "ge_graphs/tdnn_compiled.om.json", None),
    ]
    keys = "kernels", "trans_data", "conversion_bytes", "memory_bytes", "estimated_microseconds"

    def rows() -> Iterator[list[str]]:
        for name, chip, path, counts in cases:
            report = plan(folder, samples / path, f"--soc-version={chip}", *[store] * (not counts))
            atc = dict(zip(keys, counts, strict=False)) if counts else report["atc"]
            ours = report["summary"] | {"memory_bytes": report["summary"]["arena_bytes"]}
            plans = [atc, report["ge_strategy"], ours]
            cells = [compare(key, plans) if key in atc else "" for key in keys]
            yield [name, chip, cells[0], str(ours["launches_without_binaries"]), *cells[1:]]

    figures = ["Kernels", "Ours without binaries", "TransData", "KiB converted", "Memory, KiB"]
    figures.append("Estimate, us")
    yield from table(["ATC / `ge` / `optimal`", "Chip"], figures, rows())
