"""Where int8 misses the target, biases make up for the mean error of rounding the activations."""

import intaglio
import numpy as np
import onnx
import pytest
from checks import decibels, file_bytes, fresh_decibels, run_onnxruntime
from models import Builder, samples_for


def crowded_model():
    """Most values after the Relu are one small number, between two codes. The mean keeps that error."""
    b = Builder()
    x = b.op("Relu", b.op("Sub", b.conv(b.input("x", [1, 8, 32, 32]), 32), 2.0))
    x = b.op("Conv", b.op("Add", x, 0.004), b.weights(16, 32, 1, 1))
    return b.model(y=b.op("GlobalAveragePool", x))


MODEL = crowded_model()
SAMPLES = samples_for(MODEL, 30)
UNSEEN = samples_for(MODEL, 8, seed=2)


def in_int8(samples=SAMPLES, **options):
    return intaglio.compile(MODEL, samples, precision="int8", target_db=60, **options)


def test_an_error_that_all_pixels_share_is_taken_out():
    assert (
        fresh_decibels(MODEL, in_int8(effort="low"), UNSEEN)
        > fresh_decibels(MODEL, in_int8(effort="none"), UNSEEN) + 12
    )


@pytest.mark.parametrize("march", [None, "bayes-e"])
@pytest.mark.parametrize("effort", ["low", "medium"])
def test_a_plan_gives_them_again_only_if_it_says_so(march, effort, tmp_path):
    plan = tmp_path / "plan.yaml"
    first = in_int8(march=march, effort=effort, save_plan=plan)
    assert file_bytes(intaglio.compile(MODEL, SAMPLES, plan=plan)) == file_bytes(first)
    plan.write_text(plan.read_text().replace("learned_biases: true\n", ""))
    assert file_bytes(intaglio.compile(MODEL, SAMPLES, plan=plan)) != file_bytes(first)


def test_rounding_to_nearest_leaves_the_biases_alone(tmp_path):
    in_int8(rounding="nearest", save_plan="plan.yaml")
    assert "learned_biases: true" not in (tmp_path / "plan.yaml").read_text()


def test_the_qdq_export_has_them():
    compilation = in_int8(activation_scales="per-tensor", export={"qdq": "qdq.onnx"})
    exported = onnx.load("qdq.onnx")
    found = [run_onnxruntime(exported, sample)["y"] for sample in UNSEEN]
    assert decibels([compilation.run(sample)["y"] for sample in UNSEEN], found) > 40


def test_a_few_samples_that_clip_do_not_move_them():
    in_int8(save_plan="plan.yaml")
    wild = [{"x": np.float32(20 if index % 10 == 0 else 1) * one["x"]} for index, one in enumerate(SAMPLES)]
    usual, with_wild = (
        fresh_decibels(MODEL, intaglio.compile(MODEL, samples, plan="plan.yaml"), UNSEEN)
        for samples in (SAMPLES, wild)
    )
    assert with_wild > usual - 6
