"""torchvision's Mask R-CNN resizes each mask to its box, and pastes it into the image, in a loop."""

import io
import warnings

import intaglio
import numpy as np
import onnx
import pytest
import torch
from checks import assert_close, by_name, raises_naming, run_everywhere, run_onnxruntime
from command import succeed
from models import noise, save_samples
from torchvision.models.detection.roi_heads import paste_masks_in_image

HEIGHT, WIDTH, MOST = 24, 32, 5


class MaskHead(torch.nn.Module):
    def __init__(self, clips):
        super().__init__()
        self.clips = clips
        self.masks = torch.nn.Conv2d(4, 1, 3, padding=1)
        self.boxes = torch.nn.Conv2d(4, 4, 6)

    def forward(self, x, keep):
        x = x[keep]
        corner, sides = self.boxes(x).flatten(1).split(2, 1)
        boxes = torch.cat([corner, corner + sides.abs()], 1) * 20 + 8
        if self.clips:
            boxes = torch.stack([boxes[:, i].clamp(0, (WIDTH, HEIGHT)[i % 2]) for i in range(4)], 1)
        size = [torch.tensor(HEIGHT), torch.tensor(WIDTH)]
        return paste_masks_in_image(self.masks(x).sigmoid(), boxes, size)


def sample(count, seed=0):
    return {"x": noise(MOST, 4, 6, 6, seed=seed), "keep": np.arange(MOST) < count}


def mask_head(clips=True):
    torch.manual_seed(0)
    file = io.BytesIO()
    example = tuple(map(torch.from_numpy, sample(3).values()))
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        names = {"input_names": ["x", "keep"], "output_names": ["masks"]}
        torch.onnx.export(MaskHead(clips), example, file, dynamo=False, opset_version=17, **names)
    return onnx.load_from_string(file.getvalue())


@pytest.fixture(scope="module")
def model():
    return mask_head()


def test_any_number_of_masks(model):
    compilation = intaglio.compile(model, precision="float")
    (masks,) = compilation.info()["outputs"]
    assert (masks["shape"], masks["bounded_axes"]) == ([MOST, 1, HEIGHT, WIDTH], [0])
    for count in range(MOST + 1):
        inputs = sample(count, seed=count)
        assert_close(run_onnxruntime(model, inputs), run_everywhere(compilation, inputs))


def test_a_box_that_truncates_to_the_next_pixel_is_no_error(model, tmp_path):
    samples = [sample(MOST, seed) for seed in range(40)]
    compilation = intaglio.compile(model, samples, precision="int8")
    assert by_name(compilation.report()["outputs"])["masks"]["decibels"] > 35

    compilation.save(tmp_path / "model.itg")
    onnx.save(model, tmp_path / "model.onnx")
    save_samples(tmp_path / "samples", samples)
    data = ("--against", tmp_path / "model.onnx", "--data", tmp_path / "samples")
    assert "It passes" in succeed("verify", tmp_path / "model.itg", *data, "--min-db", "30").stdout


def test_boxes_with_no_bound_are_refused():
    with raises_naming("Resize", "sizes", "compile time"):
        intaglio.compile(mask_head(clips=False), precision="float")
