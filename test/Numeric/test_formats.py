"""The plans of format inference: optimal, never worse than GE's, and made of real rows."""

import json

import networks
import numpy as np
import pytest
from harness import FP16, FP32, Graph, Setting, reference

HALF_910B = Setting("Ascend910B2", "force_fp16")


def check_optimal(tools, model, *flags):
    optimal = tools.plan(model, *flags)
    cost = optimal["summary"]["format_cost"]
    assert cost == optimal["summary"]["format_cost_lower_bound"]
    summary = optimal["summary"]
    assert summary["estimated_microseconds"] <= optimal["ge_strategy"]["estimated_microseconds"]
    # The baselines have only GE's rows, and may end on the AI CPU where aclnn has a kernel.
    within_ge = tools.plan(model, *flags, "--backend=ge")["summary"]["format_cost"]
    for baseline in ("ge", "origin"):
        assert (
            within_ge
            <= tools.plan(model, *flags, f"--format-strategy={baseline}")["summary"]["format_cost"]
        )
    assert len(optimal["conversions"]) == optimal["summary"]["trans_data"]
    assert (
        sum(entry["bytes"] for entry in optimal["conversions"])
        == optimal["summary"]["conversion_bytes"]
    )


@pytest.mark.parametrize("setting", [FP16, HALF_910B, FP32], ids=str)
def test_real_networks(tools, network, setting):
    check_optimal(tools, *network, *setting.flags)


def encoder(g, layers, tokens=20, width=64, heads=4):
    def dense(x, before, after):
        bound = (3 / before) ** 0.5
        return g.Add(g.MatMul(x, g.weight(before, after, low=-bound, high=bound)), g.weight(after))

    def split(x, order):
        return g.Transpose(
            g.Reshape(dense(x, width, width), g.ints(1, tokens, heads, -1)), perm=order
        )

    def normalize(x):
        centered = g.Sub(x, g.ReduceMean(x, axes=[-1]))
        variance = g.ReduceMean(g.Mul(centered, centered), axes=[-1])
        unit = g.Div(centered, g.Sqrt(g.Add(variance, g.constant(1e-5))))
        return g.Add(g.Mul(unit, g.weight(width, low=0.5)), g.weight(width, low=-0.1, high=0.1))

    x, mask = g.input(1, tokens, width), g.input(1, 1, tokens, tokens)
    for _ in range(layers):
        scores = g.Mul(g.MatMul(split(x, [0, 2, 1, 3]), split(x, [0, 2, 3, 1])), g.constant(0.25))
        mixed = g.MatMul(g.Softmax(g.Add(scores, mask)), split(x, [0, 2, 1, 3]))
        joined = g.Reshape(g.Transpose(mixed, perm=[0, 2, 1, 3]), g.ints(1, tokens, width))
        x = normalize(g.Add(x, dense(joined, width, width)))
        x = normalize(g.Add(x, dense(g.Relu(dense(x, width, 2 * width)), 2 * width, width)))
    return g.model(x)


@pytest.mark.parametrize("setting", [FP16, HALF_910B], ids=str)
def test_encoder_that_shares_one_mask(tools, setting):
    g = Graph()
    model = encoder(g, 12)
    check_optimal(tools, model, *setting.flags)
    tools.check(model, g.inputs, setting)


@pytest.mark.parametrize("precision", ["auto", "force_fp16"])
@pytest.mark.parametrize(("width", "most"), [(64, 3), (32, 3 + 2 * 8)])
def test_heads_of_whole_tiles_stay_in_fractal_nz(tools, precision, width, most):
    g = Graph()
    run = tools.check(encoder(g, 2, 32, width), g.inputs, Setting("Ascend310P3", precision))
    assert bool(run.operators("Transpose")) == (width == 32)
    assert len(run.operators("TransData")) <= most


@pytest.mark.parametrize("batch", [1, 3])
@pytest.mark.parametrize("keys", ["scaled", "flattened", "shared"])
def test_ragged_heads_and_the_spellings_of_their_keys(tools, batch, keys):
    g = Graph()
    x = g.input(batch, 21, 96)

    def heads(order):
        weight = g.weight(96, 96, low=-0.2, high=0.2)
        return g.Transpose(g.Reshape(g.MatMul(x, weight), g.ints(batch, 21, 3, 32)), perm=order)

    if keys == "flattened":
        key = g.Transpose(g.Reshape(heads([0, 2, 1, 3]), g.ints(-1, 21, 32)), perm=[0, 2, 1])
        key = g.Reshape(key, g.ints(batch, 3, 32, 21))
    else:
        key = heads([0, 2, 3, 1])
    scores = g.MatMul(heads([0, 2, 1, 3]), g.Mul(key, g.constant(0.2)))
    mixed = g.Transpose(g.MatMul(g.Softmax(scores), heads([0, 2, 1, 3])), perm=[0, 2, 1, 3])
    result = g.MatMul(g.Reshape(mixed, g.ints(batch, 21, 96)), g.weight(96, 48))
    model = g.model(result, *[key] * (keys == "shared"))
    run = tools.check(model, g.inputs, FP16)
    assert len(run.operators("Transpose")) == (keys == "shared")
    FP16.check(
        tools.run(model, g.inputs, *FP16.flags, "--launch-route=generated").outputs, run.outputs
    )


@pytest.mark.parametrize(("rows", "transposed", "convolutions"), [(1, 0, 2), (1, 1, 2), (2, 0, 0)])
def test_a_single_row_is_a_pixel(tools, rows, transposed, convolutions):
    g = Graph()
    x = g.Gemm(g.input(rows, 48), g.weight(48, 48), g.weight(48), transB=transposed)
    run = tools.check(g.model(g.MatMul(g.LeakyRelu(x), g.weight(48, 32))), g.inputs, FP16)
    assert len(run.operators("Conv2D")) == convolutions
    assert len(run.operators("TransData")) == 2 - convolutions


@pytest.mark.parametrize("has_other_reader", [False, True])
def test_a_single_rows_activation_joins_its_convolution(tools, has_other_reader):
    g = Graph()
    product = g.MatMul(g.input(1, 48), g.weight(48, 32))
    model = g.model(g.Relu(product), *[product] * has_other_reader)
    tools.check(model, g.inputs, FP16)
    kernels = [k["operators"] for k in tools.plan(model, *FP16.flags)["launches"]]
    assert ("Conv2D" if has_other_reader else "Conv2D + Relu") in kernels


def test_no_trans_data_parts_a_group_that_it_cannot_join(tools):
    g = Graph()
    x = half_conv(g, g.input(1, 24, 14, 14, dtype=np.float16), 24, 24)
    report = tools.plan(g.model(g.Relu(g.Sigmoid(x))), "--soc-version=Ascend910A")
    assert "Sigmoid + Relu" in [k["operators"] for k in report["launches"]]
    assert not report["summary"]["takes_ge_strategy"]


def test_ges_plan_is_taken_where_it_comes_out_faster(tools):
    """FixPipe takes in the TransData of a tiled product, which the solver does not foresee."""
    g = Graph()
    weights = g.constant(g.random.uniform(-1, 1, (16, 128)), np.float16)
    model = g.model(g.MatMul(g.input(16, 16, dtype=np.float16), weights))
    setting = Setting("Ascend310B4", "force_fp16")
    tools.check(model, g.inputs, setting)
    report = tools.plan(model, *setting.flags)
    summary = report["summary"]
    assert summary["takes_ge_strategy"]
    assert summary["estimated_microseconds"] == report["ge_strategy"]["estimated_microseconds"]
    assert [k["operators"] for k in report["launches"]] == ["MatMulV2 + TransData"]
    assert summary["products"] == summary["trans_data"] == len(report["conversions"]) == 1
    origin = tools.plan(model, *setting.flags, "--format-strategy=origin")["summary"]
    assert not origin["takes_ge_strategy"]


@pytest.mark.parametrize("axis", [1, 2])
def test_one_dimensional_images_are_joined_and_reduced_in_tiles(tools, axis):
    g = Graph()
    x = g.input(2, 5, 30)
    joined = g.Concat(*(g.Conv(x, g.weight(16, 5, 3)) for _ in range(2)), axis=axis)
    last = g.Conv(joined, g.weight(24, 32 // axis, 3))
    run = tools.check(g.model(g.ReduceMax(last, axes=[2])), g.inputs, FP16)
    assert len(run.operators("TransData")) == 2
    assert len(run.operators("ReduceMaxD")) == 1


def half_conv(g, x, before=64, after=64):
    return g.Conv(x, g.constant(g.random.uniform(-0.2, 0.2, (after, before, 1, 1)), np.float16))


def half(g, *shape):
    return g.input(*shape, dtype=np.float16)


BIG = (1, 64, 56, 56)
T = 2 * int(np.prod(BIG))


def side_input(g):
    return [g.Add(half_conv(g, half(g, *BIG)), half(g, *BIG))]


def growth(g):
    return [g.Sub(half_conv(g, half(g, 1, 64, 1, 1)), half(g, *BIG))]


def fan_out(g):
    y = half_conv(g, half(g, *BIG))
    return [g.Relu(y), g.Sigmoid(y), g.Tanh(y)]


def no_seed(g):
    def pool(x):
        return g.MaxPool(x, kernel_shape=[3, 3], pads=[1] * 4)

    return [pool(g.Relu(pool(half(g, *BIG))))]


def aligned_matmul(g):
    x = g.Transpose(half(g, 64, 32))
    return [g.Transpose(g.MatMul(x, g.constant(g.random.uniform(-1, 1, (64, 32)), np.float16)))]


def nhwc_input(g):
    return [half_conv(g, g.Transpose(half(g, 1, 28, 112, 64), perm=[0, 3, 1, 2]))]


# The bytes that GE's plan converts and that ours does. In `growth`, a 1x1 image of whole
# channel blocks converts for free.
WHERE_GE_LOSES = [
    (side_input, FP16, 6 * T, 4 * T),
    (growth, FP16, 4 * T, 0),
    (fan_out, FP16, 8 * T, 4 * T),
    (no_seed, FP16, 8 * T, 4 * T),
    (aligned_matmul, FP16, 2 * 2 * (64 * 32 + 32 * 32), 0),
    (nhwc_input, HALF_910B, 4 * T, 2 * T),
]


@pytest.mark.parametrize(("build", "setting", "theirs", "ours"), WHERE_GE_LOSES)
def test_where_ge_loses(tools, build, setting, theirs, ours):
    g = Graph()
    model = g.model(*build(g))
    for strategy, expected in (("ge", theirs), ("optimal", ours)):
        flag = f"--format-strategy={strategy}"
        assert tools.plan(model, *setting.flags, flag)["summary"]["conversion_bytes"] == expected
        tools.check(model, g.inputs, setting, flag)


def through_unit_dims(g, x):
    line = g.Reshape(x, g.ints(2, 24, 24))
    return g.Unsqueeze(g.Mul(g.Sigmoid(line), g.weight(24, 1)), g.ints(2))


def as_tokens(g, x):
    tokens = g.Transpose(g.Tanh(g.Reshape(x, g.ints(2, 24, 24))), perm=[0, 2, 1])
    return g.Reshape(g.Transpose(g.Neg(tokens), perm=[0, 2, 1]), g.ints(2, 24, 6, 4))


def split_and_join(g, x):
    first, rest = (g.Slice(x, g.ints(a), g.ints(b), g.ints(1)) for a, b in ((0, 16), (16, 24)))
    return g.Concat(g.Relu(first), g.Sigmoid(rest), axis=1)


STAYS_BLOCKED = {
    "unit_dims": through_unit_dims,
    "tokens": as_tokens,
    "nhwc": lambda g, x: g.Transpose(
        g.Add(g.Tanh(g.Transpose(x, perm=[0, 2, 3, 1])), g.weight(24)), perm=[0, 3, 1, 2]
    ),
    "split_and_join": split_and_join,
    "every_other_row": lambda g, x: g.Slice(x, g.ints(1), g.ints(4), g.ints(2), g.ints(2)),
}


@pytest.mark.parametrize("name", STAYS_BLOCKED)
def test_layout_passes_through(tools, name):
    g = Graph()
    model = g.model(g.conv(STAYS_BLOCKED[name](g, g.conv(g.input(2, 3, 4, 6), 3, 24)), 24, 8))
    run = tools.check(model, g.inputs, FP16)
    assert (len(run.operators("TransData")), run.operators("Transpose")) == (2, [])


def test_transpose_beside_a_conversion_is_one_trans_data(tools):
    g = Graph()
    flat = g.Sigmoid(g.Reshape(g.conv(g.input(2, 3, 4, 6), 3, 10), g.ints(2, 10, 24)))
    run = tools.check(g.model(g.Transpose(flat, perm=[0, 2, 1])), g.inputs, FP16)
    assert run.operators("Transpose") == []
    assert [op["output_desc"][0]["format"] for op in run.operators("TransData")] == [
        "NC1HWC0",
        "NHWC",
    ]


@pytest.mark.parametrize("through", ["Transpose", "Cast"])
def test_weight_costs_no_conversion(tools, through):
    g = Graph()
    values = g.random.uniform(-0.3, 0.3, (80, 80, 1, 1))
    if through == "Cast":
        weight = g.Cast(g.constant(values, np.float16), to=1)
    else:
        weight = g.Transpose(g.constant(values), perm=[1, 0, 2, 3])
    run = tools.check(g.model(g.Conv(g.input(1, 80, 3, 3), weight)), g.inputs, FP16)
    assert [op["type"] for op in run.operators()] == [
        "Cast",
        "TransData",
        "Conv2D",
        "TransData",
        "Cast",
    ]


def test_pinned_inputs_and_outputs_are_stored_that_way(tools):
    g = Graph()
    model = g.model(g.Relu(g.conv(g.input(1, 16, 2, 3), 16, 16)))
    (plain,) = tools.check(model, g.inputs, FP16).outputs

    def blocked(x):
        return x.transpose(0, 2, 3, 1)[:, np.newaxis]

    run = tools.run(
        model, [blocked(g.inputs[0])], "--pin-layout=x0:NC1HWC0;v1:NC1HWC0", *FP16.flags
    )
    assert run.operators("TransData") == []
    assert np.array_equal(run.outputs[0], blocked(plain))


def real_rows(entry):
    """The (dtype, format) of every port, for each row that a store lists."""
    ports = [entry[key] for key in sorted(entry) if key.startswith(("input", "output"))]
    for key in ("format", "unknownshape_format"):
        if all(key in port and "dtype" in port for port in ports):
            columns = [zip(p["dtype"].split(","), p[key].split(","), strict=True) for p in ports]
            yield from zip(*columns, strict=True)


def is_row(op, row):
    def fits(desc, port):
        if desc["shape"] == "NULL":
            return True
        dtype, listed = port
        formats = (desc["format"], "ND" if desc["format"] == desc["ori_format"] else None)
        return desc["data_type"] == {"float": "float32"}.get(dtype, dtype) and listed in formats

    return all(map(fits, op["input_desc"], row)) and fits(op["output_desc"][0], row[-1])


@pytest.mark.parametrize(
    ("soc", "store"),
    [
        ("Ascend310", "310"),
        ("Ascend310B4", "310b"),
        ("Ascend310P3", "310p"),
        ("Ascend910A", "910"),
        ("Ascend910B2", "910b"),
    ],
)
def test_launches_are_rows_of_the_real_store(tools, test_data, soc, store):
    path = test_data / f"cann/ops_info/aic-ascend{store}-ops-info.json"
    entries, checked = json.loads(path.read_text()), set()
    files = [f"--op-info={path}", f"--platform-config={test_data}/cann/platform_config/{soc}.ini"]
    for name in networks.SAMPLES:
        model, inputs = test_data / f"samples/onnx/{name}.onnx", networks.SAMPLES[name]()
        flags = Setting(soc, "force_fp16", "ge").flags
        builtin, real = (tools.run(model, inputs, *flags, *given) for given in ([], files))
        # The quantised model is judged by a cosine, in test_models.py.
        if "qdq" not in name:
            FP16.check(real.outputs, reference(model, inputs))
        assert len(real.trace) == len(builtin.trace)
        for op in builtin.operators() + real.operators():
            entry = entries[op["type"]]
            if entry.get("op", {}).get("pattern") != "reduce" and (rows := list(real_rows(entry))):
                assert any(is_row(op, row) for row in rows), op
                checked.add(op["type"])
    assert checked >= {"TransData", "MaxPoolV3", "Transpose", "GatherV2", "ResizeNearestNeighborV2"}


def test_a_pin_on_a_node_leaves_the_outputs_as_they_are(tools):
    g = Graph()
    x = g.input(1, 3, 4, 4)
    twin, inner = g.Sigmoid(x, name="twin"), g.Sigmoid(x, name="inner")
    model = g.model(twin, g.Identity(inner), g.conv(inner, 3, 8))
    tools.check(model, g.inputs, FP16, "--pin-layout=inner:NC1HWC0;twin:ND")


def test_ges_flood_stops_before_a_type_that_cannot_be_converted(tools):
    g = Graph()
    x = g.input(2, 17, 4, 4)
    y = g.conv(g.Cast(g.Equal(x, g.Relu(x)), to=1), 17, 8)
    tools.check(
        g.model(y, g.Cast(g.Floor(g.Mul(y, g.constant(0))), to=5)),
        g.inputs,
        FP16,
        "--format-strategy=ge",
    )
