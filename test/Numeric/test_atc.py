"""ATC's command line, given to tbe-compile."""

import json
import shlex

import networks
import numpy as np
import pytest
from harness import DEFAULTS, FP16, FP32, Graph, reference

# The flags that scripts of Ascend's model zoo combine.
COMMANDS = [
    "--framework=5 --input_format=NCHW --input_shape=x0:1,3,8,8 --soc_version=Ascend310",
    "--framework 5 -input_shape=x0:1,3,8,8 --log info --output_type=FP32",
    "--input_format=ND --optypelist_for_implmode=Sigmoid --op_select_implmode=high_performance",
    "--soc_version=Ascend310B1 --precision_mode_v2=origin --host_env_os=linux",
    "--precision_mode=cube_fp16in_fp32out --enable_small_channel=1 --mode=0",
    "--input_format=ND --input_shape=x0:-1,3,8,8 --dynamic_dims=1;2;3",
    "--input_shape=x0:-1,3,8,8 --dynamic_batch_size=1,2,4",
    "--input_shape=x0:1,3,-1,-1 --dynamic_image_size=8,8;12,16",
    "--input_shape_range=x0:[1~4,3,8,8] --jit_compile=0 --oo_level=O3",
]

GENERATED = "--launch-route=generated"


def network(height=8, width=8, channels=3):
    g = Graph()
    x = g.Relu(g.conv(g.input(1, channels, height, width), channels, 8), name="stem")
    return g, g.model(g.Sigmoid(x, name="gate"), g.Neg(x))


def atc(tools, model, *flags):
    folder = tools.fresh("model")
    result = tools.call("tbe-compile", f"--model={tools.save(model)}", f"--output={folder}", *flags)
    assert folder.exists() == (result.returncode == 0)
    return folder, result.stderr


@pytest.mark.parametrize("command", COMMANDS)
def test_a_command_gives_a_folder_that_runs(tools, command):
    g, model = network()
    folder, message = atc(tools, model, *shlex.split(command))
    assert folder.exists(), message
    FP16.check(tools.run(folder, g.inputs).outputs, reference(model, g.inputs))


def test_each_gear_has_a_static_plan_over_the_same_weights(tools):
    g, model = network()
    folder, _ = atc(tools, model, "--input_shape=x0:-1,3,8,8", "--dynamic_batch_size=2,4")
    alone, report = tools.compile(model, "--input-shape=x0:4,3,8,8")
    assert (folder / "weights.bin").read_bytes() == (alone / "weights.bin").read_bytes()
    (expected, _) = reference(model, g.inputs)
    for batch in (2, 4):
        run = tools.run(folder, [g.inputs[0].repeat(batch, 0)])
        FP16.check(run.outputs[:1], [expected.repeat(batch, 0)])
    assert len(run.trace) == report["summary"]["kernels"]
    for batch in (3, 5):
        tools.refused("tbe-run", folder, *tools.input_flags([g.inputs[0].repeat(batch, 0)]))


@pytest.mark.parametrize(
    ("command", "reason"),
    [
        ("--framework=3", "convert the model to ONNX"),
        ("--host_env_os=minios", "is for Linux"),
        ("--input_format=NHWC", "the model's own order of axes"),
        ("--modify_mixlist=ops.json", "only with a mixed mode"),
        ("--customize_dtypes=types.cfg", "--keep-dtype"),
        ("--precision_mode_v2=mixed_bfloat16", "Ascend310P3 has no bfloat16"),
        ("--fusion_switch_file=absent.cfg", "cannot read 'absent.cfg'"),
        ("--precision_mode_v2=mixed_hif8", "use fp16, origin"),
        ("--precision_mode_v2=fp16 --precision_mode=force_fp16", "cannot go with"),
        ("--dynamic_batch_size=1,2", "has -1 in 0 dim(s)"),
        ("--input_shape=x0:-1,3,8,8 --dynamic_dims=1;2,3", "each gear is 1 positive"),
        ("--out_nodes=stem:1", "neither node:port nor"),
        ("--input_fp16_nodes=y", "the model's inputs are 'x0'"),
        ("--output_type=FP12", "use a type such as"),
        ("--output_type=stem:0:FP16", "is no output"),
        ("other.onnx", "give one model"),
    ],
)
def test_what_cannot_be_honoured_is_one_line(tools, command, reason):
    [line] = atc(tools, network()[1], *shlex.split(command))[1].splitlines()
    assert reason in line


def test_the_graph_is_cut_before_what_would_be_refused(tools):
    g, whole = network()
    model = g.model(g.Det(whole.graph.output[0].name))
    assert "Det" in atc(tools, model)[1]
    expected = reference(whole, g.inputs)
    for names in (f"{whole.graph.output[1].name};gate:0", f" {g.nodes[-2].name}:0; gate:0;"):
        folder, _ = atc(tools, model, f"--out_nodes={names}")
        FP16.check(tools.run(folder, g.inputs).outputs, expected[::-1])


@pytest.mark.parametrize(("types", "expected"), [("FP16", "ee"), ("gate:0:fp16", "ef")])
def test_inputs_and_outputs_change_their_types(tools, types, expected):
    g, model = network()
    folder, _ = atc(tools, model, "--input_fp16_nodes=x0", f"--output_type={types}")
    outputs = tools.run(folder, [g.inputs[0].astype(np.float16)]).outputs
    assert "".join(output.dtype.char for output in outputs) == expected
    FP16.check([x.astype(np.float32) for x in outputs], reference(model, g.inputs))


def written(tools, text):
    (path := tools.fresh("settings")).write_text(
        text if isinstance(text, str) else json.dumps(text)
    )
    return path


def input_types(tools, folder, inputs):
    return {
        op["type"]: op["input_desc"][0]["data_type"] for op in tools.run(folder, inputs).operators()
    }


@pytest.mark.parametrize("mode", ["allow_fp32_to_bf16", "allow_mix_precision_bf16"])
def test_the_modes_with_bfloat16(tools, mode):
    g = Graph()
    model = g.model(g.Exp(g.MatMul(g.Relu(g.conv(g.input(1, 16, 8, 8), 16, 16)), g.weight(8, 4))))
    flags = "--soc_version=Ascend910B2", "--backend=ge", f"--precision_mode={mode}"
    folder, _ = atc(tools, model, *flags)
    types = input_types(tools, folder, g.inputs)
    assert (types["Conv2D"], types["BatchMatMulV2"]) == ("bfloat16",) * 2
    assert "float16" not in types.values()
    FP16.check(tools.run(folder, g.inputs).outputs, reference(model, g.inputs))


@pytest.mark.parametrize(
    ("lists", "expected"),
    [
        ({}, ("float16", "float32")),
        ({"black-list": {"to-add": ["Conv2D"]}}, ("float32", "float32")),
        ({"white-list": {"to-add": ["Exp"]}}, ("float16", "float16")),
        ({"black-list": {"to-remove": ["Conv2D"]}}, ("float16", "float32")),
        (
            {"black-list": {"to-add": ["Conv2D"]}, "white-list": {"to-remove": ["Conv2D"]}},
            ("float32", "float32"),
        ),
    ],
)
def test_a_mixlist_moves_operators(tools, lists, expected):
    g = Graph()
    model = g.model(g.conv(g.input(1, 16, 8, 8), 16, 16), g.Exp(g.input(64)))
    flags = "--soc_version=Ascend910B2", "--backend=ge", "--precision_mode_v2=mixed_float16"
    folder, _ = atc(tools, model, *flags, f"--modify_mixlist={written(tools, lists)}")
    types = input_types(tools, folder, g.inputs)
    assert (types["Conv2D"], types["Exp"]) == expected


@pytest.mark.parametrize(
    ("switches", "groups"),
    [
        ("SomePassOfGe:off", {"Conv2D", "Exp"}),
        ("TbeConvCommonRules0FusionPass:off", {"Exp"}),
        ("\ufeff# vector\r\n\r\n tbeeltwisefusionpass : OFF \r\n", {"Conv2D"}),
        ("ALL:off", set()),
        ({"Switch": {"GraphFusion": {"ALL": "off"}}}, {"Conv2D", "Exp"}),
        ({"Switch": {"UBFusion": {"ALL": "off", "AutomaticUbFusion": "on"}}}, {"Exp"}),
    ],
)
def test_a_fusion_is_switched_off(tools, switches, groups):
    g = Graph()
    model = g.model(
        g.conv(g.Relu(g.conv(g.input(1, 3, 8, 8), 3, 16)), 16, 8), g.Neg(g.Exp(g.input(64)))
    )
    flags = *FP16.flags, f"--fusion_switch_file={written(tools, switches)}"
    folder, message = atc(tools, model, *flags)
    run = tools.run(folder, g.inputs)
    kernels = [{op["type"] for op in kernel["op_list"]} - {"Data"} for kernel in run.trace]
    fused = {name for kernel in kernels if len(kernel) > 1 for name in kernel}
    assert fused & {"Conv2D", "Exp"} == groups
    assert ("change nothing" in message) == (len(groups) == 2)
    assert ("is switched off" in (folder / "report.json").read_text()) == (len(groups) < 2)
    FP16.check(run.outputs, reference(model, g.inputs))


@pytest.mark.parametrize(
    ("flag", "text", "reason"),
    [
        ("modify_mixlist", "{", "this is not JSON"),
        ("modify_mixlist", {"blacklist": {}}, 'but found "blacklist"'),
        ("modify_mixlist", {"black-list": {"to-add": "Exp"}}, "with a list of operator types"),
        (
            "modify_mixlist",
            {"black-list": {"to-add": ["Exp"]}, "white-list": {"to-add": ["Exp"]}},
            "'Exp' is added to two lists",
        ),
        ("fusion_switch_file", "A:on\nB=off", ":2:1: error: expected the name of a fusion"),
        ("fusion_switch_file", {"Switch": {"UBFusion": {"ALL": 0}}}, "found 'ALL' and '0'"),
        ("fusion_switch_file", {"Switch": {"Ub": {}}}, '"GraphFusion" or "UBFusion"'),
    ],
)
def test_a_malformed_list_is_one_line(tools, flag, text, reason):
    flags = "--precision_mode=allow_mix_precision", f"--{flag}={written(tools, text)}"
    [line] = atc(tools, network()[1], *flags)[1].splitlines()
    assert reason in line


def config(tools, **fields):
    lines = [
        f"  {name} : {str(value).lower() if isinstance(value, bool) else value}"
        for name, value in fields.items()
    ]
    (path := tools.fresh("aipp.cfg")).write_text(
        "\n".join(["aipp_op {", "  aipp_mode: static", *lines, "}"])
    )
    return path


def preprocessed(tools, path, picture, shape, setting=FP32):
    g = Graph()
    folder, message = atc(
        tools, g.model(g.Neg(g.input(*shape))), f"--insert_op_conf={path}", *setting.flags
    )
    assert folder.exists(), message
    (members,), (kernel,) = (tools.run(folder, [picture], *x).outputs for x in ([], [GENERATED]))
    np.testing.assert_array_equal(kernel, members)
    return -kernel


def picture(*shape):
    return np.random.default_rng(0).integers(0, 256, shape, np.uint8)


def converted(planes, matrix, before=0, after=0):
    sums = (planes.astype(int) - before) @ np.transpose(matrix)
    return np.clip(((sums + 128) >> 8) + after, 0, 255)


@pytest.mark.parametrize("setting", DEFAULTS, ids=str)
def test_nv21_is_cropped_converted_normalised_and_padded(tools, setting):
    fields = {
        "src_image_size_h": 8,
        "src_image_size_w": 12,
        "rbuv_swap_switch": True,
        "csc_switch": True,
    }
    fields |= {
        "crop": True,
        "load_start_pos_h": 2,
        "load_start_pos_w": 4,
        "crop_size_h": 5,
        "crop_size_w": 6,
    }
    fields |= {
        "padding": True,
        "top_padding_size": 1,
        "right_padding_size": 2,
        "padding_value": -2.5,
    }
    fields |= {"mean_chn_0": 100, "min_chn_0": 0.5, "var_reci_chn_2": 0.25}
    data = picture(2, 12, 12)
    actual = preprocessed(
        tools, config(tools, input_format="YUV420SP_U8", **fields), data, (2, 3, 6, 8), setting
    )
    chroma = data[:, 8:].reshape(2, 4, 6, 2)[..., ::-1].repeat(2, 1).repeat(2, 2)
    yuv = np.concatenate([data[:, :8, :, None], chroma], -1)[:, 2:7, 4:10]
    bgr = converted(yuv, [[298, 516, 0], [298, -100, -208], [298, 0, 409]], before=[16, 128, 128])
    planes = ((bgr - [100.5, 0, 0]) * [1, 1, 0.25]).transpose(0, 3, 1, 2)
    np.testing.assert_array_equal(
        actual, np.pad(planes, [(0, 0), (0, 0), (1, 0), (0, 2)], constant_values=-2.5)
    )


@pytest.mark.parametrize(
    ("fields", "depth", "expected"),
    [
        ({"input_format": "RGB888_U8"}, 3, lambda x: x),
        ({"input_format": "RGB888_U8", "rbuv_swap_switch": True}, 3, lambda x: x[..., ::-1]),
        (
            {"input_format": "RGB888_U8", "csc_switch": True},
            3,
            lambda x: converted(x, [[66, 129, 25]], after=16),
        ),
        ({"input_format": "XRGB8888_U8"}, 4, lambda x: x[..., :3]),
        ({"input_format": "XRGB8888_U8", "ax_swap_switch": True}, 4, lambda x: x[..., 1:]),
        ({"input_format": "YUV400_U8"}, 1, lambda x: x),
    ],
)
def test_packed_pictures(tools, fields, depth, expected):
    planes = expected(data := picture(1, 4, 5, depth)).transpose(0, 3, 1, 2)
    np.testing.assert_array_equal(
        preprocessed(tools, config(tools, **fields), data, planes.shape), planes
    )


@pytest.mark.parametrize(
    ("gears", "shape"),
    [
        ("--input_shape=x0:-1,3,4,5 --dynamic_batch_size=1,2", (2, 4, 5, 3)),
        ("--input_shape=x0:1,3,-1,-1 --dynamic_image_size=4,5;6,8", (1, 6, 8, 3)),
    ],
)
def test_each_gear_takes_its_own_pictures(tools, gears, shape):
    g, path = Graph(), config(tools, input_format="RGB888_U8", mean_chn_1=7)
    model = g.model(g.Neg(g.input(1, 3, 4, 5)))
    folder, _ = atc(tools, model, f"--insert_op_conf={path}", *gears.split())
    [actual] = tools.run(folder, [data := picture(*shape)]).outputs
    np.testing.assert_array_equal(actual, ([0, 7, 0] - data.astype(int)).transpose(0, 3, 1, 2))


def test_a_configuration_reads_the_same_however_it_is_saved(tools):
    data, path = picture(1, 4, 5, 3), tools.fresh("aipp.cfg")
    text = "\ufeff# mean\n\nAIPP_OP:{\n\taipp_mode :STATIC, input_format:rgb888_u8 # }\n"
    text += "mean_chn_1: 7 }"
    for end in ("\r\n", "\r"):
        path.write_bytes(text.replace("\n", end).encode())
        np.testing.assert_array_equal(
            preprocessed(tools, path, data, (1, 3, 4, 5))[:, 1], data[..., 1] - 7.0
        )


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        (
            {"src_image_size_w": 10},
            ":4:1: error: src_image_size_w gives a width of 10, but the model takes 8",
        ),
        ({"crop": True, "load_start_pos_h": 1}, "the crop ends at 9, but src_image_size_h is 8"),
        ({"input_format": "YUV400_U8"}, "with 1 channel, but the model takes 1x3x8x8"),
        ({"input_format": "RAW10"}, "input_format is 'RAW10', but only"),
        ({"mean_chn_0": 1.5}, "not a whole number from 0 to 255"),
        ({"related_input_rank": 1}, "the model has 1 input(s)"),
        ({"dtc_pixel_mean_chn0": 1}, "is no field"),
    ],
)
def test_a_configuration_that_does_not_fit_names_its_field(tools, fields, message):
    path = config(tools, **{"input_format": "RGB888_U8"} | fields)
    assert message in atc(tools, network()[1], f"--insert_op_conf={path}")[1]


def test_real_configurations(tools, test_data):
    sizes = {
        "aipp_ut": (234, 244),
        "inception": (299, 299),
        "resnet50": (224, 224),
        "ssd": (300, 300),
        "yolov3": (416, 416),
    }
    for name, size in sizes.items():
        (path,) = test_data.glob(f"samples/aipp/{name}*.cfg")
        folder, message = atc(tools, network(*size)[1], f"--insert_op_conf={path}")
        assert folder.exists(), message
        kernel, members = (tools.run(folder, [], *flags) for flags in ([GENERATED], []))
        FP16.check(kernel.outputs, members.outputs)
        first, second = kernel.trace[:2]
        assert first["route"] == "generated" and second["op_list"][0]["type"] == "Conv2D"


def test_resnet50_takes_a_camera_picture(tools):
    means, scales = [123, 116, 103], [0.0171, 0.0175, 0.0174]
    fields = {f"mean_chn_{i}": mean for i, mean in enumerate(means)}
    fields |= {f"var_reci_chn_{i}": scale for i, scale in enumerate(scales)}
    path = config(tools, input_format="YUV420SP_U8", csc_switch=True, **fields)
    flags = "--soc_version=Ascend310P3", f"--insert_op_conf={path}"
    assert tools.plan(networks.LIGHT["resnet50"], *flags)["summary"]["kernels"] <= 60

    model, data = networks.light_before_softmax("resnet50"), picture(1, 336, 224)
    chroma = data[:, 224:].reshape(1, 112, 112, 2).repeat(2, 1).repeat(2, 2)
    yuv = np.concatenate([data[:, :224, :, None], chroma], -1)
    bgr = converted(yuv, [[298, 516, 0], [298, -100, -208], [298, 0, 409]], before=[16, 128, 128])
    image = ((bgr - means) * scales).transpose(0, 3, 1, 2).astype(np.float32)
    run = tools.run(atc(tools, model, *flags)[0], [data], GENERATED)
    FP16.check(run.outputs, reference(model, [image]))


@pytest.mark.parametrize("mode", ["static", "dynamic"])
def test_the_aipp_node_of_a_ge_graph(tools, mode):
    fields = json.dumps({"aipp_mode": mode, "input_format": "RGB888_U8", "mean_chn_2": 9})
    (path := tools.fresh("graph.mlir")).write_text(f"""
        func.func @f(%x: tensor<1x4x5x3xui8>) -> tensor<1x3x4x5xf32> {{
          %y = tbe.generic "Aipp"(%x) attrs {{aipp_config_path = {json.dumps(fields)}}}
              : (tensor<1x4x5x3xui8>) -> tensor<1x3x4x5xf32>
          return %y : tensor<1x3x4x5xf32>
        }}""")
    tools.ok("tbe-translate", "--export-ge", path, "-o", graph := tools.fresh("graph.txt"))
    if mode == "dynamic":
        assert "aipp_mode is 'dynamic'" in tools.refused("tbe-run", graph)
        return
    (actual,) = tools.run(graph, [data := picture(1, 4, 5, 3)], GENERATED).outputs
    np.testing.assert_array_equal(actual, (data - np.float32([0, 0, 9])).transpose(0, 3, 1, 2))
