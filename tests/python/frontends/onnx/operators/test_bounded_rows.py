"""Operators follow the number of rows that a run has, whatever calibration saw."""

import intaglio
import numpy as np
import pytest
from checks import (
    INT8_DECIBELS,
    assert_close,
    assert_close_together,
    raises_naming,
    run_everywhere,
    run_onnxruntime,
)
from models import Builder, noise

SHAPE = [9, 4, 6]
END = 2**63 - 1


def count(b, x):
    return b.op("Shape", x, end=1)


def sizes(b, *parts):
    return b.op("Concat", *parts, axis=0)


def row_numbers(b, x):
    return b.op("Range", 0, b.op("Squeeze", count(b, x)), 1)


def rows_second(b, x):
    return b.op("Transpose", x, perm=[1, 0, 2])


def rows_last(b, x):
    return b.op("Transpose", x, perm=[1, 2, 0])


def pairs(b, x):
    rows = b.op("Flatten", x)
    return b.op("MatMul", rows, b.op("Transpose", rows))


def with_a_row(b, x):
    return b.op("Concat", x, noise(1, 4, 6), axis=0)


def reversed_columns(b, x):
    return b.op("Expand", np.arange(6)[::-1], b.op("Shape", x))


def stretched(b, x):
    return b.op("Resize", x, "", "", sizes(b, b.op("Shape", x, end=2), [9]))


LAYERS = {
    "conv": lambda b, x: b.op("Conv", x, b.weights(5, 4, 3), pads=[1, 1]),
    "depthwise": lambda b, x: b.op("Conv", x, b.weights(4, 1, 3), group=4),
    "conv of each row": lambda b, x: b.op(
        "Conv", rows_last(b, with_a_row(b, x)), b.weights(5, 6, 1), noise(5)
    ),
    "transposed conv": lambda b, x: b.op("ConvTranspose", x, b.weights(4, 3, 2), strides=[2]),
    "pool": lambda b, x: b.op("MaxPool", x, kernel_shape=[2]),
    "global pool": lambda b, x: b.op("GlobalAveragePool", x),
    "resize": lambda b, x: b.op("Resize", x, "", [1.0, 1.0, 2.0], mode="linear"),
    "resize to sizes": lambda b, x: stretched(b, with_a_row(b, x)),
    "gemm": lambda b, x: b.op("Gemm", b.op("Flatten", x), b.weights(5, 24), noise(5), transB=1),
    "gemm over rows": lambda b, x: b.op("Gemm", *[b.op("Flatten", x)] * 2, transA=1),
    "pairs": pairs,
    "pairs flattened": lambda b, x: b.op("Reshape", pairs(b, x), [-1]),
    "batch norm": lambda b, x: b.op("BatchNormalization", x, *noise(3, 4), np.ones(4, np.float32)),
    "layer norm": lambda b, x: b.op("LayerNormalization", x, *noise(2, 6)),
    "transpose": rows_last,
    "expand": lambda b, x: b.op("Expand", x, [2, 1, 1, 1]),
    "expand to the rows": lambda b, x: b.op("Expand", noise(4, 1), b.op("Shape", x)),
    "gather columns": lambda b, x: b.op("Gather", x, [[3, -1], [0, 0]], axis=2),
    "gather rows": lambda b, x: b.op("Gather", x, b.op("Div", row_numbers(b, x), 2)),
    "gather the last row": lambda b, x: b.op("Gather", b.op("Concat", noise(1, 4, 6), x, axis=0), -1),
    "gather elements": lambda b, x: b.op("GatherElements", x, b.op("ArgMax", b.op("Abs", x), axis=2), axis=2),
    "gather coordinates": lambda b, x: b.op("GatherND", x, b.op("Unsqueeze", row_numbers(b, x), [1])),
    "scatter from rows": lambda b, x: b.op(
        "ScatterND", noise(*SHAPE), b.op("Unsqueeze", row_numbers(b, x), [1]), x
    ),
    "scatter into rows": lambda b, x: b.op(
        "ScatterND", x, b.op("Unsqueeze", row_numbers(b, x), [1]), b.op("Tanh", x), reduction="max"
    ),
    "concat along rows": lambda b, x: b.op("Concat", x, noise(2, 4, 6), b.op("Neg", x), axis=0),
    "concat beside rows": lambda b, x: b.op("Concat", x, b.op("Relu", x), axis=1),
    "first rows": lambda b, x: b.op("Slice", x, [0], [7], [0]),
    "last rows": lambda b, x: b.op("Slice", x, [-3], [END], [0]),
    "inner rows": lambda b, x: b.op("Slice", x, [1], [-1], [0], [2]),
    "rows reversed": lambda b, x: b.op("Slice", x, [-1], [-END], [0], [-1]),
    "as many of a constant": lambda b, x: b.op("Slice", noise(20, 6), [0], count(b, x), [0]),
    "pad rows": lambda b, x: b.op("Pad", x, [1, 0, 0, 2, 0, 1]),
    "merge": lambda b, x: b.op("Reshape", x, [-1, 6]),
    "regroup": lambda b, x: b.op("Reshape", x, [-1, 8]),
    "reshape by shape": lambda b, x: b.op("Reshape", x, sizes(b, count(b, x), [3, 8])),
    "reshape that keeps rows": lambda b, x: b.op("Reshape", x, [0, 2, 12]),
    "merge inner rows": lambda b, x: b.op("Reshape", rows_second(b, x), [-1, 6]),
    "merge innermost rows": lambda b, x: b.op("Reshape", rows_last(b, x), [4, -1]),
    "move rows by reshape": lambda b, x: b.op("Reshape", x, sizes(b, [4], count(b, x), [6]), allowzero=1),
    "softmax": lambda b, x: b.op("Softmax", x, axis=0),
    "softmax of last rows": lambda b, x: b.op("Softmax", rows_last(b, x)),
    "sum": lambda b, x: b.op("ReduceSum", x, [0]),
    "max": lambda b, x: b.op("ReduceMax", with_a_row(b, x), [0]),
    "top k": lambda b, x: b.op("TopK", x, b.op("Min", count(b, x), [7]), axis=0, outputs=2)[0],
    "range": lambda b, x: b.op("Cast", b.op("Range", b.op("Size", x), 2, -5), to=1),
    "range of floats": lambda b, x: b.op("Range", 0.0, b.op("Cast", b.op("Size", x), to=1), 2.0),
    "gather from the first rows": lambda b, x: b.op(
        "GatherElements", noise(*SHAPE), reversed_columns(b, x), axis=2
    ),
    "scatter into the first rows": lambda b, x: b.op(
        "ScatterElements", noise(*SHAPE), reversed_columns(b, x), x, axis=2
    ),
    "scatter into fewer rows": lambda b, x: b.op(
        "ScatterElements", with_a_row(b, x), reversed_columns(b, x), x, axis=2
    ),
    "at most one row": lambda b, x: b.op("Unsqueeze", b.op("Slice", x, [0], [1], [0]), [0, 2]),
    "one row squeezed": lambda b, x: b.op("Squeeze", b.op("Slice", with_a_row(b, x), [-1], [END], [0]), [0]),
    "constant of shape": lambda b, x: b.op("Add", b.op("ConstantOfShape", b.op("Shape", x)), x),
    "tile beside rows": lambda b, x: b.op("Tile", x, [1, 2, 1]),
    "tile along rows": lambda b, x: b.op("Tile", x, [2, 1, 1]),
    "tile for each row": lambda b, x: b.op("Tile", noise(1, 6), sizes(b, count(b, x), [1])),
}


def selected_rows(b):
    return b.op("Compress", b.input("x", SHAPE), b.input("keep", SHAPE[:1], bool), axis=0)


def keeping(rows):
    return {"x": noise(*SHAPE), "keep": np.arange(9) < rows}


@pytest.mark.parametrize("precision", ["float", "int8", "int16"])
@pytest.mark.parametrize("layer", LAYERS)
def test_layer(layer, precision):
    b = Builder(opset=18)
    y = LAYERS[layer](b, b.op("MatMul", selected_rows(b), b.weights(6, 6)))
    # A product after it keeps the layer on codes, where it can be.
    model = b.model(y=y, z=b.op("MatMul", b.op("Unsqueeze", y, [-1]), [[1.0, -2.0]]))
    samples = [keeping(rows) for rows in (9, 5, 1, 0)]
    compilation = intaglio.compile(model, samples, precision=precision)
    wanted = [run_onnxruntime(model, sample) for sample in samples]
    found = [run_everywhere(compilation, sample) for sample in samples]
    assert_close_together(wanted, found, 80 if precision == "float" else INT8_DECIBELS)


def test_a_reshape_that_would_leave_elements_over_fails():
    b = Builder(opset=18)
    model = b.model(y=b.op("Reshape", selected_rows(b), [-1, 36], name="culprit"))
    compilation = intaglio.compile(model, precision="float")
    assert_close(run_onnxruntime(model, keeping(6)), run_everywhere(compilation, keeping(6)))
    with raises_naming("'culprit'", "lengths"):
        compilation.run(keeping(4))
