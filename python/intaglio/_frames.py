"""A camera's frames, and the way from a model's input back to them."""

from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from intaglio._native import Error

# The channels of each format, in the order of `intaglio_pixel_format`.
_CHANNELS = {"rgb": 3, "bgr": 3, "rgba": 4, "bgra": 4, "gray": 1, "nv12": 1, "yuyv": 2}

Plane = NDArray[np.uint8]


class FrameMapping(NamedTuple):
    """The point (x, y) of the input is ((x - left) * scale_x, (y - top) * scale_y) in the frame."""

    left: float
    top: float
    scale_x: float
    scale_y: float
    frame_width: int
    frame_height: int
    input_width: int
    input_height: int

    def to_frame(self, points: ArrayLike) -> NDArray[np.float32]:
        """Map an array whose last axis is x and y, or the four sides of a box, and clamp it to the frame."""
        pairs = np.asarray(points, np.float32)
        if pairs.ndim == 0 or pairs.shape[-1] not in (2, 4):
            raise Error(f"the points have the shape {pairs.shape}. Give a last axis of 2 or 4.")
        mapped = (pairs.reshape(-1, 2) - [self.left, self.top]) * [self.scale_x, self.scale_y]
        clamped = np.clip(mapped, 0, [self.frame_width, self.frame_height])
        return np.asarray(clamped, np.float32).reshape(pairs.shape)


class FrameOutputs(dict[str, NDArray[Any]]):
    """The outputs of a run on frames. `mappings` has an entry for each input that was one."""

    mappings: dict[str, FrameMapping]

    @property
    def mapping(self) -> FrameMapping:
        """That of the first frame."""
        return next(iter(self.mappings.values()))


def _rows(pixels: Plane) -> Plane:
    """Give the bytes of each row. Padding between the rows needs no copy."""
    rows = pixels.reshape(len(pixels), -1)
    return rows if rows.strides[1] == 1 and rows.strides[0] >= rows.shape[1] else np.ascontiguousarray(rows)


@dataclass(frozen=True, eq=False)
class Frame:
    """Bytes of any size, which `run` and `predict` resize and convert as the file says.

    `pixels` are [height, width, channels], and their rows may be padded, as those of a slice are. For nv12
    they are the rows of Y and then those of UV, or only Y if `chroma` has UV.
    """

    pixels: ArrayLike
    format: Literal["rgb", "bgr", "rgba", "bgra", "gray", "nv12", "yuyv"]
    chroma: ArrayLike | None = None
    video_range: bool = False

    def _native(self) -> tuple[int, int, Plane, Plane, bool]:
        if self.format not in _CHANNELS:
            raise Error(f"the frame's format is {self.format!r}. Give one of {', '.join(_CHANNELS)}.")
        pixels, channels = np.asarray(self.pixels), _CHANNELS[self.format]
        last_axes = [(channels,), ()] if channels == 1 else [(channels,)]
        if (
            pixels.dtype != np.uint8
            or pixels.ndim < 2
            or pixels.shape[2:] not in last_axes
            or not pixels.size
        ):
            raise Error(
                f"the frame is {pixels.dtype} of shape {pixels.shape}. In {self.format}, give uint8 of shape "
                f"(height, width{f', {channels}' if channels > 1 else ''})."
            )
        rows = chroma = _rows(pixels)
        if self.format == "nv12":
            rows, chroma = self._planes(rows)
        return list(_CHANNELS).index(self.format), pixels.shape[1], rows, chroma, bool(self.video_range)

    def _planes(self, rows: Plane) -> tuple[Plane, Plane]:
        if self.chroma is None:
            if len(rows) % 3 != 0:
                raise Error(f"the nv12 frame has {len(rows)} rows. Give 3 for each 2 of its height.")
            return rows[: len(rows) // 3 * 2], rows[len(rows) // 3 * 2 :]
        chroma = np.asarray(self.chroma)
        if chroma.dtype != np.uint8 or chroma.shape[:1] != (len(rows) // 2,) or 2 * chroma.size != rows.size:
            raise Error(
                f"the chroma is {chroma.dtype} of shape {chroma.shape}. Beside a Y of {rows.shape}, give "
                "uint8 with half as many rows of as many bytes."
            )
        return rows, _rows(chroma)
