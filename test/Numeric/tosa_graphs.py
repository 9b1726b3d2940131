"""Builds TOSA graphs, and runs them through upstream's lowering to linalg."""

import ctypes
import os
import re
import subprocess
from pathlib import Path

import numpy as np

LLVM = Path(os.environ.get("TBE_LLVM_TOOLS", "/usr/lib/llvm-22/bin"))
DTYPES = {"f16": np.float16, "f32": np.float32, "f64": np.float64, "i1": np.bool_}
DTYPES |= {"i8": np.int8, "i16": np.int16, "i32": np.int32}
TO_LLVM = [
    "func.func(tosa-optional-decompositions,tosa-to-scf,tosa-to-linalg-named,tosa-to-linalg",
    "tosa-to-arith{include-apply-rescale},tosa-to-tensor)",
    "one-shot-bufferize{bufferize-function-boundaries "
    "function-boundary-type-conversion=identity-layout-map}",
    "buffer-results-to-out-params{modify-public-functions}",
    "convert-linalg-to-loops,expand-strided-metadata,lower-affine,convert-scf-to-cf",
    "convert-math-to-llvm,convert-math-to-libm",
    "convert-func-to-llvm{use-bare-ptr-memref-call-conv},convert-to-llvm",
    "reconcile-unrealized-casts",
]


def call(*command, text):
    result = subprocess.run(command, input=text, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    return result.stdout


def tensor(shape, element):
    return f"tensor<{''.join(f'{dim}x' for dim in shape)}{element}>"


def spell(value):
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, list):
        return f"array<i64: {', '.join(map(str, value))}>"
    return f"{value} : i32" if isinstance(value, int) else value


class Tosa:
    """`g.add(x, y)` is a tosa.add. Upstream infers the shapes."""

    def __init__(self, batch=2):
        self.batch, self.random = batch, np.random.default_rng(0)
        self.lines, self.ports, self.inputs, self.types = [], [], [], {}

    def values(self, shape, element, low, high):
        if element.startswith("i") and (low, high) == (-1, 1):
            low, high = (0, 2) if element == "i1" else (-128, 128)
        drawn = self.random.uniform(low, high, shape)
        return (np.floor(drawn) if element.startswith("i") else drawn).astype(DTYPES[element])

    def input(self, *shape, of="f32", low=-1, high=1):
        """A dim of "?" is the batch."""
        name = f"%arg{len(self.ports)}"
        self.types[name] = tensor(shape, of)
        self.ports.append(f"{name}: {self.types[name]}")
        sizes = [self.batch if dim == "?" else dim for dim in shape]
        self.inputs.append(self.values(sizes, of, low, high))
        return name

    def define(self, op, operands, attributes, result):
        name = f"%v{len(self.lines)}"
        types = ", ".join(self.types[operand] for operand in operands)
        listed = ", ".join(f"{key} = {spell(value)}" for key, value in attributes.items())
        self.lines.append(
            f'{name} = "tosa.{op}"({", ".join(operands)}) {{{listed}}} : ({types}) -> {result}'
        )
        self.types[name] = result
        return name

    def constant(self, value, of="f32", rank=1):
        array = np.array(value, DTYPES[of], ndmin=rank)
        result = tensor(array.shape, of)
        return self.define(
            "const", [], {"values": f'dense<"0x{array.tobytes().hex()}"> : {result}'}, result
        )

    def weight(self, *shape, of="f32", low=-1, high=1):
        return self.constant(self.values(shape, of, low, high), of)

    def shape(self, *dims):
        values = f"dense<{list(dims)}> : tensor<{len(dims)}xindex>"
        return self.define("const_shape", [], {"values": values}, f"!tosa.shape<{len(dims)}>")

    def element(self, value):
        return re.split("[x<]", self.types[value])[-1][:-1]

    def __getattr__(self, op):
        def add(*operands, to=None, **attributes):
            return self.define(
                op, operands, attributes, f"tensor<*x{to or self.element(operands[0])}>"
            )

        return add

    def times(self, a, b, shift=0, **more):
        return self.mul(a, b, self.constant(shift, "i8"), **more)

    def permute(self, x, *order):
        return self.transpose(x, perms=f"array<i32: {', '.join(map(str, order))}>")

    def weighted(self, op, x, weight, *bias, zeros=(0, 0), **attributes):
        """A convolution or a product, with its zero points."""
        element = self.element(x)
        total = "i32" if element == "i8" else element
        if op != "matmul":
            attributes["acc_type"] = "i32" if element == "i8" else "f32"
        points = [self.constant(zero, element) for zero in zeros]
        return getattr(self, op)(x, weight, *bias, *points, to=total, **attributes)

    def text(self, *outputs):
        """A first graph only uses the outputs, to learn their types."""
        start = f"func.func @main({', '.join(self.ports)})"
        uses = [f'"test.use"({output}) : ({self.types[output]}) -> ()' for output in outputs]
        loose = "\n".join([start + " {", *self.lines, *uses, "return", "}"])
        flags = "--allow-unregistered-dialect", "--tosa-infer-shapes"
        lines = call(LLVM / "mlir-opt", *flags, text=loose).splitlines()
        casts = re.findall(r"(%\w+) = tensor.cast (%\w+) : (\S+)", "\n".join(lines))
        sources = {name: (source, shaped) for name, source, shaped in casts}
        used = re.findall(r'"test.use"\((%\w+)\)', "\n".join(lines))
        names, types = (", ".join(x) for x in zip(*(sources[name] for name in used), strict=True))
        body = [line for line in lines if "tosa." in line]
        return "\n".join([f"{start} -> ({types}) {{", *body, f"return {names} : {types}", "}"])


def upstream(text, inputs, library):
    """The results of a graph of static shapes, on this CPU."""
    results = re.search(r"\) -> (.*) \{", text)[1]
    outputs = [
        np.zeros([*map(int, dims.split("x")[:-1])], DTYPES[element])
        for dims, element in re.findall(r"tensor<([\dx]*)(\w+)>", results)
    ]
    pipeline = f"--pass-pipeline=builtin.module({','.join(TO_LLVM)})"
    lowered = call(LLVM / "mlir-opt", pipeline, text=text.replace("@main", "@graph"))
    code = call(LLVM / "mlir-translate", "--mlir-to-llvmir", text=lowered)
    runtime = LLVM.parent / "lib"
    flags = ["-w", "-shared", "-fPIC", "-o", library, f"-L{runtime}", f"-Wl,-rpath,{runtime}"]
    call(LLVM / "clang", "-xir", "-", *flags, "-lmlir_c_runner_utils", "-lm", text=code)
    arrays = [x.copy() for x in inputs] + outputs
    ctypes.CDLL(library).graph(*(ctypes.c_void_p(x.ctypes.data) for x in arrays))
    return outputs
