"""Running a compiled model."""

import json
from typing import Any

import numpy as np

from intaglio import _native
from intaglio._values import (
    Inputs,
    Outputs,
    Path,
    bytes_of,
    native_arrays,
    numpy_dtype,
    path_bytes,
    thread_count,
)


class Model:
    """A compiled model, as `load` gives it. Threads that share one take turns."""

    def __init__(self, model: _native.Model, threads: int) -> None:
        self._model = model
        self._runner = _native.Runner(model, threads)
        self._outputs = self.info()["outputs"]

    def run(self, inputs: Inputs) -> Outputs:
        """Take an array of the right type and shape for each input, and give new arrays."""
        outputs = {
            spec["name"]: np.empty(spec["shape"], numpy_dtype(spec["dtype"])) for spec in self._outputs
        }
        self._runner.run(
            native_arrays(inputs, "the argument of run"), [bytes_of(array) for array in outputs.values()]
        )
        return outputs

    def info(self) -> dict[str, Any]:
        """What `intaglio info --json` prints."""
        info: dict[str, Any] = json.loads(self._model.info_json())
        return info


def load(path: Path, threads: int | None = None) -> Model:
    """Read and check an .itg file. `threads` is by default one for each core, up to 8; it never changes results."""
    return Model(_native.Model.load(path_bytes(path, "the model")), thread_count(threads))
