"""Corners of ONNX's operator specification that its conformance suite leaves out."""

import numpy as np
import pytest
from harness import FP32, Graph, reference
from onnx import TensorProto


def run(tools, g, y):
    """Compiles apart from running, so that no input can be taken as a constant."""
    folder, _ = tools.compile(g.model(y), *FP32.flags)
    return tools.run(folder, g.inputs).outputs[0]


def given(g, values, dtype=np.float32):
    name = g.input(*np.shape(values), dtype=dtype)
    g.inputs[-1] = np.array(values, dtype)
    return name


def scatter(reduction):
    def build(g):
        indices = given(g, [[0, -1], [0, 2], [1, 2]], np.int32)
        return g.ScatterElements(g.input(3, 4), indices, g.input(3, 2), reduction=reduction)

    return build


AS_ONNXRUNTIME = {
    "integers_divide_towards_zero": lambda g: g.Div(
        given(g, [-7, 7, -8], np.int32), given(g, [2, -2, 2], np.int32)
    ),
    "crossed_bounds_give_the_upper": lambda g: g.Clip(g.input(5), given(g, 2), given(g, 0.5)),
    "pad_value_from_an_input": lambda g: g.Pad(g.input(2, 3), g.ints(1, 0, 0, 2), g.input()),
    "pad_value_past_a_double": lambda g: g.Pad(
        given(g, [1], np.int64), g.ints(1, 1), g.constant(2**62 + 1, np.int64)
    ),
    "dilated_pool_of_bytes": lambda g: g.MaxPool(
        given(g, [[[-9, -3, -7, -128, -5]]], np.int8), kernel_shape=[2], dilations=[2], pads=[1, 1]
    ),
    "scatter_max_with_repeats": scatter("max"),
    "scatter_min_with_repeats": scatter("min"),
    "valid_overrules_pads": lambda g: g.MaxPool(
        g.input(1, 1, 4, 4), kernel_shape=[2, 2], auto_pad="VALID", pads=[1, 1, 1, 1]
    ),
    "pool_of_many_taps": lambda g: g.MaxPool(g.input(1, 2, 20, 19), kernel_shape=[17, 17]),
    "pool_in_long_strides": lambda g: g.MaxPool(g.input(1, 2, 200), kernel_shape=[3], strides=[64]),
    "product_of_int64": lambda g: g.MatMul(
        given(g, [[2**40, -3], [5, 7]], np.int64), given(g, [[[1, 2, 3], [4, 5, 6]]], np.int64)
    ),
    "length_of_integers": lambda g: g.ReduceL2(
        given(g, [[3, 4, 0], [2, 3, 6], [1, 1, 1]], np.int32), g.ints(1)
    ),
    "shrink_of_integers_by_a_fraction": lambda g: g.Shrink(
        given(g, [-2, 0, 3], np.int16), bias=1.5
    ),
    "hardmax_of_nothing": lambda g: g.Hardmax(g.input(2, 0)),
    "shrink_of_unsigned": lambda g: g.Shrink(given(g, [0, 1, 9], np.uint8), lambd=2.0, bias=1.0),
}


@pytest.mark.parametrize("name", AS_ONNXRUNTIME)
def test_matches_onnxruntime(tools, name):
    y = AS_ONNXRUNTIME[name](g := Graph(opset=18))
    [expected] = reference(g.model(y), g.inputs)
    np.testing.assert_array_equal(run(tools, g, y), expected, strict=True)


# onnxruntime lacks these, or departs from the specification.
AS_SPECIFIED = {
    "batch_norm_of_a_vector": (
        15,
        lambda g: g.BatchNormalization(
            given(g, [1, 3]), *(g.constant([v]) for v in (2, 5, 1, 4)), epsilon=0.0
        ),
        [5, 7],
    ),
    "lrn_of_an_even_size": (
        13,
        lambda g: g.LRN(given(g, [[[1], [1], [2]]]), size=2, alpha=2.0, beta=1.0, bias=0.0),
        [[[0.5], [np.float32(0.2)], [0.5]]],
    ),
    "gemm_of_integers": (
        13,
        lambda g: g.Gemm(
            *(given(g, v, np.int64) for v in ([[1], [2]], [[3, 4]], [5])),
            transA=1,
            transB=1,
            alpha=2.0,
        ),
        [[27]],
    ),
    "negative_one_hot_before_opset_11": (
        9,
        lambda g: g.OneHot(given(g, [-1, 1], np.int64), g.constant(2), g.constant([0, 1])),
        [[0, 0], [0, 1]],
    ),
    "quantized_integers": (
        13,
        lambda g: g.QuantizeLinear(given(g, [5, 7, 900], np.int32), g.constant(2)),
        [2, 4, 255],
    ),
    "quantized_in_a_stated_precision": (
        23,
        lambda g: g.QuantizeLinear(
            given(g, [2.5001]), g.constant(1), precision=TensorProto.FLOAT16
        ),
        [2],
    ),
    "range_with_a_stash_type": (
        27,
        lambda g: g.Add(given(g, 1), g.Range(*map(g.constant, (0, 1, 0.5)), stash_type=1)),
        [1, 1.5],
    ),
}


@pytest.mark.parametrize("name", AS_SPECIFIED)
def test_follows_the_specification(tools, name):
    opset, build, expected = AS_SPECIFIED[name]
    g = Graph(opset)
    assert run(tools, g, build(g)).tolist() == expected


INVALID = {
    "input 1 is not supported in this opset": lambda g: g.ReduceMean(g.input(2, 3), g.ints(0)),
    "cannot have both 0 and -1": lambda g: g.Reshape(g.input(0, 3), g.ints(0, -1), allowzero=1),
    "cannot reshape 2x3 to 0x6": lambda g: g.Reshape(g.input(2, 3), g.ints(0, 6), allowzero=1),
    "cannot reshape 2x3 to 2x6": lambda g: g.Reshape(g.input(2, 3), g.ints(0, 6)),
    "dim 1 of 0x3 is not 1": lambda g: g.Squeeze(g.input(0, 3), g.ints(1)),
    "last dim must be a static number from 1 to 2": lambda g: g.GatherND(
        g.input(2, 3), g.ints(0, 0, 0)
    ),
    "must each have a dim after 1 batch dims": lambda g: g.GatherND(
        g.input(2, 3), g.ints(0), batch_dims=1
    ),
    "differ in their batch dims": lambda g: g.GatherND(
        g.input(2, 3), g.constant([[0]], np.int64), batch_dims=1
    ),
    "scales or sizes, not both": lambda g: g.Resize(g.input(2), "", g.constant([2]), g.ints(3)),
    "keep_aspect_ratio_policy 'fit' is unknown": lambda g: g.Resize(
        g.input(2), "", "", g.ints(3), keep_aspect_ratio_policy="fit"
    ),
}


@pytest.mark.parametrize("message", INVALID)
def test_invalid_nodes_are_refused(tools, message):
    model = (g := Graph()).model(INVALID[message](g))
    assert message in tools.refused("tbe-translate", "--import-onnx", tools.save(model))
