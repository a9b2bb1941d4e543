"""The arguments of `intaglio.compile`."""

import inspect
import re
from pathlib import Path, PurePath

import intaglio
import numpy as np
import onnx
import pytest
from checks import decibels, file_bytes, raises_naming, run_onnxruntime
from command import row_of, succeed
from models import Builder, noise, samples_for, save_samples, small_model, two_input_model

MODEL = small_model()
DYNAMIC_MODEL = small_model(["batch", 3, "height", "width"])
SAMPLES = samples_for(MODEL, 10)


def compiled(*arguments, **keywords):
    return file_bytes(intaglio.compile(*arguments, **keywords))


@pytest.mark.parametrize("path", [str, Path, PurePath])
def test_paths_give_the_same_file_as_a_proto_and_arrays(path):
    onnx.save(MODEL, "模型 1.onnx")
    save_samples("校准 data", SAMPLES)
    intaglio.compile(path("模型 1.onnx"), path("校准 data")).save(path("模型 1.itg"))
    assert Path("模型 1.itg").read_bytes() == compiled(MODEL, SAMPLES)
    assert intaglio.load(path("模型 1.itg")).info()["inputs"][0]["name"] == "image"


def generate_in_one_buffer(samples):
    buffer = np.empty_like(samples[0]["image"])
    for sample in samples:
        buffer[...] = sample["image"]
        yield {"image": buffer}


def converted(convert):
    return lambda samples: ({"image": convert(sample["image"])} for sample in samples)


ITERABLES = {
    "tuple": tuple,
    "iterator": iter,
    "generator that reuses its buffer": generate_in_one_buffer,
    "float64": converted(np.float64),
    "Fortran order": converted(np.asfortranarray),
    "no batch axis": converted(lambda image: image[0]),
}


@pytest.mark.parametrize("iterable", ITERABLES.values(), ids=ITERABLES)
def test_calibration_is_any_iterable(iterable):
    assert compiled(MODEL, iterable(SAMPLES)) == compiled(MODEL, SAMPLES)


def test_a_generators_own_exception_passes_through_and_leaves_no_files(monkeypatch):
    def samples():
        yield SAMPLES[0]
        raise KeyError("from the loader")

    monkeypatch.setenv("TMPDIR", str(Path.cwd()))
    with pytest.raises(KeyError, match="from the loader"):
        intaglio.compile(MODEL, samples())
    assert list(Path().iterdir()) == []


def test_auto_is_the_default_and_means_int8_where_that_meets_the_target():
    samples = samples_for(MODEL, 100)
    assert compiled(MODEL, samples) == compiled(MODEL, samples, precision="auto")
    assert list(intaglio.compile(MODEL, samples).info()["multiply_adds"]) == ["int8"]


@pytest.mark.parametrize("shape", [(1, 3, 8, 8), [1, 3, 8, 8], np.array([1, 3, 8, 8]), "1x3x8x8"], ids=repr)
@pytest.mark.parametrize("model", [MODEL, DYNAMIC_MODEL], ids=["static", "dynamic"])
def test_input_shapes_settles_or_repeats_a_shape(model, shape):
    found = compiled(model, input_shapes={"image": shape}, precision="float")
    assert found == compiled(MODEL, precision="float")


def test_samples_settle_a_dynamic_shape():
    assert compiled(DYNAMIC_MODEL, iter(SAMPLES)) == compiled(MODEL, SAMPLES)


def test_every_flag_is_a_keyword():
    flags = set(re.findall(r"--([a-z][a-z-]+)", succeed("compile", "--help").stdout))
    flags -= {"help", "config"}  # A config goes to compile_config.
    renamed = {"calib": "calibration", "input-shape": "input_shapes"}
    keywords = {renamed.get(flag, flag.replace("-", "_")) for flag in flags}
    assert keywords == set(inspect.signature(intaglio.compile).parameters) - {"model"}


@pytest.mark.parametrize("mean", [(1.5, 2, 3), np.float32([1.5, 2, 3]), "1.5,2,3"], ids=repr)
def test_preprocessing_keywords_are_remembered(mean):
    intaglio.compile(
        MODEL, precision="float", mean=mean, std=255, color="bgr", resize="letterbox", output="a.itg"
    )
    wanted = {"mean": [1.5, 2, 3], "std": [255], "color": "bgr", "resize": "letterbox"}
    assert intaglio.load("a.itg").info()["preprocessing"] == wanted


def test_preprocessing_leaves_arrays_alone_and_says_so(caplog):
    found = intaglio.compile(MODEL, SAMPLES, mean=128, std=32).run(SAMPLES[0])
    assert "only to photographs" in caplog.text
    assert decibels(run_onnxruntime(MODEL, SAMPLES[0])["boxes"], found["boxes"]) > 25


def test_the_summary_gives_the_error_on_samples_that_calibration_never_saw():
    samples = [{"image": (3 if index % 5 == 4 else 1) * s["image"]} for index, s in enumerate(SAMPLES)]
    compilation = intaglio.compile(MODEL, samples, precision="int8")
    wanted = [run_onnxruntime(MODEL, sample)["boxes"] for sample in samples[4::5]]
    error = decibels(wanted, [compilation.run(sample)["boxes"] for sample in samples[4::5]])
    assert error < 20, "the larger samples were calibrated on"
    assert float(row_of(str(compilation), "boxes")[0]) == pytest.approx(error, abs=0.06)


def test_the_summary_says_when_nothing_is_held_out():
    assert "none is held out" in str(intaglio.compile(MODEL, SAMPLES[:9]))


def model_at_opset(opset):
    b = Builder(opset)
    return b.model(y=b.op("Relu", b.input("image", [1, 3, 8, 8])))


MISTAKES = [
    ({"model": "absent.onnx"}, ["absent.onnx"]),
    ({"model": "a\0b"}, ["null"]),
    ({"model": None}, ["NoneType", "ModelProto"]),
    ({"model": onnx.ModelProto()}, ["not an ONNX model"]),
    ({"model": MODEL.graph}, ["ONNX model"]),
    ({"model": model_at_opset(1)}, ["opset 1"]),
    ({"model": model_at_opset(999)}, ["opset 999"]),
    ({"model": two_input_model()}, ["'left'", "'right'", "'image'"]),
    ({"model": DYNAMIC_MODEL, "calibration": None, "precision": "float"}, ["'image'", "input_shapes"]),
    ({"calibration": None}, ["no calibration samples"]),
    ({"calibration": []}, ["no calibration samples"]),
    ({"calibration": "absent"}, ["absent"]),
    ({"calibration": 7}, ["int", "iterable"]),
    ({"calibration": SAMPLES[0]}, ["one dict"]),
    ({"calibration": [SAMPLES[0]["image"]]}, ["sample 0", "dict"]),
    ({"calibration": [SAMPLES[0], None]}, ["sample 1", "dict"]),
    ({"calibration": [SAMPLES[0], {}]}, ["sample 1", "'image'"]),
    ({"calibration": [{0: noise(1, 3, 8, 8)}]}, ["string"]),
    ({"calibration": [{"image": "text"}]}, ["'image'", "numbers"]),
    ({"calibration": [SAMPLES[0], {"image": noise(1, 3, 9, 8)}]}, ["sample 1", "1x3x9x8", "1x3x8x8"]),
    ({"calibration": [SAMPLES[0], {"image": np.nan * noise(1, 3, 8, 8)}]}, ["sample 1", "NaN"]),
    ({"input_shapes": (1, 3, 8, 8)}, ["input_shapes", "dict"]),
    ({"input_shapes": {"typo": (1, 3, 8, 8)}}, ["'typo'", "'image'"]),
    ({"input_shapes": {"image": (1, 3, 9, 9)}}, ["1x3x9x9", "1x3x8x8"]),
    ({"input_shapes": {"image": (None, 3, 8, 8)}}, ["'image'", "whole numbers"]),
    ({"model": DYNAMIC_MODEL, "input_shapes": {"image": (1, 3, -1, 8)}}, ["at least 1"]),
    ({"model": DYNAMIC_MODEL, "input_shapes": {"image": (1, 3, 2**40, 2**40)}}, ["'image'"]),
    ({"precision": "int4"}, ["int4", "int16"]),
    ({"color": "hsv"}, ["hsv", "bgr"]),
    ({"resize": "squash"}, ["squash", "letterbox"]),
    ({"mean": (1, 2)}, ["mean", "three"]),
    ({"mean": float("nan")}, ["mean", "finite"]),
    ({"std": 0}, ["std", "zero"]),
    ({"threads": -1}, ["threads", "-1"]),
    ({"output": "absent/a.itg"}, ["absent/a.itg"]),
    ({"output": 3}, ["path"]),
]


@pytest.mark.parametrize(("change", "words"), MISTAKES, ids=[" ".join(words) for _, words in MISTAKES])
def test_a_mistake_is_an_error_that_names_it(change, words):
    with raises_naming(*words):
        intaglio.compile(**{"model": MODEL, "calibration": SAMPLES} | change)


def test_the_output_never_replaces_the_model():
    onnx.save(MODEL, "model.onnx")
    with raises_naming("model.onnx"):
        intaglio.compile("model.onnx", SAMPLES, output="model.onnx")
    assert onnx.load("model.onnx") == MODEL
