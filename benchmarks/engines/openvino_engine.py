"""OpenVINO in float, and in int8 by NNCF's OpenVINO back end."""

import contextlib
import logging
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import onnx
import openvino

from benchmarks.cache import cached_file, fingerprint
from benchmarks.engines.engine import Settings
from benchmarks.engines.static_model import static_model
from benchmarks.workload import Runner, Tensors, Workload

# NNCF's default, with symmetric activations, and what its docs advise for activations other than ReLU.
PRESETS = ("performance", "mixed")

_CORE = openvino.Core()


def float_types() -> list[str]:
    """The types in which the layers that stay float can run: f32, and the CPU's default, such as bf16."""
    default = _CORE.get_property("CPU", "INFERENCE_PRECISION_HINT").get_type_name()
    return sorted({"f32", default})


def load_float(workload: Workload, settings: Settings) -> Runner:
    # Left alone, OpenVINO picks bf16 where the CPU has it, which is no longer the float model.
    return _runner(_float_model(workload), workload, settings.threads, "f32")


def load_int8(workload: Workload, settings: Settings, *, preset: str, float_type: str) -> Runner:
    import nncf  # Takes seconds, so only when it is needed.

    versions = f"{nncf.__version__} {openvino.__version__}"
    name = f"{workload.name}-nncf-{preset}-{fingerprint(workload, versions)}.xml"

    def quantize(destination: Path) -> None:
        nncf.set_log_level(logging.ERROR)
        samples = _CalibrationSet(workload)
        with contextlib.redirect_stdout(sys.stderr):  # Its progress bars would land in the table.
            model = nncf.quantize(
                _float_model(workload),
                nncf.Dataset(samples),
                preset=nncf.QuantizationPreset(preset),
                subset_size=len(samples),
            )
        openvino.save_model(model, destination, compress_to_fp16=False)

    model = _CORE.read_model(cached_file(settings.cache / name, quantize))
    return _runner(model, workload, settings.threads, float_type)


@dataclass(frozen=True)
class _CalibrationSet:
    """Streams the samples anew for each of NNCF's passes."""

    workload: Workload

    def __iter__(self) -> Iterator[Tensors]:
        return self.workload.samples("calibration")

    def __len__(self) -> int:
        return len(self.workload.photographs("calibration"))


def _float_model(workload: Workload) -> openvino.Model:
    return _CORE.read_model(static_model(workload).SerializeToString())


def _runner(model: openvino.Model, workload: Workload, threads: int, float_type: str) -> Runner:
    config = {
        "PERFORMANCE_HINT": "LATENCY",
        "INFERENCE_NUM_THREADS": threads,
        "INFERENCE_PRECISION_HINT": float_type,
        "ENABLE_CPU_PINNING": False,  # Every engine runs wherever the scheduler puts it.
    }
    request = _CORE.compile_model(model, "CPU", config).create_infer_request()
    # OpenVINO keeps the outputs' order, but may give each several names.
    names = [output.name for output in onnx.load(workload.model).graph.output]
    return lambda inputs: dict(zip(names, request.infer(inputs, share_inputs=True).to_tuple(), strict=True))
