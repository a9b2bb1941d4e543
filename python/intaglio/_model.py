"""Running a compiled model."""

import json
import math
import os
import threading
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from intaglio import _native
from intaglio._values import (
    Inputs,
    Outputs,
    Path,
    bytes_of,
    core_numbers,
    log_notes,
    native_arrays,
    numpy_dtype,
    path_bytes,
    thread_count,
)

_Form = tuple[str, np.dtype[Any], tuple[int, ...]]


def _plain_forms(specs: list[dict[str, Any]]) -> list[_Form] | None:
    """Give each tensor's name, type and largest shape, or None if NumPy may not know a type."""
    if any(spec["dtype"] == "bfloat16" for spec in specs):
        return None
    return [(spec["name"], np.dtype(spec["dtype"]), tuple(spec["shape"])) for spec in specs]


def _in_order(inputs: Inputs, forms: list[_Form] | None) -> list[NDArray[Any]] | None:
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


class _Session:
    """A runner, with the lock that its callers take and the memory for outputs whose length varies."""

    def __init__(self, runner: _native.Runner, outputs: list[dict[str, Any]]) -> None:
        self.process, self.turn, self.runner = os.getpid(), threading.Lock(), runner
        self._specs = outputs
        self._forms: list[_Form] = []
        self._rooms: dict[str, NDArray[Any]] = {}
        self._shapes: list[list[int]] = []
        self._filled: dict[str, NDArray[Any]] = {}

    def buffers(self) -> Outputs:
        """Give an array of its capacity for each output."""
        try:
            if not self._forms:
                self._find_forms()
            rooms = self._rooms
            return {
                name: rooms[name] if name in rooms else np.empty(shape, dtype)
                for name, dtype, shape in self._forms
            }
        except MemoryError as error:
            raise _native.Error(
                f"out of memory: {error}. Free some, or compile for a smaller input."
            ) from error

    def _find_forms(self) -> None:
        forms = [(spec["name"], numpy_dtype(spec["dtype"]), tuple(spec["shape"])) for spec in self._specs]
        self._rooms = {
            name: np.empty(shape, dtype)
            for (name, dtype, shape), spec in zip(forms, self._specs, strict=True)
            if spec["bounded_axes"]
        }
        self._forms = forms

    def results(self, buffers: Outputs) -> Outputs:
        """Replace the reused buffers by copies of what the last run put there."""
        if self._rooms and (shapes := self.runner.output_shapes()) != self._shapes:
            self._filled = {
                name: buffer.reshape(-1)[: math.prod(shape)].reshape(shape)
                for (name, buffer), shape in zip(buffers.items(), shapes, strict=True)
                if name in self._rooms
            }
            self._shapes = shapes
        for name, filled in self._filled.items():
            buffers[name] = filled.copy()
        return buffers


class Model:
    """A compiled model, as `load` gives it. Threads that share one take turns."""

    def __init__(self, model: _native.Model, threads_or_cores: int | list[int]) -> None:
        self._model = model
        self._threads_or_cores = threads_or_cores
        info = self.info()
        self._is_timing_only = info["timing_only"]
        self._outputs, self._structure = info["outputs"], info["output_structure"]
        self._input_forms = _plain_forms(info["inputs"])
        self._has_plain_outputs = _plain_forms(self._outputs) is not None
        self._session = self._start()

    def _start(self) -> _Session:
        return _Session(_native.Runner(self._model, self._threads_or_cores), self._outputs)

    def _own_session(self) -> _Session:
        # A forked child has neither the session's threads nor the one that may hold its lock.
        if self._session.process != os.getpid():
            self._session = self._start()
        return self._session

    def run_nested(self, inputs: Inputs) -> Any:  # noqa: ANN401
        """Run the model, and nest its outputs as the PyTorch model did, if the file records a structure."""
        outputs = self.run(inputs)
        return outputs if self._structure is None else _nested(self._structure, outputs)

    def run(self, inputs: Inputs) -> Outputs:
        """Take an array of the right type and shape for each input, and give new arrays."""
        session = self._own_session()
        arrays = _in_order(inputs, self._input_forms)
        if arrays is None or not self._has_plain_outputs:
            return self._convert_and_run(inputs, session)
        with session.turn:
            buffers = session.buffers()
            session.runner.run_in_order(arrays, list(buffers.values()))
            return session.results(buffers)

    def _convert_and_run(self, inputs: Inputs, session: _Session) -> Outputs:
        arrays = native_arrays(inputs, "the argument of run")
        with session.turn:
            buffers = session.buffers()
            session.runner.run(arrays, [bytes_of(buffer) for buffer in buffers.values()])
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
