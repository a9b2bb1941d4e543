"""What a second thread gains, and what too many cost."""

import os
from dataclasses import replace
from pathlib import Path

from benchmarks.engines import intaglio_engine
from benchmarks.engines.engine import Engine, Settings
from benchmarks.engines.registry import ENGINES
from benchmarks.latency import measure
from benchmarks.table import Table
from benchmarks.workload import Runner, Workload

CAPTION = (
    "Intaglio's milliseconds on one thread, and its speed on two threads and on four for each core, as "
    "ratios to that. The last ratio is to the fastest peer, with two threads each."
)
COLUMNS = ["Model", "One thread", "Two threads", "Four a core", "To peers on two"]


def threads_table(workloads: list[Workload], settings: Settings) -> Table:
    table = Table(CAPTION, COLUMNS)
    peers = [engine for engine in ENGINES.values() if engine.is_peer and "latency" in engine.tables]
    for workload in workloads:
        path = intaglio_engine.compiled_file(workload, settings)
        ours = [_with_threads(path, count) for count in (1, 2, 4 * len(os.sched_getaffinity(0)))]
        times, _ = measure(workload, ours + peers, replace(settings, threads=2, timed=True))
        one, two, many = (times[engine] for engine in ours)
        rival = min(times[peer] for peer in peers if peer in times)
        table.add_row(
            [
                workload.name,
                f"{one:.2f}",
                *(f"{ratio:.2f}x" for ratio in (one / two, one / many, rival / two)),
            ]
        )
    return table


def _with_threads(path: Path, threads: int) -> Engine:
    def load(_workload: Workload, settings: Settings) -> Runner:
        return intaglio_engine.open_file(path, replace(settings, threads=threads))

    return Engine(f"Intaglio on {threads}", lambda _: {"default": load}, is_peer=False)
