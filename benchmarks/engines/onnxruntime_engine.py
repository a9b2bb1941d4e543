"""ONNX Runtime in float, and in int8 by its own static quantizer."""

import contextlib
import logging
import tempfile
from functools import partial
from pathlib import Path

import onnx
import onnxruntime
from onnxruntime import quantization

from benchmarks.cache import cached_file, fingerprint
from benchmarks.engines.engine import Loader, Settings
from benchmarks.engines.static_model import per_channel_model, static_model
from benchmarks.workload import Runner, Tensors, Workload

# Which ops to quantize. Neither choice wins on every model. Exporters write some MatMuls as Gemm.
SCOPES = {"all": None, "conv-matmul": ["Conv", "MatMul", "Gemm"]}
LOG_FATAL_ONLY = 4

# Errors still arrive as exceptions; the log only adds a line for each unused weight.
onnxruntime.set_default_logger_severity(LOG_FATAL_ONLY)


def load_float(workload: Workload, settings: Settings) -> Runner:
    return runner(static_model(workload).SerializeToString(), settings.threads)


def int8_setups(_workload: Workload) -> dict[str, Loader]:
    return {scope: partial(_load_int8, scope=scope) for scope in SCOPES}


def int8_file(workload: Workload, settings: Settings, scope: str) -> Path:
    name = f"{workload.name}-ort-{scope}-{fingerprint(workload, onnxruntime.__version__)}.onnx"
    return cached_file(settings.cache / name, lambda path: _quantize(workload, SCOPES[scope], path))


def _load_int8(workload: Workload, settings: Settings, *, scope: str) -> Runner:
    model = int8_file(workload, settings, scope).read_bytes()
    return runner(model, settings.threads, may_saturate=settings.timed)


def runner(model: bytes, threads: int, *, optimize: bool = True, may_saturate: bool = False) -> Runner:
    options = onnxruntime.SessionOptions()
    if not optimize:
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    if not may_saturate:
        # Without VNNI its fastest int8 kernels overflow 16 bits, which can cost most of a detector's mAP.
        options.add_session_config_entry("session.x64quantprecision", "1")
    options.intra_op_num_threads = threads
    # Workers may spin within a run, which is faster, but not after it, when another engine is timed.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    session = onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
    names = [output.name for output in session.get_outputs()]
    return lambda inputs: dict(zip(names, session.run(names, inputs), strict=True))


class _CalibrationReader(quantization.CalibrationDataReader):
    def __init__(self, workload: Workload) -> None:
        self._samples = workload.samples("calibration")

    def get_next(self) -> Tensors | None:
        return next(self._samples, None)


def _quantize(workload: Workload, op_types: list[str] | None, destination: Path) -> None:
    logging.getLogger().setLevel(logging.ERROR)  # The quantizer warns once per tensor, on the root logger.
    with tempfile.TemporaryDirectory() as folder:
        quantization.quantize_static(
            _preprocess(workload, Path(folder)),
            destination,
            _CalibrationReader(workload),
            quant_format=quantization.QuantFormat.QDQ,
            op_types_to_quantize=op_types,
            per_channel=True,
            # Unsigned activations and signed weights are what its x86 kernels multiply.
            activation_type=quantization.QuantType.QUInt8,
            weight_type=quantization.QuantType.QInt8,
            calibrate_method=quantization.CalibrationMethod.MinMax,
        )


def _preprocess(workload: Workload, folder: Path) -> Path:
    source, result = folder.resolve() / "static.onnx", folder.resolve() / "preprocessed.onnx"
    onnx.save(per_channel_model(workload), source)
    try:
        with contextlib.chdir(folder):  # When it fails, it leaves files in the working folder.
            quantization.quant_pre_process(source, result)
    except Exception:  # Symbolic inference gives up on many graphs, and static shapes seldom need it.
        quantization.quant_pre_process(source, result, skip_symbolic_shape=True)
    return result
