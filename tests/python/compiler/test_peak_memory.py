"""The peak memory of calibrating and of loading."""

import sys
from pathlib import Path

import intaglio
import numpy as np
import onnx
import pytest
from command import succeed
from models import Builder, noise

SHAPE = (1, 1, 256, 256)

# VmHWM, since getrusage would include the memory of the process that forked this one.
SCRIPT = """
import pathlib, re, sys, numpy, intaglio
{}
print(re.search(r"VmHWM:\\s*(\\d+) kB", pathlib.Path("/proc/self/status").read_text())[1])
"""
CALIBRATE = """
folder = pathlib.Path(sys.argv[1])
samples = folder if sys.argv[2] == "folder" else ({"x": numpy.load(path)} for path in folder.iterdir())
intaglio.compile("model.onnx", samples, threads=1)
"""


def peak_megabytes(code, *arguments):
    return int(succeed("-c", SCRIPT.format(code), *arguments, program=[sys.executable]).stdout) / 1024


def calibration_megabytes(count, source):
    folder = Path(str(count))
    folder.mkdir()
    for index in range(count):
        (folder / f"{index}.npy").hardlink_to("sample.npy")
    return peak_megabytes(CALIBRATE, folder, source)


@pytest.mark.parametrize("source", ["folder", "generator"])
def test_calibration_takes_the_same_for_10_samples_and_for_1000(source):
    b = Builder()
    x = b.input("x", SHAPE)
    for _ in range(10):
        x = b.conv(x, 2)
    onnx.save(b.model(y=x), "model.onnx")
    np.save("sample.npy", noise(*SHAPE))
    # Keeping only the inputs would take 250 MB more. The files' names take under one.
    assert calibration_megabytes(1000, source) - calibration_megabytes(10, source) < 3


def test_a_loaded_model_holds_its_weights_once():
    b = Builder()
    x = b.input("x", (1, 512, 1, 1))
    for _ in range(32):
        x = b.conv(x, 512, 1)
    intaglio.compile(b.model(y=x), precision="float").save("model.itg")
    file_megabytes = Path("model.itg").stat().st_size / 2**20
    assert peak_megabytes("intaglio.load('model.itg')") - peak_megabytes("") < 1.4 * file_megabytes
