"""One file for every height and width within a bound."""

import itertools
import logging

import intaglio
import numpy as np
import pytest
from checks import (
    assert_close,
    assert_same_bytes,
    decibels,
    raises_naming,
    run_everywhere,
    run_onnxruntime,
    step_ops,
)
from command import succeed
from models import Builder, noise, save_samples
from PIL import Image

BOUND = {"x": (1, 3, "<=32", "<=48")}


def pyramid():
    """Its two levels fit together only where the sides are multiples of 4."""
    b = Builder()
    x = b.op("Pad", b.input("x", ["n", 3, "h", "w"]), [0, 0, 1, 1, 0, 0, 1, 1], mode="constant")
    fine = b.op("Relu", b.op("Conv", x, b.weights(8, 3, 3, 3), name="stem"))
    coarse = b.op("MaxPool", fine, kernel_shape=[4, 4], strides=[4, 4], name="pool")
    coarse = b.op("Resize", b.conv(coarse, 8, 3), "", [1.0, 1.0, 4.0, 4.0])
    y = b.op("Conv", b.op("Add", fine, coarse, name="merge"), b.weights(2, 8, 1, 1))
    return b.model(y=b.op("Reshape", y, [0, 2, -1]))


def frames(*sizes):
    return [{"x": noise(1, 3, *size, seed=seed)} for seed, size in enumerate(sizes)]


def check_sizes(model, shapes, **options):
    compilation = intaglio.compile(model, precision="float", **options)
    for shape in shapes:
        inputs = {"x": noise(*shape)}
        assert_close(run_onnxruntime(model, inputs), run_everywhere(compilation, inputs, (1,)))
    return compilation


def test_it_has_the_steps_of_a_static_build():
    samples = frames((32, 48), (16, 20))
    bounded = intaglio.compile(pyramid(), samples, input_shapes=BOUND, precision="int8")
    assert step_ops(bounded) == step_ops(intaglio.compile(pyramid(), samples[:1], precision="int8"))
    assert bounded.info()["inputs"][0]["multiples"] == [0, 0, 4, 4]
    assert bounded.info()["format_version"] == 2


@pytest.mark.parametrize("size", [(3, 4), (1, 4), (3, 1), (1, 1)])
def test_heads_keep_their_own_scales_on_a_map_of_one_row(size, tmp_path):
    b = Builder()
    x = b.input("x", [1, 3, "h", "w"])
    heads = b.op("Reshape", b.op("Conv", x, b.weights(16, 3, 1, 1)), [1, 2, 8, -1])
    shape = b.op("Concat", [1, 8], b.op("Slice", b.op("Shape", x), [2], [4]), axis=0)
    values = b.op("Reshape", b.op("Slice", heads, [4], [8], [2]), shape)
    model = b.model(y=b.op("Conv", values, b.weights(4, 8, 1, 1)))
    samples, plan = frames(*[size] * 6), tmp_path / "plan.yaml"
    bounded = intaglio.compile(model, samples, input_shapes=BOUND, precision="int8", save_plan=plan)
    static = intaglio.compile(model, samples, input_shapes={"x": (1, 3, *size)}, plan=plan)
    assert_same_bytes(static.run(samples[0]), bounded.run(samples[0]))


def test_a_size_that_repeats_is_not_taken_for_its_transpose():
    compilation = intaglio.compile(pyramid(), precision="float", input_shapes=BOUND)
    for inputs in frames((8, 20), (8, 20), (20, 8), (20, 8), (32, 48), (32, 48)):
        assert_same_bytes(compilation.run_reference(inputs), compilation.run(inputs))


def test_more_sizes_than_a_session_keeps_take_turns():
    sizes = [(1, 3, height, width) for height in (4, 12, 32) for width in (4, 8, 20, 48)]
    compilation = check_sizes(pyramid(), sizes, input_shapes=BOUND)
    wanted = [compilation.run_reference({"x": noise(*size)}) for size in sizes]
    for size, outputs in zip(sizes * 2, wanted * 2, strict=True):
        assert_same_bytes(outputs, compilation.run({"x": noise(*size)}))


@pytest.mark.parametrize(
    ("size", "words"),
    [
        ((18, 20), ["'x'", "1x3x18x20", "'merge'", "axis 2", "multiple of 4"]),
        ((8, 3), ["'x'", "'pool'", "length of 3", "at least 4"]),
        ((0, 4), ["'x'", "is 0"]),
        ((36, 4), ["'x'", "1x3x<=32x<=48"]),
    ],
)
def test_a_size_that_does_not_suit_is_refused_and_the_next_run_works(size, words):
    compilation = intaglio.compile(pyramid(), precision="float", input_shapes=BOUND)
    with raises_naming(*words):
        compilation.run(frames(size)[0])
    assert compilation.run(frames((8, 8))[0])["y"].shape == (1, 2, 64)


def test_samples_of_several_sizes_bound_the_input_by_themselves(caplog):
    samples = frames((16, 20), (32, 8), (8, 48))
    with caplog.at_level(logging.INFO, "intaglio"):
        compilation = intaglio.compile(pyramid(), samples)
    assert "1x3x<=32x<=48" in caplog.text
    (unseen,) = frames((28, 44))
    assert decibels(run_onnxruntime(pyramid(), unseen)["y"], compilation.run(unseen)["y"]) > 25


@pytest.mark.parametrize(
    ("bound", "resize", "shapes"),
    [
        ("1x3x<=32x<=48", "letterbox", [(1, 20 * 48), (1, 32 * 12)]),
        ("<=4x3x<=32x<=50", "stretch", [(1, 16 * 48), (1, 32 * 12)]),
        ("1x3x16x<=48", "stretch", [(1, 16 * 44), (1, 16 * 4)]),
    ],
)
def test_photographs_keep_their_ratio(bound, resize, shapes, tmp_path):
    (tmp_path / "photos").mkdir()
    for name, size in [("a.png", (34, 96)), ("b.png", (90, 30))]:
        Image.fromarray(np.random.default_rng(0).integers(0, 256, (*size, 3), np.uint8)).save(
            tmp_path / "photos" / name
        )
    options = {"input_shapes": {"x": bound}, "std": 255, "resize": resize, "output": tmp_path / "model.itg"}
    intaglio.compile(pyramid(), tmp_path / "photos", **options)
    succeed("run", tmp_path / "model.itg", tmp_path / "photos", "-o", tmp_path / "results")
    found = [np.load(file).shape[::2] for file in sorted((tmp_path / "results").rglob("*.npy"))]
    assert found == shapes


def test_verify_and_bench_take_such_a_file(tmp_path):
    save_samples(tmp_path / "samples", frames((16, 20), (32, 8), (8, 48)))
    (tmp_path / "model.onnx").write_bytes(pyramid().SerializeToString())
    shape = "x=1x3x<=34x<=48"
    succeed(
        "compile",
        tmp_path / "model.onnx",
        "--calib",
        tmp_path / "samples",
        "--input-shape",
        shape,
        "-o",
        tmp_path / "m.itg",
    )
    checked = succeed(
        "verify", tmp_path / "m.itg", "--against", tmp_path / "model.onnx", "--data", tmp_path / "samples"
    )
    assert "dB" in checked.stdout
    assert "median" in succeed("bench", tmp_path / "m.itg", "--seconds", "0.01").stdout


@pytest.mark.parametrize("march", [None, "bayes-e"])
@pytest.mark.parametrize("kept", ["plan", "statistics"])
def test_one_calibration_serves_another_size(kept, march, tmp_path):
    first = intaglio.compile(
        pyramid(),
        frames(*[(32, 48)] * 3),
        march=march,
        precision="int8",
        effort="none",
        **{f"save_{kept}": tmp_path / "kept"},
    )
    (small,) = frames((12, 16))
    other = intaglio.compile(
        pyramid(),
        [small] if kept == "plan" else None,
        input_shapes={"x": (1, 3, 12, 16)},
        march=march,
        precision="int8",
        effort="none",
        **{kept: tmp_path / "kept"},
    )
    ranges = [[tensor["covered"] for tensor in one.report()["tensors"]] for one in (first, other)]
    np.testing.assert_allclose(np.concatenate(ranges[0], axis=None), np.concatenate(ranges[1], axis=None))
    assert decibels(run_onnxruntime(pyramid(), small)["y"], other.run(small)["y"]) > 25


def test_statistics_of_other_weights_are_refused_at_another_size_too(tmp_path):
    intaglio.compile(pyramid(), frames((32, 48)), save_statistics=tmp_path / "kept")
    retrained = pyramid()
    weights = retrained.graph.initializer[1]
    weights.raw_data = bytes(4) + weights.raw_data[4:]
    with raises_naming("another model", "1x3x32x48", "1x3x8x8"):
        intaglio.compile(retrained, statistics=tmp_path / "kept", input_shapes={"x": (1, 3, 8, 8)})


def test_chips_and_exports_ask_for_a_fixed_size(tmp_path):
    for options in (
        {"march": "bayes-e"},
        {"export": {"qdq": tmp_path / "q.onnx"}, "activation_scales": "per-tensor"},
    ):
        with raises_naming("fixed height and width", "--plan"):
            intaglio.compile(pyramid(), frames((8, 8)), input_shapes=BOUND, **options)


COORDINATES = ["half_pixel", "pytorch_half_pixel", "asymmetric", "align_corners", "half_pixel_symmetric"]
ROUNDINGS = ["round_prefer_floor", "round_prefer_ceil", "floor", "ceil"]


@pytest.mark.parametrize("coordinates", COORDINATES)
@pytest.mark.parametrize(
    ("mode", "rounding"),
    [("linear", "floor"), ("cubic", "floor"), *itertools.product(["nearest"], ROUNDINGS)],
)
def test_resizing_gives_what_a_static_build_gives(coordinates, mode, rounding):
    b = Builder(19)
    x = b.conv(b.input("x", [1, 3, "h", "w"]), 3, 3)
    settings = {"mode": mode, "coordinate_transformation_mode": coordinates, "nearest_mode": rounding}
    odd = b.op("Add", b.op("Shape", x), [0, 0, 3, 1])
    model = b.model(
        doubled=b.op(
            "Resize", x, "", [1.0, 1.0, 2.0, 3.0 if coordinates == "align_corners" else 1.3], **settings
        ),
        sized=b.op("Resize", x, "", "", odd, **settings),
        fixed=b.op("Resize", x, "", "", [1, 3, 1, 6], exclude_outside=int(mode == "cubic"), **settings),
    )
    bounded = intaglio.compile(model, precision="float", input_shapes={"x": (1, 3, "<=9", "<=12")})
    for inputs in frames((9, 12), (6, 9), (1, 1)):
        static = intaglio.compile(model, precision="float", input_shapes={"x": inputs["x"].shape})
        if mode == "cubic":
            assert_close(static.run(inputs), run_everywhere(bounded, inputs, (1,)), 110)
        else:
            assert_same_bytes(static.run(inputs), run_everywhere(bounded, inputs, (1,)))


def test_windows_of_tokens_with_padding_that_follows_the_size():
    """As in Swin, which pads a map to whole windows, and crops it afterwards."""
    b = Builder()
    x = b.op("Transpose", b.conv(b.input("x", [1, 3, "h", "w"]), 6, 3), perm=[0, 2, 3, 1])
    sides = b.op("Shape", x, start=1, end=3)
    missing = b.op("Mod", b.op("Sub", [4, 4], b.op("Mod", sides, [4, 4])), [4, 4])
    padded = b.op("Pad", x, b.op("Concat", [0, 0, 0, 0, 0], missing, [0], axis=0))
    down, across = b.op("Split", b.op("Div", b.op("Add", sides, missing), [4, 4]), outputs=2)
    grid = b.op("Reshape", padded, b.op("Concat", [1], down, [4], across, [4, 6], axis=0))
    grid = b.op("Transpose", grid, perm=[0, 1, 3, 2, 4, 5])
    mixed = b.op("Softmax", b.op("Reshape", grid, [-1, 16, 6]), axis=1)
    back = b.op("Transpose", b.op("Reshape", mixed, b.op("Shape", grid)), perm=[0, 1, 3, 2, 4, 5])
    model = b.model(y=b.op("Slice", b.op("Reshape", back, b.op("Shape", padded)), [0, 0], sides, [1, 2]))
    shapes = [(1, 3, 14, 18), (1, 3, 8, 4), (1, 3, 5, 11), (1, 3, 1, 1)]
    assert "gather" not in step_ops(check_sizes(model, shapes, input_shapes={"x": (1, 3, "<=14", "<=18")}))


def test_space_to_depth_reflection_and_a_selection():
    b = Builder()
    x = b.op("Pad", b.input("x", [1, 2, "h", "w"]), [0, 0, 1, 1, 0, 0, 1, 1], mode="reflect")
    scores = b.op("Reshape", b.conv(b.op("SpaceToDepth", x, blocksize=2), 1, 3), [-1])
    places = b.op("NonZero", b.op("Greater", scores, 0.0))
    model = b.model(kept=b.op("Gather", scores, places), best=b.op("TopK", scores, [3], outputs=2)[0])
    check_sizes(model, [(1, 2, 10, 12), (1, 2, 2, 6)], input_shapes={"x": (1, 2, "<=11", "<=12")})


def test_a_window_along_a_length_from_the_data_names_the_users_axis():
    b = Builder()
    x = b.op("Compress", b.input("x", [1, 3, 4, 6]), b.input("keep", [6], bool), axis=3)
    with raises_naming("'late'", "axis 3", "comes with the data"):
        intaglio.compile(b.model(y=b.op("Conv", x, b.weights(2, 3, 3, 3), name="late")), precision="float")


SQUARE_BOUND = {"x": (1, 3, "<=8", "<=8")}
OBLONG = [(1, 3, 3, 5), (1, 3, 8, 2), (1, 3, 6, 7), (1, 3, 1, 4), (1, 3, 8, 8)]


def side(b, x, axis):
    return b.op("Shape", x, start=axis, end=axis + 1)


@pytest.mark.parametrize("target", [(1, 8, "w", -1), *itertools.permutations((8, "h", "w"))])
def test_axes_of_one_capacity_are_not_taken_for_each_other(target):
    b = Builder()
    x = b.input("x", [1, 3, "h", "w"])
    sizes = {"h": side(b, x, 2), "w": side(b, x, 3)}
    shape = b.op("Concat", *(sizes.get(size, [size]) for size in target), axis=0)
    y = b.op("Relu", b.op("Reshape", b.op("Conv", x, b.weights(8, 3, 3, 3), pads=[1] * 4), shape))
    check_sizes(b.model(y=y), OBLONG, input_shapes=SQUARE_BOUND)


def test_a_scan_by_rows_adds_to_one_by_columns():
    b = Builder()
    x = b.op("Conv", b.input("x", [1, 3, "h", "w"]), b.weights(8, 3, 3, 3), pads=[1] * 4)
    padded = b.op("Slice", b.op("Transpose", x, perm=[0, 2, 3, 1]), [1], [2**31], [2])
    scans = [b.op("Transpose", padded, perm=order) for order in ([0, 2, 1, 3], [0, 1, 2, 3])]
    other = b.op("Transpose", b.op("Slice", x, [1], [2**31], [3]), perm=[0, 3, 2, 1])
    by_columns, by_rows, again = (b.op("Reshape", scan, [1, -1, 8]) for scan in [*scans, other])
    model = b.model(y=b.op("Mul", b.op("Add", by_columns, by_rows), again))
    check_sizes(model, OBLONG, input_shapes={"x": (1, 3, "<=8", "<=9")})


@pytest.mark.parametrize("padding", ["SAME_UPPER", "SAME_LOWER"])
@pytest.mark.parametrize(("kernel", "stride"), [(3, 1), (2, 1), (3, 2), (5, 3)])
@pytest.mark.parametrize("op_type", ["Conv", "MaxPool", "AveragePool"])
def test_same_padding_of_a_length_that_follows_from_two(op_type, kernel, stride, padding):
    b = Builder()
    image = b.op("MaxPool", b.input("x", [1, 3, "h", "w"]), kernel_shape=[1, 1])
    weights = [b.weights(2, 3, kernel)] if op_type == "Conv" else []
    line = b.op("Reshape", image, [1, 3, -1])
    y = b.op(op_type, line, *weights, kernel_shape=[kernel], strides=[stride], auto_pad=padding)
    check_sizes(b.model(y=y), OBLONG, input_shapes=SQUARE_BOUND)


def test_anchors_that_follow_the_size_take_no_steps():
    b = Builder()
    x = b.conv(b.input("x", [1, 3, "h", "w"]), 2, 3)
    columns = b.op("Range", np.int64(0), b.op("Gather", b.op("Shape", x), np.int64(3)), np.int64(1))
    centres = b.op("Mul", b.op("Add", b.op("Cast", columns, to=1), 0.5), 8.0)
    model = b.model(y=b.op("Sub", centres, x))
    compilation = intaglio.compile(model, precision="float", input_shapes=BOUND)
    assert [op for op in step_ops(compilation) if op != "copy"] == ["conv"]
    for sample in frames((4, 48), (9, 1), (32, 17)):
        assert_close(compilation.run(sample), run_onnxruntime(model, sample))
