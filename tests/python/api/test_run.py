"""Loading a model and running it."""

import gc
import re
from importlib.resources import files
from pathlib import Path

import intaglio
import numpy as np
import pytest
from checks import assert_same_bytes, forced_isa, instruction_sets, raises_naming
from models import identity_model, noise, samples_for, small_model

IMAGE = noise(1, 3, 8, 8)


@pytest.fixture
def compilation():
    return intaglio.compile(small_model(), samples_for(small_model(), 4), output="model.itg")


@pytest.fixture
def model(compilation):
    return intaglio.load("model.itg")


def test_a_loaded_model_is_the_compilation_and_needs_its_file_no_more(compilation, model):
    Path("model.itg").write_bytes(b"")
    assert_same_bytes(compilation.run({"image": IMAGE}), model.run({"image": IMAGE}))
    assert model.info() == compilation.info()


def test_outputs_belong_to_the_caller(compilation):
    model = intaglio.load("model.itg")
    outputs = model.run({"image": IMAGE})
    model.run({"image": -IMAGE})["boxes"].fill(7)
    del model
    gc.collect()
    assert_same_bytes(compilation.run({"image": IMAGE}), outputs)
    assert list(outputs) == ["boxes", "scores"]
    assert all(array.flags.owndata and array.flags.writeable for array in outputs.values())


def test_an_output_that_equals_an_input_is_a_copy():
    found = intaglio.compile(identity_model(IMAGE.shape), precision="float").run({"x": IMAGE})
    assert not np.shares_memory(found["y"], IMAGE)


LAYOUTS = {
    "Fortran order": np.asfortranarray(IMAGE),
    "strided": IMAGE.repeat(2, axis=3)[..., ::2],
    "reversed": IMAGE[:, ::-1].copy()[:, ::-1],
    "big-endian": IMAGE.astype(">f4"),
    "read-only": np.frombuffer(IMAGE.tobytes(), "f").reshape(IMAGE.shape),
    "misaligned": np.frombuffer(b"\0" + IMAGE.tobytes(), "f", offset=1).reshape(IMAGE.shape),
}


@pytest.mark.parametrize("array", LAYOUTS.values(), ids=LAYOUTS)
def test_an_input_may_have_any_layout_and_is_not_changed(model, array):
    assert_same_bytes(model.run({"image": IMAGE.copy()}), model.run({"image": array}))
    np.testing.assert_array_equal(array, noise(1, 3, 8, 8))


MISTAKES = [
    (IMAGE, ["ndarray", "dict"]),
    ({}, ["'image'", "missing"]),
    ({"image": IMAGE, "extra": IMAGE}, ["'extra'", "'image'"]),
    ({0: IMAGE}, ["string"]),
    ({"image": IMAGE.reshape(1, 8, 8, 3)}, ["'image'", "1x8x8x3", "1x3x8x8"]),
    ({"image": IMAGE.astype(np.int32)}, ["'image'", "int32", "float32"]),
    ({"image": IMAGE.astype(np.complex64)}, ["'image'", "complex64"]),
    ({"image": None}, ["'image'", "numbers"]),
    ({"image": [[1], [2, 3]]}, ["'image'", "numbers"]),
]


@pytest.mark.parametrize("method", ["run", "run_reference"])
@pytest.mark.parametrize(("inputs", "words"), MISTAKES, ids=[" ".join(words) for _, words in MISTAKES])
def test_a_wrong_input_is_named_and_does_no_harm(compilation, method, inputs, words):
    run = getattr(compilation, method)
    before = run({"image": IMAGE})
    with raises_naming(*words):
        run(inputs)
    assert_same_bytes(before, run({"image": IMAGE}))


@pytest.mark.parametrize(("path", "word"), [("absent.itg", "absent.itg"), (".", "directory"), (None, "path")])
def test_loading_what_is_no_file(path, word):
    with raises_naming(word):
        intaglio.load(path)


@pytest.mark.parametrize("threads", [-1, 1.5, "2", 2**31 - 1, 2**40])
def test_loading_with_a_wrong_thread_count(compilation, threads):
    with raises_naming("threads"):
        intaglio.load("model.itg", threads)


def test_the_best_instruction_set_that_the_cpu_has_is_the_default(monkeypatch):
    description = Path("/proc/cpuinfo").read_text()
    flags = set(description.split())
    needs = {
        "scalar": set(),
        "avx2": {"avx2", "fma"},
        "zen2": {"avx2", "fma"},
        "avxvnni": {"avx2", "fma", "avx_vnni"},
        "avx512": {"avx512vl", "avx512bw"},
        "avx512vnni": {"avx512_vnni", "avx512vl", "avx512bw"},
    }
    assert instruction_sets() == tuple(name for name, needed in needs.items() if needed <= flags)
    monkeypatch.delenv("INTAGLIO_ISA", raising=False)
    is_zen_1_or_2 = re.search(r"cpu family\s*: (23|24)\n", description)
    assert intaglio.isa() == [name for name in instruction_sets() if name != "zen2" or is_zen_1_or_2][-1]


def test_forcing_an_unknown_or_absent_instruction_set_is_an_error(compilation):
    for name in {"sse9", "avx2", "zen2", "avxvnni", "avx512", "avx512vnni"} - set(instruction_sets()):
        with forced_isa(name), raises_naming("INTAGLIO_ISA", name, "scalar"):
            intaglio.load("model.itg")


def test_the_package_is_marked_as_typed():
    assert files("intaglio").joinpath("py.typed").is_file()
