"""Picks a photograph's final detections by per-class non-maximum suppression."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating]

MIN_SCORE = 0.01
MAX_CANDIDATES = 1000
MAX_OVERLAP = 0.6
MAX_DETECTIONS = 100


@dataclass(frozen=True)
class Detection:
    box: list[float]
    """Left, top, right and bottom, in the photograph's pixels."""
    label: int
    score: float


def suppress(all_boxes: Floats, class_scores: Floats) -> list[Detection]:
    """Takes boxes of shape [n, 4] and scores of shape [n, classes]."""
    rows, labels = np.nonzero(class_scores > MIN_SCORE)
    boxes, scores = all_boxes[rows], class_scores[rows, labels]
    # Stable, because quantized scores often tie.
    pending = np.argsort(-scores, kind="stable")[:MAX_CANDIDATES]
    kept: list[Detection] = []
    while pending.size and len(kept) < MAX_DETECTIONS:
        best, rest = pending[0], pending[1:]
        kept.append(Detection(boxes[best].tolist(), int(labels[best]), float(scores[best])))
        duplicates = (labels[rest] == labels[best]) & (_overlaps(boxes[best], boxes[rest]) > MAX_OVERLAP)
        pending = rest[~duplicates]
    return kept


def _overlaps(box: Floats, others: Floats) -> Floats:
    """Intersection over union."""
    sides = np.minimum(box[2:], others[:, 2:]) - np.maximum(box[:2], others[:, :2])
    intersection = np.maximum(sides, 0).prod(axis=1)
    union = (box[2:] - box[:2]).prod() + (others[:, 2:] - others[:, :2]).prod(axis=1) - intersection
    return np.asarray(intersection / np.maximum(union, 1e-9))
