"""The calls that we export are those that CANN's operators take."""

import json
import re

import numpy as np
import pytest
from harness import Graph, Tools

STORES = {"Ascend310P3": "ascend310p", "Ascend310B4": "ascend310b", "Ascend910B2": "ascend910b"}


def one_of_each():
    g = Graph(opset=20)
    x, matrix = g.input(1, 16, 8, 8), g.input(16, 32)
    whole = g.input(16, 32, dtype=np.int32)
    image, window = g.conv(x, 16, 16), {"kernel_shape": [2, 2]}
    unary = ["Abs", "Elu", "Erf", "Exp", "Gelu", "HardSigmoid", "HardSwish", "IsInf", "IsNaN"]
    unary += ["LeakyRelu", "Log", "LogSoftmax", "Round", "Softmax", "Transpose", "ArgMax", "ArgMin"]
    unary += ["ReduceSum", "ReduceMean", "ReduceMax", "ReduceMin", "ReduceProd"]
    outputs = [getattr(g, op_type)(matrix) for op_type in unary]
    outputs += [
        g.Relu(g.ReduceSum(g.Abs(g.Neg(matrix)), g.ints(1))),
        g.conv(g.GlobalAveragePool(image), 16, 16, 1),
        g.conv(g.Slice(image, g.ints(1), g.ints(5), g.ints(2)), 16, 16),
        g.MaxPool(image, **window),
        g.AveragePool(image, **window),
        g.ConvTranspose(image, g.weight(16, 16, 2, 2)),
        g.Resize(image, "", g.constant([1, 1, 2, 2])),
        g.Resize(image, "", g.constant([1, 1, 2, 2]), mode="linear"),
        g.LRN(x, size=3),
        g.MatMul(x, x),
        g.MatMul(matrix, g.weight(32, 5)),
        g.LayerNormalization(matrix, g.weight(32)),
        g.Concat(matrix, matrix, axis=1),
        g.Slice(matrix, g.ints(1), g.ints(5)),
        g.Pad(matrix, g.ints(1, 1, 1, 1)),
        g.Pad(matrix, g.ints(1, 1, 1, 1), mode="edge"),
        g.Expand(matrix, g.ints(2, 1, 1)),
        g.Gather(matrix, whole),
        g.GatherElements(matrix, whole),
        g.ScatterElements(matrix, whole, matrix),
        g.CumSum(matrix, g.constant(0, np.int64)),
        g.Div(whole, whole),
        g.TopK(matrix, g.ints(3), axis=0),
    ]
    g.nodes[-1].output.append("indices")
    return g.model(*outputs)


def exported(tools, model, soc, *flags):
    graph, launches = tools.fresh("graph.mlir"), tools.fresh("launches.mlir")
    tools.ok("tbe-translate", "--import-onnx", tools.save(model), "-o", graph, *flags)
    pipeline = (
        f"--tbe-pipeline=soc-version={soc} backend=ge precision-mode=force_fp16 to-llvm=false"
    )
    tools.ok("tbe-opt", graph, pipeline, "-o", launches)
    requests = json.loads(tools.ok("tbe-translate", "--export-op-json", launches))
    return [[op for op in request["op_list"] if op["type"] != "Data"] for request in requests]


@pytest.fixture(scope="module")
def kernels(tmp_path_factory):
    tools = Tools(tmp_path_factory.mktemp("calls"))
    return {soc: exported(tools, one_of_each(), soc) for soc in STORES}


@pytest.fixture
def calls(kernels):
    return {op["type"]: op for kernel in kernels["Ascend910B2"] for op in kernel}


def test_attributes_are_at_the_places_that_python_reads(calls):
    assert calls["GatherV2"]["attr_desc"] == [0, True]
    assert calls["ConcatD"]["attr_desc"] == [1]
    assert calls["Elu"]["attr_desc"] == [1, 1, 1]
    assert calls["ReduceMeanD"]["attr_desc"] == [[2, 3], True, False]


def test_outputs_are_also_given_as_python_takes_them(calls):
    outputs = calls["TopKV2"]["output_data_desc"]
    assert [(y["dtype"], y["shape"]) for y in outputs] == [("float16", [32, 3]), ("int32", [32, 3])]


def test_an_axis_is_a_scalar(calls):
    for op_type in ("GatherV2", "Cumsum", "ArgMaxV2", "ArgMin"):
        assert calls[op_type]["input_desc"][-1]["ori_shape"] == []


def test_integers_do_not_launch_the_division_that_rounds_down(calls):
    assert "TruncateDiv" in calls and "Div" not in calls


def test_one_member_without_a_static_implementation_decides_for_its_group(kernels, calls):
    [group] = [k for k in kernels["Ascend910B2"] if len(k) > 1 and k[-2]["type"] == "ReduceSum"]
    assert all(op["module_name"].startswith("impl.dynamic.") for op in group)
    assert calls["Conv2D"]["module_name"] == "impl.conv2d"


DECLINED = {
    "StridedSlice": lambda g, x: g.Slice(x, *map(g.ints, (-1, -99, 0, -1))),
    "ScatterElements": lambda g, x: g.ScatterElements(x, g.input(4, dtype=np.int32), x),
}


@pytest.mark.parametrize("op_type", DECLINED)
def test_what_an_ai_core_kernel_declines_runs_on_the_ai_cpu(tools, op_type):
    model = tools.save((g := Graph()).model(DECLINED[op_type](g, g.input(4))))
    result = tools.call("tbe-run", model, "--soc-version=Ascend910B2")
    assert f"no AI Core kernel of {op_type}" in result.stderr


@pytest.mark.parametrize("soc", STORES)
def test_calls_fit_the_operator_store(test_data, kernels, soc):
    store = json.loads((test_data / f"cann/ops_info/aic-{STORES[soc]}-ops-info.json").read_text())
    known = [op for kernel in kernels[soc] for op in kernel if op["type"] in store]
    assert len({op["type"] for op in known}) > 35
    for op in known:
        entry = store[op["type"]]
        names = [attribute["name"] for attribute in op.get("attr_info_desc", [])]
        count = len(op.get("attr_desc", []))
        assert names[:count] == entry.get("attr", {}).get("list", "").split(",")[:count]
        if "opInterface" in entry:
            assert op["func_name"] == entry["opInterface"]["value"]
        ports = {x.get("dyn_index", index) for index, x in enumerate(op["input_desc"])}
        assert {f"input{port}" for port in ports} == {k for k in entry if k.startswith("input")}
        for index, x in enumerate(op["input_desc"]):
            listed = entry[f"input{x.get('dyn_index', index)}"].get("dtype")
            if listed and "const_value" in x:
                assert re.sub("^float32$", "float", x["data_type"]) in listed.split(",")
