"""What it costs to start: the time and memory to load a model and run it once."""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import onnx

from benchmarks import footprint_worker
from benchmarks.engines import intaglio_engine, onnxruntime_engine
from benchmarks.engines.engine import Failure, Settings
from benchmarks.engines.registry import ENGINES
from benchmarks.engines.static_model import static_model
from benchmarks.table import Table
from benchmarks.workload import Workload

ROUNDS = 3
CAPTION = (
    f"Loading a model and running it once, in a fresh process: the least of {ROUNDS} rounds. ORT has the "
    "best of its float and int8 files. The time leaves out imports; the peak resident memory does not. The "
    "arena is beside the largest set of tensors that are live at once."
)
COLUMNS = ["Model", "ORT ms", "Intaglio ms", "ORT MB", "Intaglio MB", "Arena MB", "Arena to live"]


def footprint_table(workloads: list[Workload], settings: Settings) -> Table:
    table = Table(CAPTION, COLUMNS)
    for workload in workloads:
        with tempfile.TemporaryDirectory() as temporary:
            table.add_row(_row(workload, settings, Path(temporary)))
    return table


def _row(workload: Workload, settings: Settings, folder: Path) -> list[str]:
    sample, in_float = folder / "sample.npz", folder / "float.onnx"
    np.savez(sample, allow_pickle=False, **next(workload.samples("val")))
    ours = intaglio_engine.compiled_file(workload, settings)
    onnx.save(static_model(workload), in_float)

    def checked_file(scope: str, _load: object) -> Path:
        path = onnxruntime_engine.int8_file(workload, settings, scope)
        onnxruntime_engine.runner(path.read_bytes(), 1)(dict(np.load(sample)))
        return path

    in_int8 = ENGINES["ort-int8"].attempt_unloaded(workload, checked_file)
    files = [ours, in_float, *([] if isinstance(in_int8, Failure) else in_int8)]
    costs = np.array([[_cost(file, sample, settings.threads) for file in files] for _ in range(ROUNDS)])
    (seconds, peak), (peer_seconds, peer_peak) = costs[:, 0].min(axis=0), costs[:, 1:].min(axis=(0, 1))
    info = intaglio_engine.open_file(ours, settings).model.info()
    return [
        workload.name,
        *(f"{value:.0f}" for value in (1e3 * peer_seconds, 1e3 * seconds, peer_peak / 1e6, peak / 1e6)),
        f"{info['arena_bytes'] / 1e6:.2f}",
        f"{info['arena_bytes'] / info['live_bytes']:.2f}x",
    ]


def _cost(model: Path, sample: Path, threads: int) -> list[float]:
    command = [sys.executable, "-m", footprint_worker.__name__, str(model), str(sample), str(threads)]
    return list(map(float, subprocess.run(command, capture_output=True, check=True).stdout.split()))
