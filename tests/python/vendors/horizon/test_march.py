"""Where a chip would run each node, and plans that keep to its rules."""

from pathlib import Path

import intaglio
import numpy as np
import onnx
import pytest
import yaml
from checks import by_name, file_bytes, fresh_decibels, layer_precisions, run_everywhere
from command import execute, refuse, row_of, succeed
from models import Builder, model_with_a_fragile_layer, noise, samples_for
from networks import NETWORKS

SHAPE = [1, 8, 16, 16]


def check(layer, march, opset=11):
    b = Builder(opset)
    onnx.save(b.model(y=b.conv(layer(b, b.conv(b.input("x", SHAPE), 8)), 4)), "model.onnx")
    return succeed("check", "model.onnx", "--march", march)


def node(op_type, *constants, **attributes):
    return lambda b, x: b.op(op_type, x, *constants, name="node", **attributes)


def conv(*kernel, **attributes):
    return node("Conv", np.ones([8, 8, *kernel], "f"), **attributes)


@pytest.mark.parametrize(
    ("layer", "march", "device", "reason"),
    [
        (conv(7, 7), "bernoulli2", "BPU", ""),
        (conv(9, 9), "bernoulli2", "CPU", "its kernel is 9x9, but the BPU takes 1 to 7"),
        (conv(9, 9), "bayes-e", "BPU", ""),
        (conv(3, 3, dilations=[3, 3]), "bernoulli2", "CPU", "powers of 2"),
        (conv(3, 3, dilations=[2, 2], strides=[2, 2]), "bayes", "CPU", "a stride of 1 with a dilation"),
        (conv(3, 3, dilations=[3, 3]), "bayes", "BPU", ""),
        (node("Sub", 1.0), "bernoulli2", "CPU", "no such operator"),
        (node("Erf"), "bernoulli2", "BPU", ""),
        (conv(3, 3, dilations=[8, 8], pads=[8] * 4), "bernoulli2", "CPU", "its dilation is 8x8"),
        (node("Erf"), "bayes-e", "BPU", ""),
        (node("Div", 2.0), "bernoulli2", "CPU", "a divisor that is not constant"),
        (node("Pad", [0, 0, 1, 1, 0, 0, 1, 1], mode="reflect"), "bayes-e", "CPU", "'reflect'"),
        (node("Resize", [], [1.0, 1.0, 3.0, 3.0]), "bayes-e", "CPU", "powers of 2"),
        (node("Resize", [], [1.0, 1.0, 3.0, 3.0], mode="linear"), "bayes-e", "BPU", ""),
        (node("Softmax", axis=3), "bayes-e", "CPU", "only if node_info or run_on_bpu"),
        (node("Hardmax", axis=3), "bayes-e", "CPU", "does not implement"),
        (node("Add", 1.0), "nash-m", "BPU", ""),
        (node("Slice", [15], [-17], [3], [-1]), "bayes-e", "CPU", "its step is -1"),
        (
            node("MaxPool", kernel_shape=[2, 2], dilations=[2, 2]),
            "bayes-e",
            "CPU",
            "lacks it with a dilation",
        ),
        (node("Identity"), "bayes-e", "BPU", "removes it"),
        (node("Softmax", axis=3), "nash-m", "BPU", ""),
        (node("LRN", size=3), "nash-p", "CPU", "does not implement"),
        (node("Pow", 2.0), "NASH_E", "unknown", "does not say"),
    ],
)
def test_a_node_is_placed_by_the_vendors_limits(layer, march, device, reason):
    table = check(layer, march).stdout
    assert row_of(table, "node")[0] == device
    assert reason in " ".join(row_of(table, "node"))
    assert ("2 crossings" if device == "CPU" else "0 crossings") in table


def test_an_operator_that_a_whole_table_lacks_is_unknown_and_a_new_opset_is_noted():
    result = check(node("HardSwish"), "bayes-e", opset=14)
    assert row_of(result.stdout, "node")[0] == "unknown"
    assert "opset 14" in result.stderr


def test_a_model_that_does_not_compile_is_still_listed():
    b = Builder()
    x = b.op("Mystery", b.conv(b.input("x", SHAPE), 8, name="first"), name="odd", domain="custom")
    onnx.save(b.model(y=b.op("Relu", x, name="last")), "model.onnx")
    result = execute("check", "model.onnx", "--march", "bayes")
    assert [row_of(result.stdout, name)[0] for name in ("first", "odd", "last")] == [
        "BPU",
        "unknown",
        "unknown",
    ]
    assert result.returncode == 1
    assert "Mystery" in result.stderr
    refuse("check", "model.onnx", "--march", "j5", naming=["'j5'", "bayes (J5"])


@pytest.mark.parametrize("network", NETWORKS)
def test_a_plan_has_one_symmetric_scale_for_each_tensor_and_comes_back(network):
    model = network()
    samples = samples_for(model, 20)
    compilation = intaglio.compile(model, samples, march="nash-m", save_plan="plan.yaml")
    tensors = compilation.report()["tensors"]
    assert {tensor["precision"] for tensor in tensors} <= {"int8", "int16"}
    assert all(tensor["channels"] is None for tensor in tensors)
    for output in model.graph.output:
        assert fresh_decibels(model, compilation, samples_for(model, 4, seed=2), output.name) > 20
    run_everywhere(compilation, samples[0])
    assert compilation.info()["march"] == "nash-m"
    assert file_bytes(intaglio.compile(model, samples, plan="plan.yaml")) == file_bytes(compilation)


def test_unknown_nodes_are_planned_as_the_bpus():
    b = Builder()
    x = b.input("x", [2, 12, 16])
    logits = b.op("MatMul", b.linear(x, 16), b.op("Transpose", x, perm=[0, 2, 1]), name="attention")
    model = b.model(y=b.op("Softmax", logits))
    samples = samples_for(model, 10)
    assert layer_precisions(intaglio.compile(model, samples, precision="int8"))["attention"] == "float"
    compilation = intaglio.compile(model, samples, march="nash-m", precision="int8")
    assert layer_precisions(compilation)["attention"] == "int8"
    assert by_name(compilation.report()["tensors"])[logits]["precision"] == "int8"


def test_a_layer_beyond_the_limits_is_float_with_the_reason():
    b = Builder()
    model = b.model(y=b.conv(b.conv(b.input("x", SHAPE), 8, 9, name="wide"), 4, name="narrow"))
    layers = by_name(intaglio.compile(model, samples_for(model, 4), march="bernoulli2").report()["layers"])
    assert (layers["wide"]["precision"], layers["narrow"]["precision"]) == ("float", "int8")
    assert "its kernel is 9x9" in layers["wide"]["reason"]


def test_a_chip_without_int16_gets_none_and_the_miss_is_explained(caplog):
    model = model_with_a_fragile_layer()
    for precision in ("auto", "int16"):
        compilation = intaglio.compile(model, samples_for(model, 20), march="bernoulli2", precision=precision)
        assert set(layer_precisions(compilation).values()) == {"int8"}
    assert "'fragile' in int8 (the chip has no int16" in caplog.text
    assert "so int8 is used there" in caplog.text


def test_a_note_names_the_users_node_for_a_value_that_has_no_name(caplog):
    b = Builder()
    model = b.model(y=b.conv(b.op("Sigmoid", b.conv(b.input("x", SHAPE), 8, name="first")), 4))
    intaglio.compile(model, samples_for(model, 4), march="bernoulli2", precision="int16")
    assert "a value inside node 'first'" in caplog.text


@pytest.mark.parametrize("fill", [-np.inf, -3.4e38, -1e4])
def test_a_mask_does_not_take_the_range_of_a_softmax(fill):
    b = Builder()
    visible = np.tri(12, dtype=bool)
    model = b.model(
        y=b.op(
            "Softmax",
            b.op("Add", b.linear(b.input("x", [12, 16]), 12), np.float32(np.where(visible, 0, fill))),
        )
    )
    compilation = intaglio.compile(model, samples_for(model, 20), march="nash-m")
    assert not compilation.run({"x": noise(12, 16)})["y"][~visible].any()
    assert fresh_decibels(model, compilation, samples_for(model, 4, seed=2)) > 22


@pytest.mark.parametrize("march", ["bernoulli2", "bayes", "nash-e"])
@pytest.mark.parametrize("least", [1e-6, 1e-2])
@pytest.mark.parametrize("reader", [["Log"], ["Div", np.float32(1)]], ids=["Log", "Div"])
def test_what_a_logarithm_or_a_division_reads_does_not_round_to_zero(reader, least, march):
    b = Builder()
    positive = b.op("Add", b.op("Relu", b.conv(b.input("x", SHAPE), 8)), np.float32(least))
    model = b.model(y=b.op(*reader, positive))
    samples = samples_for(model, 10)
    compilation = intaglio.compile(model, samples, march=march, precision="int8")
    assert np.isfinite(compilation.run(samples[0])["y"]).all()


@pytest.mark.parametrize(("quiet", "headroom"), [(1, 4), (0.001, 1.5)])
def test_int16_has_less_headroom_where_quiet_channels_matter(quiet, headroom):
    sizes = np.float32([1, quiet] * 4).reshape(8, 1, 1)
    b = Builder()
    model = b.model(y=b.op("Conv", b.input("x", SHAPE), b.weights(8, 8, 1, 1) / sizes.reshape(1, 8, 1, 1)))
    samples = [{"x": sample["x"] * sizes} for sample in samples_for(model, 8)]
    compilation = intaglio.compile(model, samples, march="bayes", precision="int16")
    x = by_name(compilation.report()["tensors"])["x"]
    assert np.abs(x["covered"]).max() / np.abs(x["seen"]).max() == pytest.approx(headroom, rel=0.02)


def test_nash_gives_int16_weights_to_the_layer_that_needs_them(caplog):
    # At one step for all, the weights of the loud channels round to zero.
    sizes = np.float32([1, 300] * 4).reshape(8, 1, 1)
    b = Builder()
    uneven = b.op("Conv", b.input("x", SHAPE), b.weights(8, 8, 1, 1) / sizes, name="uneven")
    model = b.model(y=b.conv(uneven, 4, 3, name="plain"))
    samples = [{"x": sample["x"] * sizes} for sample in samples_for(model, 24)]

    on_bayes = intaglio.compile(model, samples[:20], march="bayes")
    assert fresh_decibels(model, on_bayes, samples[20:]) < 15
    compilation = intaglio.compile(model, samples[:20], march="nash-m", save_plan="plan.yaml")
    assert fresh_decibels(model, compilation, samples[20:]) > 30
    run_everywhere(compilation, samples[0])
    assert "weights are int16 too" in by_name(compilation.report()["layers"])["uneven"]["reason"]

    plan = Path("plan.yaml")
    assert yaml.safe_load(plan.read_text())["int16_weights"] == ["uneven"]
    assert file_bytes(intaglio.compile(model, samples[:20], plan=plan)) == file_bytes(compilation)
    plan.write_text(plan.read_text().replace("nash-m", "bayes"))
    assert fresh_decibels(model, intaglio.compile(model, samples[:20], plan=plan), samples[20:]) < 15
    assert "int16 weights have no effect" in caplog.text

    compilation.export("out", format="openexplorer")
    settings = yaml.safe_load(Path("out/model.yaml").read_text())["calibration_parameters"]["quant_config"]
    assert settings["node_config"]["uneven"] == {"input0": "int16", "input1": "int16"}
    assert "input1" not in settings["node_config"].get("plain", {})


@pytest.mark.parametrize(("march", "precision"), [("bayes-e", "int8"), ("nash-m", "int16")])
def test_hb_mapper_has_no_int16_for_a_strided_depthwise_layer_or_one_with_a_residual(march, precision):
    b = Builder()
    x = b.conv(b.conv(b.input("x", [1, 8, 8, 8]), 8, name="first"), 8, 3, stride=2, group=8, name="strided")
    y = b.op("Add", b.conv(b.op("Tanh", x), 8, name="residual"), b.op("Sigmoid", x))
    model = b.model(y=b.conv(y, 4, name="last"))
    compilation = intaglio.compile(model, samples_for(model, 4), march=march, precision="int16")
    wanted = {"first": "int16", "strided": precision, "residual": precision, "last": "int16"}
    assert layer_precisions(compilation) == wanted


def test_a_plan_of_the_first_release_keeps_an_int16_that_the_chip_lacks():
    b = Builder()
    model = b.model(y=b.conv(b.input("x", [1, 8, 8, 8]), 8, 3, stride=2, group=8, name="strided"))
    tensor = "{name: x, precision: int16, range_for: int16, range: [-16, 16]}"
    Path("plan.yaml").write_text(f"version: 1\nmarch: bayes-e\ntensors: [{tensor}]\n")
    compilation = intaglio.compile(model, samples_for(model, 4), plan="plan.yaml")
    assert layer_precisions(compilation) == {"strided": "int16"}
    assert any("less precision than the plan gives" in note for note in compilation.report()["notes"])


def test_a_dilated_layer_reads_and_gives_only_int8():
    b = Builder()
    x = b.op("Conv", b.input("x", SHAPE), b.weights(8, 8, 3, 3), dilations=[2, 2], name="dilated")
    model = b.model(y=b.conv(b.conv(b.op("Relu", x), 8, name="next"), 4, name="last"))
    compilation = intaglio.compile(model, samples_for(model, 4), march="bayes-e", precision="int16")
    assert layer_precisions(compilation) == {"dilated": "int8", "next": "int8", "last": "int16"}


def test_a_saved_plan_opens_though_a_node_has_since_moved_to_the_cpu():
    b = Builder()
    x = b.conv(b.input("x", SHAPE), 8)
    model = b.model(y=b.conv(b.op("LRN", x, size=3), 4))
    tensor = f"{{name: {x}, precision: int8, reason: the default, range_for: int8, range: [-4, 4]}}"
    Path("plan.yaml").write_text(f"version: 1\nmarch: nash-m\ntensors: [{tensor}]\n")
    notes = intaglio.compile(model, samples_for(model, 4), plan="plan.yaml").report()["notes"]
    assert any(f"the plan rounds '{x}', but only the CPU reads that" in note for note in notes)
