"""Faults planted in a correct program must not get past the host device."""

import re

import pytest
from harness import FP16, Graph, load_outputs, reference

# Both formats take the same bytes here, so that only the numbers can tell them apart.
SHAPE = (1, 16, 4, 4)
PIPELINE = "--tbe-pipeline=soc-version=Ascend310P3 backend=ge to-llvm=false"


@pytest.fixture
def program(tools):
    g = Graph()
    first = g.conv(g.input(*SHAPE), 16, 16, name="first")
    side = g.MaxPool(first, kernel_shape=[3, 3], pads=[1] * 4, name="side")
    model = g.model(g.Sub(g.conv(side, 16, 16, name="second"), first))
    imported = tools.fresh("graph.mlir")
    tools.ok("tbe-translate", "--import-onnx", tools.save(model), "-o", imported)

    def run(plant):
        """What goes wrong once `plant` has edited the launches, if anything."""
        path, outputs = tools.fresh("planted.mlir"), tools.fresh("outputs")
        path.write_text(plant(tools.ok("tbe-opt", imported, "--mlir-print-local-scope", PIPELINE)))
        flags = [*tools.input_flags(g.inputs), f"--output-dir={outputs}"]
        result = tools.call("tbe-run", path, *flags)
        if result.returncode != 0:
            return result.stderr
        error = FP16.error(load_outputs(outputs)[0], reference(model, g.inputs)[0])
        return "" if error < 1 else "wrong numbers"

    return run


def edit_line(operator, edit):
    def plant(text):
        line = [line for line in text.splitlines() if f'tbe.launch "{operator}"' in line][0]
        assert edit(line) != line
        return text.replace(line, edit(line))

    return plant


def addresses(line):
    return re.findall(r"%arena\[\d+\]", line)


def test_the_unchanged_program_is_right(program):
    assert program(lambda text: text) == ""


def test_wrong_storage_shape(program):
    def widen(line):
        return line.replace('name = "x"', 'name = "x", irregular_storage = [1, 1, 2, 8, 16]', 1)

    message = program(edit_line("Conv2D", widen))
    assert "the storage shape is 1x1x2x8x16, but 1x16x4x4 as NC1HWC0 is 1x1x4x4x16" in message


def test_skipped_conversion(program):
    def copy_instead(line):
        line = line.replace('"TransData"', '"TensorMove"').replace(
            "NCHW as NC1HWC0, c0 = 16", "NCHW"
        )
        return re.sub(r" attrs\(.*\)", "", line)

    assert program(edit_line("TransData", copy_instead)) == "wrong numbers"


def test_dropped_launch_leaves_poison(program):
    assert program(edit_line("TransData", lambda line: "")).startswith("error: float16 overflow")


def test_overlapping_live_buffers(program):
    def plant(text):
        # The second convolution overwrites the first one's result, which Sub still needs.
        first, second = [line for line in text.splitlines() if 'tbe.launch "Conv2D"' in line]
        (sub,) = [line for line in text.splitlines() if 'tbe.launch "Sub"' in line]
        victim, own = addresses(first)[-1], addresses(second)[-1]
        return text.replace(second, second.replace(own, victim)).replace(
            sub, sub.replace(own, victim, 1)
        )

    assert program(plant) == "wrong numbers"


def test_output_over_an_input(program):
    def in_place(line):
        return line.replace(addresses(line)[1], addresses(line)[0])

    assert "an output overlaps an input" in program(edit_line("MaxPoolV3", in_place))
