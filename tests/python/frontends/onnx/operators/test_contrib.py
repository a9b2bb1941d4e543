"""The fused operators of ONNX Runtime's optimizer."""

import intaglio
import numpy as np
import pytest
from checks import check_float, check_quantized, raises_naming
from models import Builder, noise

TOKENS = [2, 5, 12]
MASKS = {
    "no mask": "",
    "lengths": np.int32([3, 5]),
    "keys": np.int32([[1, 0, 1, 1, 0], [1, 1, 1, 1, 1]]),
    "pairs": np.int32(noise(2, 5, 5) > 0) | np.eye(5, dtype=np.int32),
}


def fused(b, op_type, *inputs, **attributes):
    return b.op(op_type, *inputs, domain="com.microsoft", **attributes)


@pytest.mark.parametrize(
    "activation",
    [
        {"activation": "Relu"},
        {"activation": "Sigmoid"},
        {"activation": "LeakyRelu", "activation_params": [0.3]},
        {"activation": "Clip", "activation_params": [-0.5, 1.0]},
        {"activation": "HardSigmoid", "activation_params": [0.4, 0.3]},
    ],
    ids=lambda attributes: attributes["activation"],
)
@pytest.mark.parametrize("residual", ["", "x"])
def test_fused_conv(activation, residual):
    b = Builder()
    x = b.input("x", [1, 8, 6, 7])
    y = fused(
        b, "FusedConv", x, b.weights(8, 4, 3, 3), noise(8), residual, group=2, pads=[1] * 4, **activation
    )
    check_float(b.model(y=y))
    check_quantized(b.model(y=y))


def test_fused_gemm():
    b = Builder()
    activation = {"activation": "LeakyRelu", "activation_alpha": 0.3}
    y = fused(b, "FusedGemm", b.input("x", [5, 17]), b.weights(9, 17), noise(9), transB=1, **activation)
    check_float(b.model(y=y))
    check_quantized(b.model(y=y))


@pytest.mark.parametrize("flags", ["", "transA", "transB transBatchB", "transA transBatchA transBatchB"])
def test_fused_matmul(flags):
    b = Builder()
    operands = b.input("a", [3] * 4), b.input("b", [3] * 4)
    check_float(b.model(y=fused(b, "FusedMatMul", *operands, alpha=0.5, **dict.fromkeys(flags.split(), 1))))


@pytest.mark.parametrize(
    ("op", "biases"), [("Gelu", 0), ("QuickGelu", 0), ("FastGelu", 0), ("FastGelu", 1), ("BiasGelu", 1)]
)
def test_gelu(op, biases):
    b = Builder()
    check_float(b.model(y=fused(b, op, b.input("x", TOKENS), *noise(biases, 12))))


@pytest.mark.parametrize(
    ("op", "parameters"),
    [("SkipLayerNormalization", count) for count in (1, 2, 3)]
    + [("SkipSimplifiedLayerNormalization", count) for count in (1, 2)],
)
def test_skip_normalization(op, parameters):
    b = Builder()
    inputs = b.input("x", TOKENS), b.input("skip", TOKENS), *noise(parameters, 12)
    y, _, _, total = fused(b, op, *inputs, outputs=4, epsilon=0.1)
    check_float(b.model(y=y, total=total))


def test_simplified_layer_normalization():
    b = Builder()
    check_float(b.model(y=b.op("SimplifiedLayerNormalization", b.input("x", TOKENS), noise(12), epsilon=0.1)))


@pytest.mark.parametrize("mask", MASKS)
@pytest.mark.parametrize("attributes", [{}, {"unidirectional": 1}, {"qkv_hidden_sizes": [9, 9, 18]}], ids=str)
def test_attention(mask, attributes):
    b = Builder()
    inputs = b.input("x", TOKENS), b.weights(36, 12).T, noise(36), MASKS[mask], "", noise(1, 3, 5, 5)
    check_float(b.model(y=fused(b, "Attention", *inputs, num_heads=3, **attributes)))


@pytest.mark.parametrize("mask", MASKS)
@pytest.mark.parametrize("attributes", [{}, {"unidirectional": 1, "scale": 0.2}], ids=str)
def test_multi_head_attention(mask, attributes):
    b = Builder()
    inputs = b.input("q", TOKENS), b.input("k", TOKENS), b.input("v", [2, 5, 6]), noise(30), MASKS[mask]
    model = b.model(y=fused(b, "MultiHeadAttention", *inputs, num_heads=3, **attributes))
    check_float(model)


def test_keys_that_are_split_into_heads_are_refused():
    b = Builder()
    inputs = b.input("q", TOKENS), b.input("k", [2, 3, 5, 4]), b.input("v", [2, 3, 5, 4])
    with raises_naming("MultiHeadAttention", "split into heads", "[batch, sequence, features]"):
        intaglio.compile(b.model(y=fused(b, "MultiHeadAttention", *inputs, num_heads=3)), precision="float")


def test_packed_attention_is_refused():
    b = Builder()
    model = b.model(y=fused(b, "MultiHeadAttention", b.input("x", [2, 5, 3, 3, 4]), num_heads=3))
    with raises_naming("MultiHeadAttention", "packed", "[batch, sequence, features]"):
        intaglio.compile(model, precision="float")
