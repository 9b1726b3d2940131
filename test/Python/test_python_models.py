import gc
import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import ml_dtypes
import numpy as np
import onnx
import onnxruntime
import pytest
import tbe_mlir


def parse(graph, **constants):
    model = onnx.parser.parse_model(f'<ir_version: 10, opset_import: ["": 21]> {graph}')
    model.graph.initializer.extend(onnx.numpy_helper.from_array(v, k) for k, v in constants.items())
    return model.SerializeToString()


def network(channels=3):
    rng = np.random.default_rng(channels)
    return parse(
        f"""net (float[n,{channels},6,6] x, float[n,5,4,4] skip) => (float[n,5,4,4] y) {{
            c = Conv(x, w)  s = Add(c, skip)  y = Tanh(s) }}""",
        w=rng.normal(0, 0.2, (5, channels, 3, 3)).astype(np.float32),
    )


def inputs_for(batch, channels=3):
    rng = np.random.default_rng(batch)
    shapes = {"x": (batch, channels, 6, 6), "skip": (batch, 5, 4, 4)}
    return {name: rng.normal(size=shape).astype(np.float32) for name, shape in shapes.items()}


def expected(source, inputs):
    return onnxruntime.InferenceSession(source).run(None, inputs)[0]


def test_one_compile_runs_a_range_by_position_and_by_name():
    model = tbe_mlir.compile(network(), input_shape="x:1~4,3,6,6", soc_version="ascend910b2")
    assert model.report["soc_version"] == "Ascend910B2"
    assert model.inputs[0] == (
        "x",
        "float32",
        (-1, 3, 6, 6),
        ((1, 4), (3, 3), (6, 6), (6, 6)),
        "ND",
    )
    for batch in (1, 4):
        inputs = inputs_for(batch)
        [y] = model.run(*inputs.values())
        np.testing.assert_allclose(y, expected(network(), inputs), atol=5e-3)
        np.testing.assert_array_equal(model.run(dict(reversed(inputs.items())))["y"], y)


def test_folder_is_that_of_the_tools(tiny, tmp_path):
    folder = tmp_path / "out 模型"
    report = tbe_mlir.compile(tiny, folder, html_report=True).report
    assert report == json.loads((folder / "report.json").read_text())
    assert (folder / "report.html").exists()
    [y] = tbe_mlir.Model(folder, use_binaries=False).run(np.ones((1, 3, 8, 8), np.float32))
    np.testing.assert_array_equal(y, np.full((1, 20, 4, 4), 27 / 8, np.float32), strict=True)


def test_plan_is_the_report_of_a_compile(tiny):
    assert (
        tbe_mlir.plan(tiny, format_strategy="ge")
        == tbe_mlir.compile(tiny, format_strategy="ge").report
    )
    assert tbe_mlir.plan(tiny, pin_layout="x:NC1HWC0")["summary"]["trans_data"] == 1


def test_report_has_the_keys_of_its_type(tiny):
    report = tbe_mlir.compile(tiny, html_report=True).report
    types = tbe_mlir._report
    assert set(report) == set(tbe_mlir.Report.__annotations__) - {"atc", "entries", "profile"}
    for entry, declared in [
        (report["summary"], types.Summary),
        (report["ge_strategy"], types.Totals),
        (report["launches"][0], types.Launch),
        (report["conversions"][0], types.Conversion),
        (report["refusals"][0], types.Refusal),
    ]:
        assert list(entry) == list(declared.__annotations__)


def test_temporary_folder_goes_with_its_model(tiny):
    model = tbe_mlir.compile(tiny)
    [y] = model.run(np.ones((1, 3, 8, 8), np.float32))
    folder = model.folder
    del model
    gc.collect()
    assert not folder.exists()
    assert y.max() == 27 / 8


def test_bfloat16_goes_in_and_out():
    source = parse("net (bfloat16[3] x) => (bfloat16[3] y) { y = Neg(x) }")
    x = np.array([1, -2.5, 1e30], ml_dtypes.bfloat16)
    model = tbe_mlir.compile(
        source, soc_version="Ascend910B2", precision_mode="must_keep_origin_dtype"
    )
    np.testing.assert_array_equal(model.run(x)[0], -x, strict=True)


def test_remarks_are_kept_and_not_printed(capfd):
    model = tbe_mlir.compile(parse("net (double[3] x) => (double[3] y) { y = Sin(x) }"))
    assert "AI CPU" in model.messages[0]
    assert capfd.readouterr() == ("", "")


def test_errors_have_the_diagnostic(tmp_path):
    with pytest.raises(tbe_mlir.Error, match="cannot read .*missing.onnx"):
        tbe_mlir.compile(tmp_path / "missing.onnx")
    with pytest.raises(tbe_mlir.Error, match="Det"):
        tbe_mlir.compile(parse("net (float[3,3] x) => (float y) { y = Det(x) }"))
    with pytest.raises(tbe_mlir.Error, match="use one of optimal, ge, origin"):
        tbe_mlir.plan(network(), format_strategy="best")
    with pytest.raises(tbe_mlir.Error, match="no option 'chip'"):
        tbe_mlir.plan(network(), chip="Ascend310")
    with pytest.raises(tbe_mlir.Error, match="manifest.json"):
        tbe_mlir.Model(tmp_path).run()


def test_wrong_inputs_are_named():
    model = tbe_mlir.compile(network(), input_shape="x:1~4,3,6,6")
    x, skip = inputs_for(1).values()
    with pytest.raises(tbe_mlir.Error, match="'x'"):
        model.run(inputs_for(5))
    with pytest.raises(tbe_mlir.Error, match="'skip'.*float32"):
        model.run(x, skip.astype(np.float64))
    with pytest.raises(tbe_mlir.Error, match=r"takes \['x', 'skip'\]"):
        model.run({"x": x})


def test_eight_threads_compile_and_run_at_once():
    def job(channels):
        model = tbe_mlir.compile(network(channels), input_shape=f"x:2,{channels},6,6")
        return model.run(inputs_for(2, channels))["y"]

    with ThreadPoolExecutor(8) as pool:
        for channels, y in enumerate(pool.map(job, range(1, 17)), 1):
            wanted = expected(network(channels), inputs_for(2, channels))
            np.testing.assert_allclose(y, wanted, atol=1e-2)


def binary(op_type):
    return parse(f"net (float[2] a, float[2] b) => (float[2] y) {{ y = {op_type}(a, b) }}")


def test_a_model_never_runs_its_folders_next_one(tmp_path):
    first = tbe_mlir.compile(binary("Sub"), tmp_path)
    tbe_mlir.compile(binary("Add"), tmp_path)
    with pytest.raises(tbe_mlir.Error, match="another model"):
        first.run(*np.ones((2, 2), np.float32))


def test_arguments_that_could_be_misread_are_refused():
    model, x = tbe_mlir.compile(binary("Sub"), platform_config=None), np.ones(2, np.float32)
    with pytest.raises(tbe_mlir.Error, match="'b' is in the place of input 'a'"):
        model.run(tbe_mlir.Tensor(x, "b"), tbe_mlir.Tensor(x, "a"))
    with pytest.raises(tbe_mlir.Error, match="one dictionary"):
        model.run(None, {"a": x, "b": x})
    with pytest.raises(tbe_mlir.Error, match="takes one value"):
        tbe_mlir.plan(binary("Sub"), pin_layout=["a:ND", "b:ND"])
    with pytest.raises(tbe_mlir.Error, match="no option 'plan_only'"):
        tbe_mlir.compile(binary("Sub"), plan_only=True)
    with pytest.raises(tbe_mlir.Error, match="input_shape is text"):
        tbe_mlir.plan(binary("Sub"), input_shape={"a": [2]})


FORK = """
model = tbe_mlir.compile(sys.argv[1])
if not os.fork():
    sys.exit()
os.wait()
assert model.folder.exists()
"""
DAEMON = """
def forever():
    while True:
        tbe_mlir.Layout("ND", "FRACTAL_NZ").pack(np.ones((64, 64), np.float16))
        started.set()
started = threading.Event()
threading.Thread(target=forever, daemon=True).start()
started.wait()
"""


@pytest.mark.parametrize("program", [FORK, DAEMON], ids=["fork", "daemon"])
def test_an_exit_harms_nothing(tiny, program):
    imports = "import os, sys, threading, numpy as np, tbe_mlir"
    subprocess.run([sys.executable, "-c", imports + program, tiny], check=True)


def test_the_name_tbe_is_left_to_cann(tmp_path):
    (tmp_path / "tbe.py").write_text("owner = 'CANN'\n")
    script = "import sys, tbe_mlir; sys.path.append(sys.argv[1]); import tbe; print(tbe.owner)"
    assert subprocess.check_output([sys.executable, "-c", script, tmp_path]) == b"CANN\n"


def test_an_onnx_object_is_a_source_and_its_boundary_can_change():
    model = onnx.load_from_string(network())
    options = {"input_fp16_nodes": "skip", "output_type": "FP16"}
    compiled = tbe_mlir.compile(model, **options)
    dtypes = [port.dtype for port in (*compiled.inputs, *compiled.outputs)]
    assert dtypes == ["float32", "float16", "float16"]
    assert tbe_mlir.plan(model, **options)["launches"] == compiled.report["launches"]
    with pytest.raises(tbe_mlir.Error, match="only for a PyTorch module"):
        tbe_mlir.plan(model, example_inputs=[])
    with pytest.raises(tbe_mlir.Error, match="not a dict"):
        tbe_mlir.plan({})


def test_atcs_flags_are_options(tmp_path):
    (switches := tmp_path / "fusion.cfg").write_text("ALL:off")
    model = tbe_mlir.compile(
        network(),
        framework=5,
        input_shape="x:-1,3,6,6;skip:-1,5,4,4",
        dynamic_batch_size="1,4",
        out_nodes="s",
        precision_mode_v2="fp16",
        fusion_switch_file=switches,
    )
    summary = model.report["summary"]
    assert summary["kernels"] == summary["launches_without_binaries"]
    sums = model.run(inputs := inputs_for(4))["s"]
    np.testing.assert_allclose(np.tanh(sums), expected(network(), inputs), atol=1e-2)
    with pytest.raises(tbe_mlir.Error, match="compiled for x:1,3,6,6.* or x:4,3,6,6"):
        model.run(inputs_for(2))
    with pytest.raises(tbe_mlir.Error, match="convert the model to ONNX"):
        tbe_mlir.plan(network(), framework=3)


def test_a_module_of_mlirs_bindings_may_hold_tosa():
    class Module:
        operation = None

        def __str__(self):
            return """func.func @main(%x: tensor<?xf32>) -> tensor<?xf32> {
                %y = tosa.abs %x : (tensor<?xf32>) -> tensor<?xf32>
                return %y : tensor<?xf32> }"""

    assert tbe_mlir.compile(Module()).run(np.float32([-1, 2]))[0].tolist() == [1, 2]
