"""Every command refuses a bad model or sample, and leaves what it wrote before."""

import io
from pathlib import Path

import numpy as np
import pytest
from command import refuse
from models import noise
from PIL import Image

pytestmark = pytest.mark.usefixtures("compilation")

COMMANDS = {
    "compile": "compile model.onnx --calib calib",
    "run": "run model.itg calib -o out",
    "bench": "bench model.itg",
    "info": "info model.itg",
    "verify": "verify model.itg --against model.onnx --data calib",
}
VERSION_OFFSET = 16


@pytest.fixture(autouse=True)
def _earlier_results(compilation):
    Path("out/00").mkdir(parents=True)
    Path("out/00/boxes.npy").write_text("an earlier result")


DAMAGE = {
    "damaged": lambda content: content[:-1] + bytes([content[-1] ^ 1]),
    "truncated": lambda content: content[:-1],
    "newer": lambda content: content[:VERSION_OFFSET] + b"\x63" + content[VERSION_OFFSET + 1 :],
    "not an Intaglio model": lambda _: Path("model.onnx").read_bytes(),
}


@pytest.mark.parametrize("command", ["run", "bench", "info", "verify"])
@pytest.mark.parametrize("cause", DAMAGE)
def test_a_bad_model(command, cause):
    Path("model.itg").write_bytes(DAMAGE[cause](Path("model.itg").read_bytes()))
    assert refuse(*COMMANDS[command].split(), naming=["model.itg", cause, "compile"]).stdout == ""


def npy(array):
    np.save(file := io.BytesIO(), array)
    return file.getvalue()


def jpeg():
    Image.linear_gradient("L").save(file := io.BytesIO(), "JPEG")
    return file.getvalue()


def with_one_nan():
    array = noise(1, 3, 8, 8)
    array[0, 2, 4, 5] = np.nan
    return array


BAD_SAMPLES = {
    "shape.npy": (npy(noise(1, 8, 8, 3)), ["'image'", "1x8x8x3", "1x3x8x8", "NHWC"]),
    "type.npy": (npy(np.zeros((1, 3, 8, 8), np.uint8)), ["'image'", "uint8", "float32", "1x3x8x8"]),
    "nan.npy": (npy(with_one_nan()), ["'image'", "NaN", "[0, 2, 4, 5]"]),
    "short.npy": (npy(noise(1, 3, 8, 8))[:-4], ["truncated"]),
    "short.jpg": (jpeg()[:-400], ["JPEG"]),
}


@pytest.mark.parametrize("command", ["compile", "run", "verify"])
@pytest.mark.parametrize("name", BAD_SAMPLES)
def test_a_bad_sample_after_good_ones(command, name):
    content, words = BAD_SAMPLES[name]
    Path("calib", name).write_bytes(content)
    refuse(*COMMANDS[command].split(), naming=[name, *words])
