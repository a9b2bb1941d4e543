"""Products of two computed tensors, rounded at fixed scales for other engines."""

import intaglio
import numpy as np
import onnx
import pytest
from checks import decibels, file_bytes, run_onnxruntime
from models import Builder, samples_for


def two_products():
    b = Builder()
    x = b.input("x", [2, 20, 16])
    queries, keys, values = (b.linear(x, 8) for _ in range(3))
    scores = b.op("MatMul", queries, b.op("Transpose", keys, perm=[0, 2, 1]), name="scores")
    shares = b.op("Softmax", b.op("Mul", scores, np.float32(0.3)), axis=-1)
    return b.model(y=b.op("MatMul", shares, values, name="mix"))


def compiled(model, **options):
    defaults = {"round_products": True, "effort": "none"}
    return intaglio.compile(model, samples_for(model, 30), **{**defaults, **options})


def precisions(compilation):
    return [layer["precision"] for layer in compilation.report()["layers"][-2:]]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, ["int8", "int8"]),
        ({"precision": "int8"}, ["int8", "int8"]),
        ({"target_db": 55}, ["int16", "int16"]),
        ({"set_precision": {"mix": "int16"}}, ["int8", "int16"]),
        ({"set_precision": {"mix": "float"}}, ["int8", "float"]),
        (
            {"set_precision": {"*": "int8"}, "round_products": False, "activation_scales": "per-tensor"},
            ["float", "float"],
        ),
    ],
)
def test_the_search_and_overrides_choose_their_precision(options, expected):
    assert precisions(compiled(two_products(), **options)) == expected


def test_the_qdq_export_dequantizes_both_operands(tmp_path):
    model = two_products()
    compilation = compiled(model, export={"qdq": tmp_path / "qdq.onnx"})
    exported = onnx.load(tmp_path / "qdq.onnx")
    producers = {node.output[0]: node.op_type for node in exported.graph.node}
    products = [node for node in exported.graph.node if node.op_type == "MatMul"]
    assert [[producers[name] for name in node.input] for node in products[-2:]] == [
        ["DequantizeLinear"] * 2
    ] * 2
    (inputs,) = samples_for(model, 1, seed=9)
    found, ours = run_onnxruntime(exported, inputs)["y"], compilation.run(inputs)["y"]
    assert decibels(ours, found) > decibels(run_onnxruntime(model, inputs)["y"], found) + 6 > 30


def test_a_plan_brings_the_setting_and_gives_the_same_file(tmp_path):
    model, plan = two_products(), tmp_path / "plan.yaml"
    first = compiled(model, save_plan=plan)
    assert file_bytes(compiled(model, plan=plan, round_products=False)) == file_bytes(first)


def test_statistics_without_their_operands_are_refused_with_the_cause(tmp_path):
    compiled(two_products(), round_products=False, save_statistics=tmp_path / "seen")
    with pytest.raises(intaglio.Error, match="--round-products"):
        compiled(two_products(), statistics=tmp_path / "seen")


def test_a_product_that_computes_coordinates_stays_in_float():
    b = Builder()
    grid = b.op("MatMul", b.input("points", [1, 6, 6, 3]), b.input("camera", [3, 2]), name="project")
    model = b.model(y=b.conv(b.op("GridSample", b.conv(b.input("x", [1, 3, 8, 8]), 4), grid), 4))
    layers = compiled(model, precision="int8").report()["layers"]
    assert [layer["name"] for layer in layers if layer["precision"] == "float"] == ["project"]


def test_scales_for_each_channel_are_refused():
    with pytest.raises(intaglio.Error, match="--round-products gives each tensor one scale"):
        compiled(two_products(), activation_scales="per-channel")


def test_a_plan_cannot_combine_them_with_scales_for_each_channel(tmp_path):
    plan, saved = tmp_path / "plan.yaml", tmp_path / "saved.yaml"
    plan.write_text("version: 1\nround_products: true\n")
    compiled(two_products(), plan=plan, round_products=False, save_plan=saved)
    assert "activation_scales: per-tensor" in saved.read_text()
    plan.write_text("version: 1\nactivation_scales: per-channel\n")
    with pytest.raises(intaglio.Error, match="--round-products gives each tensor one scale, but the plan"):
        compiled(two_products(), plan=plan)
