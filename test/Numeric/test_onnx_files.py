"""The ways in which ONNX files hold a graph."""

import os
import tempfile

import numpy as np
import onnx
import pytest
from harness import FP32, Graph, reference
from onnx import helper


def small():
    g = Graph()
    return g, g.model(g.Relu(g.Add(g.MatMul(g.input(2, 100), g.weight(100, 50)), g.weight(50))))


def save_external(model, folder):
    folder.mkdir()
    onnx.save(
        model, folder / "m.onnx", save_as_external_data=True, location="w.bin", size_threshold=0
    )
    return folder / "m.onnx"


def test_external_data(tools):
    g, model = small()
    tools.check(save_external(model, tools.fresh("model")), g.inputs, FP32)


@pytest.mark.parametrize("way", ["parent", "absolute", "link", "short", "missing"])
def test_external_data_must_be_whole_and_inside_the_folder(tools, way):
    path = save_external(small()[1], tools.fresh("model"))
    inside, outside = path.parent / "w.bin", path.parent.parent / "w.bin"
    inside.rename(outside)
    model = onnx.load(path, load_external_data=False)
    if way == "link":
        inside.symlink_to(outside)
    if way == "short":
        inside.write_bytes(outside.read_bytes()[:1000])
    for tensor in model.graph.initializer:
        tensor.external_data[0].value = {"parent": "../w.bin", "absolute": str(outside)}.get(
            way, "w.bin"
        )
    path.write_bytes(model.SerializeToString())
    cause = {"short": "cut short", "missing": "cannot be read"}.get(
        way, "inside the model's folder"
    )
    assert cause in tools.refused("tbe-run", path)


def large(name_length=1):
    """Its weight is large enough to be read in place, at an offset that the name decides."""
    g = Graph()
    return g, g.model(g.MatMul(g.input(2, 200), g.weight(200, 100), name="n" * name_length))


@pytest.mark.parametrize("name_length", [1, 2])
@pytest.mark.parametrize("form", ["raw", "floats", "node"])
def test_large_weights(tools, form, name_length):
    g, model = large(name_length)
    [weight] = model.graph.initializer
    if form == "floats":
        weight.float_data.extend(onnx.numpy_helper.to_array(weight).flat)
        weight.ClearField("raw_data")
    if form == "node":
        model.graph.node.insert(0, helper.make_node("Constant", [], [weight.name], value=weight))
        model.graph.ClearField("initializer")
    tools.check(model, g.inputs, FP32)


def test_large_weights_that_are_cut_short(tools):
    model = large()[1]
    whole = (path := tools.save(model)).read_bytes()
    for kept in 70_000, len(whole) - 100:
        path.write_bytes(whole[:kept])
        assert "truncated or damaged" in tools.refused("tbe-run", path)
    model.graph.initializer[0].raw_data = bytes(70_000)
    message = "has 70000 bytes of data, but its shape needs 80000"
    assert message in tools.refused("tbe-run", tools.save(model))


def test_a_file_without_a_name(tools):
    with tempfile.TemporaryFile() as file:
        file.write(large()[1].SerializeToString())
        file.flush()
        tools.ok("tbe-run", f"/proc/{os.getpid()}/fd/{file.fileno()}")


def test_nodes_out_of_order_and_initializers_that_are_inputs(tools):
    g, model = small()
    expected = reference(model, g.inputs)
    model.graph.node.reverse()
    model.graph.input.append(helper.make_tensor_value_info("c1", onnx.TensorProto.FLOAT, [50]))
    model.opset_import.append(helper.make_opsetid("org.unused", 3))
    FP32.check(tools.run(model, g.inputs, *FP32.flags).outputs, expected)


def test_a_cycle_is_refused(tools):
    model = small()[1]
    model.graph.node[0].input[0] = model.graph.node[2].output[0]
    assert "the graph has a cycle through" in tools.refused("tbe-run", tools.save(model))


def with_functions(callee):
    text = f"""
        <ir_version: 10, opset_import: ["" : 17, "local" : 1]>
        g (float[2, 3] x) => (float[2, 3] y) {{
          t = local.Outer(x)
          y = local.Leak <slope: float = 0.5> (t)
        }}
        <domain: "local", opset_import: ["" : 17, "local" : 1]>
        Outer (a) => (b) {{ t = Neg(a)  b = local.{callee}(t) }}
        <domain: "local", opset_import: ["" : 17]>
        Leak <slope: float = 0.25> (a) => (b) {{ b = LeakyRelu <alpha: float = @slope> (a) }}
    """
    return onnx.parser.parse_model(text)


def test_local_functions(tools):
    x = np.float32([[1, -2, 3], [-4, 5, -6]])
    (y,) = tools.run(with_functions("Leak"), [x]).outputs
    assert y.tolist() == [[-0.125, 2, -0.375], [4, -0.625, 6]]
    assert "calls itself" in tools.refused("tbe-run", tools.save(with_functions("Outer")))


def test_only_a_run_takes_an_input_as_a_constant(tools):
    g = Graph()
    model = g.model(g.ReduceSum(g.input(2, 6), g.Neg(g.input(1, dtype=np.int64))))
    tools.check(model, [g.inputs[0], np.int64([-1])], FP32)
    assert "must be a small constant" in tools.refused(
        "tbe-compile", tools.save(model), "-o", tools.fresh("out")
    )
