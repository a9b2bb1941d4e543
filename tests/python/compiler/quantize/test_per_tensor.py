"""Plans for hardware with one scale for each tensor, or with no zero points."""

import intaglio
import numpy as np
import pytest
from checks import by_name, fresh_decibels, run_everywhere, step_ops
from models import Builder, samples_for
from networks import NETWORKS

SHAPE = [1, 8, 6, 6]
with_and_without_zero_points = pytest.mark.parametrize("symmetric", [False, True])


def per_tensor(model, **options):
    return intaglio.compile(model, samples_for(model, 30), activation_scales="per-tensor", **options)


@with_and_without_zero_points
@pytest.mark.parametrize("network", NETWORKS)
def test_networks_have_one_range_for_each_tensor_and_meet_the_target(network, symmetric):
    model = network()
    compilation = per_tensor(model, symmetric=symmetric)
    tensors = [tensor for tensor in compilation.report()["tensors"] if tensor["covered"]]
    assert tensors
    assert all(tensor["channels"] is None for tensor in tensors)
    fresh = samples_for(model, 4, seed=2)
    run_everywhere(compilation, fresh[0])
    for output in model.graph.output:
        assert fresh_decibels(model, compilation, fresh, output.name) > 20


def test_scale_moves_between_neighbours_so_that_quiet_channels_survive():
    b = Builder()
    gains = np.float32([1, 300] * 4)[:, None, None, None]
    x = b.op("Relu", b.op("Conv", b.input("x", SHAPE), b.weights(8, 8, 1, 1) * gains), name="uneven")
    model = b.model(y=b.op("Conv", x, b.weights(8, 1, 3, 3) / gains, group=8))
    compilation = per_tensor(model, precision="int8")
    assert fresh_decibels(model, compilation, samples_for(model, 4, seed=2)) > 28
    assert by_name(compilation.report()["tensors"])[x]["equalized"]


@pytest.mark.parametrize("options", [{"activation_scales": "per-tensor"}, {"march": "bayes-e"}], ids=str)
def test_scale_moves_from_a_layer_normalization_into_the_next_weights(options):
    b = Builder()
    gains = np.float32([200] + [1] * 15)
    x = b.op("LayerNormalization", b.input("x", [1, 20, 16]), gains, 0.1 * gains, name="normalized")
    model = b.model(y=b.op("MatMul", x, (b.weights(8, 16) / gains).T))
    compilation = intaglio.compile(model, samples_for(model, 30), precision="int8", effort="none", **options)
    assert fresh_decibels(model, compilation, samples_for(model, 4, seed=2)) > 28


def test_moving_scale_keeps_a_clip_at_six():
    b = Builder()
    gains = np.float32([1, 20] * 4)[:, None, None, None]
    x = b.op("Clip", b.op("Conv", b.input("x", SHAPE), b.weights(8, 8, 1, 1) * gains), 0.0, 6.0)
    model = b.model(y=b.conv(x, 8, 3))
    assert fresh_decibels(model, per_tensor(model, precision="int16"), samples_for(model, 4, seed=2)) > 45


@with_and_without_zero_points
def test_the_inputs_of_nested_concats_share_one_scale(symmetric):
    b = Builder()
    x = b.input("x", SHAPE)
    parts = [b.op("Tanh", b.conv(x, channels)) for channels in (4, 5, 6)]
    inner = b.op("Concat", *parts[:2], axis=1)
    model = b.model(
        y=b.conv(b.op("Concat", inner, parts[2], axis=1), 8), z=b.conv(b.op("Concat", *parts[1:], axis=1), 8)
    )
    compilation = per_tensor(model, symmetric=symmetric)
    report = compilation.report()
    assert len({tuple(by_name(report["tensors"])[part]["covered"]) for part in parts}) == 1
    assert report["rescales"] == []
    assert "requantize" not in step_ops(compilation)


def test_a_rescale_that_remains_is_listed_with_its_reason():
    b = Builder()
    x = b.input("x", SHAPE)
    quiet = b.op("Sigmoid", b.conv(x, 4), name="quiet")
    loud = b.op("Mul", b.op("Tanh", b.conv(x, 4)), 500.0)
    model = b.model(y=b.conv(quiet, 8), z=b.conv(b.op("Concat", quiet, loud, axis=1, name="joined"), 8))
    compilation = per_tensor(model, precision="int8")
    (rescale,) = compilation.report()["rescales"]
    assert (rescale["tensor"], rescale["concat"]) == (quiet, "joined_out0")
    assert "times narrower" in rescale["reason"]
    assert rescale["reason"] in str(compilation)
    assert step_ops(compilation).count("requantize") == 1
    fresh = samples_for(model, 4, seed=2)
    assert fresh_decibels(model, compilation, fresh) > 28
    run_everywhere(compilation, fresh[0])


@pytest.mark.parametrize("scales", ["per-channel", "per-tensor"])
def test_symmetric_scales_keep_a_relu_and_hide_nothing_from_a_second_reader(scales):
    b = Builder()
    x = b.conv(b.input("x", SHAPE), 8)
    identity = np.eye(8, dtype="f")[:, :, None, None]
    model = b.model(rectified=b.op("Conv", b.op("Relu", x), identity), plain=b.op("Conv", x, identity))
    samples = samples_for(model, 10)
    compilation = intaglio.compile(
        model, samples, symmetric=True, activation_scales=scales, rounding="nearest"
    )
    outputs = run_everywhere(compilation, samples[0])
    assert outputs["rectified"].min() == pytest.approx(0, abs=1e-5)
    assert outputs["plain"].min() < -1


@pytest.mark.parametrize("scales", ["per-tensor", "per-channel"])
def test_a_channel_that_seldom_fires_keeps_room_for_more_than_calibration_saw(scales):
    b = Builder()
    x = b.op("Relu", b.op("Conv", b.input("x", [1, 2, 8, 8]), np.eye(2, dtype="f")[..., None, None]))
    model = b.model(y=b.op("Conv", x, np.ones([2, 1, 1, 1], "f"), group=2))

    def with_spike(height):
        values = np.zeros([1, 2, 8, 8], "f")
        values[0, 0] = np.linspace(0, 4, 64).reshape(8, 8)
        values[0, 1, 0, 0] = height
        return {"x": values}

    samples = [with_spike(1 / (1 + index)) for index in range(50)]
    compilation = intaglio.compile(model, samples, activation_scales=scales, precision="int8")
    assert compilation.run(with_spike(2))["y"][0, 1, 0, 0] == pytest.approx(2, rel=0.05)
