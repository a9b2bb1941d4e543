"""Inputs whose length varies from run to run, up to a capacity."""

import intaglio
import numpy as np
import onnx
import pytest
from checks import assert_close, assert_same_bytes, file_bytes, raises_naming, run_everywhere, run_onnxruntime
from command import succeed
from models import Builder, noise, save_samples

SHAPES = {"pillars": ("<=400", 20, 10), "cells": ("<=400",)}
CHANNELS, SIDE = 16, 20


def scatter_elements(b, features, cells):
    columns = b.op("Transpose", features)
    places = b.op("Expand", cells, b.op("Shape", columns))
    canvas = np.zeros([CHANNELS, SIDE * SIDE], np.float32)
    return b.op("ScatterElements", canvas, places, columns, axis=1)


def scatter_rows(b, features, cells):
    canvas = np.zeros([SIDE * SIDE, CHANNELS], np.float32)
    return b.op("Transpose", b.op("ScatterND", canvas, b.op("Unsqueeze", cells, [1]), features))


def point_pillars(scatter=scatter_rows):
    b = Builder()
    points = b.op("Transpose", b.linear(b.input("pillars", ["n", 20, 10]), CHANNELS), perm=[0, 2, 1])
    points = b.op("BatchNormalization", points, *noise(3, CHANNELS), np.ones(CHANNELS, np.float32))
    features = b.op("ReduceMax", b.op("Relu", points), axes=[2], keepdims=0)
    canvas = scatter(b, features, b.input("cells", ["n"], np.int64))
    image = b.op("Reshape", canvas, [1, CHANNELS, SIDE, SIDE])
    return b.model(y=b.conv(b.op("Relu", b.conv(image, 16, 3)), 4))


def sweep(count):
    cells = np.resize(np.random.default_rng(count).permutation(SIDE * SIDE), count)
    return {"pillars": noise(count, 20, 10), "cells": cells}


@pytest.mark.parametrize("precision, least_decibels", [("float", 80), ("int8", 33), ("int16", 50)])
@pytest.mark.parametrize("scatter", [scatter_elements, scatter_rows])
def test_point_pillars(scatter, precision, least_decibels):
    model = point_pillars(scatter)
    compilation = intaglio.compile(model, [sweep(300), sweep(0)], input_shapes=SHAPES, precision=precision)
    assert [step["precision"] for step in compilation.info()["steps"] if step["op"] == "scatter"] == [
        precision
    ]
    for count in (0, 5, 400):
        found = run_everywhere(compilation, sweep(count))
        assert_close(run_onnxruntime(model, sweep(count)), found, least_decibels)


def test_a_long_run_leaves_nothing_behind_for_a_short_one():
    compilation = intaglio.compile(point_pillars(), [sweep(300)], input_shapes=SHAPES, output="model.itg")
    model = intaglio.load("model.itg")
    for count in (400, 5, 0, 77):
        assert_same_bytes(compilation.run_reference(sweep(count)), model.run(sweep(count)))


def test_the_command_takes_capacities():
    model = point_pillars()
    onnx.save(model, "model.onnx")
    save_samples("calib", [sweep(300), sweep(7)])
    shapes = ["--input-shape", "pillars=<=400x20x10", "--input-shape", "cells=<=400"]
    succeed("compile", "model.onnx", "--calib", "calib", *shapes, "-o", "model.itg")
    assert "<=400x20x10" in succeed("info", "model.itg").stdout
    assert_close(run_onnxruntime(model, sweep(5)), intaglio.load("model.itg").run(sweep(5)), 28)


@pytest.mark.parametrize("run", ["run", "run_reference"])
@pytest.mark.parametrize("pillars, cells", [(5, 7), (7, 5), (0, 7), (7, 0)])
def test_lengths_that_disagree_are_named(pillars, cells, run):
    compilation = intaglio.compile(point_pillars(), input_shapes=SHAPES, precision="float")
    with raises_naming("ScatterND", str(pillars), str(cells)):
        getattr(compilation, run)({"pillars": sweep(pillars)["pillars"], "cells": sweep(cells)["cells"]})


def test_a_length_over_the_capacity_is_named():
    compilation = intaglio.compile(point_pillars(), input_shapes=SHAPES, precision="float")
    with raises_naming("'pillars'", "401x20x10", "<=400x20x10"):
        compilation.run(sweep(401))
    with raises_naming("'pillars'", "401x20x10", "<=400x20x10"):
        intaglio.compile(point_pillars(), [sweep(401)], input_shapes=SHAPES)


@pytest.mark.parametrize("precision, least_decibels", [("float", 80), ("int8", 28)])
def test_bounded_axes_that_are_not_the_first(precision, least_decibels):
    b = Builder()
    x = b.op("Add", b.linear(b.input("x", [2, "n", "m", 6]), 6), b.input("offsets", ["m", 6]))
    model = b.model(y=b.linear(x, 3), flat=b.op("Reshape", x, [2, -1]), sums=b.op("ReduceSum", x, [1]))

    def inputs(n, m):
        return {"x": noise(2, n, m, 6), "offsets": noise(m, 6)}

    shapes = {"x": "2x<=7x<=5x6", "offsets": "<=9x6"}
    compilation = intaglio.compile(
        model, [inputs(7, 5), inputs(3, 2)], input_shapes=shapes, precision=precision
    )
    for lengths in [(7, 5), (3, 2), (1, 4), (0, 3), (3, 0)]:
        found = run_everywhere(compilation, inputs(*lengths))
        assert_close(run_onnxruntime(model, inputs(*lengths)), found, least_decibels)


def test_a_large_capacity_does_not_grow_the_file():
    b = Builder()
    model = b.model(y=b.op("Reshape", b.input("x", [2, "n"]), [-1]))
    compilation = intaglio.compile(model, input_shapes={"x": "2x<=1000000"}, precision="float")
    assert len(file_bytes(compilation)) < 100_000
    for count in (0, 5, 2048, 2049, 30_000):
        x = noise(2, count)
        assert_same_bytes({"y": x.ravel()}, run_everywhere(compilation, {"x": x}, thread_counts=[1]))
