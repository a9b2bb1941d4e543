import numpy as np
import pytest
from checks import check_float, check_layer, check_op
from models import Builder, noise
from onnx import TensorProto

SHAPE = [2, 19, 3, 5]
# A few values cross a whole number at any precision, and each then errs by one.
ROUNDING_DECIBELS = 52
BINARY = ["Add", "Sub", "Mul", "Div", "Min", "Max"]


def at_least_one(b, x):
    return b.op("Add", b.op("Abs", x), 1.0)


@pytest.mark.parametrize("op", ["Abs", "Neg", "Erf"])
def test_unary(op):
    check_op(op, SHAPE)


@pytest.mark.parametrize("op", ["Sqrt", "Reciprocal"])
def test_unary_of_positive_values(op):
    check_layer(lambda b, x: b.op(op, at_least_one(b, x)), SHAPE)


def test_exp():
    check_layer(lambda b, x: b.op("Exp", b.op("Tanh", x)), SHAPE)


@pytest.mark.parametrize("op", ["Floor", "Ceil", "Round"])
def test_rounding(op):
    # Large values, so that one which int8 moves across a whole number is still close.
    check_layer(lambda b, x: b.op(op, b.op("Mul", x, 30.0)), SHAPE, int16_decibels=ROUNDING_DECIBELS)
    b = Builder()
    check_float(b.model(y=b.op(op, b.input("x", [15]))), {"x": np.arange(-7, 8, dtype="f") / 2})


@pytest.mark.parametrize("op", BINARY)
@pytest.mark.parametrize("shape", [[], [5], [19, 1, 1], [2, 1, 3, 1], [2, 1, 19, 1, 5]], ids=str)
def test_binary_with_a_constant(op, shape):
    constant = np.array(np.random.default_rng(0).uniform(0.5, 1.5, shape), np.float32)
    check_layer(lambda b, x: [b.op(op, x, constant), b.op(op, constant, at_least_one(b, x))], SHAPE)


@pytest.mark.parametrize("op", BINARY)
def test_binary_of_two_activations(op):
    check_layer(lambda b, x: b.op(op, x, at_least_one(b, b.conv(x, 19))), SHAPE)


@pytest.mark.parametrize("op", BINARY)
def test_binary_broadcasts_both_ways(op):
    b = Builder()
    check_float(b.model(y=b.op(op, b.input("a", [3, 1, 17, 1]), b.input("b", [4, 1, 9]))))


@pytest.mark.parametrize("op", ["Sum", "Mean", "Min", "Max"])
@pytest.mark.parametrize("others", [0, 2])
def test_variadic(op, others):
    check_op(op, SHAPE, *[noise(*SHAPE, seed=seed) for seed in range(others)])


@pytest.mark.parametrize("op", BINARY)
def test_integer_arithmetic_on_constants(op):
    b = Builder()
    folded = b.op("Cast", b.op(op, [7, -7, 7, -7, 0], [2, 2, -2, -2, 3]), to=TensorProto.FLOAT)
    check_float(b.model(y=b.op("Add", b.input("x", [5]), folded)))


@pytest.mark.parametrize("dtype", ["uint8", "int8", "int16", "int32", "int64", "bool", "float16", "float64"])
def test_cast_of_an_input_to_float(dtype):
    b = Builder()
    x = b.op("Cast", b.input("x", SHAPE, dtype), to=TensorProto.FLOAT)
    check_float(b.model(y=b.conv(x, 4)), {"x": np.round(60 * noise(*SHAPE)).astype(int).astype(dtype)})


@pytest.mark.parametrize("target", ["FLOAT", "UINT8", "INT16", "INT32", "INT64", "BOOL", "FLOAT16", "DOUBLE"])
def test_cast_of_an_output(target):
    b = Builder()
    y = b.op("Cast", b.input("x", [6]), to=getattr(TensorProto, target))
    model = b.model(y=y)
    model.graph.output[0].type.tensor_type.elem_type = getattr(TensorProto, target)
    check_float(model, {"x": np.float32([0, 0.5, 1.5, 2.75, 100, 255])})


def test_cast_to_integers_and_back_truncates():
    def layer(b, x):
        return b.op("Cast", b.op("Cast", b.op("Mul", x, 30.0), to=TensorProto.INT32), to=TensorProto.FLOAT)

    check_layer(layer, SHAPE, int16_decibels=ROUNDING_DECIBELS)
