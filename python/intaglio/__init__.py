"""Compile perception networks to int8 and int16, and run them with the same bytes on every CPU."""

from intaglio._compilation import Compilation, compile
from intaglio._evaluation import evaluate
from intaglio._frames import Frame, FrameMapping
from intaglio._inference_session import InferenceSession
from intaglio._model import Model, load
from intaglio._native import Error, isa
from intaglio._native import version as _version

__version__ = _version()
__all__ = [
    "Compilation",
    "Error",
    "Frame",
    "FrameMapping",
    "InferenceSession",
    "Model",
    "__version__",
    "compile",
    "evaluate",
    "isa",
    "load",
]
