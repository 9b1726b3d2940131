"""Small models whose numbers blind narrowing gets wrong. Each gives its graph's outputs."""

import numpy as np

LOWEST = np.finfo(np.float32).min
TRAPS = {}


def trap(build):
    TRAPS[build.__name__] = build
    return build


def given(g, values, dtype=np.float32):
    name = g.input(*np.shape(values), dtype=dtype)
    g.inputs[-1] = np.asarray(values, dtype)
    return name


def outliers(g, *shape, dtype=np.float32):
    """As in the residual stream of a language model."""
    values = g.random.standard_normal(shape)
    values.flat[:: values.size // 2 + 3] = 3000
    return given(g, values, dtype)


def mean(g, x, axis=-1):
    return g.ReduceMean(x, g.ints(axis))


def rms_norm(g, x):
    return g.Div(x, g.Sqrt(g.Add(mean(g, g.Mul(x, x)), g.constant(1e-6))))


def layer_norm(g, x, axis=-1):
    centered = g.Sub(x, mean(g, x, axis))
    variance = mean(g, g.Pow(centered, g.constant(2)), axis)
    return g.Div(centered, g.Sqrt(g.Add(variance, g.constant(1e-5))))


@trap
def rms_norm_of_one_row(g):
    return g.RMSNormalization(outliers(g, 1, 1, 48), g.weight(48))


@trap
def spelled_rms_norm_of_one_row(g):
    return g.Mul(rms_norm(g, outliers(g, 1, 1, 48)), g.weight(48))


@trap
def spelled_layer_norm_of_one_row(g):
    return layer_norm(g, outliers(g, 1, 48))


@trap
def layer_norm_over_channels_between_convolutions(g):
    x = g.conv(g.input(1, 16, 4, 4, low=-900, high=900), 16, 16)
    return g.conv(layer_norm(g, x, axis=1), 16, 16)


@trap
def layer_norm_by_the_mean_of_squares(g):
    x = outliers(g, 3, 48)
    middle = mean(g, x)
    variance = g.Sub(mean(g, g.Mul(x, x)), g.Mul(middle, middle))
    return g.Mul(g.Sub(x, middle), g.Pow(g.Add(variance, g.constant(1e-5)), g.constant(-0.5)))


@trap
def norm_of_a_float16_model_in_float32(g):
    return g.Cast(rms_norm(g, g.Cast(outliers(g, 2, 48, dtype=np.float16), to=1)), to=10)


@trap
def norms_of_a_float16_model(g):
    x, ones = outliers(g, 2, 48, dtype=np.float16), g.constant(np.ones(48), np.float16)
    return g.RMSNormalization(x, ones), g.LayerNormalization(x, ones)


@trap
def sum_of_squares(g):
    x = g.input(2, 300, low=15, high=25)
    return g.Div(x, g.Sqrt(g.ReduceSum(g.Mul(x, x), g.ints(1))))


@trap
def tiny_epsilon(g):
    x = given(g, [[0, 0, 0], [1, -2, 3]])
    return g.Div(x, g.Max(g.Abs(x), g.constant(1e-12)))


@trap
def huge_divisor(g):
    return g.Div(g.input(9, low=1e3, high=6e4), g.constant(2e5))


@trap
def logarithm_of_a_softmax(g):
    return g.Log(g.Softmax(g.MatMul(given(g, [[0, 25, 3]]), g.constant(np.eye(3)))))


@trap
def rotary_angles(g):
    positions = g.Cast(given(g, np.arange(3000, 3016).reshape(1, 1, 16), np.int64), to=1)
    angles = g.MatMul(g.constant(1e4 ** -np.linspace(0, 1, 16).reshape(1, 16, 1)), positions)
    return g.Cos(g.Concat(angles, angles, axis=1))


@trap
def angles_of_float_positions(g):
    times = g.input(16, 1, low=100, high=2000)
    return g.Sin(g.MatMul(times, g.weight(1, 16, low=0.1)))


@trap
def angles_from_a_convolution_of_integers(g):
    positions = g.Cast(g.input(1, 2, 3, 3, dtype=np.int32, low=2000, high=4000), to=1)
    return g.Sin(g.conv(positions, 2, 4, size=1))


@trap
def ids_in_floats(g):
    ids = g.Slice(given(g, [7, 2051, 4099, 90001]), g.ints(1), g.ints(4))
    return g.Cast(ids, to=7)


@trap
def left_padding(g):
    causal = g.constant(np.triu(np.full((6, 6), LOWEST), 1))
    padding = g.Mul(g.Cast(given(g, [1, 1, 0, 0, 0, 0], np.int64), to=1), g.constant(LOWEST))
    scores = g.MatMul(g.input(6, 16), g.input(16, 6))
    return g.MatMul(g.Softmax(g.Add(scores, g.Min(causal, padding))), g.input(6, 16))


@trap
def infinite_mask_as_an_input(g):
    mask = given(g, np.triu(np.full((6, 6), -np.inf), 1))
    scores = g.Add(g.MatMul(g.input(6, 16), g.input(16, 6)), mask)
    return g.MatMul(g.Softmax(scores), g.input(6, 16))


@trap
def masks_of_a_float16_model(g):
    half = np.float16
    scores = g.MatMul(g.input(6, 16, dtype=half, low=-4), g.input(16, 6, dtype=half, high=4))
    causal = g.constant(np.triu(np.full((6, 6), np.finfo(half).min), 1), half)
    padding = given(g, [0, 0, 0, 0, -np.inf, -np.inf], half)
    made = g.Cast(g.Mul(given(g, [0, 0, 0, 1, 0, 0]), g.constant(LOWEST)), to=10)
    return g.Softmax(g.Add(g.Add(g.Add(scores, padding), causal), made))


@trap
def mask_through_a_max_pool(g):
    x = g.Where(
        g.constant(g.random.random((9, 9)) < 0.8, bool), g.input(1, 2, 9, 9), g.constant(-1e9)
    )
    return g.Exp(g.MaxPool(x, kernel_shape=[3, 5], strides=[2, 1], pads=[1, 2, 0, 1]))


@trap
def peaks_of_a_heat_map(g):
    heat = g.Sigmoid(g.conv(given(g, np.eye(8).reshape(1, 1, 8, 8) * np.arange(8) / 8), 1, 2))
    peaks = g.Equal(heat, g.MaxPool(heat, kernel_shape=[8, 1]))
    return g.ReduceMax(g.Cast(peaks, to=1), g.ints(2))


@trap
def scalar_after_a_large_product(g):
    x = g.input(4, 64, low=30, high=60)
    scaled = g.Gemm(x, g.weight(64, 16, low=30, high=60), alpha=0.01)
    return g.MatMul(g.Relu(scaled), g.weight(16, 4)), g.Gemm(x, x, alpha=0.001, transB=1)


@trap
def product_beyond_float16(g):
    return g.conv(g.input(1, 16, 4, 4, low=5e4, high=6e4), 16, 16, size=1)


@trap
def huge_and_tiny_weights(g):
    image, matrix = g.input(1, 4, 3, 3), g.input(3, 4)
    sizes = (1e-9, 1e7)
    convolved = [g.Conv(image, g.weight(4, 4, 1, 1, low=-size, high=size)) for size in sizes]
    return *convolved, *(g.MatMul(matrix, g.weight(4, 4, low=-size, high=size)) for size in sizes)


@trap
def factor_that_a_constant_makes_tiny(g):
    x = g.Mul(g.input(1, 4, 3, 3), g.constant(1e-9))
    return g.Conv(x, g.weight(4, 4, 1, 1)), g.MatMul(x, g.weight(3, 3))


@trap
def wide_integers_dequantized(g):
    sums = given(g, [1_500_000, -200_000], np.int32)
    levels = given(g, [65535, 40001, 40000], np.uint16)
    zero = g.constant(40000, np.uint16)
    return g.DequantizeLinear(sums, g.constant(1e-4)), g.DequantizeLinear(
        levels, g.constant(1), zero
    )


@trap
def integer_sums_beyond_float16(g):
    sums = g.MatMulInteger(
        g.input(2, 96, dtype=np.uint8, low=200, high=255),
        # On AVX2, onnxruntime saturates a sum of two products at 32,767.
        g.constant(np.full((96, 4), 60), np.int8),
    )
    return g.Mul(g.Cast(sums, to=1), g.constant(2e-6))


@trap
def float_bias_of_a_quantized_product(g):
    scale, zero = g.constant(1), g.constant(0, np.int8)
    x = g.DequantizeLinear(g.QuantizeLinear(given(g, [[1, 2]]), scale, zero), scale, zero)
    weights = g.DequantizeLinear(g.constant([[1, 0], [0, 1]], np.int8), scale, zero)
    return g.Gemm(x, weights, g.constant([0.4, -0.3]))


@trap
def padding_with_minus_infinity_before_a_maximum(g):
    x = g.Pad(g.input(1, 16, 5, 5), g.ints(0, 0, 1, 1, 0, 0, 0, 0), g.constant(-np.inf))
    return g.conv(g.MaxPool(x, kernel_shape=[2, 2]), 16, 16)


@trap
def masked_maximum_before_a_product(g):
    x, keep = g.input(2, 5, 16), given(g, [[[1], [1], [0], [1], [0]]], np.bool_)
    filled = g.Where(keep, x, g.constant(LOWEST))
    added = g.Add(x, g.Mul(g.Cast(g.Not(keep), to=1), g.constant(-1e9)))
    return [g.MatMul(g.ReduceMax(y, g.ints(1)), g.weight(16, 8)) for y in (filled, added)]
