"""Ranges hold on scenes that calibration never saw, and the verdict claims no more than the samples show."""

import intaglio
import intaglio.torch as it
import numpy as np
import onnx
import pytest
import torch
from checks import decibels, fresh_decibels, layer_precisions, run_onnxruntime
from command import execute, refuse, succeed
from models import Builder, model_with_a_fragile_layer, noise, samples_for, save_samples, small_model
from pictures import REAL, SIDE, as_sample, clip, made_up, model_sensitive_to_light, save_photographs

IMAGE = (1, 3, SIDE, SIDE)


def gated_weights():
    """Channel 0 fires only where input channel 0 is over 6, and then as strongly as the others."""
    weights, biases = Builder().weights(16, 8, 1, 1), np.zeros(16, "f")
    weights[0], biases[0] = np.eye(8)[0, :, None, None], -6
    weights[1:, 0] = 0
    weights[1] *= 0.01
    return weights, biases


def waking_sample():
    x = noise(1, 8, 12, 12, seed=99)
    x[:, 0] = 8.5
    return x


@pytest.mark.parametrize("precision", ["int8", "int16"])
def test_a_channel_that_never_fired_does_not_clip_when_it_does(precision):
    b = Builder()
    x = b.op("Relu", b.op("Conv", b.input("x", [1, 8, 12, 12]), *gated_weights(), name="gate"))
    model = b.model(y=b.conv(x, 4))
    compilation = intaglio.compile(
        model, samples_for(model, 20), precision=precision, set_precision={"gate": "float"}
    )
    assert fresh_decibels(model, compilation, [{"x": waking_sample()}]) > 30


def test_nor_does_it_in_training():
    torch.manual_seed(0)
    model = torch.nn.Sequential(torch.nn.Conv2d(8, 16, 1), torch.nn.ReLU(), torch.nn.Conv2d(16, 4, 1))
    model[0].weight.data, model[0].bias.data = map(torch.from_numpy, gated_weights())
    prepared = it.prepare(model, set_precision={"0": "float"}).eval()
    it.calibrate(prepared, [torch.randn(2, 8, 12, 12) for _ in range(10)])
    x = torch.from_numpy(waking_sample())
    assert decibels(model(x).detach(), prepared(x).detach()) > 30


@pytest.mark.parametrize("precision", ["auto", "int16"])
def test_logits_that_were_always_negative_may_be_positive(precision):
    b = Builder()
    logits = b.op("Conv", b.input("x", [1, 8, 12, 12]), b.weights(1, 8, 1, 1), [-8.0], name="logits")
    model = b.model(y=b.conv(logits, 1))
    compilation = intaglio.compile(
        model, samples_for(model, 20), precision=precision, set_precision={"logits": "float"}
    )
    weights = onnx.numpy_helper.to_array(model.graph.initializer[0])
    found_object = {"x": np.ones((1, 1, 12, 12), "f") * 12 * weights / np.sum(weights**2)}
    assert fresh_decibels(model, compilation, [found_object]) > 25


def test_int16_is_no_worse_than_the_default_on_louder_samples():
    b = Builder()
    x = b.input("x", [1, 8, 12, 12])
    for _ in range(4):
        x = b.op("Relu", b.op("Sub", b.conv(x, 32, 3), 0.5))
    model = b.model(y=b.conv(x, 4))
    samples, louder = samples_for(model, 10), [{"x": 2 * one["x"]} for one in samples_for(model, 8, seed=2)]
    default, wide = (intaglio.compile(model, samples, precision=precision) for precision in ("auto", "int16"))
    assert fresh_decibels(model, wide, louder) >= fresh_decibels(model, default, louder)


def edge_detector():
    """Its output shrinks with the contrast, so coarse steps lose it in the dark."""
    b = Builder()
    weights = b.weights(8, 3, 3, 3)
    edges = b.op("Conv", b.input("image", IMAGE), weights - weights.mean((2, 3), keepdims=True))
    return b.model(y=b.conv(b.op("Relu", edges), 4))


LIGHTS = {
    "dark": lambda pixels: 0.1 * pixels,
    "haze": lambda pixels: 0.3 * pixels + 160,
    "bright": lambda pixels: 2.0 * pixels,
    "noise": lambda pixels: pixels + 25 * noise(*pixels.shape),
}


@pytest.mark.parametrize("form", ["photographs", "arrays"])
def test_images_are_calibrated_and_judged_in_other_light(form):
    model, photographs = edge_detector(), [made_up(seed) for seed in range(30)]
    if form == "arrays":
        compilation = intaglio.compile(model, map(as_sample, photographs))
    else:
        compilation = intaglio.compile(model, save_photographs("photos", photographs), std=255)
    assert [row["name"] for row in compilation.report()["details"]] == ["y, in other light"]
    for name, light in LIGHTS.items():
        unseen = [as_sample(np.rint(light(made_up(seed)).clip(0, 255))) for seed in range(100, 108)]
        assert fresh_decibels(model, compilation, unseen) > 23, name


def test_other_arrays_of_an_images_shape_are_left_as_they_are():
    assert "other light" not in str(intaglio.compile(small_model(IMAGE), samples_for(small_model(IMAGE), 20)))


def test_fifty_distinct_photographs_get_a_verdict():
    report = intaglio.compile(edge_detector(), [as_sample(made_up(seed)) for seed in range(50)]).report()
    assert report["samples"] == {"calibration": 40, "held_out": 10, "scenes": 50}
    assert report["meets_target"] is True


@pytest.mark.parametrize(("clips", "frames", "held_out"), [(1, 50, 0), (5, 20, 20)])
def test_frames_of_a_clip_do_not_vouch_for_each_other(clips, frames, held_out):
    samples = [as_sample(frame) for name in REAL[:clips] for frame in clip(name, frames)]
    np.random.default_rng(0).shuffle(samples)
    compilation = intaglio.compile(edge_detector(), samples)
    report = compilation.report()
    assert (report["samples"]["scenes"], report["samples"]["held_out"]) == (clips, held_out)
    assert report["meets_target"] is None
    assert f"no verdict on the target of 23 dB: the {len(samples)} samples are near copies" in str(
        compilation
    )


def test_near_copies_of_other_arrays_are_one_scene_too():
    samples = [
        {"image": noise(*IMAGE, seed=index // 10) + noise(*IMAGE, seed=index + 9) / 5} for index in range(50)
    ]
    assert intaglio.compile(small_model(IMAGE), samples).report()["samples"]["scenes"] == 5


def test_few_samples_get_more_bits_and_no_verdict():
    model = small_model()
    samples = samples_for(model, 100)
    in_int8 = min(row["decibels"] for row in intaglio.compile(model, samples).report()["outputs"])
    many, few = (intaglio.compile(model, some, target_db=in_int8 - 2) for some in (samples, samples[:10]))
    assert set(layer_precisions(many).values()) == {"int8"}
    assert "int16" in layer_precisions(few).values()
    assert (many.report()["meets_target"], few.report()["meets_target"]) == (True, None)


def test_a_given_target_that_is_missed_fails_the_command():
    onnx.save(model_with_a_fragile_layer(), "model.onnx")
    save_samples("calib", samples_for(model_with_a_fragile_layer(), 20))
    command = ["compile", "model.onnx", "--calib", "calib", "--set-precision", "fragile=int8"]
    assert "is not met" in succeed(*command).stdout
    refuse(*command, "--target-db", 23, naming=["--target-db 23 is not met", "'fragile'"])
    assert "Wrote why.json" in execute(*command, "--target-db", 23, "--report", "why.json").stdout


def test_the_layer_after_a_merge_is_quantized_though_one_branch_never_ran():
    b = Builder()
    rows, size = b.input("rows", [24, 8]), b.input("size", [24])
    merged = b.constant(np.zeros((24, 8), "f"))
    for name, comparison in [("small", "Less"), ("large", "GreaterOrEqual")]:
        places = b.op("Transpose", b.op("NonZero", b.op(comparison, size, 100.0)))
        level = b.op("MatMul", b.op("GatherND", rows, places), b.weights(8, 8), name=name)
        merged = b.op("ScatterND", merged, places, level)
    model = b.model(y=b.op("MatMul", merged, b.weights(8, 4), name="head"))
    compilation = intaglio.compile(model, samples_for(model, 20))
    assert layer_precisions(compilation) == {"small": "int8", "large": "float", "head": "int8"}
    mixed = {"rows": noise(24, 8), "size": np.linspace(0, 200, 24, dtype="f")}
    assert decibels(run_onnxruntime(model, mixed)["y"], compilation.run(mixed)["y"]) > 28


def test_copies_in_other_light_may_be_three_decibels_under_the_target():
    model, samples = model_sensitive_to_light(), [as_sample(made_up(seed)) for seed in range(100)]

    def report(target):
        return intaglio.compile(model, samples, precision="int8", effort="none", target_db=target).report()

    (clean,), (copies,) = report(0)["outputs"], report(0)["details"]
    assert clean["decibels"] > copies["decibels"] + 2.9
    assert report(copies["decibels"] + 2.9)["meets_target"]
    assert report(copies["decibels"] + 3.1)["meets_target"] is False
