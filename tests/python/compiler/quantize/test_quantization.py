"""Graphs and values on which quantizers are known to go wrong."""

import intaglio
import numpy as np
import pytest
from checks import (
    assert_close,
    check_float,
    check_quantized,
    run_everywhere,
    run_onnxruntime,
    step_ops,
)
from models import Builder, noise, samples_for

SHAPE = [1, 8, 6, 6]
in_both_precisions = pytest.mark.parametrize("precision", ["int8", "int16"])


def pointwise_weights(rows):
    return np.float32(rows)[:, :, None, None]


def test_scores_keep_their_precision_beside_boxes():
    b = Builder()
    x = b.input("x", SHAPE)
    boxes = b.op("Mul", b.op("Sigmoid", b.conv(x, 4)), 640.0)
    model = b.model(y=b.op("Concat", boxes, b.op("Sigmoid", b.conv(x, 3)), axis=1))
    samples = samples_for(model, 4)
    # Small logits keep the rounding of the input well under the bar. The step of the boxes would be 2.5.
    samples = [{"x": sample["x"] / 2} for sample in samples]
    found = run_everywhere(intaglio.compile(model, samples), samples[0])["y"]
    np.testing.assert_allclose(found[:, 4:], run_onnxruntime(model, samples[0])["y"][:, 4:], atol=0.01)


def three_convs(b, x):
    return [b.op("Concat", b.conv(x, 4), b.conv(x, 5), b.conv(x, 6), axis=1)]


def nested(b, x):
    return [b.op("Concat", b.op("Concat", b.conv(x, 4), b.conv(x, 5), axis=1), x, axis=1)]


def one_tensor_in_two(b, x):
    shared = b.conv(x, 4)
    return [b.op("Concat", shared, b.conv(x, 5), axis=1), b.op("Concat", b.conv(x, 6), shared, axis=1)]


def along_channels_and_rows(b, x):
    shared = b.conv(x, 4)
    return [b.op("Concat", shared, b.conv(x, 5), axis=1), b.op("Concat", b.conv(x, 4), shared, axis=2)]


@in_both_precisions
@pytest.mark.parametrize("concats", [three_convs, nested, one_tensor_in_two, along_channels_and_rows])
def test_concat_needs_no_rescale(concats, precision):
    b = Builder()
    results = concats(b, b.input("x", SHAPE))
    model = b.model(**{f"y{index}": b.conv(value, 8) for index, value in enumerate(results)})
    assert "requantize" not in step_ops(check_quantized(model, precision))


def test_channels_of_very_different_ranges_keep_their_precision():
    b = Builder()
    gains = np.float32([1, 100] * 4)
    x = b.op("Conv", b.input("x", SHAPE), b.weights(8, 8, 1, 1) * gains[:, None, None, None])
    x = b.op("Conv", b.op("Relu", x), b.weights(8, 1, 3, 3) / gains[:, None, None, None], group=8)
    check_quantized(b.model(y=b.conv(x, 8)))


@in_both_precisions
def test_a_bias_far_above_the_weights_does_not_overflow(precision):
    b = Builder()
    model = b.model(y=b.op("Conv", b.input("x", SHAPE), 1e-7 * noise(2, 8, 3, 3), [5, -4.5]))
    sample = {"x": np.linspace(-64, 63.5, np.prod(SHAPE), dtype="f").reshape(SHAPE)}
    found = run_everywhere(intaglio.compile(model, [sample], precision=precision), sample)["y"]
    np.testing.assert_allclose(np.moveaxis(found, 1, -1) - [5, -4.5], 0, atol=1e-3)


@in_both_precisions
def test_a_filter_of_zeros_gives_its_bias(precision):
    b = Builder()
    weights = b.weights(3, 8, 1, 1)
    weights[1] = 0
    x = b.op("Conv", b.input("x", SHAPE), weights, [0, 0.7, 0])
    model = b.model(direct=x, through_codes=b.op("Conv", x, pointwise_weights(np.eye(3))))
    outputs = check_quantized(model, precision).run({"x": noise(*SHAPE)})
    np.testing.assert_array_equal(outputs["direct"][:, 1], np.float32(0.7))
    np.testing.assert_allclose(outputs["through_codes"][:, 1], 0.7, atol=0.01)


@in_both_precisions
@pytest.mark.parametrize("dead", [1, 4], ids=["one channel", "every channel"])
def test_a_relu_that_never_fires_in_calibration(dead, precision):
    b = Builder()
    biases = [-100.0] * dead + [0.0] * (4 - dead)
    x = b.op("Relu", b.op("Conv", b.input("x", SHAPE), b.weights(4, 8, 1, 1), biases))
    compilation = check_quantized(b.model(y=b.conv(x, 6)), precision)
    assert np.isfinite(run_everywhere(compilation, {"x": 1000 * noise(*SHAPE)})["y"]).all()


@pytest.mark.parametrize("gain", [1e-20, 1e20])
def test_inputs_far_from_one(gain):
    b = Builder()
    model = b.model(y=b.op("Conv", b.input("x", SHAPE), b.weights(4, 8, 3, 3)))
    sample = {"x": gain * noise(*SHAPE)}
    assert_close(
        run_onnxruntime(model, sample), run_everywhere(intaglio.compile(model, [sample]), sample), 28
    )


@in_both_precisions
def test_infinities_saturate_and_nan_gives_the_lowest_code(precision):
    b = Builder()
    model = b.model(y=b.op("MatMul", b.input("x", [5, 1]), [[1.0]]))
    compilation = intaglio.compile(model, [{"x": np.linspace([-1], [1], 5, dtype="f")}], precision=precision)
    inputs = {"x": np.float32([[np.inf], [1e6], [-np.inf], [-1e6], [np.nan]])}
    infinity, huge, minus_infinity, minus_huge, nan = run_everywhere(compilation, inputs)["y"].ravel()
    edge = 1 - 2 / 255  # within a step, since the zero point is a whole number
    assert nan == minus_infinity == minus_huge <= -edge
    assert edge <= huge == infinity < 100


def test_calibration_counts_and_names_values_that_are_not_finite(caplog):
    b = Builder()
    inverse = b.op("Reciprocal", b.input("x", [1, 1, 8]), name="inverse")
    model = b.model(y=b.op("Conv", inverse, [[[1.0]]]))
    compilation = intaglio.compile(model, [{"x": np.float32([[[0, 1, 0, -1, 2, 0, -2, 4]]])}])
    assert f"3 in '{inverse}'" in caplog.text
    found = compilation.run({"x": np.full((1, 1, 8), 2, "f")})
    np.testing.assert_allclose(found["y"], 0.5, atol=0.01)


@in_both_precisions
@pytest.mark.parametrize("channels", [64, 4608])
def test_the_largest_codes_times_the_largest_weights_do_not_saturate(channels, precision):
    b = Builder()
    weights = pointwise_weights([[127] * channels, [-127] * channels])
    model = b.model(y=b.op("Conv", b.input("x", [1, channels, 1, 1]), weights))
    sample = {"x": np.full((1, channels, 1, 1), 255, "f")}
    found = run_everywhere(intaglio.compile(model, [sample], precision=precision), sample)["y"]
    np.testing.assert_allclose(found.ravel(), [255 * 127 * channels, -255 * 127 * channels], rtol=1e-4)


@in_both_precisions
def test_a_relu_hides_nothing_from_a_second_reader(precision):
    b = Builder()
    x = b.conv(b.input("x", SHAPE), 8)
    identity = pointwise_weights(np.eye(8))
    relu = b.op("Relu", x)
    model = b.model(
        rectified=relu, through_codes=b.op("Conv", relu, identity), plain=b.op("Conv", x, identity)
    )
    outputs = check_quantized(model, precision).run({"x": noise(*SHAPE)})
    assert outputs["rectified"].min() == 0
    # The Conv takes its zero points off in float, so zero comes back only to within a float's rounding.
    assert outputs["through_codes"].min() == pytest.approx(0, abs=1e-5)
    assert outputs["plain"].min() < -1


def test_rewrites_keep_a_clip_at_six():
    b = Builder()
    x = b.op(
        "Conv", b.input("x", SHAPE), np.float32([1, 20] * 4)[:, None, None, None] * b.weights(8, 8, 1, 1)
    )
    model = b.model(y=b.conv(b.op("Mul", b.op("Clip", x, 0.0, 6.0), noise(8, 1, 1)), 8, 3))
    check_float(model)
    check_quantized(model, "int16")


def test_an_affine_map_before_padding_leaves_the_border_zero():
    b = Builder()
    x = b.op("Div", b.op("Sub", b.input("x", SHAPE), 2 + noise(8, 1, 1)), 0.25)
    model = b.model(y=b.conv(x, 8, 3))
    check_float(model)
    check_quantized(model)


@in_both_precisions
def test_two_channel_slices_added(precision):
    b = Builder()
    x = b.conv(b.input("x", SHAPE), 10)
    total = b.op("Add", b.op("Slice", x, [0], [5], [1]), b.op("Slice", x, [5], [10], [1]))
    check_quantized(b.model(y=total, z=b.conv(total, 4)), precision)


@in_both_precisions
def test_29_residual_blocks_do_not_drift(precision):
    b = Builder()
    x = b.conv(b.input("x", SHAPE), 8)
    for _ in range(29):
        x = b.op("Add", x, b.op("Mul", b.conv(b.op("Relu", b.conv(x, 8, 3)), 8, 3), 0.2))
    # 59 roundings leave less than the usual four do.
    check_quantized(b.model(y=x), precision, 25)


def test_a_plain_scatter_moves_codes():
    b = Builder()
    x = b.input("x", [1, 4, 6, 6])
    canvas, updates = b.conv(x, 4, name="canvas"), b.conv(x, 4, name="updates")
    rows = np.zeros((1, 4, 6, 6), np.int64) + np.arange(6)[::-1, None]
    model = b.model(y=b.conv(b.op("ScatterElements", canvas, rows, updates, axis=2), 4))
    tensors = intaglio.compile(model, samples_for(model, 4)).report()["tensors"]
    assert [tensor["name"] for tensor in tensors] == ["x", "canvas_out0", "updates_out0"]
