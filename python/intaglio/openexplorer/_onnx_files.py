"""Gives a model in memory a file, for the native functions that read only files."""

from pathlib import Path

from intaglio._compilation import ModelProto
from intaglio._native import Error


def write_model(model: ModelProto, folder: str) -> Path:
    if not hasattr(model, "SerializeToString"):
        raise Error(f"the model is {type(model).__name__}. Give an onnx.ModelProto, as onnx.load returns.")
    path = Path(folder, "model.onnx")
    path.write_bytes(model.SerializeToString())
    return path
