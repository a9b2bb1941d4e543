"""A model whose output is its input in the next frame is calibrated and judged in that loop."""

import intaglio
import numpy as np
import onnx
import pytest
from checks import decibels, layer_precisions, raises_naming, run_onnxruntime
from command import row_of, succeed
from models import Builder, noise, samples_for, save_samples

SHAPE = (1, 8, 12, 12)


def gated_unit():
    b = Builder()
    x, state = b.input("x", SHAPE), b.input("state", SHAPE)
    both = b.op("Concat", x, state, axis=1)
    gate = b.op("Sigmoid", b.op("Sub", b.conv(both, 8, 3, name="gate"), 2.0))
    change = b.op("Sub", b.op("Tanh", b.conv(both, 8, 3)), state)
    following = b.op("Add", state, b.op("Mul", gate, change))
    return b.model(y=b.conv(following, 8), next=following)


MODEL = gated_unit()


def frames(count, seed=1):
    return [noise(*SHAPE) + 0.3 * noise(*SHAPE, seed=1000 * seed + index) for index in range(count)]


def looped(run, inputs):
    """Each frame's inputs and outputs."""
    state, steps = np.zeros(SHAPE, "f"), []
    for x in inputs:
        steps.append(({"x": x, "state": state}, run({"x": x, "state": state})))
        state = steps[-1][1]["next"]
    return steps


def in_float(sample):
    return run_onnxruntime(MODEL, sample)


BLANK = [{"x": x, "state": 0 * x} for x in frames(60)]
RECORDED = [sample for sample, _ in looped(in_float, frames(60))]


@pytest.mark.parametrize(
    ("samples", "options"), [(BLANK, {}), (RECORDED, {}), (BLANK, {"feedback": {"next": "state"}})]
)
def test_the_loop_stays_accurate_and_the_summary_measures_it(samples, options):
    compilation = intaglio.compile(MODEL, samples, **options)
    assert set(layer_precisions(compilation).values()) == {"int16"}
    wanted, found = (looped(run, frames(300, seed=2)) for run in (in_float, compilation.run))
    assert (
        min(decibels(one["y"], other["y"]) for (_, one), (_, other) in zip(wanted, found, strict=True)) > 30
    )

    wanted, found = (
        [outputs["next"] for _, outputs in looped(run, frames(60))[4::5]]
        for run in (in_float, compilation.run)
    )
    assert "with the state fed back" in str(compilation)
    assert float(row_of(str(compilation), "next")[0]) == pytest.approx(decibels(wanted, found), abs=0.1)


def test_verify_closes_the_same_loop():
    onnx.save(MODEL, "model.onnx")
    save_samples("frames", BLANK[:20])
    succeed("compile", "model.onnx", "--calib", "frames", "--feedback", "next=state", "--precision", "int8")
    wanted, found = (
        [outputs["next"] for _, outputs in looped(run, frames(20))]
        for run in (in_float, intaglio.load("model.itg").run)
    )
    text = succeed("verify", "model.itg", "--against", "model.onnx", "--data", "frames").stdout
    assert float(row_of(text, "next")[0]) == pytest.approx(decibels(wanted, found), abs=0.1)


def test_a_guessed_loop_does_not_hide_the_error_on_the_samples_as_they_are():
    b = Builder()
    x, offset = b.input("x", SHAPE), b.input("offset", SHAPE)
    # In a loop this sum grows, and a range that holds it is too coarse for the first frame.
    total = b.op("Add", b.op("Relu", b.conv(x, 8)), offset)
    model = b.model(y=b.conv(total, 4), total=total)
    samples = [{"x": noise(*SHAPE, seed=seed), "offset": np.zeros(SHAPE, "f")} for seed in range(60)]
    compilation = intaglio.compile(model, samples, precision="int8", target_db=30, output="model.itg")
    true_figure = decibels(run_onnxruntime(model, samples[4])["y"], compilation.run(samples[4])["y"])
    assert true_figure < 30 < float(row_of(str(compilation), "y")[0])
    assert "with a blank state" in str(compilation)
    assert not compilation.report()["meets_target"]

    onnx.save(model, "model.onnx")
    save_samples("unrelated", samples_for(model, 5))
    text = succeed(
        "verify", "model.itg", "--against", "model.onnx", "--data", "unrelated", "--min-db=-99"
    ).stdout
    assert "fed back" not in text


def test_a_state_is_kept_wide_though_the_samples_show_no_loop():
    compilation = intaglio.compile(MODEL, samples_for(MODEL, 20))
    assert set(layer_precisions(compilation).values()) == {"int16"}
    assert "fed back" not in str(compilation)


@pytest.mark.parametrize(
    ("feedback", "words"),
    [
        ("next", ["OUTPUT=INPUT"]),
        ("state=next", ["'y', 'next'", "'x', 'state'"]),
        (["y=state", "next=state"], ["two outputs"]),
    ],
)
def test_wrong_feedback_is_refused(feedback, words):
    with raises_naming("--feedback", *words):
        intaglio.compile(MODEL, BLANK, feedback=feedback)
