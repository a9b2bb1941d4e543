"""Times single operators against a copy of their bytes, to find the shapes and types on which one is slow.

python -m benchmarks.cliffs [WORD]

With a word, only the operators whose titles hold it are timed.
"""

import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import intaglio
import numpy as np
from numpy.typing import NDArray
from onnx import ModelProto, helper, numpy_helper

from benchmarks.table import Table
from benchmarks.timing import interleaved_milliseconds
from benchmarks.workload import Tensors

ELEMENTS = 3 << 16
LAST_AXES = [1, 2, 3, 4, 8, 16, 64, 256]
NUMBERS = ["float32", "uint8", "int16", "int32", "int64"]
CAPTION = (
    f"Each operator's time on {ELEMENTS:,} elements, over that of copying its largest tensor. "
    "The columns are the length of the last axis."
)


@dataclass(frozen=True)
class Case:
    title: str
    op_type: str
    inputs: list[str]
    """Each is a kind that `inputs_of` knows."""
    types: list[str]
    constants: list[Any] = field(default_factory=list)
    attributes: dict[str, Any] = field(default_factory=dict)
    outputs: tuple[str, ...] = ("y",)
    is_image: bool = False
    """Whether "x" is an image whose last axis has the channels, as it is between convolutions."""


POOL = {"kernel_shape": [2, 2], "strides": [2, 2]}
SIMPLE = [
    Case("Add", "Add", ["x", "x"], NUMBERS),
    Case("Add a row", "Add", ["x", "row"], NUMBERS),
    Case("Mul by a column", "Mul", ["x", "column"], NUMBERS),
    Case("Max", "Max", ["x", "x"], NUMBERS),
    Case("Less", "Less", ["x", "x"], NUMBERS),
    Case("Equal to a row", "Equal", ["x", "row"], NUMBERS),
    Case("Where", "Where", ["mask", "x", "x"], NUMBERS),
    Case("And", "And", ["x", "x"], ["bool"]),
    Case("Not", "Not", ["x"], ["bool"]),
    Case("Cast to float", "Cast", ["x"], ["bool", "uint8", "int32", "int64"], attributes={"to": 1}),
    Case("Cast to int32", "Cast", ["x"], ["float32", "int64"], attributes={"to": 6}),
    Case("Transpose", "Transpose", ["x"], NUMBERS, attributes={"perm": [0, 2, 1]}),
    Case("Concat", "Concat", ["x", "x"], NUMBERS, attributes={"axis": 2}),
    Case("Slice by 2", "Slice", ["x"], NUMBERS, [[0], [1 << 30], [2], [2]]),
    Case("Gather rows", "Gather", ["x"], NUMBERS, [np.arange(64) * 5 % 64], {"axis": 1}),
    Case("Gather by given rows", "Gather", ["x", "rows"], NUMBERS, attributes={"axis": 1}),
    Case("GatherElements", "GatherElements", ["x", "places"], ["float32"], attributes={"axis": 2}),
    Case("ScatterElements", "ScatterElements", ["x", "places", "x"], ["float32"], attributes={"axis": 2}),
    Case("CumSum", "CumSum", ["x"], ["float32", "int32"], [2]),
    Case("NonZero", "NonZero", ["x"], ["bool"]),
    Case("MaxPool", "MaxPool", ["x"], ["float32"], attributes=POOL, is_image=True),
    Case("AveragePool", "AveragePool", ["x"], ["float32"], attributes=POOL, is_image=True),
    Case("Pad", "Pad", ["x"], NUMBERS, [[0, 0, 1, 0, 0, 1]]),
    Case("ReduceSum", "ReduceSum", ["x"], ["float32", "int32"], [[2]]),
    Case("ReduceMax", "ReduceMax", ["x"], ["float32", "int32"], [[2]]),
    Case("ArgMax", "ArgMax", ["x"], ["float32"], attributes={"axis": 2}),
]
# These do more for each element than a copy can stand for. Their rows only show how the last axis matters.
HEAVY = [
    Case("Softmax", "Softmax", ["x"], ["float32"]),
    Case("LayerNorm", "LayerNormalization", ["x", "row"], ["float32"]),
    Case("TopK of 5", "TopK", ["x"], ["float32"], [[5]], {"axis": 1}, ("y", "indices")),
    Case("MatMul", "MatMul", ["x", "square"], ["float32"]),
    Case(
        "Resize",
        "Resize",
        ["x", ""],
        ["float32"],
        [np.array([1, 1, 2, 2], "f")],
        {"mode": "linear"},
        is_image=True,
    ),
    Case("GridSample", "GridSample", ["x", "grid"], ["float32"], is_image=True),
]
CASES = SIMPLE + HEAVY


def inputs_of(case: Case, dtype: str, columns: int) -> Tensors:
    whole = (ELEMENTS // 64 // columns, 64, columns)
    random = np.random.default_rng(0)
    makers: dict[str, Callable[[], NDArray[Any]]] = {
        "x": lambda: random.integers(0, 2, (1, *whole) if case.is_image else whole).astype(dtype),
        "mask": lambda: random.integers(0, 2, whole).astype(bool),
        "row": lambda: random.integers(0, 2, columns).astype(dtype),
        "column": lambda: random.integers(0, 2, (*whole[:2], 1)).astype(dtype),
        "square": lambda: random.integers(0, 2, (columns, columns)).astype(dtype),
        "rows": lambda: random.permutation(64),
        "places": lambda: random.random(whole).argsort(),
        "grid": lambda: random.uniform(-1, 1, (1, *whole[:2], 2)).astype(dtype),
    }
    return {f"input{index}": makers[kind]() for index, kind in enumerate(case.inputs) if kind}


def model_of(case: Case, inputs: Tensors) -> ModelProto:
    constants = [
        numpy_helper.from_array(np.asarray(value), f"constant{index}")
        for index, value in enumerate(case.constants)
    ]
    names = [f"input{index}" if kind else "" for index, kind in enumerate(case.inputs)]
    names += [one.name for one in constants]
    nodes = [helper.make_node(case.op_type, names, case.outputs, **case.attributes)]
    if case.is_image:
        nodes = [
            helper.make_node("Transpose", names[:1], ["planes"], perm=[0, 3, 1, 2]),
            helper.make_node(case.op_type, ["planes", *names[1:]], ["result"], **case.attributes),
            helper.make_node("Transpose", ["result"], ["y"], perm=[0, 2, 3, 1]),
        ]
    declared = [
        helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(array.dtype), array.shape)
        for name, array in inputs.items()
    ]
    graph = helper.make_graph(nodes, "cliff", declared, [helper.make_empty_tensor_value_info("y")], constants)
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 18)], ir_version=8)


def ratio_to_a_copy(case: Case, dtype: str, columns: int) -> float:
    inputs = inputs_of(case, dtype, columns)
    run = intaglio.compile(model_of(case, inputs), precision="float", threads=1).run
    largest = max([*inputs.values(), *run(inputs).values()], key=lambda array: array.nbytes)
    own, copying = interleaved_milliseconds([run, lambda _: {"y": largest.copy()}], inputs, rounds=1)
    return own / copying


def _print_table(cases: list[Case], word: str) -> list[float]:
    table = Table(CAPTION, ["Operator", "Type", *map(str, LAST_AXES)])
    ratios = []
    for case in cases:
        for dtype in case.types if word in case.title else []:
            row = [ratio_to_a_copy(case, dtype, columns) for columns in LAST_AXES]
            table.add_row([case.title, dtype, *(f"{ratio:.1f}" for ratio in row)])
            ratios += row
    print(table.markdown(), end="\n\n")
    return ratios


def main() -> None:
    word = "".join(sys.argv[1:])
    ratios = _print_table(SIMPLE, word)
    print(
        f"{sum(ratio <= 5 for ratio in ratios)} of {len(ratios)} take at most 5 times as long as the copy.\n"
    )
    _print_table(HEAVY, word)


if __name__ == "__main__":
    main()
