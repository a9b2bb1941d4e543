import intaglio
import numpy as np
import pytest
from checks import (
    check_float,
    check_layer,
    check_quantized,
    decibels,
    raises_naming,
    run_onnxruntime,
    step_ops,
)
from models import Builder, noise, samples_for

DOUBLE = {"strides": [2, 2]}
CASES = {
    "2x2": ([1, 8, 5, 4], [8, 8, 2, 2], DOUBLE),
    "4x4": ([2, 3, 5, 4], [3, 64, 4, 4], DOUBLE | {"pads": [1] * 4}),
    "output padding": ([1, 5, 4, 4], [5, 6, 3, 3], DOUBLE | {"pads": [1] * 4, "output_padding": [1, 1]}),
    "no stride": ([1, 5, 6, 6], [5, 4, 3, 2], {"dilations": [2, 3], "pads": [0, 4, 1, 0]}),
    "dilated": ([1, 4, 5, 5], [4, 4, 3, 3], {"strides": [3, 2], "dilations": [2, 4]}),
    "gaps": ([1, 4, 3, 3], [4, 4, 1, 2], {"strides": [2, 3]}),
    "pads wider than the kernel": ([1, 4, 8, 8], [4, 4, 2, 3], DOUBLE | {"pads": [5, 1, 0, 7]}),
    "grouped": ([1, 6, 4, 4], [6, 5, 3, 3], DOUBLE | {"group": 2}),
    "depthwise": ([1, 9, 4, 5], [9, 1, 4, 4], DOUBLE | {"group": 9, "pads": [1] * 4}),
    "SAME_UPPER": ([1, 4, 4, 5], [4, 4, 3, 5], DOUBLE | {"auto_pad": "SAME_UPPER"}),
    "SAME_LOWER": ([1, 4, 4, 5], [4, 4, 3, 5], DOUBLE | {"auto_pad": "SAME_LOWER"}),
    "output shape": ([1, 4, 4, 4], [4, 4, 3, 3], DOUBLE | {"output_shape": [8, 10]}),
    "1D": ([2, 6, 9], [6, 5, 8], {"strides": [4], "pads": [2, 2]}),
    "3D": ([1, 3, 3, 4, 3], [3, 4, 2, 3, 3], {"strides": [2, 1, 3], "pads": [0, 1, 1, 1, 0, 1]}),
}
every_case = pytest.mark.parametrize(("shape", "kernel", "attributes"), CASES.values(), ids=CASES)


@every_case
def test_conv_transpose(shape, kernel, attributes):
    biases = 0.2 * noise(kernel[1] * attributes.get("group", 1))
    check_layer(lambda b, x: b.op("ConvTranspose", x, b.weights(*kernel), biases, **attributes), shape)


@every_case
def test_conv_transpose_whose_weights_are_inputs(shape, kernel, attributes):
    b = Builder()
    biases = b.input("biases", [kernel[1] * attributes.get("group", 1)])
    check_float(
        b.model(y=b.op("ConvTranspose", b.input("x", shape), b.input("w", kernel), biases, **attributes))
    )


@pytest.mark.parametrize(("inputs", "outputs"), [(3, 64), (8, 8)])
def test_each_output_channel_has_its_own_scale(inputs, outputs):
    gains = np.logspace(-4, 0, outputs, dtype=np.float32)
    b = Builder()
    weights = noise(inputs, outputs, 4, 4) * gains[:, None, None]
    x = b.input("x", [1, inputs, 6, 6])
    model = b.model(y=b.op("ConvTranspose", x, weights, gains, pads=[1] * 4, **DOUBLE))
    sample = samples_for(model, 1)[0]
    wanted, found = run_onnxruntime(model, sample)["y"], check_quantized(model).run_reference(sample)["y"]
    assert min(decibels(wanted[0, channel], found[0, channel]) for channel in range(outputs)) > 30


@pytest.mark.parametrize(
    "attributes",
    [{"group": 3}, {"group": 0}, {"pads": [4] * 4}, {"output_shape": [5]}, {"output_padding": [-1, 0]}],
    ids=str,
)
def test_a_malformed_conv_transpose_is_named(attributes):
    b = Builder()
    y = b.op("ConvTranspose", b.input("x", [1, 4, 3, 3]), noise(4, 2, 2, 2), name="culprit", **attributes)
    with raises_naming("ConvTranspose", "culprit"):
        intaglio.compile(b.model(y=y), precision="float")


def test_col2im_adds_overlapping_blocks():
    b = Builder(18)
    window = {"strides": [2, 1], "dilations": [1, 2], "pads": [1, 0, 1, 1]}
    check_float(b.model(y=b.op("Col2Im", b.input("x", [2, 3 * 6, 3 * 5]), [5, 6], [3, 2], **window)))


@pytest.mark.parametrize("activation", ["Relu", "HardSwish"])
@pytest.mark.parametrize("case", ["2x2", "4x4", "3D"])
def test_what_follows_a_conv_transpose_fuses_with_it(case, activation):
    shape, kernel, attributes = CASES[case]
    b = Builder()
    y = b.op("ConvTranspose", b.input("x", shape), b.weights(*kernel), **attributes)
    statistics = [noise(kernel[1], seed=seed) for seed in range(3)]
    y = b.op("BatchNormalization", y, *statistics, np.ones(kernel[1], np.float32))
    model = b.model(y=b.conv(b.op(activation, y), 4))
    check_float(model)
    assert set(step_ops(check_quantized(model))) <= {"quantize", "copy", "conv"}
