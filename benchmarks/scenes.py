"""How much accuracy is kept in light that calibration's photographs did not have."""

from dataclasses import replace

import intaglio

from benchmarks.engines.engine import Settings
from benchmarks.engines.intaglio_engine import IntaglioRunner
from benchmarks.judges import judge_for
from benchmarks.lights import LIGHTS
from benchmarks.peer_results import PeerResults
from benchmarks.table import Table
from benchmarks.workload import Workload

COUNTS = (50, 10)
CAPTION = (
    "mAP or top-1 of ORT float, and then the points that Intaglio loses on the same pixels, calibrated on "
    f"{COUNTS[0]} and on {COUNTS[1]} clean photographs. The last column is the percentage of "
    "multiply-adds in int8."
)


def scenes_table(workloads: list[Workload], settings: Settings) -> Table:
    table = Table(CAPTION, ["Model", *(light.title() for light in LIGHTS), "int8"])
    for workload in workloads:
        if not (workload.decoder or workload.is_classifier):
            continue
        runners = [_calibrated_on(count, workload, settings) for count in COUNTS]
        cells = [_cell(replace(workload, light=light), runners, settings) for light in LIGHTS]
        table.add_row([workload.name, *cells, " / ".join(f"{run.shares()[0]:.0f}" for run in runners)])
    return table


def _calibrated_on(count: int, workload: Workload, settings: Settings) -> IntaglioRunner:
    samples = workload.samples("calibration", count)
    return IntaglioRunner(
        intaglio.compile(
            workload.model, samples, input_shapes=workload.input_shapes, threads=settings.threads
        )
    )


def _cell(workload: Workload, runners: list[IntaglioRunner], settings: Settings) -> str:
    peers = PeerResults(workload, settings)
    judge = judge_for(workload, peers)
    in_float = judge.score(peers.reference(judge.measure)).value
    losses = (in_float - judge.score(judge.measure(run)).value for run in runners)
    return f"{in_float:.1f}: " + " / ".join(f"{loss:z.1f}" for loss in losses)
