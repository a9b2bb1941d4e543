from itertools import permutations

import numpy as np
import pytest
from checks import check_layer, check_op

SHAPE = [2, 6, 4, 5]


@pytest.mark.parametrize(
    ("op", "constants", "opset"),
    [("Identity", (), 17), ("Dropout", (), 7), ("Dropout", (0.5,), 13), ("Dropout", (0.5, np.False_), 13)],
)
def test_ops_that_change_nothing(op, constants, opset):
    check_op(op, SHAPE, *constants, opset=opset)


def test_dropout_with_a_mask_that_nothing_reads():
    check_layer(lambda b, x: b.op("Dropout", x, outputs=2)[0], SHAPE)


@pytest.mark.parametrize(
    "shape", [[-1], [0, -1], [0, 0, -1], [2, 3, 8, 5], [2, 12, 2, 5], [1, 12, 4, 5], [5, 4, 6, 2]], ids=str
)
def test_reshape(shape):
    check_op("Reshape", SHAPE, shape)


@pytest.mark.parametrize("axis", [{}, {"axis": 0}, {"axis": 2}, {"axis": 4}, {"axis": -1}], ids=str)
def test_flatten(axis):
    check_op("Flatten", SHAPE, **axis)


@pytest.mark.parametrize("order", list(permutations(range(4))), ids=str)
def test_transpose(order):
    check_op("Transpose", SHAPE, perm=order)


def test_transpose_reverses_by_default():
    check_op("Transpose", [3, 4, 5])


@pytest.mark.parametrize(
    ("op", "axes"),
    [("Squeeze", [0]), ("Squeeze", [-2, 0]), ("Unsqueeze", [0]), ("Unsqueeze", [2]), ("Unsqueeze", [-1, 1])],
    ids=str,
)
def test_squeeze_and_unsqueeze(op, axes):
    check_op(op, [1, 6, 1, 5], axes, opset=13)
    check_op(op, [1, 6, 1, 5], axes=axes, opset=11)


def test_squeeze_takes_every_unit_axis_by_default():
    check_op("Squeeze", [1, 6, 1, 5])


@pytest.mark.parametrize("shape", [[1], [3, 1], [2, 6, 3, 5], [2, 1, 1, 1, 1]], ids=str)
def test_expand(shape):
    check_op("Expand", [1, 6, 1, 5], shape)


def test_expand_along_the_channels():
    check_op("Expand", [1, 1, 4, 5], [7, 1, 1])


def test_pixel_shuffle():
    def layer(b, x):
        x = b.op("Transpose", b.op("Reshape", x, [1, 3, 2, 2, 4, 5]), perm=[0, 1, 4, 2, 5, 3])
        return b.op("Reshape", x, [1, 3, 8, 10])

    check_layer(layer, [1, 12, 4, 5])
