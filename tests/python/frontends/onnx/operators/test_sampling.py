import intaglio
import numpy as np
import pytest
from checks import check_float, check_layer, check_op, raises_naming, run_everywhere
from models import Builder, noise


def run_float(model, **inputs):
    return run_everywhere(intaglio.compile(model, precision="float"), inputs)["y"]


def grid_sample(shape, grid_shape, opset=20, **attributes):
    b = Builder(opset)
    return b.model(y=b.op("GridSample", b.input("x", shape), b.input("grid", grid_shape), **attributes))


@pytest.mark.parametrize("align_corners", [0, 1])
@pytest.mark.parametrize("padding_mode", ["zeros", "border", "reflection"])
@pytest.mark.parametrize(
    ("opset", "mode", "space"),
    [
        (16, "bilinear", [5, 6]),
        (16, "bicubic", [5, 6]),
        (20, "nearest", [5, 6]),
        (20, "linear", [3, 4, 5]),
        (20, "nearest", [3, 4, 5]),
    ],
    ids=str,
)
def test_grid_sample(opset, mode, space, padding_mode, align_corners):
    attributes = {"mode": mode, "padding_mode": padding_mode, "align_corners": align_corners}
    check_float(grid_sample([2, 19, *space], [2, *space[::-1], len(space)], opset, **attributes))


def test_grid_sample_under_its_older_domain():
    check_float(grid_sample([1, 3, 4, 5], [1, 6, 2, 2], opset=13, domain="com.microsoft", mode="bilinear"))


@pytest.mark.parametrize("mode", ["linear", "nearest", "cubic"])
@pytest.mark.parametrize(("padding_mode", "far"), [("zeros", 0), ("border", 1), ("reflection", 1)])
def test_wild_coordinates_stay_in_the_image(mode, padding_mode, far):
    grid = np.zeros([1, 1, 6, 2], np.float32)
    grid[..., 0] = [np.nan, np.inf, -np.inf, 3e38, -3e38, 1e10]
    model = grid_sample([1, 1, 3, 3], grid.shape, mode=mode, padding_mode=padding_mode)
    y = run_float(model, x=np.ones([1, 1, 3, 3], np.float32), grid=grid)
    np.testing.assert_allclose(y.ravel(), [0, 0, 0, far, far, far], atol=1e-6)


def test_a_spatial_transformer_between_layers():
    def layer(b, x):
        theta = b.op("Reshape", b.conv(b.op("GlobalAveragePool", x), 6), [2, 2, 3])
        theta = b.op("Add", b.op("Mul", theta, 0.2), np.eye(2, 3, dtype=np.float32))
        return b.op("GridSample", x, b.op("AffineGrid", theta, [2, 8, 5, 7]))

    check_layer(layer, [2, 8, 6, 6], opset=20)


def test_grid_sample_of_integers_is_refused():
    b = Builder(20)
    y = b.op("GridSample", b.input("x", [1, 1, 3, 3], np.int32), b.input("grid", [1, 2, 2, 2]))
    with raises_naming("GridSample", "Cast"):
        intaglio.compile(b.model(y=y), precision="float")


REGIONS = np.float32([[1, 2, 13, 9], [-9, -5, 6, 30], [4, 4, 4.5, 4.2], [40, 40, 50, 50], [-90, -70, 95, 80]])


@pytest.mark.parametrize("sampling_ratio", [0, 2])
@pytest.mark.parametrize("mode", ["avg", "max"])
@pytest.mark.parametrize(
    ("opset", "attributes"),
    [(10, {}), (16, {}), (16, {"coordinate_transformation_mode": "output_half_pixel"})],
    ids=str,
)
def test_roi_align(opset, attributes, mode, sampling_ratio):
    bins = {"output_height": 3, "output_width": 2, "spatial_scale": 0.5, "sampling_ratio": sampling_ratio}
    images = [0, 1, 1, 0, 1]
    check_layer(
        lambda b, x: b.op("RoiAlign", x, REGIONS, images, mode=mode, **bins, **attributes),
        [2, 5, 7, 8],
        opset,
    )


@pytest.mark.parametrize("scale", [0.5, 1.0])
def test_max_roi_pool(scale):
    regions = [[0, 0, 0, 7, 6], [1, 1.5, 2.4, 13, 5], [1, -4, -3, 2, 3], [0, 30, 30, 40, 40], [0, 5, 5, 3, 3]]
    check_op("MaxRoiPool", [2, 5, 7, 8], np.float32(regions), pooled_shape=[3, 2], spatial_scale=scale)


def test_wild_regions_take_no_longer_than_the_image():
    regions = np.float32([[0, 0, np.nan, 2], [0, 0, np.inf, 2], [-1e9, -1e9, 1e9, 1e9], [0, 0, 1e30, 1e30]])
    b = Builder()
    model = b.model(y=b.op("RoiAlign", b.input("x", [1, 2, 4, 4]), b.input("regions", [4, 4]), [0] * 4))
    np.testing.assert_allclose(run_float(model, x=noise(1, 2, 4, 4), regions=regions), 0, atol=1e-12)


def test_a_sampling_ratio_that_would_take_hours_is_refused():
    b = Builder(16)
    y = b.op("RoiAlign", b.input("x", [2, 5, 7, 8]), REGIONS, [0, 1, 1, 0, 1], sampling_ratio=65536)
    with raises_naming("sampling_ratio of 65536", "limit of 1024"):
        intaglio.compile(b.model(y=y), precision="float")
