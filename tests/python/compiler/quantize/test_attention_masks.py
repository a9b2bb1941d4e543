"""However a mask is written, it reaches no range and leaves masked probabilities at 0."""

import intaglio
import numpy as np
import pytest
from checks import INT8_DECIBELS, assert_close, run_everywhere, run_onnxruntime
from models import Builder, noise

VISIBLE = np.tri(12, dtype=bool)


@pytest.mark.parametrize("precision", ["int8", "int16", "auto"])
@pytest.mark.parametrize("fill", [-np.inf, -3.4e38, -1e4])
@pytest.mark.parametrize("op_type", ["Add", "Where"])
def test_masked_probabilities_are_zero(op_type, fill, precision):
    b = Builder()
    x = b.input("x", [2, 12, 16])
    logits = b.op(
        "MatMul", b.op("Div", b.linear(x, 16), 4.0), b.op("Transpose", b.linear(x, 16), perm=[0, 2, 1])
    )
    mask = VISIBLE if op_type == "Where" else np.float32(np.where(VISIBLE, 0, fill))
    b.input("mask", mask.shape, mask.dtype)
    masked = b.op("Where", "mask", logits, fill) if op_type == "Where" else b.op("Add", logits, "mask")
    shares = b.op("Softmax", masked)
    model = b.model(shares=shares, y=b.linear(b.op("MatMul", shares, b.linear(x, 16)), 16))
    inputs = {"x": noise(2, 12, 16), "mask": mask}
    found = run_everywhere(intaglio.compile(model, [inputs], precision=precision), inputs)
    assert not found["shares"][:, ~VISIBLE].any()
    assert_close(run_onnxruntime(model, inputs), found, INT8_DECIBELS)
