"""HB_ONNXRuntime. tests/vendor/test_scripts.py compares it with the vendor's class."""

from pathlib import Path

import numpy as np
import onnx
import pytest
from checks import decibels, raises_naming, run_onnxruntime
from command import succeed
from intaglio.openexplorer import HB_ONNXRuntime, HBRuntime, hb_runtime
from models import Builder, identity_model
from vendor_files import MODEL, PIXELS, SIDE, normalized, write_config, yuv444

YUV = yuv444(PIXELS[0])
CENTRED = np.int8(np.int16(YUV) - 128)


def session_for(stage):
    succeed("hb_mapper", "makertbin", "-c", write_config(calibration="optimization: run_fast"))
    return HB_ONNXRuntime(model_file=f"model_output/net_{stage}_model.onnx")


def boxes(run, array, **options):
    return run(["boxes"], {"image": array}, **options)[0]


@pytest.mark.parametrize(
    ("stage", "layout", "shape", "type_number"),
    [
        ("original_float", "NCHW", ["?", 3, SIDE, SIDE], 1),
        ("calibrated", "NCHW", ["?", 3, SIDE, SIDE], 1),
        ("quantized", "NHWC", ["?", SIDE, SIDE, 3], 3),
    ],
)
def test_each_stage_describes_itself_and_takes_pixels(stage, layout, shape, type_number):
    session = session_for(stage)
    assert (session.layout, session.input_shapes, session.input_types) == ([layout], [shape], [type_number])
    assert (session.get_inputs()[0].type, session.get_input_type()) == (type_number, type_number)
    assert (session.get_outputs()[0].shape, session.output_types) == ([1, 4, SIDE, SIDE], [1, 1])

    found = boxes(session.run, YUV)
    assert decibels(run_onnxruntime(MODEL, {"image": normalized(PIXELS[0])})["boxes"], found) > 25
    for same in [
        boxes(session.run, YUV.transpose(0, 3, 1, 2), input_type="nv12"),
        boxes(session.run, YUV, input_offset=0),
        boxes(session.run, np.float32(YUV), input_offset="128"),
        boxes(session.run, np.float32(CENTRED), input_offset=0),
        boxes(session.run_feature, np.float32(CENTRED)),
        boxes(session.run_direct, CENTRED),
        session.run(output_name=["boxes"], input_info={"image": YUV})[0],
    ]:
        assert np.array_equal(same, found)


def test_a_float_file_takes_int8_as_pixels_and_rounds_floats():
    session = session_for("optimized_float")
    assert np.array_equal(boxes(session.run, np.int8(YUV // 2)), boxes(session.run, YUV // 2))
    with raises_naming("'image'", "run_direct"):
        boxes(session.run, np.full_like(CENTRED, -1))
    assert np.array_equal(boxes(session.run_direct, CENTRED + 0.25), boxes(session.run, YUV))


def test_int8_is_centred_for_the_quantized_file_and_floats_get_one_note(caplog):
    session = session_for("quantized")
    assert np.array_equal(boxes(session.run, CENTRED), boxes(session.run, YUV))
    assert caplog.text == ""
    white = np.full_like(YUV, 255)
    for value in (255.5, 260.0):
        assert np.array_equal(boxes(session.run, np.full(YUV.shape, value)), boxes(session.run, white))
    assert caplog.text.count("only uint8 or int8") == 1
    with raises_naming("spans nan"):
        boxes(session.run, np.full(YUV.shape, np.nan))


@pytest.mark.parametrize(
    ("taken", "given", "arrives"),
    [("f", "B", 100), ("f", "b", 100), ("b", "B", -28), ("b", "b", 100), ("B", "b", 228), ("B", "B", 100)],
)
def test_128_is_the_difference_between_bytes_with_and_without_a_sign(taken, given, arrives):
    session = HB_ONNXRuntime(onnx_model=identity_model([1, 2], taken))
    assert session.run(None, {"x": np.full([1, 2], 100, given)})[0].tolist() == [[arrives] * 2]


def test_a_model_for_one_sample_takes_a_batch():
    b = Builder()
    model = b.model(y=b.op("Relu", b.input("x", [1, 2])))
    session = HB_ONNXRuntime(onnx_model=onnx.shape_inference.infer_shapes(model))
    assert session.run(None, {"x": np.float32([[1, -2], [-3, 4]])})[0].tolist() == [[1, 0], [0, 4]]
    assert session.run(None, {"x": np.float32([[1], [-3]])})[0].tolist() == [[1, 0]]


@pytest.mark.parametrize(
    ("shape", "layout", "sizes"),
    [([1, 3, 8, 1], "NCHW", (8, 1)), ([2, 8, 6, 1], "NHWC", (8, 6)), (["n", 1, "h", 6], "NCHW", ("?", 6))],
)
def test_the_layout_follows_from_the_channels(shape, layout, sizes):
    session = HB_ONNXRuntime(onnx_model=identity_model(shape))
    assert (session.layout, session.get_hw()) == ([layout], sizes)
    session.set_dim_param(0, 0, "N")
    assert session.input_shapes[0][0] == session.get_inputs()[0].shape[0] == "N"


def test_the_newer_class_keeps_numpys_types():
    runtime = hb_runtime.HBRuntime(Path("model.onnx"))
    assert (runtime.input_types, runtime.input_shapes) == ([np.float32], [[1, 3, SIDE, SIDE]])
    assert type(runtime) is HBRuntime


def test_wrong_calls_are_explained():
    session = HB_ONNXRuntime(onnx_model=identity_model([1, 5, 8, 6]))
    assert session.layout == [""]
    for action, words in [
        (session.get_hw, "input_shapes"),
        (lambda: session.get_hw(1), "no input 1"),
        (lambda: session.set_dim_param(0, 4, "?"), "no axis 4"),
        (lambda: session.set_providers(["CUDAExecutionProvider"]), "CPUExecutionProvider"),
        (HB_ONNXRuntime, "model_file"),
        (lambda: HB_ONNXRuntime(onnx_model="model.onnx"), "onnx.load"),
    ]:
        with raises_naming(words):
            action()
