"""The transformers and the logging of the vendor's samples. tests/vendor compares them with the originals."""

import sys
from pathlib import Path

import numpy as np
import pytest
from checks import raises_naming
from command import execute
from intaglio.openexplorer.data import transformer as t
from PIL import Image
from vendor_files import PIXELS, SIDE, nv12_planes, yuv444

RGB = PIXELS[0][0]
HWC = RGB.transpose(1, 2, 0)
YUV = yuv444(PIXELS[0])[0]


def through(image, *steps):
    images = [image]
    for step in steps:
        images = step(images)
    return images[0]


@pytest.mark.parametrize(
    ("image", "steps", "wanted"),
    [
        (RGB, [t.RGB2YUV444Transformer("CHW"), t.CHW2HWCTransformer()], YUV),
        (HWC, [t.RGB2BGRTransformer("HWC"), t.BGR2YUV444_128Transformer("HWC")], YUV - 128.0),
        (HWC[..., ::-1], [t.BGR2GRAYTransformer("HWC")], YUV[..., :1]),
        (RGB, [t.RGB2NV12Transformer()], np.append(*nv12_planes(PIXELS[0])).reshape(-1, SIDE)),
        (RGB[::-1], [t.BGR2NV12Transformer(), t.NV12ToYUV444Transformer((SIDE, SIDE))], YUV),
    ],
)
def test_colours_are_pillows_but_for_a_rounding(image, steps, wanted):
    np.testing.assert_allclose(through(image, *steps), wanted, atol=1.2)


def test_nv12_takes_each_blocks_first_colour_and_opencvs_has_video_range():
    image = np.zeros([2, 2, 3], np.uint8)
    image[0, 0, 0] = 255
    assert through(image, t.RGB2NV12Transformer("HWC")).tolist() == [[76, 0], [0, 0], [84, 255]]
    assert through(image, t.RGB2NV12Transformer("HWC", "opencv")).tolist() == [82, 16, 16, 16, 90, 240]


def test_bytes_are_normalized_in_float():
    means = [1, 2, 300]
    found = through(HWC, t.ScaleTransformer(2), t.HWC2CHWTransformer(), t.MeanTransformer(means))
    assert found.dtype == np.float32
    assert np.array_equal(found, (HWC * 2.0 - means).transpose(2, 0, 1))


@pytest.mark.parametrize("mode", ["opencv", "skimage"])
def test_enlarging_is_bilinear(mode):
    found = through(HWC, t.ResizeTransformer((24, 40), mode))
    wanted = np.array(Image.fromarray(HWC).resize((40, 24), Image.BILINEAR))
    # The libraries differ at the edges.
    np.testing.assert_allclose(found[2:-2, 2:-2], wanted[2:-2, 2:-2], atol=1.2)


def test_crops_and_pads_are_in_the_middle():
    wide = HWC[:8]
    padded = through(wide, t.PadResizeTransformer((SIDE, SIDE), pad_value=7))
    assert np.array_equal(padded, np.pad(wide, [(4, 4), (0, 0), (0, 0)], constant_values=7))
    assert np.array_equal(through(padded, t.CenterCropTransformer(8)), wide[:, 4:12])
    assert np.array_equal(through(padded, t.PaddedCenterCropTransformer(8, 8)), wide[:, 4:12])
    assert through(wide, t.ShortSideResizeTransformer(5)).shape == (5, 10, 3)


@pytest.mark.parametrize(
    ("action", "words"),
    [
        (lambda: t.RGB2NV12Transformer()([HWC]), "data_format"),
        (lambda: t.RGB2NV12Transformer()(RGB), "a list of images"),
        (lambda: t.RGB2NV12Transformer()([RGB[:, :5]]), "even height"),
        (lambda: t.BGR2RGBTransformer("NCHW"), "'CHW' or 'HWC'"),
        (lambda: t.MeanTransformer([1, 2, 3])([HWC]), "3 means"),
        (lambda: t.NV12ToYUV444Transformer((4, 4))([np.zeros(25)]), "25 bytes"),
        (lambda: t.CenterCropTransformer(17)([HWC]), "Resize it first"),
        (lambda: t.ShortSideResizeTransformer(8, interpolation=3), "cv2.resize"),
    ],
)
def test_an_image_or_an_option_that_does_not_fit_is_explained(action, words):
    with raises_naming(words):
        action()


def test_a_transformer_that_is_missing_gives_the_alternative():
    with pytest.raises(ImportError, match="Pillow or OpenCV"):
        _ = t.WarpAffineTransformer


SCRIPT = """
import logging
from intaglio.openexplorer.utils import tool_utils

@tool_utils.on_exception_exit
def main():
    tool_utils.init_root_logger("first")
    tool_utils.init_root_logger("evaluation", console_level=logging.WARNING, file_level=logging.DEBUG)
    tool_utils.report_flag_start("EVAL")
    tool_utils.report_flag_end("EVAL")
    raise ValueError("no labels")

main()
"""


def test_a_failing_script_logs_its_traceback_and_prints_only_the_error():
    result = execute("-c", SCRIPT, program=[sys.executable])
    assert result.returncode == 255
    assert result.stderr.endswith("ERROR no labels\n")
    for words in ("===REPORT-START{EVAL}===", "===REPORT-END{EVAL}===", "Traceback"):
        assert words in Path("evaluation.log").read_text()
        assert words not in result.stderr + Path("first.log").read_text()
