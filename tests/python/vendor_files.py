"""A model, its photographs and configs as OpenExplorer's users have them."""

from pathlib import Path

import numpy as np
from models import small_model
from PIL import Image

SIDE = 16
MODEL = small_model((1, 3, SIDE, SIDE))
MEAN, SCALE = np.float32([123.675, 116.28, 103.53]), np.float32([0.01712475, 0.017507, 0.01742919])


def _smooth_image(seed):
    corners = Image.fromarray(np.random.default_rng(seed).integers(0, 256, (2, 2, 3), np.uint8))
    # In blocks of 2x2, so that nv12 loses nothing but a rounding.
    blocks = np.array(corners.resize((SIDE // 2, SIDE // 2), Image.BILINEAR))
    return blocks.repeat(2, 0).repeat(2, 1).transpose(2, 0, 1)[None]


PIXELS = [_smooth_image(seed) for seed in range(20)]


def normalized(pixels):
    return np.float32((pixels - MEAN[:, None, None]) * SCALE[:, None, None])


def yuv444(pixels):
    """NHWC, by Pillow."""
    return np.array(Image.fromarray(pixels[0].transpose(1, 2, 0)).convert("YCbCr"))[None]


def nv12_planes(pixels):
    yuv = yuv444(pixels)
    chroma = yuv[..., 1:].reshape(1, SIDE // 2, 2, SIDE // 2, 2, 2).mean(axis=(2, 4))
    return yuv[..., :1], np.rint(chroma).astype(np.uint8)


CONFIG = """\
model_parameters:
  onnx_model: 'model.onnx'
  march: 'bayes-e'
  output_model_file_prefix: 'net'
input_parameters:
  input_type_rt: 'nv12'
  input_type_train: 'rgb'
  input_layout_train: 'NCHW'
  norm_type: 'data_mean_and_scale'
  mean_value: '123.675 116.28 103.53'
  scale_value: '0.01712475 0.017507 0.01742919'
calibration_parameters:
  cal_data_dir: './raw_f32'
compiler_parameters:
  optimize_level: 'O3'
"""


def config_text(text=CONFIG, **sections):
    """`model="a: 1"` adds lines to model_parameters, and so on. Each replaces any with its key."""
    for section, lines in sections.items():
        for line in lines.splitlines():
            key = f"  {line.partition(':')[0]}:"
            text = "".join(
                old for old in text.splitlines(keepends=True) if not old.startswith(key) or line[0] == " "
            )
        added = "".join(f"  {line}\n" for line in lines.splitlines())
        text = text.replace(f"{section}_parameters:\n", f"{section}_parameters:\n{added}")
    return text


def write_config(text=CONFIG, path="config.yaml", **sections):
    Path(path).write_text(config_text(text, **sections))
    return path
