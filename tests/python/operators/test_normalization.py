import intaglio
import numpy as np
import pytest
from checks import check_op, run_everywhere
from models import Builder, noise


def softmax_of(x, opset):
    b = Builder(opset)
    model = b.model(y=b.op("Softmax", b.input("x", x.shape)))
    return run_everywhere(intaglio.compile(model, precision="float"), {"x": x})["y"]


@pytest.mark.parametrize("shape", [[4, 7], [2, 7, 9], [2, 7, 5, 7], [1, 7, 2, 3, 4]], ids=str)
@pytest.mark.parametrize(("opset", "epsilon"), [(7, {}), (15, {"epsilon": 0.3})], ids=str)
def test_batch_normalization(shape, opset, epsilon):
    scale, bias, mean, spread = noise(4, 7)
    check_op("BatchNormalization", shape, scale, bias, mean, 0.5 + spread**2, opset=opset, **epsilon)


@pytest.mark.parametrize("opset", [11, 13])
@pytest.mark.parametrize("axis", [{}, {"axis": 0}, {"axis": 1}, {"axis": 2}, {"axis": -1}], ids=str)
def test_softmax(opset, axis):
    check_op("Softmax", [2, 5, 3, 19], opset=opset, **axis)


@pytest.mark.parametrize(("opset", "share"), [(11, 1 / 12), (13, 1 / 4)])
def test_softmax_spans_the_trailing_axes_before_opset_13(opset, share):
    np.testing.assert_allclose(softmax_of(np.zeros((2, 3, 4), "f"), opset), share, rtol=1e-6)


def test_softmax_of_huge_and_masked_logits():
    logits = np.float32([[1e4, 1e4, -1e4, 0], [-np.inf, 2, -3.4e38, 2], [-1e30] * 4])
    np.testing.assert_array_equal(softmax_of(logits, 13), [[0.5, 0.5, 0, 0], [0, 0.5, 0, 0.5], [0.25] * 4])
