"""Intaglio, given the ONNX file unedited."""

import functools
import hashlib
from dataclasses import dataclass
from pathlib import Path

import intaglio
from intaglio import _native

from benchmarks.cache import cached_file, fingerprint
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


@functools.cache
def folder_of_this_build(cache: Path) -> Path:
    return cache / f"intaglio-{hashlib.sha256(Path(_native.__file__).read_bytes()).hexdigest()[:12]}"


def compiled_file(workload: Workload, settings: Settings, **options: str) -> Path:
    """`options` are keywords of `intaglio.compile`. All tables share the file until Intaglio is rebuilt."""
    options = {"precision": "auto", **options}

    def write(path: Path) -> None:
        calibration = () if options.get("precision") == "float" else workload.samples("calibration")
        intaglio.compile(workload.model, calibration, input_shapes=workload.input_shapes, **options).save(
            path
        )

    settings_text = f"{workload.input_shapes} {workload.light} {options}"
    name = f"{workload.name}-{fingerprint(workload, settings_text)}.itg"
    return cached_file(folder_of_this_build(settings.cache) / name, write)


def open_file(path: Path, settings: Settings) -> IntaglioRunner:
    return IntaglioRunner(intaglio.load(path, threads=settings.threads))


def load(workload: Workload, settings: Settings, **options: str) -> IntaglioRunner:
    # Through a file, so that what is measured is what users deploy.
    return open_file(compiled_file(workload, settings, **options), settings)
