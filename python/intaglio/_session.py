"""The state of a model's runs in one process."""

import math
import os
import threading
from typing import Any

import numpy as np
from numpy.typing import NDArray

from intaglio import _native
from intaglio._values import Outputs, numpy_dtype


class Session:
    """A runner, with the lock that its callers take and the memory for outputs whose length varies."""

    def __init__(self, runner: _native.Runner, outputs: list[dict[str, Any]]) -> None:
        self.process, self.turn, self.runner = os.getpid(), threading.RLock(), runner
        self._specs = outputs
        self._names = [spec["name"] for spec in outputs]
        # The buffers of outputs whose length varies serve every run. The others are replaced in each.
        self._rooms: list[NDArray[Any]] = []
        self._fixed: list[tuple[int, tuple[int, ...], np.dtype[Any]]] = []
        self._bounded = [index for index, spec in enumerate(outputs) if spec["bounded_axes"]]
        self._shapes: list[list[int]] = []
        self._filled: list[tuple[int, NDArray[Any]]] = []

    def buffers(self) -> list[NDArray[Any]]:
        """Give an array of its capacity for each output."""
        try:
            if not self._rooms:
                self._make_rooms()
            buffers = self._rooms.copy()
            for index, shape, dtype in self._fixed:
                buffers[index] = np.empty(shape, dtype)
        except MemoryError as error:
            raise _native.Error(
                f"out of memory: {error}. Free some, or compile for a smaller input."
            ) from error
        return buffers

    def _make_rooms(self) -> None:
        forms = [(tuple(spec["shape"]), numpy_dtype(spec["dtype"])) for spec in self._specs]
        self._fixed = [(index, *form) for index, form in enumerate(forms) if index not in self._bounded]
        self._rooms = [
            np.empty(shape if index in self._bounded else 0, dtype)
            for index, (shape, dtype) in enumerate(forms)
        ]

    def results(self, buffers: list[NDArray[Any]]) -> Outputs:
        """Name the buffers, with copies of what the last run put in those that are reused."""
        if self._bounded and (shapes := self.runner.output_shapes()) != self._shapes:
            self._filled = [
                (index, buffers[index].reshape(-1)[: math.prod(shapes[index])].reshape(shapes[index]))
                for index in self._bounded
            ]
            self._shapes = shapes
        for index, filled in self._filled:
            buffers[index] = filled.copy()
        return dict(zip(self._names, buffers, strict=True))
