"""Recurrent layers and control flow, with default flags and against onnxruntime."""

import numpy as np
import onnx.parser
import pytest
from harness import DEFAULTS, FP32, Graph, reference

GATES = {"RNN": 1, "GRU": 3, "LSTM": 4}
HIDDEN = 12


def layer(g, op_type, x, width, direction="forward", extra=(), **attributes):
    sides, rows = 1 + (direction == "bidirectional"), GATES[op_type] * HIDDEN
    shapes = [(sides, rows, width), (sides, rows, HIDDEN), (sides, 2 * rows)]
    weights = [g.weight(*shape, low=-0.4, high=0.4) for shape in shapes]
    y = getattr(g, op_type)(
        x, *weights, *extra, hidden_size=HIDDEN, direction=direction, **attributes
    )
    states = [f"{y}_{name}" for name in "hc"[: 1 + (op_type == "LSTM")]]
    g.nodes[-1].output.extend(states)
    return [y, *states]


@pytest.mark.parametrize("setting", DEFAULTS, ids=str)
@pytest.mark.parametrize("op_type", GATES)
def test_both_directions_with_lengths_and_a_state(tools, op_type, setting):
    g = Graph()
    x, lengths = g.input(7, 4, 5), g.input(4, dtype=np.int32)
    g.inputs[1] = np.array([7, 1, 4, 0], np.int32)
    extra = [lengths, g.input(2, 4, HIDDEN)]
    if op_type == "LSTM":
        extra += [g.input(2, 4, HIDDEN), g.weight(2, 3 * HIDDEN)]
    tools.check(g.model(*layer(g, op_type, x, 5, "bidirectional", extra)), g.inputs, setting)


@pytest.mark.parametrize(
    ("op_type", "attributes"),
    [
        ("GRU", {"linear_before_reset": 1}),
        ("GRU", {"direction": "reverse", "clip": 0.3}),
        ("LSTM", {"input_forget": 1}),
        ("LSTM", {"clip": 0.3}),
        (
            "LSTM",
            {
                "activations": ["HardSigmoid", "LeakyRelu", "Softsign"],
                "activation_alpha": [0.3, 0.1],
                "activation_beta": [0.4],
            },
        ),
        ("RNN", {"activations": ["Relu"]}),
    ],
)
def test_attributes(tools, op_type, attributes):
    g = Graph()
    tools.check(g.model(*layer(g, op_type, g.input(40, 2, 5), 5, **attributes)), g.inputs, FP32)


@pytest.mark.parametrize("setting", DEFAULTS, ids=str)
def test_a_text_recogniser_takes_lines_of_any_width_in_its_range(tools, setting):
    g = Graph()
    x = g.input(2, 1, 4, 24)
    g.ports[0].type.tensor_type.shape.dim[3].dim_param = "width"
    features = g.MaxPool(g.Relu(g.conv(x, 1, 16)), kernel_shape=[4, 2], strides=[4, 2])
    columns = g.Transpose(g.Squeeze(features, g.ints(2)), perm=[2, 0, 1])
    y, last, _ = layer(g, "LSTM", columns, 16, "bidirectional")
    y = g.Reshape(g.Transpose(y, perm=[0, 2, 1, 3]), g.ints(0, 0, -1))
    model = g.model(g.LogSoftmax(g.MatMul(y, g.weight(2 * HIDDEN, 11))), last)
    folder, _ = tools.compile(model, *setting.flags, "--input-shape=x0:2,1,4,4~24")
    for width in (4, 15, 24):
        inputs = [np.ascontiguousarray(g.inputs[0][..., :width])]
        setting.check(tools.run(folder, inputs).outputs, reference(model, inputs))


def parse(text):
    return onnx.parser.parse_model(f'<ir_version: 9, opset_import: ["" : 17]> {text}')


def matrix(*shape):
    return np.random.default_rng(0).uniform(-1, 1, shape).astype(np.float32)


NESTED = """net (float[3, 4] x) => (float[3, 4] y, float[5, 3] sums)
    <int64 count = {9}, bool go = {1}> {
  y, sums = Loop (count, go, x) <body = body (int64 i, bool c, float[3, 4] v)
      => (bool more, float[3, 4] next, float[3] sum)
      <int64 four = {4}, int64 two = {2}, int64[1] axis = {1}> {
    more = Less (i, four)
    rest = Mod (i, two)
    odd = Cast <to = 9> (rest)
    next = If (odd) <
      then_branch = a () => (float[3, 4] r) { r = Add (v, x) },
      else_branch = b () => (float[3, 4] r) {
        k = Constant <value = float {0.5}> ()
        r = Mul (v, k)
      }>
    sum = ReduceSum <keepdims = 0> (next, axis)
  }>
}"""
SCAN = """net (float[2] first, float[2, 40] x) => (float[2] last, float[2, 40] all) {
  last, all = Scan (first, x) <num_scan_inputs = 1, scan_input_axes = [1],
      scan_input_directions = [1],
      scan_output_axes = [-1], scan_output_directions = [1],
      body = body (float[2] state, float[2] column) => (float[2] next, float[2] copy) {
    sum = Add (state, column)
    next = Tanh (sum)
    copy = Neg (next)
  }>
}"""
BRANCH = """net (float[3, 4] x, bool c) => (float[a, b] y) {{
  y = If (c) <then_branch = a () => (float[3, 4] r) {{ r = Relu (x) }},
              else_branch = b () => (float[a, b] r) {{ r = {} (x) }}>
}}"""


@pytest.mark.parametrize("setting", DEFAULTS, ids=str)
def test_loops_are_unrolled_and_take_only_the_arm_that_runs(tools, setting):
    run = tools.check(parse(NESTED), [matrix(3, 4)], setting)
    assert [len(run.operators(op_type)) for op_type in ("Mul", "Add", "SelectV2")] == [3, 2, 0]
    tools.check(parse(SCAN), [matrix(2), matrix(2, 40)], setting)


def test_a_condition_that_is_an_input_chooses_at_run_time(tools):
    folder, _ = tools.compile(model := parse(BRANCH.format("Neg")))
    for condition in (True, False):
        inputs = [matrix(3, 4), np.array(condition)]
        FP32.check(tools.run(folder, inputs).outputs, reference(model, inputs))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (BRANCH.format("ReduceMax <keepdims = 0>"), "its arms must agree in type and rank"),
        (BRANCH.format("Det"), "at 'y/r': unsupported operator Det"),
    ],
)
def test_a_branch_is_refused_for_either_arm(tools, text, message):
    assert message in tools.refused(
        "tbe-compile", tools.save(parse(text)), "-o", tools.fresh("out")
    )
