"""Frames of any size and format, in Python and in C."""

import os
import subprocess
from pathlib import Path

import av
import intaglio
import numpy as np
import onnx
import pytest
from checks import raises_naming
from command import succeed
from detectors import cell_detector, scene, with_metadata
from models import Builder, identity_model
from PIL import Image
from torchvision import transforms


def smooth(height, width):
    coarse = np.random.default_rng(0).integers(60, 200, (3, 4, 3), np.uint8)
    return np.asarray(Image.fromarray(coarse).resize((width, height), Image.Resampling.BILINEAR))


def padded(rows):
    wide = np.full((len(rows), rows.shape[1] + 6, *rows.shape[2:]), 77, np.uint8)
    wide[:, :-6] = rows
    return wide[:, :-6]


def in_format(pixels, name):
    """FFmpeg gives YUV at video range."""
    return av.VideoFrame.from_ndarray(pixels, "rgb24").reformat(format=name).to_ndarray()


@pytest.mark.parametrize("size", [(45, 80), (30, 7), (1, 1)], ids=str)
@pytest.mark.parametrize(
    ("shape", "dtype", "options"),
    [
        ([1, 3, 16, 24], "f4", {"mean": [1, 2, 3], "std": [4, 5, 6], "color": "bgr", "resize": "letterbox"}),
        ([16, 24, 3], "f2", {"std": 255, "color": "yuv", "resize": "centred-letterbox"}),
        ([1, 1, 16, 24], "f4", {"std": 2}),
        ([1, 16, 24, 3], "u1", {}),
        ([1, 3, 16, 24], "f4", {"std": 1, "resize": "crop"}),
        (["n", 3, "h", "w"], "f4", {"std": 1, "resize": "crop", "input_shapes": {"x": "1x3x<=32x<=32"}}),
        (["n", 3, "h", "w"], "f4", {"std": 1, "input_shapes": {"x": "<=2x3x<=32x<=32"}}),
        ([1, 3, 16, 24], "f4", {"std": 1, "input_format": "bgr:nchw", "resize": "letterbox"}),
    ],
    ids=str,
)
def test_a_frame_gives_the_bytes_of_its_photograph(shape, dtype, options, size):
    pixels = np.random.default_rng(0).integers(0, 256, (*size, 3), np.uint8)
    Image.fromarray(pixels).save("a.png")
    compilation = intaglio.compile(identity_model(shape, dtype), precision="float", output="m.itg", **options)
    succeed("run", "m.itg", "a.png", "-o", "out")
    with_alpha = np.dstack([pixels, pixels[..., 0]])
    frames = {
        "rgb": padded(pixels),
        "bgr": pixels[..., ::-1],
        "rgba": with_alpha,
        "bgra": with_alpha[..., [2, 1, 0, 3]],
    }
    for name, frame in frames.items():
        np.testing.assert_array_equal(
            compilation.run(intaglio.Frame(frame, name))["y"], np.load("out/y.npy"), name
        )


@pytest.mark.parametrize("size", [(480, 641), (190, 97), (23, 40), (32, 35), (32, 32), (1, 3)], ids=str)
def test_a_crop_has_the_bytes_of_torchvisions(size):
    pixels = np.random.default_rng(0).integers(0, 256, (*size, 3), np.uint8)
    wanted = transforms.CenterCrop(32)(transforms.Resize(32)(Image.fromarray(pixels)))
    model = with_metadata(identity_model([1, 3, 32, 32]), author="Ultralytics", task="classify")
    outputs = intaglio.compile(model, precision="float", std=1).run(intaglio.Frame(pixels, "rgb"))
    np.testing.assert_array_equal(outputs["y"][0].transpose(1, 2, 0), wanted)
    np.testing.assert_allclose(
        outputs.mapping.to_frame([[16, 16]]), [np.divide(size[::-1], 2)], atol=min(size) / 50
    )


@pytest.mark.parametrize("input_format", [None, "nv12", "nv12:video", "nv12-planes", "yuv444"])
def test_yuv_frames_give_ffmpegs_colours(input_format):
    options = {"precision": "float", "std": 1, "resize": "centred-letterbox"}
    model, pixels = identity_model([1, 3, 64, 64]), smooth(96, 128)
    wanted = intaglio.compile(model, **options).run(intaglio.Frame(pixels, "rgb"))["y"]
    compilation = intaglio.compile(model, input_format=input_format, **options)
    nv12 = in_format(pixels, "nv12")
    for frame in [
        intaglio.Frame(padded(nv12), "nv12", video_range=True),
        intaglio.Frame(nv12[:96], "nv12", padded(nv12[96:].reshape(48, 64, 2)), True),
        intaglio.Frame(in_format(pixels, "yuyv422"), "yuyv", video_range=True),
        intaglio.Frame(pixels, "rgb"),
    ]:
        outputs = compilation.run({spec["name"]: frame for spec in compilation.info()["inputs"]})
        assert np.abs(outputs["y"] - wanted).mean() < 2
        assert outputs.mapping.to_frame([[0, 8, 64, 56], [16, 0, 32, 32]]).tolist() == [
            [0, 0, 128, 96],
            [32, 0, 64, 48],
        ]


@pytest.mark.parametrize("input_format", [None, "nv12"])
def test_yuv_frames_are_cropped_too(input_format):
    options = {"precision": "float", "std": 1, "resize": "crop"}
    model, pixels = identity_model([1, 3, 64, 64]), smooth(96, 160)
    wanted = intaglio.compile(model, **options).run(intaglio.Frame(pixels, "rgb"))["y"]
    frame = intaglio.Frame(padded(in_format(pixels, "nv12")), "nv12", video_range=True)
    found = intaglio.compile(model, input_format=input_format, **options).run(frame)["y"]
    assert np.abs(found - wanted).mean() < 2


def test_an_oblong_classifier_is_stretched_and_a_class_map_needs_the_whole_frame():
    model = with_metadata(identity_model([1, 3, "h", "w"]), author="Ultralytics", task="classify")
    options = {"precision": "float", "input_shapes": {"x": "1x3x8x16"}}
    assert intaglio.compile(model, **options).info()["preprocessing"]["resize"] == "stretch"
    intaglio.compile(model, resize="crop", head="semantic", output="m.itg", **options)
    with raises_naming("crop", "--resize"):
        intaglio.load("m.itg").predict(intaglio.Frame(smooth(20, 20), "rgb"))


def test_each_camera_has_its_own_mapping():
    b = Builder()
    model = b.model(
        y=b.op("Add", b.op("Sub", b.input("l", [1, 3, 8, 8]), b.input("r", [1, 3, 8, 8])), b.input("k", [1]))
    )
    frames = {
        name: intaglio.Frame(np.full((side, side), side, "u1"), "gray")
        for name, side in {"l": 32, "r": 4}.items()
    }
    outputs = intaglio.compile(model, precision="float", std=1).run({**frames, "k": np.float32([1])})
    assert (outputs["y"] == 29).all()
    assert {name: mapping.scale_x for name, mapping in outputs.mappings.items()} == {"l": 4, "r": 0.5}


@pytest.mark.parametrize(
    ("shape", "options", "frame", "words"),
    [
        ([1, 3, 8, 8], {}, (np.zeros((4, 4, 3), "u1"), "rgb"), ["--mean and --std"]),
        ([2, 3, 8, 8], {"std": 1}, (np.zeros((4, 4, 3), "u1"), "rgb"), ["not one image"]),
        ([1, 3, 8, 8], {"std": 1}, (np.zeros((4, 4, 3), "f"), "rgb"), ["float32", "uint8"]),
        ([1, 3, 8, 8], {"std": 1}, (np.zeros((3, 4, 4), "u1"), "bgr"), ["(height, width, 3)"]),
        ([1, 3, 8, 8], {"std": 1}, (np.zeros((4, 4), "u1"), "nv12"), ["4 rows"]),
        ([1, 3, 8, 8], {"std": 1}, (np.zeros((4, 4), "u1"), "nv12", np.zeros((2, 2), "u1")), ["chroma"]),
        ([1, 3, 8, 8], {"std": 1}, (np.zeros((4, 4), "u1"), "i420"), ["'i420'", "nv12"]),
    ],
)
def test_a_frame_that_cannot_be_taken_says_why(shape, options, frame, words):
    with raises_naming(*words):
        intaglio.compile(identity_model(shape), precision="float", **options).run(intaglio.Frame(*frame))


@pytest.mark.skipif(not os.environ.get("INTAGLIO_BUILD_DIR"), reason="INTAGLIO_BUILD_DIR is unset")
def test_the_c_example_finds_boxes_in_padded_nv12_frames():
    onnx.save(cell_detector(), "m.onnx")
    succeed("compile", "m.onnx", "--precision", "float", "--decode")
    scenes = [scene(seed) for seed in range(3)]
    stream = b"".join(np.pad(in_format(pixels, "nv12"), [(0, 0), (0, 32)]).tobytes() for pixels, _ in scenes)
    program = Path(os.environ["INTAGLIO_BUILD_DIR"], "examples/detect")
    printed = subprocess.run(
        [program, "m.itg", "128", "64", "160"], input=stream, capture_output=True, check=True
    )
    found = [
        (words[1], int(words[3]), *map(float, words[6:]))
        for words in map(str.split, printed.stdout.decode().splitlines())
    ]
    assert sorted(found) == sorted(
        (f"{number}:", colour, left, top, left + side, top + side)
        for number, (_, objects) in enumerate(scenes)
        for colour, left, top, side in objects
    )
