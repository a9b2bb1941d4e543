"""The training example, small: trained weights, and real photographs."""

import itertools
import re
import subprocess
import sys
from pathlib import Path

import intaglio
import pytest

EXAMPLES = Path(__file__).resolve().parents[4] / "examples"


def test_training_wins_back_error_on_photographs_that_it_did_not_see(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "1")  # More spin for minutes if anything else runs.
    monkeypatch.syspath_prepend(EXAMPLES / "resnet18")
    import photographs
    import resnet18_onnx

    try:
        Path("model.onnx").write_bytes(resnet18_onnx.build().SerializeToString())
    except resnet18_onnx.DownloadError as error:
        pytest.skip(str(error))
    Path("photos").mkdir()
    for name in photographs.CALIBRATION + photographs.SHOWN:
        # Ten photographs are too few, so each is cut into nine that share no pixel.
        photograph = photographs.photograph(name)
        width, height = photograph.width // 3, photograph.height // 3
        for row, column in itertools.product(range(3), repeat=2):
            box = (column * width, row * height, (column + 1) * width, (row + 1) * height)
            photograph.crop(box).save(f"photos/{name}{row}{column}.jpg")

    options = [
        "--mean",
        *resnet18_onnx.MEAN,
        "--std",
        *resnet18_onnx.STD,
        "--size",
        96,
        96,
        "--steps",
        100,
        "--rate",
        2e-6,
    ]
    command = [sys.executable, EXAMPLES / "training" / "finetune.py", "model.onnx", "photos", *options]
    printed = subprocess.run(list(map(str, command)), stdout=subprocess.PIPE, text=True, check=True).stdout
    calibrated, simulated, deployed = map(float, re.findall(r"([\d.]+) dB", printed))
    print(printed)
    assert deployed > calibrated + 1
    assert abs(deployed - simulated) < 0.7
    assert intaglio.load("trained.itg").info()["multiply_adds"].keys() == {"int8"}
