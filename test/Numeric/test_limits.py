"""A small model that asks for too much is refused at once, and a large or deep one is not."""

import os
import subprocess

import numpy as np
import onnx
import pytest
from harness import BIN, Graph
from onnx import helper
from sanitizers import SANITIZED

MILLION = 1 << 20


def capped(tools, tool, *arguments):
    """Runs with 2 GiB of memory, and an eighth of the usual stack."""
    # AddressSanitizer reserves terabytes of addresses, so it has to watch the memory itself.
    limits = ["--stack=1048576", "--cpu=300", *([] if SANITIZED else [f"--as={2 << 30}"])]
    env = {**os.environ, "ASAN_OPTIONS": "hard_rss_limit_mb=2048", "TBE_NUM_THREADS": "2"}
    command = ["prlimit", *limits, BIN / tool, *map(tools.save, arguments)]
    return subprocess.run(command, capture_output=True, text=True, errors="replace", env=env)


def refusal(tools, model, *flags):
    folder = tools.fresh("out")
    result = capped(tools, "tbe-compile", model, "-o", folder, *flags)
    assert result.returncode == 1, result.stderr
    assert not folder.exists()
    return result.stderr


def ones(g, *shape):
    return g.Expand(g.constant(1), g.ints(*shape))


def doubled(g, x):
    for _ in range(38):
        x = g.Concat(x, x, axis=0)
    return x


TERABYTES = {
    "constant_of_shape": lambda g: g.ConstantOfShape(g.ints(MILLION, MILLION)),
    "expand": lambda g: ones(g, MILLION, MILLION),
    "tile": lambda g: g.Tile(g.weight(2, 2), g.ints(MILLION, MILLION)),
    "range": lambda g: g.Cast(g.Range(*(g.constant(n, np.int64) for n in (0, 1 << 40, 1))), to=1),
    "pad": lambda g: g.Pad(g.weight(2, 2), g.ints(0, 0, MILLION, MILLION)),
    "broadcast": lambda g: g.Add(ones(g, MILLION, 1), ones(g, 1, MILLION)),
    "concat": lambda g: doubled(g, g.weight(2)),
    "one_hot": lambda g: g.OneHot(g.ints(1), g.constant(1 << 40, np.int64), g.constant([0, 1])),
    "resize": lambda g: g.Resize(g.weight(1, 1, 2, 2), "", "", g.ints(1, 1, MILLION, MILLION)),
    "eye_like": lambda g: g.EyeLike(ones(g, MILLION, MILLION)),
}


@pytest.mark.parametrize("kind", TERABYTES)
def test_a_terabyte_constant(tools, kind):
    g = Graph()
    assert "but the limit for" in refusal(tools, g.model(g.Add(g.input(1), TERABYTES[kind](g))))


def test_a_terabyte_on_the_way_to_a_small_constant(tools):
    g = Graph()
    small = g.ReduceMax(ones(g, MILLION, MILLION), keepdims=0)
    model = g.model(g.Add(g.input(1), small))
    assert "but the limit for a tensor" in refusal(tools, model, "--plan-only")
    shape = g.Cast(g.Reshape(small, g.ints(1)), to=onnx.TensorProto.INT64)
    assert "but the limit for one is" in refusal(tools, g.model(g.Reshape("x0", shape)))


def test_a_huge_splat(tools):
    kind = "tensor<8589934592xf16>"
    (path := tools.fresh("splat.mlir")).write_text(f"""func.func @f(%x: {kind}) -> {kind} {{
      %c = tbe.constant dense<2.0> : {kind}
      %y = tbe.elementwise <Add> %x, %c : {kind}
      return %y : {kind}
    }}""")
    assert "takes 17179869184 bytes, but the limit for one is" in refusal(tools, path)
    assert "too large" in capped(tools, "tbe-translate", "--export-ge", path).stderr


def test_many_constants_that_are_each_within_the_limit(tools):
    g = Graph()
    x = g.input(1)
    for i in range(12):
        x = g.Add(x, g.ReduceMax(ones(g, 1000 + i, MILLION)))
    assert "pass the limit of 34359738368 bytes" in refusal(tools, g.model(x))


def test_hours_of_arithmetic_on_constants(tools):
    g = Graph()
    image = ones(g, 1, 1, 4096, 4096)
    for heavy in (g.Conv(image, ones(g, 1, 1, 2048, 2048)), g.MatMul(*[ones(g, 16384, 16384)] * 2)):
        assert "multiplications" in refusal(
            tools, g.model(g.Add("x0" if g.ports else g.input(1), heavy))
        )


@pytest.mark.skipif(SANITIZED, reason="unsupported: the sanitizer ends the process itself")
def test_running_out_of_memory(tools):
    g = Graph()
    model = g.model(g.Add(g.input(1), ones(g, 900, MILLION)))
    assert "error: out of memory" in refusal(tools, model)


def test_rank(tools):
    g = Graph()
    assert "25" in refusal(tools, g.model(g.Unsqueeze(g.input(2), g.ints(*range(25)))))


def calling(depth, calls, leaf, **attributes):
    """Each of `depth` functions calls the next `calls` times."""
    opsets = [helper.make_opsetid("", 17), helper.make_opsetid("l", 1)]
    functions = [helper.make_function("l", "f0", ["v0"], ["v1"], [leaf], opsets)]
    for level in range(depth):
        body = [
            helper.make_node(f"f{level}", [f"v{i}"], [f"v{i + 1}"], domain="l")
            for i in range(calls)
        ]
        functions.append(
            helper.make_function("l", f"f{level + 1}", ["v0"], [f"v{calls}"], body, opsets)
        )
    g = Graph()
    model = g.model(getattr(g, f"f{depth}")(g.input(2), domain="l"))
    model.functions.extend(functions)
    model.opset_import.append(opsets[1])
    return model


def test_functions_that_multiply(tools):
    relu = helper.make_node("Relu", ["v0"], ["v1"])
    assert "passes the limit of 1000000 nodes" in refusal(tools, calling(40, 2, relu))
    assert "nest more than 64 deep" in refusal(tools, calling(64, 1, relu))
    assert tools.plan(calling(63, 1, relu))["summary"]["kernels"] > 0
    bulky = helper.make_node("Relu", ["v0"], ["v1"], doc_string="x" * MILLION)
    assert "pass the limit of 268435456 bytes" in refusal(tools, calling(10, 2, bulky))


def chain(g, x, length):
    for _ in range(length):
        x = g.Sin(x)
    return x


def deep_model():
    """Deep in its operators, in a constant, and in arithmetic on dims; and listed backwards."""
    depth = 10_000
    g = Graph()
    x = g.input(1, 5000)
    g.ports[0].type.tensor_type.shape.dim[0].dim_param = "n"
    dims, one = g.Shape(x), g.ints(1)
    for _ in range(depth // 2):
        dims = g.Sub(g.Add(dims, one), one)
    y = g.Add(g.Reshape(chain(g, x, depth), dims), chain(g, g.weight(5000), depth))
    g.nodes.reverse()
    return g.model(y)


def test_depth_takes_no_stack(tools):
    ir, sized, graph = map(tools.fresh, ["deep.mlir", "sized.mlir", "deep.pb"])
    for command in (
        ["tbe-translate", "--import-onnx", deep_model(), "--input-shape=x0:1~4,5000", "-o", ir],
        ["tbe-opt", ir, "--tbe-infer-shapes=input-shape=x0:2,5000", "-o", sized],
        ["tbe-translate", "--export-ge", sized, "-o", graph],
        ["tbe-compile", graph, "-o", tools.fresh("out")],
    ):
        result = capped(tools, *command)
        assert result.returncode == 0, result.stderr


def test_a_formula_that_grows_with_depth_gets_a_name(tools):
    g = Graph()
    x = g.input(1, 1)
    g.ports[0].type.tensor_type.shape.dim[0].dim_param = "n"
    for _ in range(200):
        x = g.Slice(g.Concat(x, x, x, axis=0), g.ints(0), g.ints(1 << 62), g.ints(0), g.ints(2))
    assert tools.plan(g.model(x))["summary"]["segments"] > 1


def test_a_chain_of_constants_that_is_read_at_every_link(tools):
    g = Graph()
    x, link = g.input(5000), g.weight(5000)
    for _ in range(20_000):
        x = g.Add(x, link := g.Sin(link))
    assert "pass the limit of 1000000 steps" in refusal(tools, g.model(x))


@pytest.mark.parametrize(
    "text",
    [
        "module attributes {a.b = " + "[" * 100_000,
        "module {" * 100_000,
        "!t = " + "tuple<() -> " * 100_000,
        "#a0 = 1\n" + "".join(f"#a{i + 1} = [#a{i}]\n" for i in range(100_000)),
    ],
    ids=["attributes", "regions", "types", "aliases"],
)
def test_mlir_that_nests_too_deeply(tools, text):
    (path := tools.fresh("nested.mlir")).write_text(text)
    for command in (["tbe-run"], ["tbe-opt"], ["tbe-translate", "--export-ge"]):
        assert "nests more than 256 levels deep" in tools.refused(*command, path)


def test_brackets_in_names_and_comments_do_not_nest(tools):
    arguments = ", ".join(["!x"] * 300)
    (path := tools.fresh("flat.mlir")).write_text(f"""// {"(" * 300}
    !x = tensor<2xf32>
    func.func private @"\\"{"[" * 300}"({arguments}) -> !x""")
    assert "func.func" in tools.ok("tbe-opt", path)
