"""Quantize and dequantize pairs, on the int8 cube."""

import numpy as np
import pytest
from harness import GE_FP16, SETTINGS, Graph, Setting


def activation(g, x, dtype, zero):
    parameters = g.constant(1 / 64), g.constant(zero, dtype)
    return g.DequantizeLinear(g.QuantizeLinear(x, *parameters), *parameters)


def weights(g, shape, dtype, zeros, axis):
    limits = np.iinfo(dtype)
    values = g.constant(g.random.integers(limits.min, limits.max, shape, endpoint=True), dtype)
    scales = g.random.uniform(1e-5, 1e-3, np.shape(zeros))
    return g.DequantizeLinear(values, g.constant(scales), g.constant(zeros, dtype), axis=axis)


def factor_types(run, operator):
    return [op["input_desc"][0]["data_type"] for op in run.operators(operator)]


@pytest.mark.parametrize("setting", SETTINGS, ids=str)
@pytest.mark.parametrize("group", [1, 5])
@pytest.mark.parametrize(
    ("dtype", "zero", "weight_zeros", "products"),
    [(np.int8, -20, [0] * 20, 1), (np.uint8, 100, 128, 1), (np.uint8, 140, range(120, 140), 2)],
)
def test_convolution(tools, dtype, zero, weight_zeros, products, group, setting):
    g = Graph()
    x = activation(g, g.input(2, 10, 6, 7), dtype, zero)
    w = weights(g, (20, 10 // group, 3, 3), dtype, weight_zeros, 0)
    y = g.Conv(x, w, g.weight(20, low=-0.1, high=0.1), pads=[1] * 4, group=group)
    run = tools.check(g.model(g.Relu(y)), g.inputs, setting)
    assert factor_types(run, "Conv2D") == ["int8"] * products


@pytest.mark.parametrize("setting", SETTINGS, ids=str)
def test_matrix_products(tools, setting):
    g = Graph()
    batched = g.MatMul(
        activation(g, g.input(2, 5, 40), np.uint8, 120), weights(g, (40, 70), np.int8, [0] * 70, 1)
    )
    plain = g.Gemm(
        activation(g, g.input(3, 33), np.int8, 0), weights(g, (9, 33), np.uint8, 90, 0), transB=1
    )
    run = tools.check(
        g.model(g.Softmax(batched), plain), g.inputs, setting, "--input-shape=x0:1~4,-1,40"
    )
    assert factor_types(run, "BatchMatMulV2") + factor_types(run, "MatMulV2") == ["int8"] * 3


def test_scales_along_the_summed_axis_stay_in_floats(tools):
    g = Graph()
    y = g.MatMul(
        activation(g, g.input(4, 16), np.int8, 0), weights(g, (16, 16), np.int8, [0] * 16, 0)
    )
    assert factor_types(tools.check(g.model(y), g.inputs, GE_FP16), "MatMulV2") == ["float16"]


def test_a_chip_with_float16_scales_stays_in_floats(tools):
    g = Graph()
    y = g.MatMul(activation(g, g.input(4, 16), np.int8, 0), weights(g, (16, 16), np.int8, 0, 0))
    run = tools.check(g.model(y), g.inputs, Setting("Ascend910A", "force_fp16"))
    assert factor_types(run, "MatMulV2") == ["float16"]
