"""Runs random graphs in several settings, and shrinks each failure to a small test."""

import argparse
import re
import sys
import tempfile
from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import onnx
from harness import Tools, load_outputs, small_l1
from onnx_oracle import make_model
from random_extremes import ExtremeGraph
from random_graphs import RandomGraph

CHIPS = ["Ascend310P3", "Ascend910B2", "Ascend310B4", "Ascend910A", "Ascend310"]
CHIPS += ["Ascend310P3", "Ascend910B2"]
GENERATING = ["Ascend310B4", "Ascend310P3", "Ascend910B2"] * 2 + ["Ascend910A"]
GENERATED = "--launch-route=generated"
BACKENDS = [("Ascend910B2", "aclnn"), ("Ascend950PR_9599", "aclnn"), ("Ascend910B2", "ge")]
FLOAT16_MODES = ["force_fp16", "force_fp16", "force_fp16", "allow_mix_precision"]
FLOAT16_MODES += ["allow_fp32_to_fp16", "force_fp32"]
FLOAT32 = "--precision-mode=must_keep_origin_dtype"
SMALL_L1 = "--platform-config=small_l1.ini"
# aclnn alone does not have every operator in every type.
LACKING = re.compile(r"error: .*(aclnn has no function|lacks aclnn|aclnn\w+ (takes|has|needs))")
TEST = '''"""{fault}

{listing}
"""

from pathlib import Path

from harness import Tools
from miscompiles import find_fault


def test_seed_{seed}(tmp_path):
    flags = {flags}
    assert find_fault(Tools(tmp_path), Path(__file__).parent, flags) is None
'''


def settings(graph):
    """Three lists of flags with a chip and a strategy each, and one with a back end."""
    chips = graph.random.permutation(list(dict.fromkeys(graph.random.permutation(CHIPS)))[:3])
    strategies = graph.random.permutation(["optimal", "ge", graph.pick("optimal", "origin")])
    for index, (chip, strategy) in enumerate(zip(chips, strategies, strict=True)):
        mode = FLOAT32 if index == 2 else f"--precision-mode={graph.pick(*FLOAT16_MODES)}"
        flags = [f"--soc-version={chip}", mode, f"--format-strategy={strategy}"]
        if index == 0 and graph.theme in ("cnn", "image") and graph.chance(0.7):
            flags[0:1] = [SMALL_L1, "--buffer-optimize=l1_optimize"]
        elif graph.chance(0.3):
            flags.append("--buffer-optimize=l1_optimize")
        if graph.chance(0.3):
            flags.append("--launch-route=single-op")
        yield flags
    chip, backend = graph.pick(*BACKENDS)
    mode = graph.pick(FLOAT32, "--precision-mode=force_fp16")
    yield [f"--soc-version={chip}", f"--backend={backend}", mode]


def find_fault(tools, folder, flags):
    """Runs a case that `Case.save` wrote. Gives what is wrong, as "kind: details", or None."""
    data, outputs = np.load(folder / "expected.npz"), tools.fresh("outputs")
    flags = [f"--platform-config={small_l1(tools)}" if f == SMALL_L1 else f for f in flags]
    flags += [f"--input={path}" for path in sorted(folder.glob("input_*.npy"))]
    result = tools.call("tbe-run", folder / "model.onnx", *flags, f"--output-dir={outputs}")
    if result.returncode == 1 and re.search("float16 (over|under)flow at '", result.stderr):
        return "overflow: " + result.stderr.split("error: ", 1)[-1].splitlines()[0]
    if result.returncode == 1 and "--backend=aclnn" in flags and LACKING.search(result.stderr):
        return None
    if result.returncode == 1:
        return "refused: " + result.stderr.split("error: ", 1)[-1].splitlines()[0]
    if result.returncode != 0:
        return f"crashed: exit {result.returncode}"
    actuals = load_outputs(outputs)
    if len(actuals) != len(data) // 2:
        return f"wrong count: {len(actuals)} outputs"
    for index, actual in enumerate(actuals):
        expected, tolerance = data[f"value_{index}"], data[f"tolerance_{index}"]
        if (actual.dtype, actual.shape) != (expected.dtype, expected.shape):
            types = [f"{array.dtype}{list(array.shape)}" for array in (actual, expected)]
            return f"wrong type: output {index} is {types[0]}, not {types[1]}"
        right = actual == expected
        if expected.dtype.kind == "f":
            right |= np.abs(actual.astype(np.float64) - expected) <= tolerance
        if not right.all():
            at = tuple(np.argwhere(~right)[0].tolist())
            return (
                f"wrong values: {(~right).sum()} of {right.size} in output {index}, as "
                f"{actual[at]} at {at} for {expected[at]} +- {tolerance[at]:.2g}"
            )
    return None


def kind_of(fault):
    """The same for a fault however small its graph gets."""
    if fault and fault.startswith("refused"):
        return " ".join(re.findall(r"\b[A-Za-z]{3,}\b", re.sub("'.*?'", "", fault))[:6])
    return fault and fault.split(":")[0]


@dataclass(frozen=True)
class Case:
    """The part of a graph that computes `outputs` from its inputs and from `cuts`."""

    graph: RandomGraph
    run: int
    flags: list
    outputs: list
    cuts: frozenset = frozenset()
    dynamic: bool = True

    def parts(self):
        wanted, nodes = dict.fromkeys(self.outputs), []
        for node in reversed(self.graph.nodes):
            if node not in self.cuts and any(y in wanted for y in node.outputs):
                nodes.insert(0, node)
                wanted |= dict.fromkeys(node.inputs)
        made = {y for node in nodes for y in node.outputs}
        return nodes, sorted((x for x in wanted if x not in made), key=lambda x: x.name)

    def save(self, folder):
        """Gives the flags to run it with."""
        folder.mkdir(parents=True, exist_ok=True)
        nodes, inputs = self.parts()
        if not self.dynamic:
            inputs = [replace(x, dims=x.values[self.run].shape) for x in inputs]
        model = make_model(self.graph.opset, nodes, inputs, [y.name for y in self.outputs])
        onnx.save(model, folder / "model.onnx")
        for index, x in enumerate(inputs):
            np.save(folder / f"input_{index:02}.npy", x.values[self.run])
        tensors = [*self.graph.inputs, *(y for node in self.graph.nodes for y in node.outputs)]
        share = (
            1 / 64 if FLOAT32 in self.flags and all(x.dtype != np.float16 for x in tensors) else 1
        )
        expected = {}
        for index, y in enumerate(self.outputs):
            expected[f"value_{index}"] = y.values[self.run]
            expected[f"tolerance_{index}"] = share * y.tolerance(self.run)
        np.savez(folder / "expected.npz", **expected)
        shapes = [
            f"{x.name}:"
            + ",".join(str(self.graph.ranges.get(d, -1 if d is None else d)) for d in x.dims)
            for x in inputs
            if not all(isinstance(dim, int) for dim in x.dims)
        ]
        return self.flags + ([f"--input-shape={';'.join(shapes)}"] if shapes else [])

    def fault(self, tools):
        folder = tools.fresh("case")
        return find_fault(tools, folder, self.save(folder))

    def smaller(self):
        nodes, _ = self.parts()
        for y in (y for node in nodes for y in node.outputs if [y] != self.outputs):
            yield replace(self, outputs=[y])
        for y in self.outputs if len(self.outputs) > 2 else ():
            yield replace(self, outputs=[other for other in self.outputs if other is not y])
        for node in reversed(nodes):
            if not any(y in self.outputs for y in node.outputs):
                yield replace(self, cuts=self.cuts | {node})
        if self.dynamic and self.graph.ranges:
            yield replace(self, dynamic=False)
        for flag in self.flags:
            yield replace(self, flags=[other for other in self.flags if other != flag])

    def size(self):
        return len(self.parts()[0]), len(self.outputs), self.dynamic, len(self.flags)

    def shrink(self, tools):
        """Ends the graph earlier, starts it later, and drops flags, while the fault stays."""
        case, kind = self, kind_of(self.fault(tools))
        while True:
            candidates = (other for other in case.smaller() if other.size() < case.size())
            found = next((c for c in candidates if kind_of(c.fault(tools)) == kind), None)
            if found is None:
                return case
            case = found

    def write_test(self, tools, folder, seed):
        flags, (nodes, inputs) = self.save(folder), self.parts()
        lines = [f"opset {self.graph.opset}"]
        lines += [f"{x.name}: {x.dtype}{list(x.values[self.run].shape)}" for x in inputs]
        for node in nodes:
            for constant in node.constants:
                value = onnx.numpy_helper.to_array(constant)
                shown = f" = {value.tolist()}" if value.size <= 10 else ""
                lines.append(f"{constant.name}: {value.dtype}{list(value.shape)}{shown}")
            lines.append(onnx.printer.to_text(node.proto).strip())
        text = TEST.format(
            fault=self.fault(tools), listing="\n".join(lines), seed=seed, flags=flags
        )
        (path := folder / f"test_seed_{seed}.py").write_text(text)
        return path


def cases(seed):
    graph = RandomGraph(seed)
    for index, flags in enumerate(settings(graph)):
        yield Case(graph, (seed + index) % graph.runs, flags, graph.outputs)


def default_case(seed):
    """A graph with extreme values, or with the same steps on ordinary ones, and no mode."""
    graph = ExtremeGraph(seed)
    flags = [f"--soc-version={graph.pick(*CHIPS, 'Ascend310P3', 'Ascend310B4', 'Ascend310B4')}"]
    if graph.chance(0.2):
        flags.append("--launch-route=single-op")
    elif seed % 3 == 0:
        flags.append(GENERATED)
    return Case(graph, seed % graph.runs, flags, graph.outputs)


def generated_cases(seed):
    """A graph on two chips, with the source of its generated kernels."""
    graph = RandomGraph(seed)
    for index, chip in enumerate(graph.random.permutation(GENERATING)[:2]):
        mode = FLOAT32 if graph.chance(0.4) else f"--precision-mode={graph.pick(*FLOAT16_MODES)}"
        flags = [f"--soc-version={chip}", mode, GENERATED]
        yield Case(graph, (seed + index) % graph.runs, flags, graph.outputs)


def first_failure(tools, seed, draw=cases):
    """Gives a case of this seed and its fault, or None."""
    return next(((case, fault) for case in draw(seed) if (fault := case.fault(tools))), None)


def default_failure(tools, seed, counts):
    """The same under `auto`, where an overflow is no fault. `counts` gets it, by kind of values."""
    case = default_case(seed)
    fault = case.fault(tools)
    values = "ordinary" if case.graph.is_ordinary else "extreme"
    counts[values] += 1
    if kind_of(fault) == "overflow":
        counts[values, "overflow"] += 1
        return None
    return fault and (case, fault)


def seeds(text):
    first, _, end = text.partition(":")
    return range(int(first), int(end or int(first) + 1))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("seeds", nargs="+", type=seeds, help="a seed, or FIRST:END without END")
    parser.add_argument("--shrink", type=Path, metavar="DIR", help="write small tests to DIR")
    parser.add_argument("--auto", action="store_true", help="default flags, and extreme values")
    parser.add_argument("--generated", action="store_true", help="run the kernels' source")
    arguments, counts = parser.parse_args(), Counter()
    chosen, count = [seed for some in arguments.seeds for seed in some], 0
    for done, seed in enumerate(chosen, 1):
        with tempfile.TemporaryDirectory() as scratch:
            tools = Tools(Path(scratch))
            failure = (
                default_failure(tools, seed, counts)
                if arguments.auto
                else first_failure(tools, seed, generated_cases if arguments.generated else cases)
            )
            if failure:
                count += 1
                case, fault = failure
                print(f"seed {seed}: {fault}", flush=True)
                if arguments.shrink:
                    folder = arguments.shrink / f"seed_{seed}"
                    print(f"  {case.shrink(tools).write_test(tools, folder, seed)}", flush=True)
        if done % 100 == 0 or done == len(chosen):
            print(f"{count} of {done} graphs failed, up to seed {seed}", flush=True)
    for values in ("ordinary", "extreme") if arguments.auto else ():
        print(f"{counts[values, 'overflow']} of {counts[values]} on {values} values overflowed")
    return int(count > 0)


if __name__ == "__main__":
    sys.exit(main())
