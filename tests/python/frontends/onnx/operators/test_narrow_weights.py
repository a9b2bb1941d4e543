"""Weights of 4 bits behind DequantizeLinear."""

import intaglio
import numpy as np
import pytest
from checks import check_float, check_quantized, raises_naming
from models import Builder
from onnx import TensorProto, helper

WEIGHTS = (5, 9, 3, 3)


def with_nibbles(model, element_type, **arrays):
    for name, array in arrays.items():
        model.graph.initializer.append(helper.make_tensor(name, element_type, array.shape, array.ravel()))
    return model


@pytest.mark.parametrize(("element_type", "lowest"), [(TensorProto.INT4, -8), (TensorProto.UINT4, 0)])
@pytest.mark.parametrize(
    ("scales", "attributes"), [((), {}), ((5,), {"axis": 0}), ((5, 3, 3, 3), {"axis": 1, "block_size": 4})]
)
def test_weights_for_a_convolution(element_type, lowest, scales, attributes):
    b = Builder(21)
    weights = b.op(
        "DequantizeLinear", "codes", np.float32(b.random.uniform(1, 2, scales)), "zeros", **attributes
    )
    codes, zeros = (b.random.integers(lowest, lowest + 16, shape) for shape in (WEIGHTS, scales))
    model = b.model(y=b.op("Conv", b.input("x", [1, 9, 6, 6]), weights))
    model = with_nibbles(model, element_type, codes=codes, zeros=zeros)
    check_float(model)
    check_quantized(model)


def test_other_readers_are_refused_with_the_types_name():
    b = Builder(21)
    model = b.model(y=b.op("Add", b.input("x", [3]), b.op("Cast", "codes", to=TensorProto.FLOAT)))
    with raises_naming("'codes'", "INT4", "DequantizeLinear"):
        intaglio.compile(with_nibbles(model, TensorProto.INT4, codes=np.arange(3)), precision="float")
