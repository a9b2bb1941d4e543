"""The small models that `cliffs` times. Between them they have every kind of step."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import ModelProto, helper, numpy_helper

from benchmarks.workload import Tensors

ELEMENTS = 3 << 16
NUMBERS = ["float32", "uint8", "int16", "int32", "int64"]


@dataclass(frozen=True)
class Case:
    title: str
    op_type: str
    inputs: list[str]
    """Each is a kind that `inputs_of` knows."""
    types: list[str]
    constants: list[Any] = field(default_factory=list)
    """Each is a value, or a function of the last axis' length."""
    attributes: dict[str, Any] = field(default_factory=dict)
    outputs: int = 1
    is_image: bool = False
    """Whether "x" is an image whose last axis has the channels, as it is between convolutions."""
    is_bounded: bool = False
    """Whether the first axis' length is known only in a run."""
    then: list[tuple[str, list[Any]]] = field(default_factory=list)
    """Further operators, each of which takes the last result and these constants."""
    precision: str = "float"


def _weights(*shape: int) -> NDArray[np.float32]:
    return np.random.default_rng(1).uniform(-1, 1, shape).astype(np.float32)


def _layers(precision: str) -> list[Case]:
    def layer(title: str, weights: Callable[[int], Any], attributes: dict[str, Any]) -> Case:
        return Case(
            f"{title} in {precision}",
            "Conv",
            ["x"],
            ["float32"],
            [weights],
            attributes,
            is_image=True,
            precision=precision,
        )

    return [
        layer("Pointwise Conv", lambda columns: _weights(columns, columns, 1, 1), {}),
        layer(
            "Depthwise Conv",
            lambda columns: _weights(columns, 1, 3, 3),
            {"group": lambda columns: columns, "pads": [1] * 4},
        ),
    ]


HEAD = {"q_num_heads": 1, "kv_num_heads": 1}
POOL = {"kernel_shape": [2, 2], "strides": [2, 2]}
SIMPLE = [
    Case("Add", "Add", ["x", "x"], NUMBERS),
    Case("Add a row", "Add", ["x", "row"], NUMBERS),
    Case("Mul by a column", "Mul", ["x", "column"], NUMBERS),
    Case("Add bounded rows", "Add", ["x", "x"], ["float32"], is_bounded=True),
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
    Case("Concat bounded rows", "Concat", ["x", "x"], ["float32"], attributes={"axis": 0}, is_bounded=True),
    Case("Slice by 2", "Slice", ["x"], NUMBERS, [[0], [1 << 30], [2], [2]]),
    Case("Gather rows", "Gather", ["x"], NUMBERS, [np.arange(64) * 5 % 64], {"axis": 1}),
    Case("Gather by given rows", "Gather", ["x", "rows"], NUMBERS, attributes={"axis": 1}),
    Case("GatherND", "GatherND", ["x", "pairs"], ["float32"]),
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
    Case("Div", "Div", ["x"], ["int64"], [3]),
    Case("Softmax", "Softmax", ["x"], ["float32"]),
    Case("LayerNorm", "LayerNormalization", ["x", "row"], ["float32"]),
    Case("TopK of 5", "TopK", ["x"], ["float32"], [[5]], {"axis": 1}, 2),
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
    Case(
        "Weighted samples",
        "GridSample",
        ["x", "grid"],
        ["float32"],
        is_image=True,
        then=[("Mul", [_weights(64) / 64]), ("ReduceSum", [[3]])],
    ),
    Case(
        "RoiAlign",
        "RoiAlign",
        ["x"],
        ["float32"],
        [np.float32([[0, 0, 60, 10]] * 16), [0] * 16],
        {"output_height": 7, "output_width": 7, "sampling_ratio": 2},
        is_image=True,
    ),
    Case("Attention", "Attention", ["x", "x", "x"], ["float32"], attributes=HEAD),
    Case("Attention in int8", "Attention", ["x", "x", "x"], ["float32"], attributes=HEAD, precision="int8"),
    *_layers("float"),
    *_layers("int16"),
    *_layers("int8"),
    Case(
        "Filter after a layer",
        "MatMul",
        ["x"],
        ["float32"],
        [lambda columns: _weights(columns, columns)],
        then=[("ReduceMax", [[2]]), ("Greater", [np.float32(0.5)]), ("NonZero", [])],
        precision="int8",
    ),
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
        "pairs": lambda: random.integers(0, whole[:2], (whole[0] * whole[1], 2)),
        "places": lambda: random.random(whole).argsort(),
        "grid": lambda: random.uniform(-1, 1, (1, *whole[:2], 2)).astype(dtype),
    }
    return {f"input{index}": makers[kind]() for index, kind in enumerate(case.inputs) if kind}


def model_of(case: Case, inputs: Tensors) -> ModelProto:
    graph = helper.make_graph([], "cliff", [], [helper.make_empty_tensor_value_info("y")])
    for name, array in inputs.items():
        shape = [f"rows of {name}", *array.shape[1:]] if case.is_bounded and array.ndim > 1 else array.shape
        graph.input.append(
            helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(array.dtype), shape)
        )

    def settled(value: object) -> object:
        return value(inputs["input0"].shape[-1]) if callable(value) else value

    def add(
        op_type: str, names: list[str], constants: list[Any], attributes: dict[str, Any], outputs: int = 1
    ) -> str:
        results = [f"result{len(graph.node)}.{index}" for index in range(outputs)]
        for value in constants:
            names = [*names, f"constant{len(graph.initializer)}"]
            graph.initializer.append(numpy_helper.from_array(np.asarray(settled(value)), names[-1]))
        graph.node.append(helper.make_node(op_type, names, results))
        graph.node[-1].attribute.extend(
            helper.make_attribute(key, settled(value)) for key, value in attributes.items()
        )
        return results[0]

    names = [f"input{index}" if kind else "" for index, kind in enumerate(case.inputs)]
    if case.is_image:
        names[0] = add("Transpose", names[:1], [], {"perm": [0, 3, 1, 2]})
    result = add(case.op_type, names, case.constants, case.attributes, case.outputs)
    for op_type, constants in case.then:
        result = add(op_type, [result], constants, {})
    if case.is_image:
        add("Transpose", [result], [], {"perm": [0, 2, 3, 1]})
    graph.node[-1].output[0] = "y"
    opset = 23 if case.op_type == "Attention" else 18
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", opset)], ir_version=10)
