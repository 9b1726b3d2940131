#!/usr/bin/env python3
"""Runs clang-format, clang-tidy, ruff and mypy. Needs a finished build in build/."""

import hashlib
import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BUILD = ROOT / "build"
CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "tbe-mlir" / "tidy"
CLANG_FORMAT = "clang-format-22"
CLANG_TIDY = "clang-tidy-22"
PLUGIN = BUILD / "lib" / "libTbeTidyPlugin.so"
SOURCES = (".c", ".cpp")


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


@cache
def digest_of(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


def included_files() -> dict[Path, list[Path]]:
    """For each source file, itself and the project's headers that the compiler read for it."""
    result = {}
    for entry in output_of("ninja", "-C", BUILD, "-t", "deps").split("\n\n"):
        paths = [Path(os.path.normpath(BUILD / line.strip())) for line in entry.splitlines()[1:]]
        own = [path for path in paths if path.is_relative_to(ROOT) and "cmake_pch" not in path.name]
        for source in own:
            if source.suffix in SOURCES:
                result[source] = own
    return result


def tidy(source: Path, key: str) -> bool:
    """A file passes without a run if it passed before with the same key."""
    stamp = CACHE / hashlib.sha256(key.replace(str(ROOT), "").encode()).hexdigest()
    if stamp.exists():
        return True
    run = subprocess.run(
        [CLANG_TIDY, "--quiet", f"--load={PLUGIN}", "-p", BUILD, source],
        capture_output=True,
        text=True,
    )
    if run.returncode != 0:
        print(run.stdout or run.stderr, end="", flush=True)
        return False
    stamp.touch()
    return True


def tidy_all(sources: list[Path]) -> bool:
    CACHE.mkdir(parents=True, exist_ok=True)
    if not passes("ninja", "--quiet", "-C", BUILD, "TbeTidyPlugin"):
        return False
    entries = json.loads((BUILD / "compile_commands.json").read_text())
    commands = {Path(entry["file"]): entry["command"] for entry in entries}
    includes = included_files()
    setup = output_of(CLANG_TIDY, "--version") + digest_of(ROOT / ".clang-tidy")
    setup += digest_of(ROOT / "test" / "Lint" / "OwnCode.cpp")
    keys = [
        setup + commands[source] + "".join(sorted(map(digest_of, includes[source])))
        for source in sources
    ]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return False not in list(pool.map(tidy, sources, keys))


def passes(*command: str | Path) -> bool:
    return subprocess.run(command, cwd=ROOT).returncode == 0


def main() -> int:
    files = sorted(
        path
        for folder in ("include", "lib", "test", "tools")
        for path in (ROOT / folder).rglob("*")
        if path.suffix in (*SOURCES, ".def", ".h")
    )
    results = {
        "clang-format": passes(CLANG_FORMAT, "--dry-run", "--Werror", *files),
        "ruff format": passes(sys.executable, "-m", "ruff", "format", "--check", "--quiet"),
        "ruff": passes(sys.executable, "-m", "ruff", "check", "--quiet"),
        "mypy": passes(sys.executable, "-m", "mypy"),
        "clang-tidy": tidy_all([path for path in files if path.suffix in SOURCES]),
    }
    for name, passed in results.items():
        print(f"{name}: {'clean' if passed else 'FAILED'}")
    return 0 if all(results.values()) else 1


if __name__ == "__main__":
    sys.exit(main())
