import intaglio
import numpy as np
import pytest
from checks import check_float, check_layer, check_op, check_quantized, raises_naming, run_everywhere
from models import Builder, noise

WINDOWS = {
    "2x2": ([1, 19, 8, 9], {"kernel_shape": [2, 2], "strides": [2, 2]}),
    "1x1, strided": ([1, 5, 7, 7], {"kernel_shape": [1, 1], "strides": [2, 3]}),
    "padded": ([2, 5, 7, 8], {"kernel_shape": [3, 3], "strides": [2, 2], "pads": [1] * 4}),
    "uneven": ([1, 5, 7, 8], {"kernel_shape": [2, 5], "pads": [0, 3, 1, 1]}),
    "wider than the image": ([1, 5, 3, 3], {"kernel_shape": [5, 5], "pads": [1, 1, 3, 3]}),
    "ceil": ([1, 5, 8, 7], {"kernel_shape": [3, 2], "strides": [2, 2], "ceil_mode": 1}),
    "ceil, padded": (
        [1, 5, 6, 6],
        {"kernel_shape": [3, 3], "strides": [2, 2], "pads": [1] * 4, "ceil_mode": 1},
    ),
    "ceil, last window dropped": (
        [1, 5, 5],
        {"kernel_shape": [2], "strides": [2], "pads": [1, 1], "ceil_mode": 1},
    ),
    "dilated": ([1, 5, 9, 9], {"kernel_shape": [3, 2], "dilations": [2, 3], "pads": [1] * 4}),
    "SAME_UPPER": ([1, 5, 8, 7], {"kernel_shape": [3, 2], "strides": [2, 2], "auto_pad": "SAME_UPPER"}),
    "SAME_LOWER": ([1, 5, 8, 7], {"kernel_shape": [3, 2], "strides": [2, 2], "auto_pad": "SAME_LOWER"}),
    "VALID": ([1, 5, 8, 7], {"kernel_shape": [3, 3], "auto_pad": "VALID"}),
    "1D": ([2, 5, 17], {"kernel_shape": [4], "strides": [3], "pads": [2, 1]}),
    "3D": ([1, 3, 4, 5, 6], {"kernel_shape": [2, 3, 2], "strides": [2, 1, 2], "pads": [1, 1, 0] * 2}),
}
every_window = pytest.mark.parametrize(("shape", "window"), WINDOWS.values(), ids=WINDOWS)


@every_window
def test_max_pool(shape, window):
    check_op("MaxPool", shape, opset=22, **window)


@every_window
@pytest.mark.parametrize("count_include_pad", [0, 1])
def test_average_pool(shape, window, count_include_pad):
    check_op("AveragePool", shape, opset=22, count_include_pad=count_include_pad, **window)


def test_max_pool_never_picks_its_padding():
    def layer(b, x):
        return b.op("MaxPool", b.op("Sub", x, 9.0), kernel_shape=[3, 3], pads=[1] * 4)

    check_layer(layer, [1, 5, 4, 4])


@pytest.mark.parametrize("dtype", [np.uint8, np.int8])
def test_max_pool_of_integers(dtype):
    b = Builder()
    model = b.model(y=b.op("MaxPool", b.input("x", [1, 4, 8, 8], dtype), kernel_shape=[2, 2], pads=[1] * 4))
    check_float(model, {"x": np.arange(256).reshape(1, 4, 8, 8).astype(dtype)})


def test_average_pool_does_not_count_the_padding_that_ceil_mode_adds():
    b = Builder()
    window = {"kernel_shape": [7], "strides": [3], "pads": [3, 3], "ceil_mode": 1, "count_include_pad": 1}
    model = b.model(y=b.op("AveragePool", b.input("x", [1, 1, 9]), **window))
    found = run_everywhere(intaglio.compile(model, precision="float"), {"x": np.ones((1, 1, 9), "f")})
    np.testing.assert_allclose(found["y"], [[[4 / 7, 1, 6 / 7, 3 / 6]]], rtol=1e-6)


def test_an_average_on_whose_divisor_the_references_disagree_is_refused():
    b = Builder(19)
    window = {"kernel_shape": [3], "strides": [2], "dilations": [2], "ceil_mode": 1, "count_include_pad": 1}
    with raises_naming("AveragePool", "explicit pads"):
        intaglio.compile(b.model(y=b.op("AveragePool", b.input("x", [1, 1, 8]), **window)), precision="float")


@pytest.mark.parametrize("p", [1, 2, 3])
def test_lp_pool(p):
    check_op("LpPool", [2, 5, 8, 7], opset=18, p=p, kernel_shape=[3, 2], strides=[2, 2], pads=[1, 0, 1, 1])


@pytest.mark.parametrize("storage_order", [0, 1])
@pytest.mark.parametrize("space", [[9], [6, 7], [4, 5, 6]], ids=str)
def test_the_indices_of_max_pool_name_the_first_maximum(space, storage_order):
    rank = len(space)
    window = {"kernel_shape": [3] * rank, "strides": [2] * rank, "pads": [1] * 2 * rank, "ceil_mode": 1}
    b = Builder(22)
    y, indices = b.op(
        "MaxPool", b.input("x", [2, 3, *space]), outputs=2, storage_order=storage_order, **window
    )
    check_float(b.model(y=y, indices=indices), {"x": np.round(noise(2, 3, *space)) - 3})


@pytest.mark.parametrize("output_shape", ["", [2, 4, 7, 6]], ids=str)
def test_max_unpool_puts_maxima_back(output_shape):
    shape = output_shape or [2, 4, 6, 6]
    b = Builder()
    y, indices = b.op("MaxPool", b.input("x", shape), outputs=2, kernel_shape=[2, 2], strides=[2, 2])
    rest = [output_shape] if output_shape else []
    model = b.model(y=b.op("MaxUnpool", b.conv(y, 4), indices, *rest, kernel_shape=[2, 2], strides=[2, 2]))
    check_float(model)
    check_quantized(model)
