"""Where calibration's ranges miss the target, the outputs' error chooses them."""

import intaglio
import numpy as np
import pytest
from bounded_graphs import BoundedGraph
from checks import (
    assert_close_together,
    by_name,
    file_bytes,
    forced_isa,
    fresh_decibels,
    instruction_sets,
    layer_precisions,
    run_onnxruntime,
)
from command import refuse
from models import Builder, model_with_a_fragile_layer, noise, samples_for, small_model


def saturating_model():
    """The first channel has far tails, which the tanh two layers on ignores. The others are plain."""
    b = Builder()
    x = b.op("Pow", b.op("Conv", b.input("x", [1, 2, 24, 24]), np.eye(2, dtype="f")[:, :, None, None]), 3.0)
    wide = b.op("Identity", x, name="wide")
    middle = b.op("Conv", wide, np.float32([8, 0.01]).reshape(2, 1, 1, 1), group=2, name="middle")
    return b.model(y=b.conv(b.op("Tanh", middle), 4))


MODEL = saturating_model()
SAMPLES = samples_for(MODEL, 30)
UNSEEN = samples_for(MODEL, 8, seed=2)


def in_int8(samples=SAMPLES, **options):
    return intaglio.compile(MODEL, samples, **{"precision": "int8", "target_db": 60, **options})


def learned_tensors(compilation):
    return [
        tensor["name"] for tensor in compilation.report()["tensors"] if tensor["range_method"] == "learned"
    ]


@pytest.mark.parametrize("scales", ["per-channel", "per-tensor"])
def test_tails_that_the_outputs_ignore_are_clipped(scales):
    none, low, medium = (
        fresh_decibels(MODEL, in_int8(effort=effort, activation_scales=scales), UNSEEN)
        for effort in ("none", "low", "medium")
    )
    assert low > none + 4
    assert medium > low - 0.5


def test_descent_tells_the_channels_of_a_tensor_apart():
    b = Builder()
    x = b.op("Pow", b.op("Conv", b.input("x", [1, 2, 24, 24]), np.eye(2, dtype="f")[:, :, None, None]), 3.0)
    middle = b.op("Conv", x, np.float32([8, 0.5]).reshape(2, 1, 1, 1), group=2)
    saturating, linear = b.op("Split", middle, [1, 1], axis=1, outputs=2)
    model = b.model(y=b.op("Add", b.op("Tanh", saturating), linear))
    low, medium = (
        fresh_decibels(
            model, intaglio.compile(model, SAMPLES, precision="int8", target_db=60, effort=effort), UNSEEN
        )
        for effort in ("low", "medium")
    )
    assert medium > low + 3


def test_it_spares_promotions():
    target = fresh_decibels(MODEL, in_int8(effort="none"), UNSEEN)
    plain, learned = (
        intaglio.compile(MODEL, SAMPLES, target_db=target + 1, effort=effort) for effort in ("none", "medium")
    )
    assert layer_precisions(plain)["middle"] == "int16"
    assert set(layer_precisions(learned).values()) == {"int8"}


def test_a_model_that_meets_its_target_is_left_alone():
    model = small_model()
    samples = samples_for(model, 30)
    assert file_bytes(intaglio.compile(model, samples)) == file_bytes(
        intaglio.compile(model, samples, effort="none")
    )


@pytest.mark.parametrize(("count", "precision"), [(9, "int8"), (15, "auto")])
def test_nothing_is_learned_that_few_scenes_could_not_confirm(count, precision):
    assert learned_tensors(in_int8(SAMPLES[:count], precision=precision)) == []


def test_a_range_that_was_asked_for_stays():
    name, *_ = learned_tensors(in_int8())
    tensor = by_name(in_int8(set_range={name: (-90, 90)}).report()["tensors"])[name]
    assert (tensor["range_method"], tensor["covered"]) == ("fixed", [-90, 90])
    assert learned_tensors(in_int8(ranges="min-max")) == []


@pytest.mark.parametrize("march", [None, "bayes-e"])
def test_a_plan_gives_the_learned_file_again(march):
    first = in_int8(march=march, save_plan="plan.yaml")
    assert learned_tensors(first)
    assert file_bytes(intaglio.compile(MODEL, SAMPLES, plan="plan.yaml")) == file_bytes(first)


def test_the_file_is_the_same_on_every_instruction_set_and_thread_count():
    files = set()
    for isa, threads in zip(instruction_sets(), (1, 3) * 4, strict=False):
        with forced_isa(isa):
            files.add(file_bytes(in_int8(threads=threads)))
    assert len(files) == 1


def test_ranges_that_lose_on_held_out_scenes_are_dropped():
    # Every fifth sample is held out. In those the outputs depend on the tails that the others ignore.
    gains = np.float32([[1, 1]] * 4 + [[0.02, 1.5]])[:, None, :, None, None]
    samples = [{"x": noise(1, 2, 24, 24, seed=seed) * gains[seed % 5]} for seed in range(30)]
    assert file_bytes(in_int8(samples)) == file_bytes(in_int8(samples, effort="none"))


def test_no_output_pays_for_the_gain_of_another():
    b = Builder()
    x = b.op("Pow", b.op("Conv", b.input("x", [1, 1, 24, 24]), np.ones((1, 1, 1, 1), "f")), 3.0)
    middle = b.op("Conv", x, np.full((1, 1, 1, 1), 8, "f"))
    rare = b.op("Add", b.op("Mul", middle, b.input("is_on", [1, 1, 1, 1])), 3000.0)
    model = b.model(y=b.op("Tanh", middle), rare=rare)
    samples = [
        {"x": noise(1, 1, 24, 24, seed=n), "is_on": np.full((1, 1, 1, 1), n % 5 == 4, "f")} for n in range(30)
    ]
    assert (
        learned_tensors(intaglio.compile(model, samples, precision="int8", target_db=90, effort="low")) == []
    )
    assert learned_tensors(intaglio.compile(model, samples, precision="int8", target_db=35, effort="low"))


def test_very_negative_logits_are_not_clipped_for_their_flat_slope():
    b = Builder()
    x = b.op("Relu", b.conv(b.input("x", [1, 8, 24, 24]), 16))
    levels = [b.op("Conv", x, 6 * b.weights(1, 16, 1, 1), [-12.0]) for _ in range(2)]
    model = b.model(y=b.op("Sigmoid", b.op("Concat", *levels, axis=2)))
    compilation = intaglio.compile(
        model, samples_for(model, 30), march="bayes-e", precision="int8", target_db=60, effort="low"
    )
    sample = samples_for(model, 1, seed=2)[0]
    assert compilation.run(sample)["y"][run_onnxruntime(model, sample)["y"] < 1e-6].max() < 1e-4


def test_a_bounded_input_learns_too():
    b = Builder()
    x = b.op("Pow", b.op("MatMul", b.input("x", ["rows", 2]), np.eye(2, dtype="f")), 3.0)
    model = b.model(y=b.op("Tanh", b.op("MatMul", x, np.diag(np.float32([8, 4])))))
    samples = [{"x": noise(300 + 10 * seed, 2, seed=seed)} for seed in range(30)]
    options = {"input_shapes": {"x": ("<=600", 2)}, "precision": "int8", "target_db": 60}
    plain, learned = (
        intaglio.compile(model, samples, effort=effort, **options) for effort in ("none", "medium")
    )
    assert learned.report()["outputs"][0]["decibels"] > plain.report()["outputs"][0]["decibels"] + 6


@pytest.mark.parametrize("seed", range(8))
def test_graphs_with_bounded_dimensions(seed):
    graph = BoundedGraph(seed)
    model, samples = graph.model(), [sample for _ in range(6) for sample in graph.samples()]
    compilation = intaglio.compile(
        model, samples, input_shapes=graph.input_shapes, precision="int8", target_db=60
    )
    assert_close_together(
        [run_onnxruntime(model, one) for one in samples], [compilation.run(one) for one in samples], 20
    )


def test_the_search_still_promotes_what_no_range_can_mend():
    model = model_with_a_fragile_layer()
    assert layer_precisions(intaglio.compile(model, samples_for(model, 30)))["fragile"] == "int16"


def test_an_unknown_effort_lists_the_known_ones():
    refuse("compile", "model.onnx", "--effort", "most", naming=["--effort", "none, low, medium, high"])
