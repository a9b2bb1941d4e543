"""Samples that are not what the model will meet get a warning, and good ones get none."""

import intaglio
import numpy as np
import pytest
from checks import raises_naming
from models import Builder, noise, small_model, two_input_model

SHAPE = (1, 3, 8, 8)


def pixels(count=20):
    return [np.random.default_rng(seed).integers(0, 256, SHAPE).astype("f") for seed in range(count)]


def warnings_for(arrays, model=None, **options):
    compilation = intaglio.compile(model or small_model(), [{"image": array} for array in arrays], **options)
    return {warning["kind"]: warning["message"] for warning in compilation.report()["warnings"]}


@pytest.mark.parametrize("scale", [lambda x: x, lambda x: x / 255, lambda x: x / 127.5 - 1])
def test_ordinary_samples_get_none(scale):
    assert warnings_for(map(scale, pixels())) == {}


def test_too_few():
    assert "only 19 samples" in warnings_for(pixels(19))["too_few"]


@pytest.mark.parametrize(
    ("arrays", "words"),
    [
        (pixels(1) * 20, "all 20 samples are identical"),
        ([pixels(1)[0] + noise(*SHAPE, seed=seed) for seed in range(20)], "nearly identical"),
        (pixels(4) * 5, "copies of only 4"),
    ],
)
def test_all_alike(arrays, words, caplog):
    assert words in warnings_for(arrays)["all_alike"]
    assert words in caplog.text


def test_an_input_that_never_changes():
    assert "'image' is 0 everywhere" in warnings_for([np.zeros(SHAPE, "f")] * 20)["constant_input"]


def test_a_range_that_a_usual_mistake_leaves_is_named_and_gets_no_verdict():
    report = intaglio.compile(small_model(), [{"image": array / 255 / 255} for array in pixels()]).report()
    assert "spans 0 to 0.003922 in the samples, but 0 to 1 is usual" in report["warnings"][0]["message"]
    assert report["meets_target"] is None


@pytest.mark.parametrize(("divisor", "found"), [(255 * 255, "0 to 0.003922"), (1, "0 to 255")])
def test_arrays_that_contradict_the_flags_are_refused_with_both_ranges(divisor, found):
    with raises_naming(f"spans {found} in the samples", "give 0 to 1"):
        warnings_for([array / divisor for array in pixels()], std=255)


def test_the_flags_may_be_for_only_one_of_the_inputs():
    samples = [{"left": array / 255, "right": array / 10} for array in pixels()]
    assert intaglio.compile(two_input_model(), samples, std=255).report()["warnings"] == []


def test_scaled_samples_for_a_model_that_scales_them_itself():
    b = Builder()
    model = b.model(y=b.conv(b.op("Div", b.input("image", SHAPE), 255.0), 4))
    message = warnings_for([array / 255 for array in pixels()], model)["preprocessing"]
    assert all(words in message for words in ["spans 0 to 1", "expects 0 to 255", "twice"])
    assert warnings_for(pixels(), model) == {}
