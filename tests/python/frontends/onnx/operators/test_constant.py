import numpy as np
import pytest
from checks import check_float, check_layer
from models import Builder, noise
from onnx import TensorProto, helper, numpy_helper

SHAPE = [1, 4, 5, 3]


@pytest.mark.parametrize(
    "attribute",
    [
        {"value": numpy_helper.from_array(noise(4, 1, 1))},
        {"value": helper.make_tensor("", TensorProto.FLOAT, [3], [1.5, -2, 3])},
        {"value": helper.make_tensor("", TensorProto.FLOAT16, [3], [1.5, -2, 3])},
        {"value": helper.make_tensor("", TensorProto.DOUBLE, [3], [1.5, -2, 3])},
        {"value": helper.make_tensor("", TensorProto.INT8, [3], [1, -2, 3])},
        {"value_float": 2.5},
        {"value_floats": [1.5, -2.0, 3.0]},
        {"value_int": -3},
        {"value_ints": [1, -2, 3]},
    ],
    ids=lambda attribute: next(iter(attribute)),
)
def test_constant(attribute):
    def layer(b, x):
        return b.op("Mul", x, b.op("Cast", b.op("Constant", **attribute), to=TensorProto.FLOAT))

    check_layer(layer, SHAPE)


@pytest.mark.parametrize(
    "value", [{}, {"value": numpy_helper.from_array(np.float32([1.5]))}], ids=["0", "1.5"]
)
def test_constant_of_shape(value):
    def layer(b, x):
        return b.op("Concat", x, b.op("ConstantOfShape", b.op("Shape", x), **value), axis=1)

    check_layer(layer, SHAPE)


@pytest.mark.parametrize(
    "span", [{}, {"start": 1}, {"end": -1}, {"start": -9, "end": 9}, {"start": 3, "end": 1}], ids=str
)
def test_shape(span):
    b = Builder()
    check_float(b.model(y=b.op("Shape", b.input("x", SHAPE), **span)))


def test_sizes_computed_through_floats():
    b = Builder()
    x = b.conv(b.input("x", SHAPE), 4)
    space = b.op("Cast", b.op("Shape", x, start=2), to=TensorProto.FLOAT)
    larger = b.op("Cast", b.op("Floor", b.op("Mul", space, 1.5)), to=TensorProto.INT64)
    check_float(b.model(y=b.op("Resize", x, "", "", b.op("Concat", b.op("Shape", x, end=2), larger, axis=0))))
