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


def line_reader(op="LSTM", direction="bidirectional", has_state=True, **attributes):
    b = Builder()
    image = b.input("x", [2, 3, 3, "w"])
    columns = b.op("Conv", image, b.weights(5, 3, 3, 3), pads=[0, 1, 0, 1], strides=[1, 2])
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
def test_short_lines_calibrate_it_for_long_ones(op):
    model = line_reader(op)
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
