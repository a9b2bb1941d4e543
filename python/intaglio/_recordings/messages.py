"""The sensor messages of ROS 2, as arrays."""

import io
from typing import Any

import av
import numpy as np
from numpy.typing import NDArray

from intaglio._native import Error

IMAGE = "sensor_msgs/msg/Image"
COMPRESSED_IMAGE = "sensor_msgs/msg/CompressedImage"
POINT_CLOUD = "sensor_msgs/msg/PointCloud2"

# For each encoding: the type of a channel, their number, and which are red, green and blue.
_PLAIN = {
    **{f"rgb{bits}": (f"u{bits // 8}", 3, [0, 1, 2]) for bits in (8, 16)},
    **{f"bgr{bits}": (f"u{bits // 8}", 3, [2, 1, 0]) for bits in (8, 16)},
    **{f"rgba{bits}": (f"u{bits // 8}", 4, [0, 1, 2]) for bits in (8, 16)},
    **{f"bgra{bits}": (f"u{bits // 8}", 4, [2, 1, 0]) for bits in (8, 16)},
    **{f"mono{bits}": (f"u{bits // 8}", 1, [0, 0, 0]) for bits in (8, 16)},
    **{f"{bits}uc1": (f"u{bits // 8}", 1, [0, 0, 0]) for bits in (8, 16)},
}
# For each encoding: FFmpeg's name, and the bytes of a pixel in a row.
_CONVERTED = {
    **dict.fromkeys(["yuv422", "uyvy"], ("uyvy422", 2)),
    **dict.fromkeys(["yuv422_yuy2", "yuyv"], ("yuyv422", 2)),
    **{name: (name, 1) for name in ["nv12", "nv21"]},
    **{f"bayer_{order}8": (f"bayer_{order}8", 1) for order in ["rggb", "bggr", "gbrg", "grbg"]},
}
# By PointField's numbers.
_FIELD_TYPES = {1: "i1", 2: "u1", 3: "i2", 4: "u2", 5: "i4", 6: "u4", 7: "f4", 8: "f8"}

Message = Any


def _byte_order(message: Message) -> str:
    return ">" if message.is_bigendian else "<"


def _plain_picture(message: Message, encoding: str) -> NDArray[Any]:
    dtype, channels, colours = _PLAIN[encoding]
    size = np.dtype(dtype).itemsize
    shape, strides = (message.height, message.width, channels), (message.step, channels * size, size)
    pixels: NDArray[Any] = np.ndarray(shape, _byte_order(message) + dtype, message.data, 0, strides)
    return np.ascontiguousarray(pixels[..., colours], dtype)


def _converted_picture(message: Message, encoding: str) -> NDArray[Any]:
    name, pixel_bytes = _CONVERTED[encoding]
    frame = av.VideoFrame(message.width, message.height, name)
    row_bytes, offset = message.width * pixel_bytes, 0
    for plane in frame.planes:
        rows = np.zeros((plane.height, plane.line_size), np.uint8)
        rows[:, :row_bytes] = np.ndarray(
            (plane.height, row_bytes), np.uint8, message.data, offset, (message.step, 1)
        )
        plane.update(rows.tobytes())
        offset += plane.height * message.step
    # FFmpeg's shortcut from subsampled chroma is darker by two levels.
    return (frame if name.startswith("bayer") else frame.reformat(format="yuv444p")).to_ndarray(
        format="rgb24"
    )


def picture_of(message: Message, kind: str) -> NDArray[Any]:
    if kind == COMPRESSED_IMAGE:
        is_png = bytes(message.data[:4]) == b"\x89PNG"
        with av.open(io.BytesIO(message.data), "r", format="png_pipe" if is_png else "jpeg_pipe") as file:
            for frame in file.decode(video=0):
                is_deep = frame.format.components[0].bits > 8
                return frame.to_ndarray(format="rgb48le" if is_deep else "rgb24")
        raise Error(f"its format {message.format!r} is neither JPEG nor PNG. Record raw images, or those")
    encoding = message.encoding.lower()
    if encoding not in _PLAIN and encoding not in _CONVERTED:
        raise Error(
            f"its encoding {message.encoding!r} does not say what colours the bytes are. Record one of "
            + ", ".join([*_PLAIN, *_CONVERTED])
        )
    return (_plain_picture if encoding in _PLAIN else _converted_picture)(message, encoding)


def points_of(message: Message) -> NDArray[np.float32]:
    """Give a row for each point that was measured: x, y, z, and the intensity if there is one."""
    fields = {field.name: field for field in message.fields}
    shape, strides = (message.height, message.width), (message.row_step, message.point_step)

    def column(name: str) -> NDArray[Any]:
        dtype = _byte_order(message) + _FIELD_TYPES[fields[name].datatype]
        return np.ndarray(shape, dtype, message.data, fields[name].offset, strides).ravel()

    names = ["x", "y", "z", *(["intensity"] if "intensity" in fields else [])]
    if len(message.data) == 0:
        return np.zeros((0, len(names)), np.float32)
    points = np.stack([column(name) for name in names], axis=1).astype(np.float32)
    return points[np.isfinite(points).all(axis=1)]
