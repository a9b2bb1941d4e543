"""Attention in int8: its accuracy against ONNX Runtime's float, and the ways to choose it."""

import intaglio
import numpy as np
import onnx
import pytest
from checks import decibels, forced_isa, instruction_sets, run_onnxruntime, step_ops
from models import Builder, noise, samples_for

TOKENS = 70


def attention_model(channels=48, tokens=TOKENS, mask=None, offset=0):
    """`mask` is an operator and its constant, or None for an input. `offset` moves keys and values."""
    b = Builder()
    x = b.input("x", [2, tokens, 16])
    queries, keys, values = (b.linear(x, channels) for _ in range(3))
    keys, values = (b.op("Add", rows, offset * noise(channels, seed=3)) for rows in (keys, values))
    scores = b.op("MatMul", queries, b.op("Transpose", keys, perm=[0, 2, 1]), name="scores")
    scores = b.op("Mul", scores, np.float32(channels**-0.5))
    if mask:
        operator, constant = mask
        scores = b.op(operator, scores, b.input("mask", [tokens, tokens]) if constant is None else constant)
    shares = b.op("Softmax", scores, axis=-1)
    return b.model(y=b.op("MatMul", shares, values, name="mix"))


def attention_steps(compilation):
    return [step for step in step_ops(compilation) if "attention" in step]


def compiled(model, **options):
    return intaglio.compile(model, samples_for(model, 30), **{"effort": "none", **options})


@pytest.mark.parametrize("mask", [None, ("Add", noise(TOKENS, TOKENS))], ids=["plain", "with a bias"])
def test_it_is_int8_by_default_and_gives_the_same_bytes_everywhere(mask):
    model = attention_model(mask=mask)
    compilation = compiled(model)
    assert attention_steps(compilation) == ["quantized_attention"]
    assert {layer["precision"] for layer in compilation.report()["layers"]} == {"int8"}
    (inputs,) = samples_for(model, 1, seed=9)
    found = compilation.run(inputs)["y"]
    assert decibels(run_onnxruntime(model, inputs)["y"], found) > 28
    for name in instruction_sets():
        with forced_isa(name):
            np.testing.assert_array_equal(compiled(model).run(inputs)["y"], found)


def test_what_all_keys_and_values_have_in_common_costs_no_accuracy():
    model = attention_model(offset=200)
    (inputs,) = samples_for(model, 1, seed=9)
    wanted = run_onnxruntime(model, inputs)["y"]
    found = compiled(model, precision="int8").run(inputs)["y"]
    assert decibels(wanted - wanted.mean((0, 1)), found - wanted.mean((0, 1))) > 28


def bare_attention(keys, guard=False):
    b = Builder()
    scores = b.op("MatMul", b.input("q", [2, 64, 64]), b.input("k", [2, 64, keys]))
    shares = b.op("Softmax", b.op("Mul", scores, np.float32([0.5, 1]).reshape(2, 1, 1)), axis=-1)
    if guard:
        shares = b.op("Where", b.op("IsNaN", shares), 0.0, shares)
    model = b.model(y=b.op("MatMul", shares, b.input("v", [2, keys, 64])))
    compilation = compiled(model, precision="int8")
    assert attention_steps(compilation) == ["quantized_attention"]
    return model, compilation, samples_for(model, 1)[0]


@pytest.mark.parametrize("lead", [4, 6, 6.5, 7, 8])
def test_shares_under_half_a_code_keep_their_sum(lead):
    model, compilation, inputs = bare_attention(512)
    # One key leads, and half of the others have no share and opposite values.
    inputs["q"][:], inputs["k"][:] = 0, 0
    inputs["q"][..., 0] = 1
    inputs["k"][:, 0, 0], inputs["k"][:, 0, 256:] = lead, -20
    inputs["v"][:, 1:256] += 3
    inputs["v"][:, 256:] -= 3
    assert decibels(run_onnxruntime(model, inputs)["y"], compilation.run(inputs)["y"]) > 25


@pytest.mark.parametrize(("guard", "expected"), [(True, 0), (False, np.nan)])
def test_a_query_whose_softmax_is_nan(guard, expected):
    _, compilation, inputs = bare_attention(64, guard)
    inputs["q"][:, 3] = np.inf
    found = compilation.run(inputs)["y"]
    np.testing.assert_array_equal(found[:, 3], expected)
    assert np.isfinite(np.delete(found, 3, axis=1)).all()


@pytest.mark.parametrize("length", [0, 1, 37, TOKENS])
def test_a_bounded_number_of_tokens(length):
    model = attention_model(tokens="n")
    samples = [{"x": noise(2, TOKENS - seed, 16, seed=seed)} for seed in range(12)]
    compilation = intaglio.compile(
        model, samples, precision="int8", effort="none", input_shapes={"x": f"2x<={TOKENS}x16"}
    )
    assert attention_steps(compilation) == ["quantized_attention"]
    inputs = {"x": noise(2, length, 16, seed=50)}
    found = compilation.run(inputs)["y"]
    assert found.shape == (2, length, 48)
    if length:
        assert decibels(run_onnxruntime(model, inputs)["y"], found) > 28


@pytest.mark.parametrize(
    ("shape", "options"),
    [
        ({"channels": 40}, {}),
        ({"tokens": 63}, {}),
        ({"mask": ("Mul", noise(TOKENS, TOKENS))}, {}),
        ({"mask": ("Add", None)}, {}),
        ({"mask": ("Add", np.float32(-100 * np.tri(TOKENS, k=-1)))}, {}),
        ({}, {"precision": "int16"}),
        ({}, {"activation_scales": "per-tensor"}),
        ({}, {"target_db": 50}),
        ({}, {"set_precision": {"scores": "float"}}),
        ({}, {"set_precision": {"mix": "int16"}}),
    ],
)
def test_where_it_stays_in_float(shape, options):
    compilation = compiled(attention_model(**shape), **options)
    assert attention_steps(compilation) == ["attention"]
    assert [layer["precision"] for layer in compilation.report()["layers"][-2:]] == ["float", "float"]


def test_an_override_makes_it_int8_among_wider_layers():
    compilation = compiled(attention_model(), precision="int16", set_precision={"mix": "int8"})
    assert attention_steps(compilation) == ["quantized_attention"]
    assert not any("no effect" in note for note in compilation.report()["notes"])


def test_a_plan_gives_the_same_file_and_one_without_the_list_gives_float(tmp_path):
    model, plan = attention_model(), tmp_path / "plan.yaml"
    first = compiled(model)
    first.save_plan(plan)
    first.save(tmp_path / "first.itg")
    compiled(model, plan=plan).save(tmp_path / "again.itg")
    assert (tmp_path / "again.itg").read_bytes() == (tmp_path / "first.itg").read_bytes()

    # A plan holds at every size, though attention with so few tokens is faster in float.
    assert attention_steps(compiled(attention_model(tokens=32), plan=plan)) == ["quantized_attention"]
    assert "so few tokens" in compiled(attention_model(tokens=32)).report()["layers"][-1]["reason"]
    narrower = compiled(attention_model(channels=16), plan=plan)
    assert attention_steps(narrower) == ["attention"]
    assert any("'mix' stays in float" in note for note in narrower.report()["notes"])

    saved, listed = plan.read_text(), "int8_attention:\n  - 'mix'\n"
    assert listed in saved
    plan.write_text(saved.replace(listed, ""))
    assert attention_steps(compiled(model, plan=plan)) == ["attention"]
    plan.write_text(saved.replace(listed, "int8_attention: [mux]\n"))
    with pytest.raises(intaglio.Error, match=r"no attention named 'mux'.*'mix'"):
        compiled(model, plan=plan)


def test_the_qdq_export_has_it_in_float(tmp_path):
    model = attention_model()
    compiled(model, export={"qdq": tmp_path / "qdq.onnx"})
    (inputs,) = samples_for(model, 1, seed=9)
    found = run_onnxruntime(onnx.load(tmp_path / "qdq.onnx"), inputs)["y"]
    assert decibels(run_onnxruntime(model, inputs)["y"], found) > 28
