"""What CANN 8.1's source refuses or misreads is not emitted, and the host device refuses it too."""

import ctypes
import json

import numpy as np
import pytest
from harness import BIN, DEFAULTS, GE_FP16, GE_FP32, Graph, Setting, small_l1
from onnx import TensorProto, numpy_helper
from sanitizers import loads_host_device

HALF_910B = Setting("Ascend910B2", "force_fp16")
HALF_310B = Setting("Ascend310B4", "force_fp16")


def requests(tools, model, *flags):
    folder, _ = tools.compile(model, *flags)
    return [
        json.loads(path.read_text()) for path in sorted(folder.glob("kernel_meta/*_compute.json"))
    ]


def members(request):
    return [op for op in request["op_list"] if op["type"] != "Data"]


def groups(tools, model, *flags):
    return [[op["type"] for op in members(r)] for r in requests(tools, model, *flags)]


def attribute(op, name):
    return next(entry for entry in op["attr_info_desc"] if entry["name"] == name)


def op_compiler_error(tools, request):
    """What the host device's stand-in says to a request, or None if it builds."""
    library = ctypes.CDLL(str(BIN.parent / "lib/libTbeHostDevice.so"))
    library.aclGetRecentErrMsg.restype = ctypes.c_char_p
    (path := tools.fresh("request.json")).write_text(json.dumps(request))
    if library.tbeHostDeviceBuildKernel(bytes(path), bytes(tools.folder)) == 0:
        return None
    return library.aclGetRecentErrMsg().decode()


@pytest.mark.parametrize("soc", ["Ascend310", "Ascend310P3", "Ascend910A"])
def test_a_classifier_is_a_matrix_product(tools, soc):
    g = Graph()
    x = g.Flatten(g.GlobalAveragePool(g.conv(g.input(1, 16, 4, 4), 16, 64)))
    run = tools.check(
        g.model(g.Gemm(x, g.weight(64, 10))), g.inputs, Setting(soc, "force_fp16", "ge")
    )
    assert run.operators("MatMulV2") and not run.operators("FullyConnection")


def channel_sum():
    g = Graph()
    x = g.Abs(g.conv(g.input(1, 16, 6, 6), 16, 64))
    return g.model(g.Sqrt(g.ReduceSum(x, g.ints(1)))), g.inputs


def pixel_mean_of_nhwc():
    g = Graph()
    x = g.Transpose(g.conv(g.input(1, 16, 14, 14), 16, 64), perm=[0, 2, 3, 1])
    gate = g.Transpose(g.Sigmoid(g.ReduceMean(x, axes=[1, 2])), perm=[0, 3, 1, 2])
    return g.model(g.conv(gate, 64, 16, 1)), g.inputs


def reduction_of(tools, model):
    found = requests(tools, model, *HALF_910B.flags, "--backend=ge")
    return next((r, op) for r in found for op in members(r) if op["type"].startswith("Reduce"))


@pytest.mark.parametrize(
    ("network", "stored", "origin"),
    [(channel_sum, [1, 4], [1]), (pixel_mean_of_nhwc, [2, 3], [1, 2])],
)
@loads_host_device
def test_a_fused_reduction_names_the_axes_of_its_storage(tools, network, stored, origin):
    tools.check(*network(), HALF_910B)
    request, op = reduction_of(tools, network()[0])
    assert op["attr_desc"][0] == attribute(op, "axes")["value"] == stored
    (path := tools.fresh("request.json")).write_text(json.dumps(request))
    assert f"axes = {origin}" in tools.ok("tbe-translate", "--import-op-json", path)
    attribute(op, "axes")["value"] = origin
    assert "of the stored shape" in op_compiler_error(tools, request)


def test_float32_is_tiled_by_16_and_its_hidden_kernels_are_counted(tools):
    g = Graph()
    model = g.model(g.Relu(g.conv(g.input(1, 32, 8, 8), 32, 32)))
    (conv,) = tools.check(model, g.inputs, GE_FP32).operators("Conv2D")
    assert [port["shape"][-1] for port in conv["input_desc"][:2]] == [16, 16]
    assert tools.plan(model, *GE_FP32.flags)["summary"]["hidden_kernels"] == 3
    assert tools.plan(model, *HALF_910B.flags)["summary"]["hidden_kernels"] == 0
    assert groups(tools, model, *GE_FP32.flags) == []


@pytest.mark.parametrize("sum_is_last", [False, True])
def test_a_sum_is_joined_in_place_only_as_the_last_part(tools, sum_is_last):
    g = Graph()
    soft = g.Softmax(g.input(1, 64))
    total = g.Relu(g.Neg(g.ReduceSum(g.Mul(g.input(4, 64), soft), g.ints(0))))
    parts = (
        [soft, total]
        if sum_is_last
        else [g.ReduceSum(g.Mul(g.input(4, 64), soft), g.ints(0)), soft]
    )
    model = g.model(g.Softmax(g.Concat(*parts, axis=1)))
    setting = Setting("Ascend310P3", "must_keep_origin_dtype")
    run = tools.check(model, g.inputs, setting, "--launch-route=single-op")
    assert bool(run.operators("ConcatD")) != sum_is_last


@pytest.mark.parametrize("setting", [GE_FP16, HALF_310B], ids=str)
@pytest.mark.parametrize("op_type", ["Gelu", "Erf", "Exp", "Sigmoid"])
@loads_host_device
def test_only_listed_operators_follow_a_product(tools, setting, op_type):
    g = Graph(opset=20)
    model = g.model(getattr(g, op_type)(g.MatMul(g.input(32, 32), g.weight(32, 32))))
    tools.check(model, g.inputs, setting)
    found = [
        r for r in requests(tools, model, *setting.flags) if members(r)[0]["type"] == "MatMulV2"
    ]
    assert len(found) == (op_type == "Sigmoid")
    for request in found:
        members(request)[1]["type"] = "Erf"
        assert "may not follow a matrix product" in op_compiler_error(tools, request)


def choice(g):
    x = g.input(4, 16)
    return g.Where(g.Less(x, g.Neg(x)), x, g.Abs(x))


def bits(g):
    x = g.input(4, 16, dtype=np.int32, high=99)
    return g.BitwiseOr(g.Abs(x), g.input(4, 16, dtype=np.int32, high=99))


def widened(g):
    return g.Abs(g.Cast(g.input(4, 16, dtype=np.int64, high=99), to=TensorProto.INT32))


@pytest.mark.parametrize("build", [choice, bits, widened])
@loads_host_device
def test_vector_groups_name_the_dynamic_implementations(tools, build):
    g = Graph(opset=18)
    model = g.model(build(g))
    (request,) = requests(tools, model, *GE_FP32.flags)
    for op in members(request):
        assert op["is_dynamic_impl"] and op["op_impl_mode"] == "high_precision"
        op["is_dynamic_impl"] = False
    assert "static compute function" in op_compiler_error(tools, request)
    tools.check(model, g.inputs, Setting("Ascend310", "must_keep_origin_dtype"))


@pytest.mark.parametrize("op_type", ["IsNaN", "IsInf"])
def test_what_has_no_compute_function_is_in_no_group(tools, op_type):
    g = Graph()
    model = g.model(g.Not(getattr(g, op_type)(g.Neg(g.input(4, 16)))))
    assert groups(tools, model, *GE_FP32.flags) == []
    assert {r["rule"] for r in tools.plan(model, *GE_FP32.flags)["refusals"]} == {"op-compiler"}


@loads_host_device
def test_each_read_by_a_slice_has_its_data_node(tools):
    g = Graph()
    model = g.model(g.conv(g.Relu(g.conv(g.input(1, 16, 32, 32), 16, 16)), 16, 16))
    flags = [f"--platform-config={small_l1(tools)}", "--buffer-optimize=l1_optimize"]
    tools.check(model, g.inputs, GE_FP16, *flags)
    (request,) = requests(tools, model, *GE_FP16.flags, *flags)
    reads = [port["name"] for op in members(request) for port in op["input_desc"]]
    data = [op["name"] for op in request["op_list"] if op["type"] == "Data"]
    assert len(members(request)) > 3 and all(data.count(x) == reads.count(x) for x in data)
    members(request)[3]["input_desc"][1]["name"] = members(request)[0]["input_desc"][1]["name"]
    assert "1 Data node(s) for 2 read(s)" in op_compiler_error(tools, request)


@loads_host_device
def test_constant_axes_are_a_parameter_of_the_kernel(tools):
    g = Graph()
    model = g.model(g.ReduceMax(g.Abs(g.input(4, 16)), axes=[1]))
    assert [
        "fusion_op_name" in kernel for kernel in tools.check(model, g.inputs, GE_FP32).trace
    ] == [True]
    (request,) = requests(tools, model, *GE_FP32.flags)
    assert op_compiler_error(tools, request) is None
    facts = json.loads((tools.folder / f"{request['fusion_op_name']}.json").read_text())
    assert len(facts["parameters"]) == 3


@pytest.mark.parametrize("pad", [0, 1])
def test_a_padded_average_stays_out_of_l1_groups(tools, pad):
    g = Graph()
    x = g.conv(g.input(1, 16, 16, 16), 16, 16)
    model = g.model(g.AveragePool(x, kernel_shape=[3, 3], pads=[pad] * 4))
    found = groups(tools, model, *GE_FP16.flags, "--buffer-optimize=l1_optimize")
    assert (["Conv2D", "AvgPoolV2"] in found) == (pad == 0)


@pytest.mark.parametrize("setting", [HALF_910B, HALF_310B], ids=str)
def test_an_epilogue_is_a_fixpipe_node(tools, setting):
    g = Graph()
    model = g.model(g.conv(g.Relu(g.conv(g.input(1, 16, 8, 8), 16, 16)), 16, 16))
    (fix_pipe,) = tools.check(model, g.inputs, setting).operators("FixPipe")
    assert fix_pipe["attr_desc"] == [["Relu"], ["pre_act"], ""]
    assert [port["shape"] == "NULL" for port in fix_pipe["input_desc"]] == [False] + [True] * 9


@pytest.mark.parametrize("is_weight", [True, False])
def test_a_grouped_filter_is_given_as_a_constant(tools, is_weight):
    g = Graph()
    x = g.input(1, 32, 6, 6)
    model = g.model(g.Conv(x, (g.weight if is_weight else g.input)(32, 1, 3, 3), group=32))
    (conv,) = tools.check(model, g.inputs, GE_FP16, "--launch-route=single-op").operators("Conv2D")
    assert conv["input_desc"][1].get("placement") == ("constant" if is_weight else None)


def test_what_follows_from_a_dim_is_no_constant(tools):
    g = Graph()
    model = g.model(g.Slice(g.input(5, 8), g.ints(1), g.ints(-1), g.ints(0)))
    (cut,) = tools.check(model, g.inputs, GE_FP32, "--input-shape=x0:2~9,8").operators(
        "StridedSlice"
    )
    assert [port.get("placement") for port in cut["input_desc"]] == [
        None,
        "constant",
        "host",
        "constant",
    ]


def test_a_bilinear_resize_states_its_type(tools):
    g = Graph()
    model = g.model(g.Resize(g.input(1, 16, 4, 4), "", g.constant([1, 1, 2, 2]), mode="linear"))
    (resize,) = tools.check(model, g.inputs, GE_FP16).operators("ResizeBilinearV2")
    assert attribute(resize, "dtype")["value"] == 1


def test_the_bias_of_bfloat16_factors_is_float32(tools):
    g = Graph(opset=22)
    factors = [g.input(16, 32), g.weight(32, 16), g.weight(16)]
    narrow = g.Gemm(*(g.Cast(x, to=TensorProto.BFLOAT16) for x in factors))
    run = tools.run(g.model(g.Cast(narrow, to=TensorProto.FLOAT)), g.inputs, *GE_FP32.flags)
    (product,) = run.operators("MatMulV2")
    assert [port["data_type"] for port in product["input_desc"]] == ["bfloat16"] * 2 + ["float32"]
    weight, bias = map(numpy_helper.to_array, g.constants)
    np.testing.assert_allclose(run.outputs[0], g.inputs[0] @ weight + bias, atol=0.06)


def engine_of(tools, g, output, op_type, setting=GE_FP32):
    launches = tools.plan(g.model(output), *setting.flags)["launches"]
    return next(launch["engine"] for launch in launches if op_type in launch["operators"])


def test_what_a_kernels_own_check_declines_runs_on_the_ai_cpu(tools):
    for source, to, engine in [
        (np.float32, TensorProto.INT8, "ai_cpu"),
        (np.float32, TensorProto.INT16, "ai_cpu"),
        (np.int16, TensorProto.FLOAT, "ai_cpu"),
        (np.float32, TensorProto.INT32, "ai_core"),
    ]:
        g = Graph()
        assert engine_of(tools, g, g.Cast(g.input(4, dtype=source), to=to), "Cast") == engine
    for axis, engine in [(0, "ai_cpu"), (1, "ai_core")]:
        g = Graph()
        gather = g.GatherElements(g.input(1024, 1024), g.input(1024, 16, dtype=np.int64), axis=axis)
        assert engine_of(tools, g, gather, "GatherElements") == engine


def test_top_k_is_known_to_the_ai_cpu(tools):
    g = Graph()
    top = g.TopK(g.input(4, 16), g.ints(3))
    g.nodes[-1].output.append("indices")
    flags = ["--soc-version=Ascend910A", "-o", tools.fresh("out")]
    remark = tools.call("tbe-compile", tools.save(g.model(top)), *flags).stderr
    assert "AI CPU" in remark and "no AI CPU kernel" not in remark


@pytest.mark.parametrize("setting", DEFAULTS, ids=str)
def test_groups_with_dynamic_shapes_count_as_their_members(tools, setting):
    g = Graph()
    model = g.model(g.Softmax(g.Tanh(g.Neg(g.Softmax(g.input(5, 8))))))
    flags = [*setting.flags, "--backend=ge", "--input-shape=x0:-1,8"]
    summary = tools.plan(model, *flags)["summary"]
    assert summary["kernels"] == len(tools.run(model, g.inputs, *flags).trace) == 4
    assert summary["arena_bytes"] >= summary["assumed_dim"] * 8 * 4
    assert tools.plan(model, *setting.flags)["summary"]["assumed_dim"] is None


def test_the_ge_baseline_merges_a_transpose_into_a_trans_data(tools):
    g = Graph()
    model = g.model(g.conv(g.Transpose(g.input(1, 8, 8, 24), perm=[0, 3, 1, 2]), 24, 24))
    run = tools.check(model, g.inputs, GE_FP16, "--format-strategy=ge")
    assert not run.operators("Transpose") and len(run.operators("TransData")) == 2
