"""The host device's model of Ascend C must say no. Each case plants one fault in a kernel."""

import json

import numpy as np
import pytest
from harness import Graph, load_outputs

GENERATED = "--launch-route=generated"
KERNEL = """#include "kernel_operator.h"
using namespace AscendC;
extern "C" __global__ __aicore__ void NAME(GM_ADDR in, GM_ADDR out) {
  GlobalTensor<float> xGm, yGm;
  xGm.SetGlobalBuffer((__gm__ float *)in + GetBlockIdx() * 64);
  yGm.SetGlobalBuffer((__gm__ float *)out + GetBlockIdx() * 64);
  TPipe pipe;
  TQue<TPosition::VECIN, 1> inQueue;
  TQue<TPosition::VECOUT, 1> outQueue;
  TBuf<TPosition::VECCALC> work;
  pipe.InitBuffer(inQueue, 2, 512);
  pipe.InitBuffer(outQueue, 2, 512);
  pipe.InitBuffer(work, 512);
  LocalTensor<float> t = work.Get<float>();
  LocalTensor<float> x = inQueue.AllocTensor<float>();
  DataCopy(x, xGm, 64);
  inQueue.EnQue(x); x = inQueue.DeQue<float>();
  Abs(t, x, 64);
  PipeBarrier<PIPE_V>();
  LocalTensor<float> y = outQueue.AllocTensor<float>();
  Muls(y, t, -1.0f, 64);
  inQueue.FreeTensor(x);
  outQueue.EnQue(y); y = outQueue.DeQue<float>();
  DataCopy(yGm, y, 64);
  outQueue.FreeTensor(y);
}
"""
STORE, ABS, WORK = "DataCopy(yGm, y, 64);", "Abs(t, x, 64);", "InitBuffer(work, 512);"
FLAG = "TQueSync<PIPE_V, PIPE_S> flag;"
MORE_QUEUES = "TQue<TPosition::VECIN, 1> more[4]; for (auto &q : more) pipe.InitBuffer(q, 2, 32);"
HALVES = "t.ReinterpretCast<half>()"
FAULTS = {
    "part of a block": (STORE, "DataCopy(yGm, y, 63);", ":24: a copy of 252 bytes is not whole"),
    "unaligned": (ABS, "Abs(t[1], x, 64);", ":18: an operand is not aligned to 32 bytes"),
    "unaligned copy": (STORE, "DataCopy(yGm, y[4], 64);", "not aligned to 32 bytes"),
    "overlap": (ABS, "Abs(x[8], x, 64);", "partly overlaps"),
    "past a tensor": (ABS, "Abs(t, x, 136);", "ends 32 bytes past its tensor"),
    "past the buffer": (WORK, "InitBuffer(work, 262144);", "the Unified Buffer has 262144"),
    "too many queues": (WORK, WORK + MORE_QUEUES, "the chip has events for 8"),
    "lacking call": (
        STORE,
        "DataCopyPad(yGm, y, DataCopyExtParams(1, 256, 0, 0, 0));",
        "lacks DataCopyPad",
    ),
    "lacking type": (
        ABS,
        "Exp(t.ReinterpretCast<int32_t>(), x.ReinterpretCast<int32_t>(), 64);",
        "lacks this call for int32",
    ),
    "lacking mode": (ABS, f"Cast({HALVES}, x, RoundMode::CAST_RINT, 64);", "lacks this Cast"),
    "no elements": (ABS, "Abs(t, x, 0);", "at least one element"),
    "short compare": (
        ABS,
        "Compare(t.ReinterpretCast<uint8_t>(), x, x, CMPMODE::LT, 40);",
        "Compare would ignore",
    ),
    "unwritten": (ABS, "Abs(t, x, 56);", "stores what was read from unwritten memory"),
    "unloaded": ("DataCopy(x, xGm, 64);", "", "unwritten memory"),
    "unwritten scalar": (ABS, "t.GetValue(0);", "GetValue gives what was read from unwritten"),
    "no wait for a load": (
        "inQueue.EnQue(x); x = inQueue.DeQue<float>();",
        "",
        "pipe V reads what pipe MTE2 may still write",
    ),
    "no wait for a result": (
        "outQueue.EnQue(y); y = outQueue.DeQue<float>();",
        "",
        "pipe MTE3 reads what pipe V may still write",
    ),
    "no barrier": ("PipeBarrier<PIPE_V>();", "", "it needs a PipeBarrier"),
    "no wait for a scalar": (ABS, ABS + "t.GetValue(0);", "pipe S reads what pipe V"),
    "no wait after a scalar": (ABS, "t.SetValue(0, 1.0f);" + ABS, "V overwrites what pipe S"),
    "reloaded early": (
        ABS,
        ABS + "PipeBarrier<PIPE_MTE2>(); DataCopy(x, xGm, 64);",
        "MTE2 overwrites what pipe V",
    ),
    "rewritten early": (
        STORE,
        STORE + "PipeBarrier<PIPE_V>(); Abs(y, t, 64);",
        "V overwrites what pipe MTE3",
    ),
    "stored twice": (STORE, STORE + STORE, "two stores write the same bytes"),
    "flag never set": (ABS, FLAG + "flag.WaitFlag(0);", "would wait forever"),
    "flag set twice": (ABS, FLAG + "flag.SetFlag(0); flag.SetFlag(0);", "set twice"),
    "flag left": (ABS, ABS + FLAG + "flag.SetFlag(0);", "a flag that nothing waits for"),
    "empty queue": ("inQueue.EnQue(x);", "", "the queue is empty"),
    "freed": (ABS, "inQueue.FreeTensor(x);" + ABS, "was freed"),
    "leak": ("outQueue.FreeTensor(y);", "", "has not freed"),
    "two cores": ("out + GetBlockIdx() * 64", "out + GetBlockIdx() * 56", "write the same bytes"),
    "past the output": (STORE, "DataCopy(yGm[8], y, 64);", "store ends 32 bytes past its buffer"),
    "past the input": ("(x, xGm, 64)", "(x, xGm[16], 64)", "load ends 64 bytes past its buffer"),
    "no such call": (ABS, "Sigmoid(t, x, 64);", "cannot compile the generated kernels"),
}


class Bench:
    """A folder whose one kernel is ours to write."""

    def __init__(self, tools, soc):
        g = Graph()
        self.tools, model = tools, g.model(g.Neg(g.Abs(g.input(128))))
        (self.data,) = g.inputs
        self.folder = tools.compile(model, f"--soc-version={soc}")[0]
        (self.source,) = self.folder.glob("kernel_meta/*.cpp")
        facts = self.source.with_suffix(".json")
        facts.write_text(json.dumps(json.loads(facts.read_text()) | {"blockDim": 2}))

    def run(self, right="", wrong="", **variables):
        assert right in KERNEL
        self.source.write_text(KERNEL.replace(right, wrong).replace("NAME", self.source.stem))
        self.outputs = self.tools.fresh("outputs")
        flags = [GENERATED, *self.tools.input_flags([self.data]), f"--output-dir={self.outputs}"]
        return self.tools.call("tbe-run", self.folder, *flags, **variables)


@pytest.mark.parametrize("soc", ["Ascend310B4", "Ascend310P3", "Ascend910A", "Ascend910B2"])
def test_the_kernel_without_a_fault_runs(tools, soc):
    bench = Bench(tools, soc)
    assert bench.run("-1.0f", "3.0f").stderr == ""
    assert np.array_equal(load_outputs(bench.outputs)[0], 3 * np.abs(bench.data))


@pytest.mark.parametrize("fault", FAULTS)
def test_a_planted_fault_is_caught(tools, fault):
    right, wrong, message = FAULTS[fault]
    result = (bench := Bench(tools, "Ascend310P3")).run(right, wrong)
    assert result.returncode == 1 and message in result.stderr, result.stderr
    assert bench.source.name in result.stderr and not bench.outputs.exists()


@pytest.mark.parametrize(
    ("call", "lacking"),
    [("Maxs(t, x, 0.0f, 64);", "Ascend910A"), ("DataCopy(t, x, 64);", "Ascend310B4")],
)
def test_chips_differ(tools, call, lacking):
    assert "the chip lacks" in Bench(tools, lacking).run(ABS, call).stderr
    assert Bench(tools, "Ascend910B2").run(ABS, call).returncode == 0


def test_only_a_new_source_needs_a_compiler(tools):
    bench, cache = Bench(tools, "Ascend310P3"), {"XDG_CACHE_HOME": str(tools.fresh("cache"))}
    none = {"CXX": "no-such-compiler", **cache}
    assert tools.call("tbe-run", bench.folder, **none).returncode == 0
    assert "there is no 'no-such-compiler'" in bench.run(**none).stderr
    assert bench.run(**cache).returncode == 0
    assert bench.run(**none).returncode == 0
    assert bench.run("-1.0f", "2.0f", **none).returncode == 1


def test_a_source_as_an_editor_saves_it(tools):
    bench = Bench(tools, "Ascend310P3")
    text = KERNEL.replace("NAME", bench.source.stem).replace("\n", "\r\n").rstrip() + " // end"
    bench.source.write_bytes(b"\xef\xbb\xbf" + text.encode())
    assert np.array_equal(
        tools.run(bench.folder, [bench.data], GENERATED).outputs[0], -abs(bench.data)
    )


@pytest.mark.parametrize("suffix", [".cpp", ".json"])
def test_a_missing_or_empty_file_is_an_error(tools, suffix):
    bench = Bench(tools, "Ascend310P3")
    (path := bench.source.with_suffix(suffix)).write_text("")
    assert bench.source.stem in tools.refused("tbe-run", bench.folder, GENERATED)
    path.unlink()
    assert path.name in tools.refused("tbe-run", bench.folder, GENERATED)
