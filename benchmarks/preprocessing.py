"""Turns a photograph into a model's image input."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from PIL import Image

LETTERBOX_GREY = (114, 114, 114)


@dataclass(frozen=True)
class ImageInput:
    """The `image` entry of a model in `models.yaml`. Sizes are (width, height)."""

    name: str
    shape: list[int]
    layout: Literal["NCHW", "NHWC"]
    color: Literal["rgb", "bgr"]
    resize: Literal["stretch", "letterbox"]
    mean: float | list[float]
    std: float | list[float]

    @property
    def size(self) -> tuple[int, int]:
        height, width = self.shape[2:4] if self.layout == "NCHW" else self.shape[1:3]
        return width, height

    def scale(self, photograph_size: tuple[int, int]) -> tuple[float, float]:
        """Input pixels per pixel of the photograph, along x and y."""
        x, y = self.size[0] / photograph_size[0], self.size[1] / photograph_size[1]
        return (min(x, y), min(x, y)) if self.resize == "letterbox" else (x, y)

    def tensor(self, photograph: Image.Image) -> NDArray[np.float32]:
        pixels = np.asarray(self._resized(photograph.convert("RGB")))
        if self.color == "bgr":
            pixels = pixels[..., ::-1]
        values = (pixels - np.asarray(self.mean, np.float32)) / np.asarray(self.std, np.float32)
        if self.layout == "NCHW":
            values = values.transpose(2, 0, 1)
        return np.ascontiguousarray(values[None], np.float32)

    def _resized(self, photograph: Image.Image) -> Image.Image:
        # Pillow's bilinear averages when it shrinks. OpenCV's does not, which moves mAP by up to a point.
        if self.resize == "stretch":
            return photograph.resize(self.size, Image.Resampling.BILINEAR)
        scale, _ = self.scale(photograph.size)
        fitted = int(photograph.width * scale), int(photograph.height * scale)
        canvas = Image.new("RGB", self.size, LETTERBOX_GREY)
        canvas.paste(photograph.resize(fitted, Image.Resampling.BILINEAR))
        return canvas
