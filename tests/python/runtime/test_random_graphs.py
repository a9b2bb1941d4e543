"""Whatever compiles loads and is right, however its nodes happen to be combined.

INTAGLIO_RANDOM_GRAPHS says how many graphs of each kind to try.
"""

import os

import intaglio
import numpy as np
import pytest
from bounded_graphs import BoundedGraph
from checks import (
    assert_close,
    assert_close_together,
    check_float,
    check_quantized,
    run_everywhere,
    run_onnxruntime,
)
from models import Builder

SEEDS = range(int(os.environ.get("INTAGLIO_RANDOM_GRAPHS", "100")))
# Up to fourteen roundings, where a wrong scale or index would leave under 10 dB.
LEAST_DECIBELS = 22


def add_random_node(b, values):
    """Every value has rank 4 and is about 1 in size, so that any node can read any of them."""

    def pick(choices):
        return choices[b.random.integers(len(choices))]

    def partner(axis=None):
        """A value of the same shape, apart from that axis."""
        others = [index for index in range(4) if index != axis]
        return pick([name for name, sizes in values.items() if all(sizes[i] == shape[i] for i in others)])

    x = pick(list(values)[-3:])
    shape = values[x]
    axis = pick([1, 1, 2, 3])
    size = shape[axis]
    return pick(
        [
            lambda: b.conv(x, pick([4, 6, 17]), pick([1, 3]), pick([1, 1, 2])),
            lambda: b.conv(x, shape[1], 3, group=shape[1]),
            lambda: b.linear(x, shape[3]),
            lambda: b.op(pick(["Relu", "Abs", "LeakyRelu", "Tanh", "Neg"]), x),
            lambda: b.op(pick(["Add", "Max"]), x, partner()),
            lambda: b.op("Mul", x, b.op("Sigmoid", partner())),
            lambda: b.op(
                pick(["Add", "Mul"]), x, np.float32(b.random.uniform(0.5, 1, [size] + [1] * (3 - axis)))
            ),
            lambda: b.op("Concat", partner(axis), x, axis=axis),
            lambda: b.op("Slice", x, [size // 3], [size], [axis], [pick([1, 2])]),
            lambda: b.op("Gather", x, b.random.integers(size, size=size), axis=axis),
            lambda: b.op("GatherElements", x, b.random.integers(-size, size, size=shape), axis=axis),
            lambda: b.op("GatherND", x, b.random.integers(shape[:2], size=(1, 3, 2))),
            lambda: b.op(
                "ScatterElements", x, b.random.integers(-size, size, size=shape), partner(), axis=axis
            ),
            lambda: b.op("ScatterND", x, b.random.integers(shape[:2], size=(*shape[:2], 2)), partner()),
            lambda: b.op("Transpose", x, perm=b.random.permutation(4).tolist()),
            lambda: b.op("Reshape", x, b.random.permutation(shape)),
            lambda: b.op("Pad", x, [0, 0, 1, 0, 0, pick([0, 1]), 0, 1], mode=pick(["constant", "edge"])),
            lambda: b.op(pick(["MaxPool", "AveragePool"]), x, kernel_shape=[3, 3], pads=[1] * 4),
            lambda: b.op("Resize", x, "", "", [*shape[:2], 5, 7], mode=pick(["nearest", "linear"])),
            lambda: b.op("Add", x, b.op("ReduceMean", x, axes=[axis])),
        ]
    )()


def random_model(seed):
    b = Builder()
    b.random = np.random.default_rng(seed)
    first = b.conv(b.input("x", [1, 4, 6, 6]), 6)
    values = {first: b.shape(first)}
    for _ in range(12):
        value = add_random_node(b, values)
        values[value] = b.shape(value)
    *_, third_last, second_last, last = values
    return b.model(a=b.conv(last, 8), b=second_last, c=b.conv(third_last, 8, 3))


def precision_for(seed):
    return "int16" if seed % 4 == 0 else "int8"


@pytest.mark.parametrize("seed", SEEDS)
def test_random_graph(seed):
    model = random_model(seed)
    check_float(model)
    check_quantized(model, precision_for(seed), LEAST_DECIBELS)


@pytest.mark.parametrize("seed", SEEDS)
def test_random_graph_with_bounded_dimensions(seed):
    graph = BoundedGraph(seed)
    model, samples = graph.model(), graph.samples()
    wanted = [run_onnxruntime(model, sample) for sample in samples]
    in_float = intaglio.compile(model, input_shapes=graph.input_shapes, precision="float")
    for sample, outputs in zip(samples, wanted, strict=True):
        assert_close(outputs, run_everywhere(in_float, sample, thread_counts=[1]))

    quantized = intaglio.compile(
        model, samples, input_shapes=graph.input_shapes, precision=precision_for(seed)
    )
    found = [run_everywhere(quantized, sample, thread_counts=[2]) for sample in samples]
    assert_close_together(wanted, found, LEAST_DECIBELS)
