"""The state of a model's runs in one process."""

import math
import os
import threading
from typing import Any

import numpy as np
from numpy.typing import NDArray

from intaglio import _native
from intaglio._values import Outputs, numpy_dtype

Form = tuple[str, np.dtype[Any], tuple[int, ...]]


class Session:
    """A runner, with the lock that its callers take and the memory for outputs whose length varies."""

    def __init__(self, runner: _native.Runner, outputs: list[dict[str, Any]]) -> None:
        self.process, self.turn, self.runner = os.getpid(), threading.RLock(), runner
        self._specs = outputs
        self._forms: list[Form] = []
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
