"""Samples that are weighted and summed become one step, however the model lays them out."""

import intaglio
import pytest
from checks import check_float, step_ops
from models import Builder


def sampled(b, batch, channels, points, level, **attributes):
    image = b.input(f"image{level}", [batch, channels, 7 - 2 * level, 9 - 4 * level])
    return b.op("GridSample", image, b.input(f"grid{level}", [batch, *points, 2]), **attributes)


def total(b, x, *axes):
    for axis in axes:
        x = b.op("ReduceSum", x, [axis], keepdims=0)
    return x


def sampling_steps(model):
    check_float(model)
    ops = step_ops(intaglio.compile(model, precision="float"))
    return [op for op in ops if op in ("sampled_sum", "grid_sample", "reduce", "concat")]


@pytest.mark.parametrize(
    "attributes",
    [{}, {"mode": "bicubic", "align_corners": 1}, {"mode": "nearest", "padding_mode": "border"}],
    ids=str,
)
def test_cameras_scales_and_points_with_groups_of_channels(attributes):
    b = Builder()
    batch, cameras, levels, queries, points, groups, width = 2, 3, 3, 5, 4, 2, 35
    parts = [
        sampled(b, batch * cameras, groups * width, (queries, points), i, **attributes) for i in range(3)
    ]
    x = b.op("Concat", *(b.op("Unsqueeze", part, [1]) for part in parts), axis=1)
    x = b.op("Reshape", x, [batch, cameras, levels, -1, queries, points])
    x = b.op("Transpose", x, perm=[0, 4, 1, 2, 5, 3])
    x = b.op("Reshape", x, [batch, queries, cameras, levels, points, groups, width])
    x = b.op("Mul", b.input("weights", [batch, queries, cameras, levels, points, groups, 1]), x)
    x = b.op("Reshape", total(b, x, 2, 2), [batch, queries, points, -1])
    assert sampling_steps(b.model(y=total(b, x, 2))) == ["sampled_sum"]


def deformable_attention(b, weights_shape=(6, 1, 5, 7)):
    x = b.op("Concat", sampled(b, 6, 8, (5, 4), 0), sampled(b, 6, 8, (5, 3), 1), axis=3)
    return x, b.op("Mul", x, b.input("weights", weights_shape))


@pytest.mark.parametrize("weights", [(6, 1, 5, 7), (1, 1, 1, 7), (6, 8, 5, 1)], ids=str)
def test_heads_in_the_batch_and_scales_with_other_numbers_of_points(weights):
    b = Builder()
    _, x = deformable_attention(b, weights)
    assert sampling_steps(b.model(y=b.op("Reshape", total(b, x, 3), [2, 24, 5]))) == ["sampled_sum"]


def test_points_before_queries_and_a_sum_of_several_axes():
    b = Builder()
    x = b.op("Mul", sampled(b, 4, 3, (6, 5), 0), b.input("weights", [4, 1, 6, 5]))
    assert sampling_steps(b.model(y=b.op("ReduceSum", x, [0, 2]))) == ["sampled_sum"]


def test_samples_that_something_else_reads_stay_apart():
    b = Builder()
    samples, x = deformable_attention(b)
    assert "sampled_sum" not in sampling_steps(b.model(y=total(b, x, 3), samples=samples))


@pytest.mark.parametrize("axes", [(1,), (2,), (3, 1)], ids=str)
def test_other_sums_stay_apart(axes):
    b = Builder()
    _, x = deformable_attention(b)
    assert "sampled_sum" not in sampling_steps(b.model(y=total(b, x, *axes)))
