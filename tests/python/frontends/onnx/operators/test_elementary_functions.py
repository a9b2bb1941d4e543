import intaglio
import numpy as np
import pytest
from checks import check_float, check_layer, check_op, raises_naming, run_everywhere
from models import Builder, noise

SHAPE = [1, 19, 3, 5]
MAGNITUDES = [0, 1e-30, 1e-8, 1e-3, 0.3, 0.9999, 1, 1.0001, 2, 7.5, 30, 80, 1e4, 1e25, np.inf, np.nan]
EXTREMES = np.float32([*MAGNITUDES, *np.negative(MAGNITUDES)])
FORMULAS = {
    "Acos": np.arccos,
    "Acosh": np.arccosh,
    "Asin": np.arcsin,
    "Asinh": np.arcsinh,
    "Atan": np.arctan,
    "Atanh": np.arctanh,
    "Cosh": np.cosh,
    "Elu": lambda x: np.where(x < 0, np.expm1(x), x),
    "Log": np.log,
    "Sign": np.sign,
    "Sinh": np.sinh,
    "Softplus": lambda x: np.logaddexp(x, 0),
}


def run(op, *arrays, opset=22, **attributes):
    b = Builder(opset)
    inputs = {b.input(f"x{index}", array.shape, array.dtype): array for index, array in enumerate(arrays)}
    model = b.model(y=b.op(op, *inputs, **attributes))
    return run_everywhere(intaglio.compile(model, precision="float"), inputs)["y"]


@pytest.mark.parametrize("op", FORMULAS)
def test_relative_error_at_the_extremes(op):
    with np.errstate(all="ignore"):
        wanted = FORMULAS[op](EXTREMES.astype(np.float64)).astype(np.float32)
    np.testing.assert_allclose(run(op, EXTREMES), wanted, rtol=2e-6)


@pytest.mark.parametrize("op", ["Sin", "Cos", "Asinh", "Elu", "Selu", "Celu", "Softplus", "Softsign", "Mish"])
def test_between_quantized_layers(op):
    check_op(op, SHAPE, opset=18)


@pytest.mark.parametrize("exponent", [0.0, 1.0, 2, 3.0, 7.0, 9.0, -1.0, -2, 0.5, -0.5, 2.5, 0.3], ids=str)
def test_constant_power(exponent):
    b = Builder()
    model = b.model(y=b.op("Pow", b.input("x", [40]), exponent))
    check_float(model, {"x": np.linspace(0.5, 2, 40, dtype="f") * (1 if exponent % 1 else -1)})


def test_square_between_quantized_layers():
    check_layer(lambda b, x: b.op("Pow", b.op("Tanh", x), 2.0), SHAPE)


@pytest.mark.parametrize("exponent_type", [np.int64, np.float32])
def test_integer_power_is_exact(exponent_type):
    bases, exponents = np.int64([3, -3, 0, -1, -1, 2, -1, 2]), exponent_type([39, 5, 0, 101, 100, -1, -3, 62])
    assert run("Pow", bases, exponents).tolist() == [3**39, -243, 1, -1, 1, 0, -1, 2**62]


@pytest.mark.parametrize("dtype", [np.int8, np.int64, np.float32])
@pytest.mark.parametrize(("fmod", "formula"), [(0, np.mod), (1, np.fmod)])
def test_mod_with_every_sign(dtype, fmod, formula):
    dividends, divisors = np.arange(-7, 8).astype(dtype)[:, None], dtype([3, -3, 1, -1, 100, -100])
    found = run("Mod", dividends, divisors, opset=28, fmod=fmod)
    np.testing.assert_array_equal(found, formula(dividends, divisors))


@pytest.mark.parametrize("dtype", [np.uint8, np.int16, np.uint32, np.int64, np.uint64])
@pytest.mark.parametrize(("direction", "formula"), [("LEFT", np.left_shift), ("RIGHT", np.right_shift)])
def test_bit_shift_by_any_count(dtype, direction, formula):
    values = dtype([1, 77, np.iinfo(dtype).min, np.iinfo(dtype).max])[:, None]
    counts = dtype([0, 1, 7, 8, 31, 32, 63, 64, 100])
    found = run("BitShift", values, counts, opset=28, direction=direction)
    np.testing.assert_array_equal(found, formula(values, counts))


def test_where_between_quantized_layers():
    def layer(b, x):
        inside = b.op("And", b.op("Greater", x, -1.0), b.op("Not", b.op("GreaterOrEqual", x, 0.0)))
        return b.op("Where", inside, b.op("Mul", x, b.op("Neg", x)), x)

    check_layer(layer, SHAPE)


def test_bits_of_a_float_are_refused():
    with raises_naming("BitCast", "float32", "outside the model"):
        run("BitCast", noise(3), opset=26, to=6)
