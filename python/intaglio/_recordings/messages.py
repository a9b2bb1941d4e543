"""The sensor messages of ROS 2, as arrays."""

import io
from typing import Any

import av
import numpy as np
from av.video.plane import VideoPlane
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
_YUV = {
    **dict.fromkeys(["yuv422", "uyvy"], ("uyvy422", 2)),
    **dict.fromkeys(["yuv422_yuy2", "yuyv"], ("yuyv422", 2)),
    **{name: (name, 1) for name in ["nv12", "nv21"]},
}
_BAYER = [f"bayer_{order}8" for order in ["rggb", "bggr", "gbrg", "grbg"]]
_DEPTH_HEADER_BYTES = 12
# By PointField's numbers.
_FIELD_TYPES = {1: "i1", 2: "u1", 3: "i2", 4: "u2", 5: "i4", 6: "u4", 7: "f4", 8: "f8"}

Message = Any


def _byte_order(message: Message) -> str:
    return ">" if message.is_bigendian else "<"


def _rows(message: Message, count: int, row_bytes: int, step: int, offset: int = 0) -> NDArray[np.uint8]:
    if count > 1 and step < row_bytes:
        raise Error(f"its rows are {step} bytes apart, but have {row_bytes}. Mend the driver that wrote it")
    return np.ascontiguousarray(np.ndarray((count, row_bytes), np.uint8, message.data, offset, (step, 1)))


def _plain_picture(message: Message, encoding: str) -> NDArray[Any]:
    dtype, channels, colours = _PLAIN[encoding]
    rows = _rows(message, message.height, message.width * channels * np.dtype(dtype).itemsize, message.step)
    pixels = rows.view(_byte_order(message) + dtype).reshape(message.height, message.width, channels)
    return np.ascontiguousarray(pixels[..., colours], dtype)


def _fill(plane: VideoPlane, rows: NDArray[np.uint8]) -> None:
    plane.update(np.pad(rows, [(0, 0), (0, plane.line_size - rows.shape[1])]).tobytes())


def _yuv_picture(message: Message, encoding: str) -> NDArray[Any]:
    name, pixel_bytes = _YUV[encoding]
    frame = av.VideoFrame(message.width, message.height, name)
    offset = 0
    for plane in frame.planes:
        _fill(plane, _rows(message, plane.height, message.width * pixel_bytes, message.step, offset))
        offset += plane.height * message.step
    # FFmpeg's shortcut from subsampled chroma is darker by two levels.
    return frame.reformat(format="yuv444p").to_ndarray(format="rgb24")


def _demosaiced(mosaic: NDArray[np.uint8], encoding: str) -> NDArray[Any]:
    height, width = mosaic.shape
    if min(height, width) < 2:
        raise Error(f"its mosaic of {width} by {height} pixels lacks a colour")
    # FFmpeg takes only whole blocks of 2 by 2, and a reflection continues their pattern.
    whole = np.pad(mosaic, [(0, height % 2), (0, width % 2)], "reflect")
    frame = av.VideoFrame(whole.shape[1], whole.shape[0], encoding)
    _fill(frame.planes[0], whole)
    return np.ascontiguousarray(frame.to_ndarray(format="rgb24")[:height, :width])


def _compressed_picture(message: Message) -> NDArray[Any]:
    """image_transport writes the format as "ENCODING; png compressed ..." or "ENCODING; compressedDepth"."""
    words = message.format.lower()
    encoding = words.partition(";")[0].strip()
    content = bytes(message.data)
    if "compresseddepth" in words and encoding == "16uc1":
        content = content[_DEPTH_HEADER_BYTES:]
    is_png = content.startswith(b"\x89PNG")
    if is_png or content.startswith(b"\xff\xd8"):
        with av.open(io.BytesIO(content), "r", format="png_pipe" if is_png else "jpeg_pipe") as file:
            for frame in file.decode(video=0):
                is_deep = frame.format.components[0].bits > 8
                pixels = frame.to_ndarray(format="rgb48le" if is_deep else "rgb24")
                if not encoding.startswith("bayer") or len(frame.format.components) > 1:
                    return pixels
                if encoding in _BAYER:
                    return _demosaiced(pixels[..., 0].astype(np.uint8), encoding)
    raise Error(
        f"its format {message.format!r} is no JPEG or PNG of colours, of 8-bit Bayer or of 16-bit depth. "
        "Record raw images, or those"
    )


def picture_of(message: Message, kind: str) -> NDArray[Any]:
    if kind == COMPRESSED_IMAGE:
        return _compressed_picture(message)
    encoding = message.encoding.lower()
    if encoding in _BAYER:
        return _demosaiced(_rows(message, message.height, message.width, message.step), encoding)
    if encoding not in _PLAIN and encoding not in _YUV:
        raise Error(
            f"its encoding {message.encoding!r} does not say what colours the bytes are. Record one of "
            + ", ".join([*_PLAIN, *_YUV, *_BAYER])
        )
    return (_plain_picture if encoding in _PLAIN else _yuv_picture)(message, encoding)


def points_of(message: Message) -> NDArray[np.float32]:
    """Give a row for each point that was measured: x, y, z, and the intensity if there is one."""
    fields = {field.name: field for field in message.fields}
    names = ["x", "y", "z", *(["intensity"] if "intensity" in fields else [])]
    if len(message.data) == 0:
        return np.zeros((0, len(names)), np.float32)
    rows = _rows(message, message.height, message.width * message.point_step, message.row_step)

    def column(name: str) -> NDArray[Any]:
        dtype = _byte_order(message) + _FIELD_TYPES[fields[name].datatype]
        return np.ndarray(
            message.height * message.width, dtype, rows, fields[name].offset, (message.point_step,)
        )

    points = np.stack([column(name) for name in names], axis=1).astype(np.float32)
    return points[np.isfinite(points).all(axis=1)]
