"""How much of the float model's accuracy each engine keeps."""

import statistics
from dataclasses import dataclass
from typing import Any

from benchmarks.engines.engine import Engine, Failure, Loader, Settings
from benchmarks.engines.intaglio_engine import PRECISIONS, IntaglioRunner
from benchmarks.hub import HUB_MODELS
from benchmarks.judges import DECIBEL_PHOTOGRAPHS, Judge, Score, judge_for
from benchmarks.peer_results import PeerResults
from benchmarks.table import Table
from benchmarks.workload import Workload

CAPTION = (
    "COCO detectors: mAP at IoU .50:.95. Classifiers: top-1, and in brackets the share of predictions that "
    f"agree with ORT float. Others: the worst output against ORT float, on {DECIBEL_PHOTOGRAPHS} images. "
    "Beside each Intaglio engine are the shares of its multiply-adds in each precision. The means are over "
    "the models of models.yaml, and the loss is that of its detectors against ORT float."
)
SHARES_TITLE = f"% {' / '.join(PRECISIONS)}"


@dataclass(frozen=True)
class Outcome:
    score: Score
    shares: list[float] | None = None
    """Of the multiply-adds. Only Intaglio tells them."""


def accuracy_table(workloads: list[Workload], engines: list[Engine], settings: Settings) -> Table:
    titles = [title for engine in engines for title in _columns(engine, engine.title, SHARES_TITLE)]
    table = Table(CAPTION, ["Model", *titles])
    listed = [workload for workload in workloads if workload.name not in HUB_MODELS]
    listed_outcomes: dict[Engine, list[Outcome]] = {engine: [] for engine in engines}
    for workload in workloads:
        peers = PeerResults(workload, settings)
        judge = judge_for(workload, peers)
        cells = [workload.name]
        for engine in engines:
            outcome = _best_outcome(engine, workload, settings, judge, peers)
            if isinstance(outcome, Failure):
                cells += _columns(engine, table.failure_cell(workload, engine, outcome), "")
                continue
            cells += _columns(engine, outcome.score.text, _shares_cell([outcome], 1))
            if workload in listed:
                listed_outcomes[engine].append(outcome)
        table.add_row(cells)
    if len(listed) > 1:
        table.add_row(_mean_row(listed, engines, listed_outcomes))
    return table


def _best_outcome(
    engine: Engine, workload: Workload, settings: Settings, judge: Judge[Any], peers: PeerResults
) -> Outcome | Failure:
    def outcome(setup: str, load: Loader) -> Outcome:
        if engine.is_peer:
            return Outcome(judge.score(peers.measured(engine, setup, judge.measure)))
        run = load(workload, settings)
        assert isinstance(run, IntaglioRunner)
        return Outcome(judge.score(judge.measure(run)), run.shares())

    outcomes = engine.attempt_unloaded(workload, outcome)
    return outcomes if isinstance(outcomes, Failure) else max(outcomes, key=lambda each: each.score.value)


def _columns(engine: Engine, score: str, shares: str) -> list[str]:
    return [score] if engine.is_peer else [score, shares]


def _mean_row(
    workloads: list[Workload], engines: list[Engine], outcomes: dict[Engine, list[Outcome]]
) -> list[str]:
    detectors = sum(workload.decoder is not None for workload in workloads)
    cells = ["Mean"]
    for engine in engines:
        cells += _columns(
            engine, _loss_cell(outcomes[engine], detectors), _shares_cell(outcomes[engine], len(workloads))
        )
    return cells


def _loss_cell(outcomes: list[Outcome], detectors: int) -> str:
    losses = [outcome.score.loss for outcome in outcomes if outcome.score.loss is not None]
    return f"{statistics.mean(losses):z.2f} mAP lost{_count(len(losses), detectors)}" if losses else ""


def _shares_cell(outcomes: list[Outcome], models: int) -> str:
    shares = [outcome.shares for outcome in outcomes if outcome.shares is not None]
    means = " / ".join(f"{statistics.mean(column):.1f}" for column in zip(*shares, strict=True))
    return f"{means}{_count(len(shares), models)}" if shares else ""


def _count(measured: int, models: int) -> str:
    """Marks a mean that lacks the models on which the engine failed."""
    return f" ({measured} of {models} models)" if measured < models else ""
