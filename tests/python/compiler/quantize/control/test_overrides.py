"""Choosing precision, range or scale sharing for part of a model."""

from pathlib import Path

import intaglio
import onnx
import pytest
from checks import by_name, file_bytes, layer_precisions, raises_naming, step_ops
from command import refuse, succeed
from models import Builder, model_with_a_fragile_layer, samples_for, save_samples

LAYERS = {"stem", "body", "pairs", "fragile", "head"}


@pytest.mark.parametrize(
    ("selector", "layers"),
    [
        ("body", {"body"}),
        ("stem_relu_out0", {"body"}),
        ("stem_relu", {"body"}),
        ("?ea*", {"head"}),
        ("op:Conv", LAYERS),
        ("op:Relu", {"body", "pairs", "head"}),
    ],
)
@pytest.mark.parametrize("precision", ["int16", "float"])
def test_a_selector_sets_the_precision_of_what_it_names(selector, layers, precision, compile_fragile):
    found = layer_precisions(compile_fragile(precision="int8", set_precision={selector: precision}))
    assert found == {layer: precision if layer in layers else "int8" for layer in LAYERS}


def test_a_later_override_outranks_an_earlier_one(compile_fragile):
    compilation = compile_fragile(set_precision=["op:Conv=float", "stem=int8", "fragile=int16"])
    assert layer_precisions(compilation) == dict.fromkeys(LAYERS, "float") | {
        "stem": "int8",
        "fragile": "int16",
    }
    assert by_name(compilation.report()["layers"])["stem"]["reason"] == "set by --set-precision 'stem'"


@pytest.mark.parametrize("scales", ["per-channel", "per-tensor"])
def test_a_fixed_range_is_in_the_models_units(scales):
    b = Builder()
    x = b.op("Relu", b.op("MatMul", b.input("x", [64, 1]), [[1.0, 10.0]]), name="relu")
    model = b.model(y=b.op("MatMul", x, [[1.0, 0.0], [0.0, 1.0]]))
    samples = samples_for(model, 10)
    compilation = intaglio.compile(
        model, samples, precision="int8", set_range={"relu": (0, 1.5)}, activation_scales=scales
    )
    assert compilation.run(samples[0])["y"].max(axis=0) == pytest.approx([1.5, 1.5], abs=0.02)


@pytest.mark.parametrize("method", ["min-max", "percentile", "kl", "least-error"])
def test_a_range_method_applies_to_all_or_to_a_selection(method, compile_fragile):
    tensors = compile_fragile(ranges=method, precision="int8").report()["tensors"]
    assert {tensor["range_method"] for tensor in tensors} == {method}
    tensors = by_name(compile_fragile(ranges="kl", set_range={"x": method}).report()["tensors"])
    assert (tensors["x"]["range_method"], tensors["stem_relu_out0"]["range_method"]) == (method, "kl")


def test_tensors_can_share_one_scale(compile_fragile):
    tensors = by_name(compile_fragile(share_scale=["*_relu"], precision="int8").report()["tensors"])
    shared = [tensor for name, tensor in tensors.items() if name.endswith("_relu_out0")]
    assert len(shared) == 3
    assert all(tensor["covered"] == shared[0]["covered"] and tensor["channels"] is None for tensor in shared)


def test_the_inputs_of_a_concat_can_keep_their_own_scales():
    b = Builder()
    x = b.input("x", [1, 4, 6, 6])
    model = b.model(y=b.conv(b.op("Concat", b.conv(x, 4), x, axis=1, name="joined"), 4))
    compilation = intaglio.compile(
        model, samples_for(model, 10), activation_scales="per-tensor", share_scale={"joined": False}
    )
    assert len(compilation.report()["rescales"]) == 2
    assert "requantize" in step_ops(compilation)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"set_precision": {"fragil": "int16"}}, ["'fragil' matches no", "nearest are 'fragile'"]),
        ({"set_precision": {"op:Cnov": "int16"}}, ["no operator", "'op:Conv'"]),
        ({"set_precision": {"Conv": "int16"}}, ["'op:Conv'"]),
        ({"set_precision": {"stem": "int4"}}, ["'int4'", "int16"]),
        ({"set_precision": "stem"}, ["needs a selector and a value"]),
        ({"set_precision": 16}, ["set_precision is 16"]),
        ({"set_range": {"x": (2, 1)}}, ["from 2 to 1"]),
        ({"ranges": "0:6"}, ["'0:6'", "min-max"]),
        ({"set_range": {"x": "0:inf"}}, ["inf"]),
        ({"set_range": {"x": "percentile:101"}}, ["101"]),
        ({"set_precision": {"stem": "int8"}, "precision": "float"}, ["no effect", "'*=float'"]),
    ],
)
def test_a_bad_override_says_what_is_wrong(options, words, compile_fragile):
    with raises_naming(*words):
        compile_fragile(**options)


def test_an_override_of_what_is_never_rounded_gets_a_note(compile_fragile, caplog):
    compile_fragile(set_range={"y": (0, 1)})
    assert "--set-range 'y' has no effect" in caplog.text


def test_a_range_that_the_search_leaves_for_float_gets_a_note(compile_fragile, caplog):
    compile_fragile(set_range={"x": (0, 0.01)}, set_precision={"x": "int16"})
    assert "is not used" not in caplog.text
    compile_fragile(set_range={"x": (0, 0.01)})
    assert "is not used where the target needed float: 'x'" in caplog.text


def test_a_name_may_hold_anything():
    name = "a=b, [c]* 层"
    b = Builder()
    model = b.model(y=b.conv(b.conv(b.input("x", [1, 4, 6, 6]), 4, name=name), 4, name="other"))
    onnx.save(model, "model.onnx")
    save_samples("calib", samples_for(model, 4))
    succeed(
        "compile", "model.onnx", "--calib", "calib", "--precision", "int8", "--set-precision", f"{name}=int16"
    )
    steps = intaglio.load("model.itg").info()["steps"]
    assert [step["precision"] for step in steps if step["multiply_adds"]] == ["int16", "int8"]


def test_the_flags_are_the_keywords(compile_fragile):
    model = model_with_a_fragile_layer()
    onnx.save(model, "model.onnx")
    save_samples("calib", samples_for(model, 20))
    flags = [
        "--set-precision",
        "stem=int16",
        "--set-range",
        "x=-3:3",
        "--share-scale",
        "b*_relu",
        "--symmetric",
    ]
    succeed("compile", *flags, "model.onnx", "--calib", "calib", "--target-db", "30")
    compilation = compile_fragile(
        set_precision="stem=int16",
        set_range={"x": (-3, 3)},
        share_scale="b*_relu",
        symmetric=True,
        target_db=30,
    )
    assert Path("model.itg").read_bytes() == file_bytes(compilation)
    refuse("compile", "model.onnx", "--calib", "calib", "--set-precision", "hed=int16", naming=["'head'"])
