import intaglio
import numpy as np
import pytest
from checks import check_float, check_layer, step_ops
from models import Builder, noise, samples_for

TOKENS = [2, 7, 24]
HIDDEN_KEYS = noise(7, 7) + 9 * np.eye(7) < 0


@pytest.mark.parametrize("causal", [0, 1])
@pytest.mark.parametrize(
    "mask",
    [(), (~HIDDEN_KEYS,), (np.float32(np.where(HIDDEN_KEYS, -np.inf, 0)),)],
    ids=["none", "bool", "float"],
)
def test_attention_between_quantized_layers(causal, mask):
    def layer(b, x):
        projections = b.linear(x, 24), b.linear(x, 12), b.linear(x, 12)
        return b.op("Attention", *projections, *mask, q_num_heads=4, kv_num_heads=2, is_causal=causal)

    check_layer(layer, TOKENS, opset=23)


@pytest.mark.parametrize("interleaved", [0, 1])
def test_rotary_embedding_between_quantized_layers(interleaved):
    angles, positions = noise(9, 3), np.arange(14).reshape(2, 7) % 9
    attributes = {"num_heads": 3, "rotary_embedding_dim": 6, "interleaved": interleaved}

    def layer(b, x):
        return b.op("RotaryEmbedding", x, np.cos(angles), np.sin(angles), positions, **attributes)

    check_layer(layer, TOKENS, opset=23)


@pytest.mark.parametrize("channels", [8, 48])
def test_pytorchs_guard_against_nan_is_part_of_the_attention_step(channels):
    b = Builder()
    queries, keys, values = (b.input(name, [2, 40, channels]) for name in "qkv")
    scores = b.op("MatMul", queries, b.op("Transpose", keys, perm=[0, 2, 1]))
    shares = b.op("Softmax", b.op("Add", scores, b.input("mask", [40, 40])), axis=-1)
    model = b.model(y=b.op("MatMul", b.op("Where", b.op("IsNaN", shares), 0.0, shares), values))
    inputs = samples_for(model, 1)[0]
    inputs["mask"][3] = -np.inf
    check_float(model, inputs)
    compilation = intaglio.compile(model, precision="float")
    assert step_ops(compilation) == ["guarded_attention"]
    assert not compilation.run(inputs)["y"][:, 3].any()


def shifted_windows(b, scores):
    windows = b.op("Reshape", b.op("Add", scores, noise(3, 9, 9)), [2, 2, 3, 9, 9])
    return b.op("Softmax", b.op("Reshape", b.op("Add", windows, noise(2, 1, 9, 9)), [4, 3, 9, 9]), axis=-1)


def softmax_in_another_batch(b, scores):
    masked = b.op("Where", b.input("mask", [6, 1, 1, 9], bool), -1e9, b.op("Reshape", scores, [6, 2, 9, 9]))
    return b.op("Reshape", b.op("Softmax", masked, axis=-1), [4, 3, 9, 9])


def scores_kept_by_a_mask(b, scores):
    return b.op("Softmax", b.op("Where", b.input("mask", [9, 9], bool), scores, -1e9), axis=-1)


def mask_before_the_scores(b, scores):
    return b.op("Softmax", b.op("Add", b.input("mask", [4, 3, 9, 9]), scores), axis=-1)


@pytest.mark.parametrize(
    "shares", [shifted_windows, softmax_in_another_batch, scores_kept_by_a_mask, mask_before_the_scores]
)
def test_masks_as_timm_and_hugging_face_write_them_are_part_of_the_step(shares):
    b = Builder()
    queries, keys, values = (b.input(name, [4, 3, 9, 9]) for name in "qkv")
    model = b.model(y=b.op("MatMul", shares(b, b.op("MatMul", queries, keys)), values))
    check_float(model, samples_for(model, 1)[0])
    steps = step_ops(intaglio.compile(model, precision="float"))
    assert "attention" in steps
    assert not {"matmul", "softmax"} & set(steps)


def test_the_attention_operator_fuses_with_a_mask_that_is_an_input():
    b = Builder(opset=23)
    operands = [b.input(name, [1, 2, 7, 40]) for name in "qkv"]
    model = b.model(y=b.op("Attention", *operands, b.input("mask", [7, 7])))
    inputs = samples_for(model, 1)[0]
    check_float(model, inputs)
    inputs["mask"][3] = -np.inf
    compilation = intaglio.compile(model, precision="float")
    assert "softmax" not in step_ops(compilation)
    assert not compilation.run(inputs)["y"][:, :, 3].any()
