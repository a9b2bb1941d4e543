"""Running a compiled model."""

import json
import os
from collections.abc import Iterable, Mapping
from typing import Any, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray

from intaglio import _native
from intaglio._frames import Frame, FrameMapping, FrameOutputs
from intaglio._session import Session
from intaglio._tasks import Decoder, head_words
from intaglio._values import (
    Inputs,
    Outputs,
    Path,
    bytes_of,
    core_numbers,
    log_notes,
    native_arrays,
    numpy_arrays,
    numpy_dtype,
    path_bytes,
    thread_count,
)

Feed = Mapping[str, ArrayLike | Frame] | Frame
Form = tuple[str, np.dtype[Any], tuple[int, ...]]


def _plain_forms(specs: list[dict[str, Any]]) -> list[Form] | None:
    """Give each tensor's name, type and largest shape, or None if NumPy may not know a type."""
    if any(spec["dtype"] == "bfloat16" for spec in specs):
        return None
    return [(spec["name"], np.dtype(spec["dtype"]), tuple(spec["shape"])) for spec in specs]


def _in_order(inputs: Feed, forms: list[Form] | None) -> list[NDArray[Any]] | None:
    """Give the arrays in order if none needs converting, which takes a twentieth of a small model's time."""
    if forms is None or type(inputs) is not dict or len(inputs) != len(forms):
        return None
    arrays = []
    for name, dtype, shape in forms:
        array = inputs.get(name)
        if (
            type(array) is not np.ndarray
            or array.dtype != dtype
            or array.shape != shape
            or not array.flags.carray
        ):
            return None
        arrays.append(array)
    return arrays


def _nested(structure: object, outputs: Outputs) -> Any:  # noqa: ANN401
    """Replace each output's name in the lists and dicts of `structure` by that output."""
    if isinstance(structure, dict):
        return {key: _nested(item, outputs) for key, item in structure.items()}
    if isinstance(structure, list):
        return [_nested(item, outputs) for item in structure]
    if structure is not None and structure not in outputs:
        raise _native.Error(
            f"the model's structure names {structure!r}, but its outputs are {list(outputs)}. Use run() "
            "for it, or compile it again."
        )
    return None if structure is None else outputs[str(structure)]


class Model:
    """A compiled model, as `load` gives it. Threads that share one take turns."""

    def __init__(self, model: _native.Model, threads_or_cores: int | list[int]) -> None:
        self._model = model
        self._threads_or_cores = threads_or_cores
        info = self.info()
        self._is_timing_only = info["timing_only"]
        self._outputs, self._structure = info["outputs"], info["output_structure"]
        self._inputs, self._head = info["inputs"], info["head"]
        self._input_forms = _plain_forms(self._inputs)
        self._decoders: dict[tuple[str | None, float | None], _native.Decoder] = {}
        self._has_plain_outputs = _plain_forms(self._outputs) is not None
        self._session = self._start()

    def _start(self) -> Session:
        return Session(_native.Runner(self._model, self._threads_or_cores), self._outputs)

    def _own_session(self) -> Session:
        # A forked child has neither the session's threads nor the one that may hold its lock.
        if self._session.process != os.getpid():
            self._session = self._start()
        return self._session

    def run_nested(self, inputs: Inputs) -> Any:  # noqa: ANN401
        """Run the model, and nest its outputs as the PyTorch model did, if the file records a structure."""
        outputs = self.run(inputs)
        return outputs if self._structure is None else _nested(self._structure, outputs)

    def run(self, inputs: Feed) -> Outputs:
        """Take an array of the right type and shape, or a `Frame`, for each input, and give new arrays.

        A lone frame is for the first input. With frames, the result also has their `mapping` or `mappings`.
        """
        session = self._own_session()
        arrays = _in_order(inputs, self._input_forms)
        if arrays is None or not self._has_plain_outputs:
            return self._convert_and_run(inputs, session)
        with session.turn:
            buffers = session.buffers()
            session.runner.run_in_order(arrays, buffers)
            return session.results(buffers)

    def predict(
        self,
        inputs: Feed,
        *,
        min_score: float | None = None,
        head: str | None = None,
        decoder: Decoder | None = None,
    ) -> Outputs:
        """Give what the model finds in a frame, in that frame's pixels. docs/tasks.md lists the arrays."""
        outputs = self.run(self._with_size(inputs, head) if isinstance(inputs, Frame) else inputs)
        if not isinstance(outputs, FrameOutputs):
            raise _native.Error(
                "predict needs a frame. Give intaglio.Frame(pixels, 'bgr'), or another format."
            )
        if decoder is not None:
            if head is not None or min_score is not None:
                raise _native.Error("a decoder does all the decoding, so leave out head and min_score.")
            findings = decoder(outputs)
        else:
            if (head, min_score) not in self._decoders:
                self._decoders[head, min_score] = _native.Decoder.to_show(
                    self._model, head_words(head, None, min_score)
                )
            size = outputs.mapping.input_width, outputs.mapping.input_height
            findings = numpy_arrays(
                self._decoders[head, min_score].decode(native_arrays(outputs, "the outputs"), *size)
            )
        return numpy_arrays(
            _native.in_frame(native_arrays(findings, "the decoder's result"), outputs.mapping)
        )

    @property
    def class_names(self) -> list[str]:
        """The names of the classes that the file remembers, by their numbers."""
        return list(self._head["classes"]) if self._head else []

    def _with_size(self, frame: Frame, head: str | None) -> Feed:
        """A DETR that takes a size gets its input's, so that its boxes are in that input's pixels."""
        is_detr = (head or (self._head or {}).get("name")) in ("detr", "rt-detr")
        if not is_detr or len(self._inputs) != 2 or self._inputs[1]["shape"] != [1, 2]:
            return frame
        image, size = self._inputs
        height, width = image["shape"][2:] if image["shape"][1] in (1, 3) else image["shape"][1:3]
        return {image["name"]: frame, size["name"]: np.array([[width, height]], size["dtype"])}

    def _run_frames(self, inputs: Mapping[str, ArrayLike | Frame], session: Session) -> Outputs:
        arrays, mappings = dict(inputs), {}
        with session.turn:
            for index, spec in enumerate(self._inputs):
                if isinstance(frame := arrays.get(spec["name"]), Frame):
                    elements, shape, mapping = session.runner.take_frame(index, *frame._native())
                    arrays[spec["name"]] = elements.view(numpy_dtype(spec["dtype"])).reshape(shape)
                    mappings[spec["name"]] = FrameMapping(*mapping)
            if unknown := [name for name, value in arrays.items() if isinstance(value, Frame)]:
                names = [spec["name"] for spec in self._inputs]
                raise _native.Error(f"there is no input {unknown[0]!r}. The model's are {names}.")
            outputs = FrameOutputs(self.run(arrays))
        outputs.mappings = mappings
        return outputs

    def _convert_and_run(self, inputs: Feed, session: Session) -> Outputs:
        if isinstance(inputs, Frame):
            inputs = {self._inputs[0]["name"] if self._inputs else "": inputs}
        if isinstance(inputs, Mapping) and any(isinstance(value, Frame) for value in inputs.values()):
            return self._run_frames(inputs, session)
        arrays = native_arrays(cast(Inputs, inputs), "the argument of run")
        with session.turn:
            buffers = session.buffers()
            session.runner.run(arrays, [bytes_of(buffer) for buffer in buffers])
            # These shapes fit, so a bounded size that repeats takes the fast path too.
            if self._input_forms is not None:
                self._input_forms = [
                    (name, dtype, tuple(arrays[name][1])) for name, dtype, _ in self._input_forms
                ]
            return session.results(buffers)

    def info(self) -> dict[str, Any]:
        """Give what `intaglio info --json` prints."""
        info: dict[str, Any] = json.loads(self._model.info_json())
        return info


def load(path: Path, threads: int | None = None, *, cores: Iterable[int] | None = None) -> Model:
    """Read and check an .itg file.

    `threads` is by default one for each big core, up to 8. `cores` gives one thread on each of those cores.
    """
    if threads is not None and cores is not None:
        raise _native.Error(
            "both threads and cores are given. Give only cores, which has one thread on each."
        )
    threads_or_cores = thread_count(threads) if cores is None else core_numbers(cores)
    model = Model(_native.Model.load(path_bytes(path, "the model")), threads_or_cores)
    if model._is_timing_only:
        log_notes([f"{os.fsdecode(path)!r} is good for timing only. It gives NaN in place of results"])
    return model
