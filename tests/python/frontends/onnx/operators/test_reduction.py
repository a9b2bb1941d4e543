import numpy as np
import pytest
from checks import check_float, check_layer, check_op
from models import Builder, noise

SHAPE = [2, 19, 3, 5]
KINDS = ["Sum", "Mean", "Max", "Min", "Prod", "L1", "L2", "SumSquare", "LogSum", "LogSumExp"]
REDUCTIONS = [f"Reduce{kind}" for kind in KINDS]


def near_one(b, x):
    """Products of these stay in range, and their sums do not cancel."""
    return b.op("Add", b.op("Mul", x, 0.1), 1.0)


@pytest.mark.parametrize("op", ["GlobalAveragePool", "GlobalMaxPool", "GlobalLpPool"])
@pytest.mark.parametrize("shape", [[2, 19, 17], [1, 35, 7, 7], [1, 19, 1, 1], [2, 9, 2, 3, 4]], ids=str)
def test_global_pool(op, shape):
    check_op(op, shape)


@pytest.mark.parametrize("op", REDUCTIONS)
@pytest.mark.parametrize(("axes", "keepdims"), [([1], 1), ([-1], 0), ([3, 2], 1), ([0, 2], 0)], ids=str)
def test_reduction(op, axes, keepdims):
    check_layer(lambda b, x: b.op(op, near_one(b, x), axes, keepdims=keepdims), SHAPE, opset=18)


@pytest.mark.parametrize("op", REDUCTIONS)
def test_reduction_with_axes_as_an_attribute(op):
    check_layer(lambda b, x: b.op(op, near_one(b, x), axes=[-2]), SHAPE, opset=11)


@pytest.mark.parametrize("op", REDUCTIONS)
@pytest.mark.parametrize("attributes", [{}, {"keepdims": 0}, {"noop_with_empty_axes": 1}], ids=str)
def test_reduction_without_axes(op, attributes):
    check_layer(lambda b, x: b.op(op, near_one(b, x), **attributes), [1, 4, 3, 2], opset=18)


@pytest.mark.parametrize("kind", ["Sum", "Mean", "Max", "Min", "Prod", "L1", "L2", "SumSquare"])
def test_reduction_of_integers(kind):
    b = Builder(opset=18)
    model = b.model(y=b.op(f"Reduce{kind}", b.input("x", [3, 4, 2], np.int32), [0, 2]))
    check_float(model, {"x": np.int32(9 * noise(3, 4, 2))})


@pytest.mark.parametrize("exclusive", [0, 1])
@pytest.mark.parametrize("reverse", [0, 1])
def test_cumulative_sum(exclusive, reverse):
    check_op("CumSum", SHAPE, -1, exclusive=exclusive, reverse=reverse)
