"""Sampling, signals, losses and integer products, with default flags and against onnxruntime."""

import numpy as np
import pytest
from harness import DEFAULTS, FP32, Graph, reference
from onnx import helper

CASES = {}


def case(build):
    CASES[build.__name__] = build
    return build


def whole(g, *shape, high, low=0, dtype=np.int64):
    return g.input(*shape, dtype=dtype, low=low, high=high)


def second_output(g, name):
    g.nodes[-1].output.append(name)
    return name


@case
def warp_between_convolutions(g):
    grid = g.AffineGrid(g.input(2, 2, 3), g.ints(2, 16, 5, 7))
    return [g.conv(g.GridSample(g.conv(g.input(2, 3, 6, 9), 3, 16), grid), 16, 8)]


@case
def every_kind_of_grid(g):
    x, grid = g.input(2, 3, 5, 300), g.input(2, 4, 6, 2, low=-2.5, high=2.5)
    return [
        g.GridSample(x, grid, mode=mode, padding_mode=padding, align_corners=aligns)
        for mode in ("nearest", "linear", "cubic")
        for padding in ("zeros", "border", "reflection")
        for aligns in (0, 1)
    ]


@case
def boxes_that_leave_the_image(g):
    x, corners = g.input(2, 5, 9, 11), g.input(6, 2, low=-6, high=16)
    boxes = g.Concat(corners, g.Add(corners, g.input(6, 2, low=0, high=12)), axis=1)
    sizes = {"output_height": 3, "output_width": 2, "sampling_ratio": 2, "spatial_scale": 0.5}
    images = whole(g, 6, high=2)
    return [
        g.RoiAlign(x, boxes, images, mode=mode, coordinate_transformation_mode=grid, **sizes)
        for mode, grid in [("avg", "half_pixel"), ("max", "output_half_pixel")]
    ]


@case
def deformable_convolution(g):
    x, offsets, mask = (
        g.input(2, 8, 7, 6),
        g.input(2, 24, 4, 6, low=-3, high=3),
        g.input(2, 12, 4, 6),
    )
    window = {"strides": [2, 1], "pads": [1, 1, 1, 1], "dilations": [1, 2]}
    return [
        g.DeformConv(
            x, g.weight(6, 4, 3, 2), offsets, g.weight(6), mask, group=2, offset_group=2, **window
        )
    ]


@case
def pool_and_unpool(g):
    window = {"kernel_shape": [2, 3], "strides": [2, 3]}
    pooled = g.MaxPool(g.input(2, 3, 6, 9), **window)
    places = second_output(g, "places")
    return [g.MaxUnpool(pooled, places, **window), places]


@case
def overlapping_blocks(g):
    return [
        g.Col2Im(
            g.input(2, 18, 24),
            g.ints(7, 6),
            g.ints(3, 2),
            pads=[1, 0, 1, 2],
            strides=[2, 1],
            dilations=[1, 2],
        )
    ]


@case
def fourier_transforms(g):
    x = g.input(2, 12, 5, 2)
    axis, longer = g.constant(1, np.int64), g.constant(16, np.int64)
    return [g.DFT(x, "", axis), g.DFT(x, inverse=1), g.DFT(g.input(3, 16, 1), longer, onesided=1)]


@case
def loss_with_ignored_labels(g):
    scores, labels = g.input(4, 7, 3, low=-9, high=9), whole(g, 4, 3, low=-1.9, high=7)
    return [
        g.SoftmaxCrossEntropyLoss(
            scores, labels, g.weight(7, low=0.1), ignore_index=-1, reduction=reduction
        )
        for reduction in ("none", "sum", "mean")
    ]


@case
def reversed_sequences(g):
    return [g.ReverseSequence(g.input(5, 3, 2), whole(g, 3, low=1, high=6))]


@case
def centre_of_an_image(g):
    return [g.CenterCropPad(g.input(2, 7, 4), g.ints(4, 7), axes=[1, 2])]


@pytest.mark.parametrize("setting", DEFAULTS, ids=str)
@pytest.mark.parametrize("name", CASES)
def test_case(tools, name, setting):
    g = Graph(opset=20)
    tools.check(g.model(*CASES[name](g)), g.inputs, setting)


@pytest.mark.parametrize("setting", DEFAULTS, ids=str)
def test_the_quiet_bins_of_a_spectrum_survive(tools, setting):
    g = Graph()
    signal = g.input(1, 1200, 1, low=-1e-3, high=1e-3)
    g.inputs[0] += np.sin(0.3 * np.arange(1200, dtype=np.float32)).reshape(1, -1, 1)
    scalar = [g.constant(x, np.int64) for x in (160, 400, 20, 16000)]
    spectrum = g.STFT(signal, scalar[0], g.HannWindow(scalar[1]))
    bands = g.MelWeightMatrix(scalar[2], scalar[1], scalar[3], g.constant(0), g.constant(8000))
    model = g.model(g.Log(g.ReduceSumSquare(spectrum, axes=[3])), bands)
    logs, weights = tools.run(model, g.inputs, *setting.flags).outputs
    # onnxruntime's own transform of this length is too coarse to judge by.
    frames = np.lib.stride_tricks.sliding_window_view(g.inputs[0].ravel(), 400)[::160]
    powers = np.abs(np.fft.rfft(frames * np.hanning(401)[:400])) ** 2
    np.testing.assert_allclose(logs.reshape(powers.shape), np.log(powers), atol=0.02)
    np.testing.assert_allclose(weights, reference(model, g.inputs)[1], atol=1e-6)


def levels(g, dtype, *shape):
    limits = np.iinfo(dtype)
    return g.constant(g.random.integers(limits.min, limits.max + 1, shape), dtype)


@pytest.mark.parametrize("setting", DEFAULTS, ids=str)
@pytest.mark.parametrize("op_type", ["MatMulInteger", "ConvInteger"])
def test_dynamically_quantised_products_are_exact_on_the_cube(tools, op_type, setting):
    g = Graph()
    x = g.DynamicQuantizeLinear(g.input(2, 5, 6, 40, low=-0.3))
    zero = [second_output(g, name) for name in ("scale", "zero")][1]
    if op_type == "MatMulInteger":
        y = g.MatMulInteger(x, levels(g, np.uint8, 40, 9), zero, levels(g, np.uint8, 9))
    else:
        y = g.ConvInteger(
            x, levels(g, np.uint8, 7, 5, 3, 3), zero, levels(g, np.uint8), pads=[1] * 4
        )
    model = g.model(y)
    np.testing.assert_array_equal(
        tools.run(model, g.inputs, *setting.flags).outputs, reference(model, g.inputs)
    )
    launches = tools.plan(model, *setting.flags)["launches"]
    products = [x["engine"] for x in launches if x["operators"].startswith(("MatMul", "Conv"))]
    assert products == ["ai_core"] * 2


@pytest.mark.parametrize("setting", DEFAULTS, ids=str)
def test_the_operator_forms_of_onnxruntimes_quantiser(tools, setting):
    g = Graph()

    def fused(op_type, *inputs, **attributes):
        return getattr(g, op_type)(*inputs, domain="com.microsoft", **attributes)

    q = g.constant(0.02), g.constant(120, np.uint8)
    x, other = (whole(g, 2, 6, 4, 4, high=256, dtype=np.uint8) for _ in range(2))
    rows = g.Flatten(x)
    weights = levels(g, np.uint8, 5, 96), g.constant(0.001), g.constant(128, np.uint8)
    model = g.model(
        *(fused(f"QLinear{kind}", x, *q, other, *q, *q) for kind in ("Add", "Mul")),
        *(fused(f"QLinear{kind}", x, *q, *q) for kind in ("Sigmoid", "LeakyRelu")),
        fused("QLinearGlobalAveragePool", x, *q, *q, channels_last=0),
        fused("QLinearAveragePool", x, *q, *q, kernel_shape=[3, 3]),
        fused("QLinearSoftmax", x, *q, g.constant(1 / 256), g.constant(0, np.uint8), opset=13),
        fused("QLinearConcat", *q, x, *q, other, g.constant(0.01), q[1], axis=1),
        fused("QGemm", rows, *q, *weights, g.constant(range(5), np.int32), *q, transB=1),
    )
    model.opset_import.append(helper.make_opsetid("com.microsoft", 1))
    for actual, expected in zip(
        tools.run(model, g.inputs, *setting.flags).outputs, reference(model, g.inputs), strict=True
    ):
        np.testing.assert_allclose(actual.astype(int), expected, atol=1)


def test_tensorflows_end_of_a_slice_is_no_bound(tools):
    g = Graph()
    model = g.model(g.Neg(g.Slice(g.input(3, 256, 512), g.ints(0, 1), g.ints(10**9, 10**9))))
    tools.check(model, g.inputs, FP32, "--input-shape=x0:-1,256,512")
