import numpy as np
import pytest
from checks import check_layer
from models import noise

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
