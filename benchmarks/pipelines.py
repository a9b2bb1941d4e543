"""Times the model that an example has left in its folder, beside the peers.

python -m benchmarks.pipelines build/pillars
"""

import argparse
from dataclasses import dataclass, replace
from pathlib import Path

import intaglio
import numpy as np

from benchmarks.engines import intaglio_engine
from benchmarks.engines.engine import Settings
from benchmarks.engines.registry import ENGINES
from benchmarks.heading import heading
from benchmarks.latency import measure
from benchmarks.workload import Tensors, Workload

# The peers' ranges do not change their speed.
PEER_SAMPLES = 1


@dataclass(frozen=True)
class StoredWorkload(Workload):
    """The peers get the shapes of the first sample in `val`, and so are calibrated on that."""

    @property
    def input_shapes(self) -> dict[str, tuple[int, ...]]:
        return {name: array.shape for name, array in next(self.samples("val")).items()}

    def photographs(self, split: str) -> list[Path]:
        return sorted(self.dataset.glob("val/*.npz"))[:PEER_SAMPLES]

    def sample(self, path: Path) -> Tensors:
        return dict(np.load(path))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path, help="with model.onnx, model.itg and val/")
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--rounds", type=int, default=5)
    arguments = parser.parse_args()
    folder = arguments.folder
    for needed in ("model.onnx", "model.itg", "val/*.npz"):
        if not any(folder.glob(needed)):
            raise SystemExit(f"error: {folder} has no {needed}. Run the example first, without --march")

    compiled = intaglio_engine.IntaglioRunner(intaglio.load(folder / "model.itg", arguments.threads))
    ours = replace(ENGINES["intaglio-auto"], setups=lambda _: {"auto": lambda *_: compiled})
    peers = [engine for engine in ENGINES.values() if engine.is_peer and "latency" in engine.tables]
    workload = StoredWorkload(folder.name, folder / "model.onnx", image=None, dataset=folder)
    settings = Settings(arguments.threads, folder / "peers", timed=True)
    print(heading(arguments.threads), flush=True)
    times, failures = measure(workload, [*peers, ours], settings, arguments.rounds)
    for engine, failure in failures.items():
        print(f"{engine.title} fails: {failure.reason}")
    if ours in failures:
        raise SystemExit(f"error: {folder}/model.itg does not run on val/. Run the example again")
    for engine, milliseconds in times.items():
        print(f"{engine.title}: {milliseconds:.0f} ms, {milliseconds / times[ours]:.2f} times Intaglio's")


if __name__ == "__main__":
    main()
