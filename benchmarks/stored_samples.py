"""Decoded samples on disk, so that a quantizer pays neither to decode them nor to hold them."""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from benchmarks.workload import Tensors

INDEX_FILE = "samples.json"


def store_samples(samples: Iterable[Tensors], folder: Path) -> None:
    index = []
    for number, sample in enumerate(samples):
        # An input's name may hold any character, so the files are numbered.
        files = {name: f"{number}-{position}.npy" for position, name in enumerate(sample)}
        for name, file in files.items():
            np.save(folder / file, sample[name])
        index.append(files)
    (folder / INDEX_FILE).write_text(json.dumps(index))


class StoredSamples:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._index: list[dict[str, str]] = json.loads((folder / INDEX_FILE).read_text())

    def __iter__(self) -> Iterator[Tensors]:
        for files in self._index:
            yield {name: np.load(self._folder / file) for name, file in files.items()}

    def __len__(self) -> int:
        return len(self._index)

    def shapes(self) -> dict[str, tuple[int, ...]]:
        return {name: array.shape for name, array in next(iter(self)).items()}
