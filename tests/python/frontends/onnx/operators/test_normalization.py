import intaglio
import numpy as np
import pytest
from checks import assert_close, check_float, check_op, run_everywhere, step_ops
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


@pytest.mark.parametrize("opset", [11, 13])
def test_log_softmax(opset):
    check_op("LogSoftmax", [2, 5, 3, 19], opset=opset, axis=1)


@pytest.mark.parametrize("opset", [11, 13])
def test_hardmax_takes_the_first_of_equals(opset):
    b = Builder(opset)
    check_float(b.model(y=b.op("Hardmax", b.input("x", [4, 5, 3]), axis=1)), {"x": np.round(noise(4, 5, 3))})


@pytest.mark.parametrize("shape", [[2, 6, 19], [1, 6, 5, 7]], ids=str)
def test_instance_normalization(shape):
    check_op("InstanceNormalization", shape, *noise(2, 6), epsilon=0.1)


@pytest.mark.parametrize(("opset", "parameters"), [(18, 3), (21, 12)])
def test_group_normalization_scales_groups_before_opset_21(opset, parameters):
    x, (scale, bias) = noise(2, 12, 5, 7), noise(2, parameters)
    b = Builder(opset)
    model = b.model(y=b.op("GroupNormalization", b.input("x", x.shape), scale, bias, num_groups=3))
    groups = x.reshape(2, 3, -1)
    standard = (groups - groups.mean(2, keepdims=True)) / np.sqrt(groups.var(2, keepdims=True) + 1e-5)
    wanted = standard.reshape(2, parameters, -1) * scale[:, None] + bias[:, None]
    found = run_everywhere(intaglio.compile(model, precision="float"), {"x": x})
    assert_close({"y": wanted.reshape(x.shape)}, found)


@pytest.mark.parametrize(("op", "parameters"), [("LayerNormalization", 2), ("RMSNormalization", 1)])
@pytest.mark.parametrize("axis", [-1, 1])
def test_layer_normalization(op, parameters, axis):
    shape = [2, 9, 19]
    check_op(op, shape, *noise(parameters, *shape[axis:]), opset=23, axis=axis)


def test_layer_normalization_far_from_zero():
    b = Builder()
    x = np.float32([[4095, 4097] * 8])
    model = b.model(y=b.op("LayerNormalization", b.input("x", x.shape), np.ones(16, "f")))
    assert_close({"y": x - 4096}, run_everywhere(intaglio.compile(model, precision="float"), {"x": x}))


@pytest.mark.parametrize(
    ("op", "attributes"),
    [
        ("LpNormalization", {"p": 1}),
        ("LpNormalization", {"axis": 1}),
        ("MeanVarianceNormalization", {"axes": [2, 3]}),
        ("LRN", {"size": 5, "alpha": 0.5}),
    ],
    ids=str,
)
def test_normalization_without_weights(op, attributes):
    check_op(op, [2, 9, 5, 7], **attributes)


def spelled_layer_norm(b, x, scale, shift):
    """As PyTorch exports it before opset 17."""
    centered = b.op("Sub", x, b.op("ReduceMean", x, axes=[-1]))
    variance = b.op("ReduceMean", b.op("Pow", centered, 2.0), axes=[-1])
    standard = b.op("Div", centered, b.op("Sqrt", b.op("Add", variance, 1e-5)))
    return b.op("Add", b.op("Mul", standard, scale), shift)


@pytest.mark.parametrize("norm", [spelled_layer_norm, lambda b, *inputs: b.op("LayerNormalization", *inputs)])
def test_a_layer_normalization_is_one_step(norm):
    b = Builder(17)
    model = b.model(y=norm(b, b.input("x", [2, 9, 50]), *noise(2, 50)))
    check_float(model)
    assert step_ops(intaglio.compile(model, precision="float")) == ["standardize"]
