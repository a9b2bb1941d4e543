import intaglio
import numpy as np
import pytest
from checks import check_op, run_everywhere
from models import Builder

SHAPE = [1, 5, 6, 7]
COORDINATES = ["half_pixel", "half_pixel_symmetric", "pytorch_half_pixel", "align_corners", "asymmetric"]


def check_resize(roi="", scales="", sizes="", opset=19, **attributes):
    check_op("Resize", SHAPE, roi, scales, sizes, opset=opset, **attributes)


@pytest.mark.parametrize("mode", ["nearest", "linear", "cubic"])
@pytest.mark.parametrize("coordinates", COORDINATES)
@pytest.mark.parametrize("size", [[12, 17], [4, 3], [1, 14]], ids=str)
def test_resize_to_sizes(mode, coordinates, size):
    check_resize(sizes=[1, 5, *size], mode=mode, coordinate_transformation_mode=coordinates)


@pytest.mark.parametrize("mode", ["nearest", "linear", "cubic"])
@pytest.mark.parametrize("coordinates", ["half_pixel", "half_pixel_symmetric", "asymmetric"])
def test_resize_by_fractional_scales(mode, coordinates):
    # No position falls on a tie, which ONNX Runtime and ONNX's reference break differently.
    check_resize(scales=[1, 1, 1.7, 0.65], mode=mode, coordinate_transformation_mode=coordinates)


@pytest.mark.parametrize("rounding", ["round_prefer_floor", "round_prefer_ceil", "floor", "ceil"])
@pytest.mark.parametrize("coordinates", ["half_pixel", "asymmetric", "tf_half_pixel_for_nn"])
def test_nearest_at_ties(rounding, coordinates):
    attributes = {"nearest_mode": rounding, "coordinate_transformation_mode": coordinates}
    check_resize(roi=[], scales=[1, 1, 0.5, 2], opset=11, **attributes)


@pytest.mark.parametrize(
    ("coordinates", "rounding", "sizes", "output", "wanted"),
    [
        ("half_pixel", "round_prefer_floor", (14, 19), 9, 6),
        ("half_pixel", "round_prefer_floor", (20, 26), 19, 14),
        ("pytorch_half_pixel", "round_prefer_ceil", (20, 6), 4, 15),
        ("asymmetric", "floor", (14, 8), 4, 7),
    ],
)
def test_nearest_to_sizes_takes_the_exact_ratio(coordinates, rounding, sizes, output, wanted):
    b = Builder()
    attributes = {"nearest_mode": rounding, "coordinate_transformation_mode": coordinates}
    model = b.model(y=b.op("Resize", b.input("x", sizes[:1]), "", "", sizes[1:], **attributes))
    found = intaglio.compile(model, precision="float").run({"x": np.arange(sizes[0], dtype=np.float32)})
    assert found["y"][output] == wanted


@pytest.mark.parametrize(
    "attributes",
    [
        {"mode": "cubic", "cubic_coeff_a": -0.5},
        {"mode": "cubic", "exclude_outside": 1},
        {"mode": "cubic", "antialias": 1},
        {"mode": "linear", "antialias": 1},
    ],
    ids=str,
)
def test_resize_filters(attributes):
    check_resize(sizes=[1, 5, 4, 3], **attributes)


@pytest.mark.parametrize(("scales", "sizes"), [("", [1, 5, 0, 7]), ([1, 1, 1e-30, 1.0], "")])
def test_antialiasing_down_to_nothing(scales, sizes):
    b = Builder(19)
    model = b.model(y=b.op("Resize", b.input("x", SHAPE), "", scales, sizes, mode="linear", antialias=1))
    found = run_everywhere(intaglio.compile(model, precision="float"), {"x": np.ones(SHAPE, np.float32)})
    assert found["y"].shape == (1, 5, 0, 7)


@pytest.mark.parametrize("policy", ["stretch", "not_larger", "not_smaller"])
def test_resize_of_listed_axes(policy):
    check_resize(sizes=[14, 9], axes=[3, 2], mode="linear", keep_aspect_ratio_policy=policy)


@pytest.mark.parametrize("mode", ["nearest", "linear"])
def test_crop_and_resize_beyond_the_edge(mode):
    crop = {"coordinate_transformation_mode": "tf_crop_and_resize", "extrapolation_value": 2.0}
    check_resize(roi=[0, 0, 0.22, -0.3, 1, 1, 1.3, 0.83], sizes=[1, 5, 8, 5], mode=mode, **crop)


def test_nearest_along_the_channels():
    check_resize(sizes=[1, 10, 6, 7])


def test_zero_length_roi_and_scales_are_absent():
    check_resize(roi=[], scales=[], sizes=[1, 5, 9, 9], opset=11, mode="linear")


@pytest.mark.parametrize("mode", ["nearest", "linear"])
@pytest.mark.parametrize("scales", [[2.0, 1.5], [0.6, 0.5], [2.0, 0.6]], ids=str)
def test_resize_at_opset_10(mode, scales):
    check_op("Resize", SHAPE, [1, 1, *scales], opset=10, mode=mode)


@pytest.mark.parametrize("mode", ["nearest", "linear"])
def test_upsample(mode):
    check_op("Upsample", SHAPE, [1, 1, 2, 1.5], opset=9, mode=mode)
    check_op("Upsample", SHAPE, scales=[1.0, 1.0, 3.0, 2.0], opset=7, mode=mode)


@pytest.mark.parametrize("dtype", [np.uint8, np.int8, np.int32])
def test_resize_of_integers_rounds_instead_of_truncating(dtype):
    b = Builder()
    model = b.model(y=b.op("Resize", b.input("x", [3], dtype), "", "", [6], mode="linear"))
    found = run_everywhere(intaglio.compile(model, precision="float"), {"x": np.array([2, 7, 4], dtype)})
    np.testing.assert_array_equal(found["y"], np.array([2, 3, 6, 6, 5, 4], dtype), strict=True)
