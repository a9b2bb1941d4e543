"""What choosing ranges by the outputs' error is worth in plain int8."""

import time

import intaglio

from benchmarks.engines.engine import Settings
from benchmarks.engines.intaglio_engine import IntaglioRunner
from benchmarks.judges import judge_for
from benchmarks.peer_results import PeerResults
from benchmarks.table import Table
from benchmarks.workload import Workload

EFFORTS = ("none", "low", "medium")
MARCH = "bayes-e"
CAPTION = (
    "Each cell has the score with `--precision int8` at one `--effort`, and the CPU seconds of compiling. "
    f"COCO detectors are planned for {MARCH}, and the other models for the CPU."
)


def efforts_table(workloads: list[Workload], settings: Settings) -> Table:
    table = Table(CAPTION, ["Model", "Target", *EFFORTS])
    for workload in workloads:
        judge = judge_for(workload, PeerResults(workload, settings))
        march = MARCH if workload.decoder else None
        cells = [workload.name, march or "CPU"]
        for effort in EFFORTS:
            start = time.process_time()
            compilation = intaglio.compile(
                workload.model,
                workload.samples("calibration"),
                input_shapes=workload.input_shapes,
                precision="int8",
                march=march,
                effort=effort,
                threads=settings.threads,
            )
            seconds = time.process_time() - start
            cells.append(f"{judge.score(judge.measure(IntaglioRunner(compilation))).text}, {seconds:.0f} s")
        table.add_row(cells)
    return table
