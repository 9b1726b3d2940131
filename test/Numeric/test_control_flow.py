"""Models that the host runs in segments. Each is compiled first, so no input is a constant."""

import numpy as np
import onnx.parser
import pytest
from harness import DEFAULTS, FP16, FP32, Graph, Setting, reference
from onnx import numpy_helper
from random_programs import RandomProgram
from test_sequence_models import GATES, layer

CHIPS = DEFAULTS[1:]


def parse(text):
    return onnx.parser.parse_model(f'<ir_version: 9, opset_import: ["" : 17]> {text}')


def noise(*shape):
    return np.random.default_rng(sum(shape)).uniform(-1, 1, shape).astype(np.float32)


def check(tools, model, setting, cases, *flags):
    """Gives the report's summary, and the runs."""
    folder, report = tools.compile(model, *setting.flags, *flags)
    runs = []
    for case in cases:
        inputs = list(map(np.asarray, case))
        runs.append(tools.run(folder, inputs))
        setting.check(runs[-1].outputs, reference(model, inputs))
    return report["summary"], runs


def failure(tools, model, *inputs):
    folder, _ = tools.compile(model)
    return tools.refused("tbe-run", folder, *tools.input_flags(map(np.asarray, inputs)))


def samples(tools, *inputs):
    return [f"--calibration-input={tools.save(np.asarray(x))}" for x in inputs]


def steps_of(tools, model):
    return tools.ok("tbe-translate", "--import-onnx", tools.save(model))


def check_program(tools, seed):
    program = RandomProgram(seed)
    folder, _ = tools.compile(program.model, *DEFAULTS[seed % 3].flags, *program.shapes)
    for x in program.inputs:
        (y,), (expected,) = tools.run(folder, [x]).outputs, reference(program.model, [x])
        assert y.shape == expected.shape and y.tolist() == expected.tolist()


@pytest.mark.parametrize("seed", range(15))
def test_random_program(tools, seed):
    check_program(tools, seed)


BRANCH = """net (float[n, 4] x, int64 at) => (float[a, b] y) <int64 zero = {{0}}> {{
  rows = Size (x)
  c = Less ({}, zero)
  y = If (c) <then_branch = a () => (float[a, b] r) {{ r = Transpose (x) }},
              else_branch = b () => (float[a, b] r) <int64[1] axis = {{0}}> {{
                places = Unsqueeze (at, axis)
                r = Gather (x, places)
              }}>
}}"""


def test_only_the_arm_that_is_taken_runs(tools):
    """The other would read outside its input."""
    _, runs = check(tools, parse(BRANCH.format("at")), FP32, [(noise(3, 4), -9), (noise(3, 4), 2)])
    assert [len(run.operators("Transpose")) for run in runs] == [1, 0]


def test_a_condition_on_dims_is_not_read_back(tools):
    model = parse(BRANCH.replace("{{0}}", "{{9}}", 1).format("rows"))
    check(tools, model, FP32, [(noise(2, 4), 0), (noise(3, 4), 0)])
    assert "tbe.if" in (steps := steps_of(tools, model)) and "tbe.read_dims" not in steps
    assert "tbe.read_dims" in steps_of(tools, parse(BRANCH.format("at")))


COLLECT = """net (float[n, 3] x) => (float[a, b] y, int64 length)
    <int64 zero = {{0}}, bool go = {{1}}> {{
  shape = Shape (x)
  count = Gather (shape, zero)
  none = SequenceEmpty ()
  rows = SplitToSequence (x)
  all = Loop (count, go, none) <body = body (int64 i, bool c, seq(float[a, b]) some)
      => (bool more, seq(float[a, b]) next) {{
    more = Identity (c)
    row = SequenceAt ({}, i)
    changed = Tanh (row)
    next = SequenceInsert (some, changed)
  }}>
  y = ConcatFromSequence <axis = 1> (all)
  length = SequenceLength (all)
}}"""


@pytest.mark.parametrize(("shapes", "sizes"), [("x:-1,3", [1, 70]), ("x:40,3", [40])])
def test_a_loop_collects_a_sequence(tools, shapes, sizes):
    cases = [[noise(rows, 3)] for rows in sizes]
    summary, _ = check(tools, parse(COLLECT.format("rows")), FP32, cases, f"--input-shape={shapes}")
    assert (summary["segments"] == 0) == (shapes == "x:40,3")


def test_a_sequence_that_grows_at_run_time_cannot_be_read_inside(tools):
    path = tools.save(parse(COLLECT.format("some")))
    assert "can only add to the end" in tools.refused("tbe-translate", "--import-onnx", path)


def test_sequences_are_edited_while_importing(tools):
    model = parse("""net (float[5, 2] x) => (float[a, b] y, float[a, b] z)
        <int64 two = {2}, int64 first = {0}, int64 last = {-1}> {
      parts = SplitToSequence (x, two)
      z = SequenceAt (parts, last)
      fewer = SequenceErase (parts, first)
      more = SequenceInsert (fewer, x, last)
      y = ConcatFromSequence <axis = 0> (more)
    }""")
    assert check(tools, model, FP32, [[noise(5, 2)]])[0]["segments"] == 0


def test_a_loop_that_does_not_end_fails(tools):
    model = parse("""net (float x, int64 count) => (float y) {
      y = Loop (count, "", x) <body = body (int64 i, bool c, float v) => (bool more, float next) {
        more = Identity (c)
        next = Neg (v)
      }>
    }""")
    assert "limit 100000" in (steps := steps_of(tools, model))
    (path := tools.fresh("short.mlir")).write_text(steps.replace("limit 100000", "limit 5"))
    assert tools.run(path, [np.float32(2), np.int64(5)]).outputs[0] == -2
    assert "the loop passes the limit of 5 steps" in failure(tools, path, np.float32(2), 6)


@pytest.mark.parametrize(("op_type", "setting"), list(zip(GATES, DEFAULTS, strict=True)), ids=str)
def test_a_recurrent_layer_takes_any_number_of_steps(tools, op_type, setting):
    g = Graph()
    x, lengths = g.input(1, 2, 5), g.input(2, dtype=np.int32)
    g.ports[0].type.tensor_type.shape.dim[0].dim_param = "steps"
    model = g.model(*layer(g, op_type, x, 5, "bidirectional", [lengths] * (op_type != "RNN")))
    cases = [(noise(steps, 2, 5), np.int32([steps, steps // 2])) for steps in (1, 23)]
    _, runs = check(tools, model, setting, cases)
    assert len(runs[1].trace) > 5 * len(runs[0].trace)
    assert "tbe.read_dims" not in steps_of(tools, model)


@pytest.mark.parametrize("setting", CHIPS, ids=str)
@pytest.mark.parametrize(("images", "classes", "centres"), [(1, 1, 0), (2, 3, 1)])
def test_boxes_are_suppressed(tools, setting, images, classes, centres):
    g = Graph()
    boxes, scores = g.input(images, 40, 4, low=0, high=9), g.input(images, classes, 40)
    most, least = g.input(1, dtype=np.int64), g.input(1)
    found = g.NonMaxSuppression(
        boxes, scores, most, g.constant([0.3]), least, center_point_box=centres
    )
    model = g.model(found, g.GatherND(scores, found))
    limits = [(2**63 - 1, -0.5), (3, 0), (0, 0), (9, 2)]
    cases = [(*g.inputs[:2], [count], np.float32([score])) for count, score in limits]
    _, runs = check(tools, model, setting, cases)
    assert [len(run.outputs[0]) for run in runs][1:] == [3 * images * classes, 0, 0]


@pytest.mark.parametrize("setting", CHIPS, ids=str)
def test_selections_of_all_some_and_none(tools, setting):
    model = parse("""net (int64[n, 3, 4] x) => (int64[a, b] places, int64[a] kept, int64[a] values,
        int64[a] firsts, int64[a] inverse, int64[a] counts) <int64[1] flat = {-1}> {
      places = NonZero (x)
      row = Reshape (x, flat)
      mask = Cast <to = 9> (row)
      kept = Compress (x, mask)
      values, firsts, inverse, counts = Unique <sorted = 0> (x)
    }""")
    some = (3 * noise(2, 3, 4)).astype(np.int64)
    check(tools, model, setting, [[some], [some * 0], [some + 9], [some[:0]]])


def test_a_shape_from_data_may_copy_and_infer_dims(tools):
    model = parse(
        "net (float[2, 3, 4] x, int64[3] to) => (float[a, b, c] y) { y = Reshape (x, to) }"
    )
    check(tools, model, FP32, [(noise(2, 3, 4), to) for to in ([0, -1, 2], [4, 0, 2], [-1, 1, 1])])
    assert "at 'y': tbe.reshape cannot take" in failure(tools, model, noise(2, 3, 4), [5, 1, 1])


def test_a_size_outside_its_bound_fails(tools):
    model = parse("net (float[5] x, int64[1] k) => (float[a] y) { y, at = TopK (x, k) }")
    for k in (-1, 6):
        message = f"at 'y': the data gives a size of {k}, which is not from 0 to 5"
        assert message in failure(tools, model, noise(5), [k])


def test_a_range_of_floats_from_data(tools):
    model = parse("net (float a, float b, float step) => (float[n] y) { y = Range (a, b, step) }")
    check(tools, model, FP32, map(np.float32, [[1, 3, 0.25], [2, -3, -1.5], [2, 1, 1]]))


def test_an_overflow_of_a_carried_value_names_the_loop(tools):
    model = parse("""net (float[16, 16] x, int64 count) => (float[16, 16] y) {
      y = Loop (count, "", x) <body = body (int64 i, bool c, float[16, 16] v)
          => (bool more, float[16, 16] next) {
        more = Identity (c)
        next = MatMul (v, x)
      }>
    }""")
    x = np.full((16, 16), 4, np.float32)
    check(tools, model, CHIPS[0], [(x, 2)])
    folder, _ = tools.compile(model, *CHIPS[0].flags)
    message = tools.refused("tbe-run", folder, *tools.input_flags([x, np.int64(5)]))
    assert "float16 overflow at 'y'; to mend it, compile with these inputs as --calib" in message
    check(tools, model, CHIPS[0], [(x, 5)], *samples(tools, x, 5))


def with_weights(text, **shapes):
    model = parse(text)
    for name, shape in shapes.items():
        gain = np.float32(3 / np.prod(shape[1:])) ** 0.5
        model.graph.initializer.append(numpy_helper.from_array(noise(*shape) * gain, name))
    return model


# It carries one image, reads another from outside, and collects those of all steps.
REFINE = """net (float[{0}] x, float[{0}] guide, int64 count)
    => (float[{0}] y, float[s, {0}] all) {{
  y, all = Loop (count, "", x) <body = body (int64 i, bool c, float[{0}] v)
      => (bool more, float[{0}] next, float[{0}] row) {{
    more = Identity (c)
    first = Conv <pads = [1, 1, 1, 1]> (v, w, b)
    sum = Add (first, guide)
    active = Relu (sum)
    row = Conv <pads = [1, 1, 1, 1]> (active, w, b)
    next = Relu (row)
  }}>
}}"""


@pytest.mark.parametrize(
    ("setting", "shape"),
    [
        (DEFAULTS[0], "2, 30, 6, 6"),
        (DEFAULTS[1], "n, 30, h, 6"),
        (Setting("Ascend910B2", "force_fp16"), "2, 30, h, 6"),
    ],
    ids=str,
)
def test_a_loop_of_convolutions_converts_nothing_in_its_steps(tools, setting, shape):
    model = with_weights(REFINE.format(shape), w=(30, 30, 3, 3), b=(30,))
    x = noise(2, 30, 6, 6)
    _, (short, long) = check(tools, model, setting, [(x, -x, 1), (x, -x, 4)])
    assert len(long.operators("Conv2D")) == 8
    for conversion in ["TransData", "Cast"] if setting.precision == "force_fp16" else ["TransData"]:
        assert len(long.operators(conversion)) == len(short.operators(conversion)) > 0


def test_the_arms_take_and_give_blocked_images(tools):
    model = with_weights(
        """net (float[1, 16, 6, 6] x, bool c) => (float[1, 16, h, w] y) {
      first = Conv (x, w)
      some = If (c) <then_branch = a () => (float[1, 16, 6, 6] r) { r = Conv (first, w) },
                     else_branch = b () => (float[1, 16, 3, 3] r) {
                       r = Conv <strides = [2, 2]> (first, w)
                     }>
      y = Conv (some, w)
    }""",
        w=(16, 16, 1, 1),
    )
    _, runs = check(tools, model, CHIPS[0], [(noise(1, 16, 6, 6), c) for c in (True, False)])
    assert [len(run.operators("TransData")) for run in runs] == [2, 2]


def test_an_arm_may_pass_a_blocked_image_on_unchanged(tools):
    model = with_weights(
        """net (float[1, 16, 6, 6] x, bool c) => (float[1, 16, 6, 6] y) {
      first = Conv (x, w)
      some, same = If (c) <then_branch = a () => (float[1, 16, 6, 6] r, float[1, 16, 6, 6] s) {
          r = Relu (first)
          s = Identity (r)
        }, else_branch = b () => (float[1, 16, 6, 6] r, float[1, 16, 6, 6] s) {
          r = Conv (first, w)
          s = Identity (first)
        }>
      sum = Add (some, same)
      y = Conv (sum, w)
    }""",
        w=(16, 16, 1, 1),
    )
    cases = [(noise(1, 16, 6, 6), c) for c in (True, False)]
    _, runs = check(tools, model, Setting("Ascend910B2", "force_fp16"), cases)
    assert [len(run.operators("TransData")) for run in runs] == [2, 2]


def test_what_a_product_does_not_round_crosses_in_float32(tools):
    """Each step adds less than float16 could tell."""
    model = with_weights(
        """net (float[1, 16, 4, 4] x, int64 count) => (float[1, 16, 4, 4] y) <float rate = {1e-4}> {
      last = Loop (count, "", x) <body = body (int64 i, bool c, float[1, 16, 4, 4] v)
          => (bool more, float[1, 16, 4, 4] next) {
        more = Identity (c)
        slope = Conv (v, w)
        change = Mul (slope, rate)
        next = Add (v, change)
      }>
      y = Sub (last, x)
    }""",
        w=(16, 16, 1, 1),
    )
    check(tools, model, CHIPS[0], [(noise(1, 16, 4, 4), 3)])


def test_an_input_that_is_converted_for_a_loop_is_checked_for_underflow(tools):
    text = REFINE.format("1, 16, 6, 6").replace("(v, w, b)", "(guide, w)")
    text = text.replace("(first, guide)", "(first, v)")
    model = with_weights(text, w=(16, 16, 3, 3), b=(16,))
    folder, _ = tools.compile(model, *CHIPS[0].flags)
    x = noise(1, 16, 6, 6)
    flags = tools.input_flags([x, x * np.float32(1e-7), np.int64(1)])
    assert "float16 underflow at 'y/first'" in tools.refused("tbe-run", folder, *flags)


FADE = """net (float[1, 16, 6, 6] x, int64 count) => (float[1, 16, 6, 6] y) {
  y = Loop (count, "", x) <body = body (int64 i, bool c, float[1, 16, 6, 6] v)
      => (bool more, float[1, 16, 6, 6] next) <float fifth = {0.2}> {
    more = Identity (c)
    mixed = Conv <pads = [1, 1, 1, 1]> (v, w)
    next = Mul (mixed, fifth)
  }>
}"""


def test_a_carried_value_cannot_fade_away_in_silence(tools):
    model, x = with_weights(FADE, w=(16, 16, 3, 3)), noise(1, 16, 6, 6)
    _, runs = check(tools, model, CHIPS[0], [(x, 1), (x, 2)])
    assert len(runs[0].operators("TransData")) == len(runs[1].operators("TransData"))
    assert "values too small" in failure(tools, model, x, 30)


# As a voice does, it predicts how long each sound lasts, and over several segments.
DURATIONS = """net (float[1, 8, n] x, bool c) => (int64[frames] y)
    <int64 zero = {{0}}, int64 one = {{1}}, float scale = {{5000}}> {{
  hidden = Conv <pads = [2, 2], dilations = [2], group = 2> (x, w)
  active = If (c) <then_branch = a () => (float[1, 8, n] r) {{ r = Relu (hidden) }},
                   else_branch = b () => (float[1, 8, n] r) {{ r = Abs (hidden) }}>
  score = Conv <strides = [2]> (active, last)
  size = Abs (score)
  length = Mul (size, scale)
  whole = {}
  total = ReduceSum <keepdims = 0> (whole)
  frames = Cast <to = 7> (total)
  y = Range (zero, frames, one)
}}"""


@pytest.mark.parametrize(
    ("setting", "shape", "measure"),
    [
        (DEFAULTS[0], "1,8,-1", "a matrix product in float32"),
        (DEFAULTS[1], "1,8,-1", "a matrix product in float32"),
        (DEFAULTS[1], "1,8,11", "three float16 products"),
    ],
    ids=str,
)
def test_convolutions_that_decide_a_size_keep_every_bit(tools, setting, shape, measure):
    model = with_weights(DURATIONS.format("Ceil (length)"), w=(8, 4, 3), last=(2, 8, 2))
    folder, report = tools.compile(model, *setting.flags, f"--input-shape=x:{shape}")
    assert measure in str(report["precautions"])
    for gain in (1, 3, 5):
        inputs = [noise(1, 8, 11) * gain, np.array(gain == 1)]
        assert tools.run(folder, inputs).outputs[0].shape == reference(model, inputs)[0].shape


def test_convolutions_that_only_choose_what_is_counted_stay_in_float16(tools):
    counted = "Identity (ones) large = Greater (length, scale) ones = Cast <to = 1> (large)"
    model = with_weights(DURATIONS.format(counted), w=(8, 4, 3), last=(2, 8, 2))
    run = tools.run(tools.compile(model, *CHIPS[0].flags)[0], [noise(1, 8, 11), np.array(True)])
    assert len(run.operators("Conv2D")) == 2


@pytest.mark.parametrize("setting", CHIPS, ids=str)
def test_calibration_narrows_the_arm_that_a_sample_takes(tools, setting):
    model = with_weights(
        """net (float[n, 16] x, bool c) => (float[n, 16] y) {
      y = If (c) <then_branch = a () => (float[n, 16] r) { r = MatMul (x, w) },
                  else_branch = b () => (float[n, 16] r) { s = MatMul (x, w) r = Tanh (s) }>
    }""",
        w=(16, 16),
    )
    x = noise(3, 16)
    folder, _ = tools.compile(model, *setting.flags, *samples(tools, x, True))
    for c in map(np.array, (True, False)):
        run = tools.run(folder, [x, c])
        FP16.check(run.outputs, reference(model, [x, c]))
        assert ("float16" in str(run.trace)) == (c or setting.rounds)
    flags = "-o", tools.fresh("out"), *samples(tools, noise(3, 5), True)
    message = tools.refused("tbe-compile", tools.save(model), *flags)
    assert "at 'x': this sample is float32 3x5, but the model takes float32 ?x16" in message


def test_calibration_sees_an_error_that_the_steps_magnify(tools):
    """The logistic map, of which each step alone is well within the tolerance."""
    model = parse("""net (float[64] x, int64 count) => (float[s, 64] y) <float rate = {3.9}> {
      last, y = Loop (count, "", x) <body = body (int64 i, bool c, float[64] v)
          => (bool more, float[64] next, float[64] row) {
        more = Identity (c)
        square = Mul (v, v)
        rest = Sub (v, square)
        next = Mul (rest, rate)
        row = Identity (next)
      }>
    }""")
    x = noise(64) * np.float32(0.4) + np.float32(0.5)
    for count, narrows in ((1, True), (16, False)):
        folder, _ = tools.compile(model, *CHIPS[1].flags, *samples(tools, x, count))
        run = tools.run(folder, inputs := [x, np.array(count)])
        FP16.check(run.outputs, reference(model, inputs))
        assert ("float16" in str(run.trace)) == narrows


def test_flags_for_one_graph_are_refused(tools):
    path = tools.save(parse(BRANCH.format("at")))
    message = tools.refused("tbe-compile", path, "-o", tools.fresh("out"), "--pin-layout=x:ND")
    assert "--pin-layout needs a model without control flow" in message


def test_random_numbers_have_their_distributions_and_follow_the_seed(tools):
    model = parse("""net (float[n] x, float[1, 3] logits)
        => (float[n] normal, float[100, 200] uniform, float[n] coin, int32[1, k] classes) {
      normal = RandomNormalLike <mean = 3.0, scale = 2.0, seed = 0.0> (x)
      uniform = RandomUniform <low = -1.0, high = 3.0, shape = [100, 200]> ()
      coin = Bernoulli <seed = 1.0> (x)
      classes = Multinomial <sample_size = 20000, seed = 2.0> (logits)
    }""")
    folder, _ = tools.compile(model)
    inputs = [np.full(20000, 0.2, np.float32), np.log(np.float32([[1, 3, 6]]))]
    (normal, uniform, coin, classes), again = (tools.run(folder, inputs).outputs for _ in range(2))
    assert [normal.mean(), normal.std(), uniform.mean()] == pytest.approx([3, 2, 1], abs=0.07)
    assert -1 <= uniform.min() < -0.99 and 2.99 < uniform.max() < 3
    shares = [coin.mean(), *np.bincount(classes[0]) / 20000]
    assert shares == pytest.approx([0.2, 0.1, 0.3, 0.6], abs=0.02)
    assert np.array_equal(normal, again[0]) and not np.array_equal(uniform, again[1])
