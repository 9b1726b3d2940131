"""Fuzzes the readers, and lists each kind of fault with the smallest file that shows it."""

import argparse
import os
import re
import subprocess
import sys
from pathlib import Path

from seeds import LARGEST, ROOT, Seeds

LIMITS = ["-timeout=20", "-rss_limit_mb=3072"]


def all_readers(fuzzer: Path) -> list[str]:
    return subprocess.run([fuzzer], capture_output=True, text=True).stderr.split(":")[-1].split()


def fuzz(command: list[str], reader: str, seconds: int, work: Path) -> str:
    """Goes on after a fault, whose file it leaves in faults/."""
    flags = ["-fork=1", "-ignore_crashes=1", "-keep_seed=1", f"-max_len={LARGEST}"]
    flags += [f"-max_total_time={seconds}", f"-artifact_prefix=faults/{reader}.", reader]
    env = {**os.environ, "ASAN_OPTIONS": "symbolize=0", "UBSAN_OPTIONS": "symbolize=0"}
    run = subprocess.run([*command, *flags], cwd=work, env=env, capture_output=True)
    return (re.findall(rb"#\d+: cov: \d+", run.stderr) or [b"no runs"])[-1].decode()


def describe(command: list[str], path: Path, work: Path) -> str | None:
    """The complaint and the first functions on the stack, if the file still shows a fault."""
    env = {**os.environ, "UBSAN_OPTIONS": "print_stacktrace=1"}
    run = subprocess.run([*command, path], cwd=work, env=env, capture_output=True)
    if run.returncode == 0:
        return None
    log = run.stderr.decode(errors="replace")
    complaint = re.search(r"FAULT: [^,]*|\S+ runtime error: [a-z -]*|Assertion .*|ERROR: \D*", log)
    frames = re.findall(r"#\d+ \S+ in (?!_|fuzzer::|std::|abort|raise|operator new)([^(<\n]+)", log)
    return " < ".join([complaint[0] if complaint else "a crash", *frames[:3]])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("readers", nargs="*", help="default: all")
    parser.add_argument("--seconds", type=int, default=60, help="for each; 0 only reruns faults")
    parser.add_argument("--build", type=Path, default=ROOT / "build-sanitize")
    options = parser.parse_args()
    tools, work = options.build.resolve() / "bin", options.build.resolve() / "fuzz"
    if not (work / "faults").exists():
        work.mkdir(exist_ok=True)
        Seeds(tools, work).add_all()
        (work / "faults").mkdir()

    found = 0
    for reader in options.readers or all_readers(tools / "tbe-fuzz"):
        command = [str(tools / "tbe-fuzz"), f"--reader={reader}", *LIMITS]
        if options.seconds:
            print(reader, fuzz(command, reader, options.seconds, work), flush=True)
        kinds: dict[str, Path] = {}
        for path in sorted((work / "faults").glob(f"{reader}.*"), key=lambda p: p.stat().st_size):
            if kind := describe(command, path, work):
                kinds.setdefault(kind, path)
            else:
                path.unlink()
        for kind, path in kinds.items():
            print(f"  {kind}\n    {path}", flush=True)
        found += len(kinds)
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
