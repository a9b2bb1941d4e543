"""`check --config` names what the vendor's own hb_mapper would refuse, though Intaglio takes it."""

from pathlib import Path

import numpy as np
import onnx
import pytest
from command import succeed
from vendor_files import MODEL, PIXELS, config_text, normalized

REFUSAL = "note: the vendor's own hb_mapper would refuse this: "


def refusals(**sections):
    Path("checked.yaml").write_text(config_text(**sections))
    lines = succeed("check", "--config", "checked.yaml").stderr.splitlines()
    return [line.removeprefix(REFUSAL) for line in lines if line.startswith(REFUSAL)]


@pytest.fixture(autouse=True)
def _a_model_that_it_reads(_model_and_samples):
    model = onnx.helper.make_model(
        MODEL.graph, opset_imports=[onnx.helper.make_opsetid("", 11)], ir_version=6
    )
    onnx.save(model, "model.onnx")


@pytest.mark.parametrize(
    ("sections", "wanted"),
    [
        ({}, []),
        ({"compiler": "cache_mode: disable"}, ["it has no key 'cache_mode' under compiler_parameters"]),
        ({"model": "input_batch: 1"}, ["it has no key 'input_batch' under model_parameters"]),
        ({"input": "input_type_rt: rgb"}, ["it needs input_layout_rt"]),
        (
            {"calibration": "cal_data_dir: ''\ncalibration_type: max"},
            ["cal_data_dir is empty", "calibration_type is max, and there is no cal_data_dir"],
        ),
    ],
)
def test_a_configs_faults_are_named(sections, wanted):
    assert refusals(**sections) == wanted


def test_the_models_and_the_samples_faults_are_named():
    onnx.save(MODEL, "model.onnx")
    Path("arrays").mkdir()
    np.save("arrays/first.npy", normalized(PIXELS[0]))
    assert refusals(calibration="cal_data_dir: arrays") == [
        "it reads only raw calibration files, and 'arrays/first.npy' is none",
        "the model has opset 17, and it reads only up to 11",
        "the model has IR version 10, and it reads only up to 9",
    ]
