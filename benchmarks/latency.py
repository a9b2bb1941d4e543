"""How long one inference takes, and Intaglio's speed relative to the peers."""

import statistics
from dataclasses import dataclass, replace

from benchmarks.engines.engine import Engine, Failure, Settings
from benchmarks.engines.registry import ENGINES
from benchmarks.table import Table
from benchmarks.timing import ROUNDS, interleaved_milliseconds
from benchmarks.workload import Runner, Workload

CAPTION = (
    f"Milliseconds at batch 1, float input to float output: the median over {ROUNDS} interleaved rounds of "
    "each round's best. A ratio above 1 means that Intaglio is faster."
)


@dataclass(frozen=True)
class Ratio:
    """The speed of one engine over that of the fastest of its rivals."""

    title: str
    engine: Engine
    rivals: list[Engine]

    def of(self, times: dict[Engine, float]) -> float | None:
        rival_times = [times[rival] for rival in self.rivals if rival in times]
        return min(rival_times) / times[self.engine] if rival_times and self.engine in times else None


_PEERS = [engine for engine in ENGINES.values() if engine.is_peer]
RATIOS = [
    Ratio("float to ORT float", ENGINES["intaglio-float"], [ENGINES["ort-float"]]),
    Ratio("int8 to fastest peer", ENGINES["intaglio-int8"], _PEERS),
    Ratio("auto to fastest peer", ENGINES["intaglio-auto"], _PEERS),
]


def latency_table(workloads: list[Workload], engines: list[Engine], settings: Settings) -> Table:
    ratios = [ratio for ratio in RATIOS if ratio.engine in engines and set(ratio.rivals) & set(engines)]
    table = Table(CAPTION, ["Model", *(engine.title for engine in engines), *(r.title for r in ratios)])
    all_times = []
    for workload in workloads:
        times, failures = measure(workload, engines, replace(settings, timed=True))
        all_times.append(times)
        cells = [
            f"{times[engine]:.2f}"
            if engine in times
            else table.failure_cell(workload, engine, failures[engine])
            for engine in engines
        ]
        table.add_row([workload.name, *cells, *(_mean_cell(ratio, [times]) for ratio in ratios)])
    if ratios and len(workloads) > 1:
        table.add_row(["Geometric mean", *[""] * len(engines), *(_mean_cell(r, all_times) for r in ratios)])
    return table


def measure(
    workload: Workload, engines: list[Engine], settings: Settings, rounds: int = ROUNDS
) -> tuple[dict[Engine, float], dict[Engine, Failure]]:
    sample = next(workload.samples("val"))

    def warmed_up(run: Runner) -> Runner:
        run(sample)
        return run

    entrants: list[tuple[Engine, Runner]] = []
    failures: dict[Engine, Failure] = {}
    for engine in engines:
        runners = engine.attempt(workload, settings, warmed_up)
        if isinstance(runners, Failure):
            failures[engine] = runners
        else:
            entrants += [(engine, run) for run in runners]

    times: dict[Engine, float] = {}
    measured = interleaved_milliseconds([run for _, run in entrants], sample, rounds)
    for (engine, _), milliseconds in zip(entrants, measured, strict=True):
        times[engine] = min(milliseconds, times.get(engine, milliseconds))
    return times, failures


def _mean_cell(ratio: Ratio, all_times: list[dict[Engine, float]]) -> str:
    """The geometric mean over the models that have the ratio, counted if some do not."""
    values = [value for times in all_times if (value := ratio.of(times)) is not None]
    if not values:
        return ""
    count = f" ({len(values)} of {len(all_times)} models)" if len(values) < len(all_times) else ""
    return f"{statistics.geometric_mean(values):.2f}x{count}"
