"""Coordinates, indices and the inputs of comparisons keep their precision without being told to."""

import intaglio
import numpy as np
import pytest
from checks import run_everywhere, run_onnxruntime
from models import Builder, noise, samples_for

in_any_precision = pytest.mark.parametrize("precision", ["auto", "int8"])
HEIGHT, WIDTH = 32, 88
# A camera that looks along z, with a field of 90 degrees.
CAMERA = np.float32([[1, 0, 0.1], [0, 1, -0.05], [0, 0, 1]])


@in_any_precision
@pytest.mark.parametrize("camera_is_an_input", [False, True])
def test_points_in_view_are_sampled_within_a_tenth_of_a_pixel(camera_is_an_input, precision):
    b = Builder()
    anchors = b.input("anchors", [1, 200, 1, 3])
    offsets = b.op("Mul", b.linear(b.input("queries", [1, 200, 1, 16]), 3), 0.1)
    camera = b.input("camera", [3, 3]) if camera_is_an_input else CAMERA.T
    projected = b.op("MatMul", b.op("Add", anchors, offsets), camera)
    depth = b.op("Clip", b.op("Slice", projected, [2], [3], [3]), 1e-5)
    grid = b.op("Div", b.op("Slice", projected, [0], [2], [3]), depth)
    # Each pixel holds its own position, so the result tells where it was sampled.
    positions = np.float32(np.mgrid[:HEIGHT, :WIDTH])[None]
    where = b.op("GridSample", positions, grid)
    features = b.op("GridSample", b.conv(b.input("image", [1, 4, HEIGHT, WIDTH]), 8), grid)
    model = b.model(where=where, grid=grid, y=b.conv(features, 8), z=b.linear(anchors, 8))

    def sample(seed):
        return {
            "anchors": np.random.default_rng(seed).uniform(-50, 50, (1, 200, 1, 3)).astype("f"),
            "queries": noise(1, 200, 1, 16, seed=seed),
            "image": noise(1, 4, HEIGHT, WIDTH, seed=seed),
        } | ({"camera": CAMERA.T.copy()} if camera_is_an_input else {})

    compilation = intaglio.compile(model, map(sample, range(20)), precision=precision)
    assert "int8" in compilation.info()["multiply_adds"]
    wanted, found = run_onnxruntime(model, sample(99)), run_everywhere(compilation, sample(99))
    in_view = (np.abs(wanted["grid"]) < 0.9).all(axis=-1)[0]
    assert in_view.sum() > 10
    assert np.abs(found["where"] - wanted["where"])[0][:, in_view].max() < 0.1


@in_any_precision
def test_indices_that_pass_through_float_arithmetic_stay_exact(precision):
    b = Builder()
    cells = b.input("cells", [50, 2])
    flat = b.op("Cast", b.op("MatMul", cells, [[400.0], [1.0]]), to=7)
    model = b.model(y=b.op("Gather", np.arange(160_000, dtype="f"), flat), z=b.linear(cells, 4))
    samples = [
        {"cells": np.random.default_rng(seed).integers(0, 400, (50, 2)).astype("f")} for seed in range(11)
    ]
    found = run_everywhere(intaglio.compile(model, samples[1:], precision=precision), samples[0])
    np.testing.assert_array_equal(found["y"].ravel(), samples[0]["cells"] @ [400, 1])


@in_any_precision
def test_an_input_that_only_a_comparison_reads_stays_float(precision):
    b = Builder()
    kept = b.op("Greater", b.input("scores", [6, 1]), 0.5)
    model = b.model(kept=kept, y=b.op("Where", kept, b.linear(b.input("x", [6, 8]), 4), 0.0))
    samples = [{"scores": 100 * noise(6, 1, seed=seed), "x": noise(6, 8, seed=seed)} for seed in range(10)]
    close = np.float32(0.5) + np.float32([[-1], [0], [1], [-2], [2], [3]]) * np.float32(2**-23)
    found = intaglio.compile(model, samples, precision=precision).run(samples[0] | {"scores": close})
    np.testing.assert_array_equal(found["kept"], close > 0.5)


@in_any_precision
def test_a_sigmoid_is_not_spoilt_by_the_range_that_another_reader_needs(precision):
    b = Builder()
    x = b.input("x", [64, 1])
    model = b.model(y=b.op("Sigmoid", x), z=b.linear(x, 4))
    sample = {"x": np.float32([*np.linspace(-4, 4, 62), -900, 900])[:, None]}
    found = intaglio.compile(model, [sample], precision=precision).run(sample)
    np.testing.assert_allclose(found["y"], run_onnxruntime(model, sample)["y"], atol=1e-6)


@pytest.mark.parametrize(
    ("readers", "options", "expected"),
    [
        ([1], {}, "int16"),
        ([1], {"precision": "int8"}, "int8"),
        ([1], {"activation_scales": "per-tensor"}, "int8"),
        ([5], {}, "int8"),
        ([1, 5], {}, "int8"),
    ],
    ids=str,
)
def test_the_mean_of_a_distribution_is_not_shifted_where_that_is_cheap(readers, options, expected):
    """As in YOLOv8, each side of a box is the mean of a softmax over 16 bins."""
    b = Builder()
    shares = b.op("Softmax", b.op("Mul", b.input("logits", [1, 16, 4, 200]), 4.0), axis=1)
    bins = np.arange(16, dtype=np.float32).reshape(1, 16, 1, 1)
    model = b.model(**{f"sides{count}": b.op("Conv", shares, bins.repeat(count, 0)) for count in readers})
    compilation = intaglio.compile(model, samples_for(model, 30), **options)
    assert list(compilation.info()["multiply_adds"]) == [expected]

    sample, name = {"logits": noise(1, 16, 4, 200, seed=99)}, f"sides{readers[0]}"
    error = run_everywhere(compilation, sample)[name] - run_onnxruntime(model, sample)[name]
    assert (np.abs(error).max() < 0.02) == (expected == "int16")
