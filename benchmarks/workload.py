"""A model together with the photographs that calibrate and judge it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from benchmarks.lights import relit
from benchmarks.preprocessing import ImageInput

Tensors = dict[str, NDArray[Any]]
Runner = Callable[[Tensors], Tensors]
"""One inference. The outputs are new arrays, under the names that the ONNX file gives them."""


@dataclass(frozen=True)
class Workload:
    name: str
    model: Path
    image: ImageInput
    dataset: Path
    """Holds the folders `calibration` and `val`, and the labels of `val`."""
    size_input: str | None = None
    """The input that takes the photograph's [[width, height]]."""
    decoder: str | None = None
    """Set for COCO detectors."""
    is_classifier: bool = False
    is_transformer: bool = False
    """NNCF has a mode for these, which its user must ask for."""
    light: str = "clean"
    """One of `LIGHTS`, for every photograph that is read."""

    @property
    def input_shapes(self) -> dict[str, tuple[int, ...]]:
        shapes = {self.image.name: tuple(self.image.shape)}
        if self.size_input:
            shapes[self.size_input] = (1, 2)
        return shapes

    def photographs(self, split: str) -> list[Path]:
        folder = self.dataset / split
        paths = sorted(path for path in folder.glob("*") if path.suffix.lower() in {".jpg", ".jpeg", ".png"})
        if not paths:
            raise SystemExit(f"error: {self.name} needs photographs in {folder}, and there are none")
        return paths

    def sample(self, path: Path) -> Tensors:
        with Image.open(path) as photograph:
            return self.inputs_of(relit(photograph.convert("RGB"), self.light, path.name))

    def inputs_of(self, photograph: Image.Image) -> Tensors:
        inputs: Tensors = {self.image.name: self.image.tensor(photograph)}
        if self.size_input:
            inputs[self.size_input] = np.array([photograph.size], np.int64)
        return inputs

    def samples(self, split: str, limit: int | None = None) -> Iterator[Tensors]:
        return (self.sample(path) for path in self.photographs(split)[:limit])


@dataclass(frozen=True)
class CalibrationSet:
    """Streams the samples anew for each of a quantizer's passes."""

    workload: Workload

    def __iter__(self) -> Iterator[Tensors]:
        return self.workload.samples("calibration")

    def __len__(self) -> int:
        return len(self.workload.photographs("calibration"))
