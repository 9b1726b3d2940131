import gc
import weakref

import ml_dtypes
import numpy as np
import pytest
import tbe_mlir

NUMPYS = ["?", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8", "c8", "c16"]
ADDED = [ml_dtypes.bfloat16, ml_dtypes.float8_e5m2, ml_dtypes.float8_e4m3fn]


class Foreign:
    """Offers nothing but DLPack, as a tensor of another framework does."""

    def __init__(self, source):
        self.source = source

    def __dlpack__(self, **options):
        return self.source.__dlpack__(**options)


def same(got, wanted):
    np.testing.assert_array_equal(got, wanted, strict=True)


@pytest.mark.parametrize("dtype", NUMPYS)
@pytest.mark.parametrize("shape", [(2, 3), (), (0, 3)])
def test_every_view_has_the_true_dtype(dtype, shape):
    array = np.arange(np.prod(shape, dtype=int)).reshape(shape).astype(dtype)
    tensor = tbe_mlir.Tensor(array)
    assert (tensor.shape, tensor.nbytes) == (shape, array.nbytes)
    same(np.asarray(memoryview(tensor)), array)
    same(np.from_dlpack(tensor), array)
    same(tensor.numpy(), array)
    same(tbe_mlir.Tensor(Foreign(array)).numpy(), array)


@pytest.mark.parametrize("dtype", ADDED)
def test_types_that_numpy_lacks_are_not_passed_off_as_integers(dtype):
    array = np.array([1, -2.5], dtype)
    tensor = tbe_mlir.Tensor(array)
    assert tensor.dtype == array.dtype.name
    same(np.asarray(tensor), array)
    same(tbe_mlir.Tensor(Foreign(tensor)).numpy(), array)
    with pytest.raises(BufferError):
        memoryview(tensor)


@pytest.mark.parametrize("view_of", [memoryview, np.asarray, np.from_dlpack, tbe_mlir.Tensor.numpy])
def test_a_view_shares_its_tensor_and_keeps_it_alive(view_of):
    tensor = tbe_mlir.Tensor(np.zeros(3, np.int32))
    view, alive = view_of(tensor), weakref.ref(tensor)
    tensor.numpy()[1] = 7
    del tensor
    gc.collect()
    assert alive() is not None
    assert view.tolist() == [0, 7, 0]
    del view
    gc.collect()
    assert alive() is None


def test_any_order_of_elements_and_bytes_is_read():
    array = np.arange(24, dtype=np.float32).reshape(2, 3, 4)
    for odd in (np.asfortranarray(array), array.astype(">f4"), array[:, ::-1].copy()[:, ::-1]):
        same(tbe_mlir.Tensor(odd).numpy(), array)


def test_tensors_and_clones_are_copies():
    array = np.ones(2, np.float32)
    tensor = tbe_mlir.Tensor(array, "ids")
    clone = tensor.clone()
    array[0] = tensor.numpy()[1] = 5
    assert (tensor.numpy().tolist(), clone.numpy().tolist()) == ([1, 5], [1, 1])
    assert repr(clone) == "<tbe_mlir.Tensor 'ids' float32 2>"


def test_truncation_keeps_every_row():
    array = np.arange(6).reshape(2, 3)
    same(tbe_mlir.Tensor(array).truncate(-1, 2).numpy(), array[:, :2])


def test_strings_come_back_as_bytes():
    tensor = tbe_mlir.Tensor([["a\0b", "昇腾", ""]])
    assert (tensor.dtype, tensor.shape) == ("string", (1, 3))
    assert tensor.numpy().tolist() == [[b"a\0b", "昇腾".encode(), b""]]


@pytest.mark.parametrize("source", [np.zeros(2, np.longdouble), [None]])
def test_other_types_are_refused(source):
    with pytest.raises(tbe_mlir.Error):
        tbe_mlir.Tensor(source)


def test_dlpack_with_strides_and_copies():
    array = np.arange(6.0).reshape(2, 3).T
    tensor = tbe_mlir.Tensor(Foreign(array))
    np.from_dlpack(tensor, copy=True)[:] = 0
    same(tensor.numpy(), array)


def test_values_that_a_type_cannot_hold_are_refused():
    with pytest.raises(tbe_mlir.Error, match="int4"):
        tbe_mlir.Tensor(np.ones(6, ml_dtypes.int4))
    for value in 300, 1.5:
        with pytest.raises(tbe_mlir.Error, match=f"int8 cannot hold {value}"):
            tbe_mlir.Layout().descriptor((1,), "int8", const_value=[value])
