"""Times single operators against a copy of their bytes, to find the shapes and types on which one is slow.

python -m benchmarks.cliffs [WORD]

With a word, only the operators whose titles hold it are timed.
"""

import sys
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import intaglio
import numpy as np
from onnx import ModelProto, helper, numpy_helper

from benchmarks.table import Table
from benchmarks.timing import interleaved_milliseconds
from benchmarks.workload import Tensors

ELEMENTS = 3 << 16
LAST_AXES = [1, 2, 3, 4, 8, 16, 64, 256]
NUMBERS = ["float32", "uint8", "int32", "int64"]
CAPTION = (
    f"Each operator's time on {ELEMENTS:,} elements, over that of copying its largest tensor. "
    "The columns are the length of the last axis."
)


@dataclass(frozen=True)
class Case:
    title: str
    op_type: str
    inputs: list[str]
    """Each is "x", "row" for one element in each column, "column" for one in each row, or "mask"."""
    types: list[str]
    constants: list[Any] = field(default_factory=list)
    attributes: dict[str, Any] = field(default_factory=dict)


CASES = [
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
    Case("Pad", "Pad", ["x"], NUMBERS, [[0, 0, 1, 0, 0, 1]]),
    Case("ReduceSum", "ReduceSum", ["x"], ["float32", "int32"], [[2]]),
    Case("ReduceMax", "ReduceMax", ["x"], ["float32", "int32"], [[2]]),
    Case("ArgMax", "ArgMax", ["x"], ["float32"], attributes={"axis": 2}),
]


def inputs_of(case: Case, dtype: str, columns: int) -> Tensors:
    whole = (ELEMENTS // 64 // columns, 64, columns)
    shapes = {"x": whole, "mask": whole, "row": (columns,), "column": (*whole[:2], 1)}
    random = np.random.default_rng(0)
    return {
        f"input{index}": (random.integers(0, 2, shapes[kind]).astype("bool" if kind == "mask" else dtype))
        for index, kind in enumerate(case.inputs)
    }


def model_of(case: Case, inputs: Tensors) -> ModelProto:
    constants = [
        numpy_helper.from_array(np.asarray(value), f"constant{index}")
        for index, value in enumerate(case.constants)
    ]
    node = helper.make_node(
        case.op_type, [*inputs, *(one.name for one in constants)], ["y"], **case.attributes
    )
    declared = [
        helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(array.dtype), array.shape)
        for name, array in inputs.items()
    ]
    graph = helper.make_graph(
        [node], "cliff", declared, [helper.make_empty_tensor_value_info("y")], constants
    )
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 18)], ir_version=8)


def ratio_to_a_copy(case: Case, dtype: str, columns: int) -> float:
    inputs = inputs_of(case, dtype, columns)
    run = intaglio.compile(model_of(case, inputs), precision="float", threads=1).run
    largest = max([*inputs.values(), *run(inputs).values()], key=lambda array: array.nbytes)
    own, copying = interleaved_milliseconds([run, lambda _: {"y": largest.copy()}], inputs, rounds=1)
    return own / copying


def _rows(word: str) -> Iterator[list[str]]:
    for case in CASES:
        for dtype in case.types if word in case.title else []:
            ratios = (ratio_to_a_copy(case, dtype, columns) for columns in LAST_AXES)
            yield [case.title, dtype, *(f"{ratio:.1f}" for ratio in ratios)]


def main() -> None:
    table = Table(CAPTION, ["Operator", "Type", *map(str, LAST_AXES)])
    for row in _rows("".join(sys.argv[1:])):
        table.add_row(row)
    print(table.markdown())


if __name__ == "__main__":
    main()
