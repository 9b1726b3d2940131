"""Runs the tools as a user would, and compares their numbers with onnxruntime's."""

import json
import os
import subprocess
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
from onnx import helper, numpy_helper

ROOT = Path(__file__).resolve().parents[2]
BIN = Path(os.environ.get("TBE_BIN", ROOT / "build" / "bin"))


@dataclass(frozen=True)
class Setting:
    soc: str
    precision: str
    backend: str = "auto"

    @property
    def flags(self):
        chosen = {"precision-mode": self.precision, "backend": self.backend}
        given = [f"--{flag}={value}" for flag, value in chosen.items() if value != "auto"]
        return [f"--soc-version={self.soc}", *given]

    @property
    def rounds(self):
        """Whether it computes float32 models in float16, if only on the cube."""
        return self.precision == "force_fp16" or (
            self.precision == "auto" and not self.soc.startswith(("Ascend910B", "Ascend950"))
        )

    def error(self, actual, expected):
        """The error as a share of what this setting allows."""
        actual, expected = actual.astype(np.float64), expected.astype(np.float64)
        if expected.size == 0:
            return 0.0
        if self.rounds:
            return np.linalg.norm(actual - expected) / (0.02 * np.linalg.norm(expected) + 1e-30)
        return np.abs(actual - expected).max() / (1e-3 * np.abs(expected).max() + 1e-30)

    def check(self, outputs, expected):
        assert [(o.dtype, o.shape) for o in outputs] == [(e.dtype, e.shape) for e in expected]
        errors = [self.error(o, e) for o, e in zip(outputs, expected, strict=True)]
        assert all(error < 1 for error in errors), errors

    def __str__(self):
        return f"{self.soc}-{self.precision}-{self.backend}".removesuffix("-auto")


FP16 = Setting("Ascend310P3", "force_fp16")
FP32 = Setting("Ascend910B2", "must_keep_origin_dtype")
SETTINGS = [FP16, FP32]
GE_FP16, GE_FP32 = (replace(setting, backend="ge") for setting in SETTINGS)
DEFAULTS = [Setting(soc, "auto") for soc in ("Ascend310B4", "Ascend310P3", "Ascend910B2")]
ACLNN = [Setting(soc, "auto", "aclnn") for soc in ("Ascend910B2", "Ascend950PR_9599")]


@dataclass
class Run:
    outputs: list
    trace: list

    def operators(self, op_type=None):
        ops = [op for kernel in self.trace for op in kernel["op_list"] if op["type"] != "Data"]
        return [op for op in ops if op_type in (None, op["type"])]


class Tools:
    def __init__(self, folder):
        self.folder = folder
        self.count = 0

    def fresh(self, name):
        self.count += 1
        return self.folder / f"{self.count}_{name}"

    def call(self, tool, *arguments, **variables):
        command = [BIN / tool, *arguments]
        # An installed CANN would replace the built-in operator stores.
        env = {key: value for key, value in os.environ.items() if not key.startswith("ASCEND_")}
        env |= variables
        return subprocess.run(command, capture_output=True, text=True, errors="replace", env=env)

    def ok(self, tool, *arguments):
        result = self.call(tool, *arguments)
        assert result.returncode == 0, result.stderr
        return result.stdout

    def refused(self, tool, *arguments):
        result = self.call(tool, *arguments)
        assert result.returncode == 1, result.stdout + result.stderr
        return result.stderr

    def save(self, value):
        """Writes a model or an array to a file; a path stays as it is."""
        if isinstance(value, onnx.ModelProto):
            onnx.save(value, path := self.fresh("model.onnx"))
        elif isinstance(value, np.ndarray | np.generic):
            np.save(path := self.fresh("array.npy"), value)
        else:
            path = value
        return path

    def input_flags(self, inputs):
        return [f"--input={self.save(value)}" for value in inputs]

    def compile(self, model, *flags):
        folder = self.fresh("compiled")
        self.ok("tbe-compile", self.save(model), "-o", folder, *flags)
        return folder, json.loads((folder / "report.json").read_text())

    def plan(self, model, *flags):
        return self.compile(model, "--plan-only", *flags)[1]

    def trace(self, model, *flags):
        path = self.fresh("trace.jsonl")
        self.ok("tbe-run", self.save(model), *flags, f"--trace={path}")
        return [json.loads(line) for line in path.read_text().splitlines()]

    def run(self, model, inputs, *flags):
        outputs = self.fresh("outputs")
        trace = self.trace(model, *flags, *self.input_flags(inputs), f"--output-dir={outputs}")
        return Run(load_outputs(outputs), trace)

    def generate(self, model, ids, count, *flags):
        """The tokens, their logits, and the trace."""
        folder = self.fresh("generated")
        flags = [*flags, f"--prompt={self.save(ids)}", f"--generate={count}"]
        trace = self.trace(model, *flags, f"--output-dir={folder}")
        return np.load(folder / "tokens.npy"), np.load(folder / "logits.npy"), trace

    def check(self, model, inputs, setting, *flags):
        run = self.run(model, inputs, *setting.flags, *flags)
        setting.check(run.outputs, reference(model, inputs))
        return run


def load_outputs(folder):
    return [np.load(folder / f"output_{i}.npy") for i in range(len(list(folder.iterdir())))]


def small_l1(tools, size=24576):
    """A chip on which even small images need slices."""
    (path := tools.fresh("chip.ini")).write_text(
        "[version]\nSoC_version=Ascend310P3\nShort_SoC_version=Ascend310P\n"
        f"[SoCInfo]\nai_core_cnt=8\n[AICoreSpec]\nl1_size={size}\nub_size=262144\n"
    )
    return path


def session_of(model):
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 4
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    source = model
    if isinstance(model, onnx.ModelProto):
        # Models that tests build are small, and starting threads would take longer than they do.
        source, options.intra_op_num_threads = model.SerializeToString(), 1
    return onnxruntime.InferenceSession(source, options, enable_fallback=False)


def reference(model, inputs):
    session = session_of(model)
    names = [port.name for port in session.get_inputs()]
    return session.run(None, dict(zip(names, inputs, strict=True)))


class Graph:
    """Builds a small model: `g.Relu(g.conv(g.input(1, 3, 8, 8), 3, 16))`."""

    def __init__(self, opset=17, seed=0):
        self.opset = opset
        self.random = np.random.default_rng(seed)
        self.nodes, self.ports, self.constants, self.inputs = [], [], [], []

    def input(self, *shape, dtype=np.float32, low=-1.0, high=1.0, name=None):
        name = name or f"x{len(self.ports)}"
        self.inputs.append(self.random.uniform(low, high, shape).astype(dtype))
        element = helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
        self.ports.append(helper.make_tensor_value_info(name, element, shape))
        return name

    def constant(self, value, dtype=np.float32):
        name = f"c{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(np.asarray(value, dtype), name))
        return name

    def ints(self, *values):
        return self.constant(values, np.int64)

    def weight(self, *shape, low=-1.0, high=1.0):
        return self.constant(self.random.uniform(low, high, shape))

    def conv(self, x, channels, outputs, size=3, group=1, **attributes):
        bound = (3 / (size * size * channels // group)) ** 0.5
        weight = self.weight(outputs, channels // group, size, size, low=-bound, high=bound)
        if "auto_pad" not in attributes:
            attributes.setdefault("pads", [size // 2] * 4)
        return self.Conv(x, weight, self.weight(outputs), group=group, **attributes)

    def __getattr__(self, op_type):
        def add(*inputs, name=None, **attributes):
            output = f"v{len(self.nodes)}"
            name = name or f"{op_type.lower()}{len(self.nodes)}"
            self.nodes.append(helper.make_node(op_type, inputs, [output], name, **attributes))
            return output

        return add

    def model(self, *outputs):
        results = [helper.make_empty_tensor_value_info(name) for name in outputs]
        graph = helper.make_graph(self.nodes, "test", self.ports, results, self.constants)
        opsets = [helper.make_opsetid("", self.opset)]
        return helper.make_model(graph, opset_imports=opsets, ir_version=9)
