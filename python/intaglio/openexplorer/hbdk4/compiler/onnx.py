"""Turns an ONNX model into the module that `hbdk4.compiler` takes."""

import json
import os
import tempfile

from intaglio import _native
from intaglio._compilation import ModelProto
from intaglio._values import log_notes
from intaglio.openexplorer._missing import explain_missing
from intaglio.openexplorer._onnx_files import write_model
from intaglio.openexplorer.hbdk4.compiler.apis import Module

__all__ = ["export"]


def export(proto: ModelProto, *, name: str | None = None) -> Module:
    """Compile the model with the scales of its Q/DQ pairs. An .itg file has no use for `name`."""
    with tempfile.TemporaryDirectory() as folder:
        path = os.fsencode(write_model(proto, folder))
        module = Module(_native.run_as_it_is(path, _native.OptionWords()), is_from_onnx=True)
        if "QuantizeLinear" not in json.loads(_native.onnx_info_json(path))["operators"]:
            log_notes(["the model has no Q/DQ pairs, so it stays in float. hmct.api.build_model adds them"])
    return module


__getattr__ = explain_missing(__name__)
