"""Both conventions of calibration data, and what is said about a wrong file."""

import json
from pathlib import Path

import numpy as np
import onnx
import pytest
from checks import by_name, raises_naming
from command import refuse, succeed
from intaglio.openexplorer import compile_config
from models import Builder, samples_for
from PIL import Image
from vendor_files import PIXELS, normalized, write_config


def with_folder(save, extension, **sections):
    Path("data").mkdir()
    for index, image in enumerate(PIXELS):
        save(f"data/{index:02}{extension}", image)
    Path("data/README.txt").write_text("not a sample")
    return write_config(calibration="cal_data_dir: data", **sections)


@pytest.mark.parametrize("march", ["bayes-e", "nash-m"])
@pytest.mark.parametrize(
    ("save", "extension"),
    [
        (lambda path, image: np.float32(image).tofile(path), ".rgb"),
        (lambda path, image: image.tofile(path), ".jpg"),
        (lambda path, image: np.save(path, normalized(image)), ".npy"),
        (lambda path, image: np.save(path, np.float64(normalized(image)[0])), ".npy"),
        (lambda path, image: np.save(path, image), ".npy"),
        (lambda path, image: Image.fromarray(image[0].transpose(1, 2, 0)).save(path), ".png"),
    ],
    ids=["raw float32", "raw uint8", "npy", "npy without a batch", "npy of bytes", "photographs"],
)
def test_every_convention_gives_the_model_the_same_values(save, extension, march):
    succeed(
        "hb_compile",
        "-c",
        with_folder(save, extension, model=f"march: {march}\ndebug_mode: dump_calibration_data"),
    )
    report = json.loads(Path("model_output/net.json").read_text())
    # The copies in other light reach black and white.
    assert by_name(report["tensors"])["image"]["seen"] == pytest.approx([-2.1179, 2.64], rel=1e-4)
    dumped = [np.load(path) for path in sorted(Path("model_output/calibration_data/image").iterdir())]
    np.testing.assert_allclose(dumped, [normalized(image) for image in PIXELS], atol=1e-5)
    assert report["warnings"] == []


@pytest.mark.parametrize(
    ("save", "extension", "words"),
    [
        (
            lambda path, image: np.float32(image / image.max()).tofile(path),
            ".f32",
            [" to 1 in 'data'", "from 0 to 255", "twice"],
        ),
        (
            lambda path, image: np.save(path, np.float32(image | 255 * (image > 99))),
            ".npy",
            [" to 255 in 'data'", "already, to 0 to 1"],
        ),
    ],
)
def test_the_other_convention_is_refused_with_both_ranges(save, extension, words):
    path = with_folder(
        save, extension, input="norm_type: data_scale\nmean_value: ''\nscale_value: 0.003921568627451"
    )
    with raises_naming(*words):
        compile_config(path)
    refuse("check", "--config", path, naming=words)


FOUR_INPUTS = {
    "input.1": [6, 3, 8, 12],
    "onnx::Reshape_1": [6, 4, 4],
    "onnx::Clip_2": [1, 24, 11],
    "onnx::Slice_3": [1, 24, 16],
}
FOLDERS = ["img", "projection", "anchor", "feature"]


@pytest.fixture
def four_inputs():
    """A config as hb_config_generator leaves it, for a model whose inputs share no batch."""
    b = Builder()
    images, projections, anchors, features = (b.input(name, shape) for name, shape in FOUR_INPUTS.items())
    points = b.op("MatMul", b.op("Slice", anchors, [0], [4], [2]), projections)
    grid = b.op("Unsqueeze", b.op("Tanh", b.op("Slice", points, [0], [2], [2])), [2])
    sampled = b.op("ReduceSum", b.op("GridSample", b.conv(images, 16, 3), grid), [0, 3], keepdims=0)
    model = b.model(y=b.linear(b.op("Add", features, b.op("Transpose", sampled)), 10))
    onnx.save(model, "float.onnx")
    for index, sample in enumerate(samples_for(model, 3)):
        for folder, array in zip(FOLDERS, sample.values(), strict=True):
            Path(folder).mkdir(exist_ok=True)
            np.save(f"{folder}/{index}.npy", array)

    def each(word):
        return ";".join([word] * 4)

    return write_config(
        "model_parameters:\ninput_parameters:\ncalibration_parameters:\n",
        model="onnx_model: float.onnx\nmarch: nash-m",
        input=f"input_layout_rt: '[]'\ninput_layout_train: {each('NCHW')}\n"
        f"input_name: {';'.join(FOUR_INPUTS)}\nnorm_type: {each('no_preprocess')}\n"
        f"input_type_rt: {each('featuremap')}\ninput_type_train: {each('featuremap')}",
        calibration=f"cal_data_dir: {';'.join(FOLDERS)}",
    )


def test_four_inputs_compile_with_their_leading_dimensions(four_inputs):
    assert (
        "timing only" in succeed("hb_compile", "--fast-perf", "-m", "float.onnx", "--march", "nash-m").stderr
    )
    compilation = compile_config(four_inputs)
    assert {spec["name"]: spec["shape"] for spec in compilation.info()["inputs"]} == FOUR_INPUTS
    assert float(compilation.report()["outputs"][0]["decibels"]) > 23


def raw(array):
    Path("projection/2.npy").unlink()
    array.tofile("projection/2.bin")


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (
            lambda: np.save("projection/2.npy", np.ones([1, 6, 4, 4], "f")),
            ["2.npy", "1x6x4x4", "expects 6x4x4", "axis too many"],
        ),
        (
            lambda: np.save("projection/2.npy", np.ones([1, 24, 11], "f")),
            ["2.npy", "'onnx::Clip_2'", "order of input_name"],
        ),
        (lambda: np.save("projection/2.npy", np.ones([6, 4, 4], "i8")), ["2.npy", "int64", "float32"]),
        (lambda: np.save("projection/2.npy", np.full([6, 4, 4], np.nan)), ["2.npy", "NaN"]),
        (lambda: raw(np.ones([6, 4, 4])), ["2.bin", "768 bytes", "384 bytes of float32", "float64"]),
        (lambda: raw(np.ones([4, 4], "f")), ["2.bin", "6x4x4", "one of the 6 entries"]),
    ],
)
def test_a_wrong_file_is_named_with_its_input_and_the_likely_cause(spoil, words, four_inputs):
    spoil()
    with raises_naming("'onnx::Reshape_1'", "projection/", *words):
        compile_config(four_inputs)


def test_unequal_counts_and_unmatched_names_are_reported(four_inputs):
    Path("anchor/1.npy").rename("anchor/7.npy")
    with raises_naming("'img/1.npy'", "'anchor/7.npy'"):
        compile_config(four_inputs)
    Path("anchor/7.npy").unlink()
    with raises_naming("'img' holds 3 samples", "'anchor' holds 2"):
        compile_config(four_inputs)
    for index, file in enumerate([*Path("anchor").iterdir(), Path("anchor/0.npy")]):
        Path(f"anchor/other_{index}.npy").write_bytes(file.read_bytes())
    for file in Path("anchor").glob("?.npy"):
        file.unlink()
    assert compile_config(four_inputs).report()["samples"]["calibration"] == 3


def test_a_stated_type_that_does_not_fit_names_the_key():
    with raises_naming("'image'", "00.jpg.rgbchw", "set cal_data_type to float32"):
        compile_config(write_config(calibration="cal_data_type: uint8"))


def save_as_image(path, image):
    Image.fromarray(image[0].transpose(1, 2, 0)).save(path)


def test_an_image_in_another_format_is_named_as_one():
    with raises_naming("00.gif", "a GIF image", "Convert it"):
        compile_config(with_folder(save_as_image, ".gif"))


def test_numbered_files_are_paired_by_their_numbers():
    b = Builder()
    onnx.save(b.model(y=b.op("Sub", b.input("a", [1]), b.input("b", [1]))), "model.onnx")
    for name, pattern in [("a", "left_{}.npy"), ("b", "{:03}.npy")]:
        Path("pairs", name).mkdir(parents=True)
        for number in range(12):
            np.save(Path("pairs", name, pattern.format(number)), np.float32([number]))
    succeed("compile", "model.onnx", "--precision", "float")
    succeed("run", "model.itg", "pairs", "-o", "out")
    assert [np.load(path).item() for path in Path("out").glob("*/y.npy")] == [0] * 12


@pytest.mark.parametrize(
    ("lines", "meant"),
    [({"calibration": "calib_dir: raw_f32"}, "cal_data_dir"), ({"input": "scale: 0.5"}, "scale_value")],
)
def test_another_word_for_a_key_that_matters_is_refused(lines, meant):
    with raises_naming("line", f"The nearest is '{meant}'"):
        compile_config(write_config(**lines))
