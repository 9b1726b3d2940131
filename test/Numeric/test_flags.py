"""A flag takes effect, or is an error."""

import os
import subprocess

import numpy as np
import pytest
from harness import DEFAULTS, ROOT, Graph

EXAMPLE = ROOT / "docs/examples/small_cnn.mlir"
EXACT = DEFAULTS[-1]


@pytest.mark.parametrize("tool", ["tbe-compile", "tbe-run", "tbe-translate", "tbe-opt"])
@pytest.mark.parametrize("flag", ["--host_name=linux", "--out_ports=x", "-help_me", "-ox"])
def test_an_unknown_flag_is_one_short_error(tools, tool, flag):
    output = tools.fresh("out")
    result = tools.call(tool, EXAMPLE, *(["-o", output] if tool != "tbe-run" else []), flag)
    assert (result.returncode, result.stdout) == (1, "")
    [line] = result.stderr.splitlines()
    assert line.startswith(f"error: unknown flag '{flag.split('=')[0]}'")
    assert not output.exists()


def test_a_near_miss_is_named_and_llvms_own_flags_are_unknown(tools):
    assert "did you mean '--soc-version'?" in tools.refused("tbe-run", EXAMPLE, "--soc_verison=x")
    assert "unknown flag '--time-passes'" in tools.refused("tbe-run", EXAMPLE, "--time-passes")


def test_a_value_may_look_like_a_flag(tools):
    assert "--keep-dtype names '-x'" in tools.refused("tbe-run", EXAMPLE, "--keep-dtype", "-x")


PLANNING = ["--precision-mode=force_fp16", "--keep-dtype=stem", "--input-shape=image:1,3,16,16"]
PLANNING += ["--format-strategy=ge", "--pin-layout=image:ND", "--buffer-optimize=l1_optimize"]
PLANNING += ["--calibration-input=x.npy"]


def test_what_is_compiled_already_takes_no_flag_of_the_compiler(tools):
    folder, _ = tools.compile(EXAMPLE)
    launches = tools.fresh("launches.mlir")
    tools.ok(
        "tbe-opt", EXAMPLE, "--tbe-pipeline=soc-version=Ascend310P3 to-llvm=false", "-o", launches
    )
    for flag in [*PLANNING, "--op-info=ops.json", "--platform-config=chip.ini"]:
        assert f"{flag.split('=')[0]} has no effect" in tools.refused("tbe-run", folder, flag)
    for flag in PLANNING:
        assert f"{flag.split('=')[0]} has no effect" in tools.refused("tbe-run", launches, flag)


@pytest.mark.parametrize(
    "command",
    [
        ["tbe-run", "--compare-tolerance=0.1"],
        ["tbe-compile", "--plan-only", "--host-env-cpu=aarch64", "-o", "unwritten"],
        ["tbe-translate", "--export-python", "--group=0"],
        ["tbe-translate", "--export-ge", "--input-shape=image:1,3,8,8"],
        ["tbe-translate", "--export-ge", "--mlir-print-op-generic"],
        ["tbe-layout", "--from=NCHW", "--to=NHWC", "--range=1:2", "-o", "unwritten"],
    ],
    ids=lambda command: command[0],
)
def test_nor_does_a_flag_that_needs_another(tools, command):
    assert "has no effect" in tools.refused(*command, EXAMPLE)


def test_shapes_may_come_in_several_flags(tools):
    g = Graph()
    model = tools.save(g.model(g.Concat(g.input(1), g.input(1), axis=0)))
    assert "float32 5," in tools.ok("tbe-run", model, "--input-shape=x0:2", "--input-shape=x1:3")


def reshaped(shape, target):
    g = Graph()
    return g.model(g.Softmax(g.Reshape(g.input(*shape), g.ints(*target), name="flat")))


@pytest.mark.parametrize(
    ("shape", "target", "given"),
    [
        ((1, 4), (1, -1), "2,4"),
        ((1, 4), (1, -1), "1~8,4"),
        ((2, 3, 4), (2, -1), "4,3,4"),
        ((1, 3, 8), (1, -1, 4), "2,3,8"),
        ((1, 6, 4), (-1, 2, 3, 4), "1,12,4"),
    ],
)
def test_a_constant_shape_that_stands_for_a_replaced_dim_is_refused(tools, shape, target, given):
    message = tools.refused(
        "tbe-run", tools.save(reshaped(shape, target)), f"--input-shape=x0:{given}"
    )
    assert (
        "at 'flat': a constant shape here depends on a dim that --input-shape replaced" in message
    )


@pytest.mark.parametrize(
    ("shape", "target", "given"),
    [
        ((1, 4), (1, -1), (1, 8)),
        ((1, 4), (-1, 4), (2, 4)),
        ((1, 3, 4), (0, -1), (2, 3, 4)),
        ((1, 1, 4), (1, -1), (1, 2, 4)),
        ((1, 3, 4), (-1, 4), (2, 5, 4)),
    ],
)
def test_one_that_does_not_is_taken(tools, shape, target, given):
    x = np.random.default_rng(0).random(given, np.float32)
    flag = f"--input-shape=x0:{','.join(map(str, given))}"
    run = tools.run(reshaped(shape, target), [x], flag, *EXACT.flags)
    EXACT.check(run.outputs, tools.check(reshaped(given, target), [x], EXACT).outputs)


def test_so_are_the_sizes_of_a_resize_and_the_ends_of_a_slice(tools):
    g = Graph()
    x = g.input(1, 2, 4, 4)
    for y in (g.Resize(x, "", "", g.ints(1, 2, 8, 8)), g.Slice(x, g.ints(0, 1), g.ints(1, 2))):
        model = g.model(y)
        unused = [node for node in model.graph.node if node.output[0] != y]
        model.graph.node.remove(*unused)
        assert "does not follow" in tools.refused(
            "tbe-run", tools.save(model), "--input-shape=x0:2,2,4,4"
        )
        tools.ok("tbe-run", tools.save(model), "--input-shape=x0:1,2,6,6")


def test_two_models_link_into_one_program(tools):
    names = ["reader", "Reader"]
    folders = [tools.compile(EXAMPLE, f"--model-name={name}")[0] for name in names]
    (source := tools.fresh("main.c")).write_text(
        "".join(f'#include "{folder}/model.h"\n' for folder in folders * 2)
        + "void tbeLaunch(TbeLauncher *l, int64_t i, void *const *a, const int64_t *d) {}\n"
        + "int main(void) { return tbe_model_reader.header == tbe_model_Reader.header; }\n"
    )
    objects = [folder / "model.o" for folder in folders]
    program = tools.fresh("program")
    compiler = os.environ.get("CC", "cc")
    subprocess.run([compiler, f"-I{ROOT}/include", source, *objects, "-o", program], check=True)
    subprocess.run([program], check=True)
    assert "scores" in tools.ok("tbe-run", folders[0])
    for name in ("a-b", "x;y", ""):
        assert "--model-name" in tools.refused(
            "tbe-compile", EXAMPLE, "-o", program, f"--model-name={name}"
        )
