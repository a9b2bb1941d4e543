"""`auto` promotes what the target needs and no more, and says so when that cannot be done."""

import intaglio
import numpy as np
import pytest
from checks import (
    by_name,
    file_bytes,
    forced_isa,
    fresh_decibels,
    instruction_sets,
    layer_precisions,
    run_everywhere,
    run_onnxruntime,
)
from models import Builder, model_with_a_fragile_layer, samples_for, small_model

MODEL = model_with_a_fragile_layer()
SAMPLES = samples_for(MODEL, 30)
FRESH = samples_for(MODEL, 8, seed=2)


def test_a_model_that_meets_the_target_stays_in_int8():
    compilation = intaglio.compile(small_model(), samples_for(small_model(), 30))
    assert set(layer_precisions(compilation).values()) == {"int8"}
    assert "The target of 23 dB is met" in str(compilation)


def test_only_the_fragile_layer_is_promoted():
    assert fresh_decibels(MODEL, intaglio.compile(MODEL, SAMPLES, precision="int8"), FRESH) < 12
    compilation = intaglio.compile(MODEL, SAMPLES)
    assert fresh_decibels(MODEL, compilation, FRESH) > 22
    precisions = layer_precisions(compilation)
    assert (precisions["fragile"], precisions["stem"], precisions["body"]) == ("int16", "int8", "int8")
    assert "promoted" in by_name(compilation.report()["layers"])["fragile"]["reason"]
    run_everywhere(compilation, FRESH[0])


@pytest.mark.parametrize(("target", "widest"), [(-5, "int8"), (26, "int16"), (90, "float")])
def test_the_target_is_met_on_fresh_samples(target, widest):
    compilation = intaglio.compile(MODEL, SAMPLES, target_db=target)
    assert fresh_decibels(MODEL, compilation, FRESH) > target - 1
    assert max(layer_precisions(compilation).values(), key=["int8", "int16", "float"].index) == widest


@pytest.mark.parametrize(
    "options",
    [{"precision": "int8", "target_db": 23, "effort": "none"}, {"set_precision": {"fragile": "int8"}}],
)
def test_a_missed_target_names_the_output_and_the_layer(options, caplog):
    compilation = intaglio.compile(MODEL, SAMPLES, **options)
    assert "the target of 23 dB is not met: 'y' is at" in caplog.text
    assert "Most of the error comes from 'fragile' in int8" in caplog.text
    assert compilation.report()["meets_target"] is False
    # Promoting the others would not help, so it is not done.
    assert layer_precisions(compilation)["stem"] == "int8"


def test_it_names_the_layer_after_learning_too(caplog):
    # Learned ranges bring the fragile layer level with the one before it, so either may come first.
    intaglio.compile(MODEL, SAMPLES, precision="int8", target_db=23)
    assert all(f"'{name}' in int8" in caplog.text for name in ("fragile", "pairs"))


def test_float_is_not_chosen_where_int16_meets_the_target():
    # Each gate is shut in float, so its gradient is zero, and only the noise of int8 opens it.
    b = Builder()
    x = b.input("x", [1, 32, 12, 12])
    y = x
    for _ in range(4):
        y = b.op("Relu", b.conv(y, 32, 3))
    for _ in range(4):
        first, second = b.weights(4, 32, 1, 1), b.weights(4, 32, 1, 1)
        terms = b.op("Conv", b.op("Tanh", b.conv(x, 32)), np.concatenate([first, second, first + second]))
        zero = b.op("Conv", terms, np.float32(np.kron([1, 1, -1], np.ones((32, 4))))[:, :, None, None])
        y = b.op("Add", y, b.op("Mul", b.op("Relu", b.op("Sub", zero, 0.005)), 100.0))
    model = b.model(y=y)
    compilation = intaglio.compile(model, samples_for(model, 30))
    assert compilation.report()["meets_target"]
    assert "float" not in layer_precisions(compilation).values()


def test_the_reported_error_is_that_of_the_held_out_samples():
    compilation = intaglio.compile(MODEL, SAMPLES)
    (output,) = compilation.report()["outputs"]
    assert output["decibels"] == pytest.approx(fresh_decibels(MODEL, compilation, SAMPLES[4::5]), abs=0.01)


def test_small_scores_beside_large_boxes_count():
    b = Builder()
    x = b.input("x", [1, 8, 12, 12])
    boxes = b.op("Mul", b.op("Sigmoid", b.conv(x, 4)), 640.0)
    common, detail = b.weights(2, 8, 1, 1), b.weights(2, 8, 1, 1)
    pairs = b.op("Conv", x, np.concatenate([60 * common, 60 * common + detail]))
    logits = b.op("Conv", pairs, np.float32(np.hstack([-np.eye(2), np.eye(2)]))[:, :, None, None])
    model = b.model(y=b.op("Concat", boxes, b.op("Sigmoid", logits), axis=1))
    samples = samples_for(model, 30)

    def score_error(compilation):
        return np.std(
            compilation.run(samples[4])["y"][:, 4:] - run_onnxruntime(model, samples[4])["y"][:, 4:]
        )

    in_int8 = intaglio.compile(model, samples, precision="int8")
    assert fresh_decibels(model, in_int8, samples) > 35
    assert score_error(in_int8) > 0.05
    assert score_error(intaglio.compile(model, samples)) < 0.01


def test_a_reordering_after_topk_is_not_taken_for_error():
    b = Builder()
    x = b.input("x", [400, 16])
    _, order = b.op("TopK", b.op("Reshape", b.linear(x, 1), [400]), [100], outputs=2)
    model = b.model(y=b.op("Gather", b.linear(x, 4), order), order=order)
    samples = samples_for(model, 20)
    compilation = intaglio.compile(model, samples)
    assert fresh_decibels(model, compilation, samples) < 10
    assert set(layer_precisions(compilation).values()) == {"int8"}
    report = compilation.report()
    assert report["meets_target"]
    assert report["selections_are_forced"]


@pytest.mark.parametrize("scales", ["per-channel", "per-tensor"])
def test_the_file_is_the_same_on_every_instruction_set_and_thread_count(scales):
    files = set()
    for isa in instruction_sets():
        for threads in (1, 3):
            with forced_isa(isa):
                files.add(
                    file_bytes(intaglio.compile(MODEL, SAMPLES, threads=threads, activation_scales=scales))
                )
    assert len(files) == 1


def test_int16_beats_int8_by_its_weights_too():
    # int8 weights alone would leave about 45 dB.
    model = small_model()
    compilation = intaglio.compile(model, samples_for(model, 20), precision="int16")
    assert fresh_decibels(model, compilation, samples_for(model, 4, seed=2), "boxes") > 60
