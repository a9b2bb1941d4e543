"""The detectors whose heads Intaglio lacks. Each becomes a table as Ultralytics' detectors give it."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from benchmarks.workload import Tensors

Floats = NDArray[np.floating]
Size = tuple[int, int]

CLASSES = 80
STRIDES = (8, 16, 32)
GFL_BINS = 8


def _gfl(outputs: Tensors, image: Size) -> Floats:
    def finest_first(channels: int) -> Floats:
        maps = [output[0] for output in outputs.values() if output.shape[-1] == channels]
        return np.concatenate(sorted(maps, key=len, reverse=True))

    logits = finest_first(4 * GFL_BINS).reshape(-1, 4, GFL_BINS)
    weights = np.exp(logits - logits.max(axis=-1, keepdims=True))
    distances = (weights * np.arange(GFL_BINS)).sum(axis=-1) / weights.sum(axis=-1)
    cells, strides = _pyramid(image)
    before, after = distances[:, :2], distances[:, 2:]
    return _table(
        (cells + 0.5 + (after - before) / 2) * strides, (before + after) * strides, finest_first(CLASSES)
    )


def _fastestdet(outputs: Tensors, image: Size) -> Floats:
    maps = next(iter(outputs.values()))[0]
    channels, height, width = maps.shape
    rows = maps.reshape(channels, -1).T
    centres = (_cells(width, height) + np.tanh(rows[:, 1:3])) / (width, height)
    sizes = 1 / (1 + np.exp(-rows[:, 3:5]))
    # Rounding can leave a probability just under zero, whose power would be NaN.
    scores = np.maximum(rows[:, :1], 0) ** 0.6 * np.maximum(rows[:, 5:], 0) ** 0.4
    return _table(centres * image, sizes * image, scores)


OWN_DECODERS: dict[str, Callable[[Tensors, Size], Floats]] = {"gfl": _gfl, "fastestdet": _fastestdet}


def _cells(width: int, height: int) -> Floats:
    """The (x, y) of each cell of a grid, row by row."""
    return np.stack(np.meshgrid(np.arange(width), np.arange(height)), axis=-1).reshape(-1, 2).astype(float)


def _pyramid(size: Size) -> tuple[Floats, Floats]:
    """The cells of every level, finest first, and a column of their strides."""
    levels = [_cells(size[0] // stride, size[1] // stride) for stride in STRIDES]
    strides = np.repeat(np.array(STRIDES, float), [len(level) for level in levels])
    return np.concatenate(levels), strides[:, None]


def _table(centres: Floats, sizes: Floats, scores: Floats) -> Floats:
    return np.hstack([centres, sizes, scores]).T[None].astype(np.float32)
