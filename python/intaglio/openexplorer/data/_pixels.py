"""The arithmetic of the transformers, on images whose channels are last."""

import importlib
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from intaglio._native import Error

Image = NDArray[Any]

# BT.601, to the three digits that the vendor's results show. A row holds the weights of R, G, B and 1.
FULL_RANGE = ((0.299, 0.587, 0.114, 0), (-0.169, -0.331, 0.5, 128), (0.5, -0.419, -0.081, 128))
VIDEO_RANGE = ((0.257, 0.504, 0.098, 16), (-0.148, -0.291, 0.439, 128), (0.439, -0.368, -0.071, 128))


def one_of(value: str, keyword: str, *choices: str) -> str:
    if value not in choices:
        raise Error(f"{keyword} is {value!r}. Give {' or '.join(map(repr, choices))}.")
    return value


def as_image(data: ArrayLike) -> Image:
    image = np.asarray(data)
    if image.ndim != 3:
        raise Error(
            f"an image has the shape {image.shape}, but needs three axes. Call a transformer with a list of "
            "images, or its run_transform with one."
        )
    return image


def colours_last(data: ArrayLike, data_format: str) -> Image:
    image = as_image(data)
    if image.shape[data_format.index("C")] != 3:
        raise Error(
            f"an image has the shape {image.shape}, which is not {data_format} with three channels. Give the "
            "transformer the image's data_format."
        )
    return np.moveaxis(image, data_format.index("C"), 2)


def in_format(image: Image, data_format: str) -> Image:
    return np.moveaxis(image, 2, data_format.index("C"))


def to_yuv(rgb: Image, rows: tuple[tuple[float, ...], ...]) -> Image:
    """The sum has one order and the image's own precision, since nv12 truncates it."""
    red, green, blue = np.moveaxis(rgb if rgb.dtype == np.float32 else rgb.astype(np.float64), 2, 0)
    return np.stack([r * red + g * green + b * blue + offset for r, g, b, offset in rows], 2)


def to_nv12(yuv: Image) -> NDArray[np.uint8]:
    """Each block of 2x2 takes the colour of its top left pixel, and not the mean."""
    height, width, _ = yuv.shape
    if height % 2 or width % 2:
        raise Error(f"the image is {height}x{width}, but nv12 needs an even height and width. Resize it.")
    return np.concatenate([yuv[..., 0], yuv[::2, ::2, 1:].reshape(-1, width)]).astype(np.uint8)


def resize_as_opencv(image: Image, height: int, width: int) -> Image:
    """Bilinear, between the pixels' centres, with no smoothing."""
    result = image.astype(np.float64)
    for axis, size in enumerate((height, width)):
        last = image.shape[axis] - 1
        places = ((np.arange(size) + 0.5) * (last + 1) / size - 0.5).clip(0, last)
        before = places.astype(int)
        share = np.expand_dims(places - before, (1 - axis, 2))
        result = (
            result.take(before, axis) * (1 - share) + result.take(np.minimum(before + 1, last), axis) * share
        )
    return result if image.dtype.kind == "f" else np.rint(result)


def resize_as_skimage(image: Image, height: int, width: int, order: int) -> Image:
    try:
        transform = importlib.import_module("skimage.transform")
    except ImportError as error:
        raise Error("the mode 'skimage' needs scikit-image. Install it, or give mode='opencv'.") from error
    return np.asarray(transform.resize(image.astype(np.float64), (height, width), order=order))
