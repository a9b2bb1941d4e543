"""Intaglio, given the ONNX file unedited. Nothing is cached, as the compiler is what is under test."""

import tempfile
from dataclasses import dataclass
from pathlib import Path

import intaglio

from benchmarks.engines.engine import Settings
from benchmarks.workload import Tensors, Workload

PRECISIONS = ("int8", "int16", "float")


@dataclass(frozen=True)
class IntaglioRunner:
    model: intaglio.Model | intaglio.Compilation

    def __call__(self, inputs: Tensors) -> Tensors:
        return self.model.run(inputs)

    def shares(self) -> list[float]:
        """The percentage of the multiply-adds that is done in each of `PRECISIONS`."""
        steps = self.model.info()["steps"]
        counts = [
            sum(step["multiply_adds"] for step in steps if step["precision"] == precision)
            for precision in PRECISIONS
        ]
        return [100 * count / max(sum(counts), 1) for count in counts]


def write(workload: Workload, path: Path, **options: str) -> None:
    """`options` are keywords of `intaglio.compile`."""
    calibration = () if options.get("precision") == "float" else workload.samples("calibration")
    intaglio.compile(workload.model, calibration, input_shapes=workload.input_shapes, **options).save(path)


def open_file(path: Path, settings: Settings) -> IntaglioRunner:
    return IntaglioRunner(intaglio.load(path, threads=settings.threads))


def load(workload: Workload, settings: Settings, **options: str) -> IntaglioRunner:
    # Through a file, so that what is measured is what users deploy.
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "model.itg")
        write(workload, path, **options)
        return open_file(path, settings)
