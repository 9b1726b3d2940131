"""No command loses a file of the user's, or leaves one of its own half done."""

import os
import shutil
import signal
import subprocess

import numpy as np
import onnx
import pytest
from harness import BIN, ROOT, Graph, load_outputs, reference
from sanitizers import STRACE
from test_interrupted_compile import contents

EXAMPLE = ROOT / "docs/examples/small_cnn.mlir"


def dense(seed=0, outputs=1):
    g = Graph(seed=seed)
    y = g.Gemm(g.input(2, 80), g.weight(80, 80), g.weight(80))
    return g.model(*(g.Tanh(g.Add(y, g.constant(i))) for i in range(outputs))), g.inputs


def with_external_data(folder, location):
    folder.mkdir(exist_ok=True)
    onnx.save(dense()[0], folder / "model.onnx", save_as_external_data=True, location=location)
    return folder / "model.onnx"


def refused_without_a_change(tools, folder, *command):
    before = contents(folder)
    message = tools.refused(*command)
    assert contents(folder) == before
    assert not [*folder.parent.glob(".tbe-*"), *folder.glob(".tbe-*")]
    return message


def test_a_compile_leaves_the_models_external_data(tools):
    model = with_external_data(folder := tools.fresh("folder"), "weights.bin")
    message = refused_without_a_change(tools, folder, "tbe-compile", model, "-o", folder)
    assert "weights.bin': it is one of the inputs" in message


def test_even_if_a_compile_wrote_that(tools):
    folder, _ = tools.compile(dense()[0])
    g = Graph()
    borrowing = g.model(g.Add(g.input(300), g.weight(300)))
    onnx.external_data_helper.set_external_data(
        borrowing.graph.initializer[0], "weights.bin", 0, 1200
    )
    borrowing.graph.initializer[0].ClearField("raw_data")
    (model := folder / "model.onnx").write_bytes(borrowing.SerializeToString())
    message = refused_without_a_change(tools, folder, "tbe-compile", model, "-o", folder)
    assert "weights.bin': it is one of the inputs" in message


NAMES = ["model.h", "model.o", "weights.bin", "manifest.json", "report.json", "report.html"]


@pytest.mark.parametrize("has_model", [False, True])
@pytest.mark.parametrize("name", NAMES)
def test_a_file_that_no_compile_wrote_stays(tools, name, has_model):
    folder = tools.compile(dense(1)[0])[0] if has_model else tools.fresh("folder")
    folder.mkdir(exist_ok=True)
    (folder / name).write_text('{"version": 1}')
    message = refused_without_a_change(tools, folder, "tbe-compile", EXAMPLE, "-o", folder)
    assert "no earlier run of ours wrote" in message
    assert name in message or name == "manifest.json"


def test_only_the_requests_of_the_old_model_go(tools):
    folder, _ = tools.compile(EXAMPLE)
    old = set((folder / "kernel_meta").iterdir())
    (mine := folder / "kernel_meta" / "x_compute.json").write_text("{}")
    tools.ok("tbe-compile", tools.save(dense()[0]), "-o", folder)
    assert mine.read_text() == "{}"
    assert old and not any(path.exists() for path in old)


def test_a_folder_of_version_1_is_replaced(tools):
    shutil.copytree(ROOT / "test/Compatibility/version1/static", folder := tools.fresh("old"))
    tools.ok("tbe-compile", EXAMPLE, "-o", folder)
    assert "scores" in tools.ok("tbe-run", folder)
    assert (folder / "source.onnx").exists()


def test_a_list_of_nodes_is_replaced_unless_it_was_edited(tools):
    g = Graph()
    model = tools.save(g.model(g.Exp(g.input(4, low=20, high=30))))
    folder, _ = tools.compile(model, sample := f"--calibration-input={tools.save(g.inputs[0])}")
    tools.ok("tbe-compile", model, "-o", folder, sample)
    (folder / "keep_dtype.cfg").write_text("exp*\n")
    command = ["tbe-compile", model, "-o", folder]
    assert "keep_dtype.cfg" in refused_without_a_change(tools, folder, *command, sample)
    tools.ok(*command)
    assert (folder / "keep_dtype.cfg").read_text() == "exp*\n"


def test_permissions_stay(tools):
    folder, _ = tools.compile(EXAMPLE)
    (text := tools.fresh("out.mlir")).touch()
    tools.ok("tbe-run", folder, f"--output-dir={folder}/y")
    private = [folder / "weights.bin", folder / "y/output_0.npy", text]
    for path in private:
        path.chmod(0o600)
    tools.ok("tbe-compile", EXAMPLE, "-o", folder)
    tools.ok("tbe-run", folder, f"--output-dir={folder}/y")
    tools.ok("tbe-opt", EXAMPLE, "-o", text)
    assert [path.stat().st_mode & 0o777 for path in private] == [0o600] * 3


@pytest.mark.parametrize("has_subfolder", [False, True])
def test_compiles_at_once_leave_one_model(tools, has_subfolder):
    models = [tools.save(dense(seed)[0]) for seed in range(4)]
    wholes = [contents(tools.compile(model)[0]) for model in models]
    (folder := tools.fresh("shared")).mkdir()
    if has_subfolder:
        (folder / "results").mkdir()
    # Each rename is slow, so that they would overlap.
    slow = [*STRACE, "-o", os.devnull, "-e", "inject=/^rename:delay_enter=5000"]
    for _ in range(3):
        runs = [
            subprocess.Popen(
                [*slow, BIN / "tbe-compile", model, "-o", folder], stdout=subprocess.DEVNULL
            )
            for model in models
        ]
        assert [run.wait() for run in runs] == [0] * 4
        assert contents(folder) in wholes


def test_a_kill_between_renames_leaves_what_the_next_compile_replaces(tools):
    old, _ = tools.compile(dense(1)[0])
    (old / "results").mkdir()
    new, _ = tools.compile(EXAMPLE)
    for step in range(2, 18):
        shutil.copytree(old, folder := tools.fresh("killed"))
        kill = [*STRACE, "-o", os.devnull, "-e", f"inject=/^rename:signal=KILL:when={step}"]
        subprocess.run([*kill, BIN / "tbe-compile", EXAMPLE, "-o", folder], capture_output=True)
        left = contents(folder).items()
        assert left <= contents(old).items() or left <= contents(new).items()
        tools.ok("tbe-compile", EXAMPLE, "-o", folder)
        assert contents(folder) == contents(new)


def test_a_new_model_reaches_the_disk_before_the_old_one_goes(tools):
    folder, log = tools.fresh("folder"), tools.fresh("log")
    command = [*STRACE, "-y", "-o", log, "-e", "trace=fsync,renameat2", BIN / "tbe-compile"]
    subprocess.run([*command, EXAMPLE, "-o", folder], check=True, capture_output=True)
    assert "fsync" not in log.read_text()
    subprocess.run([*command, EXAMPLE, "-o", folder], check=True, capture_output=True)
    before, after = log.read_text().split("RENAME_EXCHANGE")
    assert all(f"{name}>" in before for name in contents(folder))
    assert f"<{folder.parent}>" in after


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_an_interrupt_leaves_no_temporary_file(tools, number):
    (temporary := tools.fresh("tmp")).mkdir()
    # It waits for a reader of its trace, with its folder written.
    os.mkfifo(pipe := tools.fresh("trace"))
    run = subprocess.Popen(
        [BIN / "tbe-run", EXAMPLE, f"--trace={pipe}"],
        env=os.environ | {"TMPDIR": str(temporary)},
        stdout=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(number, signal.SIG_DFL),
    )
    assert run.stdout.readline().startswith(b"Plan for")
    assert list(temporary.glob("*/*/weights.bin"))
    run.send_signal(number)
    assert run.wait() == -number
    assert not list(temporary.iterdir())


def test_nor_does_one_in_a_compile(tools):
    (parent := tools.fresh("parent")).mkdir()
    stop = [*STRACE, "-o", os.devnull, "-e", "inject=write:signal=TERM:when=4"]
    run = subprocess.run([*stop, BIN / "tbe-compile", EXAMPLE, "-o", parent / "out"])
    assert run.returncode != 0
    assert not list(parent.iterdir())


def test_tbe_opt_rewrites_a_file_whole_or_not_at_all(tools):
    (folder := tools.fresh("folder")).mkdir()
    text = "".join(f"func.func private @f{i}(tensor<4xf32>)\n" for i in range(2000))
    (path := folder / "f.mlir").write_text(text + "typo")
    refused_without_a_change(tools, folder, "tbe-opt", path, "-o", path)
    path.write_text(text)
    expected = tools.ok("tbe-opt", path)
    (link := folder / "link.mlir").symlink_to(path)
    tools.ok("tbe-opt", path, "-o", link)
    assert link.is_symlink() and path.read_text() == expected


def test_no_other_output_replaces_an_input(tools):
    model = with_external_data(folder := tools.fresh("folder"), "data")
    np.save(x := folder / "x.npy", dense()[1][0])
    tools.ok("tbe-compile", model, "-o", folder)
    for command in (
        ["tbe-translate", "--import-onnx", model, "-o", model],
        ["tbe-translate", "--import-onnx", model, "-o", folder / "data"],
        ["tbe-run", model, f"--trace={folder / 'data'}"],
        ["tbe-run", model, f"--input={x}", f"--trace={x}"],
        ["tbe-run", folder, f"--trace={folder / 'weights.bin'}"],
        ["tbe-layout", "--from=ND", "--to=FRACTAL_NZ", x, "-o", x],
    ):
        assert "input" in refused_without_a_change(tools, folder, *command)


def test_a_failed_run_leaves_the_old_trace(tools):
    (folder := tools.fresh("folder")).mkdir()
    (trace := folder / "trace").write_text("old")
    model, [x] = dense()
    flags = [*tools.input_flags([x * 1e9]), f"--trace={trace}"]
    refused_without_a_change(tools, folder, "tbe-run", tools.save(model), *flags)


def test_an_output_folder_holds_one_runs_arrays(tools):
    flag = f"--output-dir={(folder := tools.fresh('outputs'))}"
    tools.ok("tbe-run", tools.save(dense(outputs=3)[0]), flag)
    model, inputs = dense(1)
    tools.ok("tbe-run", tools.save(model), flag, *tools.input_flags(inputs))
    np.testing.assert_allclose(load_outputs(folder), reference(model, inputs), atol=0.02)

    feedback = ["tbe-run", tools.save(model), flag, f"--input={folder / 'output_0.npy'}"]
    assert "one of the inputs" in refused_without_a_change(tools, folder, *feedback)
    np.save(folder / "output_1.npy", np.ones(3))
    tools.ok("tbe-run", tools.save(model), flag)
    assert np.load(folder / "output_1.npy").sum() == 3
    two = ["tbe-run", tools.save(dense(outputs=2)[0]), flag]
    assert "output_1.npy': no earlier run" in refused_without_a_change(tools, folder, *two)


def test_the_number_of_threads_changes_no_byte_and_no_message(tools):
    g = Graph()
    x = g.input(2, 80)
    for layer in range(12):
        # Each weight has its own count of elements that saturate, and each layer its own kernel.
        weight = np.ones((80, 80 + layer), np.float32)
        weight[0, : layer + 1] = 1e6
        y = g.Sigmoid(g.Mul(g.Softmax(g.MatMul(x, g.constant(weight))), g.constant(layer + 2)))
        x = g.MatMul(y, g.weight(80 + layer, 80))
    model, results = tools.save(g.model(x)), []
    for threads in "1", "8":
        folder = tools.fresh("compiled")
        flags = ["-o", folder, "--precision-mode=force_fp16"]
        result = tools.call("tbe-compile", model, *flags, TBE_NUM_THREADS=threads)
        assert result.returncode == 0, result.stderr
        remarks = [line for line in result.stderr.splitlines() if "saturate" in line]
        results.append((contents(folder), remarks))
    assert len(results[0][1]) == 12
    assert results[0] == results[1]
