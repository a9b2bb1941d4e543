"""Python's threads and forked processes."""

import multiprocessing
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import intaglio
import pytest
from checks import assert_same_bytes
from command import TIMEOUT
from models import samples_for, small_model

MODEL = small_model([1, 3, 96, 96])
SAMPLES = samples_for(MODEL, 8)


@pytest.fixture
def model():
    intaglio.compile(MODEL, SAMPLES, output="model.itg")
    return intaglio.load("model.itg", threads=3)


def lets_another_thread_run(work):
    """Python is told never to switch threads by itself, so the other runs only if `work` releases the GIL."""
    start, ran = threading.Event(), threading.Event()
    other = threading.Thread(target=lambda: start.wait() and ran.set())
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    try:
        other.start()
        start.set()
        for _ in range(5000):
            work()
            if ran.is_set():
                return True
        return False
    finally:
        sys.setswitchinterval(interval)
        other.join()


def test_the_gil_is_released_while_it_works(model):
    assert not lets_another_thread_run(lambda: sum(range(1000))), "the check cannot tell"
    assert lets_another_thread_run(lambda: model.run(SAMPLES[0]))
    assert lets_another_thread_run(lambda: intaglio.load("model.itg"))
    assert lets_another_thread_run(lambda: intaglio.compile(MODEL, precision="float"))


def test_an_idle_session_uses_no_cpu():
    intaglio.compile(MODEL, SAMPLES, output="model.itg")
    others = set(Path("/proc/self/task").iterdir())
    model = intaglio.load("model.itg", threads=3)
    model.run(SAMPLES[0])
    workers = set(Path("/proc/self/task").iterdir()) - others
    assert len(workers) == 2

    def activity():
        """Each worker's state, and how often it has given up its core."""
        lines = [line for worker in workers for line in (worker / "status").read_text().splitlines()]
        return [line for line in lines if line.startswith("State") or "ctxt_switches" in line]

    deadline = time.monotonic() + TIMEOUT
    while True:
        before = activity()
        time.sleep(0.1)
        if activity() == before and sum("sleeping" in line for line in before) == len(workers):
            break
        assert time.monotonic() < deadline


def test_threads_share_a_model(model):
    wanted = [model.run(sample) for sample in SAMPLES]
    with ThreadPoolExecutor(4) as pool:
        for expected, found in zip(wanted * 10, pool.map(model.run, SAMPLES * 10), strict=True):
            assert_same_bytes(expected, found)


def test_threads_compile_at_once(model):
    with ThreadPoolExecutor(4) as pool:
        for compilation in pool.map(lambda _: intaglio.compile(MODEL, iter(SAMPLES)), range(4)):
            assert_same_bytes(model.run(SAMPLES[0]), compilation.run(SAMPLES[0]))


def exit_code_in_a_fork(work):
    child = multiprocessing.get_context("fork").Process(target=work)
    child.start()
    child.join(TIMEOUT)
    child.kill()
    return child.exitcode


@pytest.mark.filterwarnings("ignore:.*multi-threaded:DeprecationWarning")
@pytest.mark.usefixtures("model")
def test_a_forked_child_runs_and_drops_a_model_that_was_in_use():
    models = [intaglio.load("model.itg", threads=3)]
    wanted = models[0].run(SAMPLES[0])
    assert exit_code_in_a_fork(lambda: assert_same_bytes(wanted, models.pop().run(SAMPLES[0]))) == 0
    assert_same_bytes(wanted, models[0].run(SAMPLES[0]))


@pytest.mark.filterwarnings("ignore:.*multi-threaded:DeprecationWarning")
def test_a_child_forked_during_another_threads_run_can_run(model):
    wanted = model.run(SAMPLES[0])
    done = threading.Event()

    def keep_running():
        while not done.is_set():
            model.run(SAMPLES[1])

    with ThreadPoolExecutor(2) as pool:
        for _ in range(2):
            pool.submit(keep_running)
        try:
            for _ in range(5):
                assert exit_code_in_a_fork(lambda: assert_same_bytes(wanted, model.run(SAMPLES[0]))) == 0
        finally:
            done.set()
