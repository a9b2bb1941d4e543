"""Whether the summary's verdict holds on photographs that the compiler never saw."""

import json
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

import intaglio
import numpy as np
from PIL import Image

from benchmarks.engines.engine import Settings
from benchmarks.judges import DECIBEL_PHOTOGRAPHS
from benchmarks.lights import as_photograph
from benchmarks.metrics.decibels import worst_decibels
from benchmarks.peer_results import PeerResults
from benchmarks.table import Table
from benchmarks.workload import Tensors, Workload

CAPTION = (
    f"The verdict on the default target, and then the worst figure in dB on {DECIBEL_PHOTOGRAPHS} unseen "
    "photographs: the lower of what `intaglio verify` finds and of the plain figure against ORT float."
)
VERDICTS = {True: "met", False: "not met", None: "none"}


def _clips(workload: Workload, clips: int, frames: int) -> Iterator[Tensors]:
    """A camera pans over each photograph, with a flickering exposure and some noise."""
    random = np.random.default_rng(0)
    for path in workload.photographs("calibration")[:clips]:
        with Image.open(path) as file:
            photograph = file.convert("RGB")
        for progress in np.linspace(0, 1, frames):
            corner = np.array([0.2 * progress, 0.1 * progress]) * photograph.size
            left, top, right, bottom = np.rint([*corner, *(corner + 0.8 * np.array(photograph.size))])
            pixels = np.asarray(photograph.crop((left, top, right, bottom)), np.float32)
            noise = 3 * random.standard_normal(pixels.shape, np.float32)
            yield workload.inputs_of(as_photograph(pixels * random.uniform(0.95, 1.05) + noise))


CALIBRATIONS: dict[str, Callable[[Workload], Iterator[Tensors]]] = {
    "10 photographs": lambda workload: workload.samples("calibration", 10),
    "20 photographs": lambda workload: workload.samples("calibration", 20),
    "50 photographs": lambda workload: workload.samples("calibration", 50),
    "1 clip of 50": lambda workload: _clips(workload, 1, 50),
    "5 clips of 20": lambda workload: _clips(workload, 5, 20),
}


def verdicts_table(workloads: list[Workload], settings: Settings) -> Table:
    table = Table(CAPTION, ["Model", *CALIBRATIONS])
    for workload in workloads:
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            (folder / "unseen").mkdir()
            for index, sample in enumerate(workload.samples("val", DECIBEL_PHOTOGRAPHS)):
                np.savez(folder / "unseen" / f"{index:02}.npz", allow_pickle=False, **sample)
            cells = [
                _cell(workload, samples(workload), folder, settings) for samples in CALIBRATIONS.values()
            ]
        table.add_row([workload.name, *cells])
    return table


def _cell(workload: Workload, samples: Iterator[Tensors], folder: Path, settings: Settings) -> str:
    file, report = folder / "model.itg", folder / "report.json"
    compilation = intaglio.compile(
        workload.model, samples, input_shapes=workload.input_shapes, threads=settings.threads, output=file
    )
    flags = ["--against", workload.model, "--data", folder / "unseen", "--report", report]
    flags += ["--min-db=-999", f"--threads={settings.threads}"]
    subprocess.run(
        [sys.executable, "-m", "intaglio", "verify", file, *map(str, flags)], check=True, capture_output=True
    )
    facts = json.loads(report.read_text())
    figures = [float(row["decibels"]) for row in facts["outputs"] + facts["details"]]
    # Without forcing, rows that swap places would count as error.
    if not facts["selections_are_forced"]:
        expected = PeerResults(workload, settings).reference_outputs(DECIBEL_PHOTOGRAPHS)
        found = map(compilation.run, workload.samples("val", DECIBEL_PHOTOGRAPHS))
        figures.append(worst_decibels(expected, found))
    return f"{VERDICTS[compilation.report()['meets_target']]}, {min(figures):.1f}"
