"""Random graphs of vector operators, on ragged tensors that take many tiles and cores."""

import argparse
import re
import sys
import tempfile
from pathlib import Path

import numpy as np
from harness import Graph, Tools, load_outputs, reference
from miscompiles import GENERATED, GENERATING, seeds
from onnx import TensorProto

UNARY = ["Relu", "Sigmoid", "Tanh", "Erf", "Abs", "Neg", "Softplus", "Elu", "HardSwish", "Mish"]
SIZES = [1, 1, 2, 3, 5, 7, 8, 13, 16, 17, 31, 32, 33, 48, 65, 100, 129, 257, 1000, 2049, 9001]
MOST_ELEMENTS = 150_000


class VectorGraph(Graph):
    """Every value stays near 1 in size, so one tolerance serves all outputs."""

    def __init__(self, seed):
        super().__init__(opset=18)
        self.random, self.seed = np.random.default_rng(seed), seed
        self.has_generated = False
        is_image = self.chance(0.3)
        shape = self.draw_shape(4 if is_image else self.pick([1, 2, 2, 3, 3, 4]), is_image)
        x = self.input(*shape)
        self.is_ranged = self.chance(0.3)
        # The axis that is dynamic, until a step needs its size.
        self.axis = self.pick([0, 2, 3] if is_image else range(len(shape)))
        self.ranged_shape = list(shape)
        self.open = {x: self.axis if self.is_ranged else None}
        values = [(self.convolve(x, shape) if is_image else x, shape)]
        for _ in range(self.random.integers(2, 7)):
            x, shape = values[-1] if self.chance(0.7) else self.pick(values)
            y, made = self.pick(self.steps())(x, shape) or self.unary(x, shape)
            self.open.setdefault(y, self.open[x])
            values.append((y, made))
        x, shape = values[-1]
        if len(shape) == 4 and shape[1] < 200 and self.open[x] != 1 and self.chance(0.5):
            x = self.convolve(x, shape)
        self.outputs = list(dict.fromkeys([x, self.pick(values[1:])[0]][: self.pick([1, 2])]))

    def flags(self):
        if not self.is_ranged:
            return []
        dims = [str(size) for size in self.ranged_shape]
        size = self.ranged_shape[self.axis]
        dims[self.axis] = [f"1~{size + 1}", f"{size}~{3 * size}", "-1"][self.seed % 3]
        return [f"--input-shape=x0:{','.join(dims)}"]

    def build(self):
        model = self.model(*self.outputs)
        if self.is_ranged:
            model.graph.input[0].type.tensor_type.shape.dim[self.axis].dim_param = "n"
        return model

    def find_fault(self, tools):
        """Runs the source of its kernels on one chip."""
        model, outputs, narrows = self.build(), tools.fresh("outputs"), self.seed % 5 < 2
        flags = [f"--soc-version={GENERATING[self.seed % len(GENERATING)]}", *self.flags()]
        flags += [GENERATED, *(["--precision-mode=force_fp16"] if narrows else [])]
        flags += [*tools.input_flags(self.inputs), f"--output-dir={outputs}"]
        flags.append(f"--trace={(trace := tools.fresh('trace'))}")
        if (result := tools.call("tbe-run", tools.save(model), *flags)).returncode != 0:
            return result.stderr
        if counted := re.search(r"in Ascend C \((\d+) launches", result.stdout):
            self.has_generated = True
            # A false overflow repeats the run member by member, which would hide all else.
            if len(trace.read_text().splitlines()) != int(counted[1]):
                return "the trace has another length than the plan"
        rounds = narrows or any(node.op_type in ("Conv", "Cast") for node in self.nodes)
        pairs = zip(load_outputs(outputs), reference(model, self.inputs), strict=True)
        error = np.max([np.abs(a - b).max() / max(1, np.abs(b).max()) for a, b in pairs])
        return None if error < (0.02 if rounds else 1e-4) else f"off by {error:.2g}"

    def chance(self, share):
        return self.random.random() < share

    def pick(self, choices):
        return choices[self.random.integers(len(choices))]

    def draw_shape(self, rank, is_image):
        while True:
            shape = [self.pick(SIZES) for _ in range(rank)]
            if 8 < np.prod(shape) < MOST_ELEMENTS and not (is_image and max(shape) > 130):
                return shape

    def fixed_axis(self, x, shape):
        axes = [axis for axis in range(len(shape)) if axis != self.open[x]]
        return self.pick(axes) if axes else None

    def convolve(self, x, shape):
        self.open[y := self.conv(x, shape[1], shape[1], size=1)] = self.open[x]
        return y

    def steps(self):
        moves = [self.transpose, self.slice, self.concat, self.pad, self.reshape]
        reductions = [self.centre, self.reduce, self.softmax, self.norm]
        return [self.unary, self.binary, self.binary, self.choose, self.narrow, *moves, *reductions]

    def unary(self, x, shape):
        return getattr(self, self.pick(UNARY))(x), shape

    def operand(self, x, shape):
        own = [1 if i == self.open[x] or self.chance(0.4) else n for i, n in enumerate(shape)]
        return self.pick([self.input, self.weight])(*own)

    def binary(self, x, shape):
        op = getattr(self, self.pick(["Add", "Sub", "Mul", "Max", "Min"]))
        return op(x, self.operand(x, shape)), shape

    def choose(self, x, shape):
        mask = self.Greater(self.operand(x, shape), self.constant(0))
        return self.Where(mask, x, self.operand(x, shape)), shape

    def narrow(self, x, shape):
        return self.Cast(self.Cast(x, to=TensorProto.FLOAT16), to=TensorProto.FLOAT), shape

    def transpose(self, x, shape):
        order = self.random.permutation(len(shape)).tolist()
        y = self.Transpose(x, perm=order)
        self.open[y] = None if self.open[x] is None else order.index(self.open[x])
        return y, [shape[axis] for axis in order]

    def resized(self, shape, axis, size):
        return [size if i == axis else n for i, n in enumerate(shape)]

    def slice(self, x, shape):
        if (axis := self.fixed_axis(x, shape)) is None:
            return None
        start, step = int(self.random.integers(shape[axis] // 2 + 1)), self.pick([1, 1, 2, 3])
        end = int(self.random.integers(start, shape[axis])) + 1
        y = self.Slice(x, self.ints(start), self.ints(end), self.ints(axis), self.ints(step))
        return y, self.resized(shape, axis, len(range(start, end, step)))

    def concat(self, x, shape):
        axis = self.pick(range(len(shape)))
        y = self.Concat(x, self.unary(x, shape)[0], axis=axis)
        return y, self.resized(shape, axis, 2 * shape[axis])

    def pad(self, x, shape):
        axis, low, high = self.pick(range(len(shape))), self.pick([0, 1, 16]), self.pick([1, 40])
        if np.prod(made := self.resized(shape, axis, shape[axis] + low + high)) > MOST_ELEMENTS:
            return None
        return self.Pad(x, self.ints(low, high), self.constant(0.5), self.ints(axis)), made

    def reshape(self, x, shape):
        if self.open[x] is not None:
            return None
        made = self.random.permutation(shape).tolist()
        if self.chance(0.6):
            cut = self.pick(range(len(shape)))
            made = [*shape[:cut], int(np.prod(shape[cut : cut + 2])), *shape[cut + 2 :]]
        return self.Reshape(x, self.ints(*made)), made

    def reduce(self, x, shape):
        axes = sorted({self.pick(range(len(shape))) for _ in range(self.pick([1, 1, 2]))})
        op = getattr(self, self.pick(["ReduceMean", "ReduceMax", "ReduceMin"]))
        y = op(x, self.ints(*axes))
        self.open[y] = None if self.open[x] in axes else self.open[x]
        return y, [1 if i in axes else n for i, n in enumerate(shape)]

    def centre(self, x, shape):
        return self.Sub(x, self.reduce(x, shape)[0]), shape

    def softmax(self, x, shape):
        axis = self.pick(range(len(shape)))
        return self.Mul(self.Softmax(self.Tanh(x), axis=axis), self.constant(shape[axis])), shape

    def norm(self, x, shape):
        if self.open[x] == len(shape) - 1:
            return None
        scale, shift = self.weight(shape[-1]), self.weight(shape[-1])
        return self.LayerNormalization(x, scale, shift, epsilon=0.25), shape


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("seeds", type=seeds, help="a seed, or FIRST:END without END")
    chosen, failed, generated = parser.parse_args().seeds, 0, 0
    for seed in chosen:
        with tempfile.TemporaryDirectory() as scratch:
            if fault := (graph := VectorGraph(seed)).find_fault(Tools(Path(scratch))):
                print(f"seed {seed}: {fault.strip()}", flush=True)
        failed, generated = failed + bool(fault), generated + graph.has_generated
    print(f"{failed} of {len(chosen)} graphs failed; {generated} had generated kernels")
    return int(failed > 0)


if __name__ == "__main__":
    sys.exit(main())
