"""A detector's mean average precision, by Intaglio's heads and its metric, whichever engine runs it."""

import os
from pathlib import Path

import numpy as np
from intaglio import _native
from intaglio._tasks import head_words
from intaglio._values import NativeArrays, native_arrays, numpy_arrays
from PIL import Image

from benchmarks.metrics.decoders import OWN_DECODERS
from benchmarks.workload import Runner, Tensors, Workload

# By the names in the suite: Intaglio's head, and its number of classes.
HEADS = {
    "yolox": ("yolox", 80),
    "yolov5": ("yolov5", 80),
    "yolo_pose": ("ultralytics-pose", 1),
    "detr": ("detr", 80),
    "detr_queries": ("detr", 91),
    **dict.fromkeys(OWN_DECODERS, ("ultralytics", 80)),
}


class Detector:
    """Gives a photograph's boxes, scores and classes, in its pixels."""

    def __init__(self, workload: Workload, run: Runner) -> None:
        self._workload, self._run = workload, run
        self._decoder: _native.Decoder | None = None

    def __call__(self, path: Path, size: tuple[int, int]) -> Tensors:
        workload, name = self._workload, str(self._workload.decoder)
        outputs = self._run(workload.sample(path))
        if name in OWN_DECODERS:
            outputs = {"table": OWN_DECODERS[name](outputs, workload.image.size)}
        self._decoder = self._decoder or _native.Decoder.to_score(head_words(HEADS[name][0]), list(outputs))
        found = numpy_arrays(self._decoder.decode(native_arrays(outputs, name), *workload.image.size))
        # A model that is told the photograph's size gives its boxes in that.
        scale = 1 if workload.size_input else np.tile(workload.image.scale(size), 2)
        return {"boxes": found["boxes"] / scale, "scores": found["scores"], "classes": found["classes"]}


def mean_average_precision(workload: Workload, run: Runner) -> float:
    """In points, over IoU .50:.95."""
    paths, detect = workload.photographs("val"), Detector(workload, run)

    def find(index: int) -> tuple[NativeArrays, int, int]:
        with Image.open(paths[index]) as photograph:
            return native_arrays(detect(paths[index], photograph.size), "the findings"), *photograph.size

    head, class_count = HEADS[str(workload.decoder)]
    words = head_words(head, ["person"] if class_count == 1 else None)
    labels = os.fsencode(workload.dataset / "val.json")
    return _native.score_findings(list(map(os.fsencode, paths)), labels, words, class_count, find)
