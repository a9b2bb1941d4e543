"""Stands in for `horizon_tc_ui.data.transformer`, with which scripts prepare samples and inputs."""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from intaglio._native import Error
from intaglio.openexplorer._missing import explain_missing
from intaglio.openexplorer.data import _pixels
from intaglio.openexplorer.data._pixels import Image

__all__ = [
    "AddTransformer", "AsTypeTransformer", "BGR2GRAYTransformer", "BGR2NV12Transformer", "BGR2RGBTransformer",
    "BGR2YUV444Transformer", "BGR2YUV444_128Transformer", "BGR2YUVBT601VIDEOTransformer",
    "CHW2HWCTransformer", "CenterCropTransformer", "F32ToS8Transformer", "F32ToU8Transformer",
    "HWC2CHWTransformer", "MeanTransformer", "NV12ToYUV444Transformer", "NormalizeTransformer",
    "PadResizeTransformer", "PaddedCenterCropTransformer", "RGB2BGRTransformer", "RGB2GRAYTransformer",
    "RGB2GRAY_128Transformer", "RGB2NV12Transformer", "RGB2YUV444Transformer", "RGB2YUV444_128Transformer",
    "RGB2YUVBT601VIDEOTransformer", "ResizeTransformer", "ScaleTransformer", "ShortSideResizeTransformer",
    "Transformer", "TransposeTransformer",
]  # fmt: skip

_INTER_LINEAR = 1


class Transformer:
    """A call maps a list of images to a new list. A subclass defines `run_transform` for one image."""

    def __call__(self, data: Iterable[Image]) -> list[Image]:
        return [self.run_transform(image) for image in data]

    def run_transform(self, data: Image) -> Image:
        return data


class AddTransformer(Transformer):
    def __init__(self, value: float) -> None:
        self.value = value

    def run_transform(self, data: Image) -> Image:
        return np.add(data, self.value, dtype=np.float32)


class ScaleTransformer(Transformer):
    def __init__(self, scale_value: float) -> None:
        self.scale_value = scale_value

    def run_transform(self, data: Image) -> Image:
        return np.multiply(data, self.scale_value, dtype=np.float32)


class NormalizeTransformer(Transformer):
    def __init__(self, std: float) -> None:
        self.std = std

    def run_transform(self, data: Image) -> Image:
        return np.divide(data, self.std, dtype=np.float32)


class MeanTransformer(Transformer):
    def __init__(self, means: ArrayLike, data_format: str = "CHW") -> None:
        self.means, self.data_format = np.ravel(means), _checked_format(data_format)

    def run_transform(self, data: Image) -> Image:
        image = _pixels.as_image(data)
        if self.means.size not in (1, image.shape[self.data_format.index("C")]):
            raise Error(
                f"there are {self.means.size} means for a {self.data_format} image of {image.shape}. "
                "Give one for each channel, and the image's data_format."
            )
        return np.asarray(image - _pixels.in_format(self.means[None, None], self.data_format), np.float32)


class AsTypeTransformer(Transformer):
    def __init__(self, dtype: DTypeLike) -> None:
        self.dtype = dtype

    def run_transform(self, data: Image) -> Image:
        return np.asarray(data).astype(self.dtype)


class F32ToS8Transformer(AsTypeTransformer):
    def __init__(self) -> None:
        super().__init__(np.int8)


class F32ToU8Transformer(AsTypeTransformer):
    def __init__(self) -> None:
        super().__init__(np.uint8)


class TransposeTransformer(Transformer):
    def __init__(self, order: Sequence[int]) -> None:
        self.order = order

    def run_transform(self, data: Image) -> Image:
        return _pixels.as_image(data).transpose(self.order)


class HWC2CHWTransformer(TransposeTransformer):
    def __init__(self) -> None:
        super().__init__((2, 0, 1))


class CHW2HWCTransformer(TransposeTransformer):
    def __init__(self) -> None:
        super().__init__((1, 2, 0))


class CenterCropTransformer(Transformer):
    def __init__(self, crop_size: int, data_type: str = "float") -> None:
        self.crop_size, self._dtype = crop_size, _dtype_of(data_type)

    def run_transform(self, data: Image) -> Image:
        image, side = _pixels.as_image(data), self.crop_size
        if side > min(image.shape[:2]):
            raise Error(
                f"crop_size is {side}, but the HWC image has the shape {image.shape}. Resize it first."
            )
        top, left = (size // 2 - side // 2 for size in image.shape[:2])
        return image[top : top + side, left : left + side].astype(self._dtype)


class PaddedCenterCropTransformer(Transformer):
    """Keeps the square in the middle that has `image_size / (image_size + crop_pad)` of the short side."""

    def __init__(self, image_size: int = 224, crop_pad: int = 32) -> None:
        self.image_size, self.crop_pad = image_size, crop_pad

    def run_transform(self, data: Image) -> Image:
        image = _pixels.as_image(data)
        side = int(self.image_size / (self.image_size + self.crop_pad) * min(image.shape[:2]))
        top, left = ((size - side + 1) // 2 for size in image.shape[:2])
        return image[top : top + side, left : left + side].astype(np.float32)


class ResizeTransformer(Transformer):
    """Stretches an HWC image to (height, width). `method` is the order of scikit-image's interpolation."""

    def __init__(
        self,
        target_size: Sequence[int],
        mode: str = "skimage",
        method: int = 1,
        data_type: str = "float",
        interpolation: int | None = None,
    ) -> None:
        self.target_size, self.method, self._dtype = target_size, method, _dtype_of(data_type)
        self.mode = _pixels.one_of(mode, "mode", "skimage", "opencv")
        if mode == "opencv":
            _expect_bilinear(interpolation)

    def run_transform(self, data: Image) -> Image:
        image, (height, width) = _pixels.as_image(data), self.target_size
        if self.mode == "opencv":
            return _pixels.resize_as_opencv(image, height, width).astype(self._dtype)
        return _pixels.resize_as_skimage(image, height, width, self.method).astype(self._dtype)


class ShortSideResizeTransformer(Transformer):
    def __init__(self, short_size: int, data_type: str = "float", interpolation: int | None = None) -> None:
        self.short_size, self._dtype = short_size, _dtype_of(data_type)
        _expect_bilinear(interpolation)

    def run_transform(self, data: Image) -> Image:
        image = _pixels.as_image(data)
        height, width = (size * self.short_size // min(image.shape[:2]) for size in image.shape[:2])
        return _pixels.resize_as_opencv(image, height, width).astype(self._dtype)


class PadResizeTransformer(Transformer):
    """Fits an HWC image into (height, width), and pads it on both sides or at the bottom and the right."""

    def __init__(
        self, target_size: Sequence[int], pad_value: float = 127.0, pad_position: str = "boundary"
    ) -> None:
        self.target_size, self.pad_value = target_size, pad_value
        self.pad_position = _pixels.one_of(pad_position, "pad_position", "boundary", "bottom_right")

    def run_transform(self, data: Image) -> Image:
        image, (rows, columns) = _pixels.as_image(data), self.target_size
        factor = min(rows / image.shape[0], columns / image.shape[1])
        height, width = (max(int(size * factor), 1) for size in image.shape[:2])
        top, left = (
            ((rows - height) // 2, (columns - width) // 2) if self.pad_position == "boundary" else (0, 0)
        )
        result = np.full((rows, columns, image.shape[2]), self.pad_value, np.float32)
        result[top : top + height, left : left + width] = _pixels.resize_as_opencv(image, height, width)
        return result


class _ColourTransformer(Transformer):
    _takes_bgr = False

    def __init__(self, data_format: str = "CHW") -> None:
        self.data_format = _checked_format(data_format)

    def _rgb(self, data: Image) -> Image:
        image = _pixels.colours_last(data, self.data_format)
        return image[..., ::-1] if self._takes_bgr else image


class BGR2RGBTransformer(_ColourTransformer):
    _takes_bgr = True

    def run_transform(self, data: Image) -> Image:
        return _pixels.in_format(self._rgb(data), self.data_format).copy()


class RGB2BGRTransformer(BGR2RGBTransformer):
    pass


class RGB2YUV444Transformer(_ColourTransformer):
    """Gives BT.601 of full range as float32, unrounded."""

    _rows: tuple[tuple[float, ...], ...] = _pixels.FULL_RANGE
    _offset = 0

    def run_transform(self, data: Image) -> Image:
        yuv = _pixels.to_yuv(self._rgb(data), self._rows) - self._offset
        return _pixels.in_format(yuv, self.data_format).astype(np.float32)


class BGR2YUV444Transformer(RGB2YUV444Transformer):
    _takes_bgr = True


class RGB2YUV444_128Transformer(RGB2YUV444Transformer):
    _offset = 128


class BGR2YUV444_128Transformer(RGB2YUV444_128Transformer):
    _takes_bgr = True


class RGB2YUVBT601VIDEOTransformer(RGB2YUV444_128Transformer):
    """Gives BT.601 of video range, less 128."""

    _rows = _pixels.VIDEO_RANGE


class BGR2YUVBT601VIDEOTransformer(RGB2YUVBT601VIDEOTransformer):
    _takes_bgr = True


class RGB2GRAYTransformer(RGB2YUV444Transformer):
    _rows = _pixels.FULL_RANGE[:1]


class BGR2GRAYTransformer(RGB2GRAYTransformer):
    _takes_bgr = True


class RGB2GRAY_128Transformer(RGB2GRAYTransformer):
    _offset = 128


class RGB2NV12Transformer(_ColourTransformer):
    """Gives bytes: of full range and in rows for "rgb_calc", of video range and flat for "opencv"."""

    def __init__(self, data_format: str = "CHW", cvt_mode: str = "rgb_calc") -> None:
        super().__init__(data_format)
        self.cvt_mode = _pixels.one_of(cvt_mode, "cvt_mode", "rgb_calc", "opencv")

    def run_transform(self, data: Image) -> Image:
        if self.cvt_mode == "rgb_calc":
            return _pixels.to_nv12(_pixels.to_yuv(self._rgb(data), _pixels.FULL_RANGE))
        yuv = _pixels.to_yuv(self._rgb(data).astype(np.uint8), _pixels.VIDEO_RANGE)
        return _pixels.to_nv12(yuv + 0.5).ravel()


class BGR2NV12Transformer(RGB2NV12Transformer):
    _takes_bgr = True


class NV12ToYUV444Transformer(Transformer):
    """Repeats the colour of each block of 2x2 in a frame of (height, width), and gives uint8."""

    def __init__(self, target_size: Sequence[int], yuv444_output_layout: str = "HWC") -> None:
        self.target_size = target_size
        self.yuv444_output_layout = _pixels.one_of(yuv444_output_layout, "yuv444_output_layout", "HWC", "CHW")

    def run_transform(self, data: Image) -> Image:
        frame, (height, width) = np.ravel(data).astype(np.uint8), self.target_size
        if height % 2 or width % 2 or frame.size != height * width * 3 // 2:
            raise Error(
                f"the frame has {frame.size} bytes, which is not nv12 of {height}x{width}. Give its even "
                "height and width as target_size."
            )
        luma, chroma = np.split(frame, [height * width])
        chroma = chroma.reshape(height // 2, width // 2, 2).repeat(2, 0).repeat(2, 1)
        return _pixels.in_format(np.dstack([luma.reshape(height, width), chroma]), self.yuv444_output_layout)


def _checked_format(data_format: str) -> str:
    return _pixels.one_of(data_format, "data_format", "CHW", "HWC")


def _dtype_of(data_type: str) -> DTypeLike:
    is_bytes = _pixels.one_of(data_type, "data_type", "float", "float32", "uint8") == "uint8"
    return np.uint8 if is_bytes else np.float32


def _expect_bilinear(interpolation: int | None) -> None:
    if interpolation not in (None, "", _INTER_LINEAR):
        raise Error(
            f"interpolation is {interpolation!r}, but only cv2.INTER_LINEAR is here. Call cv2.resize."
        )


__getattr__ = explain_missing(__name__)
