"""Openly licensed photographs, from the files inside scikit-image's wheel."""

from pathlib import Path

import skimage.data
from PIL import Image, ImageOps

# Each name is a function of `skimage.data`, whose docstring gives the source and the licence.
CALIBRATION = (
    "astronaut",  # NASA, public domain
    "brick",  # CC0Textures, CC0
    "camera",  # Lav Varshney, CC0
    "coins",  # Brooklyn Museum, no known copyright restrictions
    "grass",  # linolafett, CC0
    "hubble_deep_field",  # NASA, public domain
    "immunohistochemistry",  # Center for Microscopy and Molecular Imaging, no known copyright restrictions
    "retina",  # Mikael Häggström, CC0
)
# Kept out of calibration, so that the predictions are a fair test.
SHOWN = (
    "cat",  # Stefan van der Walt, CC0
    "coffee",  # Rachel Michetti, CC0
    "rocket",  # SpaceX, public domain
)


def photograph(name: str) -> Image.Image:
    return Image.fromarray(getattr(skimage.data, name)()).convert("RGB")


def write_calibration_folder(folder: Path, size: tuple[int, int]) -> int:
    """Writes several views of each photograph, as there are so few, and returns their number."""
    folder.mkdir(parents=True, exist_ok=True)
    count = 0
    for name in CALIBRATION:
        for index, view in enumerate(_views(photograph(name))):
            ImageOps.fit(view, size).save(folder / f"{name}-{index}.png")
            count += 1
    return count


def _views(image: Image.Image) -> list[Image.Image]:
    """The whole, its mirror image, and a crop at each corner."""
    width, height = 2 * image.width // 3, 2 * image.height // 3
    corners = [(left, top) for left in (0, image.width - width) for top in (0, image.height - height)]
    crops = [image.crop((left, top, left + width, top + height)) for left, top in corners]
    return [image, ImageOps.mirror(image), *crops]
