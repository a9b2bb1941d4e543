"""Whole networks, from ONNX to outputs."""

import intaglio
import pytest
from checks import (
    assert_close,
    assert_same_bytes,
    file_bytes,
    forced_isa,
    instruction_sets,
    run_everywhere,
    run_onnxruntime,
    step_ops,
)
from models import samples_for
from networks import NETWORKS

# int16 gains little on int8, since its weights still have 8 bits.
LEAST_DECIBELS = {"float": 80, "int16": 68, "int8": 33}


@pytest.fixture(scope="module", params=NETWORKS, ids=lambda network: network.__name__)
def model(request):
    return request.param()


@pytest.fixture(scope="module", params=LEAST_DECIBELS)
def precision(request):
    return request.param


@pytest.fixture(scope="module")
def compilation(model, precision):
    return intaglio.compile(model, samples_for(model, 20), precision=precision)


@pytest.fixture
def unseen(model):
    return samples_for(model, 1, seed=99)[0]


def test_is_close_to_onnxruntime(model, precision, compilation, unseen):
    assert_close(run_onnxruntime(model, unseen), compilation.run(unseen), LEAST_DECIBELS[precision])


@pytest.mark.parametrize("gain", [1, 50], ids=["in range", "saturating"])
def test_gives_the_same_bytes_everywhere(compilation, unseen, gain):
    inputs = {name: gain * array for name, array in unseen.items()}
    assert_same_bytes(run_everywhere(compilation, inputs, (1, 2, 5)), compilation.run(inputs))


def test_a_run_leaves_nothing_behind_for_the_next(compilation, unseen):
    first = compilation.run(unseen)
    compilation.run({name: array * float("nan") for name, array in unseen.items()})
    assert_same_bytes(first, compilation.run(unseen))


def test_multiplies_in_the_precision_asked_for_and_never_rescales(precision, compilation):
    assert list(compilation.info()["multiply_adds"]) == [precision]
    assert "requantize" not in step_ops(compilation)


def test_every_weighted_node_is_the_source_of_a_step(model, compilation):
    weighted = {node.name for node in model.graph.node if node.op_type in ("Conv", "Gemm", "MatMul")}
    assert weighted <= {source for step in compilation.info()["steps"] for source in step["sources"]}


def test_compiles_to_the_same_file_everywhere(model, precision, compilation):
    wanted = file_bytes(compilation)
    for isa, threads in zip(instruction_sets(), (1, 3, 1), strict=False):
        with forced_isa(isa):
            again = intaglio.compile(model, samples_for(model, 20), precision=precision, threads=threads)
        assert file_bytes(again) == wanted, f"{isa} with {threads} threads"
