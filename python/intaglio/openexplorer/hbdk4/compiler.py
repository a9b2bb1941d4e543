"""Stands in for `hbdk4.compiler`. Whatever file a script asks for, these functions write an .itg file."""

import json
import os
from pathlib import Path as FilePath
from typing import NoReturn

from intaglio import _native
from intaglio._native import Error
from intaglio._values import Path, log_notes, path_bytes
from intaglio.openexplorer._missing import explain_missing, missing_text
from intaglio.openexplorer.march import checked_march

__all__ = ["Module", "compile", "convert", "load", "save"]


class Module:
    """A compiled model."""

    def __init__(self, model: _native.Model) -> None:
        self._model = model

    def __getattr__(self, name: str) -> NoReturn:
        raise AttributeError(missing_text("the module", name))

    def __getitem__(self, index: int) -> NoReturn:
        raise Error(missing_text("the module", "functions"))


def save(m: Module, path: Path) -> None:
    asked = FilePath(os.fsdecode(path_bytes(path, "the path")))
    written = asked.with_suffix(".itg") if asked.suffix.lower() in (".bc", ".hbm", ".hbo", ".bin") else asked
    log_notes(m._model.save(os.fsencode(written)))
    if written != asked:
        log_notes(
            [f"wrote {str(written)!r}, which runs on a CPU. Intaglio cannot write a {asked.suffix} file"]
        )


def load(path: Path) -> Module:
    """A .bc path means the .itg file that `save` wrote in its place."""
    return Module(_native.Model.load(_native.find_compiled(path_bytes(path, "the path"))))


def convert(
    m: Module, march: str | None, advice: bool = False, advice_path: str = "", **options: object
) -> Module:
    """Only check the march, since the model is in integers already."""
    asked, planned = checked_march(march), json.loads(m._model.info_json())["march"]
    if asked and asked != planned:
        log_notes(
            [f"the model was prepared for {planned or 'the CPU'}, not {asked}. Call set_march before prepare"]
        )
    return m


def compile(m: Module, path: Path, march: str | None, *args: object, **options: object) -> None:
    """Write the .itg file. The further arguments are for the BPU's compiler, and have no effect."""
    save(convert(m, march), path)


__getattr__ = explain_missing(__name__)
