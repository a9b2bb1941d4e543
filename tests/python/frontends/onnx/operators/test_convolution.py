import intaglio
import pytest
from checks import INT16_DECIBELS, check_layer, check_op, check_quantized, raises_naming
from models import Builder, noise

CASES = {
    "1x1": ([1, 17, 5, 7], [33, 17, 1, 1], {}),
    "1x1, strided and padded": ([1, 8, 7, 7], [5, 8, 1, 1], {"strides": [2, 2], "pads": [1] * 4}),
    "one channel": ([1, 1, 9, 9], [1, 1, 3, 3], {}),
    "stem": ([1, 3, 23, 19], [16, 3, 7, 7], {"strides": [2, 2], "pads": [3] * 4}),
    "batch": ([3, 5, 6, 7], [6, 5, 3, 3], {"pads": [1] * 4, "kernel_shape": [3, 3]}),
    "uneven": ([1, 5, 9, 11], [7, 5, 2, 5], {"strides": [3, 1], "pads": [0, 3, 2, 1]}),
    "pads wider than the kernel": ([1, 4, 4, 4], [4, 4, 3, 3], {"pads": [4] * 4}),
    "kernel wider than the image": ([1, 6, 2, 2], [9, 6, 5, 5], {"pads": [2] * 4}),
    "dilated": ([1, 6, 12, 11], [6, 6, 3, 3], {"dilations": [2, 3], "pads": [2, 3, 2, 3]}),
    "long sums": ([1, 130, 4, 4], [70, 130, 3, 3], {"pads": [1] * 4}),
    "grouped": ([1, 15, 6, 6], [21, 5, 3, 3], {"group": 3, "pads": [1] * 4}),
    "depthwise": ([2, 35, 7, 9], [35, 1, 3, 3], {"group": 35, "pads": [1] * 4}),
    "depthwise, strided": ([1, 16, 10, 9], [16, 1, 5, 5], {"group": 16, "strides": [2, 2], "pads": [2] * 4}),
    "depthwise, dilated": ([1, 7, 9, 9], [7, 1, 3, 3], {"group": 7, "dilations": [2, 2]}),
    "depthwise 1x1": ([1, 7, 4, 4], [7, 1, 1, 1], {"group": 7}),
    "depthwise, multiplied": ([1, 5, 6, 6], [15, 1, 3, 3], {"group": 5}),
    "SAME_UPPER": ([1, 4, 8, 7], [4, 4, 3, 2], {"auto_pad": "SAME_UPPER", "strides": [2, 2]}),
    "SAME_LOWER": ([1, 4, 8, 7], [4, 4, 3, 2], {"auto_pad": "SAME_LOWER", "strides": [2, 2]}),
    "VALID": ([1, 4, 8, 7], [4, 4, 3, 3], {"auto_pad": "VALID"}),
    "1D": ([2, 6, 21], [9, 6, 5], {"strides": [2], "pads": [1, 3]}),
    "1D depthwise": ([1, 6, 21], [6, 1, 3], {"group": 6, "dilations": [4]}),
    "3D": ([1, 3, 5, 6, 7], [5, 3, 2, 3, 3], {"strides": [1, 2, 1], "pads": [1, 0, 1, 0, 1, 1]}),
    "3D depthwise": ([1, 4, 4, 5, 5], [4, 1, 3, 3, 3], {"group": 4, "pads": [1] * 6}),
}
every_case = pytest.mark.parametrize(("shape", "kernel", "attributes"), CASES.values(), ids=CASES)


@every_case
def test_conv(shape, kernel, attributes):
    check_layer(lambda b, x: b.op("Conv", x, b.weights(*kernel), b.weights(kernel[0]), **attributes), shape)


@every_case
def test_conv_in_int16(shape, kernel, attributes):
    b = Builder()
    model = b.model(y=b.op("Conv", b.input("x", shape), b.weights(*kernel), **attributes))
    # All that is left is the rounding of the weights, which costs at most 8 bits of four deviations.
    check_quantized(model, "int16", INT16_DECIBELS)


def test_conv_with_an_absent_bias():
    check_op("Conv", [1, 4, 5, 5], noise(6, 4, 3, 3), "")


def test_two_convs_that_share_their_weights():
    def layer(b, x):
        weights = b.constant(b.weights(6, 6, 1, 1))
        return b.op("Conv", b.op("Mul", b.op("Conv", x, weights), 3.0), weights)

    check_layer(layer, [1, 6, 5, 5])


@pytest.mark.parametrize(
    ("kernel", "attributes"),
    [
        ([4, 5, 3, 3], {}),
        ([4, 4, 3], {}),
        ([4, 4, 9, 9], {}),
        ([4, 4, 3, 3], {"group": 0}),
        ([5, 2, 3, 3], {"group": 2}),
        ([4, 4, 3, 3], {"strides": [0, 1]}),
        ([4, 4, 3, 3], {"pads": [1]}),
        ([4, 4, 3, 3], {"auto_pad": "SAME"}),
    ],
    ids=str,
)
def test_a_malformed_conv_is_named(kernel, attributes):
    b = Builder()
    model = b.model(y=b.op("Conv", b.input("x", [1, 4, 5, 5]), noise(*kernel), name="culprit", **attributes))
    with raises_naming("Conv", "culprit"):
        intaglio.compile(model, precision="float")
