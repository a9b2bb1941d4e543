"""Keeping a session's threads on chosen cores."""

import os
from pathlib import Path

import intaglio
import pytest
from checks import assert_same_bytes, raises_naming
from models import noise, small_model

CORES = sorted(os.sched_getaffinity(0))


@pytest.fixture(autouse=True)
def compilation():
    return intaglio.compile(small_model(), precision="float", output="model.itg")


def thread_ids():
    return {int(task.name) for task in Path("/proc/self/task").iterdir()}


def test_each_thread_has_its_core_and_the_caller_gets_its_own_back(compilation):
    before = thread_ids()
    model = intaglio.load("model.itg", cores=reversed(CORES))
    assert sorted(sorted(os.sched_getaffinity(one)) for one in thread_ids() - before) == [
        [core] for core in CORES[:-1]
    ]
    inputs = {"image": noise(1, 3, 8, 8)}
    assert_same_bytes(compilation.run(inputs), model.run(inputs))
    assert sorted(os.sched_getaffinity(0)) == CORES


@pytest.mark.parametrize(
    ("cores", "words"),
    [
        ([], "empty"),
        (CORES[:1] * 2, "twice"),
        ([1023], "core 1023"),
        ([CORES[0], 5000], "core 5000"),
        *[(wrong, "such as [4, 5]") for wrong in (2, "0,1", [-1], [0.5], [2**40])],
    ],
)
def test_wrong_cores_are_refused(cores, words):
    with raises_naming(words):
        intaglio.load("model.itg", cores=cores)
    assert sorted(os.sched_getaffinity(0)) == CORES


def test_threads_and_cores_exclude_each_other():
    with raises_naming("threads", "cores"):
        intaglio.load("model.itg", 2, cores=CORES)
