"""The Sparse4D example, small."""

import ctypes
import os
from pathlib import Path

import intaglio
import intaglio.openexplorer
import numpy as np
import pytest
import torch
from checks import decibels, step_ops
from torch import nn

from examples.comparison import export_onnx
from examples.sparse4d.frames import generated_frame, make_sample
from examples.sparse4d.network import Size
from examples.sparse4d.seeding import seeded_model

SIZE = Size(image=(32, 96), blocks=(1, 1, 1, 1), anchors=48, width=32, groups=4, layers=2)
# Of the full model's finest feature map.
PIXELS = np.array([176, 64])


@pytest.fixture(scope="module")
def samples():
    random = np.random.default_rng(0)
    return [make_sample(generated_frame(random), SIZE, random) for _ in range(12)]


@pytest.fixture(scope="module")
def model(samples):
    return seeded_model(SIZE, samples[0], has_trained_backbone=False)


@pytest.fixture(scope="module")
def source(model, samples, tmp_path_factory):
    path = tmp_path_factory.mktemp("sparse4d") / "model.onnx"
    export_onnx(model, samples[0], model.OUTPUTS, path)
    return path


@pytest.fixture(scope="module")
def compiled(source, samples):
    return intaglio.compile(source, samples[:10])


def in_float(model, sample):
    with torch.no_grad():
        return [tensor.numpy() for tensor in model(*map(torch.from_numpy, sample.values()))]


def assert_faithful(model, compiled, samples):
    for sample in samples[10:]:
        for wanted, found in zip(in_float(model, sample), compiled.run(sample).values(), strict=True):
            assert decibels(wanted, found) >= 20


def test_it_compiles_with_defaults_and_samples_in_one_step_for_each_layer(model, compiled, samples):
    assert_faithful(model, compiled, samples)
    ops = step_ops(compiled)
    assert (ops.count("sampled_sum"), ops.count("grid_sample")) == (SIZE.layers, 0)


def test_it_compiles_for_a_chip_from_a_config_and_far_points_do_not_ruin_the_grids(model, source, samples):
    for number, sample in enumerate(samples[:10]):
        for name, array in sample.items():
            Path(name).mkdir(exist_ok=True)
            np.save(f"{name}/{number}.npy", array)
    shapes = ("x".join(map(str, array.shape)) for array in samples[0].values())
    Path("config.yaml").write_text(f"""
model_parameters: {{onnx_model: {source}, march: nash-m}}
input_parameters:
  input_name: {";".join(model.INPUTS)}
  input_shape: {";".join(shapes)}
  input_type_rt: {"featuremap;" * 4}
  input_type_train: {"featuremap;" * 4}
calibration_parameters: {{cal_data_dir: "{";".join(model.INPUTS)}"}}
""")
    compiled = intaglio.openexplorer.compile_config("config.yaml")
    assert_faithful(model, compiled, samples)
    grids = [tensor for tensor in compiled.report()["tensors"] if tensor["reason"] == "it holds positions"]
    assert [(grid["precision"], grid["covered"]) for grid in grids] == [("int16", [-3, 3])] * SIZE.layers


class FirstPositions(nn.Module):
    """The first layer's sampling, with its grid and a mask as further outputs."""

    def __init__(self, model):
        super().__init__()
        self.points = model.decoder.layers[0].aggregation.points

    def forward(self, images, projections, anchors, features):
        grid = self.points(anchors, features, projections)
        return nn.functional.grid_sample(images, grid, align_corners=False), grid, grid < 1


@pytest.mark.parametrize("march", [None, "nash-m"])
def test_points_in_view_are_sampled_within_a_tenth_of_a_pixel(model, samples, march):
    # Each pixel holds its own coordinates, so a sample tells where it was taken.
    ramps = np.tile(np.float32(np.meshgrid(*map(np.arange, PIXELS))), (6, 1, 1, 1))
    samples = [{**sample, "images": ramps} for sample in samples]
    part = FirstPositions(model).eval()
    export_onnx(part, samples[0], ["places", "grid", "mask"], Path("part.onnx"))
    compiled = intaglio.compile(
        "part.onnx", samples[:10], march=march, precision="int8", set_precision={"images": "int16"}
    )
    for sample in samples[10:]:
        wanted, grid, _ = in_float(part, sample)
        in_view = (np.abs(grid) <= 1 - 1 / PIXELS).all(-1)
        assert np.abs(grid).max() > 1e5
        assert np.abs(compiled.run(sample)["places"] - wanted).max(1)[in_view].max() < 0.1


@pytest.mark.skipif(not os.environ.get("INTAGLIO_BUILD_DIR"), reason="INTAGLIO_BUILD_DIR is unset")
def test_in_c_one_frames_outputs_are_the_next_frames_inputs_by_swapping_pointers(compiled, samples):
    class Input(ctypes.Structure):
        _fields_ = [("data", ctypes.c_void_p), ("bytes", ctypes.c_size_t), ("shape", ctypes.c_void_p)]

    class Output(ctypes.Structure):
        _fields_ = [("data", ctypes.c_void_p), ("bytes", ctypes.c_size_t)]

    def buffers(kind, arrays):
        return (kind * len(arrays))(*(kind(one.ctypes.data, one.nbytes) for one in arrays)), ctypes.c_size_t(
            len(arrays)
        )

    compiled.save("m.itg")
    library = ctypes.CDLL(str(Path(os.environ["INTAGLIO_BUILD_DIR"], "src", "libintaglio.so")))
    model, session = ctypes.c_void_p(), ctypes.c_void_p()
    assert library.intaglio_model_load(b"m.itg", ctypes.byref(model)) == 0
    assert library.intaglio_session_create(model, 1, ctypes.byref(session)) == 0
    wanted = [samples[0]["anchors"], samples[0]["features"]]
    state, spare = [one.copy() for one in wanted], [np.empty_like(one) for one in wanted]
    classes = np.empty((1, SIZE.anchors, 10), np.float32)
    for sample in samples[:3]:
        inputs = buffers(Input, [sample["images"], sample["projections"], *state])
        assert library.intaglio_session_run(session, *inputs, *buffers(Output, [classes, *spare])) == 0
        state, spare = spare, state
        _, *wanted = compiled.run({**sample, "anchors": wanted[0], "features": wanted[1]}).values()
        np.testing.assert_equal(state, wanted)
    library.intaglio_session_free(session)
    library.intaglio_model_free(model)
