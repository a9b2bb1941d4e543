"""Saved statistics take the place of calibration."""

from pathlib import Path

import intaglio
import pytest
from checks import file_bytes, raises_naming
from models import model_with_a_fragile_layer, noise, samples_for, small_model

STATISTICS = Path("model.stats")


@pytest.mark.parametrize("options", [{}, {"ranges": "kl"}, {"activation_scales": "per-tensor"}], ids=str)
def test_they_give_the_same_file_whatever_settings_saved_them(options, compile_fragile):
    compile_fragile(precision="int16", activation_scales="per-tensor", save_statistics=STATISTICS)
    assert file_bytes(compile_fragile(statistics=STATISTICS, **options)) == file_bytes(
        compile_fragile(**options)
    )


def test_the_ranges_come_from_them_and_not_from_the_samples(compile_fragile):
    wanted = compile_fragile(save_statistics=STATISTICS).report()["tensors"][0]["seen"]
    model = model_with_a_fragile_layer()
    louder = [{"x": 5 * sample["x"]} for sample in samples_for(model, 4)]
    assert intaglio.compile(model, louder, statistics=STATISTICS).report()["tensors"][0]["seen"] == wanted


def test_with_a_plan_they_need_no_samples(compile_fragile, caplog):
    first = compile_fragile(rounding="nearest", save_statistics=STATISTICS, save_plan="plan.yaml")
    second = intaglio.compile(model_with_a_fragile_layer(), statistics=STATISTICS, plan="plan.yaml")
    assert file_bytes(second) == file_bytes(first)
    assert "no error is measured" in caplog.text
    assert second.report()["outputs"][0]["decibels"] is None


def test_they_settle_dynamic_dimensions():
    model = small_model((1, 3, "height", "width"))
    intaglio.compile(model, [{"image": noise(1, 3, 6, 10)}]).save_statistics(STATISTICS)
    assert intaglio.compile(model, statistics=STATISTICS).info()["inputs"][0]["shape"] == [1, 3, 6, 10]


def test_those_of_another_model_are_refused(compile_fragile):
    compile_fragile(save_statistics=STATISTICS)
    with raises_naming("model.stats", "another model"):
        intaglio.compile(small_model(), statistics=STATISTICS)
    retrained = model_with_a_fragile_layer()
    weights = retrained.graph.initializer[0]
    weights.raw_data = bytes(4) + weights.raw_data[4:]
    with raises_naming("other weights"):
        intaglio.compile(retrained, statistics=STATISTICS)


def test_a_damaged_file_is_refused(compile_fragile):
    compile_fragile(save_statistics=STATISTICS)
    whole = STATISTICS.read_bytes()
    for place in [*range(32), *range(32, len(whole), 997)]:
        for damaged in (whole[:place], whole[:place] + bytes([whole[place] ^ 1]) + whole[place + 1 :]):
            STATISTICS.write_bytes(damaged)
            with raises_naming("model.stats", "--save-statistics"):
                compile_fragile(statistics=STATISTICS)
