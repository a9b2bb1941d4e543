"""Quantizes one model, as a process of its own, and writes down what that cost.

    python -m benchmarks.compile_worker QUANTIZER MODEL FOLDER

Each quantizer imports only its own packages, so that it is not charged for the others' memory.
"""

import importlib
import json
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from benchmarks import nncf_quantizer
from benchmarks.memory import peak_bytes
from benchmarks.stored_samples import StoredSamples

COST_FILE = "cost.json"


@dataclass(frozen=True)
class Quantizer:
    title: str
    modules: tuple[str, ...]
    """Imported before the clock starts."""
    quantize: Callable[[Path, StoredSamples, Path], None]
    """Takes the ONNX file, the samples, and a folder for the result."""
    is_peer: bool = True


def _intaglio(model: Path, samples: StoredSamples, folder: Path) -> None:
    import intaglio

    intaglio.compile(model, iter(samples), input_shapes=samples.shapes()).save(folder / "quantized.itg")


def _nncf_openvino(model: Path, samples: StoredSamples, folder: Path) -> None:
    import openvino

    quantized = nncf_quantizer.quantize(
        openvino.Core().read_model(model), samples, nncf_quantizer.DEFAULT_RECIPE
    )
    openvino.save_model(quantized, folder / "quantized.xml", compress_to_fp16=False)


def _nncf_onnx(model: Path, samples: StoredSamples, folder: Path) -> None:
    import onnx

    quantized = nncf_quantizer.quantize(onnx.load(model), samples, nncf_quantizer.DEFAULT_RECIPE)
    onnx.save(quantized, folder / "quantized.onnx")


QUANTIZERS = {
    "intaglio": Quantizer("Intaglio", ("intaglio",), _intaglio, is_peer=False),
    "nncf-openvino": Quantizer(
        "NNCF OpenVINO", ("nncf.openvino.quantization.quantize_model",), _nncf_openvino
    ),
    "nncf-onnx": Quantizer("NNCF ONNX", ("onnxruntime", "nncf.onnx.quantization.quantize_model"), _nncf_onnx),
}


def main() -> None:
    quantizer, model, folder = QUANTIZERS[sys.argv[1]], Path(sys.argv[2]), Path(sys.argv[3])
    for module in quantizer.modules:
        importlib.import_module(module)
    start = time.perf_counter()
    quantizer.quantize(model, StoredSamples(folder), folder)
    cost = {"seconds": time.perf_counter() - start, "peak_bytes": peak_bytes()}
    (folder / COST_FILE).write_text(json.dumps(cost))


if __name__ == "__main__":
    main()
