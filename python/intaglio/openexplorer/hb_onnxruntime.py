"""The class that runs hb_mapper's ONNX files, with the attributes and conversions of hb_mapper 1.24."""

import tempfile
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from intaglio._compilation import ModelProto
from intaglio._native import Error
from intaglio._values import Inputs, Path, log_notes
from intaglio.openexplorer._missing import explain_missing
from intaglio.openexplorer._onnx_files import write_model
from intaglio.openexplorer._runtimes import Arrays, HBRuntime, NodeArg, arrays_of

__all__ = ["HB_ONNXRuntime"]

_ONNX_TYPES = {
    "float32": 1, "uint8": 2, "int8": 3, "uint16": 4, "int16": 5, "int32": 6, "int64": 7, "bool": 9,
    "float16": 10, "float64": 11, "uint32": 12, "uint64": 13, "bfloat16": 16,
}  # fmt: skip
_FLOAT_STAGES = (b"_float_model.onnx", b"_calibrated_model.onnx")
_PROVIDER = "CPUExecutionProvider"
# Cubic resizing and colour conversions in float go a little beyond the range of a byte.
_OVERSHOOT = 32


class HB_ONNXRuntime(HBRuntime):
    """Runs hb_mapper's ONNX files, whose image inputs take pixels less 128.

    Types are ONNX's numbers, and the first size of each input is "?".
    """

    def __init__(self, model_file: Path | None = None, onnx_model: ModelProto | None = None) -> None:
        if onnx_model is not None and model_file is None:
            self._folder = tempfile.TemporaryDirectory()
            model_file = write_model(onnx_model, self._folder.name)
        elif model_file is None or onnx_model is not None:
            raise Error("give either model_file, which is a path, or onnx_model, which is an onnx.ModelProto")
        super().__init__(model_file)
        # A build's ONNX files all take images as int8, where the vendor's float stages take float32.
        self._is_float_stage = self._producer == "Intaglio" and self._path.endswith(_FLOAT_STAGES)
        self._notes: set[str] = set()
        self.layout = [_layout_of(spec["shape"]) for spec in self._inputs.values()]
        self.input_shapes = [["?", *sizes[1:]] if sizes else [] for sizes in _sizes_of(self._inputs)]
        self.output_shapes = _sizes_of(self._outputs)
        self.input_types = [
            _ONNX_TYPES.get("float32" if self._is_float_stage and self._is_image(name) else spec["dtype"], 0)
            for name, spec in self._inputs.items()
        ]
        self.output_types = [_ONNX_TYPES.get(spec["dtype"], 0) for spec in self._outputs.values()]

    def get_inputs(self) -> list[NodeArg]:
        return list(map(NodeArg, self.input_names, self.input_shapes, self.input_types))

    def get_outputs(self) -> list[NodeArg]:
        return list(map(NodeArg, self.output_names, self.output_shapes, self.output_types))

    def get_input_type(self, index: int = 0) -> int:
        return int(self.input_types[self._checked(index)])

    def get_hw(self, index: int = 0) -> tuple[int | str, int | str]:
        """Give the height and the width of an input that has a `layout`."""
        layout, shape = self.layout[self._checked(index)], self.input_shapes[index]
        if not layout:
            raise Error(
                f"input {self.input_names[index]!r} is {shape}, which is not an image of 1 or 3 channels. "
                "Take its sizes from input_shapes."
            )
        return shape[layout.index("H")], shape[layout.index("W")]

    def set_dim_param(self, input_id: int, index_id: int, expect_val: int | str) -> None:
        """Change what `input_shapes` says of one size. `run` takes any batch without it."""
        shape = self.input_shapes[self._checked(input_id)]
        if not -len(shape) <= index_id < len(shape):
            raise Error(f"input {self.input_names[input_id]!r} is {shape}, and has no axis {index_id}")
        shape[index_id] = expect_val

    def get_provider(self) -> str:
        return _PROVIDER

    def set_providers(self, providers: Sequence[str]) -> None:
        if _PROVIDER not in providers:
            raise Error(f"the providers are {providers!r}, but models run on the CPU. Give [{_PROVIDER!r}].")

    def run(
        self,
        output_names: Sequence[str] | None = None,
        input_feed: Inputs | None = None,
        input_offset: int | None = 128,
        *,
        input_info: Inputs | None = None,
        output_name: Sequence[str] | None = None,
        input_type: object = None,
    ) -> Arrays:
        """Take pixels from 0 to 255 for an image input. The quantized file takes int8 as it is.

        `input_info` and `output_name` are the vendor's other names for the first two arguments. As there,
        `input_type` has no effect, and uint8 loses 128 whatever `input_offset` is.
        """
        arrays = arrays_of(input_info if input_feed is None else input_feed)
        for name, array in arrays.items():
            dtype = self._inputs.get(name, {}).get("dtype")
            if dtype == "uint8" and array.dtype == np.int8:
                arrays[name] = array.view(np.uint8) ^ np.uint8(128)
            elif dtype == "int8" and array.dtype == np.uint8:
                arrays[name] = _centred(name, array, 128)
            elif dtype == "int8" and (self._is_float_stage or array.dtype != np.int8):
                arrays[name] = _centred(name, array, input_offset)
                if not self._is_float_stage:
                    self._note_once(f"the vendor's class takes only uint8 or int8 for input {name!r}")
        return self.run_direct(output_names or output_name, arrays)

    def run_feature(
        self,
        output_names: Sequence[str] | None = None,
        input_feed: Inputs | None = None,
        input_offset: int | None = 0,
    ) -> Arrays:
        """Subtract `input_offset` from the array for each int8 input, unless the array is int8 already."""
        arrays = arrays_of(input_feed)
        for name, array in arrays.items():
            if self._inputs.get(name, {}).get("dtype") == "int8" and array.dtype != np.int8:
                arrays[name] = _centred(name, array, input_offset)
        return self.run_direct(output_names, arrays)

    def run_direct(
        self, output_names: Sequence[str] | None = None, input_info: Inputs | None = None
    ) -> Arrays:
        """Subtract nothing from any input."""
        arrays = {name: self._in_layout(name, array) for name, array in arrays_of(input_info).items()}
        for name, array in arrays.items():
            if self._is_float_stage and self._is_image(name) and array.dtype.kind == "f":
                arrays[name] = _centred(name, array, 0)
        batch = self._batch_of(arrays)
        if batch == 1:
            return super().run(output_names, arrays)
        samples = ({name: array[i : i + 1] for name, array in arrays.items()} for i in range(batch))
        results = [HBRuntime.run(self, output_names, sample) for sample in samples]
        return [np.concatenate(parts) for parts in zip(*results, strict=True)]

    def _checked(self, index: int) -> int:
        if not -self.input_num <= index < self.input_num:
            raise Error(f"the model has no input {index}. Its inputs are {self.input_names}, counted from 0.")
        return index

    def _note_once(self, note: str) -> None:
        if note not in self._notes:
            self._notes.add(note)
            log_notes([note])

    def _is_image(self, name: str) -> bool:
        spec = self._inputs.get(name)
        return spec is not None and spec["dtype"] == "int8" and bool(_layout_of(spec["shape"]))

    def _in_layout(self, name: str, array: NDArray[Any]) -> NDArray[Any]:
        """Transpose an image that fits only so, since the vendor's files may have the other layout."""
        if not self._is_image(name) or array.ndim != 4:
            return array
        shape = self._inputs[name]["shape"]
        moved = np.moveaxis(array, 3, 1) if _layout_of(shape) == "NCHW" else np.moveaxis(array, 1, 3)
        return moved if list(moved.shape[1:]) == shape[1:] != list(array.shape[1:]) else array

    def _batch_of(self, arrays: Mapping[str, NDArray[Any]]) -> int:
        """Count the samples, if the model is for one at a time and every array holds as many."""
        shapes = [spec["shape"] or [] for spec in [*self._inputs.values(), *self._outputs.values()]]
        if arrays.keys() != self._inputs.keys() or any(shape[:1] != [1] for shape in shapes):
            return 1
        counts = {_count_of(array, self._inputs[name]["shape"]) for name, array in arrays.items()}
        return counts.pop() if len(counts) == 1 else 1


def _count_of(array: NDArray[Any], shape: Sequence[int | None]) -> int:
    if array.ndim != len(shape):
        return 1
    fits = all(size in (None, given) for size, given in zip(shape[1:], array.shape[1:], strict=True))
    return max(len(array), 1) if fits else 1


def _sizes_of(specs: Mapping[str, Any]) -> list[list[int | str]]:
    return [["?" if size is None else size for size in spec["shape"] or []] for spec in specs.values()]


def _layout_of(shape: Sequence[int | None] | None) -> str:
    if shape is None or len(shape) != 4:
        return ""
    return "NCHW" if shape[1] in (1, 3) else "NHWC" if shape[3] in (1, 3) else ""


def _centred(name: str, array: NDArray[Any], offset: int | None) -> NDArray[np.int8]:
    # Scripts pass the offset on from their command line, as a string.
    taken = int(offset or 0)
    values = np.rint(array.astype(np.float32)) - taken
    slack = _OVERSHOOT if array.dtype.kind == "f" else 0
    if not np.all((values >= -128 - slack) & (values <= 127 + slack)):
        raise Error(
            f"input {name!r} spans {array.min()} to {array.max()}, which does not fit int8 once {taken} is "
            "taken off. Give pixels from 0 to 255 to run, or pixels less 128 to run_direct."
        )
    return np.asarray(values.clip(-128, 127), np.int8)


__getattr__ = explain_missing(__name__)
