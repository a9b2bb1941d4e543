"""An input of a rank that its operator does not take is refused, with the node's name."""

import intaglio
import numpy as np
import pytest
from checks import raises_naming
from models import Builder, noise

TOKENS = [2, 5, 6]


def scalar_bias(b):
    inputs = (b.input(name, TOKENS) for name in "qkv")
    return b.op("MultiHeadAttention", *inputs, 1.0, num_heads=3, domain="com.microsoft", name="wrong")


def scalar_regions(b):
    return b.op("RoiAlign", b.input("x", [1, 1, 4, 4]), 1.0, [0], name="wrong")


def scalar_rotations(b):
    return b.op("RotaryEmbedding", b.input("x", [1, 2, 3, 4]), 1.0, noise(5, 2), [[0, 1, 2]], name="wrong")


def empty_limit(b):
    return b.op("Add", b.input("x", [1]), b.op("Range", 0.0, np.float32([]), 1.0, name="wrong"))


@pytest.mark.parametrize(
    ("layer", "cause"),
    [
        (scalar_bias, "too few axes"),
        (scalar_regions, "too few axes"),
        (scalar_rotations, "too few axes"),
        (empty_limit, "must be scalars"),
    ],
)
def test_it_is_refused(layer, cause):
    b = Builder()
    with raises_naming("wrong", cause):
        intaglio.compile(b.model(y=layer(b)), precision="float")
