"""The manual says what the product does."""

import os
import re
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BIN = Path(os.environ.get("TBE_BIN", ROOT / "build" / "bin"))
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def test_shown_files_are_the_files():
    shown = [
        match.groups()
        for page in PAGES
        for match in re.finditer(
            r"<!-- file: (\S+) -->\s*```\w*\n(.*?)^```", page.read_text(), re.S | re.M
        )
    ]
    assert shown
    for path, text in shown:
        assert text == (ROOT / path).read_text(), path


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.M)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#\s]*)#?([^)\s]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_libraries_depend_only_on_those_above():
    table = (ROOT / "docs" / "development.md").read_text().split("## Libraries")[1].split("##")[0]
    rows = [re.findall("`(.*?)`", row) for row in re.findall(r"^\| (`.*?) \|", table, re.M)]
    level = {name: index for index, row in enumerate(rows) for name in row}
    assert {name.split("/")[0] for name in level} == {p.parts[-2] for p in ROOT.glob("lib/*/*")}
    for library, own in level.items():
        for source in [*ROOT.glob(f"lib/{library}/**/*.*"), *ROOT.glob(f"include/tbe/{library}/*")]:
            for used in re.findall(r'#include [<"](.*)/', source.read_text(errors="replace")):
                if used.startswith(("llvm", "mlir")):
                    assert own >= level["Dialect/IR"], source
                elif used.startswith("tbe/") or used in level:
                    used = used.removesuffix("/AscendC")
                    assert level[used.removeprefix("tbe/")] <= own, (source, used)
                    assert used not in level or ROOT / "lib" in source.parents, (source, used)


def test_tutorial(tmp_path):
    """Each command prints what follows it, where `...` stands for any text."""
    (tmp_path / "docs").symlink_to(ROOT / "docs")
    env = {"PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}"}
    text = (ROOT / "docs" / "tutorial.md").read_text()
    blocks = "".join(re.findall(r"```console\n(.*?)^```", text, re.S | re.M))
    steps = re.findall(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", blocks, re.M)
    assert steps
    for command, expected in steps:
        shell = ["bash", "-o", "pipefail", "-c", command]
        run = subprocess.run(
            shell,
            cwd=tmp_path,
            env=env,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        assert run.returncode == ("error:" in expected), run.stdout
        pattern = ".*".join(map(re.escape, "".join(expected.split()).split("...")))
        assert re.fullmatch(pattern, "".join(run.stdout.split())), run.stdout


def test_the_dialect_and_the_analyses_ask_for_no_chip_family():
    layers = [
        ROOT / top / name for top in ("include/tbe", "lib") for name in ("Dialect", "Analysis")
    ]
    sources = [path for layer in layers for path in layer.rglob("*.*")]
    assert sources
    assert [x for x in sources if re.search(r"ChipFamily|\.family\b", x.read_text())] == []
