"""Quantizes an ONNX model as a config would, and gives it back with Q/DQ pairs. It needs the package onnx."""

import json
import os
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path as FilePath
from typing import Any

import numpy as np
import onnx
from numpy.typing import ArrayLike

from intaglio._native import Error
from intaglio._values import Path, log_notes, option_text, path_bytes
from intaglio.openexplorer._missing import explain_missing
from intaglio.openexplorer._onnx_files import write_model
from intaglio.openexplorer._runtimes import HBRuntime, compile_config
from intaglio.openexplorer.march import March, checked_march

__all__ = ["build_model", "check_model"]

_Samples = Iterable[ArrayLike] | Mapping[str, Iterable[ArrayLike]]
_REFUSED = {
    "prototxt_file": "Intaglio reads ONNX, and not Caffe. Convert the model, and give it as onnx_file.",
    "caffemodel_file": "Intaglio reads ONNX, and not Caffe. Convert the model, and give it as onnx_file.",
    "return_builder": "There is no ModelBuilder. Use the ONNX model that is returned without it.",
}


def build_model(
    onnx_model: onnx.ModelProto | None = None,
    march: str = "nash",
    cali_data: _Samples | None = None,
    quant_config: Path | Mapping[str, Any] | None = None,
    input_dict: Mapping[str, Mapping[str, Any]] | None = None,
    name_prefix: Path | None = None,
    verbose: bool = True,
    *,
    onnx_file: Path | None = None,
    cali_dict: Mapping[str, Any] | None = None,
    output_nodes: Sequence[str] | None = None,
    node_dict: Mapping[str, Any] | None = None,
    optimization_methods: Sequence[str] | None = None,
    check_mode: bool = False,
    save_model: bool = True,
    **options: object,
) -> onnx.ModelProto:
    """Calibrate on `cali_data`: a list of arrays, or a dict with such a list for each input.

    The result is also saved as `name_prefix` + "_calibrated_model.onnx" and "_ptq_model.onnx".
    With `check_mode` the samples are generated, so the result is good for timing only.
    """
    _check_options(options)
    calibration = dict(cali_dict or {})
    samples = calibration.pop("calibration_data", cali_data)
    if samples is None and not check_mode:
        raise Error("there are no samples. Give cali_data, or check_mode=True for a model to time.")
    if quant_config is not None:
        is_inline = isinstance(quant_config, Mapping)
        calibration["quant_config"] = quant_config if is_inline else _absolute(quant_config, "quant_config")
    with tempfile.TemporaryDirectory() as folder:
        model = _model_file(onnx_model, onnx_file, folder)
        names = HBRuntime(model).input_names
        if samples is not None and not check_mode:
            calibration["cal_data_dir"] = _write_samples(samples, names, folder)
        config = {
            "model_parameters": {
                "onnx_model": model,
                "march": checked_march(March.NASH if march == "nash" else march),
                "output_nodes": output_nodes,
                "node_info": node_dict,
            },
            "input_parameters": {"input_name": names, "input_shape": _shapes(input_dict or {}, names)},
            "calibration_parameters": {"optimization": optimization_methods, **calibration},
        }
        result = _build(config, folder, verbose)
    if save_model:
        _save(result, "model" if name_prefix is None else name_prefix)
    return result


def check_model(
    onnx_model: onnx.ModelProto, march: str, input_dict: Mapping[str, Mapping[str, Any]] | None = None
) -> onnx.ModelProto:
    """Build on generated samples and write no file, or raise an error that says why that fails."""
    return build_model(onnx_model, march, input_dict=input_dict, check_mode=True, save_model=False)


def _check_options(options: Mapping[str, object]) -> None:
    for key in (key for key, value in options.items() if value):
        if key in _REFUSED:
            raise Error(f"{key} cannot be followed. {_REFUSED[key]}")
        log_notes([f"{key} has no effect on build_model"])


def _absolute(path: Any, role: str) -> str:  # noqa: ANN401
    return str(FilePath(os.fsdecode(path_bytes(path, role))).absolute())


def _model_file(model: onnx.ModelProto | None, file: Path | None, folder: str) -> str:
    if model is not None:
        return str(write_model(model, folder))
    if file is None:
        raise Error("there is no model. Give onnx_model, which is an onnx.ModelProto, or the path onnx_file.")
    return _absolute(file, "onnx_file")


def _write_samples(samples: _Samples, names: list[str], folder: str) -> list[str]:
    """Give a folder of .npy files for each input."""
    by_name = samples if isinstance(samples, Mapping) else {names[0]: samples}
    if by_name.keys() != set(names):
        raise Error(
            f"cali_data has samples for {list(by_name)}, but the model's inputs are {names}. Give a dict "
            "with a list of arrays for each."
        )
    folders, counts = [], {}
    for place, name in enumerate(names):
        if not isinstance(by_name[name], Iterable):
            raise Error(f"cali_data is {by_name[name]!r} for {name!r}. Give a list of arrays.")
        folders.append(FilePath(folder, f"input_{place}"))
        folders[-1].mkdir()
        counts[name] = 0
        for sample in by_name[name]:
            array = np.asarray(sample)
            if array.dtype.kind not in "biuf":
                raise Error(f"cali_data holds a {type(sample).__name__} for {name!r}. Give a list of arrays.")
            np.save(folders[-1] / f"sample_{counts[name]:06}.npy", array)
            counts[name] += 1
    if 0 in counts.values() or len(set(counts.values())) > 1:
        raise Error(f"the counts of samples in cali_data are {counts}. Give every input as many, and not 0.")
    return [str(path) for path in folders]


def _shapes(input_dict: Mapping[str, Mapping[str, Any]], names: list[str]) -> str:
    for name, settings in input_dict.items():
        if name not in names:
            raise Error(f"input_dict has {name!r}, but the model's inputs are {names}")
        if others := [key for key, value in settings.items() if key != "input_shape" and value is not None]:
            raise Error(
                f"input_dict has {others[0]!r}, but only input_shape is followed. For preprocessing, write a "
                "config and run `intaglio hb_compile -c CONFIG`."
            )
    shapes = (input_dict.get(name, {}).get("input_shape") for name in names)
    return ";".join("" if shape is None else option_text(shape).replace(",", "x") for shape in shapes)


def _build(config: Mapping[str, Any], folder: str, verbose: bool) -> onnx.ModelProto:
    """The config is written as JSON, which is also YAML."""
    path, result = FilePath(folder, "build_model.yaml"), FilePath(folder, "ptq.onnx")
    path.write_text(json.dumps(config, ensure_ascii=False, default=option_text), encoding="utf-8")
    compilation = compile_config(path)
    if verbose:
        print(compilation)
    compilation.export(result, "qdq")
    return onnx.load(result)


def _save(model: onnx.ModelProto, name_prefix: Path) -> None:
    prefix = os.fsdecode(path_bytes(name_prefix, "name_prefix"))
    for stage in ("calibrated", "ptq"):
        path = FilePath(f"{prefix}_{stage}_model.onnx")
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            onnx.save(model, path)
        except OSError as error:
            raise Error(f"cannot write {str(path)!r}: {error.strerror}. Give another name_prefix.") from error


__getattr__ = explain_missing(__name__)
