"""What to use in place of the vendor's names that have no counterpart."""

import importlib
import sys
from collections.abc import Callable, Sequence
from importlib.machinery import PathFinder
from typing import Any

_IN_GENERAL = "Plain torch modules and functions need no replacement. docs/training.md lists the names."
_ALTERNATIVES = {
    "QuantAnalysis visualize_model visualize check_qat_model": (
        "Use the report: intaglio.torch.compile(model, example, report='report.html')."
    ),
    "perf_model hbm_perf": "Time the .itg file on this CPU with `intaglio bench`.",
    "Hbm": "Run the .itg file with intaglio.load or HBRuntime.",
    "export_hbir": "Use quantization.hbdk4.export.",
    "export_to_onnx export_quantized_onnx onnx_helper": (
        "Use intaglio.torch.compile(model, example, export={'qdq': 'model.onnx'})."
    ),
    "PIL PadTransformer LongSideCrop ShortLongResize WarpAffine dataloader dataset_loader": (
        "Read and reshape images with Pillow or OpenCV. docs/openexplorer.md lists the transformers."
    ),
    "builder ModelBuilder load_model save_model": (
        "Use hmct.api.build_model, and read or write its result with the package onnx."
    ),
    "qint4": "Use qint8 or qint16.",
    "SensitivityTemplate sensitive_op_": (
        "intaglio.torch.compile's report shows where the error enters. Give those modules qint16 by name."
    ),
    "DetectionPostProcess RcnnPostProcess": "Write the decoding with torch's functions.",
    "insert_ remove_io_op flatten_inputs flatten_outputs functions": (
        "Use input_format, mean, std, separate_batch and remove_node_type of intaglio.torch.compile."
    ),
}


def missing_text(owner: str, name: str) -> str:
    advice = (text for names, text in _ALTERNATIVES.items() if name.startswith(tuple(names.split())))
    return f"{owner} has no {name!r}. {next(advice, _IN_GENERAL)}"


def explain_missing(module: str, from_torch: Sequence[str] = ()) -> Callable[[str], Any]:
    """Makes a module's `__getattr__`. It also imports submodules, as the vendor's packages do.

    The names `from_torch` are those of `intaglio.torch`, which is imported only when one is asked for.
    """

    def get(name: str) -> Any:  # noqa: ANN401
        if name in from_torch:
            return getattr(importlib.import_module("intaglio.torch"), name)
        folders = vars(sys.modules[module]).get("__path__", [])
        if folders and PathFinder.find_spec(f"{module}.{name}", folders):
            return importlib.import_module(f"{module}.{name}")
        # `from ... import` drops the text of an AttributeError, but `hasattr` takes nothing else.
        message = missing_text(module, name)
        raise AttributeError(message) if message.endswith(_IN_GENERAL) else ImportError(message)

    return get
