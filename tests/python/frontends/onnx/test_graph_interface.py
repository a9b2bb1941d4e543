"""Unusual inputs and outputs of a graph."""

import intaglio
import numpy as np
import pytest
from checks import assert_same_bytes, check_float, check_quantized, raises_naming
from models import Builder, identity_model, noise, samples_for, save_samples, small_model
from onnx import helper

UNRELATED_SHAPES = {
    "images": [6, 3, 8, 8],
    "poses": [6, 4, 4],
    "anchors": [1, 384, 11],
    "queries": [1, 384, 256],
}


def model_with_unrelated_inputs():
    b = Builder()
    return b.model(
        **{f"{name}_out": b.linear(b.input(name, shape), 4) for name, shape in UNRELATED_SHAPES.items()}
    )


def test_a_leading_dimension_is_not_taken_for_a_batch():
    assert "4 samples" in str(check_quantized(model_with_unrelated_inputs()))


def test_a_sample_with_another_leading_dimension_is_named():
    model = model_with_unrelated_inputs()
    samples = samples_for(model, 3)
    samples[2]["poses"] = noise(12, 4, 4)
    save_samples("calib", samples)
    with raises_naming("'poses'", "02.npz", "12x4x4", "6x4x4"):
        intaglio.compile(model, "calib")


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64", "uint8", "int16", "int64", "bool"])
@pytest.mark.parametrize("shape", [(), (0, 3), (2, 3)], ids=str)
def test_an_input_goes_straight_to_an_output(dtype, shape):
    model = identity_model(shape, dtype)
    model.graph.output[0].type.CopyFrom(model.graph.input[0].type)
    x = np.arange(1, 1 + np.prod(shape)).reshape(shape).astype(dtype)
    assert_same_bytes({"y": x}, intaglio.compile(model, precision="float").run({"x": x}))


def test_outputs_that_are_equal_constant_or_read_again():
    b = Builder()
    x = b.conv(b.input("x", [1, 4, 5, 5]), 4)
    b.input("unused", [2])
    model = b.model(first=x, again=b.op("Identity", x), later=b.conv(x, 4), fixed=b.op("Neg", noise(3)))
    check_float(model)
    check_quantized(model)


def test_initializers_listed_as_inputs_are_weights():
    model = small_model()
    sample = samples_for(model, 1)[0]
    wanted = intaglio.compile(model, [sample]).run(sample)
    for tensor in model.graph.initializer:
        model.graph.input.append(helper.make_tensor_value_info(tensor.name, tensor.data_type, tensor.dims))
    assert_same_bytes(wanted, intaglio.compile(model, [sample]).run(sample))


def test_an_unsupported_node_that_no_output_needs_is_ignored():
    b = Builder()
    x = b.input("x", [3, 3])
    b.op("Det", x)
    check_float(b.model(y=b.op("Relu", x)))
