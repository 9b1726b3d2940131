"""Bad input gets a message that names the cause, exit code 1, and changes nothing."""

import json
import subprocess
from pathlib import Path

import numpy as np
import pytest
from harness import BIN, FP16, ROOT, Graph
from onnx import helper


@pytest.fixture
def model(tools):
    g = Graph()
    return tools.save(g.model(g.Relu(g.conv(g.input(1, 3, 8, 8, name="image"), 3, 4))))


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def compile_error(tools, model, *flags):
    folder = tools.fresh("out")
    message = tools.refused("tbe-compile", tools.save(model), "-o", folder, *flags)
    assert not folder.exists()
    return message


def test_missing_file(tools):
    assert "cannot read 'nowhere.onnx': No such file" in compile_error(tools, "nowhere.onnx")


@pytest.mark.parametrize("kept", [0.01, 0.5, 0.99])
def test_truncated_file(tools, model, kept):
    data = model.read_bytes()
    model.write_bytes(data[: int(len(data) * kept)])
    assert f"{model}: error: the ONNX model is truncated" in compile_error(tools, model)


@pytest.mark.parametrize("data", [b"", b"hello\n", b"\x89PNG\r\n\x1a\n" + bytes(100)])
def test_file_that_is_not_onnx(tools, model, data):
    model.write_bytes(data)
    assert "not an ONNX model" in compile_error(tools, model)


@pytest.mark.parametrize(
    ("flag", "expected"),
    [
        ("--soc-version=Ascend999", "unknown chip 'Ascend999'; the known ones are Ascend310"),
        ("--input-shape=picture:1,3,8,8", "names 'picture', but the model's inputs are 'image'"),
        ("--input-shape=image:1,3,8", "has shape 1x3x8, but the model takes 1x3x8x8"),
        ("--input-shape=image:1,3,eight,8", "'eight' is neither a size nor '?'"),
        ("--input-shape=image:4~1,3,8,8", "'4~1' is not a range"),
        (
            "--input-shape=image:1,5,8,8",
            "at 'conv0': 'tbe.conv' op cannot apply the filter 4x3x3x3 to the input 1x5x8x8",
        ),
        ("--input-shape=image:1,3,1000000,1000000", "but the limit for a tensor is"),
    ],
)
def test_bad_flag(tools, model, flag, expected):
    assert expected in compile_error(tools, model, flag)


@pytest.mark.parametrize("compiled", [False, True])
@pytest.mark.parametrize(
    ("inputs", "expected"),
    [
        (
            [np.zeros((1, 3, 8, 9), np.float32)],
            "input 0 ('image') has shape 1x3x8x9, but the model takes 1x3x8x8",
        ),
        (
            [np.zeros((3, 8, 8), np.float32)],
            "input 0 ('image') has shape 3x8x8, but the model takes 1x3x8x8",
        ),
        (
            [np.zeros((1, 3, 8, 8))],
            "input 0 ('image') has dtype double, but the model takes float32",
        ),
        ([np.zeros((1, 3, 8, 8), np.float32)] * 2, "takes 1 input(s), but 2 were given"),
        ([np.array(["text"])], "is not a tensor element type"),
        ([ROOT / "CMakeLists.txt"], "it is not a .npy file"),
        (["nowhere.npy"], "cannot read 'nowhere.npy': No such file"),
    ],
)
def test_bad_input_array(tools, model, compiled, inputs, expected):
    target = tools.compile(model)[0] if compiled else model
    outputs = tools.fresh("outputs")
    flags = [*tools.input_flags(inputs), f"--output-dir={outputs}"]
    assert expected in tools.refused("tbe-run", target, *flags)
    assert not outputs.exists()


def test_all_unsupported_operators_are_listed(tools):
    g = Graph()
    x = g.input(1, 3, 8, 8)
    cubic = g.Resize(x, "", "", g.ints(1, 3, 9, 9), mode="quintic", name="third")
    model = g.model(
        g.Magic(g.Relu(g.Det(x, name="first")), name="second", domain="com.example"), cubic
    )
    model.opset_import.append(helper.make_opsetid("com.example", 3))
    assert [line.split("error: ")[1] for line in compile_error(tools, model).splitlines()] == [
        "at 'third': Resize (domain ai.onnx, opset 17): mode 'quintic' is not supported",
        "at 'first': unsupported operator Det (domain ai.onnx, opset 17)",
        "at 'second': unsupported operator Magic (domain com.example, opset 3)",
    ]


def test_an_unknown_attribute_is_not_ignored(tools):
    g = Graph()
    assert "attribute 'slope' is not supported" in compile_error(
        tools, g.model(g.Relu(g.input(2), slope=1))
    )


def test_a_failed_compile_leaves_the_folder_as_it_was(tools, model):
    folder, _ = tools.compile(model)
    (folder / "notes.txt").write_text("mine")
    before = contents(folder)

    # This one fails late, while its weights are written.
    g = Graph()
    late = g.model(g.Add(g.input(1), g.Gather(g.weight(5000), g.ints(9999))))
    assert "index 9999 is outside" in tools.refused("tbe-compile", tools.save(late), "-o", folder)
    tools.refused("tbe-compile", model, "-o", folder, "--soc-version=none")
    assert contents(folder) == before


def test_a_second_compile_replaces_only_its_own_files(tools, model):
    folder, _ = tools.compile(model)
    (folder / "kernel_meta/mine.o").write_text("mine")
    g = Graph()
    tools.ok("tbe-compile", tools.save(g.model(g.Flatten(g.input(2)))), "-o", folder)
    names = sorted(str(path.relative_to(folder)) for path in folder.rglob("*"))
    assert names == [
        "kernel_meta",
        "kernel_meta/mine.o",
        "manifest.json",
        "model.h",
        "model.o",
        "report.html",
        "report.json",
        "weights.bin",
    ]


def test_running_leaves_no_binaries_in_the_folder(tools, model):
    folder, _ = tools.compile(model)
    before = contents(folder)
    tools.ok("tbe-run", folder)
    assert contents(folder) == before


def test_a_full_disk_is_not_blamed_on_the_input(model):
    with Path("/dev/full").open("w") as full:
        command = [BIN / "tbe-run", model]
        result = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True)
    assert result.returncode == 1
    assert result.stderr.endswith("No space left on device\n")


def test_damaged_folder(tools, model):
    folder, _ = tools.compile(model)
    (folder / "weights.bin").write_bytes(b"short")
    assert "weights.bin' has 5 bytes" in tools.refused("tbe-run", folder)
    (folder / "model.o").write_bytes(b"junk")
    assert "cannot load" in tools.refused("tbe-run", folder)


def test_object_for_another_host(tools, model):
    folders = {
        cpu: tools.compile(model, f"--host-env-cpu={cpu}")[0] for cpu in ("aarch64", "x86_64")
    }
    machines = {cpu: (folder / "model.o").read_bytes()[18] for cpu, folder in folders.items()}
    assert machines == {"aarch64": 183, "x86_64": 62}
    messages = [tools.call("tbe-run", folder).stderr for folder in folders.values()]
    assert sum("but this host is" in message for message in messages) == 1


def test_names_stay_text(tools):
    name = '卷积 */ "a/../b"\n#error ??/'
    g = Graph()
    model = g.model(g.Relu(g.conv(g.input(1, 3, 4, 4, name=name), 3, 4, name=name)))
    tools.check(model, g.inputs, FP16)
    folder, report = tools.compile(model, "--backend=ge")
    assert name in [refusal["consumer"] for refusal in report["refusals"]]
    (request,) = (folder / "kernel_meta").iterdir()
    assert json.loads(request.read_text())["fusion_op_name"] + "_compute.json" == request.name
    compiler = ["cc", "-std=c99", "-Wall", "-Werror", "-fsyntax-only", f"-I{ROOT / 'include'}"]
    subprocess.run([*compiler, "-xc", folder / "model.h"], check=True)


def test_damaged_bytecode(tools):
    """MLIR's reader trusts its counts, and gives up on some damage without a word."""
    path = tools.fresh("model.mlirbc")
    (text := tools.fresh("a.mlir")).write_text(
        """func.func @f() -> tensor<2xf32> attributes {a = 0.1 : f32, b = array<i64: 1, 2>} {
          %0 = tbe.constant dense<[1.0, 2.0]> : tensor<2xf32>
          return %0 : tensor<2xf32>
        }"""
    )
    tools.ok("tbe-opt", text, "--emit-bytecode", "-o", path)
    whole = path.read_bytes()
    # The names, which no reader trusts, come last.
    for at in range(whole.index(b"\0") + 1, whole.index(b"builtin")):
        path.write_bytes(whole[:at] + b"\0" + whole[at + 1 :])
        result = tools.call("tbe-compile", path, "--plan-only", "-o", tools.fresh("out"))
        assert result.returncode == 0 or (result.returncode, "error" in result.stderr) == (1, True)
