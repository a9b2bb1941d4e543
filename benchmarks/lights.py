"""Photographs in other light than that of calibration."""

import zlib
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray
from PIL import Image

Pixels = NDArray[np.floating]

# Each takes pixels from 0 to 255, and a source of noise.
LIGHTS: dict[str, Callable[[Pixels, np.random.Generator], Pixels]] = {
    "clean": lambda pixels, _: pixels,
    "dark": lambda pixels, _: 0.1 * pixels,
    "haze": lambda pixels, _: 0.3 * pixels + 160,
    "bright": lambda pixels, _: 2 * pixels,
    "noise": lambda pixels, random: pixels + 25 * random.standard_normal(pixels.shape, np.float32),
}


def relit(photograph: Image.Image, light: str, name: str) -> Image.Image:
    """The name seeds the noise, so that every engine gets the same pixels."""
    random = np.random.default_rng(zlib.crc32(name.encode()))
    return as_photograph(LIGHTS[light](np.asarray(photograph, np.float32), random))


def as_photograph(pixels: Pixels) -> Image.Image:
    return Image.fromarray(np.clip(np.rint(pixels), 0, 255).astype(np.uint8))
