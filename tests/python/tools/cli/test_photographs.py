"""How a photograph becomes a model's input, seen through a model that gives its input back."""

import struct
from pathlib import Path

import intaglio
import numpy as np
import onnx
import pytest
from checks import file_bytes
from command import refuse, succeed
from models import identity_model, small_model
from PIL import ExifTags, Image, ImageOps

PIXELS = np.random.default_rng(0).integers(0, 256, (16, 16, 3), dtype=np.uint8)
IMAGE = Image.fromarray(PIXELS)


def channels_first(image):
    return np.moveaxis(np.asarray(image, np.float32), -1, 0)[None]


def as_input(photograph, shape=(1, 3, 16, 16), dtype=np.float32, **preprocessing):
    preprocessing.setdefault("std", 1)
    intaglio.compile(identity_model(shape, dtype), precision="float", output="model.itg", **preprocessing)
    photograph.save("photograph.png")
    succeed("run", "model.itg", "photograph.png", "-o", "out")
    return np.load("out/y.npy")


def assert_read_as_pillow_does(folder):
    intaglio.compile(identity_model((1, 3, 16, 16)), precision="float", std=1, output="model.itg")
    succeed("run", "model.itg", folder, "-o", "out")
    for path in Path(folder).iterdir():
        with Image.open(path) as image:
            wanted = channels_first(ImageOps.exif_transpose(image).convert("RGB"))
        # Builds of libjpeg differ a little in their rounding.
        is_lossy = path.suffix.lower() in {".jpg", ".jpeg", ".webp"}
        # Libraries widen five bits to eight in two ways.
        tolerance = 2 if is_lossy else 1 if path.stem in {"555", "565"} else 0
        np.testing.assert_allclose(
            np.load(f"out/{path.stem}/y.npy"), wanted, atol=tolerance, err_msg=path.name
        )


def test_every_exif_orientation_is_honoured():
    Path("photos").mkdir()
    for orientation in range(1, 9):
        exif = Image.Exif()
        exif[ExifTags.Base.Orientation] = orientation
        for extension in ("jpg", "png", "webp", "tif"):
            IMAGE.save(f"photos/{extension}{orientation}.{extension}", exif=exif)
    assert_read_as_pillow_does("photos")


def test_grey_alpha_palette_and_cmyk():
    Path("photos").mkdir()
    translucent = IMAGE.copy()
    translucent.putalpha(IMAGE.getchannel("G"))
    for mode in ("RGBA", "LA"):
        translucent.convert(mode).save(f"photos/{mode}.png")
    for mode in ("1", "L", "P"):
        IMAGE.convert(mode).save(f"photos/{mode}.png")
    IMAGE.convert("L").save("photos/grey.jpeg")
    IMAGE.convert("CMYK").save("photos/cmyk.jpg")
    IMAGE.save("photos/progressive.JPG", progressive=True)
    IMAGE.save("photos/misnamed.jpg", format="PNG")
    assert_read_as_pillow_does("photos")


def test_webp_tiff_and_netpbm():
    Path("photos").mkdir()
    translucent = IMAGE.copy()
    translucent.putalpha(IMAGE.getchannel("G"))
    for mode in ("1", "L", "P", "RGB", "RGBA"):
        translucent.convert(mode).save(f"photos/{mode}.tiff", compression="tiff_lzw")
    translucent.save("photos/alpha.webp", lossless=True, exact=True)
    IMAGE.save("photos/lossy.webp")
    IMAGE.save("photos/colour.ppm")
    IMAGE.convert("L").save("photos/grey.pgm")
    assert_read_as_pillow_does("photos")


@pytest.mark.parametrize("name", ["depth.pgm", "depth.tif"])
def test_sixteen_bits_of_grey_are_read_as_from_a_png(name):
    intaglio.compile(identity_model((1, 1, 16, 16)), precision="float", std=1, output="model.itg")
    depth = PIXELS[..., 0].astype(np.uint16) * 200 + PIXELS[..., 1]
    Image.fromarray(depth).save(name)
    succeed("run", "model.itg", name, "-o", "out")
    np.testing.assert_array_equal(np.load("out/y.npy")[0, 0], depth)


@pytest.mark.parametrize("name", ["cut.webp", "cut.tif", "cut.pgm", "cut.ppm"])
def test_a_short_file_is_refused(name):
    intaglio.compile(identity_model((1, 3, 16, 16)), precision="float", std=1, output="model.itg")
    (IMAGE.convert("L") if name == "cut.pgm" else IMAGE).save(name)
    Path(name).write_bytes(Path(name).read_bytes()[:-40])
    refuse("run", "model.itg", name, "-o", "out", naming=[name, "truncated"])


def bitmap(pixels, height, bits=24, masks=()):
    offset = 54 + 4 * len(masks)
    header = struct.pack("<IiiHHI20x", 40, 16, height, 1, bits, 3 if masks else 0)
    return struct.pack("<2sI4xI", b"BM", 0, offset) + header + np.uint32(masks).tobytes() + pixels.tobytes()


def test_bitmaps_of_every_depth():
    Path("photos").mkdir()
    for mode in ("1", "L", "P", "RGB", "RGBA"):
        IMAGE.convert(mode).save(f"photos/{mode}.bmp")
    words = PIXELS.astype("<u2")[..., 0] * 257
    Path("photos/top_down.bmp").write_bytes(bitmap(PIXELS, -16))
    Path("photos/555.bmp").write_bytes(bitmap(words, 16, 16))
    Path("photos/565.bmp").write_bytes(bitmap(words, 16, 16, [0xF800, 0x7E0, 0x1F]))
    assert_read_as_pillow_does("photos")


def test_a_bitmaps_rows_are_padded_and_a_short_one_is_refused():
    intaglio.compile(identity_model((1, 3, 16, 15)), precision="float", std=1, output="model.itg")
    IMAGE.crop((0, 0, 15, 16)).save("odd.bmp")
    succeed("run", "model.itg", "odd.bmp", "-o", "out")
    np.testing.assert_array_equal(np.load("out/y.npy"), channels_first(PIXELS[:, :15]))
    Path("odd.bmp").write_bytes(Path("odd.bmp").read_bytes()[:-9])
    refuse("run", "model.itg", "odd.bmp", "-o", "out", naming=["odd.bmp", "ends early"])


def test_mean_and_std_follow_the_models_order_of_channels():
    found = as_input(IMAGE, mean=(10, 20, 30), std=(2, 4, 8), color="bgr")
    np.testing.assert_array_equal(found, channels_first((PIXELS[..., ::-1] - [10, 20, 30]) / [2, 4, 8]))


def test_stretch_is_bilinear():
    wanted = channels_first(IMAGE.resize((40, 24), Image.Resampling.BILINEAR))
    np.testing.assert_allclose(as_input(IMAGE, (1, 3, 24, 40)), wanted, atol=1)


def test_letterbox_keeps_the_aspect_and_pads_with_grey():
    wanted = Image.new("RGB", (16, 16), (114, 114, 114))
    wanted.paste((200, 100, 50), (0, 0, 16, 4))
    found = as_input(Image.new("RGB", (400, 100), (200, 100, 50)), resize="letterbox")
    np.testing.assert_array_equal(found, channels_first(wanted))


def test_a_model_that_takes_bytes_with_channels_last():
    np.testing.assert_array_equal(as_input(IMAGE, (1, 16, 16, 3), np.uint8), PIXELS[None], strict=True)


def test_a_model_that_takes_grey():
    np.testing.assert_array_equal(as_input(IMAGE, (1, 1, 16, 16))[0, 0], IMAGE.convert("L"))


@pytest.mark.parametrize("size", [(1, 1), (333, 7)], ids=str)
def test_calibration_sees_photographs_as_run_does(size):
    model = small_model((1, 3, 16, 16))
    onnx.save(model, "small.onnx")
    photograph = IMAGE.resize(size)
    preprocessing = {"mean": 100, "std": 50, "color": "bgr", "resize": "letterbox"}
    arrays = [{"image": as_input(photograph, **preprocessing)}]
    Path("photos").mkdir()
    photograph.save("photos/a.png")
    succeed("compile", "small.onnx", "--calib", "photos", *(f"--{k}={v}" for k, v in preprocessing.items()))
    assert Path("small.itg").read_bytes() == file_bytes(intaglio.compile(model, arrays, **preprocessing))
