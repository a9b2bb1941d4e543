"""The export for the vendor's last step is the same function, in forms that its compiler takes.

For hb_mapper it is the quantized function, and tests/vendor runs that tool on it.
"""

import json
from pathlib import Path

import intaglio
import numpy as np
import onnx
import pytest
import yaml
from bounded_graphs import BoundedGraph
from checks import assert_close, by_name, layer_precisions, run_onnxruntime
from command import succeed
from exported import (
    assert_padded,
    check_vendor_export,
    load_checked,
    op_types,
    operators,
    run_chain,
    run_padded,
    without_vendor_pairs,
)
from intaglio.openexplorer import compile_config
from models import Builder, model_with_a_fragile_layer, noise, samples_for, small_model
from networks import NETWORKS, mobilenet
from onnx import numpy_helper

SHAPE = [1, 8, 6, 6]


@pytest.mark.parametrize(("march", "opset"), [("bernoulli2", 11), ("bayes-e", 11), ("nash-m", 17)])
@pytest.mark.parametrize("network", NETWORKS)
def test_networks_keep_their_function_and_their_config_passes(network, march, opset):
    exported = check_vendor_export(network(), march)
    assert exported.opset_import[0].version == opset
    assert "Its calibration data fits too: 2 samples" in succeed("check", "--config", "out/model.yaml").stdout


def test_a_deformable_convolution_becomes_a_grid_sample():
    b = Builder(19)
    x = b.input("x", SHAPE)
    y = b.op("DeformConv", x, b.weights(4, 8, 3, 3), b.conv(x, 18, 3), pads=[1] * 4)
    assert "GridSample" in op_types(check_vendor_export(b.model(y=y)))


@pytest.mark.parametrize("seed", range(60))
def test_varying_lengths_become_padding_and_counts(seed):
    graph = BoundedGraph(seed)
    model, shapes = graph.model(), graph.input_shapes
    inputs = check_vendor_export(model, samples=graph.samples(), input_shapes=shapes).graph.input
    if seed % 2:
        # Opset 11 lacks some of these operators, so for hb_mapper the graph is split.
        compilation = intaglio.compile(model, march="bayes", precision="float", input_shapes=shapes)
        compilation.export("split", "openexplorer", split=True)
        for part in json.loads(Path("split/model_parts.json").read_text())["parts"]:
            opset = load_checked(Path("split", part["onnx"])).opset_import[0].version
            assert opset == 11 or part["device"] == "cpu"
        for sample in graph.samples():
            found = run_padded(lambda feed: run_chain("split", feed), inputs, sample, shapes)
            assert_padded(run_onnxruntime(model, sample), found)


@pytest.mark.parametrize(
    ("op_type", "constants", "attributes"),
    [
        (
            "Resize",
            ["", [1.0, 1.0, 2.0, 2.0]],
            {"coordinate_transformation_mode": "asymmetric", "nearest_mode": "floor"},
        ),
        ("Resize", ["", "", [1, 8, 9, 15]], {"mode": "linear"}),
        (
            "Resize",
            ["", "", [1, 8, 11, 11]],
            {"mode": "linear", "coordinate_transformation_mode": "align_corners"},
        ),
        ("AveragePool", [], {"kernel_shape": [3, 3], "pads": [1] * 4}),
        ("AveragePool", [], {"kernel_shape": [2, 2], "strides": [2, 2]}),
        ("GlobalAveragePool", [], {}),
        ("DepthToSpace", [], {"blocksize": 2}),
        ("LeakyRelu", [], {"alpha": 0.2}),
    ],
)
def test_what_import_takes_apart_is_whole_again(op_type, constants, attributes):
    b = Builder()
    x = b.op(op_type, b.conv(b.input("x", SHAPE), 8), *constants, **attributes)
    model = b.model(y=b.conv(x, 4))
    assert op_types(check_vendor_export(model, "bayes-e", precision="float")) == ["Conv", op_type, "Conv"]
    assert op_types(check_vendor_export(model, "nash-m")) == ["Conv", op_type, "Conv"]
    # An average that leaves out its padding is a convolution and a product.
    assert len(operators(check_vendor_export(model, "bayes-e", precision="int8"))) == 3 + (
        "pads" in attributes
    )


@pytest.mark.parametrize(
    ("op_type", "attributes"),
    [
        ("Elu", {"alpha": 0.7}),
        ("HardSigmoid", {"alpha": 0.3, "beta": 0.4}),
        ("Selu", {}),
        ("Softplus", {}),
        ("Sinh", {}),
    ],
)
def test_an_activation_that_is_one_table_on_the_chip_is_one_node(op_type, attributes):
    b = Builder()
    model = b.model(y=b.conv(b.op(op_type, b.op("Tanh", b.conv(b.input("x", SHAPE), 8)), **attributes), 4))
    assert operators(check_vendor_export(model, "bayes-e")) == ["Conv", "Tanh", op_type, "Conv"]


def test_a_division_is_a_rounded_reciprocal_and_a_product():
    b = Builder()
    x = b.input("x", SHAPE)
    model = b.model(y=b.conv(b.op("Div", b.conv(x, 8), b.op("Add", b.op("Sigmoid", x), 0.5)), 4))
    written = op_types(check_vendor_export(model, "bayes-e"))
    assert "Div" not in written
    assert "HzQuantize" in written[written.index("Reciprocal") : written.index("Mul")]


def test_an_operator_of_a_newer_opset_is_refused_unless_it_goes_into_a_cpu_part():
    b = Builder(16)
    rows = b.linear(b.input("x", [6, 4]), 4)
    sums = b.op("ScatterND", np.zeros([3, 4], "f"), b.input("cells", [6, 1], np.int64), rows, reduction="add")
    model = b.model(y=b.linear(sums, 2))
    samples = [{"x": noise(6, 4, seed=seed), "cells": np.arange(6).reshape(6, 1) % 3} for seed in range(4)]
    compilation = intaglio.compile(model, samples, march="bayes-e")
    with pytest.raises(intaglio.Error, match=r"ScatterElements.*opset after 11.*--split"):
        compilation.export("whole", "openexplorer")
    assert not Path("whole").exists()
    compilation.export("split", "openexplorer", split=True)
    opsets = [load_checked(f"split/model_part{part}.onnx").opset_import[0].version for part in range(3)]
    assert opsets == [11, 17, 11]


def test_a_split_for_hb_mapper_leaves_a_recurrence_to_the_cpu():
    b = Builder()
    rows = b.linear(b.input("x", [5, 1, 4]), 4)
    states = b.op("LSTM", rows, b.weights(1, 12, 4), b.weights(1, 12, 3), hidden_size=3)
    model = b.model(y=b.linear(states, 2))
    intaglio.compile(model, samples_for(model, 4), march="bayes-e").export("out", "openexplorer", split=True)
    parts = json.loads(Path("out/model_parts.json").read_text())["parts"]
    assert [part["device"] for part in parts] == ["bpu", "cpu", "bpu"]
    assert "Sigmoid" in op_types(onnx.load("out/model_part1.onnx"))


def test_an_export_for_nash_lists_the_thresholds():
    model = small_model()
    compilation = intaglio.compile(
        model, samples_for(model, 4), march="nash-m", precision="int8", set_range={"image": (-3, 3)}
    )
    compilation.export("out", "openexplorer")
    thresholds = json.loads(Path("out/model_thresholds.json").read_text())
    assert thresholds["stem"] == {"input0": {"type": "int8", "threshold": pytest.approx(3, rel=0.01)}}


def test_a_transposed_convolution_stays_on_the_bpu():
    b = Builder()
    x = b.op("ConvTranspose", b.conv(b.input("x", SHAPE), 8), b.weights(8, 4, 2, 2), strides=[2, 2])
    check_vendor_export(b.model(y=b.conv(b.op("Relu", x), 4)), "bernoulli2")
    assert ", 0 on the CPU, 0 unknown" in succeed("check", "out/model.onnx", "--march", "bernoulli2").stdout


def scatter_model(indices=None, **attributes):
    b = Builder(18)
    data = b.conv(b.input("x", SHAPE), 8)
    updates = b.conv(b.input("updates", [1, 8, 6, 2]), 8)
    indices = (
        b.input("indices", [1, 8, 6, 2], np.int64) if indices is None else np.resize(indices, [1, 8, 6, 2])
    )
    return b.model(y=b.conv(b.op("ScatterElements", data, indices, updates, axis=-1, **attributes), 4))


def scatter_samples(model):
    indices = np.resize([-1, 2, 0, 3, 4, -5], [1, 8, 6, 2])
    return [sample | {"indices": indices} for sample in samples_for(model, 2)]


def test_axes_are_not_negative_and_indices_are_int32():
    model = scatter_model()
    exported = onnx.shape_inference.infer_shapes(check_vendor_export(model, samples=scatter_samples(model)))
    (scatter,) = (node for node in exported.graph.node if node.op_type == "ScatterElements")
    assert scatter.attribute[0].i == 3
    types = {value.name: value.type.tensor_type.elem_type for value in exported.graph.value_info}
    assert types[scatter.input[1]] == onnx.TensorProto.INT32


@pytest.mark.parametrize("reduction", ["none", "add", "mul", "max"])
@pytest.mark.parametrize("indices", [[2, 3], [-1, 0], [1, 1], [0, 5, 3, 2, 4, 1]], ids=str)
def test_a_scatter_with_constant_indices_is_replaced(indices, reduction):
    assert "ScatterElements" not in op_types(check_vendor_export(scatter_model(indices, reduction=reduction)))


def test_nested_concats_are_flattened():
    b = Builder()
    x = b.input("x", SHAPE)
    inner = b.op("Concat", b.op("Concat", b.conv(x, 2), b.conv(x, 3), axis=1), b.conv(x, 4), axis=-3)
    exported = check_vendor_export(b.model(y=b.conv(b.op("Concat", inner, x, axis=1), 4)))
    assert [len(node.input) for node in exported.graph.node if node.op_type == "Concat"] == [4]


def test_scale_has_moved_between_layers():
    b = Builder()
    gains = np.float32([1, 300] * 4)[:, None, None, None]
    x = b.op("Relu", b.op("Conv", b.input("x", SHAPE), b.weights(8, 8, 1, 1) * gains))
    exported = check_vendor_export(b.model(y=b.op("Conv", x, b.weights(8, 1, 3, 3) / gains, group=8)))
    weights = next(
        tensor for tensor in exported.graph.initializer if tensor.name == exported.graph.node[0].input[1]
    )
    sizes = np.linalg.norm(numpy_helper.to_array(weights).reshape(8, -1), axis=1)
    assert sizes.max() < 10 * sizes.min()  # It was 300 times.


@pytest.mark.parametrize("march", ["bayes-e", "nash-m"])
def test_the_config_carries_the_precisions_and_builds(march):
    model = model_with_a_fragile_layer()
    compilation = intaglio.compile(
        model,
        samples_for(model, 20),
        march=march,
        precision="int8",
        set_precision={"fragile": "int16", "head": "float"},
        # With descended biases one value of this sample is a tie, which the rebuild rounds the other way.
        effort="low",
        export={"openexplorer": "out/net.onnx"},
    )
    config = yaml.safe_load(Path("out/net.yaml").read_text())
    if march == "bayes-e":
        assert config["calibration_parameters"]["calibration_type"] == "load"
        nodes = onnx.load("out/net.onnx").graph.node
        (fragile,) = (node for node in nodes if node.name == "fragile")
        assert [node.op_type for node in nodes if node.output == fragile.input[:1]] == ["HzDequantize"]
    else:
        assert config["calibration_parameters"]["quant_config"] == {
            "node_config": {"fragile": {"input0": "int16"}}
        }
    assert config["calibration_parameters"]["run_on_cpu"] == "head"
    assert [layer_precisions(compilation)[name] for name in ("fragile", "head")] == ["int16", "float"]
    rebuilt, (sample,) = compile_config("out/net.yaml"), samples_for(model, 1)
    if march == "bayes-e":
        assert_close(compilation.run(sample), rebuilt.run(sample), least_decibels=50)
    else:
        assert [layer_precisions(rebuilt)[name] for name in ("fragile", "head")] == ["int16", "float"]


@pytest.mark.parametrize("march", ["bayes-e", "nash-m"])
def test_a_camera_goes_into_the_config_and_its_samples_follow_the_vendors_convention(march, caplog):
    pixels = np.random.default_rng(0).integers(0, 256, (20, 1, 3, 8, 8))
    samples = [{"image": np.float32((image - 120) / 60)} for image in pixels]
    camera = {"input_format": "nv12", "mean": 120, "std": 60, "color": "bgr"}
    intaglio.compile(small_model(), samples, march=march, export={"openexplorer": "out"}, **camera)
    rebuilt = compile_config("out/model.yaml")
    assert "twice" not in caplog.text
    assert rebuilt.info()["input_formats"]["image"].startswith("nv12")
    if march == "bayes-e":
        (first, *_) = sorted(Path("out/model_calibration/image").iterdir())
        assert np.fromfile(first, np.float32) == pytest.approx(pixels[0].ravel(), abs=1e-3)
    else:
        assert by_name(rebuilt.report()["tensors"])["image"]["seen"] == pytest.approx([-2, 2.25], abs=1e-4)


def test_a_second_export_leaves_no_samples_of_the_first():
    for count in (5, 2):
        check_vendor_export(small_model(), samples=samples_for(small_model(), count))
    assert len(list(Path("out/model_calibration/image").iterdir())) == 2


def detector():
    """Two layers with a scatter between them, then a filter and an NMS."""
    b = Builder()
    rows = b.op("Relu", b.linear(b.input("points", [30, 5]), 8))
    canvas = b.op(
        "ScatterND", np.zeros([36, 8], "f"), b.op("Unsqueeze", b.input("cells", [30], np.int64), [1]), rows
    )
    image = b.op("Reshape", b.op("Transpose", canvas), SHAPE)
    found = b.op("Transpose", b.op("Reshape", b.conv(b.op("Relu", b.conv(image, 8, 3)), 5), [5, 36]))
    scores = b.op("Sigmoid", b.op("Gather", found, 4, axis=1))
    kept = b.op("Squeeze", b.op("NonZero", b.op("Greater", scores, 0.5)), [0])
    boxes = b.op("Gather", b.op("Slice", found, [0], [4], [1]), kept)
    best = b.op("Reshape", b.op("Gather", scores, kept), [1, 1, -1])
    return b.model(
        boxes=boxes, chosen=b.op("NonMaxSuppression", b.op("Unsqueeze", boxes, [0]), best, [10], [0.1])
    )


@pytest.mark.parametrize("march", ["bayes-e", "nash-m"])
def test_a_splits_parts_together_equal_the_whole(march):
    samples = [
        {"points": noise(30, 5, seed=seed), "cells": np.random.default_rng(seed).permutation(36)[:30]}
        for seed in range(4)
    ]
    whole = without_vendor_pairs(check_vendor_export(detector(), march, samples))
    intaglio.compile(detector(), samples, march=march, export={"openexplorer": "split"}, split=True)
    parts = json.loads(Path("split/model_parts.json").read_text())["parts"]
    assert [part["device"] for part in parts] == ["bpu", "cpu", "bpu", "cpu"]
    for part in parts[::2]:
        assert "4 samples" in succeed("check", "--config", Path("split", part["config"])).stdout
        present = set(op_types(load_checked(Path("split", part["onnx"]))))
        assert not present & {
            "ScatterElements",
            "TopK",
            "NonMaxSuppression",
            "Cast",
        }
    for sample in samples:
        wanted = run_onnxruntime(whole, sample)
        assert 0 < wanted["chosen_count"] <= wanted["boxes_count"] < 36
        assert_close(wanted, run_chain("split", sample))


@pytest.mark.parametrize("seed", range(20))
def test_random_graphs_with_varying_lengths_split_too(seed):
    graph = BoundedGraph(seed)
    model = graph.model()
    compilation = intaglio.compile(model, graph.samples(), march="nash-m", input_shapes=graph.input_shapes)
    compilation.export("whole", "openexplorer")
    compilation.export("split", "openexplorer", split=True)
    inputs = onnx.load("whole/model.onnx").graph.input
    for sample in graph.samples():
        found = run_padded(lambda feed: run_chain("split", feed), inputs, sample, graph.input_shapes)
        assert_padded(run_onnxruntime(model, sample), found)


def test_a_model_with_nothing_to_cut_is_one_part():
    intaglio.compile(mobilenet(), march="bayes", precision="float").export("out", "openexplorer", split=True)
    assert [part["device"] for part in json.loads(Path("out/model_parts.json").read_text())["parts"]] == [
        "bpu"
    ]
