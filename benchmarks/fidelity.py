"""Whether an engine computes the same function as ONNX Runtime in float."""

import tempfile
from pathlib import Path

from benchmarks.engines import onnxruntime_engine
from benchmarks.engines.engine import Engine, Failure, Settings
from benchmarks.metrics.decibels import format_decibels, worst_decibels
from benchmarks.selections import with_forced_selections
from benchmarks.table import Table
from benchmarks.workload import Runner, Workload

PHOTOGRAPHS = 4


def fidelity_table(workloads: list[Workload], engines: list[Engine], settings: Settings) -> Table:
    caption = (
        f"The worst output against ORT float, over {PHOTOGRAPHS} photographs, with its choices at each TopK."
    )
    table = Table(caption, ["Model", *(engine.title for engine in engines)])
    for workload in workloads:
        with tempfile.TemporaryDirectory() as folder:
            table.add_row(_row(table, workload, engines, settings, Path(folder)))
    return table


def _row(
    table: Table, workload: Workload, engines: list[Engine], settings: Settings, folder: Path
) -> list[str]:
    workload, samples = with_forced_selections(
        workload, list(workload.samples("val", PHOTOGRAPHS)), settings, folder
    )
    expected = list(map(onnxruntime_engine.load_float(workload, settings), samples))

    def compare(run: Runner) -> float:
        return worst_decibels(expected, map(run, samples))

    cells = [workload.name]
    for engine in engines:
        results = engine.attempt(workload, settings, compare)
        if isinstance(results, Failure):
            cells.append(table.failure_cell(workload, engine, results))
        else:
            cells.append(format_decibels(max(results)))
    return cells
