"""OpenVINO in float, and in int8 by NNCF's OpenVINO back end."""

from functools import partial
from importlib.metadata import version
from pathlib import Path

import onnx
import openvino

from benchmarks import nncf_quantizer
from benchmarks.cache import cached_file, fingerprint
from benchmarks.engines.engine import Loader, Settings
from benchmarks.engines.static_model import static_model
from benchmarks.workload import CalibrationSet, Runner, Workload

_CORE = openvino.Core()


def _float_types() -> list[str]:
    """The types in which the layers that stay float can run: f32, and the CPU's default, such as bf16."""
    default = _CORE.get_property("CPU", "INFERENCE_PRECISION_HINT").get_type_name()
    return sorted({"f32", default})


def load_float(workload: Workload, settings: Settings) -> Runner:
    # Left alone, OpenVINO picks bf16 where the CPU has it, which is no longer the float model.
    return _runner(_float_model(workload), workload, settings.threads, "f32")


def int8_setups(workload: Workload) -> dict[str, Loader]:
    return {
        f"{recipe}-{float_type}": partial(_load_int8, recipe=recipe, float_type=float_type)
        for recipe in nncf_quantizer.recipes(workload)
        for float_type in _float_types()
    }


def _load_int8(workload: Workload, settings: Settings, *, recipe: str, float_type: str) -> Runner:
    versions = f"{version('nncf')} {openvino.__version__}"
    name = f"{workload.name}-nncf-{recipe}-{fingerprint(workload, versions)}.xml"

    def quantize(destination: Path) -> None:
        model = nncf_quantizer.quantize(_float_model(workload), CalibrationSet(workload), recipe)
        openvino.save_model(model, destination, compress_to_fp16=False)

    model = _CORE.read_model(cached_file(settings.cache / name, quantize))
    return _runner(model, workload, settings.threads, float_type)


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
