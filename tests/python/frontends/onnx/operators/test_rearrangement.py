import numpy as np
import pytest
from checks import check_float, check_op
from models import Builder, noise


@pytest.mark.parametrize(("opset", "attributes"), [(9, {}), (13, {"mode": "CRD"})], ids=str)
@pytest.mark.parametrize("blocksize", [1, 2, 3])
def test_depth_to_space(blocksize, opset, attributes):
    check_op("DepthToSpace", [2, 5 * blocksize**2, 3, 4], opset=opset, blocksize=blocksize, **attributes)


def test_space_to_depth():
    check_op("SpaceToDepth", [2, 5, 6, 9], blocksize=3)


@pytest.mark.parametrize("repeats", [[1, 1, 1, 1], [2, 3, 1, 2], [1, 1, 4, 1]], ids=str)
def test_tile(repeats):
    check_op("Tile", [2, 5, 1, 3], repeats)


def test_center_crop_pad():
    check_op("CenterCropPad", [1, 4, 7, 4], [7, 4], opset=18, axes=[-1, 2])


@pytest.mark.parametrize("upper", [0, 1])
def test_trilu(upper):
    check_op("Trilu", [2, 6, 5], -1, upper=upper)


def test_reverse_sequence():
    check_op("ReverseSequence", [3, 5, 4], [5, 2, 1], batch_axis=0, time_axis=1)


@pytest.mark.parametrize("axis", [0, 1, -1])
def test_one_hot_ignores_indices_out_of_range(axis):
    b = Builder(11)
    model = b.model(y=b.op("OneHot", b.input("x", [2, 3], np.int64), 4, [-1.0, 2.0], axis=axis))
    check_float(model, {"x": np.int64([[0, 3, 4], [-1, -4, -5]])})


def test_eye_like():
    b = Builder()
    x = b.input("x", [3, 5])
    check_float(b.model(y=b.op("Add", x, b.op("EyeLike", x, k=1)), mask=b.op("EyeLike", x, k=-1, dtype=7)))


def with_indices(b, x):
    y, indices = b.op("MaxPool", x, outputs=2, kernel_shape=[2, 2], strides=[2, 2])
    return b.op("MaxUnpool", y, indices, kernel_shape=[2, 2], strides=[2, 2])


def as_sequences(b, x):
    steps = b.op("Transpose", b.op("Reshape", x, [0, 4, 16]), perm=[1, 0, 2])
    return b.op("LSTM", steps, noise(2, 12, 16), noise(2, 12, 3), hidden_size=3, direction="bidirectional")


ON_SELECTED_IMAGES = {
    "ConvTranspose": lambda b, x: b.op("ConvTranspose", x, noise(4, 3, 3, 3), strides=[2, 2], pads=[1] * 4),
    "computed weights": lambda b, x: b.op("Conv", x, b.op("Relu", "x"), pads=[1] * 4),
    "DepthToSpace": lambda b, x: b.op("DepthToSpace", x, blocksize=2, mode="CRD"),
    "SpaceToDepth": lambda b, x: b.op("SpaceToDepth", x, blocksize=2),
    "Tile": lambda b, x: b.op("Tile", x, [1, 2, 1, 3]),
    "Trilu": lambda b, x: b.op("Trilu", x),
    "GridSample": lambda b, x: b.op("GridSample", x, b.op("Slice", x, [0], [2], [3])),
    "MaxUnpool": with_indices,
    "LSTM": as_sequences,
}


@pytest.mark.parametrize("layer", ON_SELECTED_IMAGES.values(), ids=ON_SELECTED_IMAGES)
@pytest.mark.parametrize("keep", [[0, 1, 0, 1], [1, 1, 1, 1]], ids=str)
def test_a_bounded_batch_passes_through(layer, keep):
    b = Builder()
    x = b.op("Compress", b.input("x", [4, 4, 4, 4]), b.input("keep", [4], bool), axis=0)
    check_float(b.model(y=layer(b, x)), {"x": noise(4, 4, 4, 4), "keep": np.array(keep, bool)})
