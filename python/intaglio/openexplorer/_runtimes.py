"""OpenExplorer's configs, and the class `HBRuntime` of `horizon_tc_ui`. Everything runs on this CPU."""

import json
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from intaglio import _native
from intaglio._compilation import Compilation
from intaglio._model import Model, load
from intaglio._native import Error
from intaglio._values import Inputs, Path, numpy_dtype, option_text, path_bytes, thread_count

__all__ = ["HBRuntime", "compile_config"]

Arrays = list[NDArray[Any]]


def compile_config(path: Path, *, threads: int | None = None) -> Compilation:
    """Compile as `intaglio compile --config` does, but write no files."""
    count = thread_count(threads)
    return Compilation(_native.compile_config(path_bytes(path, "the config"), count), count)


@dataclass(frozen=True)
class NodeArg:
    """An input or an output. `HBRuntime` describes it as ONNX Runtime does, and a dynamic size is None.

    `HB_ONNXRuntime` gives ONNX's number for the type, and "?" for a dynamic size.
    """

    name: str
    shape: list[int | str | None]
    type: str | int


class HBRuntime:
    """Runs an ONNX or .itg file. A .bc, .hbm or .bin path means the .itg file built in its place."""

    def __init__(self, model_file: Path) -> None:
        self._path = path_bytes(model_file, "the model")
        # An ONNX file is compiled when it first runs, and again for other shapes.
        self._model: Model | None = None
        self._compiled_shapes: list[tuple[str, str]] = []
        self._is_onnx = self._path.lower().endswith(b".onnx")
        if self._is_onnx:
            info = json.loads(_native.onnx_info_json(self._path))
        else:
            self._model = load(os.fsdecode(_native.find_compiled(self._path)))
            info = self._model.info()
        self._producer = info.get("producer")
        self._inputs: dict[str, Any] = {spec["name"]: spec for spec in info["inputs"]}
        self._outputs: dict[str, Any] = {spec["name"]: spec for spec in info["outputs"]}
        self.input_names, self.output_names = list(self._inputs), list(self._outputs)
        self.input_num, self.output_num = len(self._inputs), len(self._outputs)
        self.input_shapes = [spec["shape"] for spec in self._inputs.values()]
        self.output_shapes = [spec["shape"] for spec in self._outputs.values()]
        self.input_types: list[Any] = [_type_of(spec) for spec in self._inputs.values()]
        self.output_types: list[Any] = [_type_of(spec) for spec in self._outputs.values()]

    def get_inputs(self) -> list[NodeArg]:
        return [_node_arg(spec) for spec in self._inputs.values()]

    def get_outputs(self) -> list[NodeArg]:
        return [_node_arg(spec) for spec in self._outputs.values()]

    def run(self, output_names: Sequence[str] | None = None, input_feed: Inputs | None = None) -> Arrays:
        """Give the named outputs in that order, or all of them."""
        names = [output_names] if isinstance(output_names, str) else list(output_names or self.output_names)
        if unknown := [name for name in names if name not in self._outputs]:
            raise Error(f"the model has no output {unknown[0]!r}. Its outputs are {self.output_names}.")
        inputs = {name: self._fitted(name, array) for name, array in arrays_of(input_feed).items()}
        model = self._model_for(inputs)
        model._model.expect_meaningful_outputs()
        outputs = model.run(inputs)
        return [outputs[name] for name in names]

    def _fitted(self, name: str, array: NDArray[Any]) -> NDArray[Any]:
        """Reshape and cast an input, since scripts give flat camera buffers and NumPy's default types."""
        spec = self._inputs.get(name)
        if spec is None or spec["dtype"] is None:
            return array
        shape, dtype = spec["shape"] or [], numpy_dtype(spec["dtype"])
        if None not in shape and array.size == np.prod(shape) and np.squeeze(array).ndim <= 1:
            array = array.reshape(shape)
        with np.errstate(invalid="ignore"):
            converted = array.astype(dtype, copy=False)
        return converted if dtype.kind == "f" or np.array_equal(converted, array) else array

    def _model_for(self, inputs: Mapping[str, NDArray[Any]]) -> Model:
        if self._model is None or (self._is_onnx and self._open_shapes(inputs) != self._compiled_shapes):
            self._compiled_shapes = self._open_shapes(inputs)
            words = _native.OptionWords()
            words.input_shapes = self._compiled_shapes
            self._model = None
            self._model = Model(_native.run_as_it_is(self._path, words), 0)
        return self._model

    def _open_shapes(self, inputs: Mapping[str, NDArray[Any]]) -> list[tuple[str, str]]:
        return [
            (name, option_text(inputs[name].shape))
            for name, spec in self._inputs.items()
            if name in inputs and (spec["shape"] is None or None in spec["shape"])
        ]


def arrays_of(feed: Inputs | None) -> dict[str, NDArray[Any]]:
    if not isinstance(feed, Mapping):
        raise Error(f"the inputs are {type(feed).__name__}. Call run(output_names, {{name: array}}).")
    arrays = {name: np.asarray(value) for name, value in feed.items()}
    if others := [name for name, array in arrays.items() if array.dtype.kind not in "biufV"]:
        raise Error(f"input {others[0]!r} is not an array of numbers")
    return arrays


def _type_of(spec: Mapping[str, Any]) -> np.dtype[Any] | None:
    return None if spec["dtype"] is None else numpy_dtype(spec["dtype"])


def _node_arg(spec: Mapping[str, Any]) -> NodeArg:
    element = {"float32": "float", "float64": "double"}.get(spec["dtype"], spec["dtype"])
    return NodeArg(spec["name"], spec["shape"], f"tensor({element})")
