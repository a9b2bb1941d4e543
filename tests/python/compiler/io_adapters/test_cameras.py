"""Inputs that take a camera's bytes, batches, other outputs, and nodes left to the caller."""

import intaglio
import numpy as np
import onnx
import pytest
from checks import assert_close, assert_same_bytes, raises_naming, run_everywhere, run_onnxruntime, step_ops
from command import refuse, row_of, succeed
from models import Builder, identity_model, noise, samples_for, small_model, two_input_model
from PIL import Image

MEAN, STD = np.float32([123.7, 116.3, 103.5]), np.float32([58.4, 57.1, 57.4])
HEIGHT, WIDTH = 6, 10
SHAPE = (1, 3, HEIGHT, WIDTH)


def random_bytes(*shape, seed=0):
    return np.random.default_rng(seed).integers(0, 256, shape, np.uint8)


def normalized(pixels):
    return np.float32((pixels - MEAN) / STD).transpose(0, 3, 1, 2)


def rgb_of(y, u, v, video):
    """BT.601, with its published coefficients."""
    y, u, v = np.float64(y), u - 128.0, v - 128.0
    if video:
        y, u, v = (y - 16) * 255 / 219, u * 255 / 224, v * 255 / 224
    return np.clip(np.stack([y + 1.402 * v, y - 0.344136 * u - 0.714136 * v, y + 1.772 * u], -1), 0, 255)


def what_the_model_sees(inputs, shape=SHAPE, **options):
    return run_everywhere(
        intaglio.compile(identity_model(shape), precision="float", **{"std": 1, **options}), inputs
    )["y"]


@pytest.mark.parametrize("color", ["rgb", "bgr"])
@pytest.mark.parametrize("video", ["", ":video"])
@pytest.mark.parametrize("layout", ["nv12", "nv12-planes", "yuv444"])
def test_yuv_becomes_the_models_colours(layout, video, color):
    luma, chroma = random_bytes(2, HEIGHT, WIDTH, 1), random_bytes(2, HEIGHT // 2, WIDTH // 2, 2, seed=1)
    yuv = np.concatenate([luma, chroma.repeat(2, 1).repeat(2, 2)], -1)
    inputs = {
        "nv12": {"x": np.concatenate([luma, chroma.reshape(2, -1, WIDTH, 1)], 1)},
        "nv12-planes": {"x_y": luma, "x_uv": chroma},
        "yuv444": {"x": yuv},
    }[layout]
    found = what_the_model_sees(
        inputs, (2, *SHAPE[1:]), input_format=layout + video, mean=MEAN, std=STD, color=color
    )
    wanted = rgb_of(*np.moveaxis(yuv, -1, 0), video)[..., :: -1 if color == "bgr" else 1]
    np.testing.assert_allclose(found, normalized(wanted), atol=0.501 / STD.min())


def test_other_formats_are_only_reordered_and_normalized():
    pixels = random_bytes(1, HEIGHT, WIDTH, 3)
    for options, given, wanted in [
        ({"input_format": "rgb"}, pixels, pixels),
        ({"input_format": "bgr"}, pixels, pixels[..., ::-1]),
        ({"input_format": "rgb:nchw", "color": "bgr"}, pixels.transpose(0, 3, 1, 2), pixels[..., ::-1]),
        ({"input_format": "yuv444", "color": "yuv"}, pixels, pixels),
    ]:
        np.testing.assert_allclose(
            what_the_model_sees({"x": given}, mean=MEAN, std=STD, **options), normalized(wanted), atol=1e-6
        )
    grey = what_the_model_sees({"x": pixels[..., :1]}, (1, HEIGHT, WIDTH, 1), input_format="gray", std=2)
    np.testing.assert_array_equal(grey, pixels[..., :1] / 2)


@pytest.mark.parametrize(
    ("options", "first_arithmetic"),
    [({}, "conv"), ({"march": "nash-m"}, "conv"), ({"march": "bayes-e"}, "sub+div")],
    ids=str,
)
@pytest.mark.parametrize("layout", ["rgb", "bgr"])
def test_bytes_go_straight_into_the_first_layer_unless_the_chip_rounds_them_again(
    layout, options, first_arithmetic
):
    model = small_model(SHAPE)
    images = [random_bytes(1, HEIGHT, WIDTH, 3, seed=seed) for seed in range(10)]
    samples = [{"image": normalized(image)} for image in images]
    compilation = intaglio.compile(
        model, samples, input_format=layout, mean=MEAN, std=STD, precision="int8", **options
    )
    ops = step_ops(compilation)
    if first_arithmetic != "conv":
        ops = [op for op in ops if op not in ("copy", "gather")]
    assert ops[0] == first_arithmetic
    found = run_everywhere(compilation, {"image": images[0][..., :: -1 if layout == "bgr" else 1]})
    assert_close(run_onnxruntime(model, samples[0]), found, 33)


@pytest.mark.parametrize("layout", ["nv12", "nv12-planes:video", "bgr:nchw"])
def test_run_and_verify_take_photographs(layout, tmp_path):
    (tmp_path / "photos").mkdir()
    for seed in range(4):
        # Smooth, so that nv12 loses little.
        Image.fromarray(random_bytes(2, 2, 3, seed=seed)).resize((32, 32), Image.BILINEAR).save(
            f"photos/{seed}.png"
        )
    model = small_model((1, 3, 32, 32))
    onnx.save(model, "model.onnx")
    succeed(
        "compile", "model.onnx", "--calib", "photos", "--input-format", layout, "--mean", "120", "--std", "60"
    )
    assert layout in succeed("info", "model.itg").stdout
    succeed("run", "model.itg", "photos/0.png", "-o", "out")
    image = np.float32(Image.open("photos/0.png")).transpose(2, 0, 1)[None]
    found = {name: np.load(f"out/{name}.npy") for name in ("boxes", "scores")}
    assert_close(run_onnxruntime(model, {"image": (image - 120) / 60}), found, 25)
    assert (
        float(
            row_of(
                succeed("verify", "model.itg", "--against", "model.onnx", "--data", "photos").stdout, "boxes"
            )[0]
        )
        > 30
    )


@pytest.mark.parametrize(
    ("shape", "options", "words"),
    [
        ((1, 3, 7, 8), {"input_format": "nv12"}, ["'x'", "even height"]),
        ((1, 1, 8, 8), {"input_format": "nv12"}, ["3 channels", "gray"]),
        ((8, 8), {"input_format": "gray"}, ["NCHW or NHWC"]),
        (SHAPE, {"input_format": "rgb:video"}, ["video range"]),
        (SHAPE, {"input_format": "nv21"}, ["'nv21'", "nv12-planes"]),
        (SHAPE, {"input_format": {"y": "rgb"}}, ["no input 'y'", "'x'"]),
        ((2, 3), {"input_batch": 4}, ["first dimension of 1", "2x3"]),
        (SHAPE, {"input_batch": 0}, ["1 to 128"]),
        (SHAPE, {"output_node": "Identiy_0"}, ["'Identiy_0'", "'Identity_0'"]),
        (SHAPE, {"remove_node_type": "Conv"}, ["'Conv'", "Dequantize"]),
    ],
)
def test_an_interface_that_does_not_fit_is_refused(shape, options, words):
    with raises_naming(*words):
        intaglio.compile(identity_model(shape), precision="float", std=1, **options)


def test_a_batch_gives_each_sample_the_bytes_it_would_get_alone():
    model = two_input_model()
    samples = samples_for(model, 3)
    alone = intaglio.compile(model, samples)
    wanted = {"y": np.concatenate([alone.run(sample)["y"] for sample in samples])}
    inputs = {"left": np.concatenate([sample["left"] for sample in samples])}
    inputs |= {f"right_{index}": sample["right"] for index, sample in enumerate(samples)}
    assert_same_bytes(
        wanted,
        run_everywhere(intaglio.compile(model, samples, input_batch=3, separate_batch="right"), inputs),
    )


def test_a_models_own_batch_can_be_separated_into_cameras():
    compilation = intaglio.compile(
        identity_model((2, *SHAPE[1:])),
        precision="float",
        separate_batch="*",
        input_format="nv12-planes",
        std=1,
    )
    assert [spec["name"] for spec in compilation.info()["inputs"]] == ["x_0_y", "x_0_uv", "x_1_y", "x_1_uv"]
    inputs = {spec["name"]: np.full(spec["shape"], 128, np.uint8) for spec in compilation.info()["inputs"]}
    inputs["x_1_y"][:] = 200
    np.testing.assert_array_equal(compilation.run(inputs)["y"][:, 0, 0, 0], [128, 200])


def test_output_nodes_replace_the_outputs_and_what_follows_them_need_not_be_supported():
    b = Builder()
    features = b.op("Relu", b.conv(b.input("x", SHAPE), 4), name="features")
    wanted = run_onnxruntime(b.model(features_out0=features), {"x": noise(*SHAPE)})
    model = b.model(y=b.op("Mystery", features, domain="custom"))
    assert_close(
        wanted, intaglio.compile(model, precision="float", output_node="features").run({"x": noise(*SHAPE)})
    )


def edged_model():
    b = Builder()
    x = b.op("Transpose", b.op("Cast", b.input("x", [1, 6, 6, 4], np.int32), to=1), perm=[0, 3, 1, 2])
    rows = b.op("Reshape", b.op("Transpose", b.conv(x, 5), perm=[0, 2, 3, 1]), [36, 5])
    return b.model(y=b.op("Softmax", rows))


@pytest.mark.parametrize(
    ("types", "input_shape", "output_shape"),
    [
        (["Reshape", "Softmax", "Transpose"], [1, 6, 6, 4], [36, 5]),
        (["Softmax", "Reshape"], [1, 6, 6, 4], [1, 6, 6, 5]),
        (["Cast", "Softmax", "Reshape", "Transpose"], [1, 4, 6, 6], [1, 5, 6, 6]),
    ],
)
def test_removed_nodes_go_in_order_and_the_caller_can_do_them(types, input_shape, output_shape):
    x = np.random.default_rng(0).integers(-3, 4, (1, 6, 6, 4), np.int32)
    given = np.float32(x).transpose(0, 3, 1, 2) if "Cast" in types else x
    compilation = intaglio.compile(edged_model(), precision="float", remove_node_type=types)
    assert compilation.info()["inputs"][0]["shape"] == input_shape
    logits = compilation.run({"x": given})["y"]
    assert list(logits.shape) == output_shape
    shares = np.exp(logits.transpose(0, 2, 3, 1) if "Cast" in types else logits).reshape(36, 5)
    assert_close(run_onnxruntime(edged_model(), {"x": x}), {"y": shares / shares.sum(1, keepdims=True)})


@pytest.mark.parametrize("options", [{}, {"march": "nash-e"}, {"precision": "int16"}], ids=str)
def test_without_quantize_and_dequantize_the_caller_has_codes_and_their_steps(options):
    samples = samples_for(small_model(), 4)
    compilation = intaglio.compile(
        small_model(), samples, remove_node_type=["Quantize", "Dequantize"], **options
    )
    (image,), outputs = compilation.info()["inputs"], compilation.info()["outputs"]
    assert image["dtype"] == options.get("precision", "int8")
    codes = (np.rint(samples[0]["image"] / image["step"]) + image["zero_point"]).astype(image["dtype"])
    found = run_everywhere(compilation, {"image": codes})
    assert {array.dtype.name for array in found.values()} == {"int32"}
    values = {spec["name"]: np.float32(found[spec["name"]] * spec["step"]) for spec in outputs}
    assert_close(run_onnxruntime(small_model(), samples[0]), values, 30)


def test_a_file_from_generated_samples_says_that_it_is_for_timing_only(caplog):
    onnx.save(small_model(("batch", 3, 8, 8)), "model.onnx")
    assert "timing only" in succeed("compile", "model.onnx", "--fast-perf").stderr
    assert "timing only" in succeed("info", "model.itg").stdout
    np.save("image.npy", noise(1, 3, 8, 8))
    refuse("run", "model.itg", "image.npy", naming=["timing only"])
    assert list(intaglio.load("model.itg").info()["multiply_adds"]) == ["int8"]
    assert "timing only" in caplog.text
    outputs = intaglio.load("model.itg").run({"image": noise(1, 3, 8, 8)})
    assert all(np.isnan(output).all() for output in outputs.values())
