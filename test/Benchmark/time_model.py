"""The time model's error on public device profiles. As a script, it fits the built-in figures."""

import csv
import os
from collections.abc import Iterator
from pathlib import Path
from subprocess import check_output
from tempfile import TemporaryDirectory

from measure import BIN, Lines, table

FIGURES = Path(__file__).resolve().parents[2] / "lib/Target/Times"
# The chip of each family whose cores the profiles show, and the most error that it may have.
CHIPS = {
    "ascend310b": ("Ascend310B4", 25),
    "ascend310p": ("Ascend310P3", 40),
    "ascend910": ("Ascend910B", 40),
    "ascend910b": ("Ascend910B3", 40),
}
# Kernels that a tool picked for being slow.
OUTLIERS = "a2-advice"


def read(path: Path) -> list[dict[str, str]]:
    with path.open() as file:
        return list(csv.DictReader(file, delimiter="\t"))


def gather(folder: Path) -> Path:
    """One table, in which the runs of a model at several sizes are one source."""
    profiles = Path(os.environ["TBE_TEST_DATA"]) / "cann/profiles"
    family = {row["source"]: row["fit_group"] for row in read(profiles / "sources.tsv")}
    rows = read(profiles / "kernel_times.tsv")
    with (path := folder / "kernels.tsv").open("w") as file:
        writer = csv.DictWriter(file, rows[0], delimiter="\t")
        writer.writeheader()
        writer.writerows(
            row | {"source": family[row["source"]]} for row in rows if row["source"] != OUTLIERS
        )
    return path


def fit(kernels: Path, chip: str, figures: Path) -> dict[str, list[str]]:
    """For each class: its kernels, and the errors before, fitted, held out and at the 90th."""
    flags = f"--soc-version={chip}", "--afresh", "-o", str(figures)
    lines = check_output([BIN / "tbe-fit-times", kernels, *flags], text=True).splitlines()
    return {line.split()[0]: line.split()[1:] for line in lines[1:]}


def errors(folder: Path) -> Lines:
    if "TBE_TEST_DATA" not in os.environ:
        return
    kernels = gather(folder)
    fits = [fit(kernels, chip, folder / "figures.ini") for chip, _ in CHIPS.values()]

    def rows() -> Iterator[list[str]]:
        for kind in sorted({kind for one in fits for kind in one} - {"all"}):
            yield [kind, *(f"{x[kind][3]} of {x[kind][0]}" if kind in x else "none" for x in fits)]
        yield ["**All**", *(f"**{x['all'][3]}** of {x['all'][0]}" for x in fits)]
        yield ["Nine in ten are within", *(x["all"][4] for x in fits)]
        yield ["With no family left out", *(x["all"][2] for x in fits)]

    yield from table(["Median error, of so many kernels"], ["310B", "310P", "910A", "910B"], rows())


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        for name, (soc_version, _) in CHIPS.items():
            fit(gather(Path(scratch)), soc_version, FIGURES / f"{name}.ini")
