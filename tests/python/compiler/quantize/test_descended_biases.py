"""With int8 throughout, gradient descent moves the biases too, and a plan stores the shifts."""

from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import intaglio
import numpy as np
import pytest
import yaml
from checks import file_bytes, fresh_decibels
from models import Builder, samples_for

PER_TENSOR = {"activation_scales": "per-tensor", "symmetric": True, "target_db": 60}


def rectifying_model():
    """A small difference of large channels is noisy. The Relu turns that noise into a mean error."""
    b = Builder()
    large, small = 40 * b.weights(8, 8, 1, 1), b.weights(8, 8, 1, 1)
    x = b.op("Conv", b.input("x", [1, 8, 24, 24]), np.concatenate([large, large + small]), name="stem")
    x = b.op("Conv", x, np.hstack([-np.eye(8), np.eye(8)]).astype("f")[:, :, None, None], name="difference")
    x = b.op("Conv", b.op("Relu", x), np.abs(b.weights(4, 8, 1, 1)))
    return b.model(y=b.op("GlobalAveragePool", x))


MODEL = rectifying_model()
SAMPLES = samples_for(MODEL, 30)
UNSEEN = samples_for(MODEL, 8, seed=2)


@cache
def descended():
    with TemporaryDirectory() as folder:
        plan = Path(folder, "plan.yaml")
        return intaglio.compile(
            MODEL, SAMPLES, precision="int8", save_plan=plan, **PER_TENSOR
        ), plan.read_text()


def from_plan(text, **options):
    Path("plan.yaml").write_text(text)
    return intaglio.compile(MODEL, SAMPLES, plan="plan.yaml", **options)


def test_they_take_out_a_mean_error_that_no_single_layer_shows():
    measured = intaglio.compile(MODEL, SAMPLES, precision="int8", effort="low", **PER_TENSOR)
    assert fresh_decibels(MODEL, descended()[0], UNSEEN) > fresh_decibels(MODEL, measured, UNSEEN) + 6


def test_a_plan_gives_them_again():
    compilation, text = descended()
    assert file_bytes(from_plan(text, save_plan="again.yaml")) == file_bytes(compilation)
    assert (
        yaml.safe_load(Path("again.yaml").read_text())["bias_shifts"] == yaml.safe_load(text)["bias_shifts"]
    )


def test_they_go_when_the_error_that_they_made_up_for_does():
    widened = from_plan(descended()[1], set_precision={"stem": "float", "difference": "float"})
    assert "bias_shifts no longer fit" in " ".join(widened.report()["notes"])
    assert fresh_decibels(MODEL, widened, UNSEEN) > 45


def test_they_go_when_precisions_are_left_to_the_search():
    plan = yaml.safe_load(descended()[1]) | {"target_db": 30}
    for tensor in plan["tensors"]:
        del tensor["precision"]
    searched = from_plan(yaml.safe_dump(plan), save_plan="searched.yaml")
    assert fresh_decibels(MODEL, searched, UNSEEN) > 60
    assert file_bytes(from_plan(Path("searched.yaml").read_text())) == file_bytes(searched)


def test_a_model_whose_tensors_may_be_widened_has_none():
    intaglio.compile(MODEL, SAMPLES, save_plan="plan.yaml", **{**PER_TENSOR, "target_db": 40})
    assert "bias_shifts" not in yaml.safe_load(Path("plan.yaml").read_text())


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"shifts": [0.5]}, "channels, but 1 shift"),
        ({"shifts": ["inf"]}, "finite"),
        ({"layer": "diference"}, "no layer with weights named"),
    ],
)
def test_wrong_shifts_are_refused(change, message):
    plan = yaml.safe_load(descended()[1])
    plan["bias_shifts"][0] |= change
    with pytest.raises(intaglio.Error, match=message):
        from_plan(yaml.safe_dump(plan))
