"""Quantization-aware training for a PyTorch model as it is written, and compiling it to an .itg file."""

from importlib.util import find_spec as _find_spec

if _missing := [name for name in ("torch", "onnxscript") if _find_spec(name) is None]:
    raise ImportError(f"this needs {_missing[0]}. Install it with: pip install 'intaglio[torch]'")

from torch import __version__ as _torch_version

if _torch_version < "2.6":
    raise ImportError(
        f"this needs the ONNX exporter of PyTorch 2.6 or later, and {_torch_version} is installed. "
        "Upgrade it, or export the model to ONNX yourself and give that to intaglio.compile."
    )

from intaglio.torch._annotations import get_annotation, set_annotation
from intaglio.torch._compilation import compile
from intaglio.torch._conversion import convert
from intaglio.torch._distillation import distill
from intaglio.torch._filter import FCOSMultiStrideCatFilter, filter
from intaglio.torch._module_scales import fixed_scales
from intaglio.torch._preparation import calibrate, prepare, set_mode, synchronize

__all__ = [
    "FCOSMultiStrideCatFilter",
    "calibrate",
    "compile",
    "convert",
    "distill",
    "filter",
    "fixed_scales",
    "get_annotation",
    "prepare",
    "set_annotation",
    "set_mode",
    "synchronize",
]
