"""Turns each family of detector's outputs into detections."""

from collections.abc import Callable

import numpy as np

from benchmarks.metrics.suppression import Detection, Floats, suppress
from benchmarks.preprocessing import ImageInput
from benchmarks.workload import Tensors

Size = tuple[int, int]

CLASSES = 80
STRIDES = (8, 16, 32)
GFL_BINS = 8
UNUSED_COCO_NUMBERS = [0, 12, 26, 29, 30, 45, 66, 68, 69, 71, 83]


def _yolox(outputs: Tensors, image: ImageInput, photograph: Size) -> list[Detection]:
    rows = next(iter(outputs.values()))[0]
    cells, strides = _pyramid(image.size)
    boxes = _corners((rows[:, :2] + cells) * strides, np.exp(rows[:, 2:4]) * strides)
    return suppress(boxes / np.tile(image.scale(photograph), 2), rows[:, 4:5] * rows[:, 5:])


def _gfl(outputs: Tensors, image: ImageInput, photograph: Size) -> list[Detection]:
    def finest_first(channels: int) -> Floats:
        maps = [output[0] for output in outputs.values() if output.shape[-1] == channels]
        return np.concatenate(sorted(maps, key=len, reverse=True))

    logits = finest_first(4 * GFL_BINS).reshape(-1, 4, GFL_BINS)
    weights = np.exp(logits - logits.max(axis=-1, keepdims=True))
    distances = (weights * np.arange(GFL_BINS)).sum(axis=-1) / weights.sum(axis=-1)
    cells, strides = _pyramid(image.size)
    boxes = np.hstack([cells + 0.5 - distances[:, :2], cells + 0.5 + distances[:, 2:]]) * strides
    return suppress(boxes / np.tile(image.scale(photograph), 2), finest_first(CLASSES))


def _fastestdet(outputs: Tensors, image: ImageInput, photograph: Size) -> list[Detection]:
    maps = next(iter(outputs.values()))[0]
    channels, height, width = maps.shape
    rows = maps.reshape(channels, -1).T
    centres = (_cells(width, height) + np.tanh(rows[:, 1:3])) / (width, height)
    sizes = 1 / (1 + np.exp(-rows[:, 3:5]))
    boxes = _corners(centres * image.size, sizes * image.size)
    # Rounding can leave a probability just under zero, whose power would be NaN.
    scores = np.maximum(rows[:, :1], 0) ** 0.6 * np.maximum(rows[:, 5:], 0) ** 0.4
    return suppress(boxes / np.tile(image.scale(photograph), 2), scores)


def _yolov5(outputs: Tensors, image: ImageInput, photograph: Size) -> list[Detection]:
    rows = next(iter(outputs.values()))[0]
    boxes = _corners(rows[:, :2], rows[:, 2:4])
    return suppress(boxes / np.tile(image.scale(photograph), 2), rows[:, 4:5] * rows[:, 5:])


def _yolo_pose(outputs: Tensors, image: ImageInput, photograph: Size) -> list[Detection]:
    """People's boxes, without their keypoints."""
    rows = next(iter(outputs.values()))[0].T
    boxes = _corners(rows[:, :2], rows[:, 2:4])
    return suppress(boxes / np.tile(image.scale(photograph), 2), rows[:, 4:5])


def _detr(outputs: Tensors, _image: ImageInput, _photograph: Size) -> list[Detection]:
    """The model is told the photograph's size and makes its own selection, so its outputs are final."""
    rows = zip(outputs["boxes"][0], outputs["labels"][0], outputs["scores"][0], strict=True)
    return [Detection(box.tolist(), int(label), float(score)) for box, label, score in rows]


def _detr_queries(outputs: Tensors, _image: ImageInput, photograph: Size) -> list[Detection]:
    """Each query has logits by COCO's numbers, then one for no object, and a box in shares of the image."""
    logits, rows = outputs["logits"][0], outputs["boxes"][0]
    weights = np.exp(logits - logits.max(axis=-1, keepdims=True))
    scores = np.delete(weights / weights.sum(axis=-1, keepdims=True), [*UNUSED_COCO_NUMBERS, -1], axis=-1)
    boxes = _corners(rows[:, :2], rows[:, 2:]) * np.tile(photograph, 2)
    return [
        Detection(box.tolist(), int(own.argmax()), float(own.max()))
        for box, own in zip(boxes, scores, strict=True)
    ]


DECODERS: dict[str, Callable[[Tensors, ImageInput, Size], list[Detection]]] = {
    "yolox": _yolox,
    "gfl": _gfl,
    "fastestdet": _fastestdet,
    "yolov5": _yolov5,
    "yolo_pose": _yolo_pose,
    "detr": _detr,
    "detr_queries": _detr_queries,
}


def _cells(width: int, height: int) -> Floats:
    """The (x, y) of each cell of a grid, row by row."""
    return np.stack(np.meshgrid(np.arange(width), np.arange(height)), axis=-1).reshape(-1, 2).astype(float)


def _pyramid(size: Size) -> tuple[Floats, Floats]:
    """The cells of every level, finest first, and a column of their strides."""
    levels = [_cells(size[0] // stride, size[1] // stride) for stride in STRIDES]
    strides = np.repeat(np.array(STRIDES, float), [len(level) for level in levels])
    return np.concatenate(levels), strides[:, None]


def _corners(centres: Floats, sizes: Floats) -> Floats:
    return np.hstack([centres - sizes / 2, centres + sizes / 2])
