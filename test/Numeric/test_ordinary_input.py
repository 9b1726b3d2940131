"""Files, names and flags as people save and type them give the clean result, or name the cause."""

import ast
import json
import os
import re
import shutil
import subprocess

import numpy as np
import onnx
import pytest
from harness import FP16, ROOT, Graph, load_outputs, reference

EXAMPLE = ROOT / "docs/examples/small_cnn.mlir"
C_COMPILER = os.environ.get("CC", "clang-22")
ODD_NAME = "卷积 1/a 'b' \"c\" \\d $e"

SAVED = {
    "byte-order-mark": lambda text: "\ufeff" + text,
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "blanks": lambda text: "\n \n" + "".join(f"\t{line}  \n\n" for line in text.splitlines()),
    "no-last-newline": str.rstrip,
}

STORE = """[Relu]
input0.name=x
input0.paramType=required
input0.dtype=float16
input0.format=ND
output0.name=y
output0.paramType=required
output0.dtype=float16
output0.format=ND
"""

PLATFORM = """[version]
SoC_version=Ascend310P3
Short_SoC_version=Ascend310P
[SoCInfo]
ai_core_cnt=4
[AICoreSpec]
l1_size=4096
ub_size=2048
"""


def store_as_json():
    port = {"name": "x", "paramType": "required", "dtype": "float16", "format": "ND"}
    return json.dumps({"Relu": {"input0": port, "output0": port}}, indent=1)


def ge_as_json():
    tensor = {"dtype": "DT_FLOAT", "shape": {"dim": [2]}}
    slope = {"key": "negative_slope", "value": {"f": 0.5}}
    data = {"name": "x", "type": "Data", "output_desc": [tensor]}
    relu = {**data, "name": "y", "type": "LeakyRelu", "input": ["x:0"], "attr": [slope]}
    return json.dumps({"graph": [{"op": [data, relu], "output": ["y:0"]}]}, indent=1)


def written(tools, name, text, encoding="utf-8"):
    path = tools.fresh(name)
    path.write_bytes(text.encode(encoding))
    return path


def exported(tools, kind, model=EXAMPLE):
    lower = "--tbe-pipeline=soc-version=Ascend310P3 to-llvm=false"
    passes = "--tbe-fold-batch-norm" if kind == "ge" else lower
    source, result = tools.fresh("source.mlir"), tools.fresh("exported.txt")
    tools.ok("tbe-opt", model, passes, "--mlir-print-debuginfo", "-o", source)
    tools.ok("tbe-translate", f"--export-{kind}", source, "-o", result)
    return result.read_text()


def plan_with(flag):
    return lambda path: ["tbe-compile", EXAMPLE, "--plan-only", f"{flag}={path}", "-o"]


def importing(kind):
    return lambda path: ["tbe-translate", f"--import-{kind}", path, "-o"]


def planning(path):
    return ["tbe-compile", path, "--plan-only", "-o"]


# A file's name, its clean text, and the command that reads it.
FILES = {
    "store-ini": ("a.ini", lambda _: STORE, plan_with("--op-info")),
    "store-json": ("a.json", lambda _: store_as_json(), plan_with("--op-info")),
    "platform": ("a.ini", lambda _: PLATFORM, plan_with("--platform-config")),
    "keep-dtype": ("a.txt", lambda _: "mix\nskip\n", plan_with("--keep-dtype")),
    "op-json": ("a.json", lambda t: exported(t, "op-json"), importing("op-json")),
    "singleop": ("a.json", lambda t: exported(t, "singleop-json"), importing("singleop-json")),
    "ge-text": ("a.txt", lambda t: exported(t, "ge"), planning),
    "ge-json": ("a.json", lambda _: ge_as_json(), planning),
    "mlir": ("a.mlir", lambda _: EXAMPLE.read_text(), planning),
    "mlir-opt": ("a.mlir", lambda _: EXAMPLE.read_text(), lambda path: ["tbe-opt", path, "-o"]),
}


def result_of(tools, kind, text):
    name, _, command = FILES[kind]
    path, output = written(tools, name, text), tools.fresh("result")
    tools.ok(*command(path), output)
    if output.is_dir():
        return json.loads((output / "report.json").read_text())["summary"]
    return re.sub(r"#loc.*\n", "", output.read_text().replace(str(path), name))


@pytest.mark.parametrize("kind", FILES)
def test_a_file_reads_the_same_however_it_is_saved(tools, kind):
    text = FILES[kind][1](tools)
    clean = result_of(tools, kind, text)
    for way, save in SAVED.items():
        assert result_of(tools, kind, save(text)) == clean, way


@pytest.mark.parametrize("kind", FILES)
def test_utf16_is_named_as_the_cause(tools, kind):
    name, text, command = FILES[kind]
    path = written(tools, name, text(tools), "utf-16")
    assert "UTF-8" in tools.refused(*command(path), tools.fresh("result"))


@pytest.mark.parametrize("kind", ["store-json", "op-json", "singleop", "ge-json"])
def test_json_keys_in_any_case(tools, kind):
    text = FILES[kind][1](tools)
    shouted = re.sub(r'"(\w+)":', lambda key: f'" {key[1].upper()} ":', text)
    assert result_of(tools, kind, shouted) == result_of(tools, kind, text)


def test_ge_field_names_in_any_case(tools):
    text = exported(tools, "ge")
    shouted = re.sub(r"(?m)^ *\w+", lambda name: name[0].upper(), text)
    assert result_of(tools, "ge-text", shouted) == result_of(tools, "ge-text", text)


@pytest.mark.parametrize("kind", ["store-ini", "platform"])
def test_ini_files_in_any_case_and_with_comments(tools, kind):
    text = FILES[kind][1](tools)
    clean = result_of(tools, kind, text)
    assert clean != tools.plan(EXAMPLE)["summary"]
    spaced = text.replace("=", " = ").replace("\n", "\t; mine\n")
    for variant in text.upper(), text.lower(), spaced, text.replace("\n", "\r"):
        assert result_of(tools, kind, variant) == clean, variant


@pytest.fixture
def small():
    g = Graph()
    x = g.input(2, 3, 4, 5, name=ODD_NAME)
    model = g.model(g.Relu(g.conv(x, 3, 4, name=ODD_NAME), name=ODD_NAME + "2"))
    model.graph.name = ODD_NAME
    return model, g.inputs


@pytest.mark.parametrize("version", [(1, 0), (2, 0), (3, 0)])
def test_an_input_in_fortran_order_and_big_endian(tools, small, version):
    model, (x,) = small
    with (path := tools.fresh("x.npy")).open("wb") as file:
        np.lib.format.write_array(file, np.asfortranarray(x.astype(">f4")), version)
    FP16.check(tools.run(model, [path]).outputs, reference(model, [x]))


def test_a_npy_version_that_does_not_exist_yet_is_named(tools, small):
    model, (x,) = small
    path = tools.save(x)
    path.write_bytes(path.read_bytes().replace(b"NUMPY\x01", b"NUMPY\x04", 1))
    assert "version 4" in tools.refused("tbe-run", tools.save(model), f"--input={path}")


def test_odd_paths(tools, small, tmp_path, monkeypatch):
    model, (x,) = small
    folder = tmp_path / ODD_NAME / "{x},y=%z"
    folder.mkdir(parents=True)
    monkeypatch.setenv("TMPDIR", str(folder.parent))
    source, compiled = folder / "模型 1.ONNX", folder / "out put"
    source.write_bytes(model.SerializeToString())
    np.save(folder / "输入, 1.npy", x)
    (folder / "算子.ini").write_text(STORE)
    (folder / "芯片.ini").write_text(PLATFORM)
    flags = [f"--op-info={folder}/算子.ini", f"--platform-config={folder}/芯片.ini"]
    tools.ok("tbe-compile", source, "-o", compiled, *flags)
    for target, more in (source, flags), (compiled, []):
        files = [f"--input={folder}/输入, 1.npy", f"--output-dir={folder}/输出"]
        tools.ok("tbe-run", target, *more, *files, f"--trace={folder}/轨迹")
        FP16.check(load_outputs(folder / "输出"), reference(model, [x]))
        shutil.rmtree(folder / "输出")
    tools.ok("tbe-translate", "--import-onnx", source, "-o", folder / "图 1.mlir")
    tools.ok("tbe-opt", folder / "图 1.mlir", "-o", folder / "图 2.mlir")
    assert "tbe.conv" in (folder / "图 2.mlir").read_text()
    formats = ["--from=NCHW", "--to=NHWC"]
    tools.ok("tbe-layout", *formats, folder / "输入, 1.npy", "-o", folder / "结果.npy")
    np.testing.assert_array_equal(np.load(folder / "结果.npy"), x.transpose(0, 2, 3, 1))


def test_odd_names_reach_every_file_as_text(tools, small):
    model, _ = small
    folder, report = tools.compile(model, f"--input-shape={ODD_NAME}:2,3,4,5")
    assert json.dumps(ODD_NAME)[:-1] in json.dumps(report)
    assert all(re.fullmatch(r"[\w.]+", path.name, re.ASCII) for path in folder.rglob("*"))
    compiler = [
        C_COMPILER,
        "-std=c99",
        "-Wall",
        "-Werror",
        "-fsyntax-only",
        f"-I{ROOT / 'include'}",
    ]
    subprocess.run([*compiler, "-xc", folder / "model.h"], check=True)

    imported = tools.fresh("imported.mlir")
    flags = ["--import-onnx", "--mlir-print-debuginfo"]
    tools.ok("tbe-translate", *flags, tools.save(model), "-o", imported)
    kernels = json.loads(exported(tools, "op-json", imported))
    assert json.dumps(ODD_NAME)[:-1] in json.dumps(kernels)
    assert ast.literal_eval(exported(tools, "python", imported))
    again = tools.plan(written(tools, "graph.txt", exported(tools, "ge", imported)))
    assert json.dumps(ODD_NAME)[:-1] in json.dumps(again)


def test_odd_names_in_flags(tools, small):
    model, _ = small
    chip = ["--soc-version=Ascend910B2", "--precision-mode=force_fp16"]
    usual = tools.plan(model, *chip)["summary"]
    for flag in f"--keep-dtype={ODD_NAME}", f"--pin-layout={ODD_NAME}:NC1HWC0":
        assert tools.plan(model, *chip, flag)["summary"] != usual


def test_external_weights_beside_an_odd_path(tools, small, tmp_path):
    model, inputs = small
    expected = reference(model, inputs)
    (folder := tmp_path / "模型 '1'").mkdir()
    path = folder / "a b.onnx"
    onnx.save(model, path, save_as_external_data=True, location="权重 1.bin", size_threshold=0)
    FP16.check(tools.run(path, inputs).outputs, expected)


@pytest.mark.parametrize(
    ("clean", "typed"),
    [
        ("--soc-version=Ascend910B2", "--soc_version=ASCEND910b2"),
        ("--soc-version=Ascend910B2", "--soc-version= ascend910b2\r"),
        ("--input-shape=x:1~4,3,8,8", "--input_shape= x : 1 ~ 4 , 3,8, 8 ; "),
        ("--input-shape=x:-1,3,8,8", "--input-shape=x:?x3X8x8"),
        ("--pin-layout=x:NC1HWC0", "--pin-layout= x : nc1hwc0 ;"),
    ],
)
def test_flags_as_they_are_typed(tools, clean, typed):
    g = Graph()
    model = g.model(g.Relu(g.conv(g.input(1, 3, 8, 8, name="x"), 3, 4)))
    if "shape" in clean:
        model.graph.input[0].type.tensor_type.shape.dim[0].dim_param = "n"
    chip = [] if "soc" in clean else ["--soc-version=Ascend910B2"]
    assert tools.plan(model, *chip, typed) == tools.plan(model, *chip, clean)


@pytest.mark.parametrize(
    ("flag", "cause"),
    [
        ("--input-shape=x:1\uff0c8", "'1\uff0c8' is neither a size"),
        ("--input-shape=x:1,,8", "a dim is missing"),
        ("--precision-mode=FORCE_FP16", "'FORCE_FP16'"),
    ],
)
def test_a_mistyped_flag_is_named(tools, flag, cause):
    g = Graph()
    model = tools.save(g.model(g.Relu(g.input(1, 8, name="x"))))
    assert cause in tools.refused("tbe-run", model, flag)


def test_chip_names_in_any_case_in_every_tool(tools):
    def outputs(chip):
        shape = ["--from=ND", "--to=FRACTAL_NZ", "--shape=3x40", "--dtype=float32"]
        folder, _ = tools.compile(EXAMPLE, f"--soc-version={chip}")
        return [
            tools.ok("tbe-layout", *shape, f"--soc-version={chip}"),
            tools.ok("tbe-opt", EXAMPLE, f"--tbe-pipeline=soc-version={chip} to-llvm=false"),
            tools.ok("tbe-run", folder, f"--soc-version={chip}"),
            (folder / "model.h").read_text(),
        ]

    assert outputs("ascend910b2") == outputs("Ascend910B2")
