"""The parts of the benchmarks that turn outputs into figures, and that need no peer."""

import itertools
import math
import sys

import intaglio
import numpy as np
import onnx
import pytest
import yaml
from checks import decibels, run_onnxruntime
from models import small_model
from pictures import made_up
from PIL import Image

from benchmarks import all_tables, cliff_cases, cliffs, suppression_time, timing
from benchmarks.metrics.decibels import worst_decibels
from benchmarks.suite import load_workloads


def test_a_suites_model_is_fed_and_scored(tmp_path):
    model = small_model((1, 3, 16, 16))
    for folder in ("models", "coco/calibration"):
        (tmp_path / folder).mkdir(parents=True)
    onnx.save(model, tmp_path / "models" / "tiny.onnx")
    image = {"name": "image", "shape": [1, 3, 16, 16], "layout": "NCHW", "color": "bgr", "resize": "stretch"}
    (tmp_path / "models.yaml").write_text(
        yaml.dump({"tiny": {"image": {**image, "mean": [0], "std": [255]}}})
    )
    for seed in range(4):
        Image.fromarray(made_up(seed)).resize((16, 16)).save(
            tmp_path / "coco" / "calibration" / f"{seed}.png"
        )

    (workload,) = load_workloads(tmp_path, ["tiny"], tmp_path)
    samples = list(workload.samples("calibration"))
    red = np.asarray(Image.fromarray(made_up(0)).resize((16, 16)))[..., 0]
    np.testing.assert_allclose(samples[0]["image"][0, 2], red / 255, atol=1e-6)
    wanted = [run_onnxruntime(model, sample) for sample in samples]
    found = list(map(intaglio.compile(workload.model, samples).run, samples))
    each = [decibels([run[name] for run in wanted], [run[name] for run in found]) for name in wanted[0]]
    assert worst_decibels(wanted, found) == pytest.approx(min(each))


@pytest.mark.parametrize("case", cliff_cases.CASES, ids=lambda case: case.title)
def test_each_operator_that_is_timed_gives_what_onnxruntime_does(case):
    for dtype, columns in itertools.product(case.types, [1, 3, 64]):
        inputs = cliff_cases.inputs_of(case, dtype, columns)
        model = cliff_cases.model_of(case, inputs)
        found = cliffs.compiled(case, inputs, "float").run(inputs)
        if dtype == "int16":  # ONNX Runtime lacks some operators in this type.
            inputs, found = cliff_cases.inputs_of(case, "int32", columns), widened(found)
            model = cliff_cases.model_of(case, inputs)
        wanted = run_onnxruntime(model, inputs)["y"]
        np.testing.assert_allclose(
            found["y"], wanted, rtol=0, atol=1e-4 * (case in cliff_cases.HEAVY), strict=True
        )


@pytest.mark.parametrize(
    ("title", "op"),
    [
        ("Add bounded rows", "same_length"),
        ("Concat bounded rows", "append"),
        ("GatherND", "wrap_indices"),
        ("Weighted samples", "sampled_sum"),
        ("Attention in int8", "quantized_attention"),
        ("Filter after a layer", "filter"),
    ],
)
def test_the_cases_for_the_rarer_steps_reach_them(title, op):
    (case,) = (case for case in cliff_cases.CASES if case.title == title)
    compilation = cliffs.compiled(case, cliff_cases.inputs_of(case, "float32", 64), case.precision)
    assert op in [step["op"] for step in compilation.info()["steps"]]


def widened(tensors):
    return {name: one.astype(np.int32) if one.dtype == np.int16 else one for name, one in tensors.items()}


@pytest.mark.parametrize("job", suppression_time.JOBS, ids=str)
def test_each_suppression_that_is_timed_keeps_onnxruntimes_boxes(job):
    model, inputs = suppression_time.suppression(*job)
    found = intaglio.compile(model, precision="float").run(inputs)
    np.testing.assert_array_equal(found["y"], run_onnxruntime(model, inputs)["y"])


def test_tables_are_kept_unless_they_fail(tmp_path, capsys):
    def printing(text, status=0):
        return [sys.executable, "-c", f"print({text!r}); raise SystemExit({status})"]

    first = {"good": printing("once"), "bad": printing("half", 1), "absent": [str(tmp_path / "none")]}
    assert all_tables.print_tables(first, tmp_path) == ["bad", "absent"]
    assert "half" in capsys.readouterr().out
    assert all_tables.print_tables({"good": printing("twice"), "bad": printing("whole")}, tmp_path) == []
    assert capsys.readouterr().out.split() == ["##", "good", "once", "##", "bad", "whole"]


def test_a_nan_is_the_worst_result():
    ones = {"a": np.ones(2), "b": np.ones(2)}
    assert worst_decibels([ones], [{**ones, "b": np.array([1, np.nan])}]) == -math.inf


def test_each_runner_gets_its_own_time_whichever_goes_first(monkeypatch):
    now = [0.0]
    monkeypatch.setattr(timing.time, "perf_counter", lambda: now[0])

    def taking(seconds):
        return lambda _: now.__setitem__(0, now[0] + seconds)

    assert timing.interleaved_milliseconds([taking(0.002), taking(0.03)], {}, 3) == pytest.approx([2, 30])
