"""How much of the float model's accuracy each engine keeps."""

from collections.abc import Callable
from dataclasses import dataclass, field

from benchmarks.engines import onnxruntime_engine
from benchmarks.engines.engine import Engine, Failure, Settings
from benchmarks.metrics import coco, imagenet
from benchmarks.metrics.decibels import format_decibels, worst_decibels
from benchmarks.table import Table
from benchmarks.workload import Runner, Workload

DECIBEL_PHOTOGRAPHS = 32
CAPTION = (
    "COCO detectors: mAP at IoU .50:.95. Classifiers: top-1, and in brackets the share of predictions that "
    f"agree with ORT float. Others: the worst output against ORT float, on {DECIBEL_PHOTOGRAPHS} images."
)


@dataclass(frozen=True, order=True)
class Score:
    value: float
    """Higher is better."""
    text: str = field(compare=False)


Judge = Callable[[Runner], Score]


def accuracy_table(workloads: list[Workload], engines: list[Engine], settings: Settings) -> Table:
    table = Table(CAPTION, ["Model", *(engine.title for engine in engines)])
    for workload in workloads:
        judge = _judge(workload, settings)
        cells = [workload.name]
        for engine in engines:
            scores = engine.attempt(workload, settings, judge)
            cells.append(
                table.failure_cell(workload, engine, scores)
                if isinstance(scores, Failure)
                else max(scores).text
            )
        table.add_row(cells)
    return table


def _judge(workload: Workload, settings: Settings) -> Judge:
    if workload.decoder:
        return _detection_judge(workload)
    reference = onnxruntime_engine.load_float(workload, settings)
    if workload.is_classifier:
        return _classification_judge(workload, reference)
    return _decibel_judge(workload, reference)


def _detection_judge(workload: Workload) -> Judge:
    def judge(run: Runner) -> Score:
        points = coco.mean_average_precision(workload, run)
        return Score(points, f"{points:.1f} mAP")

    return judge


def _classification_judge(workload: Workload, reference: Runner) -> Judge:
    labels = imagenet.labels(workload)
    float_predictions = imagenet.predictions(workload, reference)

    def judge(run: Runner) -> Score:
        predictions = imagenet.predictions(workload, run)
        top1 = imagenet.percent_equal(predictions, labels)
        return Score(top1, f"{top1:.1f}% ({imagenet.percent_equal(predictions, float_predictions):.1f}%)")

    return judge


def _decibel_judge(workload: Workload, reference: Runner) -> Judge:
    samples = list(workload.samples("val", DECIBEL_PHOTOGRAPHS))
    expected = [reference(sample) for sample in samples]

    def judge(run: Runner) -> Score:
        decibels = worst_decibels(expected, map(run, samples))
        return Score(decibels, format_decibels(decibels))

    return judge
