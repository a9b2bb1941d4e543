"""An LSTM or a GRU over the columns of an image whose width is bounded."""

import intaglio
import numpy as np
import pytest
from checks import (
    assert_close,
    assert_same_bytes,
    decibels,
    raises_naming,
    run_everywhere,
    run_onnxruntime,
    step_ops,
)
from models import Builder, noise

BOUND = {"x": (2, 3, 3, "<=20")}
GATES = {"RNN": 1, "GRU": 3, "LSTM": 4}
WIDTH = 19


def line_reader(op="LSTM", direction="bidirectional", has_state=True, skipped=0, **attributes):
    b = Builder()
    image = b.input("x", [2, 3, 3, "w"])
    columns = b.op("Conv", image, b.weights(5, 3, 3, 3), pads=[0, 1, 0, 1], strides=[1, 2])
    columns = b.op("Slice", columns, [skipped], [99], [3])
    sequence = b.op("Transpose", b.op("Squeeze", columns, [2]), perm=[2, 0, 1])
    count, rows = 2 if direction == "bidirectional" else 1, GATES[op] * WIDTH
    weights = [b.weights(count * rows, depth).reshape(count, rows, depth) for depth in (5, WIDTH)]
    names = ["h", "c"] if op == "LSTM" else ["h"]
    first = [b.weights(count, 2, WIDTH) for _ in names if has_state]
    inputs = [sequence, *weights, b.weights(count, 2 * rows), "", *first]
    y, *last = b.op(op, *inputs, hidden_size=WIDTH, direction=direction, outputs=1 + len(names), **attributes)
    return b.model(y=b.op("MatMul", y, b.weights(4, WIDTH).T), **dict(zip(names, last, strict=True)))


def line(width, seed=0):
    return {"x": noise(2, 3, 3, width, seed=seed)}


def check_widths(model):
    compilation = intaglio.compile(model, precision="float", input_shapes=BOUND)
    for width in (20, 9, 1):
        assert_close(run_onnxruntime(model, line(width)), run_everywhere(compilation, line(width)))
    return step_ops(compilation).count("recurrence")


@pytest.mark.parametrize("direction", ["forward", "reverse", "bidirectional"])
@pytest.mark.parametrize("has_state", [False, True])
@pytest.mark.parametrize("cell", [{"op": "LSTM"}, {"op": "GRU", "linear_before_reset": 1}], ids=str)
def test_each_direction_is_one_step(cell, has_state, direction):
    steps = check_widths(line_reader(direction=direction, has_state=has_state, **cell))
    assert steps == (2 if direction == "bidirectional" else 1)


@pytest.mark.parametrize("cell", [{}, {"clip": 9.0}], ids=["whole", "unrolled"])
def test_a_line_with_no_time_steps_ends_in_zeros(cell):
    model = line_reader(skipped=1, **cell)
    compilation = intaglio.compile(model, precision="float", input_shapes=BOUND)
    assert_close(run_onnxruntime(model, line(7)), run_everywhere(compilation, line(7)))
    outputs = run_everywhere(compilation, line(2))
    assert outputs["y"].shape == (0, 2, 2, 4)
    np.testing.assert_array_equal([outputs["h"], outputs["c"]], np.zeros((2, 2, 2, WIDTH)))


@pytest.mark.parametrize("width", [8, "<=8"])
def test_a_bounded_batch_that_is_merged_with_time_and_split_again(width):
    b = Builder()
    columns = b.op("Conv", b.input("x", ["n", 3, 3, "w"]), b.weights(5, 3, 3, 3))
    sequence = b.op("Transpose", b.op("Squeeze", columns, [2]), perm=[2, 0, 1])
    steps, batch = (b.op("Shape", sequence, start=axis, end=axis + 1) for axis in (0, 1))
    rows = b.op("Reshape", sequence, b.op("Concat", b.op("Mul", steps, batch), [5], axis=0))
    mixed = b.op("MatMul", rows, b.weights(4, 5).T)
    again = b.op("Reshape", mixed, b.op("Concat", steps, batch, [-1], axis=0))
    model = b.model(y=b.op("LSTM", again, b.weights(1, 12, 4), b.weights(1, 12, 3), hidden_size=3))
    compilation = intaglio.compile(model, precision="float", input_shapes={"x": ("<=3", 3, 3, width)})
    for shape in [(3, 3, 3, 8), (2, 3, 3, 8 if width == 8 else 5)]:
        inputs = {"x": noise(*shape)}
        assert_close(run_onnxruntime(model, inputs), run_everywhere(compilation, inputs))


@pytest.mark.parametrize("kept", ["plan", "statistics"])
def test_a_calibration_also_serves_a_recurrence_of_fixed_length_beside_it(kept, tmp_path):
    b = Builder()
    columns = b.op("Conv", b.input("x", [2, 3, 3, "w"]), b.weights(5, 3, 3, 3))
    sequence = b.op("Transpose", b.op("Squeeze", columns, [2]), perm=[2, 0, 1])
    shape = {"hidden_size": 3, "direction": "bidirectional"}
    _, last = b.op("LSTM", sequence, b.weights(2, 12, 5), b.weights(2, 12, 3), outputs=2, **shape)
    model = b.model(y=b.op("LSTM", last, b.weights(2, 12, 3), b.weights(2, 12, 3), **shape))
    options = {"input_shapes": BOUND, "precision": "int8", "effort": "none"}
    first = intaglio.compile(model, [line(9)], **options, **{f"save_{kept}": tmp_path / kept})
    again = intaglio.compile(model, [line(9)], **options, **{kept: tmp_path / kept})
    assert_same_bytes(first.run(line(6)), again.run(line(6)))


UNUSUAL_CELLS = [
    {"op": "RNN"},
    {"op": "GRU"},
    {"clip": 0.5},
    {"input_forget": 1},
    {"activations": ["Sigmoid", "Tanh", "Tanh", "Sigmoid", "Softsign", "Tanh"]},
]


@pytest.mark.parametrize("cell", UNUSUAL_CELLS, ids=str)
def test_other_cells_are_unrolled(cell):
    assert check_widths(line_reader(**cell)) == 0


@pytest.mark.parametrize("op", ["LSTM", "GRU"])
@pytest.mark.parametrize("direction", ["forward", "reverse", "bidirectional"])
def test_short_lines_calibrate_it_for_long_ones(op, direction):
    model = line_reader(op, direction)
    quantized = intaglio.compile(model, [line(6, seed) for seed in range(30)], input_shapes=BOUND)
    assert decibels(run_onnxruntime(model, line(20))["y"], quantized.run(line(20))["y"]) > 23


@pytest.mark.parametrize("kept", ["plan", "statistics"])
def test_a_static_build_from_the_same_calibration_gives_the_same_bytes(kept, tmp_path):
    samples = [line(9, seed) for seed in range(4)]
    bounded = intaglio.compile(line_reader(), samples, input_shapes=BOUND, precision="int8", effort="none")
    getattr(bounded, f"save_{kept}")(tmp_path / kept)
    static = intaglio.compile(
        line_reader(), samples, precision="int8", effort="none", **{kept: tmp_path / kept}
    )
    assert static.info()["inputs"][0]["bounded_axes"] == []
    assert_same_bytes(bounded.run(line(9, 7)), run_everywhere(static, line(9, 7)))


def test_its_products_count_as_float():
    compilation = intaglio.compile(line_reader(), [line(20)], input_shapes=BOUND, precision="int8")
    assert compilation.info()["multiply_adds"]["float"] == np.prod([2, 10, 2, WIDTH, 4 * WIDTH])


def test_a_plan_of_unrolled_steps_is_refused_with_the_way_out(tmp_path):
    intaglio.compile(line_reader(), [line(20)], precision="int8").save_plan(tmp_path / "plan")
    with raises_naming("fixed size", "recurrence", "bounded --input-shape"):
        intaglio.compile(line_reader(), [line(20)], input_shapes=BOUND, plan=tmp_path / "plan")
