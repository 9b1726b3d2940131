"""Fused kernels give the numbers of their members, and plans reach their targets."""

import re

import networks
import numpy as np
import onnx
import pytest
from harness import FP16, FP32, Graph, Setting, reference, small_l1
from random_graphs import RandomGraph

L1 = "--buffer-optimize=l1_optimize"


def imported(tools, model):
    tools.ok(
        "tbe-translate", "--import-onnx", tools.save(model), "-o", path := tools.fresh("graph.mlir")
    )
    return path


def identical(a, b):
    return all(np.array_equal(x, y) for x, y in zip(a.outputs, b.outputs, strict=True))


@pytest.mark.parametrize("seed", range(24))
def test_random_graphs_agree_however_they_are_fused(tools, seed):
    graph = RandomGraph(seed, "cnn", plain=True)
    model, inputs = graph.model(), [x.values[0] for x in graph.inputs]
    chip = small_l1(tools)
    fused = tools.check(model, inputs, FP16)
    for flags in (["--launch-route=single-op"], [L1], [L1, f"--platform-config={chip}"]):
        assert max(map(FP16.error, tools.run(model, inputs, *flags).outputs, fused.outputs)) < 0.05

    # Each stage leaves IR that can be stored, and that the checkers accept.
    target = [f"platform-config={chip}", "soc-version=Ascend310B4", "soc-version=Ascend910B2"][
        seed % 3
    ]
    path = imported(tools, model)
    for stage in (
        ["--canonicalize", f"--tbe-infer-formats={target}", "--tbe-fuse"],
        ["--tbe-fuse-l1", "--emit-bytecode"],
        ["--tbe-plan-memory", "--tbe-check-memory"],
        ["--tbe-lower-to-launch", "--verify-roundtrip"],
        [],
    ):
        tools.ok(
            "tbe-opt", path, *stage, "--tbe-check-fusion", "-o", path := tools.fresh("stage.mlir")
        )


def test_yunet_takes_fewer_kernels_than_atc(tools, test_data):
    model, data = test_data / "samples/onnx/yunet_s_640.onnx", networks.SAMPLES["yunet_s_640"]()[0]
    assert len(tools.check(model, [data], Setting("Ascend310B4", "force_fp16")).trace) <= 87


@pytest.mark.parametrize("setting", [FP16, FP32], ids=str)
def test_arena_is_near_its_bound(tools, network, setting):
    summary = tools.plan(*network, *setting.flags)["summary"]
    assert 1 <= summary["arena_bytes"] / summary["arena_lower_bound"] <= 1.02


def test_every_pair_left_apart_has_a_reason(tools):
    g = Graph()
    y = g.conv(g.input(1, 16, 4, 4, dtype=np.float32), 16, 16, name="first")
    model = g.model(g.conv(g.Relu(y, name="relu"), 16, 16, name="second"), g.Tanh(y, name="tanh"))
    refusals = {
        (entry["producer"], entry["consumer"]): entry for entry in tools.plan(model)["refusals"]
    }
    assert refusals["first", "relu"]["rule"] == "users"
    assert refusals["relu", "second"]["reason"] == "Ascend310P3 has no fusion of Relu + Conv2D"


@pytest.mark.parametrize("name", ["vgg19", "resnet50"])
def test_l1_fusion_lowers_ddr_traffic(tools, name):
    plain, through_l1 = (
        tools.plan(networks.LIGHT[name], *flags)["summary"] for flags in ([], [L1])
    )
    assert through_l1["ddr_bytes"] < 0.95 * plain["ddr_bytes"]


def test_resnet50_through_l1(tools):
    onnx.save(networks.light_before_softmax("resnet50"), model := tools.fresh("resnet50.onnx"))
    run = tools.check(model, [networks.image()], FP16, L1)
    assert len(run.trace) == tools.plan(model, *FP16.flags, L1)["summary"]["kernels"]
    assert any(op["input_desc"][0].get("addr_type") == 1 for op in run.operators("Conv2D"))


def test_siblings_share_a_resident_input(tools):
    g = Graph()
    x = g.Relu(g.conv(g.input(1, 16, 8, 8), 16, 16))
    model = g.model(
        g.Relu(g.conv(x, 16, 16)), g.conv(x, 16, 32, size=1), g.MaxPool(x, kernel_shape=[2, 2])
    )
    (kernel,) = [
        k
        for k in tools.check(model, g.inputs, FP16, L1).trace
        if k.get("SocInfo", {}).get("l1Fusion") == "true"
    ]
    inputs = [
        op["input_desc"][0] for op in kernel["op_list"] if op["type"] in ("Conv2D", "MaxPoolV3")
    ]
    assert [
        (desc["L1_fusion_type"], desc["addr_type"], desc.get("L1_addr_flag")) for desc in inputs
    ] == [(1, 0, 1), (1, 1, None), (1, 1, None)]


@pytest.fixture
def planted(tools):
    """Runs two sliced convolutions after an edit; gives the checker's and the device's verdict."""
    g = Graph()
    model = g.model(g.conv(g.conv(g.input(1, 16, 16, 32), 16, 16), 16, 16))
    options = f"platform-config={small_l1(tools, 18000)} buffer-optimize=l1_optimize"
    text = tools.ok(
        "tbe-opt",
        imported(tools, model),
        f"--tbe-pipeline=to-llvm=false {options}",
        "--mlir-print-local-scope",
    )

    def run(before, after):
        assert before in text
        (path := tools.fresh("planted.mlir")).write_text(text.replace(before, after))
        rules = re.findall(
            r"fusion rule '([\w-]+)'", tools.call("tbe-opt", path, "--tbe-check-fusion").stderr
        )
        result = tools.call("tbe-run", path)
        if result.returncode != 0:
            return set(rules), result.stderr
        error = FP16.error(tools.run(path, g.inputs).outputs[0], reference(model, g.inputs)[0])
        return set(rules), "right" if error < 1 else "wrong numbers"

    return run


def test_unchanged_slices_are_right(planted):
    assert planted("slices", "slices") == (set(), "right")


def test_a_wrong_halo_gives_wrong_numbers(planted):
    rules, outcome = planted("offset = [0, 0, 6, 0, 0]", "offset = [0, 0, 5, 0, 0]")
    assert "halo" in rules and outcome == "wrong numbers"


def test_reading_the_wrong_place_in_l1_gives_wrong_numbers(planted):
    rules, outcome = planted(
        'name = "x", placement = <l1>', 'name = "x", placement = <l1, offset = 1024>'
    )
    assert "l1-overlap" in rules and outcome == "wrong numbers"


def test_the_device_has_only_the_l1_of_its_chip(planted):
    rules, outcome = planted("placement = <l1>", "placement = <l1, offset = 1048000>")
    assert "l1-capacity" in rules and "does not fit the 1048576 bytes of L1" in outcome


SUM = """
func.func @f(%x: tensor<7x3xf32>) -> tensor<1x3xf32> {
  %0 = tbe.elementwise <Abs> %x : tensor<7x3xf32>
  %1 = tbe.reduce <Sum> %0 axes [0] parts 3 : tensor<7x3xf32> -> tensor<1x3xf32>
  return %1 : tensor<1x3xf32>
}"""
ATOMICS = {
    "add": lambda parts: np.sum(parts, 0),
    "sub": lambda parts: -np.sum(parts, 0),
    "mul": lambda parts: np.prod(parts, 0),
    "div": lambda parts: 1 / np.prod(parts, 0),
}


@pytest.mark.parametrize("kind", ATOMICS)
def test_slices_combine_atomically(tools, kind):
    (path := tools.fresh("sum.mlir")).write_text(SUM)
    options = "to-llvm=false soc-version=Ascend910B2 precision-mode=must_keep_origin_dtype"
    text = tools.ok("tbe-opt", path, f"--tbe-pipeline={options}")
    path.write_text(text.replace("atomic = add", f"atomic = {kind}"))
    tools.ok("tbe-opt", path, "--tbe-check-fusion")
    x = np.random.default_rng(0).uniform(-2, 2, (7, 3)).astype(np.float32)
    run = tools.run(path, [x])
    parts = [np.abs(part).sum(0, keepdims=True) for part in np.split(x, [2, 4])]
    np.testing.assert_allclose(run.outputs[0], ATOMICS[kind](parts), rtol=1e-5)
    assert [op["output_desc"][0]["atomic_type"] for op in run.operators("ReduceSum")] == [
        f"{kind}.float32"
    ] * 3


def test_an_output_that_is_not_preset_is_wrong(tools):
    (path := tools.fresh("sum.mlir")).write_text(SUM)
    text = tools.ok(
        "tbe-opt",
        path,
        "--tbe-pipeline=to-llvm=false soc-version=Ascend310P3 precision-mode=force_fp32",
        "--mlir-print-local-scope",
    )
    path.write_text(text.replace(", atomic = add", "", 1))
    assert "fusion rule 'atomic'" in tools.refused("tbe-opt", path, "--tbe-check-fusion")
    assert np.isnan(tools.run(path, [np.ones((7, 3), np.float32)]).outputs[0]).all()


def test_a_kernel_may_ask_for_a_preset_in_its_json(tools):
    g = Graph()
    model = g.model(g.ReduceSum(g.Exp(g.input(5, 40)), g.ints(1)))
    fused, single = (
        tools.check(model, g.inputs, FP32, f"--launch-route={route}")
        for route in ("binary", "single-op")
    )
    assert (len(fused.trace), len(single.trace)) == (1, 2)
    assert identical(fused, single)


def test_concat_launches_nothing_if_its_parts_can_be_written_in_place(tools):
    def concats(batch):
        g = Graph()
        x = g.input(batch, 16, 4, 4)
        inner = g.Concat(g.conv(x, 16, 16), g.conv(x, 16, 32), axis=1)
        model = g.model(g.conv(g.Concat(inner, g.conv(inner, 48, 5), axis=1), 53, 8))
        return len(tools.check(model, g.inputs, FP16).operators("ConcatD"))

    assert (concats(1), concats(2)) == (0, 2)
