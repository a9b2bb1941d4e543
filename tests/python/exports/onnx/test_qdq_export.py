"""Q/DQ ONNX means what the compilation does."""

from pathlib import Path

import intaglio
import numpy as np
import onnx
import onnxruntime
import pytest
from bounded_graphs import BoundedGraph
from checks import assert_close, assert_close_together, decibels, raises_naming, run_onnxruntime
from command import refuse, succeed
from exported import load_checked, op_types
from models import Builder, model_with_a_fragile_layer, noise, samples_for, save_samples, small_model
from networks import NETWORKS, residual
from onnx import numpy_helper

SETTINGS = [
    {"activation_scales": "per-tensor"},
    {"activation_scales": "per-tensor", "precision": "int16"},
    {"march": "bayes-e"},
]


def export(model, samples, **options):
    compilation = intaglio.compile(model, samples, **options)
    compilation.export("qdq.onnx", format="qdq")
    return compilation, load_checked("qdq.onnx")


@pytest.mark.parametrize("options", SETTINGS, ids=str)
@pytest.mark.parametrize("network", NETWORKS)
def test_it_has_the_compilations_own_roundings(network, options):
    model = network()
    samples = samples_for(model, 10)
    compilation, exported = export(model, samples, **options)
    margins = []
    for sample in samples[:3]:
        ours, theirs = compilation.run(sample), run_onnxruntime(exported, sample)
        assert list(theirs) == [output.name for output in model.graph.output]
        margins.append(
            min(
                decibels(ours[name], theirs[name]) - min(decibels(exact, ours[name]), 67)
                for name, exact in run_onnxruntime(model, sample).items()
            )
        )
    # Other roundings would be as far from ours as ours are from float. These differ only in rare ties, though
    # one early tie can spread through a whole sample.
    assert np.median(margins) > 3


def test_a_per_channel_compilation_gets_a_per_tensor_plan(caplog):
    model = model_with_a_fragile_layer()
    samples = samples_for(model, 20)
    _, exported = export(model, iter(samples))
    assert "plan of its own" in caplog.text
    constants = {tensor.name: numpy_helper.to_array(tensor) for tensor in exported.graph.initializer}
    roundings = [node for node in exported.graph.node if node.op_type == "QuantizeLinear"]
    assert all(constants[node.input[1]].size == 1 for node in roundings)
    assert {constants[node.input[2]].dtype.name for node in roundings} == {"uint8", "int16"}
    assert_close(run_onnxruntime(model, samples[0]), run_onnxruntime(exported, samples[0]), 21)


def test_for_a_bpu_every_layer_and_pool_reads_signed_codes_with_no_zero_point():
    _, exported = export(residual(), samples_for(residual(), 4), march="nash-p", precision="int8")
    constants = {tensor.name: numpy_helper.to_array(tensor) for tensor in exported.graph.initializer}
    producers = {node.output[0]: node for node in exported.graph.node}
    layers = [node for node in exported.graph.node if node.op_type.endswith(("Conv", "Gemm", "Pool"))]
    assert {node.op_type for node in layers} == {"Conv", "Gemm", "MaxPool", "GlobalAveragePool"}
    for source in (producers[name] for node in layers for name in node.input[:2]):
        assert source.op_type == "DequantizeLinear"
        assert constants[source.input[2]].dtype == np.int8
        assert not constants[source.input[2]].any()
    assert "Transpose" not in op_types(exported)


@pytest.mark.parametrize(("precision", "quiet"), [("int8", 1e-9), ("int16", 1e-3)])
def test_a_bias_far_above_its_weights_survives_onnx_runtimes_rewrites(precision, quiet):
    b = Builder()
    weights = b.weights(8, 8, 1, 1)
    weights[:4] *= quiet
    model = b.model(y=b.conv(b.op("Conv", b.input("x", [1, 8, 6, 6]), weights, np.ones(8, "f")), 8))
    samples = samples_for(model, 4)
    export(model, samples, activation_scales="per-tensor", precision=precision)
    options = onnxruntime.SessionOptions()
    # This level rounds the biases to int32, but brings in no kernel that saturates.
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
    session = onnxruntime.InferenceSession("qdq.onnx", options, ["CPUExecutionProvider"])
    assert_close(run_onnxruntime(model, samples[0]), {"y": session.run(None, samples[0])[0]}, 28)


def test_inputs_and_outputs_keep_their_names_order_and_types():
    b = Builder()
    second, first = b.input("z", [1, 4, 6, 6], np.float16), b.input("a", [1, 4, 6, 6])
    total = b.conv(b.op("Add", b.op("Cast", second, to=1), first), 4)
    model = b.model(last=total, best=b.op("ArgMax", total, axis=1), copy=b.op("Identity", first))
    samples = samples_for(model, 4)
    _, exported = export(model, samples)
    assert list(exported.graph.input) == list(model.graph.input)
    found = run_onnxruntime(exported, samples[0])
    assert [(name, array.dtype.name) for name, array in found.items()] == [
        ("last", "float32"),
        ("best", "int64"),
        ("copy", "float32"),
    ]


@pytest.mark.parametrize("options", [{"march": "nash-e"}, {"activation_scales": "per-tensor"}], ids=str)
def test_a_camera_input_is_exported_as_the_float_input(options):
    mean, std = np.float32([124, 116, 103.5]), np.float32([58, 40, 70])
    pixels = np.random.default_rng(0).integers(0, 256, (6, 1, 3, 8, 8))
    samples = [{"image": np.float32((image - mean[:, None, None]) / std[:, None, None])} for image in pixels]
    _, exported = export(small_model(), samples, input_format="nv12", mean=mean, std=std, **options)
    assert_close(run_onnxruntime(small_model(), samples[0]), run_onnxruntime(exported, samples[0]), 30)


def test_a_relu_stays_and_a_second_reader_still_sees_negatives():
    b = Builder()
    x = b.conv(b.input("x", [1, 8, 6, 6]), 8)
    identity = np.eye(8, dtype="f")[:, :, None, None]
    model = b.model(rectified=b.op("Conv", b.op("Relu", x), identity), plain=b.op("Conv", x, identity))
    samples = samples_for(model, 4)
    found = run_onnxruntime(export(model, samples, march="nash-m", rounding="nearest")[1], samples[0])
    assert found["rectified"].min() == pytest.approx(0, abs=1e-5)
    assert found["plain"].min() < -1


@pytest.mark.parametrize(("opset", "share"), [(11, 1 / 12), (13, 1 / 4)])
def test_a_softmax_keeps_the_meaning_of_its_opset(opset, share):
    b = Builder(opset)
    model = b.model(y=b.op("Softmax", b.linear(b.input("x", [2, 3, 4]), 4)))
    _, exported = export(model, samples_for(model, 2), rounding="nearest")
    np.testing.assert_allclose(
        run_onnxruntime(exported, {"x": np.zeros((2, 3, 4), "f")})["y"], share, rtol=1e-5
    )


@pytest.mark.parametrize("seed", range(30))
def test_lengths_still_vary(seed):
    graph = BoundedGraph(seed)
    samples = graph.samples()
    compilation, exported = export(
        graph.model(),
        samples,
        input_shapes=graph.input_shapes,
        activation_scales="per-tensor",
        precision="int16",
    )
    wanted = [compilation.run(sample) for sample in samples]
    assert_close_together(wanted, [run_onnxruntime(exported, sample) for sample in samples], 50)


def test_the_flag_writes_what_the_method_does():
    onnx.save(small_model(), "model.onnx")
    save_samples("calib", samples_for(small_model(), 4))
    export("model.onnx", "calib")
    command = ["compile", "model.onnx", "--calib", "calib", "--export"]
    assert "Wrote a=b.onnx" in succeed(*command, "qdq=a=b.onnx").stdout
    assert Path("a=b.onnx").read_bytes() == Path("qdq.onnx").read_bytes()
    refuse(*command, "qdq=model.onnx", naming=["would overwrite the model"])
    refuse(*command, "openexplorer=.", "--march", "bayes", naming=["would overwrite the model"])
    refuse(*command, "openexplorer=out", naming=["--march"])
    refuse(*command, "hbm=out", naming=["'hbm'", "qdq, openexplorer"])
    refuse(*command, "qdq=out.onnx", "--split", naming=["openexplorer"])


def test_a_model_without_scales_of_ours_has_none_to_export():
    with raises_naming("float model has no scales"):
        intaglio.compile(small_model(), precision="float").export("qdq.onnx")
    _, exported = export(small_model(), [{"image": noise(1, 3, 8, 8)}])
    with raises_naming("came with its scales"):
        intaglio.compile(exported).export("again.onnx")
