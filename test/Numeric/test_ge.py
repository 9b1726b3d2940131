"""GE graphs: the containers, bad files, the audit and replan, and the way back from an export."""

import json
import os
import re
import struct
from pathlib import Path

import numpy as np
import pytest
from harness import FP32, ROOT, Graph, reference
from pages import Page, by_label
from random_graphs import RandomGraph

DATA = os.environ.get("TBE_TEST_DATA")
needs_data = pytest.mark.skipif(not DATA, reason="TBE_TEST_DATA is not set")


def ints(key, values):
    return f'attr {{ key: "{key}" value {{ list {{ i: {list(values)} }} }} }}'


def desc(shape, origin="ND", layout=None, stored=None, dtype="DT_FLOAT16"):
    return (
        f'dtype: {dtype} shape {{ dim: {list(stored or shape)} }} layout: "{layout or origin}" '
        f'attr {{ key: "origin_format" value {{ s: "{origin}" }} }} {ints("origin_shape", shape)}'
    )


def node(name, kind, inputs=(), outputs=(), more="", after=()):
    """`inputs` are pairs of an edge and its descriptor."""
    edges = [edge for edge, _ in inputs] + [f"{source}:-1" for source in after]
    fields = [f"input: {json.dumps(edge)}" for edge in edges]
    fields += [f"input_desc {{ {text} }}" for _, text in inputs]
    fields += [f"output_desc {{ {text} }}" for text in outputs]
    return f'op {{ name: {json.dumps(name)} type: "{kind}" {" ".join(fields)} {more} }}\n'


def graph(*nodes, name="g"):
    return f'graph {{ name: "{name}"\n{"".join(nodes)}}}\n'


def scope(number):
    return f'attr {{ key: "fusion_scope" value {{ i: {number} }} }}'


V = desc([4, 8])
X = node("x", "Data", outputs=[V])


def unary(name, kind, source, **rest):
    return node(name, kind, [(f"{source}:0", V)], [V], **rest)


def end(source, text=V):
    return node("out", "NetOutput", [(f"{source}:0", text)])


def write(tools, contents, name="graph.txt"):
    path = tools.fresh(name)
    path.write_bytes(contents.encode() if isinstance(contents, str) else contents)
    return path


def imported(tools, path):
    result = tools.fresh("imported.mlir")
    tools.ok("tbe-translate", "--import-ge", path, "-o", result)
    return result


def ir(tools, path, *passes):
    result = tools.fresh("plain.mlir")
    tools.ok("tbe-opt", path, *passes, "-o", result)
    # A GE graph names only its chip.
    return result.read_text().replace(', backend = "ge"', "")


def error_of(tools, contents):
    output = tools.fresh("never.mlir")
    result = tools.call("tbe-translate", "--import-ge", write(tools, contents), "-o", output)
    assert result.returncode == 1
    assert not output.exists()
    return result.stderr


def exported(tools, path, name, *flags):
    result = tools.fresh(name)
    tools.ok("tbe-translate", "--export-ge", path, "-o", result, *flags)
    return result


def one_d_convolutions():
    """As ATC compiles them: each between two TransData, with the reshapes lost in the edges."""
    flat, image = desc([1, 20, 32], "NHWC"), desc([1, 1, 20, 32], "NHWC")
    packed = desc([1, 1, 20, 32], "NHWC", "NC1HWC0", [1, 2, 1, 20, 16])
    taps = desc([1, 3, 32, 32], "HWCN", "FRACTAL_Z", [6, 2, 16, 16])
    same = 'attr { key: "padding" value { s: "SAME" } }'
    nodes = [node("relu0", "Data", outputs=[flat])]
    for i in (1, 2, 3):
        nodes += [
            node(f"w{i}", "Const", outputs=[taps]),
            node(f"pack{i}", "TransData", [(f"relu{i - 1}:0", image)], [packed]),
            node(f"conv{i}", "Conv2D", [(f"pack{i}:0", packed), (f"w{i}:0", taps)], [packed], same),
            node(f"unpack{i}", "TransData", [(f"conv{i}:0", packed)], [image]),
            node(f"relu{i}", "Relu", [(f"unpack{i}:0", flat)], [flat]),
        ]
    return graph(end("relu3", flat), *reversed(nodes))


def test_a_compiled_graph_is_replanned_without_weights(tools):
    path = write(tools, one_d_convolutions())
    text = ir(tools, imported(tools, path))
    assert text.count("tbe.conv ") == text.count("pads [0, 1, 0, 1]") == 3
    assert text.count("tbe.reshape") == 6
    folder, report = tools.compile(path, "--plan-only")
    assert (report["atc"]["kernels"], report["atc"]["trans_data"]) == (12, 6)
    assert by_label(Page(folder).table("Totals"))["Kernels"].figures[-1] == "12"
    assert "0 broken rule(s)" in Page(folder).section("Audit").text
    assert report["atc"]["conversion_bytes"] == 6 * 2 * 20 * 32 * 2
    assert report["summary"]["trans_data"] == 2
    result = tools.call("tbe-compile", path, "-o", tools.fresh("out"))
    assert result.returncode == 1
    assert "--plan-only" in result.stderr


@pytest.mark.parametrize(("strategy", "stays"), [("ge", True), ("origin", False)])
def test_a_replan_is_never_dearer_than_the_plan_it_was_given(tools, strategy, stays):
    g = Graph()
    weights = g.constant(np.ones((16, 128)), np.float16)
    model = g.model(g.MatMul(g.input(16, 16, dtype=np.float16), weights))
    chip, planned = "soc-version=Ascend310B4", tools.fresh("planned.mlir")
    tools.ok("tbe-translate", "--import-onnx", tools.save(model), "-o", planned)
    formats = f"--tbe-infer-formats={chip} backend=ge format-strategy={strategy}"
    tools.ok("tbe-opt", planned, formats, "--tbe-fuse", "-o", planned)
    # Without our mark, the export counts as another compiler's.
    text = tools.ok("tbe-translate", "--export-ge", planned).replace("_tbe_mlir", "other")
    folder, report = tools.compile(write(tools, text), "--plan-only", f"--{chip}")
    assert report["summary"]["estimated_microseconds"] <= report["atc"]["estimated_microseconds"]
    assert report["summary"]["products"] == 1
    assert ("its layouts stay" in Page(folder).section("Audit").text) == stays


def test_an_nhwc_graph_with_packed_weights_computes_what_tensorflow_defines(tools):
    random = np.random.default_rng(0)
    x = random.normal(size=(1, 6, 5, 3)).astype(np.float16)
    w = random.normal(size=(3, 2, 3, 4)).astype(np.float16)
    # FRACTAL_Z has a 16 x 16 tile, of filters by channels, for each tap.
    tiles = np.zeros((3, 2, 16, 16), np.float16)
    tiles[:, :, :4, :3] = w.transpose(0, 1, 3, 2)
    data = "".join(f"\\{byte:03o}" for byte in tiles.tobytes())
    value = f'attr {{ key: "value" value {{ t {{ data: "{data}" }} }} }}'
    taps = desc([3, 2, 3, 4], "HWCN", "FRACTAL_Z", [6, 1, 16, 16])
    image, convolved, pooled = (
        desc(shape, "NHWC") for shape in ([1, 6, 5, 3], [1, 3, 5, 4], [1, 3, 3, 4])
    )
    same = 'attr { key: "padding" value { s: "SAME" } }'
    window = ints("ksize", [1, 1, 2, 1]) + ints("strides", [1, 1, 2, 1]) + same
    strides = ints("strides", [1, 2, 1, 1]) + same
    text = graph(
        node("x", "Data", outputs=[image]),
        node("w", "Const", outputs=[taps], more=value),
        node("conv", "Conv2D", [("x:0", image), ("w:0", taps)], [convolved], strides),
        node("pool", "MaxPool", [("conv:0", convolved)], [pooled], window + scope(0)),
        end("pool", pooled),
    )
    padded = np.pad(x.astype(np.float32), [(0, 0), (0, 1), (0, 1), (0, 0)])
    y = sum(padded[:, i : i + 5 : 2, j : j + 5] @ w[i, j] for i in range(3) for j in range(2))
    y = np.pad(y, [(0, 0), (0, 0), (0, 1), (0, 0)], "edge").reshape(1, 3, 3, 2, 4).max(axis=3)
    np.testing.assert_allclose(tools.run(write(tools, text), [x]).outputs[0], y, atol=0.02)


def test_the_audit_names_a_group_that_a_control_edge_breaks(tools):
    def findings(after):
        text = graph(
            X,
            unary("a", "Exp", "x", more=scope(1)),
            unary("between", "Neg", "x", after=["a"]),
            unary("b", "Abs", "a", more=scope(1), after=after),
            node("relay", "NoOp", after=["between"]),
            node("out", "NetOutput", [("b:0", V), ("between:0", V)]),
        )
        atc = tools.compile(write(tools, text), "--plan-only")[1]["atc"]
        assert atc["groups"] == 1
        return [(finding["node"], finding["rule"]) for finding in atc["findings"]]

    assert findings([]) == []
    assert findings(["relay"]) == [("between", "cycle")]


def test_a_merged_kernel_can_be_planned_but_not_launched(tools):
    path = write(tools, graph(X, unary("a", "Exp", "x", more=merged(1)), end("a")))
    assert [k["operators"] for k in tools.plan(path)["launches"]] == ["MergedExp"]
    assert "use --plan-only" in tools.refused("tbe-compile", path, "-o", tools.fresh("out"))


ON_CORE = 'attr { key: "imply_type" value { i: 1 } }'


def merged(number):
    return scope(number) + 'attr { key: "_is_compiled_fusion_op" value { b: true } }'


def test_merged_kernels_pass_their_layout_on(tools):
    """An autoencoder's layers, which ATC has merged with their activations."""
    plain, tiled = desc([20, 40]), desc([20, 40], layout="FRACTAL_NZ", stored=[3, 2, 16, 16])
    nodes = [
        node("x", "Data", outputs=[plain]),
        node("l0", "TransData", [("x:0", plain)], [tiled], ON_CORE),
    ]
    nodes += [node(f"l{i}", "Exp", [(f"l{i - 1}:0", tiled)], [tiled], merged(i)) for i in (1, 2, 3)]
    nodes += [node("y", "TransData", [("l3:0", tiled)], [plain], ON_CORE), end("y", plain)]
    report = tools.plan(write(tools, graph(*nodes)))
    assert report["summary"]["trans_data"] == report["atc"]["trans_data"] == 2
    assert report["summary"]["estimated_microseconds"] <= report["atc"]["estimated_microseconds"]


@pytest.mark.parametrize("origin", ["NCHW", "NHWC"])
def test_an_unknown_operator_keeps_the_layout_that_atc_gave_it(tools, origin):
    plain = desc([1, 32, 32, 32], origin)
    packed = desc([1, 32, 32, 32], origin, "NC1HWC0", [1, 2, 32, 32, 16])
    nodes = [node("l0", "Data", outputs=[packed])]
    for i, kind in enumerate(["Novel", "Novel", "Relu", "Novel"]):
        nodes.append(node(f"l{i + 1}", kind, [(f"l{i}:0", packed)], [packed], ON_CORE))
    nodes += [node("y", "TransData", [("l4:0", packed)], [plain], ON_CORE), end("y", plain)]
    report = tools.plan(write(tools, graph(*nodes)))
    assert {k["engine"] for k in report["launches"]} == {"ai_core"}
    assert report["summary"]["trans_data"] == 1
    assert report["summary"]["estimated_microseconds"] <= report["atc"]["estimated_microseconds"]


def test_ranges_labels_and_unknown_operators_are_kept(tools):
    rows = "list_list_i { list_i: [1, 8] } list_list_i { list_i: [8, 8] }"
    ranged = desc([-1, 8]) + f'attr {{ key: "shape_range" value {{ list_list_int {{ {rows} }} }} }}'
    more = 'attr { key: "_stream_label" value { s: "side" } } attr { key: "k" value { f: 2 } }'
    text = graph(
        node("x", "Data", outputs=[ranged]),
        node("y", "Celu", [("x:0", ranged)], [ranged], more + " unknown_field { a: 1 }"),
        end("y", ranged),
    )
    first = imported(tools, write(tools, text))
    for fact in ("range = [1:8, 8]", 'tbe.stream = "side"', '"Celu"', "k = 2.0"):
        assert fact in ir(tools, first)
    assert ir(tools, imported(tools, exported(tools, first, "again.txt"))) == ir(tools, first)


def test_input_shape_makes_a_dynamic_graph_static(tools):
    rows = "list_list_i { list_i: [1, 8] } list_list_i { list_i: [8, 8] }"
    ranged = desc([-1, 8]) + f'attr {{ key: "shape_range" value {{ list_list_int {{ {rows} }} }} }}'
    negate = node("y", "Neg", [("x:0", ranged)], [ranged])
    path = write(tools, graph(node("x", "Data", outputs=[ranged]), negate, end("y", ranged)))
    assert tools.plan(path, "--input-shape=x:3,8")["summary"]["ddr_bytes"] == 2 * 3 * 8 * 2


def test_a_subgraph_is_a_function_and_compiles_inline(tools):
    call = unary("call", "PartitionedCall", "x", more='subgraph_name: "inner"')
    inner = graph(X, unary("neg", "Neg", "x"), end("neg"), name="inner")
    path = write(tools, graph(X, call, end("call")) + inner)
    assert "call @inner" in ir(tools, imported(tools, path))
    x = np.arange(32, dtype=np.float16).reshape(4, 8)
    assert np.array_equal(tools.run(path, [x]).outputs[0], -x)
    assert "at 'call': no later graph named 'inner'" in error_of(tools, graph(X, call))


SCALAR = desc([], dtype="DT_INT32")


def data(name, index, text):
    return node(
        name, "Data", outputs=[text], more=f'attr {{ key: "index" value {{ i: {index} }} }}'
    )


def owner(kind, inputs, outputs, *subgraphs):
    names = " ".join(f'subgraph_name: "{name}"' for name in subgraphs)
    return node("flow", kind, inputs, outputs, more=names)


@pytest.mark.parametrize(
    ("kind", "arms", "taken"),
    [
        ("If", ["Neg", "Abs"], {3: np.negative, 0: np.abs}),
        ("Case", ["Neg", "Abs", "Sign"], {0: np.negative, 1: np.abs, 2: np.sign, -1: np.sign}),
    ],
)
def test_a_branch_is_chosen_at_run_time(tools, kind, arms, taken):
    choice = owner(kind, [("n:0", SCALAR), ("x:0", V)], [V], *arms)
    text = graph(data("n", 0, SCALAR), data("x", 1, V), choice, end("flow"))
    text += "".join(graph(X, unary("y", arm, "x"), end("y"), name=arm) for arm in arms)
    folder, _ = tools.compile(write(tools, text))
    x = np.arange(-16, 16, dtype=np.float16).reshape(4, 8)
    for index, function in taken.items():
        assert np.array_equal(tools.run(folder, [np.int32(index), x]).outputs[0], function(x))


def test_a_while_loop_runs_until_its_condition_is_zero(tools):
    ports, edges = [data("n", 0, SCALAR), data("x", 1, V)], [("n:0", SCALAR), ("x:0", V)]
    body = [
        node("one", "Sign", edges[:1], [SCALAR]),
        node("less", "Sub", [edges[0], ("one:0", SCALAR)], [SCALAR]),
        node("twice", "Add", [edges[1]] * 2, [V]),
        node("out", "NetOutput", [("less:0", SCALAR), ("twice:0", V)]),
    ]

    def text(*subgraphs):
        loop = owner("While", edges, [SCALAR, V], *subgraphs)
        main = graph(*ports, loop, node("out", "NetOutput", [("flow:1", V)]))
        test = graph(*ports, end("n", SCALAR), name="test")
        return write(tools, main + test + graph(*ports, *body, name="body"))

    folder, _ = tools.compile(text("test", "body"))
    x = np.arange(32, dtype=np.float16).reshape(4, 8)
    for steps in (0, 5):
        assert np.array_equal(tools.run(folder, [np.int32(steps), x]).outputs[0], x * 2**steps)
    assert "at 'flow': While needs static shapes, and subgraphs that" in tools.refused(
        "tbe-run", text("body", "test")
    )


def field(number, payload):
    """A length-delimited protobuf field of fewer than 16,384 bytes."""
    tag = number << 3 | 2
    return bytes([tag & 127 | 128, tag >> 7, len(payload) & 127 | 128, len(payload) >> 7]) + payload


def om(wide):
    """Returns a constant, which is 4 bytes into the weight partition."""
    tensor = b"\x10\x01" + field(3, field(1, b"\x02"))
    located = field(12, field(1, tensor + b"\x58\x08" + b"\x90\x01\x04"))
    value = field(10, field(1, b"value") + field(2, located))
    const = field(1, b"w") + field(2, b"Const") + value + field(34, tensor)
    output = field(1, b"out") + field(2, b"NetOutput") + field(5, b"w:0")
    model, weights = field(7, field(6, const) + field(6, output)), struct.pack("<3f", 9, 1.5, 2.5)
    entry = "<I4xQQ" if wide else "<III"
    table = struct.pack("<I4x" if wide else "<I", 2) + struct.pack(entry, 0, 0, len(model))
    table += struct.pack(entry, 1, len(model), len(weights))
    return b"IMOD".ljust(256, b"\0") + table + model + weights


@pytest.mark.parametrize("wide", [False, True])
def test_an_om_gives_its_graph_and_weights(tools, wide):
    text = ir(tools, imported(tools, write(tools, om(wide), "model.om")))
    assert "dense<[1.500000e+00, 2.500000e+00]>" in text
    assert "but partition 1 has 12 bytes" in error_of(tools, om(wide)[:-1])
    assert "inside its header" in error_of(tools, om(wide)[:100])


def test_the_json_of_an_om(tools):
    tensor = {"dtype": "DT_FLOAT", "shape": {"dim": [2]}}
    slope = [{"key": "negative_slope", "value": {"f": 0.5}}, {"key": "no_value"}]
    ops = [
        {"name": "x", "type": "Data", "output_desc": [tensor]},
        {"name": "y", "type": "LeakyRelu", "input": ["x:0"], "output_desc": [tensor]},
    ]
    ops[1]["attr"] = slope
    text = json.dumps({"graph": [{"op": ops, "output": ["y:0"]}]}, indent=1)
    assert "params [5.000000e-01]" in ir(tools, imported(tools, write(tools, text)))
    assert re.search(r"graph.txt:\d+:\d+: error: this JSON is cut", error_of(tools, text[:150]))
    assert "at graph[0].op[1].type" in error_of(tools, text.replace('"LeakyRelu"', "7"))


BAD_GRAPHS = {
    "graph.txt:3:": graph(X, unary("a", "Exp", "x"))[:-40],
    "at 'a': the edge 'gone:0' dangles": graph(X, unary("a", "Exp", "gone")),
    "at 'a': the edge 'x:1' dangles": graph(X, node("a", "Exp", [("x:1", V)], [V])),
    "on a cycle: a -> b -> a": graph(
        X, end("b"), unary("a", "Exp", "x", after=["b"]), unary("b", "Exp", "a")
    ).replace('input: "b:0"', 'input: "a:0"'),
    "at 'x': two nodes": graph(X, X),
    "at 'out': input 0 is described as": graph(X, end("x", desc([4, 9]))),
    "as 1x2x4x4x16, but the descriptor says 1x1x4x4x16": graph(
        node("x", "Data", outputs=[desc([1, 17, 4, 4], "NCHW", "NC1HWC0", [1, 1, 4, 4, 16])])
    ),
    "holds no GE graph": "",
}


@pytest.mark.parametrize("message", BAD_GRAPHS)
def test_a_bad_graph_gets_a_located_error(tools, message):
    assert message in error_of(tools, BAD_GRAPHS[message])


def test_a_deep_graph_needs_no_stack(tools):
    chain = [unary(f"n{i + 1}", "Neg", f"n{i}") for i in reversed(range(20000))]
    text = graph(end("n20000"), *chain, node("n0", "Data", outputs=[V]))
    assert imported(tools, write(tools, text)).read_text().count("<Neg>") == 20000


def planned_example(tools, soc, model=ROOT / "docs/examples/small_cnn.mlir"):
    result = tools.fresh("planned.mlir")
    passes = ["--tbe-fold-batch-norm", "--canonicalize", "--tbe-fold-constants"]
    passes += [f"--tbe-infer-formats=soc-version={soc} backend=ge", "--tbe-fuse"]
    passes += ["--mlir-print-debuginfo"]
    tools.ok("tbe-opt", model, *passes, "-o", result)
    return result


@pytest.mark.parametrize("name", ["plan.txt", "plan.air"])
@pytest.mark.parametrize("soc", ["Ascend310P3", "Ascend910B2"])
def test_an_exported_plan_imports_as_the_same_ir(tools, soc, name):
    plan = planned_example(tools, soc)
    assert "tbe.fused" in ir(tools, plan)
    assert ir(tools, imported(tools, exported(tools, plan, name))) == ir(tools, plan)


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("soc", ["Ascend310P3", "Ascend910B2"])
def test_random_plans_come_back_the_same(tools, soc, seed):
    model = tools.fresh("model.mlir")
    graph = RandomGraph(seed, "cnn", plain=True)
    tools.ok("tbe-translate", "--import-onnx", tools.save(graph.model()), "-o", model)
    plan = planned_example(tools, soc, model)
    assert ir(tools, imported(tools, exported(tools, plan, "plan.air"))) == ir(tools, plan)


def test_the_steps_of_an_op_that_ge_lacks_compute_it(tools):
    g = Graph()
    x, scale, zero = g.input(2, 4, 3, low=-9, high=9), g.constant(0.05), g.constant(7, np.uint8)
    x = g.BatchNormalization(x, *(g.weight(4, low=0.5) for _ in range(4)))
    model = g.model(g.DequantizeLinear(g.QuantizeLinear(x, scale, zero), scale, zero))
    tools.ok(
        "tbe-translate", "--import-onnx", tools.save(model), "-o", path := tools.fresh("m.mlir")
    )
    # As to ATC, our notes then mean nothing.
    steps = write(tools, exported(tools, path, "graph.txt").read_text().replace('"_tbe_op', '"_op'))
    assert "tbe.batch_norm" not in ir(tools, imported(tools, steps))
    FP32.check(tools.run(steps, g.inputs, *FP32.flags).outputs, reference(model, g.inputs))


def test_a_truncated_binary_names_the_last_whole_node(tools):
    whole = exported(tools, planned_example(tools, "Ascend310P3"), "plan.air").read_bytes()
    assert re.search(r"at byte \d+, after node '\w+'", error_of(tools, whole[: len(whole) // 2]))


def test_one_group_is_a_graph_of_its_own(tools):
    plan = planned_example(tools, "Ascend310P3")
    group = exported(tools, plan, "group.txt", "--group=1")
    assert re.findall(r'^    type: "(\w+)"', group.read_text(), re.MULTILINE) == [
        *["Data", "Data", "Conv2D", "Add", "Relu", "NetOutput"]
    ]
    assert ir(tools, imported(tools, group), "--tbe-check-fusion").count("tbe.fused") == 1
    assert "no group 9" in tools.call("tbe-translate", "--export-ge", "--group=9", plan).stderr


def sample(name):
    return Path(DATA or "") / "samples" / "ge_graphs" / name


@needs_data
@pytest.mark.parametrize(
    "name",
    [
        "ddnet_compiled.pb",
        "mirrorpad_partition.txt",
        "resnet50_after_ub_match.txt",
        "resnet50_origin_formats.txt",
        "tdnn_compiled.om.json",
        "two_subgraphs.pb",
    ],
)
def test_real_graphs_import_and_verify(tools, name):
    assert "func.func" in ir(tools, imported(tools, sample(name)))


@needs_data
def test_atcs_resnet_groups_pass_the_checker(tools):
    atc = tools.compile(sample("resnet50_after_ub_match.txt"), "--plan-only")[1]["atc"]
    assert (atc["kernels"], atc["trans_data"], atc["groups"], atc["findings"]) == (59, 1, 49, [])


@needs_data
@pytest.mark.parametrize(
    ("name", "theirs", "most"),
    [("ddnet_compiled.pb", (136, 48), (135, 12)), ("tdnn_compiled.om.json", (73, 16), (72, 16))],
)
def test_replanning_beats_atc(tools, name, theirs, most):
    store = f"--op-info={DATA}/cann/ops_info/aic-ascend310-ops-info.json"
    _, report = tools.compile(sample(name), "--plan-only", "--soc-version=Ascend310", store)
    assert (report["atc"]["kernels"], report["atc"]["trans_data"]) == theirs
    assert report["summary"]["kernels"] <= most[0]
    assert report["summary"]["trans_data"] <= most[1]
    assert report["summary"]["estimated_microseconds"] < report["atc"]["estimated_microseconds"]
    on_ai_cpu = {k["operators"] for k in report["launches"] if k["engine"] == "ai_cpu"}
    assert on_ai_cpu <= {"RandomStandardNormal"}
