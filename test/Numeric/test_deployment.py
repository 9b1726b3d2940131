"""A compiled folder that has travelled, and an AscendCL other than the default."""

import json
import os
import re
import shutil
import subprocess

import numpy as np
import pytest
from harness import ACLNN, BIN, FP16, ROOT, Graph, load_outputs, reference

LIB = BIN.parent / "lib"
HOST_DEVICE = LIB / "libTbeHostDevice.so"


def network(seed=0):
    g = Graph(seed=seed)
    return g.model(g.Relu(g.conv(g.input(1, 3, 4, 4), 3, 4))), g.inputs


@pytest.fixture
def folder(tools):
    return tools.compile(network()[0], "--backend=ge")[0]


def check(tools, folder, *flags):
    model, inputs = network()
    outputs = tools.fresh("outputs")
    result = tools.call(
        "tbe-run", folder, *tools.input_flags(inputs), f"--output-dir={outputs}", *flags
    )
    assert result.returncode == 0, result.stderr
    FP16.check(load_outputs(outputs), reference(model, inputs))
    return result.stderr


def test_a_newer_folder_is_refused(tools, folder):
    assert json.loads((folder / "manifest.json").read_text())["version"] == 4
    (folder / "manifest.json").write_text('{"version": 5, "digests": "elsewhere"}')
    message = tools.refused("tbe-run", folder)
    assert "has format version 5, but the newest that this release reads is 4" in message


def test_a_damaged_manifest_is_refused(tools, folder):
    for text in [
        "",
        "[" * 100_000,
        '{"version": "1"}',
        '{"version": -1}',
        '{"version": 1, "digests": []}',
        '{"version": 1, "digests": {"model.o": 5}}',
        '{"version": 1, "digests": {"model.o": "xyz"}}',
    ]:
        (folder / "manifest.json").write_text(text)
        assert "manifest.json' is damaged" in tools.refused("tbe-run", folder)


def test_a_manifest_may_be_saved_again(tools, folder):
    path = folder / "manifest.json"
    text = json.dumps({**json.loads(path.read_text()), "note": "mine"}, indent=2)
    path.write_text(text, encoding="utf-8-sig", newline="\r\n")
    check(tools, folder)


def test_a_plan_cannot_be_run(tools):
    folder, _ = tools.compile(network()[0], "--plan-only")
    assert "unless it has --plan-only" in tools.refused("tbe-run", folder)


@pytest.mark.parametrize("name", ["model.o", "weights.bin"])
def test_a_file_that_is_not_the_models_is_refused(tools, folder, name):
    path = folder / name
    whole = path.read_bytes()
    other = (tools.compile(network(seed=1)[0], "--backend=ge")[0] / name).read_bytes()
    assert len(other) == len(whole)
    versions = [other, whole[:-1], whole + b"\0", b""]
    for at in np.random.default_rng(0).integers(len(whole), size=4):
        versions.append(whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :])
    for data in versions:
        path.write_bytes(data)
        assert f"{name}'" in tools.refused("tbe-run", folder)


@pytest.mark.parametrize("name", ["manifest.json", "model.o", "weights.bin", "kernel_meta/*"])
def test_a_pipe_is_not_waited_for(tools, folder, name):
    (path,) = folder.glob(name)
    path.unlink()
    os.mkfifo(path)
    assert f"{path.name}'" in tools.refused("tbe-run", folder)


def test_a_damaged_request_is_refused(tools, folder):
    (path,) = (folder / "kernel_meta").iterdir()
    path.write_text(path.read_text().replace("Relu", "Sqrt"))
    assert f"{path.name}'" in tools.refused("tbe-run", folder)


def test_three_files_are_enough(tools, folder):
    small = tools.fresh("small")
    small.mkdir()
    for name in ["manifest.json", "model.o", "weights.bin"]:
        shutil.copy(folder / name, small)
    check(tools, small)


def test_a_named_library_takes_the_folders_binaries(tools, folder):
    assert check(tools, folder, f"--acl-library={HOST_DEVICE}") == ""
    (request,) = (folder / "kernel_meta").iterdir()
    request.with_name(request.name.replace("_compute.json", ".o")).write_text("junk")
    assert ".o' is not used" in check(tools, folder, f"--acl-library={HOST_DEVICE}")


def functions_of(part):
    declared = (ROOT / "include/tbe/Runtime/AclFunctions.def").read_text()
    return re.findall(rf"(?m)^TBE_ACL_FUNCTION\({part}, [^,]*, (\w+)", declared)


def stand_in(path, names, source=""):
    """A library with these functions of the host device, and those in `source`."""
    lines = ["#include <dlfcn.h>", source, "static void *host;"]
    lines += [
        f'__attribute__((constructor)) static void load() {{ host = dlopen("{HOST_DEVICE}", 2); }}'
    ]
    for name in (name for name in names if f" {name}(" not in source):
        lines += [f'static void *find_{name}() {{ return dlsym(host, "{name}"); }}']
        lines += [f'void {name}() __attribute__((ifunc("find_{name}")));']
    command = ["cc", "-shared", "-fPIC", "-xc", "-", "-o", path]
    subprocess.run(command, input="\n".join(lines), text=True, check=True)
    return path


@pytest.mark.parametrize(
    ("core", "operators"),
    [("libascendcl.so", "libacl_op_compiler.so"), ("libacl_rt.so", "libacl_op_executor.so")],
)
def test_ascendcl_brings_in_the_op_compiler_beside_it(tools, folder, core, operators):
    flag = f"--acl-library={stand_in(tools.folder / core, functions_of('Core'))}"
    assert operators in tools.refused("tbe-run", folder, flag)
    stand_in(tools.folder / operators, functions_of("Operators"))
    check(tools, folder, flag)
    assert "ACL error 100003" in tools.refused("tbe-run", folder, flag, "--acl-config=acl.json")


@pytest.mark.parametrize(
    ("math", "nn"), [("libopapi.so", "libopapi.so"), ("libopapi_math.so", "libopapi_nn.so")]
)
def test_aclnn_needs_only_its_own_libraries(tools, math, nn):
    g = Graph()
    model = g.model(g.Relu(g.Abs(g.input(8))))
    folder = tools.compile(model, *ACLNN[0].flags)[0]
    flags = [
        folder,
        f"--acl-library={stand_in(tools.folder / 'libacl_rt.so', functions_of('Core'))}",
    ]
    stand_in(tools.folder / "libnnopbase.so", functions_of("Aclnn"))
    stand_in(tools.folder / math, names := ["aclnnAbs", "aclnnAbsGetWorkspaceSize"])
    assert re.search("aclnnRelu.*CANN 8.1", tools.refused("tbe-run", *flags))
    stand_in(tools.folder / nn, [*names * (math == nn), "aclnnRelu", "aclnnReluGetWorkspaceSize"])
    tools.ok("tbe-run", *flags)


SPY = """#include <stdio.h>
int aclInit(void *path) { return fputs("init\\n", stderr) < 0; }
int aclFinalize(void) { return fputs("finalize\\n", stderr) < 0; }
int aclSetCompileopt(int key, char *value) { return fprintf(stderr, "%d=%s\\n", key, value) < 0; }
"""


def test_ascendcl_is_finalized_and_given_the_folders_cache(tools, folder):
    names = functions_of("Core") + functions_of("Operators")
    core = stand_in(tools.folder / "libascendcl.so", names, SPY)
    calls = check(tools, folder, f"--acl-library={core}").splitlines()
    assert (calls[0], calls[-1]) == ("init", "finalize") and "7=enable" not in calls
    (cache := folder / "kernel_meta/op_cache").mkdir()
    assert f"7=enable\n8={cache}\n" in check(tools, folder, f"--acl-library={core}")


def test_bad_device_flags(tools, folder):
    for flags, message in [
        (["--acl-library=missing.so"], "cannot load AscendCL: missing.so"),
        (["--acl-library=libm.so.6"], "lacks AscendCL's aclInit"),
        (["--acl-config=missing.json"], "cannot read 'missing.json'"),
        (["--device=5"], "aclrtSetDevice failed with ACL error 107001"),
        ([f"--acl-library={HOST_DEVICE}", "--trace=trace"], "cannot go with --acl-library"),
    ]:
        assert message in tools.refused("tbe-run", folder, *flags)


def test_the_c_library_exports_only_its_own_c_symbols():
    command = ["nm", "--dynamic", "--defined-only", "-j", LIB / "libTbeRuntimeC.so"]
    symbols = subprocess.check_output(command, text=True).split()
    assert {"tbeLaunch", "tbeRequire", "tbeSessionRun"} <= set(symbols)
    assert [name for name in symbols if not name.startswith("tbe")] == []


def test_a_plan_over_an_earlier_model_warns(tools, folder):
    example = ROOT / "docs/examples/tiny.mlir"
    for target, warns in (tools.fresh("plan"), False), (folder, True):
        result = tools.call("tbe-compile", example, "--plan-only", "-o", target)
        assert (result.returncode, "earlier compile" in result.stderr) == (0, warns)
