"""ONNX Runtime in float, and in int8 by its own static quantizer."""

import contextlib
import logging
import tempfile
from pathlib import Path

import onnx
import onnxruntime
from onnxruntime import quantization

from benchmarks.cache import cached_file, fingerprint
from benchmarks.engines.engine import Settings
from benchmarks.engines.static_model import static_model
from benchmarks.workload import Runner, Tensors, Workload

# Which ops to quantize. Neither choice wins on every model. Exporters write some MatMuls as Gemm.
SCOPES = {"all": None, "conv-matmul": ["Conv", "MatMul", "Gemm"]}
FIRST_PER_CHANNEL_OPSET = 13
LOG_FATAL_ONLY = 4

# Errors still arrive as exceptions; the log only adds a line for each unused weight.
onnxruntime.set_default_logger_severity(LOG_FATAL_ONLY)


def load_float(workload: Workload, settings: Settings) -> Runner:
    return _runner(static_model(workload).SerializeToString(), settings.threads)


def load_int8(workload: Workload, settings: Settings, *, scope: str) -> Runner:
    name = f"{workload.name}-ort-{scope}-{fingerprint(workload, onnxruntime.__version__)}.onnx"
    path = cached_file(settings.cache / name, lambda path: _quantize(workload, SCOPES[scope], path))
    return _runner(path.read_bytes(), settings.threads)


def _runner(model: bytes, threads: int) -> Runner:
    options = onnxruntime.SessionOptions()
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
    model = static_model(workload)
    opset = next(entry.version for entry in model.opset_import if entry.domain in {"", "ai.onnx"})
    if opset < FIRST_PER_CHANNEL_OPSET:
        model = onnx.version_converter.convert_version(model, FIRST_PER_CHANNEL_OPSET)
    source, result = folder.resolve() / "static.onnx", folder.resolve() / "preprocessed.onnx"
    onnx.save(model, source)
    try:
        with contextlib.chdir(folder):  # When it fails, it leaves files in the working folder.
            quantization.quant_pre_process(source, result)
    except Exception:  # Symbolic inference gives up on many graphs, and static shapes seldom need it.
        quantization.quant_pre_process(source, result, skip_symbolic_shape=True)
    return result
