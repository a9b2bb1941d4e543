"""What reaches the model is what the user meant, or the command says what it lacks."""

from pathlib import Path

import intaglio
import numpy as np
import onnx
import pytest
from checks import fresh_decibels, raises_naming, run_onnxruntime
from command import refuse, succeed
from models import Builder, identity_model, noise, samples_for, save_samples, small_model, two_input_model
from pictures import SIDE, as_sample, made_up, save_photographs
from PIL import Image

IMAGE = (1, 3, SIDE, SIDE)
PHOTOGRAPHS = [made_up(seed) for seed in range(10)]
ULTRALYTICS = {"author": "Ultralytics", "task": "detect", "stride": "32", "names": "{0: 'person'}"}


def input_made_of(photograph, model, *flags):
    """`model` gives its input back."""
    onnx.save(model, "model.onnx")
    photograph.save("photo.png")
    summary = succeed("compile", "model.onnx", "--precision", "float", *flags).stdout
    succeed("run", "model.itg", "photo.png", "-o", "out")
    return np.load("out/y.npy"), summary


def with_metadata(model, properties):
    onnx.helper.set_model_props(model, properties)
    return model


def test_photographs_with_no_mean_or_std_are_refused_with_the_usual_choices():
    onnx.save(small_model(IMAGE), "model.onnx")
    command = ["compile", "model.onnx", "--calib", save_photographs("photos", PHOTOGRAPHS)]
    refuse(*command, "--color", "bgr", naming=["'image'", "--std 255", "--std 1", "123.675"])
    assert "Photographs: stretch, rgb, mean 0, std 1\n" in succeed(*command, "--std", 1).stdout


@pytest.mark.parametrize("properties", [ULTRALYTICS, {"stride": "32", "names": "{0: 'person'}"}])
def test_ultralytics_metadata_means_rgb_over_255_in_a_centred_letterbox(properties):
    found, summary = input_made_of(
        Image.new("RGB", (100, 46), (255, 51, 0)), with_metadata(identity_model(IMAGE), properties)
    )
    # Ultralytics rounds the 14.72 rows to 15, and puts the odd row of padding below.
    wanted = np.full(IMAGE, 114 / 255, "f")
    wanted[0, :, 8:23] = np.float32([1, 0.2, 0])[:, None, None]
    np.testing.assert_allclose(found, wanted, atol=1e-6)
    assert "centred-letterbox, rgb, mean 0, std 255 (from the model's metadata)" in summary


def test_a_yolov5_classifier_does_not_say_what_it_takes():
    b = Builder()
    scores = b.op("ReduceMean", b.input("x", IMAGE), np.int64([2, 3]), keepdims=0)
    model = onnx.shape_inference.infer_shapes(b.model(y=scores))
    with raises_naming("123.675"):
        intaglio.compile(
            with_metadata(model, {"stride": "32", "names": "{0: 'cat'}"}),
            save_photographs("photos", PHOTOGRAPHS),
        )


def test_flags_outrank_the_metadata_even_with_their_default_values():
    model = with_metadata(identity_model(IMAGE), ULTRALYTICS)
    found, _ = input_made_of(Image.new("RGB", (100, 46), (7, 7, 7)), model, "--resize", "stretch", "--std", 1)
    assert np.all(found == 7)


def test_a_uint8_input_takes_pixels():
    found, _ = input_made_of(Image.fromarray(PHOTOGRAPHS[0]), identity_model((1, SIDE, SIDE, 3), np.uint8))
    np.testing.assert_array_equal(found[0], PHOTOGRAPHS[0])


def test_a_file_that_never_saw_pixels_takes_none():
    onnx.save(small_model(IMAGE), "model.onnx")
    save_samples("arrays", map(as_sample, PHOTOGRAPHS))
    save_photographs("photos", PHOTOGRAPHS)
    command = ["compile", "model.onnx", "--calib", "arrays"]
    assert "Photographs: none" in succeed(*command).stdout
    assert intaglio.load("model.itg").info()["preprocessing"] is None
    refuse("run", "model.itg", "photos/000.png", naming=["000.png", "--std 255"])
    refuse("verify", "model.itg", "--against", "model.onnx", "--data", "photos", naming=["--std 255"])
    refuse(*command, "--input-format", "bgr", naming=["--input-format", "--std 255"])
    refuse(*command, "--input-format", "bgr", "--std", 1, naming=["spans", "0 to 255"])


def test_statistics_bring_their_preprocessing():
    photos = save_photographs("photos", PHOTOGRAPHS)
    first = intaglio.compile(small_model(IMAGE), photos, std=255, color="bgr", save_statistics="seen")
    again = intaglio.compile(small_model(IMAGE), statistics="seen")
    assert again.info()["preprocessing"] == first.info()["preprocessing"]
    with raises_naming("gathered with --mean 0 --std 255", "--std 1"):
        intaglio.compile(small_model(IMAGE), statistics="seen", std=1)


def test_statistics_of_arrays_are_held_against_the_flags():
    intaglio.compile(small_model(IMAGE), map(as_sample, PHOTOGRAPHS), save_statistics="seen")
    assert intaglio.compile(small_model(IMAGE), statistics="seen", std=255).info()["preprocessing"]
    with raises_naming("statistics", "0 to 255"):
        intaglio.compile(small_model(IMAGE), statistics="seen", std=1)
    with raises_naming("--target-db", "--calib"):
        intaglio.compile(small_model(IMAGE), statistics="seen", target_db=90)


DEPTH = np.random.default_rng(0).integers(300, 9000, (SIDE, SIDE), np.uint16)


@pytest.mark.parametrize(("channels", "unit"), [(1, 1000), (3, 1000), (1, 256)])
def test_the_true_values_of_a_16_bit_png_reach_the_model(channels, unit):
    found, _ = input_made_of(Image.fromarray(DEPTH), identity_model((1, channels, SIDE, SIDE)), "--std", unit)
    np.testing.assert_allclose(found[0, -1], DEPTH / unit, rtol=1e-6)


def test_they_are_resized_with_all_their_bits():
    found, _ = input_made_of(Image.fromarray(DEPTH), identity_model((1, 1, SIDE // 2, SIDE // 2)), "--std", 1)
    np.testing.assert_allclose(found[0, 0], DEPTH.reshape(SIDE // 2, 2, -1, 2).mean((1, 3)), atol=0.5)


@pytest.mark.parametrize(("mean", "std"), [(0, 255), (114, 58)])
def test_a_photograph_saved_with_16_bits_is_the_same_photograph(mean, std):
    grey, model = PHOTOGRAPHS[0][..., 0], identity_model((1, 1, SIDE, SIDE))
    found, _ = input_made_of(Image.fromarray(np.uint16(grey) * 257), model, "--mean", mean, "--std", std)
    np.testing.assert_allclose(found[0, 0], (np.float32(grey) - mean) / std, rtol=1e-6)
    Image.fromarray(DEPTH).save("depth.png")
    refuse("run", "model.itg", "depth.png", naming=["16 bits", f"--std {std}", ".npy"])


@pytest.mark.parametrize("kind", ["integers", "offset", "difference", "negation"])
def test_float64_whose_digits_matter_is_refused(kind):
    b = Builder()
    time = b.input("time", [1], np.int64 if kind == "integers" else np.float64)
    start = b.input("start", [1], np.float64) if kind in ("difference", "negation") else np.float64([1.7e9])
    time = b.op("Cast", time, to=onnx.TensorProto.DOUBLE)
    elapsed = b.op("Add", time, b.op("Neg", start)) if kind == "negation" else b.op("Sub", time, start)
    with raises_naming("float64", "7 digits"):
        intaglio.compile(b.model(y=b.op("Cast", elapsed, to=onnx.TensorProto.FLOAT)), precision="float")


@pytest.mark.parametrize("kind", ["latitude", "pose"])
def test_samples_show_whether_float64_inputs_need_their_digits(kind):
    b = Builder()
    x = b.input("x", [1, 2], np.float64)
    y = b.op(
        "Sub", x, np.float64(48.137154) if kind == "latitude" else b.op("MatMul", x, np.eye(2)[::-1].copy())
    )
    model = b.model(y=b.op("Cast", y, to=onnx.TensorProto.FLOAT))
    near, far = (
        [{"x": 48.137154 + spread * np.float64(noise(1, 2, seed=n))} for n in range(4)]
        for spread in (1e-4, 9)
    )
    with raises_naming("float64", "--calib"):
        intaglio.compile(model, precision="float")
    with raises_naming("float64", "'y' depends on more"):
        intaglio.compile(model, near, precision="float")
    found = intaglio.compile(model, far, precision="float", output="model.itg").run(far[0])["y"]
    assert found == pytest.approx(run_onnxruntime(model, far[0])["y"], abs=1e-4)
    onnx.save(model, "model.onnx")
    save_samples("far", far)
    succeed("verify", "model.itg", "--against", "model.onnx", "--data", "far")


def test_float64_that_an_exporter_left_in_is_computed():
    b = Builder()
    wide = b.op("Sub", b.op("Cast", b.input("x", [2]), to=onnx.TensorProto.DOUBLE), np.float64(0.5))
    compilation = intaglio.compile(
        b.model(y=b.op("Cast", wide, to=onnx.TensorProto.FLOAT)), precision="float"
    )
    assert compilation.run({"x": np.float32([1, 2])})["y"].tolist() == [0.5, 1.5]


def save_numbered(pattern, numbers):
    Path(pattern).parent.mkdir(parents=True, exist_ok=True)
    for number in numbers:
        np.save(pattern.format(number), np.full((1, 3, 8, 8), number, "f"))


def test_folders_pair_by_number_and_a_dropped_frame_is_refused():
    b = Builder()
    model = b.model(y=b.op("Sub", b.input("left", (1, 3, 8, 8)), b.input("right", (1, 3, 8, 8))))
    intaglio.compile(model, precision="float", output="model.itg")
    save_numbered("frames/left/cam0_{}.npy", [0, 2, 10])
    save_numbered("frames/right/cam1_{:03}.npy", [0, 2, 10])
    succeed("run", "model.itg", "frames", "-o", "out")
    assert [np.load(path).any() for path in Path("out").glob("*/y.npy")] == [False] * 3

    onnx.save(two_input_model(), "model.onnx")
    save_numbered("dropped/left/left_{}.npy", [0, 1, 2, 4])
    save_numbered("dropped/right/right_{}.npy", [0, 2, 3, 4])
    refuse("compile", "model.onnx", "--calib", "dropped", naming=["left_1.npy", "right_3.npy"])


def test_nested_folders_are_all_used():
    save_photographs("photos", PHOTOGRAPHS[:1])
    save_photographs("photos/cats", PHOTOGRAPHS[1:5])
    save_photographs("photos/dogs/small", PHOTOGRAPHS[5:])
    counts = intaglio.compile(small_model(IMAGE), "photos", std=255).report()["samples"]
    assert counts["calibration"] + counts["held_out"] == 10


@pytest.mark.parametrize("names_its_weights", [True, False])
def test_the_ranges_of_a_stale_plan_are_made_again(names_its_weights, caplog):
    def network(gain):
        b = Builder()
        x = b.op("Relu", b.op("Conv", b.input("x", [1, 8, 8, 8]), gain * b.weights(8, 8, 1, 1)))
        return b.model(y=b.conv(x, 4))

    samples = samples_for(network(1), 20)
    intaglio.compile(network(1), samples, save_plan="plan.yaml")
    lines = Path("plan.yaml").read_text().splitlines(keepends=True)
    Path("plan.yaml").write_text(
        "".join(line for line in lines if names_its_weights or not line.startswith("weights:"))
    )
    intaglio.compile(network(1), samples, plan="plan.yaml")
    assert "anew" not in caplog.text
    retrained = intaglio.compile(network(20), samples, plan="plan.yaml")
    assert "chosen anew" in caplog.text
    assert fresh_decibels(network(20), retrained, samples_for(network(1), 4, seed=2)) > 30


@pytest.mark.parametrize(("saved_std", "std"), [(255, 1), (1, 255)])
def test_so_are_those_of_a_plan_for_other_preprocessing(saved_std, std):
    photos = save_photographs("photos", PHOTOGRAPHS)
    intaglio.compile(small_model(IMAGE), photos, std=saved_std, save_plan="plan.yaml")
    outputs = intaglio.compile(small_model(IMAGE), photos, std=std, plan="plan.yaml").report()["outputs"]
    assert min(output["decibels"] for output in outputs) > 20


def test_the_results_of_one_stage_calibrate_the_next():
    intaglio.compile(identity_model(IMAGE), precision="float", std=255, output="first.itg")
    succeed("run", "first.itg", save_photographs("photos", PHOTOGRAPHS), "-o", "photos/features")
    for folder in ("photos", "photos/features"):
        counts = intaglio.compile(small_model(IMAGE), folder, std=255).report()["samples"]
        assert counts["calibration"] + counts["held_out"] == 10
