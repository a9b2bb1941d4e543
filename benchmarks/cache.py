"""Keeps files that are slow to make between runs."""

import hashlib
import tempfile
from collections.abc import Callable
from pathlib import Path

from benchmarks.workload import Workload


def cached_file(path: Path, write: Callable[[Path], None]) -> Path:
    """Returns `path`, first making it, and any files beside it, with `write` if it is missing."""
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=path.parent) as staging:
            write(Path(staging, path.name))
            # `path` moves last, so that an interrupted run leaves nothing that looks complete.
            for file in sorted(Path(staging).iterdir(), key=lambda file: file.name == path.name):
                file.replace(path.with_name(file.name))
    return path


def fingerprint(workload: Workload, quantizer_version: str) -> str:
    """Changes whenever the model, its preprocessing, its calibration set or the quantizer does."""
    digest = hashlib.sha256(f"{quantizer_version} {workload.image}".encode())
    for path in [workload.model, *workload.photographs("calibration")]:
        digest.update(path.read_bytes())
    return digest.hexdigest()[:12]


def validation_fingerprint(workload: Workload, cpu: str) -> str:
    """As `fingerprint`, but also follows the validation set, and the CPU, which picks the peers' kernels."""
    digest = hashlib.sha256(f"{cpu} {workload.decoder} {workload.size_input} {workload.light}".encode())
    for path in [*sorted(workload.dataset.glob("val.*")), *workload.photographs("val")]:
        digest.update(path.name.encode() + path.read_bytes())
    return fingerprint(workload, digest.hexdigest())
