"""What keeps a detector accurate with one symmetric int8 scale for each tensor."""

from pathlib import Path

import intaglio
import numpy as np
import pytest
from checks import file_bytes, fresh_decibels, run_onnxruntime
from exported import check_vendor_export, op_types
from models import Builder, samples_for

CHIP = {"march": "bayes-e", "precision": "int8", "effort": "none"}
ACTIVATIONS = {
    "silu": lambda b, x: b.op("Mul", x, b.op("Sigmoid", x)),
    "hard swish": lambda b, x: b.op("HardSwish", x),
}


def gated(activation, spread):
    """The stem's channels differ in size `spread` times, and the next layer evens them out again."""
    b = Builder()
    sizes = np.geomspace(10, 10 / spread, 16, dtype="f")[:, None, None, None]
    stem = b.op("Conv", b.input("x", [1, 8, 12, 12]), sizes * b.weights(16, 8, 1, 1), name="stem")
    x = b.op("Conv", ACTIVATIONS[activation](b, stem), b.weights(16, 1, 3, 3) / sizes, group=16)
    return b.model(y=b.conv(x, 4))


def with_whole_gates(model):
    """The plans of the first release list no gates."""
    Path("whole.yaml").write_text("version: 1\nmarch: bayes-e\n")
    return intaglio.compile(model, samples_for(model, 20), plan="whole.yaml", **CHIP)


def layer_count(compilation):
    return len(compilation.report()["layers"])


@pytest.mark.parametrize("activation", ACTIVATIONS)
def test_channels_of_very_different_sizes_pass_a_gate(activation):
    model = gated(activation, 300)
    compilation = intaglio.compile(model, samples_for(model, 20), save_plan="plan.yaml", **CHIP)
    whole, unseen = with_whole_gates(model), samples_for(model, 4, seed=2)
    assert (layer_count(whole), layer_count(compilation)) == (3, 4)
    assert fresh_decibels(model, compilation, unseen) > fresh_decibels(model, whole, unseen) + 12
    assert file_bytes(intaglio.compile(model, samples_for(model, 20), plan="plan.yaml")) == file_bytes(
        compilation
    )


def test_a_collapse_gets_a_note_though_no_target_was_given():
    model = gated("silu", 1000)
    assert intaglio.compile(model, samples_for(model, 20), **CHIP).report()["notes"] == []
    assert "large loss of accuracy" in " ".join(with_whole_gates(model).report()["notes"])


@pytest.mark.parametrize("activation", ACTIVATIONS)
@pytest.mark.parametrize("march", ["bayes-e", "nash-m"])
def test_the_export_has_the_separate_gate_and_the_same_function(activation, march):
    assert list(op_types(check_vendor_export(gated(activation, 300), march))).count("Conv") == 4


@pytest.mark.parametrize(("spread", "options"), [(3, CHIP), (300, {})])
def test_a_gate_stays_whole_where_that_costs_little(spread, options):
    model = gated("silu", spread)
    assert layer_count(intaglio.compile(model, samples_for(model, 20), **options)) == 3


@pytest.mark.parametrize("march", ["bayes-e", "bernoulli2"])
def test_decoded_positions_keep_a_fraction_of_a_cell(march):
    b = Builder()
    offsets = b.op("Sigmoid", b.conv(b.input("x", [1, 8, 80, 80]), 2))
    grid = np.stack(np.meshgrid(*[np.arange(80, dtype="f")] * 2))[None]
    model = b.model(y=b.op("Mul", b.op("Add", offsets, grid), 8.0))
    compilation = intaglio.compile(model, samples_for(model, 4), **{**CHIP, "march": march})
    sample = samples_for(model, 1, seed=2)[0]
    # int8 would leave an error of up to 2.5 pixels.
    assert np.abs(compilation.run(sample)["y"] - run_onnxruntime(model, sample)["y"]).max() < 0.5
    assert {layer["precision"] for layer in compilation.report()["layers"]} == {"int8"}


@pytest.mark.parametrize(
    ("side", "options", "precision"),
    [(8, {}, "float"), (128, {}, "int8"), (8, {"set_precision": {"square": "int8"}}, "int8")],
)
def test_a_few_small_operators_between_nodes_on_the_cpu_stay_there(side, options, precision):
    b = Builder()
    x = b.op("Softmax", b.conv(b.input("x", [1, 8, side, side]), 8), axis=3)
    x = b.op("Tanh", b.op("Mul", x, x, name="square"))
    model = b.model(y=b.conv(b.op("Softmax", x, axis=3), 4))
    compilation = intaglio.compile(model, samples_for(model, 4), save_plan="plan.yaml", **CHIP, **options)
    precisions = {tensor["name"]: tensor["precision"] for tensor in compilation.report()["tensors"]}
    assert precisions.get("square_out0", "float") == precision
    assert {layer["precision"] for layer in compilation.report()["layers"]} == {"int8"}
    assert file_bytes(intaglio.compile(model, samples_for(model, 4), plan="plan.yaml")) == file_bytes(
        compilation
    )


def test_what_the_cpu_gives_to_a_product_of_attention_is_no_island():
    b = Builder()
    values = b.conv(b.input("x", [1, 8, 8, 8]), 8)
    model = b.model(
        y=b.conv(b.op("MatMul", b.op("Softmax", b.conv(values, 8), axis=3, name="weights"), values), 4)
    )
    tensors = intaglio.compile(model, samples_for(model, 4), **CHIP).report()["tensors"]
    assert [tensor["precision"] for tensor in tensors if tensor["name"] == "weights_out0"] == ["int8"]


def test_a_leaky_relu_does_not_round_a_second_time():
    b = Builder()
    x = b.op("LeakyRelu", b.conv(b.input("x", [1, 8, 12, 12]), 8, name="before"), alpha=0.1, name="after")
    model = b.model(y=b.conv(x, 4))
    compilation = intaglio.compile(model, samples_for(model, 20), save_plan="plan.yaml", **CHIP)
    _, before, after = compilation.report()["tensors"]
    assert before["covered"] == after["covered"]
    assert file_bytes(intaglio.compile(model, samples_for(model, 20), plan="plan.yaml")) == file_bytes(
        compilation
    )


@pytest.mark.parametrize("size", [1e-11, 1e-13])
def test_a_channel_that_is_nearly_dead_does_not_set_its_tensors_range(size):
    b = Builder()
    sizes = np.float32([size] + [1] * 15)[:, None, None, None]
    x = b.op("Relu", b.op("Conv", b.input("x", [1, 8, 12, 12]), sizes * b.weights(16, 8, 1, 1)))
    model = b.model(y=b.conv(b.conv(x, 16, 3, group=16), 4))
    compilation = intaglio.compile(model, samples_for(model, 20), **CHIP)
    assert fresh_decibels(model, compilation, samples_for(model, 4, seed=2)) > 28


def test_a_plan_keeps_a_separate_gate_whose_tensor_has_a_fixed_range():
    model = gated("silu", 300)
    samples = samples_for(model, 20)
    first = intaglio.compile(
        model, samples, set_range={"stem_out0": (-40, 40)}, save_plan="plan.yaml", **CHIP
    )
    assert file_bytes(intaglio.compile(model, samples, plan="plan.yaml")) == file_bytes(first)


def test_what_a_tanh_can_use_does_not_clip_the_layer_before_a_leaky_relu():
    b = Builder()
    loud = b.op("Conv", b.input("x", [1, 8, 12, 12]), 10 * b.weights(8, 8, 1, 1))
    model = b.model(y=b.op("Tanh", b.op("LeakyRelu", loud, alpha=0.1)))
    compilation = intaglio.compile(model, samples_for(model, 20), **CHIP)
    assert fresh_decibels(model, compilation, samples_for(model, 4, seed=2)) > 22
