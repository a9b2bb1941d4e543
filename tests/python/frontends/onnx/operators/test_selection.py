"""Selections give their true length, from no rows to all."""

import intaglio
import numpy as np
import pytest
from checks import assert_close, check_float, run_everywhere, run_onnxruntime
from models import Builder, noise

ROWS = 40


def indexed_by_mask(b, x, mask):
    """`x[mask]`, as PyTorch exports it."""
    return b.op("GatherND", x, b.op("Transpose", b.op("NonZero", mask)))


FILTERS = {
    "NonZero": lambda b, x, mask: b.op("Gather", x, b.op("Squeeze", b.op("NonZero", mask), [0])),
    "Compress": lambda b, x, mask: b.op("Compress", x, mask, axis=0),
    "indexing": indexed_by_mask,
    "twice": lambda b, x, mask: b.op("Add", indexed_by_mask(b, x, mask), b.op("Compress", x, mask, axis=0)),
}


def filter_model(kind):
    b = Builder()
    mask = b.op("Greater", b.input("scores", [ROWS]), 0.0)
    rows = FILTERS[kind](b, b.linear(b.input("x", [ROWS, 8]), 8), mask)
    return b.model(y=b.op("Gemm", rows, b.weights(8, 4), name="head"))


def keeping(rows, seed=0):
    scores = np.float32(rows - 0.5 - np.random.default_rng(seed).permutation(ROWS))
    return {"scores": scores, "x": noise(ROWS, 8, seed=seed)}


@pytest.mark.parametrize("precision, least_decibels", [("float", 80), ("int8", 28), ("int16", 60)])
@pytest.mark.parametrize("kind", FILTERS)
def test_a_filter_keeps_any_number_of_rows(kind, precision, least_decibels):
    model = filter_model(kind)
    compilation = intaglio.compile(model, [keeping(20, seed) for seed in range(8)], precision=precision)
    for rows in (0, 5, ROWS):
        found = run_everywhere(compilation, keeping(rows))
        assert found["y"].shape == (rows, 4)
        assert_close(run_onnxruntime(model, keeping(rows)), found, least_decibels)


def test_a_branch_that_calibration_never_reached_is_reported_and_stays_float(caplog):
    model = filter_model("NonZero")
    compilation = intaglio.compile(model, [keeping(0)], precision="int8")
    assert "never reached" in caplog.text
    assert "'head'" in caplog.text
    assert {step["precision"] for step in compilation.info()["steps"] if "head" in step["sources"]} == {
        "float"
    }
    assert_close(run_onnxruntime(model, keeping(5)), run_everywhere(compilation, keeping(5)), 28)


@pytest.mark.parametrize("threshold", [-9.0, 0.5, 9.0])
@pytest.mark.parametrize("shape", [(7,), (1, 5), (3, 1, 4), (2, 3, 4, 5)], ids=str)
def test_masks_of_any_rank(shape, threshold):
    b = Builder()
    x = b.input("x", shape)
    mask = b.op("Greater", x, threshold)
    places = b.op("Transpose", b.op("NonZero", mask))
    chosen = b.op("GatherND", x, places)
    flat = b.op("Compress", x, b.op("Reshape", mask, [-1]))
    again = b.op("NonZero", b.op("Greater", b.op("Unsqueeze", chosen, [0]), 1.0))
    check_float(
        b.model(places=places, flat=flat, again=again, y=b.op("ScatterND", x, places, b.op("Neg", chosen)))
    )


@pytest.mark.parametrize("is_sorted", [0, 1])
@pytest.mark.parametrize("axis", [{}, {"axis": 0}, {"axis": -1}], ids=str)
@pytest.mark.parametrize("kinds", [1, 3, 1000])
def test_unique(kinds, axis, is_sorted):
    b = Builder()
    results = b.op("Unique", b.input("x", [12, 2], np.int64), outputs=4, sorted=is_sorted, **axis)
    model = b.model(**dict(zip(["values", "firsts", "inverse", "counts"], results, strict=True)))
    check_float(model, {"x": b.random.integers(kinds, size=(12, 2))})


@pytest.mark.parametrize("centered", [0, 1])
@pytest.mark.parametrize("most", [3, 2**63 - 1])
def test_suppression_of_filtered_boxes(most, centered):
    b = Builder()
    mask = b.op("Greater", b.input("scores", [ROWS]), 0.0)
    rows = b.op("Compress", b.input("x", [ROWS, 8]), mask, axis=0)
    boxes, classes = b.op("Split", b.op("Unsqueeze", b.op("Abs", rows), [0]), axis=2, outputs=2)
    scores = b.op("Transpose", classes, perm=[0, 2, 1])
    kept = b.op("NonMaxSuppression", boxes, scores, [most], [0.2], [0.3], center_point_box=centered)
    model = b.model(kept=kept, y=b.op("Gather", rows, b.op("Gather", kept, 2, axis=1)))
    for count in (0, 5, ROWS):
        check_float(model, keeping(count))


@pytest.mark.parametrize("most", [300, 2**63 - 1])
def test_suppression_of_many_boxes_with_tied_scores(most):
    b = Builder()
    boxes, scores = b.input("boxes", [1, 3000, 4]), b.input("scores", [1, 2, 3000])
    model = b.model(kept=b.op("NonMaxSuppression", boxes, scores, [most], [0.3], [0.1], center_point_box=1))
    inputs = {
        "boxes": np.float32(b.random.uniform([0, 0, 2, 2], [100, 100, 9, 9], (1, 3000, 4))),
        "scores": np.float32(b.random.integers(500, size=(1, 2, 3000)) / 500),
    }
    check_float(model, inputs)
