"""Our declarations and the host device's refusals, against CANN's headers and tests."""

import ctypes
import json
import math
import re
from ctypes import byref, c_int64, c_uint64, c_void_p

from aclnn_tables import declarations, parameters_of, rows_of
from harness import BIN
from sanitizers import loads_host_device

DTYPES = {"FLOAT": 0, "FLOAT16": 1, "INT8": 2, "INT32": 3, "UINT8": 4, "INT16": 6, "UINT16": 7}
DTYPES |= {"UINT32": 8, "INT64": 9, "UINT64": 10, "DOUBLE": 11, "BOOL": 12, "STRING": 13}
DTYPES |= {"COMPLEX64": 16, "COMPLEX128": 17, "BF16": 27, "INT4": 29}
FORMATS = {"NCHW": 0, "NHWC": 1, "ND": 2, "NC1HWC0": 3, "FRACTAL_Z": 4, "HWCN": 16, "NDHWC": 27}
FORMATS |= {"FRACTAL_NZ": 29, "NCDHW": 30, "NCL": 47}
# The tests that name no chip were written for the first 910.
STORES = {"A2": "910b", "A2(default)": "910b", "310P": "310p", "910A": "910", "?": "910"}
NUMBERS = {
    "int64_t": c_int64,
    "int32_t": ctypes.c_int32,
    "int8_t": ctypes.c_int8,
    "bool": ctypes.c_bool,
    "double": ctypes.c_double,
}


def test_declarations_match_the_headers(test_data):
    theirs = {row["name"]: row for row in rows_of(test_data, "signatures")}
    ours = declarations()
    assert len(ours) > 90
    for name, (since, own) in ours.items():
        plan, launch = theirs[f"{name}GetWorkspaceSize"], theirs[name]
        types = [[c_type for c_type, _ in parameters_of(row)] for row in (plan, launch)]
        assert types[0] == [*own, "uint64_t*", "aclOpExecutor**"], name
        assert types[1] == ["void*", "uint64_t", "aclOpExecutor*", "aclrtStream"], name
        assert since != "8.1" or plan["in_8.1"] == "yes", name


def array(values):
    return (c_int64 * len(values))(*values)


class Device:
    """Calls the first phase of a function as a row of the table does."""

    def __init__(self):
        self.acl = ctypes.CDLL(BIN.parent / "lib/libTbeHostDevice.so")
        for name in ("Tensor", "Scalar", "IntArray"):
            getattr(self.acl, f"aclCreate{name}").restype = c_void_p
        assert self.acl.aclrtSetDevice(0) == 0

    def tensor(self, dtype, layout, text):
        shape = json.loads(text.split("/")[0])
        view = {key: json.loads(x) for key, x in re.findall(r"/([a-z]+)([^a-z/]+)", text)}
        strides = view.get("strides") or [math.prod(shape[i + 1 :]) for i in range(len(shape))]
        if "/transposed" in text:
            strides[-2:] = [1, shape[-2]]
        storage = view.get("storage") or shape
        return self.acl.aclCreateTensor(
            array(shape),
            c_uint64(len(shape)),
            DTYPES.get(dtype, -1),
            array(strides),
            c_int64(view.get("offset", 0)),
            FORMATS.get(layout, -1),
            array(storage),
            c_uint64(len(storage)),
            None,
        )

    def argument(self, c_type, name, given):
        if name in given["shapes"]:
            return c_void_p(self.tensor(*(given[x][name] for x in ("dtypes", "formats", "shapes"))))
        text = given["other_arguments"][name]
        if text == "null":
            return None
        if c_type == "aclScalar*":
            value = ctypes.c_float(float(text.removeprefix("scalar(").rstrip("f)")))
            return c_void_p(self.acl.aclCreateScalar(byref(value), 0))
        value = DTYPES.get(text, -1) if text[0].isupper() else json.loads(text)
        if c_type == "aclIntArray*":
            return c_void_p(self.acl.aclCreateIntArray(array(value), c_uint64(len(value))))
        return NUMBERS[c_type](value)

    def plan(self, row, parameters):
        store = "ascend" + STORES.get(row["chip"], row["chip"])
        assert self.acl.tbeHostDeviceSetChip(None, store.encode()) == 0
        columns = ("dtypes", "formats", "shapes", "other_arguments")
        given = {key: dict(x.split("=") for x in row[key].split()) for key in columns}
        arguments = [self.argument(*parameter, given) for parameter in parameters[:-2]]
        function = getattr(self.acl, row["function"] + "GetWorkspaceSize")
        return function(*arguments, byref(c_uint64()), byref(c_void_p()))


@loads_host_device
def test_the_host_device_refuses_what_cann_refuses(test_data):
    signatures = {row["name"]: row for row in rows_of(test_data, "signatures")}
    device, ours, refusals, taken, accepted = Device(), declarations(), 0, [], 0
    for row in rows_of(test_data, "cases"):
        if row["function"] in ours:
            status = device.plan(
                row, parameters_of(signatures[row["function"] + "GetWorkspaceSize"])
            )
            if row["expected_status"] == "0":
                accepted += status == 0
            elif status == 0 or (row["expected_status"] == "161001" and status != 161001):
                taken.append((row["function"], row["test"], status))
            else:
                refusals += 1
    assert taken == []
    # It is stricter than CANN, which also casts and broadcasts, but does not refuse everything.
    assert refusals > 200
    assert accepted > 150
