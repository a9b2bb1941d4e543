"""Compile perception networks to int8 and int16, and run them with the same bytes on every CPU."""

from intaglio._compilation import Compilation, compile
from intaglio._model import Model, load
from intaglio._native import Error, isa
from intaglio._native import version as _version

__version__ = _version()
__all__ = ["Compilation", "Error", "Model", "__version__", "compile", "isa", "load"]
