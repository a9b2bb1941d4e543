"""Whichever axis of its input varies, an operator is right or refuses by name."""

import itertools

import intaglio
import numpy as np
import pytest
from checks import assert_close, raises_naming, run_everywhere, run_onnxruntime
from models import Builder, noise

SHAPE = (4, 4, 6, 6)


def node(op_type, *constants, **attributes):
    return lambda b, x: b.op(op_type, x, *constants, name="culprit", **attributes)


def as_indices(b, x):
    return b.op("Cast", b.op("Greater", x, 0.0), to=7)


LAYERS = {
    "ArgMax": node("ArgMax", axis=2, select_last_index=1),
    "AveragePool": node("AveragePool", kernel_shape=[2, 2], pads=[1, 1, 0, 0]),
    "CenterCropPad": node("CenterCropPad", [3, 8], axes=[2, 3]),
    "Compress": node("Compress", [True, False, True]),
    "Conv": node("Conv", noise(3, 4, 3, 3), pads=[1] * 4),
    "pointwise Conv": node("Conv", noise(3, 4, 1, 1)),
    "ConvTranspose": node("ConvTranspose", noise(4, 3, 2, 2), strides=[2, 2]),
    "CumSum": node("CumSum", 2, reverse=1),
    "DepthToSpace": node("DepthToSpace", blocksize=2, mode="CRD"),
    "EyeLike": lambda b, x: node("EyeLike")(b, b.op("Flatten", x, axis=2)),
    "Flatten": node("Flatten", axis=2),
    "GlobalAveragePool": node("GlobalAveragePool"),
    "GlobalMaxPool": node("GlobalMaxPool"),
    "GridSample": lambda b, x: node("GridSample", b.op("Expand", noise(3, 3, 2), grid_shape(b, x)))(b, x),
    "GroupNormalization": node("GroupNormalization", *noise(2, 4), num_groups=2),
    "Hardmax": node("Hardmax", axis=2),
    "InstanceNormalization": node("InstanceNormalization", *noise(2, 4)),
    "LayerNormalization": node("LayerNormalization", noise(1), axis=1),
    "LpNormalization": node("LpNormalization", axis=2),
    "LRN": node("LRN", size=3),
    "MaxPool": lambda b, x: node("MaxPool", kernel_shape=[2, 2], outputs=2)(b, x)[1],
    "MeanVarianceNormalization": node("MeanVarianceNormalization"),
    "NonZero": lambda b, x: node("NonZero")(b, as_indices(b, x)),
    "OneHot": lambda b, x: node("OneHot", 3, [0.0, 1.0], axis=1)(b, as_indices(b, x)),
    "Pad": node("Pad", [0, 1, 1, 0, 1, 0, 0, 2]),
    "cropping Pad": node("Pad", [-1, 0, 0, -1, 0, -1, -1, 0]),
    "reflecting Pad": node("Pad", [0, 0, 1, 1, 0, 0, 1, 1], mode="reflect"),
    "ReduceL2": node("ReduceL2"),
    "ReduceProd": node("ReduceProd", [0, 3]),
    "Resize": node("Resize", "", [1.0, 1.0, 2.0, 1.0]),
    "Resize to sizes": node("Resize", "", "", [6, 6], axes=[2, 3], mode="linear"),
    "Resize to sizes from Shape": lambda b, x: node("Resize", "", "", doubled_shape(b, x))(b, x),
    "ReverseSequence": lambda b, x: node(
        "ReverseSequence", b.op("Expand", 2, b.op("Shape", x, start=1, end=2))
    )(b, x),
    "RMSNormalization": node("RMSNormalization", noise(1), axis=2),
    "RoiAlign": node("RoiAlign", [[0.0, 0.0, 4.0, 4.0]], [1], output_height=2, output_width=2),
    "SpaceToDepth": node("SpaceToDepth", blocksize=2),
    "Split": lambda b, x: node("Split", axis=2, num_outputs=2, outputs=2)(b, x)[1],
    "Tile": node("Tile", [2, 1, 3, 2]),
    "TopK": lambda b, x: node("TopK", [2], axis=2, largest=0, outputs=2)(b, x)[1],
    "Trilu": node("Trilu", 1),
    "Unique": lambda b, x: node("Unique")(b, b.op("Round", b.op("Abs", x))),
}


def grid_shape(b, x):
    return b.op("Concat", b.op("Shape", x, end=1), [3, 3, 2], axis=0)


def doubled_shape(b, x):
    return b.op("Concat", b.op("Shape", x, end=2), [12, 12], axis=0)


NEED_FIXED_AXES = {
    "CenterCropPad": [2, 3],
    "Conv": [1],
    "pointwise Conv": [1],
    "ConvTranspose": [1],
    "DepthToSpace": [1],
    "LRN": [1],
    "MaxPool": [1, 2, 3],
    "SpaceToDepth": [1],
    "Split": [2],
}
# Their weights fit only one number of channels.
NOT_VALID = [("GroupNormalization", 1), ("InstanceNormalization", 1)]
REFUSED = [(layer, axis) for layer, axes in NEED_FIXED_AXES.items() for axis in axes]
TAKEN = [case for case in itertools.product(LAYERS, range(4)) if case not in REFUSED + NOT_VALID]


def compile_layer(layer, axis):
    b = Builder(opset=23 if layer == "RMSNormalization" else 21)
    x = b.input("x", [*SHAPE[:axis], "n", *SHAPE[axis + 1 :]])
    model = b.model(y=LAYERS[layer](b, x))
    capacity = [*SHAPE[:axis], f"<={SHAPE[axis]}", *SHAPE[axis + 1 :]]
    return model, intaglio.compile(model, input_shapes={"x": capacity}, precision="float")


@pytest.mark.parametrize("layer, axis", TAKEN)
def test_follows_the_length(layer, axis):
    model, compilation = compile_layer(layer, axis)
    for length in (SHAPE[axis], SHAPE[axis] - 2):
        inputs = {"x": noise(*SHAPE).take(np.arange(length), axis)}
        assert_close(run_onnxruntime(model, inputs), run_everywhere(compilation, inputs))


@pytest.mark.parametrize("layer, axis", REFUSED)
def test_refuses_by_name(layer, axis):
    with raises_naming("'culprit'", "varies"):
        compile_layer(layer, axis)
