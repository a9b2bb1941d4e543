"""Scatter and gather, with indices that arrive in each run."""

import intaglio
import numpy as np
import pytest
from checks import (
    INT8_DECIBELS,
    assert_close,
    check_float,
    raises_naming,
    run_everywhere,
    run_onnxruntime,
)
from models import Builder, noise

SHAPES = [(7,), (3, 5), (2, 4, 3), (2, 3, 4, 5), (2, 1, 3, 2, 4)]
REDUCTIONS = ["none", "add", "mul", "min", "max"]
each_shape = pytest.mark.parametrize("shape", SHAPES, ids=str)
each_index_type = pytest.mark.parametrize("index_type", [np.int32, np.int64])


def indices_below(sizes, shape, dtype=np.int64):
    return np.asarray(np.random.default_rng(0).integers(np.negative(sizes), sizes, size=shape), dtype)


def one_node(op_type, inputs, **attributes):
    b = Builder(opset=18)
    names = [b.input(name, array.shape, array.dtype) for name, array in inputs.items()]
    return b.model(y=b.op(op_type, *names, name="culprit", **attributes))


def check_node(op_type, inputs, **attributes):
    check_float(one_node(op_type, inputs, **attributes), inputs)


@each_shape
@each_index_type
def test_gather(shape, index_type):
    for axis in range(-len(shape), 1):
        for index_shape in [(), (0,), (4,), (2, 3)][: 8 - len(shape)]:
            indices = indices_below(shape[axis], index_shape, index_type)
            check_node("Gather", {"x": noise(*shape), "indices": indices}, axis=axis)


@each_shape
@each_index_type
@pytest.mark.parametrize("shorter_by", [0, 1])
def test_elements(shape, index_type, shorter_by):
    for axis in range(-len(shape), 0):
        index_shape = np.maximum(np.subtract(shape, shorter_by), 1)
        index_shape[axis] = 6
        inputs = {"x": noise(*shape), "indices": indices_below(shape[axis], index_shape, index_type)}
        check_node("GatherElements", inputs, axis=axis)
        for reduction in REDUCTIONS:
            updates = {"updates": noise(*index_shape, seed=1)}
            check_node("ScatterElements", inputs | updates, axis=axis, reduction=reduction)


@each_shape
@pytest.mark.parametrize("list_shape", [(), (5,), (2, 3)], ids=str)
def test_coordinates(shape, list_shape):
    for depth in range(1, len(shape) + 1):
        inputs = {"x": noise(*shape), "indices": indices_below(shape[:depth], (*list_shape, depth))}
        check_node("GatherND", inputs)
        for reduction in REDUCTIONS:
            updates = {"updates": np.asarray(noise(*list_shape, *shape[depth:], seed=1))}
            check_node("ScatterND", inputs | updates, reduction=reduction)


@pytest.mark.parametrize("batch_dims, depth", [(1, 1), (1, 3), (2, 1), (2, 2)])
def test_coordinates_in_batches(batch_dims, depth):
    shape = (2, 3, 4, 5)
    indices = indices_below(shape[batch_dims:][:depth], (*shape[:batch_dims], 6, depth))
    check_node("GatherND", {"x": noise(*shape), "indices": indices}, batch_dims=batch_dims)


@pytest.mark.parametrize("dtype", [np.int64, np.int32, np.uint8, bool])
def test_data_that_is_not_float(dtype):
    inputs = {
        "x": np.zeros([2, 4], dtype),
        "indices": np.array([[-1], [0]]),
        "new": np.array([[5], [7]], dtype),
    }
    compilation = intaglio.compile(one_node("ScatterElements", inputs, axis=-1), precision="float")
    assert_close({"y": np.array([[0, 0, 0, 5], [7, 0, 0, 0]], dtype)}, run_everywhere(compilation, inputs))


ON_CODES = {
    "Gather": ([4], lambda b, x, i, axis: b.op("Gather", x, i, axis=axis)),
    "GatherElements": ([4] * 4, lambda b, x, i, axis: b.op("GatherElements", x, i, axis=axis)),
    "GatherND": ([4, 1], lambda b, x, i, _: b.op("GatherND", x, i)),
    "ScatterElements": (
        [4] * 4,
        lambda b, x, i, axis: b.op("ScatterElements", x, i, b.conv(x, 4), axis=axis),
    ),
    "ScatterND": ([4, 1], lambda b, x, i, _: b.op("ScatterND", x, i, b.conv(x, 4), reduction="max")),
}


@pytest.mark.parametrize("precision", ["int8", "int16"])
@pytest.mark.parametrize("axis", [1, -1])
@pytest.mark.parametrize("op_type", ON_CODES)
def test_data_stays_quantized_between_convolutions(op_type, axis, precision):
    index_shape, layer = ON_CODES[op_type]
    b = Builder(opset=18)
    moved = layer(b, b.conv(b.input("x", [4] * 4), 4), b.input("indices", index_shape, np.int64), axis)
    model = b.model(y=b.conv(moved, 4))
    inputs = {"x": noise(4, 4, 4, 4), "indices": indices_below(4, index_shape)}
    compilation = intaglio.compile(model, [inputs], precision=precision)
    steps = compilation.info()["steps"]
    assert [step["precision"] for step in steps if step["op"].startswith(("gather", "scatter"))] == [
        precision
    ]
    assert_close(run_onnxruntime(model, inputs), run_everywhere(compilation, inputs), INT8_DECIBELS)


@pytest.mark.parametrize("run", ["run", "run_reference"])
@pytest.mark.parametrize("index", [4, -5, 2**40, -(2**63)])
@pytest.mark.parametrize(
    "op_type, updates",
    [
        ("Gather", None),
        ("GatherElements", None),
        ("GatherND", None),
        ("ScatterElements", (1, 2)),
        ("ScatterND", (1,)),
    ],
)
def test_an_index_out_of_range_names_the_node(op_type, updates, index, run):
    inputs = {"x": noise(4, 4), "indices": np.array([[0, index]])}
    inputs |= {"updates": noise(*updates)} if updates else {}
    compilation = intaglio.compile(one_node(op_type, inputs), precision="float")
    with raises_naming("'culprit'", f"index {index} "):
        getattr(compilation, run)(inputs)


@pytest.mark.parametrize("op_type", ["Gather", "GatherElements", "GatherND"])
@pytest.mark.parametrize("rows, index", [(3, 3), (3, -4), (0, 0)])
def test_an_index_between_the_length_and_the_capacity_is_out_of_range(op_type, rows, index):
    b = Builder()
    model = b.model(y=b.op(op_type, b.input("x", ["n", 1]), [[index]], name="culprit"))
    compilation = intaglio.compile(model, input_shapes={"x": "<=9x1"}, precision="float")
    with raises_naming("'culprit'", f"index {index} "):
        compilation.run({"x": noise(rows, 1)})
