from pathlib import Path

import intaglio
import numpy as np
import onnx
import pytest
from checks import decibels, run_onnxruntime
from command import refuse, row_of, succeed
from models import samples_for, save_samples, small_model
from PIL import Image

pytestmark = pytest.mark.usefixtures("compilation")
VERIFY = ["verify", "model.itg", "--against", "model.onnx", "--data"]


def errors_of(compilation, name):
    """Decibels and cosine over the calibration samples, against ONNX Runtime."""
    samples = samples_for(small_model(), 10)
    wanted = np.float64([run_onnxruntime(small_model(), sample)[name] for sample in samples]).ravel()
    found = np.float64([compilation.run(sample)[name] for sample in samples]).ravel()
    return decibels(wanted, found), wanted @ found / np.linalg.norm(wanted) / np.linalg.norm(found)


def test_gives_decibels_and_cosine_for_each_output(compilation):
    text = succeed(*VERIFY, "calib", "--threads", 2).stdout
    for name in ("boxes", "scores"):
        wanted_decibels, wanted_cosine = errors_of(compilation, name)
        found_decibels, found_cosine = map(float, row_of(text, name))
        assert found_decibels == pytest.approx(wanted_decibels, abs=0.06)
        assert found_cosine == pytest.approx(wanted_cosine, abs=1e-6)


@pytest.mark.parametrize(("flag", "measure", "margin"), [("--min-db", 0, 0.1), ("--min-cosine", 1, 1e-6)])
def test_fails_just_under_the_threshold(compilation, flag, measure, margin):
    worst = errors_of(compilation, "boxes")[measure]
    succeed(*VERIFY, "calib", flag, worst - margin)
    result = refuse(*VERIFY, "calib", flag, worst + margin, naming=["'boxes'", flag])
    assert "scores" in result.stdout
    assert "scores" not in result.stderr


def test_fails_by_default_on_data_unlike_the_calibration():
    save_samples("bright", [{"image": 255 * sample["image"]} for sample in samples_for(small_model(), 2)])
    refuse(*VERIFY, "bright", naming=["'boxes'", "--min-db", "Calibrate"])


def test_a_threshold_of_nan_does_not_pass_everything():
    refuse(*VERIFY, "calib", "--min-db", "nan", naming=["--min-db"])


def test_takes_the_shape_and_the_preprocessing_from_the_file():
    onnx.save(small_model(["batch", 3, "height", "width"]), "model.onnx")
    Path("photos").mkdir()
    Image.linear_gradient("L").save("photos/a.png")
    shapes = {"image": (1, 3, 12, 10)}
    compilation = intaglio.compile("model.onnx", "photos", input_shapes=shapes, std=255, output="model.itg")
    assert row_of(succeed(*VERIFY, "photos").stdout, "boxes") == row_of(str(compilation), "boxes")


def test_refuses_another_model():
    other = small_model()
    del other.graph.output[0]
    onnx.save(other, "model.onnx")
    refuse(*VERIFY, "calib", naming=["model.onnx", "'boxes'", "compiled from"])


def test_refuses_a_model_with_other_inputs():
    other = small_model()
    other.graph.input[0].name = other.graph.node[0].input[0] = "picture"
    onnx.save(other, "model.onnx")
    refuse(*VERIFY, "calib", naming=["'image'", "'picture'", "compiled from"])
