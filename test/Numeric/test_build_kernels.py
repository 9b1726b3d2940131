"""tbe-build-kernels, with the host device's op compiler behind CANN's entry point."""

import json
import os
import sys

import pytest
from harness import BIN, FP16, Graph, load_outputs, reference
from sanitizers import loads_host_device

HOST_DEVICE = BIN.parent / "lib/libTbeHostDevice.so"
ENTRY_POINT = """
import ctypes, os, pathlib
from tbe.common.platform import platform_info

def fusion_op(text):
    assert platform_info.chip == "Ascend310P3"
    if os.environ["RAISES"] in text:
        raise RuntimeError("not support fusion")
    if os.environ["CRASHES"] in text:
        os.abort()
    pathlib.Path("request").write_text(text)
    os.mkdir("kernel_meta")
    assert ctypes.CDLL({library!r}).tbeHostDeviceBuildKernel(b"request", b"kernel_meta") == 0
"""
PLATFORM = """
def set_current_compile_soc_info(soc_version, core_type="AiCore"):
    global chip
    chip = soc_version
"""
# Leaves its arguments in its output, after those of its input.
RECORDER = """#!{python}
import pathlib, sys
if any("refused" in pathlib.Path(x).read_text() for x in sys.argv if x.endswith(".cpp")):
    sys.exit("k.cpp:3:1: error: no such call\\n1 error generated.")
earlier = pathlib.Path("unlinked.o")
lines = earlier.read_text() if earlier.exists() else ""
pathlib.Path(sys.argv[-1]).write_text(lines + " ".join(sys.argv[1:]) + "\\n")
"""


@pytest.fixture
def cann(tools, monkeypatch):
    root = tools.fresh("cann")
    for name, text in [
        ("te_fusion/fusion_util.py", ENTRY_POINT.format(library=str(HOST_DEVICE))),
        ("tbe/common/platform/platform_info.py", PLATFORM),
    ]:
        (root / name).parent.mkdir(parents=True)
        (root / name).write_text(text)
    monkeypatch.setenv("PYTHONPATH", str(root), prepend=os.pathsep)
    for name in ("RAISES", "CRASHES"):
        monkeypatch.setenv(name, "no such operator")


@pytest.fixture
def compiled(tools):
    g = Graph()
    x = g.input(4, 8)
    model = g.model(
        *(getattr(g, kind)(g.Neg(g.input(4, 8))) for kind in ("Exp", "Erf")), g.Tanh(g.Abs(x))
    )
    return model, g.inputs, tools.compile(model, "--backend=ge")[0]


def launched_groups(tools, compiled):
    """Runs it as on a device, and counts the groups whose binaries were taken."""
    model, inputs, folder = compiled
    flags = [f"--acl-library={HOST_DEVICE}", f"--output-dir={(outputs := tools.fresh('outputs'))}"]
    assert tools.call("tbe-run", folder, *tools.input_flags(inputs), *flags).stderr == ""
    FP16.check(load_outputs(outputs), reference(model, inputs))
    return len(list(folder.glob("kernel_meta/*.o")))


@loads_host_device
def test_each_group_is_built_and_can_be_built_again(tools, cann, compiled):
    for _ in range(2):
        lines = tools.ok("tbe-build-kernels", compiled[2]).splitlines()
        assert [line.split()[0] for line in lines] == ["built", "built", "built", "3"]
    assert launched_groups(tools, compiled) == 3


@loads_host_device
def test_a_failure_is_reported_and_stops_no_other(tools, cann, compiled, monkeypatch):
    monkeypatch.setenv("RAISES", '"Exp"')
    monkeypatch.setenv("CRASHES", '"Erf"')
    result = tools.call("tbe-build-kernels", compiled[2])
    assert result.returncode == 1
    assert "RuntimeError: not support fusion" in result.stdout and "exit code -6" in result.stdout
    assert "1 of 3 fused kernels built; the others run member by member" in result.stdout
    assert launched_groups(tools, compiled) == 1


def test_a_binary_of_the_users_stays(tools, cann, compiled):
    request = next(compiled[2].glob("kernel_meta/*_compute.json"))
    own = request.with_name(json.loads(request.read_text())["fusion_op_name"] + ".o")
    own.write_text("tuned by hand")
    assert "move it away" in tools.call("tbe-build-kernels", compiled[2]).stdout
    assert own.read_text() == "tuned by hand"


@loads_host_device
def test_single_operators_are_compiled_by_one_run(tools, cann, compiled):
    folder = compiled[2]
    assert "compiled into" in tools.ok("tbe-build-kernels", folder, f"--operators={HOST_DEVICE}")
    assert (folder / "kernel_meta/op_cache").is_dir()
    result = tools.call("tbe-build-kernels", folder, f"--operators={HOST_DEVICE}", "--device=5")
    assert result.returncode == 1 and "aclrtSetDevice failed" in result.stderr


@pytest.mark.parametrize(
    ("soc", "architecture", "magic"),
    [
        ("Ascend310B4", "dav-m300", "ELF"),
        ("Ascend310P3", "dav-m200", "ELF"),
        ("Ascend910A", "dav-c100", "ELF"),
        ("Ascend910B2", "dav-c220-vec", "ELF_AIVEC"),
    ],
)
def test_generated_kernels_go_through_bisheng(
    tools, compiled, monkeypatch, soc, architecture, magic
):
    (home := tools.fresh("cann")).mkdir()
    for name in ("bisheng", "ld.lld"):
        (home / name).write_text(RECORDER.format(python=sys.executable))
        (home / name).chmod(0o755)
    monkeypatch.setenv("PATH", str(home), prepend=os.pathsep)
    folder = tools.compile(compiled[0], f"--soc-version={soc}")[0]
    broken, *sources = sorted(folder.glob("kernel_meta/*.cpp"))
    broken.write_text("refused")
    result = tools.call("tbe-build-kernels", folder, ASCEND_HOME_PATH=str(home))
    assert result.returncode == 1 and "error: no such call" in result.stdout
    assert "2 of 3 fused kernels built" in result.stdout
    assert not broken.with_suffix(".o").exists()
    for source in sources:
        compiling, linking = source.with_suffix(".o").read_text().splitlines()
        assert f"--cce-aicore-arch={architecture} " in compiling and str(source) in compiling
        assert f"-I{home}/compiler/tikcpp/tikcfw " in compiling
        assert linking.startswith("-m aicorelinux -Ttext=0 unlinked.o")
        facts = json.loads(source.with_suffix(".json").read_text())
        assert (facts["kernelName"], facts["magic"]) == (
            source.stem,
            f"RT_DEV_BINARY_MAGIC_{magic}",
        )


def test_bad_input(tools, compiled):
    for arguments, message in [
        ([compiled[2]], "source its set_env.sh"),
        ([tools.folder], "is no folder that tbe-compile wrote"),
        ([compiled[2], "--device=1"], "--device has no effect without --operators"),
        ([compiled[2], "--job=1"], "unknown argument '--job=1'"),
    ]:
        assert message in tools.refused("tbe-build-kernels", *arguments)
