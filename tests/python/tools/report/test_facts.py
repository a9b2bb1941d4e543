"""The report's JSON says where the error is."""

import json
import shlex
from pathlib import Path

import intaglio
import onnx
import pytest
from checks import by_name, fresh_decibels, raises_naming
from command import execute, refuse
from models import model_with_a_fragile_layer, samples_for, save_samples

MODEL = model_with_a_fragile_layer()
SAMPLES = samples_for(MODEL, 50)


@pytest.fixture(scope="module")
def in_int8():
    return intaglio.compile(MODEL, SAMPLES, precision="int8", target_db=23)


def test_the_error_along_the_network_drops_at_the_guilty_layer(in_int8):
    layers = by_name(in_int8.report()["layers"])
    assert list(layers) == ["stem", "body", "pairs", "fragile", "head"]
    assert layers["pairs"]["decibels"] > 28
    assert layers["fragile"]["decibels"] < 12


def test_each_layers_sensitivity_is_what_rounding_only_that_layer_costs(in_int8):
    for layer in in_int8.report()["layers"]:
        alone = intaglio.compile(MODEL, SAMPLES, set_precision=["op:Conv=float", f"{layer['name']}=int8"])
        assert layer["alone_decibels"] == pytest.approx(fresh_decibels(MODEL, alone, SAMPLES[4::5]), abs=4)


def test_a_histogram_holds_every_calibration_value(in_int8):
    x = by_name(in_int8.report()["tensors"])["x"]
    values = [sample["x"] for index, sample in enumerate(SAMPLES) if index % 5 != 4]
    assert sum(x["histogram"]) == pytest.approx(sum(value.size for value in values), rel=1e-4)
    assert x["seen"] == pytest.approx([min(v.min() for v in values), max(v.max() for v in values)], rel=1e-4)


def test_every_step_is_timed(in_int8):
    steps = in_int8.report()["steps"]
    assert [step["op"] for step in steps] == [step["op"] for step in in_int8.info()["steps"]]
    assert all(step["seconds"] > 0 for step in steps)


def test_following_the_advice_meets_the_target():
    onnx.save(MODEL, "model.onnx")
    save_samples("calib", SAMPLES)
    command = ["compile", "model.onnx", "--calib", "calib", "--report", "report.JSON", "--target-db", "23"]

    def report(*flags, exit_code=0):
        assert execute(*command, *flags).returncode == exit_code
        return json.loads(Path("report.JSON").read_text())

    missed = report("--precision", "int8", exit_code=1)
    assert (missed["title"], missed["meets_target"]) == ("model.onnx", False)
    search, widen = (shlex.split(advice["flags"]) for advice in missed["advice"])
    assert report(*search)["meets_target"]
    assert report("--precision", "int8", *widen)["meets_target"]


def test_a_path_that_cannot_work_is_refused_before_compiling(in_int8):
    onnx.save(MODEL, "model.onnx")
    save_samples("calib", SAMPLES[:2])
    command = ["compile", "model.onnx", "--calib", "calib", "--report"]
    refuse(*command, "report.pdf", naming=["report.pdf", ".html or .json"])
    refuse(*command, "absent/report.html", naming=["absent"])
    refuse(*command, "out.json", "-o", "out.json", naming=["would overwrite"])
    with raises_naming(".html or .json"):
        in_int8.report("report")
