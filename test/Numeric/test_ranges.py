"""Models that are compiled once, and run at several shapes."""

import copy
import json

import networks
import numpy as np
import onnx
import pytest
from harness import FP16, FP32, SETTINGS, Graph, reference


def check_at(tools, model, setting, shapes, *inputs):
    folder, report = tools.compile(model, *setting.flags, f"--input-shape={shapes}")
    if isinstance(model, onnx.ModelProto):
        model = open_dims(copy.deepcopy(model), *[None] * len(model.graph.input))
    for given in inputs:
        run = tools.run(folder, given)
        setting.check(run.outputs, reference(model, given))
    return report, run


def open_dims(model, *shapes):
    """Gives the inputs these shapes, in which a string is a named dim."""
    for port, shape in zip(model.graph.input, shapes, strict=True):
        element = port.type.tensor_type.elem_type
        port.CopyFrom(onnx.helper.make_tensor_value_info(port.name, element, shape))
    return model


def noise(*shapes):
    return [networks.uniform(-1, 1, *shape) for shape in shapes]


IMAGES = [noise((1, 3, 48, 192)), noise((3, 3, 48, 100)), noise((6, 3, 48, 33))]
SENTENCES = [networks.bert_inputs(*shape) for shape in [(1, 7), (3, 33), (2, 16)]]
STEPS = [networks.gpt2_inputs(*shape) for shape in [(1, 2), (3, 7), (2, 0)]]


@pytest.mark.parametrize("setting", SETTINGS, ids=str)
@pytest.mark.parametrize(
    ("name", "shapes", "inputs"),
    [
        ("ppocr_cls_mobilenet", "x:1~6,3,48,-1", IMAGES),
        ("ppocr_cls_mobilenet", "x:1~6,3,32~64,32~192", IMAGES),
        ("bert_toy", "input_ids:1~4,1~64", SENTENCES),
        ("bert_toy", "", SENTENCES),
        ("gpt2_past", "past_0:2,1~3,2,0~7,2", STEPS),
        ("gpt2_past", "", STEPS),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_sample(tools, test_data, name, shapes, inputs, setting):
    report, _ = check_at(tools, test_data / f"samples/onnx/{name}.onnx", setting, shapes, *inputs)
    assert not [
        k for k in report["launches"] if "TensorMove" in k["operators"] and "gpt2" not in name
    ]


def cnn():
    g = Graph()
    x = g.Relu(g.conv(g.input(1, 3, 8, 8), 3, 24, auto_pad="SAME_UPPER", strides=[2, 2]))
    y = g.MaxPool(x, kernel_shape=[3, 3], strides=[2, 2], ceil_mode=1, pads=[1, 1, 1, 1])
    y = g.Resize(g.conv(g.Sigmoid(y), 24, 24, group=24), "", g.constant([1, 1, 2, 2]))
    y = g.ConvTranspose(y, g.weight(24, 5, 2, 2), strides=[2, 2])
    return g.model(g.Softmax(g.Flatten(y)), g.GlobalAveragePool(g.Exp(x)))


@pytest.mark.parametrize("setting", SETTINGS, ids=str)
@pytest.mark.parametrize("shapes", ["x0:1~3,3,4~20,4~20", "x0:-1,3,-1,-1"])
def test_windows_follow_the_image(tools, setting, shapes):
    inputs = [noise((1, 3, 4, 4)), noise((3, 3, 20, 7)), noise((2, 3, 9, 16))]
    _, run = check_at(tools, cnn(), setting, shapes, *inputs)
    # In float32, GE's convolutions would be retiled, so aclnn's may be faster.
    stored = {op["input_desc"][0]["format"] for op in run.operators("Conv2D")}
    assert stored == {"NC1HWC0"} or not setting.rounds


@pytest.mark.parametrize("setting", SETTINGS, ids=str)
def test_a_layout_must_hold_for_the_whole_range(tools, setting):
    """16 and 32 channels would concatenate in tiles, but 20 do not."""
    g = Graph()
    x = g.input(1, 16, 4, 4)
    joined = g.Concat(
        g.MaxPool(x, kernel_shape=[2, 2]), g.AveragePool(g.Exp(x), kernel_shape=[2, 2]), axis=1
    )
    model = g.model(g.ReduceSum(g.Sigmoid(g.MaxPool(joined, kernel_shape=[2, 2])), g.ints(1)))
    check_at(tools, model, setting, "x0:1,16~32,4,4", *[noise((1, c, 4, 4)) for c in (16, 20, 32)])


def test_shape_arithmetic_launches_no_kernel(tools):
    g = Graph()
    x = g.input(2, 4, 6)
    batch, length = (g.Gather(g.Shape(x), g.ints(axis)) for axis in (0, 1))
    rows = g.Reshape(x, g.Concat(g.Mul(batch, length), g.ints(-1), axis=0))
    half = g.Slice(rows, g.Div(length, g.ints(2)), g.ints(2**63 - 1), g.ints(0))
    _, run = check_at(tools, g.model(half), FP32, "x0:-1,-1,6", noise((1, 1, 6)), noise((3, 5, 6)))
    assert [op["type"] for op in run.operators()] == ["StridedSlice"]


@pytest.mark.parametrize("start", [-3, -1, 0, 2])
@pytest.mark.parametrize(
    ("end", "step"), [(-1, 1), (4, 2), (2**63 - 1, 3), (-(2**63), -1), (1, -2)]
)
def test_slice_bounds_clamp_at_every_length(tools, start, end, step):
    g = Graph()
    model = g.model(g.Slice(g.input(5), g.ints(start), g.ints(end), g.ints(0), g.ints(step)))
    check_at(tools, model, FP32, "x0:1~9", noise((1,)), noise((3,)), noise((9,)))


def test_past_plus_new_is_known_to_be_total(tools):
    g = Graph()
    past, new = g.input(1, 4), g.input(1, 4)
    lengths = [g.Gather(g.Shape(x), g.constant(0, np.int64)) for x in (past, new)]
    positions = g.Range(g.constant(0, np.int64), g.Add(*lengths), g.constant(1, np.int64))
    total = g.Add(g.Concat(past, new, axis=0), g.Unsqueeze(g.Cast(positions, to=1), g.ints(1)))
    model = open_dims(g.model(total), ["past", 4], ["new", 4])
    check_at(tools, model, FP16, "", noise((0, 4), (3, 4)), noise((40, 4), (1, 4)))
    graph = tools.save(model).with_suffix(".mlir")
    tools.ok("tbe-translate", "--import-onnx", tools.save(model), "-o", graph)
    lowered = tools.ok("tbe-opt", graph, "--tbe-pipeline=soc-version=Ascend310P3 to-llvm=false")
    assert "tbe.launch" in lowered and "tbe.require" not in lowered

    # The imported graph can still be narrowed.
    folder, _ = tools.compile(graph, "--input-shape=x0:0~64,4;x1:1,4")
    inputs = noise((5, 4), (1, 4))
    FP16.check(tools.run(folder, inputs).outputs, reference(model, inputs))


def test_a_bounded_arena_is_sized_for_the_upper_bounds(tools):
    def arena(shapes):
        g = Graph()
        model = g.model(g.Softmax(g.Softmax(g.input(1, 64)), axis=0))
        flags = *FP32.flags, "--backend=ge", f"--input-shape={shapes}"
        return tools.plan(model, *flags)["summary"]["arena_bytes"]

    assert arena("x0:1~100,64") == arena("x0:100,64") > arena("x0:1,64")


def test_a_view_into_a_bin_adds_nothing_to_the_arena(tools):
    def arena(start):
        g = Graph()
        rows = g.Reshape(g.Softmax(g.input(4, 256)), g.ints(4, 256))
        part = g.Slice(rows, g.ints(start), g.ints(start + 2), g.ints(0))
        model = open_dims(g.model(g.Softmax(part), g.Tanh(rows)), ["n", 256])
        return tools.plan(model)["summary"]["arena_bytes"]

    assert arena(2) == arena(0) > 0


def test_an_unbounded_arena_grows_at_run_time(tools):
    g = Graph()
    x = g.input(1, 8)
    scores = g.Softmax(g.MatMul(x, g.Transpose(x)))
    check_at(
        tools,
        g.model(g.Tanh(g.Exp(g.MatMul(scores, x)))),
        FP16,
        "x0:-1,8",
        noise((1, 8)),
        noise((700, 8)),
    )


def refusal(tools, model, shapes, *inputs):
    folder, _ = tools.compile(model, f"--input-shape={shapes}")
    return tools.refused("tbe-run", folder, *tools.input_flags(noise(*inputs)))


def test_an_input_outside_its_range_is_refused(tools):
    message = refusal(tools, cnn(), "x0:1~3,3,4~20,-1", (1, 3, 21, 8))
    assert (
        "input 0 ('x0') has 21 on dim 2, but the model was compiled for the range 4~20" in message
    )


def test_a_shape_error_names_the_node_and_both_shapes(tools):
    g = Graph()
    model = g.model(g.MatMul(g.input(2, 3), g.input(3, 4), name="project?"))
    message = refusal(tools, model, "x0:2,-1;x1:-1,4", (2, 5), (6, 4))
    assert "at 'project?': tbe.matmul cannot take 2x5 and 6x4" in message
    message = tools.refused(
        "tbe-compile",
        tools.save(model),
        "-o",
        tools.fresh("out"),
        "--input-shape=x0:2,1~4;x1:5~9,4",
    )
    assert "at 'project?'" in message and "cannot multiply 2x(x0_1) by (x1_0)x4" in message


def test_an_empty_batch_is_flattened_like_any_other(tools):
    g = Graph()
    model = open_dims(g.model(g.Reshape(g.input(1, 2, 3), g.ints(0, -1))), ["n", 2, 3])
    for source in (model, tools.compile(model)[0]):
        assert tools.run(source, noise((0, 2, 3))).outputs[0].shape == (0, 6)


MEETINGS = {
    "add": lambda g, a, b: g.Add(a, b, name="meet"),
    "where": lambda g, a, b: g.Where(g.IsNaN(a), b, a, name="meet"),
    "expand_to_one": lambda g, a, b: g.Expand(b, g.Shape(a), name="meet"),
    "batches": lambda g, a, b: g.MatMul(a, b, name="meet"),
}


@pytest.mark.parametrize("name", MEETINGS)
@pytest.mark.parametrize("reads", ["Relu", "Shape"])
def test_a_dim_that_is_one_at_run_time_broadcasts(tools, name, reads):
    """Also if only the shape of the result is read, so that the operator itself is gone."""
    g = Graph()
    y = getattr(g, reads)(MEETINGS[name](g, g.input(1, 2, 2), g.input(1, 2, 2)))
    model = open_dims(g.model(y), ["m", 2, 2], ["n", 2, 2])
    pairs = [noise((m, 2, 2), (n, 2, 2)) for m, n in ((1, 3), (3, 1), (3, 3))]
    check_at(tools, model, FP32, "x0:-1,2,2;x1:0~8,2,2", *pairs)
    message = refusal(tools, model, "", (2, 2, 2), (3, 2, 2))
    assert "at 'meet'" in message and "m = 2 must equal 3" in message


def test_dims_of_one_name_are_not_stretched(tools):
    g = Graph()
    model = open_dims(g.model(g.Add(g.input(1, 2), g.input(1, 2))), ["n", 2], ["n", 2])
    assert tools.plan(model)["summary"]["kernels"] == 1


def tail(g, x, start):
    return g.Slice(x, g.ints(start), g.ints(2**63 - 1))


# The operands of a sum, and lengths of the two inputs at which one of them has one row.
FORMULAS = {
    "join": (lambda g, a, b: (g.Concat(a, b, axis=0), b), [(2, 1), (0, 1), (0, 3)]),
    "tail": (lambda g, a, b: (tail(g, a, 300), b), [(301, 3), (303, 1), (303, 3), (301, 0)]),
    "halves": (lambda g, a, b: (g.Concat(a, a, axis=0), tail(g, b, 1)), [(2, 2), (2, 5)]),
    "related": (lambda g, a, b: (tail(g, a, 2), a), [(3, 0)]),
    "again": (lambda g, a, b: (g.Mul(g.Sub(a, b), a), b), [(1, 3), (3, 1), (1, 0), (1, 1)]),
}


@pytest.mark.parametrize("name", FORMULAS)
def test_a_formula_that_is_one_at_run_time_broadcasts(tools, name):
    g, (operands, lengths) = Graph(), FORMULAS[name]
    y = g.Add(*operands(g, g.input(1, 2), g.input(1, 2)))
    pairs = [noise((m, 2), (n, 2)) for m, n in lengths]
    check_at(tools, open_dims(g.model(y), ["m", 2], ["n", 2]), FP32, "x0:-1,2;x1:-1,2", *pairs)


def test_a_mask_is_stretched_to_the_scores_over_a_cache_but_not_they_to_it(tools):
    g = Graph()
    past, new, mask = g.input(1, 1, 4), g.input(1, 1, 4), g.input(1, 1, 1)
    keys = g.Concat(past, new, axis=1)
    scores = g.Mul(g.MatMul(new, g.Transpose(keys, perm=[0, 2, 1])), g.constant(0.5))
    y = g.MatMul(g.Softmax(g.Add(scores, mask)), keys)
    model = open_dims(g.model(y), [1, "past", 4], [1, "new", 4], [1, 1, "total"])
    cases = [noise((1, 3, 4), (1, 2, 4), (1, 1, total)) for total in (1, 5)]
    check_at(tools, model, FP32, "x0:1,-1,4", *cases)
    assert tools.ok("tbe-translate", "--import-onnx", tools.save(model)).count("tbe.expand") == 1


def test_dims_that_are_one_together_are_not_stretched(tools):
    """As a table of positions is cut to the length of a text."""
    g = Graph()
    x = g.input(1, 2)
    y = g.Add(x, g.Slice(g.weight(512, 2), g.ints(0), length_of(g, x)))
    steps = tools.ok("tbe-translate", "--import-onnx", tools.save(open_dims(g.model(y), ["n", 2])))
    assert "tbe.slice" in steps and "tbe.expand" not in steps


def length_of(g, x):
    return g.Shape(x, end=1)


def pad_to_windows(g, x):
    window = g.ints(7)
    missing = g.Mod(g.Sub(window, g.Mod(length_of(g, x), window)), window)
    padded = g.Pad(x, g.Concat(g.ints(0, 0), missing, g.ints(0), axis=0))
    mixed = g.Softmax(g.Reshape(padded, g.ints(-1, 7, 4)), axis=1)
    return g.Slice(g.Reshape(mixed, g.ints(-1, 4)), g.ints(0), length_of(g, x))


def keep_the_last(g, x):
    return g.Slice(g.Concat(x, "x0", axis=0), g.ints(-16), g.ints(2**63 - 1))


def drop_the_middle(g, x):
    ends = g.Slice(x, g.ints(0), g.ints(5)), g.Slice(x, g.ints(9), g.ints(-2))
    return g.Concat(*ends, "x0", axis=0)


def to_tensorflows_end(g, x):
    return g.Relu(g.Slice(x, g.ints(0), g.ints(1_000_000_000)))


def scale_by_a_fraction(g, x):
    scaled = g.Mul(g.Cast(length_of(g, x), to=1), g.constant(0.7))
    sizes = g.Concat(g.Cast(g.Floor(scaled), to=7), g.ints(4), axis=0)
    return g.Resize(x, "", "", sizes)


@pytest.mark.parametrize(
    ("step", "count", "is_one_graph"),
    [
        (pad_to_windows, 12, True),
        (keep_the_last, 6, True),
        (to_tensorflows_end, 2, True),
        (drop_the_middle, 8, False),
        (scale_by_a_fraction, 1, False),
    ],
)
def test_chains_of_sizes_stay_short_or_get_a_name(tools, step, count, is_one_graph):
    g = Graph()
    x = g.input(1, 4)
    for _ in range(count):
        x = step(g, x)
    model = open_dims(g.model(x), ["n", 4])
    check_at(tools, model, FP32, "x0:1~-1,4", *(noise((rows, 4)) for rows in (3, 10, 30)))
    assert (tools.plan(model)["summary"]["segments"] == 0) == is_one_graph


def test_expand_repeats_a_dynamic_one(tools):
    g = Graph()
    model = g.model(g.Expand(g.input(1, 2), g.Shape(g.input(3, 2))))
    check_at(tools, model, FP32, "x0:-1,2;x1:-1,2", noise((1, 2), (3, 2)), noise((3, 2), (3, 2)))


def test_dims_of_one_name_must_be_equal(tools):
    g = Graph()
    model = open_dims(g.model(g.Add(g.input(1, 4), g.input(1, 4))), ["n", 4], ["n", 4])
    assert "at 'x1': dim 0 of this input is 3, but must be 'n'" in refusal(
        tools, model, "", (2, 4), (3, 4)
    )


@pytest.mark.parametrize("shapes", ["x0:4~2,3", "x0:-1~4,3", "x0:1~2~3,3", "x0:~4,3"])
def test_a_bad_range_is_refused(tools, shapes):
    g = Graph()
    model = tools.save(g.model(g.Relu(g.input(2, 3))))
    assert "has a bad dim" in tools.refused("tbe-run", model, f"--input-shape={shapes}")


def test_ranges_reach_the_descriptors(tools):
    g = Graph()
    graph, launches = tools.fresh("graph.mlir"), tools.fresh("launches.mlir")
    model = tools.save(g.model(g.conv(g.input(1, 3, 8, 8), 3, 24, strides=[2, 2])))
    tools.ok(
        "tbe-translate", "--import-onnx", model, "--input-shape=x0:1~6,3,48,16~-1", "-o", graph
    )
    tools.ok(
        "tbe-opt", graph, "--tbe-pipeline=soc-version=Ascend310P3 to-llvm=false", "-o", launches
    )
    kernels = json.loads(tools.ok("tbe-translate", "--export-op-json", launches))
    operators = [op for kernel in kernels for op in kernel["op_list"]]
    result = [op for op in operators if op["type"] == "TransData"][-1]["input_desc"][0]
    assert result["ori_range"] == [[1, 6], [24, 24], [24, 24], [8, -1]]
    assert result["range"] == [[1, 6], [2, 2], [24, 24], [8, -1], [16, 16]]


def test_compare_takes_a_range(tools):
    flags = [
        "--input-shape=x0:1~3,3,4~20,-1",
        *tools.input_flags(noise((2, 3, 9, 16))),
        "--compare",
    ]
    assert "No output drifts" in tools.ok("tbe-run", tools.save(cnn()), *flags)


@pytest.mark.parametrize("scale", [0.5, 1.5, 2, None])
@pytest.mark.parametrize(
    "mode", [{}, {"coordinate_transformation_mode": "asymmetric", "nearest_mode": "floor"}]
)
def test_nearest_resize_of_any_dim(tools, mode, scale):
    g = Graph()
    how = [g.constant([1, 1, scale])] if scale else ["", g.ints(1, 2, 8)]
    model = g.model(g.Resize(g.input(1, 2, 4), "", *how, **mode))
    check_at(tools, model, FP32, "x0:1,2,-1", *[noise((1, 2, n)) for n in (2, 7, 12)])


def test_dims_that_are_rounded_as_floats(tools):
    g = Graph()
    x = g.input(4)
    length = g.Cast(g.Shape(x), to=1)
    start = g.Cast(g.Mul(length, g.constant(0.25)), to=7)
    end = g.Cast(g.Clip(g.Ceil(g.Div(length, g.constant(2))), g.constant(2), g.constant(5)), to=7)
    check_at(
        tools, g.model(g.Slice(x, start, end)), FP16, "x0:-1", *[noise((n,)) for n in (1, 7, 13)]
    )


def test_hardmax_of_an_axis_that_may_be_empty(tools):
    g = Graph()
    model = g.model(g.Hardmax(g.input(2, 4)))
    check_at(tools, model, FP32, "x0:2,-1", *[noise((2, n)) for n in (0, 1, 5)])


def test_a_view_is_no_larger_than_its_source(tools):
    """Taken alone, b*s - b could reach 120, but the slice has at most 64 rows."""
    g = Graph()
    tail = g.Slice(g.input(8, 2, 256), g.ints(1), g.ints(2**62), g.ints(1))
    rows = g.Reshape(tail, g.ints(-1, 256))
    for first in g.Softmax, g.Exp:
        model = g.model(g.Softmax(g.Softmax(first(rows))))
        check_at(tools, model, FP32, "x0:8~64,1~2,256", noise((9, 2, 256)))


def test_an_unbounded_view_of_an_empty_tensor(tools):
    g = Graph(opset=11)
    y = g.ReduceLogSumExp(g.Relu(g.LogSoftmax(g.input(2, 0, 3), axis=0)), axes=[2])
    assert tools.run(g.model(y), g.inputs, "--input-shape=x0:-1,0,-1").outputs[0].shape == (2, 0, 1)
