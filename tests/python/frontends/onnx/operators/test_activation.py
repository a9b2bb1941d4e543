import intaglio
import numpy as np
import pytest
from checks import check_float, check_layer, check_op, run_everywhere, run_onnxruntime
from models import Builder, noise

SHAPE = [1, 19, 5, 7]
ACTIVATIONS = [
    ("Relu", {}),
    ("Sigmoid", {}),
    ("Tanh", {}),
    ("HardSwish", {}),
    ("HardSigmoid", {}),
    ("HardSigmoid", {"alpha": -0.7, "beta": 0.3}),
    ("LeakyRelu", {}),
    ("LeakyRelu", {"alpha": 1.5}),
    ("LeakyRelu", {"alpha": -0.5}),
    ("Gelu", {}),
    ("Gelu", {"approximate": "tanh"}),
]


@pytest.mark.parametrize(("op", "attributes"), ACTIVATIONS, ids=str)
def test_activation(op, attributes):
    check_op(op, SHAPE, opset=20, **attributes)


@pytest.mark.parametrize(("op", "attributes"), ACTIVATIONS, ids=str)
def test_activation_far_from_zero(op, attributes):
    magnitudes = np.float32([0, 1e-30, 1e-3, 3, 9, 20, 87, 89, 104, 1e4, 1e30])
    inputs = {"x": np.concatenate([magnitudes, -magnitudes])}
    b = Builder(opset=20)
    model = b.model(y=b.op(op, b.input("x", inputs["x"].shape), **attributes))
    found = run_everywhere(intaglio.compile(model, precision="float"), inputs)
    np.testing.assert_allclose(found["y"], run_onnxruntime(model, inputs)["y"], rtol=1e-5, atol=1e-6)


@pytest.mark.parametrize("bounds", [(), (-0.5,), ("", 0.5), (0.0, 6.0), (0.25, 1.0), (1.0, -1.0)], ids=str)
def test_clip(bounds):
    check_op("Clip", SHAPE, *bounds)


@pytest.mark.parametrize("bounds", [{"min": -0.5}, {"max": 0.5}, {"min": -1.0, "max": -0.25}], ids=str)
def test_clip_with_attributes(bounds):
    check_op("Clip", SHAPE, opset=9, **bounds)


@pytest.mark.parametrize(("opset", "widest"), [(10, np.finfo("f").max), (11, np.inf)])
def test_clip_has_finite_default_bounds_only_as_attributes(opset, widest):
    b = Builder(opset)
    compilation = intaglio.compile(b.model(y=b.op("Clip", b.input("x", [3]))), precision="float")
    found = run_everywhere(compilation, {"x": np.float32([-np.inf, 1, np.inf])})
    np.testing.assert_array_equal(found["y"], np.float32([-widest, 1, widest]))


def test_clip_with_bounds_known_only_at_run_time():
    b = Builder()
    model = b.model(y=b.op("Clip", b.input("x", SHAPE), b.input("low", []), b.input("high", [])))
    check_float(model, {"x": noise(*SHAPE), "low": np.array(-0.3, "f"), "high": np.array(0.8, "f")})


@pytest.mark.parametrize("slopes", [[1], [19, 1, 1], [1, 19, 1, 1], [7], [19, 5, 7]], ids=str)
def test_prelu(slopes):
    check_op("PRelu", SHAPE, noise(*slopes))


@pytest.mark.parametrize(
    "layer",
    [
        pytest.param(lambda b, x: b.op("Mul", b.op("Sigmoid", x), x), id="SiLU, swapped"),
        pytest.param(lambda b, x: b.op("Mul", x, b.op("Sigmoid", b.op("Mul", x, 1.702))), id="quick GELU"),
        pytest.param(lambda b, x: b.op("Mul", x, b.op("HardSigmoid", x, alpha=1 / 6)), id="hard swish"),
        pytest.param(lambda b, x: b.op("Mul", x, b.op("HardSigmoid", x)), id="nearly hard swish"),
        pytest.param(lambda b, x: b.op("Mul", x, b.op("Sigmoid", b.op("Neg", x))), id="nearly SiLU"),
        pytest.param(lambda b, x: b.op("Relu", b.op("Clip", x, -2.0, 1.0)), id="two clamps"),
        pytest.param(lambda b, x: b.op("Clip", b.op("Relu", x), -2.0, -1.0), id="disjoint clamps"),
    ],
)
def test_patterns_that_invite_fusion(layer):
    check_layer(layer, SHAPE)


@pytest.mark.parametrize("divisor", [2**0.5, 1.5], ids=["GELU", "nearly GELU"])
def test_gelu_spelled_with_erf(divisor):
    def layer(b, x):
        return b.op("Mul", b.op("Mul", x, b.op("Add", b.op("Erf", b.op("Div", x, divisor)), 1.0)), 0.5)

    check_layer(layer, SHAPE)
