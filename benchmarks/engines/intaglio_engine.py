"""Intaglio, given the ONNX file unedited. Nothing is cached, as the compiler is what is under test."""

import tempfile
from pathlib import Path

import intaglio

from benchmarks.engines.engine import Settings
from benchmarks.workload import Runner, Workload


def load(workload: Workload, settings: Settings, *, precision: str) -> Runner:
    calibration = () if precision == "float" else workload.samples("calibration")
    compilation = intaglio.compile(
        workload.model, calibration, input_shapes=workload.input_shapes, precision=precision
    )
    # Through a file, so that what is measured is what users deploy.
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "model.itg")
        compilation.save(path)
        run: Runner = intaglio.load(path, threads=settings.threads).run
    return run
