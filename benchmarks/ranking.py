"""Whether the compiler's SQNR ranks builds, good and bad, as mAP and top-1 do."""

from typing import Any

import intaglio

from benchmarks.engines.engine import Settings
from benchmarks.engines.intaglio_engine import IntaglioRunner
from benchmarks.judges import judge_for
from benchmarks.peer_results import PeerResults
from benchmarks.table import Table
from benchmarks.workload import Workload

PHOTOGRAPHS = 50
BUILDS: dict[str, dict[str, Any]] = {
    "bayes-e, int8, min-max": {"march": "bayes-e", "precision": "int8", "ranges": "min-max"},
    "bayes-e, int8": {"march": "bayes-e", "precision": "int8"},
    "int8": {"precision": "int8"},
    "17 dB": {"target_db": 17},
    "23 dB": {"target_db": 23},
}
CAPTION = (
    "Each cell has the summary's worst SQNR on the held-out photographs, and then the points of mAP or top-1 "
    f"that the build loses against ORT float. Each is calibrated on {PHOTOGRAPHS} photographs, "
    "with no learning."
)


def ranking_table(workloads: list[Workload], settings: Settings) -> Table:
    table = Table(CAPTION, ["Model", *BUILDS])
    for workload in workloads:
        if not (workload.decoder or workload.is_classifier):
            continue
        judge = judge_for(workload, PeerResults(workload, settings))
        cells = [workload.name]
        for options in BUILDS.values():
            compilation = intaglio.compile(
                workload.model,
                workload.samples("calibration", PHOTOGRAPHS),
                input_shapes=workload.input_shapes,
                effort="none",
                threads=settings.threads,
                **options,
            )
            report = compilation.report()
            figures = [row for row in report["outputs"] + report["details"] if "allowance" not in row]
            loss = judge.score(judge.measure(IntaglioRunner(compilation))).loss
            cells.append(f"{min(float(row['decibels']) for row in figures):.1f} dB: {loss:z.1f}")
        table.add_row(cells)
    return table
