"""Whether an engine computes the same function as ONNX Runtime in float."""

from benchmarks.engines import onnxruntime_engine
from benchmarks.engines.engine import Engine, Failure, Settings
from benchmarks.metrics.decibels import format_decibels, worst_decibels
from benchmarks.table import Table
from benchmarks.workload import Runner, Workload

PHOTOGRAPHS = 4


def fidelity_table(workloads: list[Workload], engines: list[Engine], settings: Settings) -> Table:
    caption = f"The worst output against ORT float, over {PHOTOGRAPHS} photographs."
    table = Table(caption, ["Model", *(engine.title for engine in engines)])
    for workload in workloads:
        table.add_row(_row(table, workload, engines, settings))
    return table


def _row(table: Table, workload: Workload, engines: list[Engine], settings: Settings) -> list[str]:
    samples = list(workload.samples("val", PHOTOGRAPHS))
    expected = list(map(onnxruntime_engine.load_float(workload, settings), samples))

    def compare(run: Runner) -> float:
        return worst_decibels(expected, map(run, samples))

    cells = [workload.name]
    if workload.decoder == "detr":
        table.notes.append(f"{workload.name} ends in a TopK, so near ties that swap places count as error.")
        cells = [f"{workload.name} ({len(table.notes)})"]
    for engine in engines:
        results = engine.attempt(workload, settings, compare)
        if isinstance(results, Failure):
            cells.append(table.failure_cell(workload, engine, results))
        else:
            cells.append(format_decibels(max(results)))
    return cells
