"""Inputs that decide shapes."""

import intaglio
import numpy as np
import pytest
from checks import assert_close, raises_naming, run_onnxruntime
from command import succeed
from models import Builder, noise, save_samples


def shrinking_model():
    b = Builder()
    ratio = b.input("ratio", [1])
    small = b.op("Resize", b.input("x", [1, 3, 16, 16]), "", b.op("Concat", [1.0, 1.0], ratio, ratio, axis=0))
    return b.model(y=b.op("Conv", small, b.weights(4, 3, 3, 3)))


def samples(*ratios):
    return [{"x": noise(1, 3, 16, 16, seed=seed), "ratio": np.float32([r])} for seed, r in enumerate(ratios)]


def test_samples_that_agree_fix_it_and_each_run_checks_it():
    compilation = intaglio.compile(shrinking_model(), samples(0.5, 0.5))
    (same, other) = samples(0.5, 0.25)
    assert_close(run_onnxruntime(shrinking_model(), same), compilation.run(same), 30)
    with raises_naming("ratio = 0.5", "--fix-input"):
        compilation.run(other)


def test_samples_that_differ_do_not():
    with raises_naming("Resize", "'ratio'", "--fix-input"):
        intaglio.compile(shrinking_model(), samples(0.5, 0.25))


def test_an_option_fixes_it_without_samples():
    compilation = intaglio.compile(shrinking_model(), precision="float", fix_input={"ratio": 0.3})
    (sample,) = samples(0.3)
    assert_close(run_onnxruntime(shrinking_model(), sample), compilation.run(sample))


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ("rate=1", ["'rate'", "'ratio'"]),
        ("ratio=1,2", ["2 numbers"]),
        ("ratio", ["NAME=0.25"]),
        ("ratio=x", ["NAME=0.25"]),
    ],
)
def test_a_wrong_option_is_refused(given, words):
    with raises_naming("--fix-input", *words):
        intaglio.compile(shrinking_model(), precision="float", fix_input=given)


def test_verify_and_bench_know_the_value(tmp_path):
    save_samples(tmp_path / "samples", samples(0.5, 0.5))
    (tmp_path / "model.onnx").write_bytes(shrinking_model().SerializeToString())
    intaglio.compile(tmp_path / "model.onnx", tmp_path / "samples", output=tmp_path / "m.itg")
    checked = succeed(
        "verify", tmp_path / "m.itg", "--against", tmp_path / "model.onnx", "--data", tmp_path / "samples"
    )
    assert "dB" in checked.stdout
    assert "median" in succeed("bench", tmp_path / "m.itg", "--seconds", "0.01").stdout


@pytest.mark.parametrize("kind", [list, tuple, np.array])
def test_the_option_takes_several_numbers(kind):
    b = Builder()
    model = b.model(y=b.op("Resize", b.input("x", [1, 3, 4, 4]), "", b.input("ratios", [4])))
    compilation = intaglio.compile(model, precision="float", fix_input={"ratios": kind([1, 1, 1.5, 2])})
    sample = {"x": noise(1, 3, 4, 4), "ratios": np.float32([1, 1, 1.5, 2])}
    assert_close(run_onnxruntime(model, sample), compilation.run(sample))
