"""Convolutions that gather their patches: those with computed weights, and deformable ones."""

import pytest
from checks import check_float, check_layer
from models import Builder, noise


@pytest.mark.parametrize(
    ("shape", "kernel", "attributes"),
    [
        ([2, 4, 6, 5], [3, 4, 1, 1], {}),
        (
            [2, 6, 7, 6],
            [4, 3, 3, 2],
            {"group": 2, "strides": [2, 1], "dilations": [1, 2], "pads": [1, 0, 2, 1]},
        ),
        ([1, 5, 9], [5, 1, 4], {"group": 5, "auto_pad": "SAME_LOWER"}),
        ([1, 2, 4, 4, 5], [3, 2, 2, 3, 2], {"pads": [1] * 6}),
    ],
    ids=str,
)
def test_conv_whose_weights_are_inputs(shape, kernel, attributes):
    b = Builder()
    inputs = b.input("x", shape), b.input("w", kernel), b.input("b", kernel[:1])
    check_float(b.model(y=b.op("Conv", *inputs, **attributes)))


def test_conv_whose_bias_is_computed():
    def layer(b, x):
        return b.op("Conv", x, b.weights(4, 4, 3, 3), b.op("ReduceMean", x, axes=[0, 2, 3], keepdims=0))

    check_layer(layer, [1, 4, 6, 6])


@pytest.mark.parametrize(("group", "offset_group"), [(1, 1), (2, 4), (4, 2)])
def test_deform_conv(group, offset_group):
    def layer(b, x):
        offsets = b.conv(x, offset_group * 18, 3, stride=2)
        mask = b.op("Sigmoid", b.conv(x, offset_group * 9, 3, stride=2))
        window = {"pads": [1] * 4, "strides": [2, 2], "group": group, "offset_group": offset_group}
        return b.op(
            "DeformConv", x, b.weights(12, 8 // group, 3, 3), offsets, 0.2 * noise(12), mask, **window
        )

    # Noise changes from one pixel to the next, so the rounding of the offsets shows in full.
    check_layer(layer, [2, 8, 7, 6], opset=19, int8_decibels=24)


def test_deform_conv_of_one_row():
    b = Builder(19)
    x, offsets = b.input("x", [1, 3, 1, 6]), b.input("offsets", [1, 6, 1, 4])
    check_float(b.model(y=b.op("DeformConv", x, b.weights(2, 3, 1, 3), offsets)))
