"""The kernels that we generate, run from their source on the host device."""

import networks
import numpy as np
import pytest
from decoders import SPELLINGS, Decoder
from harness import DEFAULTS, Graph, reference
from onnx import TensorProto
from vector_graphs import VectorGraph

GENERATED = "--launch-route=generated"
CHIPS = ["Ascend310B4", "Ascend310P3", "Ascend910A", "Ascend910B2"]
CORES = {"Ascend310B4": 1, "Ascend310P3": 8, "Ascend910A": 32, "Ascend910B2": 48}


def run_as_one(tools, g, outputs, soc, *flags, tolerance=2e-6):
    """Checks that the graph is one kernel, and each element against onnxruntime."""
    model = g.model(*outputs)
    run = tools.run(model, g.inputs, f"--soc-version={soc}", GENERATED, *flags)
    assert [line["route"] for line in run.trace] == ["generated"]
    for actual, expected in zip(run.outputs, reference(model, g.inputs), strict=True):
        np.testing.assert_allclose(actual, expected, rtol=tolerance, atol=tolerance)
    return run


@pytest.mark.parametrize("setting", DEFAULTS, ids=str)
@pytest.mark.parametrize("name", networks.SAMPLES)
def test_samples_match_onnxruntime(tools, test_data, name, setting):
    model, inputs = test_data / f"samples/onnx/{name}.onnx", networks.SAMPLES[name]()
    shapes = [f"--input-shape={networks.SHAPES[name]}"] if name in networks.SHAPES else []
    folder, report = tools.compile(model, *setting.flags, *shapes)
    run = tools.run(folder, inputs, GENERATED)
    # One step of an int8 is more than float32's tolerance.
    (DEFAULTS[0] if "qdq" in name else setting).check(run.outputs, reference(model, inputs))
    assert len(run.trace) == report["summary"]["launches_with_generated"]
    assert "binary" not in {line["route"] for line in run.trace}


def test_yunet_takes_few_launches(tools, test_data):
    model = test_data / "samples/onnx/yunet_s_640.onnx"
    summary = tools.plan(model, "--soc-version=Ascend310B4")["summary"]
    assert summary["launches_with_generated"] <= 91 and summary["kernels"] <= 76


@pytest.mark.parametrize("setting", DEFAULTS, ids=str)
@pytest.mark.parametrize("shape", ["1~8,3,48,32~320", "-1,3,48,-1"])
def test_a_range_costs_no_vector_fusion(tools, test_data, setting, shape):
    model = test_data / "samples/onnx/ppocr_cls_mobilenet.onnx"
    static = tools.plan(model, *setting.flags, "--input-shape=x:1,3,48,192")["summary"]
    folder, report = tools.compile(model, *setting.flags, f"--input-shape=x:{shape}")
    assert report["summary"]["kernels"] <= 1.1 * static["launches_with_generated"]
    for sizes in [(1, 3, 48, 32), (5, 3, 48, 131)]:
        inputs = [networks.uniform(-1, 1, *sizes)]
        run = tools.run(folder, inputs, GENERATED)
        setting.check(run.outputs, reference(model, inputs))
        assert len(run.trace) == report["summary"]["kernels"]


@pytest.mark.parametrize("soc", ["Ascend310P3", "Ascend910B2"])
@pytest.mark.parametrize("spelling", SPELLINGS)
def test_a_decoder_prepares_its_heads_in_one_kernel(tools, spelling, soc):
    decoder, flags = Decoder(spelling, "qwen3"), [f"--soc-version={soc}", "--kv-cache=40"]
    folder, report = tools.compile(decoder.model(), *flags)
    ids = networks.tokens(96, 1, 19)
    tokens, logits, trace = tools.generate(folder, ids, 4, GENERATED)
    expected = decoder.logits([*ids[0], *tokens[:-1]])[18:]
    assert np.linalg.norm(logits - expected) < 0.01 * np.linalg.norm(expected)
    first, step = (report["entries"][x]["launches_with_generated"] for x in ("prefill", "decode"))
    assert len(trace) == first + 3 * step
    longer = tools.plan(Decoder(spelling, "qwen3", 3).model(), *flags)["entries"]["decode"]
    assert longer["launches_with_generated"] - step <= {"Ascend910B2": 9, "Ascend310P3": 10}[soc]


UNARY = ["Sigmoid", "Tanh", "Erf", "Gelu", "Softplus", "Mish", "Elu", "HardSwish", "HardSigmoid"]
UNARY += ["LeakyRelu", "Abs", "Sign", "Floor", "Ceil", "Round", "Reciprocal", "Exp"]


@pytest.mark.parametrize("op_type", UNARY)
def test_functions_are_accurate_at_every_size(tools, op_type):
    g = Graph(opset=20)
    sizes = np.concatenate([np.logspace(-20, 20, 400), np.arange(1, 2400) / 200])
    x = g.input(2 * sizes.size)
    g.inputs[0] = np.concatenate([sizes, -sizes]).astype(np.float32)
    y = getattr(g, op_type)(g.Neg(x))
    run = run_as_one(tools, g, [y], "Ascend310P3")
    if op_type in ("Tanh", "Erf"):
        tiny = np.abs(g.inputs[0]) < 1e-4
        slope = -1 if op_type == "Tanh" else -2 / np.sqrt(np.pi)
        np.testing.assert_allclose(run.outputs[0][tiny], slope * g.inputs[0][tiny], rtol=1e-6)


@pytest.mark.parametrize("soc", CHIPS)
@pytest.mark.parametrize("shape", [(1, 40), (37, 100), (300, 768), (3, 20001)], ids=str)
def test_a_spelled_softmax_is_one_kernel(tools, soc, shape):
    g = Graph(opset=18)
    x, mask = g.input(*shape, low=-30, high=30), g.input(1, shape[1])
    g.inputs[1] = np.where(g.inputs[1] > 0, 0, -1e9).astype(np.float32)
    x = g.Add(x, mask)
    powers = g.Exp(g.Sub(x, g.ReduceMax(x, g.ints(1))))
    run_as_one(tools, g, [g.Div(powers, g.ReduceSum(powers, g.ints(1)))], soc)


@pytest.mark.parametrize("soc", CHIPS)
@pytest.mark.parametrize("axes", [(3,), (1,), (2, 3), (1, 2, 3)], ids=str)
def test_a_norm_over_any_axes_is_one_kernel(tools, soc, axes):
    g = Graph(opset=18)
    x = g.Relu(g.input(2, 24, 9, 40))
    centred = g.Sub(x, g.ReduceMean(x, g.ints(*axes)))
    variance = g.ReduceMean(g.Pow(centred, g.constant(2)), g.ints(*axes))
    y = g.Div(centred, g.Sqrt(g.Add(variance, g.constant(1e-5))))
    run_as_one(tools, g, [g.Mul(y, g.weight(24, 1, 1))], soc, tolerance=1e-5)


@pytest.mark.parametrize("soc", CHIPS)
def test_float16_is_computed_in_float32_inside(tools, soc):
    g = Graph(opset=18)
    x = g.input(4, 64, dtype=np.float16, low=200, high=900)
    y = g.Sqrt(g.ReduceMean(g.Mul(x, x), g.ints(0)))
    flags = [f"--soc-version={soc}", "--precision-mode=force_fp16", GENERATED]
    (actual,) = tools.run(g.model(y), g.inputs, *flags).outputs
    squares = g.inputs[0].astype(np.float32) ** 2
    np.testing.assert_allclose(actual[0], np.sqrt(squares.mean(0)), rtol=1e-3)


def test_an_overflow_in_a_kernel_names_its_node(tools):
    g = Graph()
    model = g.model(g.conv(g.Exp(g.input(1, 3, 8, 8, low=20, high=21), name="large"), 3, 16))
    message = tools.refused("tbe-run", tools.save(model), *tools.input_flags(g.inputs), GENERATED)
    assert "float16 overflow at 'large" in message


def test_bfloat16_and_bytes(tools):
    g = Graph()
    x = g.Cast(g.input(5, 77, dtype=np.uint8, low=0, high=255), to=TensorProto.FLOAT)
    y = g.Cast(g.Cast(g.Mul(x, g.constant(0.37)), to=TensorProto.BFLOAT16), to=TensorProto.FLOAT)
    run_as_one(tools, g, [y, g.Greater(y, g.constant(40))], "Ascend910B2", tolerance=0)


@pytest.mark.parametrize("soc", ["Ascend310P3", "Ascend910B2"])
@pytest.mark.parametrize("element", [TensorProto.INT8, TensorProto.UINT8])
def test_a_cast_to_bytes_truncates_and_wraps(tools, soc, element):
    g = Graph()
    x = g.input(9, 500, low=-700, high=700)
    run_as_one(tools, g, [g.Cast(g.Neg(x), to=element)], soc, tolerance=0)


@pytest.mark.parametrize("soc", CHIPS)
@pytest.mark.parametrize("dtype", [np.float32, np.float16])
@pytest.mark.parametrize(
    "shapes",
    [
        [(524_301,), (524_301,)],
        [(129, 4100), (4100,)],
        [(5300, 100), (5300, 1)],
        [(3, 40, 67, 67), (1, 40, 1, 1)],
        [(2, 12, 150, 150), (2, 1, 150, 150)],
    ],
    ids=str,
)
def test_large_tensors_move_once_on_every_core(tools, soc, shapes, dtype):
    g = Graph()
    x, y = (g.input(*shape, dtype=dtype) for shape in shapes)
    result = g.Sigmoid(g.Mul(g.Add(x, y), y))
    if (soc, dtype) == ("Ascend910A", np.float16) and shapes[0][-1] % 1000 == 100:
        # It can neither gather nor copy part of a block, so the group stays CANN's.
        launches = tools.plan(g.model(result), f"--soc-version={soc}")["launches"]
        assert [launch["backend"] for launch in launches] == ["ge"]
        return
    run = run_as_one(tools, g, [result], soc, tolerance=2e-3)
    (line,) = run.trace
    operands = sum(array.nbytes for array in [*g.inputs, *run.outputs])
    assert operands <= line["bytes_read"] + line["bytes_written"] <= 1.05 * operands
    assert line["cores"] == CORES[soc]


@pytest.mark.parametrize("soc", ["Ascend310P3", "Ascend910B2"])
@pytest.mark.parametrize("rows", [0, 1, 700])
def test_an_unbounded_dim_is_an_argument(tools, soc, rows):
    g = Graph(opset=18)
    x = g.input(rows, 33)
    model = g.model(g.Softmax(g.Tanh(x)))
    model.graph.input[0].type.tensor_type.shape.dim[0].dim_param = "rows"
    folder, report = tools.compile(model, f"--soc-version={soc}", "--input-shape=x0:-1,33")
    (actual,) = tools.run(folder, g.inputs, GENERATED).outputs
    np.testing.assert_allclose(actual, reference(model, g.inputs)[0], atol=1e-6)
    assert report["summary"]["kernels"] == 1


def test_layers_share_a_source_without_the_models_names(tools):
    g = Graph()
    x = g.input(64, 64, name="*/ evil\n#error")
    for _ in range(3):
        x = g.MatMul(g.Tanh(g.Neg(x, name=f"a\\\n#error {len(g.nodes)}")), g.weight(64, 64))
    folder, report = tools.compile(g.model(x), "--soc-version=Ascend910B2")
    assert [launch["backend"] for launch in report["launches"]].count("ascendc") == 3
    (source,) = folder.glob("kernel_meta/*.cpp")
    assert "error" not in source.read_text()


@pytest.mark.parametrize(
    ("soc", "shape", "reason"),
    [("Ascend310P3", (1, 3), "less than 32 bytes"), ("Ascend910A", (40, 64), "has no Gather")],
)
def test_what_cannot_be_generated_has_a_reason(tools, soc, shape, reason):
    g = Graph()
    x = g.Tanh(g.input(*shape))
    model = g.model(g.Transpose(x) if shape[0] > 1 else g.Softmax(x))
    (refusal,) = tools.plan(model, f"--soc-version={soc}")["refusals"]
    assert "as a generated kernel" in refusal["reason"] and reason in refusal["reason"]
    assert tools.plan(model, "--soc-version=Ascend910B2")["refusals"] == []


@pytest.mark.parametrize("seed", range(60))
def test_random_vector_graphs(tools, seed):
    assert VectorGraph(seed).find_fault(tools) is None
