"""NNCF's ONNX back end. Its file is run just as it is written, which is slow, so it is never timed."""

from functools import partial
from importlib.metadata import version
from pathlib import Path

import onnx

from benchmarks import nncf_quantizer
from benchmarks.cache import cached_file, fingerprint
from benchmarks.engines import onnxruntime_engine
from benchmarks.engines.engine import Loader, Settings
from benchmarks.engines.static_model import per_channel_model
from benchmarks.workload import CalibrationSet, Runner, Workload


def setups(workload: Workload) -> dict[str, Loader]:
    return {recipe: partial(_load, recipe=recipe) for recipe in nncf_quantizer.recipes(workload)}


def _load(workload: Workload, settings: Settings, *, recipe: str) -> Runner:
    versions = f"{version('nncf')} {version('onnxruntime')}"
    name = f"{workload.name}-nncf-onnx-{recipe}-{fingerprint(workload, versions)}.onnx"

    def quantize(destination: Path) -> None:
        model = nncf_quantizer.quantize(per_channel_model(workload), CalibrationSet(workload), recipe)
        onnx.save(model, destination)

    path = cached_file(settings.cache / name, quantize)
    # A runtime's rewrites of Q/DQ change the results, and it is the quantizer that is judged here.
    return onnxruntime_engine.runner(path.read_bytes(), settings.threads, optimize=False)
