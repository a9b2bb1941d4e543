"""Picks the moments that differ most, in one pass and in memory that does not grow with their number."""

import tempfile
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from intaglio._native import Error
from intaglio._recordings.moments import Moment

MOST_PICKED = 100
CELLS = 12


def _thumbnail(picture: NDArray[Any]) -> NDArray[np.float64]:
    rows, columns = (np.linspace(0, side - 1, 8 * CELLS).astype(int) for side in picture.shape[:2])
    cells = picture[np.ix_(rows, columns)].reshape(CELLS, 8, CELLS, 8, -1).mean(axis=(1, 3))
    return np.asarray(cells / np.iinfo(picture.dtype).max).ravel()


def _spread(array: NDArray[Any]) -> NDArray[np.float64]:
    """Describe an array of any length, such as a cloud, by the quantiles of its first columns."""
    columns = np.nan_to_num(array.reshape(-1, array.shape[-1])[:, :3], posinf=0, neginf=0).astype(float)
    quantiles = np.zeros((32, 3))
    if columns.size:
        quantiles[:, : columns.shape[1]] = np.quantile(columns, np.linspace(0.02, 0.98, 32), axis=0)
    return np.asarray(np.arcsinh(quantiles)).ravel()


def _sketch(moment: Moment) -> NDArray[np.float64]:
    """Pictures decide if there are any, since other sensors see the same scene."""
    parts = [_thumbnail(picture) for _, picture in sorted(moment.pictures.items())]
    return np.concatenate(parts or [_spread(array) for _, array in sorted(moment.arrays.items())])


class _Kept:
    """A moment in a file that has no name, so nothing is left behind however the process ends."""

    def __init__(self, number: int, moment: Moment) -> None:
        self.number = number
        self._outline = moment.name, moment.time, list(moment.pictures), list(moment.arrays)
        try:
            self._file = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
            for array in [*moment.pictures.values(), *moment.arrays.values()]:
                np.save(self._file, array)
        except OSError as error:
            raise Error(
                f"cannot keep the frames in a temporary file: {error}. Set TMPDIR to a folder with room."
            ) from error

    def take(self) -> Moment:
        name, time, *inputs = self._outline
        with self._file as file:
            file.seek(0)
            pictures, arrays = ({key: np.load(file) for key in keys} for keys in inputs)
        return Moment(name, time, pictures, arrays)

    def drop(self) -> None:
        self._file.close()


def pick_different(moments: Iterable[Moment]) -> Iterator[Moment]:
    """A moment that is further from all kept ones than the closest two are replaces one of those."""
    kept: list[_Kept] = []
    sketches: list[NDArray[np.float64]] = []
    distances = np.full((MOST_PICKED, MOST_PICKED), np.inf)
    for number, moment in enumerate(moments):
        sketch = _sketch(moment)
        to_kept = np.array([np.square(sketch - other).sum() for other in sketches])
        is_full = len(kept) == MOST_PICKED
        if kept and to_kept.min() <= (distances.min() if is_full else 0):
            continue
        place = int(distances.argmin()) % MOST_PICKED if is_full else len(kept)
        if is_full:
            kept[place].drop()
        kept[place : place + 1], sketches[place : place + 1] = [_Kept(number, moment)], [sketch]
        distances[place, : len(to_kept)] = distances[: len(to_kept), place] = to_kept
        distances[place, place] = np.inf
    return (one.take() for one in sorted(kept, key=lambda one: one.number))
