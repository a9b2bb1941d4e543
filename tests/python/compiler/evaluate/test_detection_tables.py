"""A detector's table is judged by what decoding keeps of it."""

import json
from pathlib import Path

import intaglio
import numpy as np
import onnx
import pytest
from command import succeed
from models import Builder, noise, samples_for, save_samples

SIDE = 20
GRID = np.tile(np.stack(np.meshgrid(*[8 * np.arange(SIDE, dtype="f")] * 2)), (2, 1, 1))[None]


def detector(channels_last=True, has_objectness=True, fault=None, constant=None):
    """There is an object where the input's first channel is high. A `fault` changes one kind of column."""
    b = Builder()
    x = b.input("x", [1, 8, SIDE, SIDE])
    first = np.eye(8, dtype="f")[:1, :, None, None]
    found = b.op("Conv", x, 8 * first, [-16.0])
    background = b.op("Relu", b.op("Conv", x, -first))
    boxes = b.op("Add", b.conv(x, 4), GRID)
    classes = b.conv(x, 3)
    if fault == "background":
        boxes, classes = b.op("Add", boxes, b.op("Mul", background, 50.0)), b.op("Add", classes, background)
    if fault == "boxes":
        boxes = b.op("Add", boxes, 0.3)
    if fault == "classes":
        classes = b.op("Neg", classes)
    scores = [found, classes] if has_objectness else [b.op("Add", found, classes)]
    padding = [] if constant is None else [np.full((1, 1, SIDE, SIDE), constant, "f")]
    table = b.op("Concat", boxes, *padding, *(b.op("Sigmoid", logits) for logits in scores), axis=1)
    table = b.op("Reshape", table, [1, -1, SIDE * SIDE])
    return b.model(y=b.op("Transpose", table, perm=[0, 2, 1]) if channels_last else table)


def figures(fault, samples=None, **form):
    model = detector(**form)
    onnx.save(model, "model.onnx")
    save_samples("data", samples or samples_for(model, 12))
    intaglio.compile(detector(fault=fault, **form), precision="float", output="model.itg")
    succeed(
        "verify",
        "model.itg",
        "--against",
        "model.onnx",
        "--data",
        "data",
        "--min-db",
        "-99",
        "--report",
        "r.json",
    )
    report = json.loads(Path("r.json").read_text())
    return {row["name"]: float(row["decibels"]) for row in report["outputs"] + report["details"]}


@pytest.mark.parametrize("channels_last", [True, False])
def test_errors_in_the_background_do_not_count(channels_last):
    found = figures("background", channels_last=channels_last)
    assert list(found) == ["y", "y, boxes", "y, confidences", "y, other scores"]
    assert min(found.values()) > 60


@pytest.mark.parametrize("has_objectness", [True, False])
def test_the_grid_does_not_hide_an_error_in_the_boxes(has_objectness):
    # The plain SQNR of these boxes is 50 dB. They vary by 1 about their grid, and are 0.3 off, which
    # counts for 0.45.
    assert figures("boxes", has_objectness=has_objectness)["y, boxes"] == pytest.approx(7, abs=1.5)


def test_the_classes_of_objects_count():
    assert figures("classes")["y, other scores"] < 14


def test_without_an_objectness_every_class_is_a_confidence():
    found = figures("classes", has_objectness=False)
    assert list(found) == ["y", "y, boxes", "y, confidences"]
    assert found["y, confidences"] < 20


@pytest.mark.parametrize("constant", [0, 1])
def test_a_constant_column_is_no_confidence(constant):
    assert "y, confidences" not in figures("classes", constant=constant)


def test_the_frames_of_a_still_scene_do_not_magnify_an_error():
    still, *changes = (sample["x"] for sample in samples_for(detector(), 9))
    assert figures("boxes", [{"x": still + 0.01 * change} for change in changes])["y, boxes"] > 30


def test_a_table_of_any_size_is_judged_by_its_columns():
    b = Builder()
    x = b.conv(b.input("x", [1, 3, "h", "w"]), 8, 3)
    boxes = b.op("Add", b.conv(x, 4), 100.0)
    table = b.op("Concat", boxes, b.op("Sigmoid", b.op("Sub", b.op("Mul", b.conv(x, 1), 3.0), 8.0)), axis=1)
    model = b.model(y=b.op("Reshape", table, [1, 5, -1]))
    sizes = [(20, 24)] * 30 + [(24, 16)] * 5
    samples = [{"x": noise(1, 3, *size, seed=seed)} for seed, size in enumerate(sizes)]
    report = intaglio.compile(model, samples, precision="int8").report()
    found = {row["name"]: float(row["decibels"]) for row in report["details"]}
    # The offset of 100 is no signal. It would add 40 dB.
    assert 25 < found["y, boxes"] < 50
