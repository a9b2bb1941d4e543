"""Finds the workloads in a suite folder.

models.yaml          each model's preprocessing and, for a COCO detector, its decoder
models/NAME.onnx
coco/                calibration/, val/ and val.json, in COCO's annotation format
imagenet/            calibration/, val/ and val.tsv, with a file name and a class index on each line
"""

import hashlib
import inspect
from pathlib import Path
from typing import Any

import onnx
import yaml

from benchmarks.cache import cached_file
from benchmarks.hub import HUB_MODELS
from benchmarks.preprocessing import ImageInput
from benchmarks.workload import Workload
from examples.resnet18.resnet18_onnx import INPUT_NAME


def load_workloads(suite: Path, names: list[str] | None, cache: Path) -> list[Workload]:
    """Returns the named workloads, or all of them."""
    index = suite / "models.yaml"
    if not index.is_file():
        raise SystemExit(f"error: {index} does not exist; --suite takes the folder that holds models.yaml")
    entries = yaml.safe_load(index.read_text())
    known = [*entries, *HUB_MODELS]
    if unknown := [name for name in names or [] if name not in known]:
        raise SystemExit(f"error: unknown model {', '.join(unknown)}; choose from {', '.join(known)}")
    return [
        _listed_workload(suite, name, entries[name]) if name in entries else _hub_workload(suite, name, cache)
        for name in names or known
    ]


def _listed_workload(suite: Path, name: str, entry: dict[str, Any]) -> Workload:
    model = suite / "models" / f"{name}.onnx"
    if not model.is_file():
        raise SystemExit(f"error: models.yaml lists {name}, but {model} does not exist")
    return Workload(
        name=name,
        model=model,
        image=ImageInput(**entry["image"]),
        dataset=suite / "coco",
        size_input=entry.get("size_input"),
        decoder=entry.get("decode"),
    )


def _hub_workload(suite: Path, name: str, cache: Path) -> Workload:
    entry = HUB_MODELS[name]
    source = Path(inspect.getfile(entry.build)).read_bytes()
    version = hashlib.sha256(source).hexdigest()[:12]
    model = cached_file(cache / version / f"{name}.onnx", lambda path: onnx.save(entry.build(), path))
    image = ImageInput(
        name=INPUT_NAME,
        shape=list(entry.shape),
        layout="NCHW",
        color="rgb",
        resize="stretch",
        mean=list(entry.mean),
        std=list(entry.std),
    )
    return Workload(
        name,
        model,
        image,
        dataset=suite / ("imagenet" if entry.is_classifier else "coco"),
        decoder=entry.decoder,
        is_classifier=entry.is_classifier,
        is_transformer=entry.is_transformer,
    )
