#!/usr/bin/env python3
"""Has CANN build the kernels of a compiled folder. Needs the environment of CANN's set_env.sh."""

import argparse
import hashlib
import importlib
import importlib.util
import json
import os
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

SUFFIX = "_compute.json"
# The runtime hands this folder to CANN, if it exists.
CACHE = "op_cache"
# The digests of the files that this command wrote, and so may replace.
RECORD = "built.json"
# bisheng's options for each architecture. One with a single dash is LLVM's.
OPTIONS = {
    "dav-c100": "--cce-mask-opt -cce-aicore-function-stack-size=16000 "
    "-cce-aicore-record-overflow=false -cce-aicore-jump-expand=false -cce-aicore-mask-opt=false",
    "dav-m200": "--cce-mask-opt -cce-aicore-fp-ceiling=2 -cce-aicore-record-overflow=false "
    "-cce-aicore-mask-opt=false",
    "dav-m300": "--cce-mask-opt -cce-aicore-function-stack-size=16000 -cce-aicore-addr-transform "
    "-cce-aicore-or-combine=false -instcombine-code-sinking=false -cce-aicore-jump-expand=false "
    "-cce-aicore-mask-opt=false",
    "dav-c220-vec": "-cce-aicore-stack-size=0x8000 -cce-aicore-function-stack-size=0x8000 "
    "-cce-aicore-record-overflow=true -cce-aicore-addr-transform "
    "-cce-aicore-dcci-insert-for-scalar=false",
}
# Within an installation. CANN 9 adds those under asc, and the header.
INCLUDES = ["tikcpp/tikcfw", "tikcpp/tikcfw/impl", "tikcpp/tikcfw/interface", "asc", "asc/include"]
INCLUDES += [f"asc/{top}/{part}" for top in ("include", "impl") for part in ("basic_api", "utils")]
INCLUDES += ["asc/include/adv_api", "asc/impl/adv_api"]
VERSION_HEADER = "include/version/asc_devkit_version.h"


class BuildError(Exception):
    pass


def call_op_compiler(request: Path) -> None:
    """Its entry point is internal to CANN. It writes into ./kernel_meta."""
    text = request.read_text(encoding="utf-8")
    platform = importlib.import_module("tbe.common.platform.platform_info")
    platform.set_current_compile_soc_info(json.loads(text)["SocInfo"]["socVersion"], "AiCore")
    importlib.import_module("te_fusion.fusion_util").fusion_op(text)


def failure_of(command: list[str | Path], folder: str | None = None) -> str | None:
    result = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
    if result.returncode == 0:
        return None
    lines = result.stderr.strip().splitlines() or [f"exit code {result.returncode}"]
    return next((line for line in lines if ": error: " in line), lines[-1])


def digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


def build_request(request: Path, scratch: str) -> Path:
    """In a process of its own, since the op compiler keeps state and can crash."""
    if not importlib.util.find_spec("te_fusion"):
        raise BuildError("CANN's op compiler is not on PYTHONPATH; source its set_env.sh")
    command: list[str | Path] = [sys.executable, Path(__file__).resolve(), "--request", request]
    if failure := failure_of(command, scratch):
        raise BuildError(failure)
    return Path(scratch, "kernel_meta")


def build_source(source: Path, scratch: str) -> Path:
    compiler, home = shutil.which("bisheng"), os.environ.get("ASCEND_HOME_PATH")
    if not compiler or not home:
        raise BuildError("it needs bisheng and ASCEND_HOME_PATH; source CANN's set_env.sh")
    facts = source.with_suffix(".json")
    architecture = json.loads(facts.read_bytes()).get("architecture")
    if architecture not in OPTIONS:
        raise BuildError(f"'{facts}' names no known architecture")
    command: list[str | Path] = [compiler, "-c", "-x", "cce", "-O3", "-std=c++17"]
    command += ["--cce-aicore-only", f"--cce-aicore-arch={architecture}", "--cce-auto-sync"]
    command += ["-DTILING_KEY_VAR=0", *(f"-I{home}/compiler/{name}" for name in INCLUDES)]
    if (header := Path(home, VERSION_HEADER)).exists():
        command += ["-include", header]
    for option in OPTIONS[architecture].split():
        command += [option] if option.startswith("--") else ["-mllvm", option]
    # No other ld.lld knows the AI Core.
    link: list[str | Path] = [Path(compiler).with_name("ld.lld"), "-m", "aicorelinux", "-Ttext=0"]
    for step in (
        [*command, source, "-o", "unlinked.o"],
        [*link, "unlinked.o", "-static", "-o", source.stem + ".o"],
    ):
        if failure := failure_of(step, scratch):
            raise BuildError(failure)
    return Path(scratch)


def name_of(job: Path) -> str:
    return job.name.removesuffix(SUFFIX).removesuffix(".cpp")


def build(job: Path, record: dict[str, str]) -> None:
    """A request for the op compiler, or a kernel's source, which has its .json already."""
    is_source = job.suffix == ".cpp"
    # The binary comes last, as the runtime looks for that.
    files = [job.with_name(name_of(job) + suffix) for suffix in (".json", ".o")[is_source:]]
    for file in files:
        if file.exists() and record.get(file.name) != digest(file):
            raise BuildError(f"this command did not write '{file}'; move it away")
    with tempfile.TemporaryDirectory(prefix=".tbe-staging", dir=job.parent) as scratch:
        folder = (build_source if is_source else build_request)(job, scratch)
        for file in files:
            if not (folder / file.name).is_file():
                raise BuildError(f"the compiler wrote no {file.name}")
        for file in files:
            record[file.name] = digest(folder / file.name)
            (folder / file.name).replace(file)


def build_groups(kernels: Path, jobs: int) -> bool:
    requests = sorted([*kernels.glob(f"*{SUFFIX}"), *kernels.glob("*.cpp")])
    if requests and not importlib.util.find_spec("te_fusion") and not shutil.which("bisheng"):
        raise BuildError("CANN's compilers are not at hand; source its set_env.sh")
    path = kernels / RECORD
    record = json.loads(path.read_text()) if path.exists() else {}

    def attempt(request: Path) -> str | None:
        try:
            build(request, record)
        except (BuildError, OSError, ValueError) as error:
            return str(error)
        return None

    built = 0
    try:
        with ThreadPoolExecutor(jobs) as pool:
            for request, failure in zip(requests, pool.map(attempt, requests), strict=True):
                name = name_of(request)
                print(f"failed  {name}: {failure}" if failure else f"built   {name}", flush=True)
                built += not failure
    finally:
        if record:
            path.write_text(json.dumps(record, indent=2, sort_keys=True) + "\n")
    rest = "" if built == len(requests) else "; the others run member by member"
    print(f"{built} of {len(requests)} fused kernels built{rest}")
    return built == len(requests)


def compile_operators(folder: Path, flags: list[str]) -> None:
    """CANN compiles an operator at its first launch, so this takes one run."""
    cache = folder / "kernel_meta" / CACHE
    cache.mkdir(parents=True, exist_ok=True)
    if failure := failure_of([Path(__file__).resolve().with_name("tbe-run"), folder, *flags]):
        raise BuildError(f"the single operators were not compiled: {failure}")
    print(f"single operators compiled into {cache}")


def main() -> int:
    if sys.argv[1:2] == ["--request"]:
        call_op_compiler(Path(sys.argv[2]))
        return 0
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False, exit_on_error=False)
    parser.add_argument("folder", type=Path, help="what tbe-compile wrote")
    parser.add_argument("--jobs", type=int, default=os.cpu_count(), help="kernels built at once")
    parser.add_argument(
        "--operators",
        metavar="LIBRARY",
        help="also compile the single operators, by one run on the device of this libascendcl.so",
    )
    parser.add_argument("--input", action="append", default=[], help="a .npy file for that run")
    parser.add_argument("--device", help="the device for that run")
    try:
        arguments, unknown = parser.parse_known_args()
        flags = [f"--input={path}" for path in arguments.input]
        flags += [f"--device={arguments.device}"] if arguments.device else []
        if unknown:
            raise BuildError(f"unknown argument '{unknown[0]}'")
        if flags and not arguments.operators:
            raise BuildError(f"{flags[0].split('=')[0]} has no effect without --operators")
        if not (arguments.folder / "manifest.json").is_file():
            raise BuildError(f"'{arguments.folder}' is no folder that tbe-compile wrote")
        folder = arguments.folder.resolve()
        is_whole = build_groups(folder / "kernel_meta", arguments.jobs)
        if arguments.operators:
            compile_operators(folder, [f"--acl-library={arguments.operators}", *flags])
    except (BuildError, OSError, ValueError, argparse.ArgumentError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 1
    return int(not is_whole)


if __name__ == "__main__":
    sys.exit(main())
