"""XNNPACK in int8, as LiteRT runs it, on the file that onnx2tf makes.

onnx2tf pins other versions of the peers, so it has its own environment, which $INTAGLIO_ONNX2TF names.
"""

import json
import os
import shutil
import subprocess
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import onnxruntime
from ai_edge_litert.interpreter import Interpreter

from benchmarks.cache import cached_file, fingerprint
from benchmarks.engines.engine import Settings
from benchmarks.engines.static_model import static_model
from benchmarks.workload import Runner, Tensors, Workload

CONVERTER = Path(os.environ.get("INTAGLIO_ONNX2TF", "build/onnx2tf"), "bin", "onnx2tf").resolve()
# The file is only timed, and its scales do not change its speed.
CALIBRATION_SAMPLES = 4
# onnx2tf downloads a file of this name unless its folder has one.
DOWNLOADED_SAMPLES = "calibration_image_sample_data_20x128x128x3_float32.npy"


def load(workload: Workload, settings: Settings) -> Runner:
    name = f"{workload.name}-onnx2tf-{fingerprint(workload, 'int8')}.tflite"
    path = cached_file(settings.cache / name, partial(_convert, workload))
    interpreter = Interpreter(str(path), num_threads=settings.threads)
    interpreter.allocate_tensors()
    [image] = interpreter.get_input_details()
    outputs = {output["name"]: output["index"] for output in interpreter.get_output_details()}
    # Its users have channels-last pixels, so it is not charged for a transpose.
    pixels = _channels_last(workload, next(workload.samples("val")))

    def run(_inputs: Tensors) -> Tensors:
        interpreter.set_tensor(image["index"], pixels)
        interpreter.invoke()
        return {name: interpreter.get_tensor(index) for name, index in outputs.items()}

    return run


def _channels_last(workload: Workload, sample: Tensors) -> np.ndarray:
    pixels = sample[workload.image.name]
    return np.ascontiguousarray(pixels.transpose(0, 2, 3, 1)) if workload.image.layout == "NCHW" else pixels


def _save_folded(workload: Workload, destination: Path) -> None:
    """onnx2tf guesses the wrong layout for constants that the model computes."""
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
    options.optimized_model_filepath = str(destination)
    onnxruntime.InferenceSession(static_model(workload).SerializeToString(), options)


def _convert(workload: Workload, destination: Path) -> None:
    if not CONVERTER.exists():
        raise RuntimeError(f"{CONVERTER} is missing. docs/benchmarks.md says how to install it")
    if workload.size_input:
        raise RuntimeError("onnx2tf calibrates only float inputs")
    image = workload.image
    samples = [_channels_last(workload, one) for one in workload.samples("calibration", CALIBRATION_SAMPLES)]
    mean, std = (json.dumps([[[[value] * 3]]]) for value in (0.0, 1.0))
    command = [str(CONVERTER), "-i", "model.onnx", "-o", "out", "-nuo", "-oiqt"]
    command += ["-cind", image.name, "samples.npy", mean, std]
    if image.layout == "NHWC":
        command += ["-kt", image.name]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        _save_folded(workload, folder / "model.onnx")
        np.save(folder / "samples.npy", np.concatenate(samples))
        np.save(folder / DOWNLOADED_SAMPLES, np.zeros((20, 128, 128, 3), np.float32))
        environment = os.environ | {"PATH": f"{CONVERTER.parent}{os.pathsep}{os.environ['PATH']}"}
        environment.pop("PYTHONPATH", None)
        result = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
        converted = folder / "out" / "model_integer_quant.tflite"
        if not converted.exists():
            last_line = (result.stdout + result.stderr).strip().rpartition("\n")[2]
            raise RuntimeError(f"onnx2tf gave no int8 file: {last_line}")
        shutil.move(converted, destination)
