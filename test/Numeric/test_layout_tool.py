"""tbe-layout on .npy files, against the same layouts written in NumPy."""

import numpy as np
import pytest


def numbered(shape, dtype=np.float16):
    return (np.arange(np.prod(shape)) % 100 + 1).reshape(shape).astype(dtype)


def nc1hwc0(x, c0):
    n, c, h, w = x.shape
    padded = np.pad(x, [(0, 0), (0, -c % c0), (0, 0), (0, 0)])
    return padded.reshape(n, -1, c0, h, w).transpose(0, 1, 3, 4, 2)


def convert(tools, source, *flags):
    result = tools.fresh("converted.npy")
    tools.ok("tbe-layout", *flags, tools.save(source), "-o", result)
    return np.load(result)


@pytest.mark.parametrize(
    ("dtype", "c0"),
    [
        (np.float16, 16),
        (np.int8, 32),
        (np.float32, 16),
        (np.int64, 16),
        (np.complex128, 16),
        (bool, 16),
    ],
)
def test_packs_and_unpacks(tools, dtype, c0):
    x = numbered((2, 35, 3, 5), dtype)
    packed = convert(tools, x, "--from=NCHW", "--to=NC1HWC0")
    np.testing.assert_array_equal(packed, nc1hwc0(x, c0), strict=True)
    back = convert(tools, packed, "--from=NC1HWC0", "--to=NCHW", "--shape=2x35x3x5")
    np.testing.assert_array_equal(back, x, strict=True)


def test_unpacks_a_flat_dump_and_reads_c0_off_a_shaped_one(tools):
    x = numbered((1, 10, 2, 3), np.float32)
    flags = ["--from=NC1HWC0", "--to=NCHW", "--shape=1x10x2x3"]
    np.testing.assert_array_equal(convert(tools, nc1hwc0(x, 8), *flags), x)
    np.testing.assert_array_equal(convert(tools, nc1hwc0(x, 8).ravel(), *flags, "--c0=8"), x)


def test_fractal_nz_puts_columns_first(tools):
    x = numbered((2, 20, 40))
    expected = (
        np.pad(x, [(0, 0), (0, 12), (0, 8)]).reshape(2, 2, 16, 3, 16).transpose(0, 3, 1, 2, 4)
    )
    np.testing.assert_array_equal(convert(tools, x, "--from=ND", "--to=FRACTAL_NZ"), expected)


@pytest.mark.parametrize("version", [(1, 0), (2, 0), (3, 0)])
@pytest.mark.parametrize(
    "vary", [np.asfortranarray, lambda x: x.astype(">f4")], ids=["fortran", "big"]
)
def test_reads_every_kind_of_npy(tools, version, vary):
    x = numbered((2, 3, 4, 5), np.float32)
    with (path := tools.fresh("x.npy")).open("wb") as file:
        np.lib.format.write_array(file, vary(x), version)
    np.testing.assert_array_equal(
        convert(tools, path, "--from=NCHW", "--to=NHWC"), x.transpose(0, 2, 3, 1)
    )


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        (["--from=NC1HWC0", "--to=NCHW"], "give the origin shape with --shape"),
        (["--from=NC1HWC0", "--to=NCHW", "--shape=1x17x2x2"], "the flags describe 1x2x2x2x16"),
        (["--from=NC1HWC0", "--to=FRACTAL_Z", "--shape=1x3x2x2"], "convert in two steps"),
        (["--from=NCDHW", "--to=NDC1HWC0", "--dtype=int8"], "but the array holds float16"),
    ],
)
def test_a_mistake_keeps_the_old_output(tools, flags, expected):
    (result := tools.fresh("old.npy")).write_text("old")
    assert expected in tools.refused(
        "tbe-layout", *flags, tools.save(numbered((1, 1, 2, 2, 16))), "-o", result
    )
    assert result.read_text() == "old"


def test_truncated_array(tools):
    path = tools.save(numbered((4, 4)))
    path.write_bytes(path.read_bytes()[:-1])
    message = tools.refused(
        "tbe-layout", "--from=ND", "--to=FRACTAL_NZ", path, "-o", tools.fresh("x")
    )
    assert "cut short: 4x4 float16 needs 32 bytes, but it has 31" in message
