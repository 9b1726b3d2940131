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


def uniform(low, high, *shape):
    return np.random.default_rng(sum(shape)).uniform(low, high, shape).astype(np.float32)


def tokens(count, *shape):
    return np.random.default_rng(count).integers(0, count, shape)


def bert_inputs(batch, length):
    mask = np.arange(length) < length - np.arange(batch)[:, None]
    return [tokens(99, batch, length), tokens(2, batch, length), mask.astype(np.int64)]


def gpt2_inputs(batch, past):
    cache = uniform(-1, 1, 12, 2, batch, 2, past, 2)
    return [tokens(20, batch, 1), *cache]


# Models under TBE_TEST_DATA, and what makes their inputs.
SAMPLES = {
    "mnist": lambda: [uniform(0, 1, 1, 1, 28, 28)],
    "yunet_s_640": lambda: [uniform(0, 255, 1, 3, 640, 640)],
    "fastestdet": lambda: [uniform(0, 1, 1, 3, 352, 352)],
    "ppocr_cls_mobilenet": lambda: [uniform(-1, 1, 3, 3, 48, 100)],
    "unet_small": lambda: [uniform(0, 1, 2, 1, 224, 224)],
    "bert_toy": lambda: bert_inputs(3, 33),
    "gpt2_past": lambda: gpt2_inputs(3, 7),
    "cct_vit": lambda: [uniform(-1, 1, 1, 3, 32, 32)],
    "mobilenet_block_qdq": lambda: [uniform(-4, 4, 1, 32, 56, 56)],
}
SHAPES = {
    "ppocr_cls_mobilenet": "x:3,3,48,100",
    "unet_small": "input:2,1,224,224",
    "bert_toy": "input_ids:3,33",
    "gpt2_past": "past_0:2,3,2,7,2",
}
NAMES = [*SAMPLES, *LIGHT]


def available():
    """The path and the --input-shape of each network that is at hand."""
    paths = {}
    if data := os.environ.get("TBE_TEST_DATA"):
        paths = {name: Path(data) / f"samples/onnx/{name}.onnx" for name in SAMPLES}
    return {name: (path, SHAPES.get(name, "")) for name, path in (paths | LIGHT).items()}


def random_parameter(random, role, shape):
    op_type, position = role
    if position == 1 and op_type in ("Conv", "Gemm"):
        fan_in = shape[-1] if op_type == "Gemm" else np.prod(shape[1:])
        return random.standard_normal(shape, np.float32) * np.float32(fan_in**-0.5)
    if op_type == "Mul" or (op_type == "BatchNormalization" and position in (1, 4)):
        return random.uniform(0.8, 1.2, shape)
    return random.normal(0, 0.02, shape)


def light_before_softmax(network, seed=0):
    """With weights that make its output informative."""
    random = np.random.default_rng(seed)
    model = onnx.load(LIGHT[network])
    graph = model.graph
    given = {tensor.name: numpy_helper.to_array(tensor) for tensor in graph.initializer}
    shapes = {name: value.shape for name, value in given.items() if value.dtype == np.float32}
    shapes |= {n.output[0]: given[n.input[0]] for n in graph.node if n.op_type == "ConstantOfShape"}
    nodes = [node for node in graph.node if node.op_type not in ("ConstantOfShape", "Softmax")]

    # A parameter that is reshaped first takes the role of the result.
    roles = {name: (n.op_type, position) for n in nodes for position, name in enumerate(n.input)}
    for node in nodes:
        if node.op_type in ("Reshape", "Unsqueeze") and node.output[0] in roles:
            roles[node.input[0]] = roles[node.output[0]]

    weights = []
    for name, role in roles.items():
        if name in shapes:
            value = random_parameter(random, role, tuple(shapes[name]))
            weights.append(numpy_helper.from_array(value.astype(np.float32), name))
        elif name in given:
            weights.append(numpy_helper.from_array(given[name], name))
    inputs = [port for port in graph.input if port.name not in given]
    logits = helper.make_empty_tensor_value_info(nodes[-1].output[0])
    graph = helper.make_graph(nodes, graph.name, inputs, [logits], weights)
    return helper.make_model(graph, opset_imports=model.opset_import, ir_version=4)


def image(seed=0):
    """Noise whose three channels differ in brightness, as a photograph's do."""
    noise = np.random.default_rng(seed).uniform(-1, 1, (1, 3, 224, 224))
    return (noise + np.reshape([1.5, 0.0, -1.0], (1, 3, 1, 1))).astype(np.float32)
