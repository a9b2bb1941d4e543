"""Real photographs, from scikit-image's wheel, and made-up ones that differ as real ones do."""

from pathlib import Path

import numpy as np
import skimage.data
from models import Builder
from PIL import Image

REAL = ("astronaut", "cat", "coffee", "rocket", "immunohistochemistry")
SIDE = 32


def made_up(seed):
    """Blobs of light and of colour."""
    random = np.random.default_rng(seed)

    def blobs(count):
        coarse = Image.fromarray(random.standard_normal((count, count)).astype("f"))
        return np.asarray(coarse.resize((SIDE, SIDE), Image.BICUBIC))

    pixels = (
        45 * blobs(8)[..., None] + 15 * np.dstack([blobs(4) for _ in range(3)]) + random.uniform(90, 160, 3)
    )
    return np.uint8(np.clip(pixels, 0, 255))


def clip(name, frames):
    """A camera pans over a real photograph."""
    photograph = Image.fromarray(getattr(skimage.data, name)())
    size = 0.8 * np.array(photograph.size)
    corners = [step * size / 4 for step in np.linspace(0, 1, frames)]
    return [np.asarray(photograph.resize((SIDE, SIDE), box=(*at, *(at + size - 1)))) for at in corners]


def as_sample(pixels):
    """In 0 to 1."""
    return {"image": np.float32(pixels.transpose(2, 0, 1)[None] / 255)}


def save_photographs(folder, photographs):
    Path(folder).mkdir(parents=True)
    for index, pixels in enumerate(photographs):
        Image.fromarray(pixels).save(Path(folder, f"{index:03}.png"))
    return folder


def model_sensitive_to_light():
    """Its normalization magnifies the noise of a dim picture."""
    b = Builder()
    edges = b.conv(b.op("Relu", b.conv(b.input("image", (1, 3, SIDE, SIDE)), 8, 3)), 4)
    return b.model(y=b.op("InstanceNormalization", edges, np.ones(4, "f"), np.zeros(4, "f")))
