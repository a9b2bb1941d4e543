"""Calibration's peak memory does not grow with the number of samples."""

import sys
from pathlib import Path

import numpy as np
import onnx
import pytest
from command import succeed
from models import Builder, noise

SHAPE = (1, 1, 256, 256)

# VmHWM, since getrusage would include the memory of the process that forked this one.
SCRIPT = """
import pathlib, re, sys, numpy, intaglio
folder = pathlib.Path(sys.argv[1])
samples = folder if sys.argv[2] == "folder" else ({"x": numpy.load(path)} for path in folder.iterdir())
intaglio.compile("model.onnx", samples, threads=1)
print(re.search(r"VmHWM:\\s*(\\d+) kB", pathlib.Path("/proc/self/status").read_text())[1])
"""


def peak_megabytes(count, source):
    folder = Path(str(count))
    folder.mkdir()
    for index in range(count):
        (folder / f"{index}.npy").hardlink_to("sample.npy")
    return int(succeed("-c", SCRIPT, folder, source, program=[sys.executable]).stdout) / 1024


@pytest.mark.parametrize("source", ["folder", "generator"])
def test_is_the_same_for_10_samples_and_for_1000(source):
    b = Builder()
    x = b.input("x", SHAPE)
    for _ in range(10):
        x = b.conv(x, 2)
    onnx.save(b.model(y=x), "model.onnx")
    np.save("sample.npy", noise(*SHAPE))
    # Keeping only the inputs would take 250 MB more. The files' names take under one.
    assert peak_megabytes(1000, source) - peak_megabytes(10, source) < 3
