"""The samplers of mmcv and mmdeploy, against twins in PyTorch and torchvision."""

import intaglio
import numpy as np
import pytest
import torch
from checks import assert_close, raises_naming, run_everywhere
from models import Builder, noise
from torch.nn.functional import grid_sample
from torchvision.ops import deform_conv2d, roi_align


def check_plugin(wanted, op_type, *arrays, constants=(), domain="mmdeploy", **attributes):
    """`constants` are the indices of the arrays that the model holds."""
    b = Builder()
    inputs = {f"x{index}": array for index, array in enumerate(arrays) if index not in constants}
    operands = [
        array if index in constants else b.input(f"x{index}", array.shape, array.dtype)
        for index, array in enumerate(arrays)
    ]
    model = b.model(y=b.op(op_type, *operands, domain=domain, **attributes))
    assert_close(
        {"y": np.asarray(wanted)}, run_everywhere(intaglio.compile(model, precision="float"), inputs)
    )


@pytest.mark.parametrize("domain", ["mmcv", "mmdeploy"])
@pytest.mark.parametrize("number", range(3))
def test_grid_sampler(domain, number):
    x, grid = noise(2, 3, 5, 6), noise(2, 4, 3, 2, seed=1)
    mode, padding = ("bilinear", "nearest", "bicubic")[number], ("reflection", "border", "zeros")[number]
    wanted = grid_sample(torch.tensor(x), torch.tensor(grid), mode, padding, align_corners=number == 1)
    settings = {"interpolation_mode": number, "padding_mode": 2 - number, "align_corners": int(number == 1)}
    check_plugin(wanted, "grid_sampler", x, grid, domain=domain, **settings)


@pytest.mark.parametrize("is_modulated", [False, True])
def test_deformable_convolution(is_modulated):
    x, weights, biases = noise(2, 4, 7, 8), noise(6, 2, 3, 3, seed=1), noise(6, seed=2)
    offsets, mask = noise(2, 36, 4, 8, seed=3), noise(2, 18, 4, 8, seed=4)
    window = {"stride": [2, 1], "padding": [1, 2], "dilation": [1, 2]}
    extras = {"bias": torch.tensor(biases), "mask": torch.tensor(mask)} if is_modulated else {}
    wanted = deform_conv2d(*map(torch.tensor, (x, offsets, weights)), **window, **extras)
    settings = {"groups": 2, "deform_groups": 2, **window}
    if is_modulated:
        arrays = (x, offsets, mask, weights, biases)
        check_plugin(wanted, "MMCVModulatedDeformConv2d", *arrays, constants=(3, 4), **settings)
    else:
        check_plugin(wanted, "MMCVDeformConv2d", x, offsets, weights, constants=(2,), **settings)


REGIONS = np.float32(
    [[0, 2, 3, 9, 12], [1, 5, 1, 30, 27], [1, 0, 0, 7, 5], [0, 1, 2, 31, 20], [0, 4, 4, 20, 21]]
)
BINS = {"output_height": 3, "output_width": 2, "sampling_ratio": 2}


@pytest.mark.parametrize("aligned", [0, 1])
def test_roi_align(aligned):
    x = noise(2, 3, 8, 8)
    wanted = roi_align(torch.tensor(x), torch.tensor(REGIONS), (3, 2), 0.25, 2, bool(aligned))
    check_plugin(wanted, "MMCVRoiAlign", x, REGIONS, spatial_scale=0.25, aligned=aligned, mode="avg", **BINS)
    with raises_naming("MMCVRoiAlign", "maximum", "avg"):
        check_plugin(wanted, "MMCVRoiAlign", x, REGIONS, mode="max", **BINS)


def test_roi_align_on_the_level_that_suits_each_region():
    strides = [2.0, 4.0, 8.0]
    levels = [noise(2, 3, size, size, seed=size) for size in (16, 8, 4)]
    sizes = np.sqrt(np.prod(REGIONS[:, 3:] - REGIONS[:, 1:3], 1))
    chosen = np.floor(np.log2(sizes / 6 + 1e-6)).clip(0, 2).astype(int)
    assert set(chosen) == {0, 1, 2}
    wanted = [
        roi_align(
            torch.tensor(levels[level]), torch.tensor(region[None]), (3, 2), 1 / strides[level], 2, True
        )
        for region, level in zip(REGIONS, chosen, strict=True)
    ]
    settings = {"featmap_strides": strides, "finest_scale": 6, "pool_mode": 1, **BINS}
    check_plugin(torch.cat(wanted), "MMCVMultiLevelRoiAlign", REGIONS, *levels, **settings)


def test_multi_scale_deformable_attention():
    sizes, starts = np.int64([[4, 5], [2, 3]]), np.int64([0, 20])
    values, weights = noise(2, 26, 3, 4), noise(2, 7, 3, 2, 5, seed=1)
    places = 0.5 + 0.4 * noise(2, 7, 3, 2, 5, 2, seed=2)
    wanted = np.zeros((2, 7, 3, 4), np.float32)
    for head, level in np.ndindex(3, 2):
        image = values[:, starts[level] :][:, : sizes[level].prod(), head].reshape(2, *sizes[level], 4)
        grid = torch.tensor(2 * places[:, :, head, level] - 1)
        samples = grid_sample(torch.tensor(image).permute(0, 3, 1, 2), grid, align_corners=False)
        wanted[:, :, head] += np.einsum("bcqp,bqp->bqc", samples.numpy(), weights[:, :, head, level])
    arrays = (values, sizes, starts, places, weights)
    check_plugin(wanted.reshape(2, 7, 12), "MMCVMultiScaleDeformableAttention", *arrays, constants=(1, 2))


def test_bev_pooling_leaves_out_points_in_no_interval():
    depths, features = noise(2, 3, 2, 2), noise(2, 2, 2, 5, seed=1)
    of_depths, of_features = np.int32([3, 20, 7, 11, 0, 23, 5]), np.int32([1, 7, 3, 3, 0, 6, 2])
    cells, starts, lengths = np.int32([1, 1, 4, 5, 5, 5, 0]), np.int32([0, 2, 3]), np.int32([2, 1, 3])
    wanted = np.zeros((6, 5), np.float32)
    np.add.at(wanted, cells[:6], (depths.ravel()[of_depths, None] * features.reshape(8, 5)[of_features])[:6])
    arrays = (depths, features, of_depths, of_features, cells, starts, lengths)
    check_plugin(wanted.reshape(1, 2, 3, 5), "bev_pool_v2", *arrays, out_height=2, out_width=3)
