"""Keeps what the peers gave on a validation set, as that takes far longer than Intaglio's part."""

import json
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path
from typing import TypeVar

import numpy as np

from benchmarks.cache import cached_file, validation_fingerprint
from benchmarks.engines.engine import Engine, Settings
from benchmarks.engines.registry import ENGINES
from benchmarks.heading import cpu_name
from benchmarks.workload import Runner, Tensors, Workload

REFERENCE = ENGINES["ort-float"]

Result = TypeVar("Result")


class PeerResults:
    """Failures are not kept: one that came from a lack of memory would count against a peer for good."""

    def __init__(self, workload: Workload, settings: Settings) -> None:
        self._workload = workload
        self._settings = settings
        fingerprint = validation_fingerprint(workload, cpu_name())
        self._folder = settings.cache / "results" / f"{workload.name}-{fingerprint}"
        [self._reference_setup] = REFERENCE.setups(workload)

    def measured(self, peer: Engine, setup: str, measure: Callable[[Runner], Result]) -> Result:
        """What `measure`, whose result must suit JSON, gives on one set-up of a peer."""

        def write(path: Path) -> None:
            path.write_text(json.dumps(measure(self._load(peer, setup))))

        result: Result = json.loads(cached_file(self._path(peer, f"{setup}.json"), write).read_text())
        return result

    def reference(self, measure: Callable[[Runner], Result]) -> Result:
        return self.measured(REFERENCE, self._reference_setup, measure)

    def reference_outputs(self, count: int) -> list[Tensors]:
        """The float model's outputs on the first `count` photographs."""

        def write(path: Path) -> None:
            run = self._load(REFERENCE, self._reference_setup)
            outputs = list(map(run, self._workload.samples("val", count)))
            np.savez(
                path,
                **{f"{i} {name}": array for i, each in enumerate(outputs) for name, array in each.items()},
            )

        by_photograph: dict[str, Tensors] = {}
        with np.load(cached_file(self._path(REFERENCE, f"outputs-{count}.npz"), write)) as arrays:
            for key, array in arrays.items():
                index, name = key.split(" ", 1)
                by_photograph.setdefault(index, {})[name] = array
        return list(by_photograph.values())

    def _load(self, peer: Engine, setup: str) -> Runner:
        return peer.setups(self._workload)[setup](self._workload, self._settings)

    def _path(self, peer: Engine, ending: str) -> Path:
        # Decibels are against the reference, so its version counts for every peer.
        versions = [f"{name}-{version(name)}" for name in sorted({*peer.packages, *REFERENCE.packages})]
        return self._folder / "-".join([*peer.title.lower().split(), *versions, ending])
