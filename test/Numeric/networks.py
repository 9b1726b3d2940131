"""The real networks that tests and benchmarks use."""

import os
from pathlib import Path

import numpy as np
import onnx
from onnx import helper, numpy_helper

# Topologies that the onnx package ships without weights.
LIGHT = {
    path.stem.removeprefix("light_"): path
    for path in sorted((Path(onnx.__file__).parent / "backend/test/data/light").glob("*.onnx"))
}

# Models under TBE_TEST_DATA: the shape of the input, and the range of its values.
SAMPLES = {
    "mnist": ((1, 1, 28, 28), 0, 1),
    "yunet_s_640": ((1, 3, 640, 640), 0, 255),
    "fastestdet": ((1, 3, 352, 352), 0, 1),
    "ppocr_cls_mobilenet": ((3, 3, 48, 100), -1, 1),
}
NAMES = [*SAMPLES, *LIGHT]


def available():
    """The path and the --input-shape of each network that is at hand."""
    result = {}
    if data := os.environ.get("TBE_TEST_DATA"):
        result = {name: (Path(data) / f"samples/onnx/{name}.onnx", "") for name in SAMPLES}
        result["ppocr_cls_mobilenet"] = (result["ppocr_cls_mobilenet"][0], "x:3,3,48,100")
    return result | {name: (path, "") for name, path in LIGHT.items()}


def sample_input(name):
    shape, low, high = SAMPLES[name]
    return np.random.default_rng(0).uniform(low, high, shape).astype(np.float32)


def random_parameter(random, role, shape):
    op_type, position = role
    if position == 1 and op_type in ("Conv", "Gemm"):
        return random.standard_normal(shape, np.float32) * (1 / np.prod(shape[1:])) ** 0.5
    if op_type == "BatchNormalization" and position in (1, 4):
        return random.uniform(0.8, 1.2, shape)
    return random.normal(0, 0.02, shape)


def resnet50_before_softmax(seed=0):
    """With weights that make its output informative."""
    random = np.random.default_rng(seed)
    model = onnx.load(LIGHT["resnet50"])
    graph = model.graph
    given = {tensor.name: numpy_helper.to_array(tensor) for tensor in graph.initializer}
    shapes = {name: value.shape for name, value in given.items() if value.dtype == np.float32}
    shapes |= {n.output[0]: given[n.input[0]] for n in graph.node if n.op_type == "ConstantOfShape"}
    nodes = [node for node in graph.node if node.op_type not in ("ConstantOfShape", "Softmax")]

    weights = []
    for node in nodes:
        for position, name in enumerate(node.input):
            if name in shapes:
                value = random_parameter(random, (node.op_type, position), tuple(shapes[name]))
                weights.append(numpy_helper.from_array(value.astype(np.float32), name))
            elif name in given:
                weights.append(numpy_helper.from_array(given[name], name))
    inputs = [port for port in graph.input if port.name not in given]
    logits = helper.make_tensor_value_info(nodes[-1].output[0], onnx.TensorProto.FLOAT, [1, 1000])
    graph = helper.make_graph(nodes, "resnet50", inputs, [logits], weights)
    return helper.make_model(graph, opset_imports=model.opset_import, ir_version=4)


def image(seed=0):
    """Noise whose three channels differ in brightness, as a photograph's do."""
    noise = np.random.default_rng(seed).uniform(-1, 1, (1, 3, 224, 224))
    return (noise + np.reshape([1.5, 0.0, -1.0], (1, 3, 1, 1))).astype(np.float32)
