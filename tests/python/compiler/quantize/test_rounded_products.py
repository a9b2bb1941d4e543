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
    defaults = {"activation_scales": "per-tensor", "effort": "none"}
    return intaglio.compile(model, samples_for(model, 30), **{**defaults, **options})


def precisions(compilation):
    return [layer["precision"] for layer in compilation.report()["layers"][-2:]]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, ["float", "float"]),
        ({"set_precision": {"op:MatMul": "auto"}}, ["int8", "int8"]),
        ({"set_precision": {"op:MatMul": "auto"}, "target_db": 55}, ["int16", "int16"]),
        ({"set_precision": {"mix": "int16"}}, ["float", "int16"]),
        ({"set_precision": {"op:MatMul": "int8", "mix": "float"}}, ["int8", "float"]),
        ({"set_precision": {"op:MatMul": "int8"}, "activation_scales": "per-channel"}, ["float", "float"]),
    ],
)
def test_an_override_rounds_their_operands(options, expected):
    assert precisions(compiled(two_products(), **options)) == expected


def test_the_qdq_export_dequantizes_both_operands(tmp_path):
    model = two_products()
    compilation = compiled(model, set_precision={"op:MatMul": "int8"}, export={"qdq": tmp_path / "qdq.onnx"})
    exported = onnx.load(tmp_path / "qdq.onnx")
    producers = {node.output[0]: node.op_type for node in exported.graph.node}
    products = [node for node in exported.graph.node if node.op_type == "MatMul"]
    assert [[producers[name] for name in node.input] for node in products[-2:]] == [
        ["DequantizeLinear"] * 2
    ] * 2
    (inputs,) = samples_for(model, 1, seed=9)
    found, ours = run_onnxruntime(exported, inputs)["y"], compilation.run(inputs)["y"]
    assert decibels(ours, found) > decibels(run_onnxruntime(model, inputs)["y"], found) + 6 > 30


def test_a_plan_lists_them_and_gives_the_same_file(tmp_path):
    model, plan = two_products(), tmp_path / "plan.yaml"
    first = compiled(model, set_precision={"mix": "int8"}, save_plan=plan)
    assert file_bytes(compiled(model, plan=plan)) == file_bytes(first)
    saved, listed = plan.read_text(), "rounded_products:\n  - 'mix'\n"
    assert listed in saved
    plan.write_text(saved.replace(listed, "rounded_products: [mux]\n"))
    with pytest.raises(intaglio.Error, match=r"no product of two computed tensors named 'mux'.*'mix'"):
        compiled(model, plan=plan)
