"""Models that arrive quantized compile without samples, keep their scales, and get integer kernels."""

from pathlib import Path

import intaglio
import networks
import numpy as np
import onnx
import pytest
from checks import assert_close, raises_naming, run_everywhere, run_onnxruntime, step_ops
from models import Builder, noise, samples_for
from onnxruntime import quantization
from onnxruntime.quantization import QuantFormat, QuantType

FORMATS = pytest.mark.parametrize("form", [QuantFormat.QDQ, QuantFormat.QOperator], ids=str)
CODE_TYPES = [np.uint8, np.int8, np.uint16, np.int16]
# Any rounding of our own would leave less than 40 dB. What differs is a rare half that falls the other way.
SAME_SCALES_DECIBELS = 45


class Reader(quantization.CalibrationDataReader):
    def __init__(self, samples):
        self.samples = iter(samples)

    def get_next(self):
        return next(self.samples, None)


def with_typed_outputs(model):
    """ONNX Runtime's quantizer needs them."""
    return onnx.shape_inference.infer_shapes(model)


def quantized(model, form=QuantFormat.QDQ, activations=QuantType.QUInt8, **options):
    reader = Reader(samples_for(model, 4))
    quantization.quantize_static(
        with_typed_outputs(model), "q.onnx", reader, form, activation_type=activations, **options
    )
    return onnx.load("q.onnx")


def with_unsigned_weights(model):
    """The same function. Without VNNI, ONNX Runtime's products of uint8 and int8 overflow 16 bits."""
    result = onnx.ModelProto()
    result.CopyFrom(model)
    for tensor in result.graph.initializer:
        if tensor.data_type == onnx.TensorProto.INT8:
            codes = onnx.numpy_helper.to_array(tensor).view(np.uint8) ^ np.uint8(128)
            tensor.CopyFrom(onnx.numpy_helper.from_array(codes, tensor.name))
    del result.graph.value_info[:]
    return result


def check(model, inputs=None, least_decibels=SAME_SCALES_DECIBELS, *, mixes_signs=False):
    inputs = samples_for(model, 1)[0] if inputs is None else inputs
    compilation = intaglio.compile(model, threads=1)
    wanted = run_onnxruntime(with_unsigned_weights(model) if mixes_signs else model, inputs)
    assert_close(wanted, run_everywhere(compilation, inputs), least_decibels)
    return compilation


def precisions(compilation):
    return {name for name, count in compilation.info()["multiply_adds"].items() if count > 0}


def integers(dtype, *shape, seed=0):
    limits = np.iinfo(dtype)
    return np.random.default_rng(seed).integers(limits.min, limits.max, shape, dtype, endpoint=True)


def rounded(b, x, step, zero_point, **attributes):
    codes = b.op("QuantizeLinear", x, step, zero_point, **attributes)
    return b.op("DequantizeLinear", codes, step, zero_point, **attributes)


def every_qlinear_op():
    b = Builder()
    x = b.op("LeakyRelu", b.conv(b.input("x", [1, 3, 12, 12]), 8, 3), alpha=0.2)
    x = b.op("MaxPool", b.op("Mul", x, b.op("Sigmoid", b.conv(x, 8, 3, group=8))), kernel_shape=[2, 2])
    pooled = b.op("AveragePool", x, kernel_shape=[3, 3], pads=[1] * 4)
    x = b.op("Concat", b.op("Add", x, b.conv(x, 8)), pooled, axis=1)
    features = b.op("Reshape", b.op("GlobalAveragePool", x), [1, 16])
    logits = b.op("Gemm", b.linear(features, 12), b.weights(5, 12), b.weights(5), transB=1, alpha=2.0)
    return b.model(maps=b.conv(x, 4), logits=logits, scores=b.op("Softmax", logits))


@FORMATS
@pytest.mark.parametrize("activations", [QuantType.QUInt8, QuantType.QInt8], ids=str)
@pytest.mark.parametrize("per_channel", [False, True])
def test_onnxruntime_quantizations(form, activations, per_channel):
    model = quantized(every_qlinear_op(), form, activations, per_channel=per_channel)
    compilation = check(model, mixes_signs=activations == QuantType.QUInt8)
    assert precisions(compilation) == {"int8"}
    assert "cast" not in step_ops(compilation)


@FORMATS
@pytest.mark.parametrize("network", networks.NETWORKS)
def test_networks(network, form):
    model = network()
    # Before opset 13, DequantizeLinear has no axis.
    per_channel = model.opset_import[0].version >= 13
    assert precisions(check(quantized(model, form, per_channel=per_channel), mixes_signs=True)) == {"int8"}


@pytest.mark.parametrize("activations", [QuantType.QUInt16, QuantType.QInt16], ids=str)
def test_16_bit_activations(activations):
    assert precisions(check(quantized(every_qlinear_op(), activations=activations))) == {"int16"}


def test_weights_beyond_int8_stay_float():
    b = Builder()
    x = rounded(b, b.input("x", [1, 8, 6, 6]), 0.03, np.uint8(120))
    weights = b.op("DequantizeLinear", integers(np.uint8, 4, 8, 3, 3), 0.01, np.uint8(40))
    assert precisions(check(b.model(y=b.op("Conv", x, weights)), least_decibels=110)) == {"float"}


def test_weights_off_any_grid_stay_float():
    b = Builder()
    model = b.model(
        y=b.op("Conv", rounded(b, b.input("x", [1, 8, 6, 6]), 0.03, np.uint8(9)), b.weights(4, 8, 3, 3))
    )
    assert precisions(check(model, least_decibels=110)) == {"float"}


def test_the_lowest_weight_and_a_filter_of_zeros():
    b = Builder()
    weights = integers(np.int8, 4, 8, 3, 3)
    weights[0, 0], weights[1] = -128, 0
    x = rounded(b, b.input("x", [1, 8, 6, 6]), 0.03, np.int8(-7))
    model = b.model(y=b.op("Conv", x, b.op("DequantizeLinear", weights, 0.01), pads=[1] * 4))
    assert precisions(check(model, least_decibels=110)) == {"int8"}


def test_activation_scales_for_each_channel_fold_into_a_depthwise_conv():
    b = Builder()
    x = rounded(b, b.input("x", [1, 3, 6, 6]), [0.01, 0.02, 0.05], np.uint8([100, 128, 150]), axis=1)
    weights = b.op("DequantizeLinear", integers(np.int8, 3, 1, 3, 3), 0.01)
    model = b.model(y=b.op("Conv", x, weights, group=3, pads=[1] * 4))
    assert precisions(check(model, least_decibels=110)) == {"int8"}


@pytest.mark.parametrize("dtype", CODE_TYPES)
def test_roundings_that_change_nothing_take_no_step(dtype):
    b = Builder(21)
    scales = 0.05, dtype(100)
    x = b.op(
        "DequantizeLinear",
        b.op("Transpose", b.op("QuantizeLinear", b.input("x", [8, 8, 2, 1]), *scales)),
        *scales,
    )
    x = rounded(b, b.op("MaxPool", rounded(b, x, *scales), kernel_shape=[2, 2]), *scales)
    steps = step_ops(check(b.model(y=x), least_decibels=np.inf))
    assert [step for step in steps if step != "copy"] == ["div", "max_pool", "dequantize"]


@pytest.mark.parametrize("second", [(0.07, np.uint8(100)), (0.05, np.uint8(250)), (0.05, np.int8(100))])
def test_a_second_rounding_with_other_scales_stays(second):
    b = Builder()
    x = rounded(b, b.input("x", [4, 50]), 0.05, np.uint8(100))
    check(b.model(y=rounded(b, b.op("Concat", x, x, axis=1), *second)), least_decibels=np.inf)


def test_halves_round_as_a_division_does():
    b = Builder()
    step = np.float32(0.07)
    halves = (np.arange(-128, 127, dtype=np.float32) + 0.5) * step
    assert (np.rint(halves / step) != np.rint(halves * (1 / step))).any()
    model = b.model(y=b.op("QuantizeLinear", b.input("x", halves.shape), step, np.int8(0)))
    found = run_everywhere(intaglio.compile(model), {"x": halves})
    assert_close({"y": np.rint(halves / step).astype(np.int8)}, found)


def test_the_last_block_may_be_short():
    b = Builder(21)
    steps = 0.01 + np.abs(noise(2, 3)) / 50
    y = rounded(b, b.input("x", [2, 10]), steps, integers(np.int8, 2, 3), axis=-1, block_size=4)
    check(b.model(y=y), least_decibels=np.inf)


def test_dynamic_quantization():
    b = Builder()
    model = b.model(y=b.linear(b.op("Relu", b.linear(b.input("x", [2, 5, 24]), 600)), 8))
    quantization.quantize_dynamic(with_typed_outputs(model), "q.onnx", per_channel=True)
    assert precisions(check(onnx.load("q.onnx"), mixes_signs=True)) == {"int8"}


def test_dynamic_quantization_of_convolutions():
    model = with_typed_outputs(networks.residual())
    quantization.quantize_dynamic(model, Path("q.onnx"), weight_type=QuantType.QUInt8)
    check(onnx.load("q.onnx"))


def test_matmul_integer_is_exact_beyond_float32():
    b = Builder()
    a, weights = integers(np.uint8, 3, 5000) | 128, np.abs(integers(np.int8, 5000, 4) | 1)
    wanted = (a.astype(np.int32) - 3) @ weights.astype(np.int32)
    assert (wanted.astype(np.float32) != wanted).any()
    compilation = intaglio.compile(
        b.model(y=b.op("MatMulInteger", b.input("a", a.shape, np.uint8), weights, np.uint8(3)))
    )
    assert precisions(compilation) == {"int8"}
    assert_close({"y": wanted}, run_everywhere(compilation, {"a": a}))


def test_conv_integer_is_exact_beyond_float32():
    b = Builder()
    x, weights = integers(np.uint8, 1, 600, 4, 4) | 128, integers(np.uint8, 4, 300, 3, 3) | 128
    y = b.op("ConvInteger", b.input("x", x.shape, np.uint8), weights, np.uint8(3), group=2, pads=[1] * 4)
    assert check(b.model(y=y), {"x": x}).run({"x": x})["y"].max() > 2**24


def test_float_precision_keeps_the_roundings_and_multiplies_in_float():
    model = quantized(every_qlinear_op())
    inputs = samples_for(model, 1)[0]
    compilation = intaglio.compile(model, precision="float")
    assert precisions(compilation) == {"float"}
    assert_close(run_onnxruntime(model, inputs), run_everywhere(compilation, inputs), SAME_SCALES_DECIBELS)


def test_scales_that_do_not_fit_their_axis_are_refused():
    b = Builder()
    model = b.model(y=b.op("QuantizeLinear", b.input("x", [2, 4]), [0.1, 0.2, 0.3], name="round"))
    with raises_naming("round", "3 values", "axis 1"):
        intaglio.compile(model)


def test_narrower_codes_are_refused():
    b = Builder(21)
    model = b.model(
        y=b.op("QuantizeLinear", b.input("x", [4]), 0.1, output_dtype=onnx.TensorProto.INT4, name="round")
    )
    with raises_naming("round", "8 or 16 bits"):
        intaglio.compile(model)
