"""Loops, scans, sequences and branches, against ONNX Runtime."""

import intaglio
import numpy as np
import onnx.parser
import pytest
from checks import (
    assert_close,
    assert_same_bytes,
    check_float,
    check_quantized,
    file_bytes,
    raises_naming,
    run_everywhere,
    run_onnxruntime,
    step_ops,
)
from models import Builder, noise, samples_for
from onnx import numpy_helper


def parsed(text, **weights):
    model = onnx.parser.parse_model('<ir_version: 10, opset_import: ["" : 17]>' + text)
    model.graph.initializer.extend(numpy_helper.from_array(array, name) for name, array in weights.items())
    return model


def check_runs(model, runs, **options):
    compilation = intaglio.compile(model, precision="float", **options)
    for inputs in runs:
        assert_close(run_onnxruntime(model, inputs), run_everywhere(compilation, inputs))


def refining_loop(count=3):
    return parsed(
        f"""model (float[1, 8, 6, 6] x) => (float[1, 8, 6, 6] y, float[?, 1, 8, 6, 6] all)
            <int64 count = {{{count}}}, bool yes = {{1}}> {{
          y, all = Loop(count, yes, x) <body = body (int64 i, bool go, float[1, 8, 6, 6] state)
                                       => (bool again, float[1, 8, 6, 6] next, float[1, 8, 6, 6] mixed) {{
            again = Identity(go)
            mixed = Conv <pads = [1, 1, 1, 1]> (state, w)
            next = Add(mixed, x)
          }}>
        }}""",
        w=Builder().weights(8, 8, 3, 3),
    )


def test_a_loop_with_a_constant_count():
    check_float(refining_loop())
    assert check_quantized(refining_loop()).info()["multiply_adds"].keys() == {"int8"}


@pytest.mark.parametrize("march", [None, "bayes-e"])
def test_a_plan_tells_a_loops_iterations_apart(march, tmp_path):
    model = refining_loop()
    samples = samples_for(model, 4)
    first = intaglio.compile(model, samples, precision="int8", march=march, effort="none")
    first.save_plan(tmp_path / "plan.yaml")
    again = intaglio.compile(model, samples, plan=tmp_path / "plan.yaml", march=march, effort="none")
    assert_same_bytes(first.run(samples[0]), again.run(samples[0]))


def test_the_iterations_share_their_weights_in_float():
    sizes = [len(file_bytes(intaglio.compile(refining_loop(n), precision="float"))) for n in (1, 9)]
    assert sizes[1] - sizes[0] < 8 * 8 * 8 * 9 * 4


def test_a_loop_over_the_rows_of_a_bounded_input():
    model = parsed(
        """model (float[n, 4] x) => (float[4] total, float[n, 4] all)
            <int64 zero = {0}, bool yes = {1}, float[4] start = {1, 2, 3, 4}> {
          shape = Shape(x)
          count = Gather(shape, zero)
          total, all = Loop(count, yes, start) <body = body (int64 i, bool go, float[4] sum)
                                               => (bool again, float[4] next, float[4] product) {
            again = Identity(go)
            row = Gather(x, i)
            next = Add(sum, row)
            product = Mul(sum, row)
          }>
        }"""
    )
    check_runs(model, [{"x": noise(rows, 4)} for rows in (1, 3, 5)], input_shapes={"x": ("<=5", 4)})
    empty = intaglio.compile(model, precision="float", input_shapes={"x": ("<=5", 4)}).run({"x": noise(0, 4)})
    assert (empty["total"].tolist(), empty["all"].shape) == ([1, 2, 3, 4], (0, 4))


def test_a_loop_that_writes_the_rows_of_a_bounded_input():
    model = parsed(
        """model (float[n, 4] x) => (float[n, 4] y)
            <int64 zero = {0}, bool yes = {1}, int64[2] one = {1, 1}> {
          shape = Shape(x)
          count = Gather(shape, zero)
          y = Loop(count, yes, x) <body = body (int64 i, bool go, float[n, 4] rows)
                                  => (bool again, float[n, 4] next) {
            again = Identity(go)
            place = Reshape(i, one)
            row = GatherND(rows, place)
            negated = Neg(row)
            next = ScatterND(rows, place, negated)
          }>
        }"""
    )
    check_runs(model, [{"x": noise(rows, 4)} for rows in (1, 3, 5)], input_shapes={"x": ("<=5", 4)})


@pytest.mark.parametrize("use", ["Squeeze(line, axes)", "ReduceSum <keepdims = 0> (line, axes)"])
def test_a_loop_that_slices_its_rows(use):
    model = parsed(
        f"""model (float[n, 4] x) => (float[4] total)
            <int64 zero = {{0}}, int64[1] axes = {{0}}, int64[1] one = {{1}}, bool yes = {{1}},
             float[4] start = {{1, 2, 3, 4}}> {{
          shape = Shape(x)
          count = Gather(shape, zero)
          total = Loop(count, yes, start) <body = body (int64 i, bool go, float[4] sum)
                                          => (bool again, float[4] next) {{
            again = Identity(go)
            first = Add(i, {"axes" if use.startswith("Squeeze") else "one"})
            end = Add(first, one)
            line = Slice(x, first, end, axes)
            row = {use}
            next = Add(sum, row)
          }}>
        }}"""
    )
    # The sum reads one row ahead, so its last slice is empty in an iteration that is reached.
    check_runs(model, [{"x": noise(rows, 4)} for rows in (0, 1, 3, 5)], input_shapes={"x": ("<=5", 4)})


def test_a_loop_that_the_data_ends_early():
    model = parsed(
        """model (float x) => (float y, float[n] all) <int64 most = {6}, bool yes = {1}, float top = {20}> {
          y, all = Loop(most, yes, x) <body = body (int64 i, bool go, float value)
                                      => (bool again, float doubled, float kept) {
            doubled = Add(value, value)
            kept = Identity(value)
            again = Less(doubled, top)
          }>
        }"""
    )
    check_runs(model, [{"x": np.array(x, np.float32)} for x in (0.01, 3, 50)])


def test_a_state_that_grows():
    model = parsed(
        """model (float[n, 2] x) => (float[m, 2] y)
            <int64 zero = {0}, int64[1] axes = {0}, bool yes = {1}, float[1, 2] start = {7, 8}> {
          shape = Shape(x)
          count = Gather(shape, zero)
          y = Loop(count, yes, start) <body = body (int64 i, bool go, float[k, 2] rows)
                                      => (bool again, float[l, 2] more) {
            again = Identity(go)
            row = Gather(x, i)
            line = Unsqueeze(row, axes)
            more = Concat <axis = 0> (rows, line)
          }>
        }"""
    )
    check_runs(model, [{"x": noise(rows, 2)} for rows in (0, 1, 4)], input_shapes={"x": ("<=4", 2)})
    assert intaglio.compile(model, precision="float", input_shapes={"x": ("<=4", 2)}).info()["outputs"][0][
        "shape"
    ] == [5, 2]


def test_a_list_that_only_grows_is_not_copied_in_each_iteration():
    model = parsed(
        """model (float[1, 2] x) => (float[m, 2] y) <int64 most = {6}, bool yes = {1}, float top = {20}> {
          last, y = Loop(most, yes, x, x) <body = body (int64 i, bool go, float[1, 2] row, float[k, 2] rows)
                                          => (bool again, float[1, 2] doubled, float[l, 2] more) {
            doubled = Add(row, row)
            largest = ReduceMax <keepdims = 0> (doubled)
            again = Less(largest, top)
            more = Concat <axis = 0> (rows, doubled)
          }>
        }"""
    )
    check_runs(model, [{"x": np.float32([[x, -1]])} for x in (0.01, 3, 50)])
    assert "append" not in step_ops(intaglio.compile(model, precision="float"))


@pytest.mark.parametrize(
    ("formula", "capacity"),
    [
        ("side = Identity(clipped)", 10),
        ("side = Mul(clipped, factor)", 25),
        ("part = Div(clipped, factor) side = Ceil(part)", 5),
        ("side = Sub(top, clipped)", 10),
        ("share = Sigmoid(x) side = Mul(share, top)", 10),
        ("is_any = Cast <to = 9> (clipped) side = Cast <to = 1> (is_any)", 1),
    ],
)
def test_a_length_from_clipped_floats_has_room_for_its_largest(formula, capacity):
    model = parsed(
        f"""model (float[1] x) => (float[m] y)
            <float zero = {{0}}, float top = {{10}}, float factor = {{2.5}}> {{
          clipped = Clip(x, zero, top)
          {formula}
          shape = Cast <to = 7> (side)
          y = ConstantOfShape <value = float[1] {{1}}> (shape)
        }}"""
    )
    check_runs(model, [{"x": np.float32([x])} for x in (-3, 0.5, 3.7, 99)])
    assert intaglio.compile(model, precision="float").info()["outputs"][0]["shape"] == [capacity]


@pytest.mark.parametrize("count", [5000, 2**62])
def test_a_long_loop_is_refused_with_the_limit(count):
    with raises_naming("Loop", "4096", "unrolling"):
        intaglio.compile(refining_loop(count), precision="float")


def test_nested_loops_share_a_limit():
    model = parsed(
        """model (float x) => (float y) <int64 count = {4000}, bool yes = {1}> {
          y = Loop(count, yes, x) <body = outer (int64 i, bool go, float a) => (bool go_on, float b) {
            go_on = Identity(go)
            b = Loop(count, yes, a) <body = inner (int64 j, bool on, float c) => (bool again, float d) {
              again = Identity(on)
              d = Sin(c)
            }>
          }>
        }"""
    )
    with raises_naming("Loop", "100000"):
        intaglio.compile(model, precision="float")


@pytest.mark.parametrize("settings", ["", "scan_input_directions = [1],", "scan_output_directions = [1],"])
@pytest.mark.parametrize("rows", [5, "<=5"])
def test_scan(settings, rows):
    model = parsed(
        f"""model (float[3] start, float[3, n] x) => (float[3] last, float[3, n] all) {{
          last, all = Scan(start, x) <num_scan_inputs = 1, scan_input_axes = [1], scan_output_axes = [1],
              {settings} body = body (float[3] state, float[3] item) => (float[3] next, float[3] shown) {{
            next = Sub(item, state)
            shown = Tanh(next)
          }}>
        }}"""
    )
    runs = [{"start": noise(3, seed=1), "x": noise(3, n)} for n in ((5,) if rows == 5 else (1, 3, 5))]
    check_runs(model, runs, input_shapes={"x": (3, rows)})


def test_sequences_of_a_known_length():
    b = Builder()
    x = b.input("x", [2, 7])
    parts = b.op("SplitToSequence", x, np.int64(3), axis=1)
    parts = b.op("SequenceInsert", b.op("SequenceErase", parts, np.int64(0)), b.op("Neg", x), np.int64(-1))
    pair = b.op("SequenceConstruct", x, b.op("SequenceAt", parts, np.int64(1)))
    check_float(
        b.model(
            joined=b.op("ConcatFromSequence", parts, axis=1),
            stacked=b.op("ConcatFromSequence", pair, axis=-1, new_axis=1),
            count=b.op("SequenceLength", parts),
        )
    )


def test_a_sequence_that_a_loop_fills():
    model = parsed(
        """model (float[n, 2, 3] x) => (float[m, 3] y) <int64 zero = {0}, bool yes = {1}> {
          shape = Shape(x)
          count = Gather(shape, zero)
          nothing = SequenceEmpty()
          items = Loop(count, yes, nothing) <body = body (int64 i, bool go, seq(float[2, 3]) before)
                                            => (bool again, seq(float[2, 3]) after) {
            again = Identity(go)
            item = Gather(x, i)
            after = SequenceInsert(before, item)
          }>
          y = ConcatFromSequence <axis = 0> (items)
        }"""
    )
    check_runs(model, [{"x": noise(n, 2, 3)} for n in (1, 2, 4)], input_shapes={"x": ("<=4", 2, 3)})


def test_a_sequence_cannot_be_an_output():
    b = Builder()
    with raises_naming("'y'", "sequence", "Stack"):
        intaglio.compile(b.model(y=b.op("SequenceConstruct", b.input("x", [2]))), precision="float")


def test_squeezing_a_bounded_axis_keeps_it():
    model = parsed(
        """model (float[n, 4] x) => (float[n, 4] y) <int64 zero = {0}, int64 one = {1}, int64[1] axes = {0}> {
          shape = Shape(x)
          rows = Gather(shape, zero)
          is_single = Equal(rows, one)
          squeezed = If(is_single) <then_branch = yes () => (float[4] a) { a = Squeeze(x, axes) },
                                    else_branch = no () => (float[n, 4] b) { b = Identity(x) }>
          y = Neg(squeezed)
        }"""
    )
    compilation = intaglio.compile(model, precision="float", input_shapes={"x": ("<=3", 4)})
    for rows in range(4):
        assert_same_bytes({"y": -noise(rows, 4)}, run_everywhere(compilation, {"x": noise(rows, 4)}))
