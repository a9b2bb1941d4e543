"""How much time and memory quantizing takes, in Intaglio and in NNCF."""

import json
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import onnx

from benchmarks import compile_worker
from benchmarks.compile_worker import COST_FILE, QUANTIZERS
from benchmarks.engines.engine import Failure
from benchmarks.engines.static_model import per_channel_model
from benchmarks.stored_samples import store_samples
from benchmarks.table import Table
from benchmarks.workload import Workload

CAPTION = (
    "From the ONNX file to the saved result, with default settings and the same decoded samples, each in a "
    "fresh process. The time leaves out imports; the peak resident memory does not. The ratios are to the "
    "faster NNCF back end, and below 1 means less."
)
COLUMNS = ["Model", "Quantizer", "Seconds", "Peak MB", "Time ratio", "Memory ratio"]


@dataclass(frozen=True)
class Cost:
    seconds: float
    peak_bytes: int


def compile_table(workloads: list[Workload]) -> Table:
    table = Table(CAPTION, COLUMNS)
    for workload in workloads:
        costs = _costs(workload)
        peers = [cost for name, cost in costs.items() if QUANTIZERS[name].is_peer and isinstance(cost, Cost)]
        fastest = min(peers, key=lambda cost: cost.seconds, default=None)
        for name, cost in costs.items():
            cells = (
                [table.failure_cell(workload, QUANTIZERS[name], cost), "", "", ""]
                if isinstance(cost, Failure)
                else [f"{cost.seconds:.1f}", f"{cost.peak_bytes / 1e6:.0f}", *_ratios(cost, fastest)]
            )
            table.add_row([workload.name, QUANTIZERS[name].title, *cells])
    return table


def _ratios(cost: Cost, rival: Cost | None) -> list[str]:
    if rival is None:
        return ["", ""]
    return [f"{cost.seconds / rival.seconds:.2f}x", f"{cost.peak_bytes / rival.peak_bytes:.2f}x"]


def _costs(workload: Workload) -> dict[str, Cost | Failure]:
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        store_samples(workload.samples("calibration"), folder)
        return {name: _cost(name, workload, folder) for name in QUANTIZERS}


def _cost(name: str, workload: Workload, folder: Path) -> Cost | Failure:
    model = workload.model
    if QUANTIZERS[name].is_peer:  # As in the other tables, only the peers get a prepared file.
        model = folder / "prepared.onnx"
        try:
            onnx.save(per_channel_model(workload), model)
        except RuntimeError as error:
            return Failure(f"could not raise the opset: {error}")
    command = [sys.executable, "-m", compile_worker.__name__, name, str(model), str(folder)]
    process = subprocess.run(command, capture_output=True, text=True, check=False)
    if process.returncode != 0:
        last_line = process.stderr.strip().rpartition("\n")[2]
        return Failure(f"exit status {process.returncode}: {last_line}")
    return Cost(**json.loads((folder / COST_FILE).read_text()))
