"""The functions of `hbdk4.compiler`. Whatever file a script asks for, they write an .itg file."""

import json
import os
from collections import Counter
from collections.abc import Sequence
from pathlib import Path as FilePath
from typing import NoReturn

from intaglio import _native
from intaglio._native import Error
from intaglio._values import Path, log_notes, path_bytes
from intaglio.openexplorer._missing import explain_missing, missing_text
from intaglio.openexplorer.march import checked_march

__all__ = ["Module", "compile", "convert", "link", "load", "save", "statistics"]


class Module:
    """A compiled model."""

    def __init__(self, model: _native.Model, *, is_from_onnx: bool = False) -> None:
        self._model = model
        self._is_from_onnx = is_from_onnx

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
    # An ONNX file has settled all its roundings, whatever the march.
    if asked and asked != planned and not m._is_from_onnx:
        cure = "If it came from PyTorch, call set_march before prepare"
        log_notes([f"the model was prepared for {planned or 'the CPU'}, not {asked}. {cure}"])
    return m


def compile(m: Module, path: Path, march: str | None, *args: object, **options: object) -> Module:
    """Write the .itg file. The further arguments are for the BPU's compiler, and have no effect."""
    save(convert(m, march), path)
    return m


def link(hbo_list: Sequence[Module], output_path: Path, desc: str | None = None) -> Module:
    """Write the one model that `compile` gave."""
    if not isinstance(hbo_list, Sequence) or len(hbo_list) != 1 or not isinstance(hbo_list[0], Module):
        raise Error("an .itg file holds one model. Call link([compile(...)], path) once for each model.")
    save(hbo_list[0], output_path)
    return hbo_list[0]


def statistics(m: Module) -> list[dict[str, int]]:
    """Print how many steps of each kind the model has. The result has a dict for its one function."""
    if not isinstance(m, Module):
        raise Error(f"the module is {type(m).__name__}. Give what export, convert or load returns.")
    counts = Counter(step["op"] for step in json.loads(m._model.info_json())["steps"])
    print("\n".join(f"{kind}: {count}" for kind, count in counts.most_common()))
    # Scripts take the absence of "hbtl" from the result to mean that all runs on the BPU.
    log_notes(["these steps are the CPU's. `intaglio check --march` says where a BPU would run each node"])
    return [dict(counts)]


__getattr__ = explain_missing(__name__)
