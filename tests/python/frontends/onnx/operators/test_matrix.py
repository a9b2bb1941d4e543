import pytest
from checks import check_float, check_layer, check_op
from models import Builder, noise


@pytest.mark.parametrize("shape", [[19], [1, 19], [37, 19], [2, 5, 19], [2, 3, 4, 19]], ids=str)
def test_matmul(shape):
    check_op("MatMul", shape, noise(19, 33))


@pytest.mark.parametrize("trans_a", [0, 1])
@pytest.mark.parametrize("trans_b", [0, 1])
def test_gemm_transposes(trans_a, trans_b):
    weights = noise(9, 17) if trans_b else noise(17, 9)
    check_op("Gemm", [17, 5] if trans_a else [5, 17], weights, noise(9), transA=trans_a, transB=trans_b)


@pytest.mark.parametrize("bias", [[], [1], [9], [1, 9], [5, 1], [5, 9]], ids=str)
def test_gemm_scales_and_broadcasts_its_bias(bias):
    check_op("Gemm", [5, 17], noise(17, 9), noise(*bias), alpha=-0.5, beta=2.0)


@pytest.mark.parametrize("bias", [(), ("",)], ids=["left out", "empty"])
def test_gemm_without_a_bias(bias):
    check_op("Gemm", [5, 17], noise(17, 9), *bias, beta=3.0)


@pytest.mark.parametrize(
    "shapes",
    [([7], [7]), ([7], [2, 7, 3]), ([2, 3, 7], [7]), ([2, 1, 3, 7], [5, 7, 4]), ([3, 7], [2, 7, 4])],
    ids=str,
)
def test_matmul_of_two_activations(shapes):
    b = Builder()
    check_float(b.model(y=b.op("MatMul", b.input("a", shapes[0]), b.input("b", shapes[1]))))


@pytest.mark.parametrize("weights", [[19], [9, 19], [2, 9, 19]], ids=str)
def test_matmul_with_weights_on_the_left(weights):
    check_layer(lambda b, x: b.op("MatMul", noise(*weights), x), [2, 19, 5])


def test_gemm_ignores_its_bias_when_beta_is_zero():
    check_op("Gemm", [5, 17], noise(17, 9), [float("nan")], beta=0.0)
