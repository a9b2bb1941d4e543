import intaglio
import numpy as np
import pytest
from checks import check_float, check_layer, check_op, raises_naming
from models import Builder, noise

SHAPE = [2, 10, 5, 7]
LAST, FIRST = 2**63 - 1, -(2**63)


@pytest.mark.parametrize("axis", [0, 1, 2, -1])
def test_concat(axis):
    check_layer(lambda b, x: b.op("Concat", x, b.op("Relu", x), noise(*SHAPE), x, axis=axis), SHAPE)


def test_concat_of_one_part_and_an_empty_one():
    check_layer(lambda b, x: b.op("Concat", b.op("Slice", x, [3], [3], [1]), x, axis=1), SHAPE)


@pytest.mark.parametrize(
    ("opset", "constants", "attributes"),
    [
        (11, (), {"outputs": 2}),
        (11, (), {"outputs": 3, "axis": 1, "split": [2, 5, 3]}),
        (13, (), {"outputs": 2, "axis": 1}),
        (13, ([3, 4],), {"outputs": 2, "axis": -1}),
        (18, (), {"outputs": 3, "axis": 1, "num_outputs": 3}),
    ],
    ids=str,
)
def test_split(opset, constants, attributes):
    check_op("Split", SHAPE, *constants, opset=opset, **attributes)


@pytest.mark.parametrize(
    "arguments",
    [
        ([1, 2], [2, 9]),
        ([3], [LAST], [1]),
        ([1], [99], [1], [3]),
        ([-4, -99], [-1, 3], [-1, 2]),
        ([0, 1], [LAST, LAST], [2, 3], [2, 2]),
        ([-1], [FIRST], [1], [-1]),
        ([99], [1], [3], [-2]),
        ([1], [LAST], [2], [LAST]),
        ([0, 1], [2, 8], "", [1, 2]),
        (np.int32([2]), np.int32([6]), np.int32([1])),
    ],
    ids=str,
)
def test_slice(arguments):
    check_op("Slice", SHAPE, *arguments)


def test_slice_with_attributes():
    check_op("Slice", SHAPE, opset=9, starts=[1, -3], ends=[1000, -1], axes=[1, 3])


@pytest.mark.parametrize("axis", [0, 1, 2, -1])
@pytest.mark.parametrize("indices", [1, [-1], [1, 0, 0, -2], np.int32([[0, 1], [1, 1]])], ids=repr)
def test_gather(axis, indices):
    check_op("Gather", SHAPE, indices, axis=axis)


def lookup_model():
    b = Builder()
    return b.model(y=b.op("Gather", noise(6, 4), b.input("indices", [3], np.int64), name="lookup"))


def test_gather_with_indices_known_only_at_run_time():
    check_float(lookup_model(), {"indices": np.int64([5, -6, 2])})


@pytest.mark.parametrize("index", [6, -7, 2**40])
def test_gather_out_of_range_is_an_error(index):
    compilation = intaglio.compile(lookup_model(), precision="float")
    with raises_naming("lookup", str(index)):
        compilation.run({"indices": np.int64([0, index, 0])})


@pytest.mark.parametrize("mode", ["constant", "reflect", "edge", "wrap"])
@pytest.mark.parametrize(
    "pads", [[0, 0, 1, 2, 0, 0, 3, 0], [0, 2, 0, 0, 0, 1, 0, 0], [0, 0, -1, 2, 0, 0, 1, -2]], ids=str
)
def test_pad(mode, pads):
    check_op("Pad", SHAPE, pads, opset=19, mode=mode)


@pytest.mark.parametrize("pads", [[FIRST, 0], [0, FIRST], [LAST, 0], [0, 2**31]], ids=str)
def test_pads_beyond_any_tensor(pads):
    b = Builder()
    model = b.model(y=b.op("Pad", b.input("x", [4]), pads, mode="reflect"))
    with raises_naming("its pads are out of range"):
        intaglio.compile(model, precision="float")


def test_pad_of_listed_axes_with_a_value():
    check_op("Pad", SHAPE, [1, 0, 2, 3], 7.5, [-1, 1], opset=18)


def test_pad_with_attributes():
    check_op("Pad", SHAPE, opset=9, pads=[0, 0, 1, 1, 0, 0, 2, 0], value=-1.5)


@pytest.mark.parametrize("value", [0.0, 1.5])
@pytest.mark.parametrize("reader", ["Conv", "MaxPool", "AveragePool"])
def test_pad_before_a_window_that_pads_too(value, reader):
    def layer(b, x):
        x = b.op("Pad", x, [0, 0, 1, 0, 0, 0, 2, 1], value)
        weights = [b.weights(6, 10, 3, 3)] if reader == "Conv" else []
        return b.op(reader, x, *weights, kernel_shape=[3, 3], pads=[1] * 4)

    check_layer(layer, SHAPE)
