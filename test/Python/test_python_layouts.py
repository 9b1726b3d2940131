import math

import numpy as np
import pytest
import tbe_mlir

BLOCKED = tbe_mlir.Layout("NCHW", "NC1HWC0")


@pytest.mark.parametrize(("dtype", "c0"), [(np.float16, 16), (np.int8, 32), (np.float32, 16)])
def test_packing_is_padding_and_a_transpose(dtype, c0):
    x = np.random.default_rng(0).integers(1, 99, (2, 35, 3, 4)).astype(dtype)
    padded = np.pad(x, [(0, 0), (0, -35 % c0), (0, 0), (0, 0)])
    wanted = padded.reshape(2, -1, c0, 3, 4).transpose(0, 1, 3, 4, 2)
    assert BLOCKED.storage_shape(x.shape, dtype) == wanted.shape
    np.testing.assert_array_equal(BLOCKED.pack(x), wanted, strict=True)
    for stored in (wanted, wanted.ravel()):
        np.testing.assert_array_equal(BLOCKED.unpack(stored, x.shape), x, strict=True)


def test_options_reach_the_shape():
    assert tbe_mlir.Layout("nchw", "nc1hwc0", c0=8).storage_shape((1, 20, -1, 4)) == (
        1,
        3,
        -1,
        4,
        8,
    )
    grouped = tbe_mlir.Layout("NCHW", "FRACTAL_Z", groups=32)
    assert grouped.storage_shape((32, 1, 3, 3)) == (18, 1, 16, 16)
    assert tbe_mlir.Layout("NCHW", "NC1HWC0", axes="nc").storage_shape((2, 20)) == (2, 2, 1, 1, 16)
    matrix = tbe_mlir.Layout("ND", "FRACTAL_NZ")
    assert matrix.storage_range([(1, None), (17, 40)]) == ((2, 3), (1, None), (16, 16), (16, 16))


def test_descriptor_is_what_an_operator_receives():
    bounds = [(1, None), (20, 20), (8, 8), (8, 8)]
    desc = BLOCKED.descriptor((-1, 20, 8, 8), range=bounds)
    wanted = {
        "shape": (-1, 2, 8, 8, 16),
        "ori_shape": (-1, 20, 8, 8),
        "format": "NC1HWC0",
        "ori_format": "NCHW",
        "dtype": "float16",
        "range": ((1, None), (2, 2), (8, 8), (8, 8), (16, 16)),
        "ori_range": tuple(bounds),
        "total_shape": [-1, 2, 8, 8, 16],
        "input_c_values": 20,
    }
    assert {key: desc[key] for key in wanted} == wanted


def test_constants_take_the_descriptors_type():
    nd = tbe_mlir.Layout()
    assert nd.descriptor([2], "int32", const_value=[3, -1])["const_value"] == (3, -1)
    first, second = nd.descriptor([2], np.float32, const_value=[-math.inf, math.nan])["const_value"]
    assert first == -math.inf
    assert math.isnan(second)


def test_text_states_any_field():
    desc = tbe_mlir.parse_descriptor("#tbe.tensor_desc<2xf32, <ND>, atomic = add>", output=True)
    assert desc["atomic_type"] == "add.float32"


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: tbe_mlir.Layout("NCHW", "5HDX").pack([1.0]), "no format '5HDX'"),
        (lambda: tbe_mlir.Layout(groups="2").storage_shape([1]), "groups cannot be '2'"),
        (lambda: BLOCKED.storage_shape((1, 2, 3, 4, 5)), "L7"),
        (lambda: BLOCKED.storage_shape((1, 2, 3, 4), "half8"), "no data type 'half8'"),
        (lambda: BLOCKED.unpack(np.zeros((1, 1, 2, 2, 16)), (1, 20, 2, 2)), "is 1x2x2x2x16"),
        (lambda: BLOCKED.descriptor((1, 3, 8, 8), range=[(2, 3)] * 4), "L15"),
        (lambda: tbe_mlir.Layout().descriptor([3], const_value=[1, 2]), "D7"),
        (lambda: tbe_mlir.parse_descriptor("#tbe.tensor_desc<2xf32>"), "expected"),
        (lambda: tbe_mlir.parse_descriptor("1"), "is no #tbe.tensor_desc"),
    ],
)
def test_mistakes_are_exceptions(mistake, message):
    with pytest.raises(tbe_mlir.Error, match=message):
        mistake()
