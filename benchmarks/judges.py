"""How each kind of model is scored."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, Generic, TypeVar

from benchmarks.metrics import coco, imagenet
from benchmarks.metrics.decibels import format_decibels, worst_decibels
from benchmarks.peer_results import PeerResults
from benchmarks.workload import Runner, Workload

DECIBEL_PHOTOGRAPHS = 32

Measurement = TypeVar("Measurement")


@dataclass(frozen=True)
class Score:
    value: float
    """Higher is better."""
    text: str
    loss: float | None = None
    """The points of mAP or top-1 below float."""


@dataclass(frozen=True)
class Judge(Generic[Measurement]):
    """In two parts, so that the slow one can be cached."""

    measure: Callable[[Runner], Measurement]
    score: Callable[[Measurement], Score]


def judge_for(workload: Workload, peers: PeerResults) -> Judge[Any]:
    if workload.decoder:
        return _detection_judge(workload, peers)
    if workload.is_classifier:
        return _classification_judge(workload, peers)
    return _decibel_judge(workload, peers)


def _detection_judge(workload: Workload, peers: PeerResults) -> Judge[float]:
    measure = partial(coco.mean_average_precision, workload)
    float_points = peers.reference(measure)
    return Judge(measure, lambda points: Score(points, f"{points:.2f} mAP", float_points - points))


def _classification_judge(workload: Workload, peers: PeerResults) -> Judge[list[int]]:
    measure = partial(imagenet.predictions, workload)
    labels = imagenet.labels(workload)
    float_predictions = peers.reference(measure)

    def score(predictions: list[int]) -> Score:
        top1 = imagenet.percent_equal(predictions, labels)
        text = f"{top1:.1f}% ({imagenet.percent_equal(predictions, float_predictions):.1f}%)"
        return Score(top1, text, imagenet.percent_equal(float_predictions, labels) - top1)

    return Judge(measure, score)


def _decibel_judge(workload: Workload, peers: PeerResults) -> Judge[float]:
    samples = list(workload.samples("val", DECIBEL_PHOTOGRAPHS))
    expected = peers.reference_outputs(DECIBEL_PHOTOGRAPHS)
    return Judge(
        lambda run: worst_decibels(expected, map(run, samples)),
        lambda decibels: Score(decibels, format_decibels(decibels)),
    )
