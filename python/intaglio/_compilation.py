"""Compiling an ONNX model."""

import json
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, Protocol

from intaglio import _native
from intaglio._model import Feed, Model
from intaglio._native import Error
from intaglio._tasks import Classes, head_words
from intaglio._values import (
    Inputs,
    NativeArrays,
    Outputs,
    Path,
    checked_flag,
    checked_name,
    log_notes,
    native_arrays,
    numpy_arrays,
    option_text,
    path_bytes,
    repeated_words,
    thread_count,
)

SampleReader = Callable[[], NativeArrays | None]
"""Gives the next sample, or None at the end."""

OptimizeLevel = Literal["O0", "O1", "O2", "O3"]


class ModelProto(Protocol):
    """The part of `onnx.ModelProto` that Intaglio needs, so that it does not depend on that package."""

    def SerializeToString(self) -> bytes: ...


@dataclass(frozen=True)
class NativeSource:
    """A model with its own compile function. The class is private, so `compile`'s signature leaves it out."""

    compile: Callable[[_native.OptionWords, _native.OutputPaths], _native.Compilation]


class Compilation:
    """The result of `compile`. Its `str()` is the summary that the command prints."""

    def __init__(self, compilation: _native.Compilation, threads: int) -> None:
        self._compilation = compilation
        self._threads = threads
        log_notes(compilation.notes() + compilation.warnings())

    @cached_property
    def _model(self) -> Model:
        return Model(self._compilation.model(), self._threads)

    def save(self, path: Path) -> None:
        """Write the .itg file. Afterwards the path holds either what it held before or the whole file."""
        self._compilation.save(path_bytes(path, "the output"))

    def save_plan(self, path: Path) -> None:
        """Write every choice as YAML, to edit and give back as `plan`."""
        self._compilation.save_plan(path_bytes(path, "the plan"))

    def save_statistics(self, path: Path) -> None:
        """Write the calibration statistics, to give back as `statistics`."""
        self._compilation.save_statistics(path_bytes(path, "the statistics"))

    def export(
        self,
        path: Path,
        format: Literal["qdq", "openexplorer", "bin"] = "qdq",
        *,
        split: bool = False,
        hb_mapper: Path | None = None,
        optimize_level: OptimizeLevel | None = None,
    ) -> None:
        """Write Q/DQ ONNX, a folder for the vendor's compiler, or its .bin. This reads the samples again."""
        outputs = _outputs_with({format: path}, split, hb_mapper, optimize_level)
        log_notes(self._compilation.write_all(outputs))

    def run(self, inputs: Feed) -> Outputs:
        """Run the model, as `Model.run` does on the saved file."""
        return self._model.run(inputs)

    def run_nested(self, inputs: Inputs) -> Any:  # noqa: ANN401
        """Run the model, as `Model.run_nested` does on the saved file."""
        return self._model.run_nested(inputs)

    def run_reference(self, inputs: Inputs) -> Outputs:
        """Give the same bytes as `run`, slowly, from an evaluator that uses no tuned kernel."""
        results = self._compilation.run_reference(native_arrays(inputs, "the argument of run_reference"))
        return numpy_arrays(results)

    def info(self) -> dict[str, Any]:
        """Give what `intaglio info --json` prints for the saved file."""
        return self._model.info()

    def report(self, path: Path | None = None) -> dict[str, Any]:
        """Give the report's facts, and also write it if given a path that ends in .html or .json.

        Each call runs the model for about a third of a second, to time its steps.
        """
        file = None if path is None else path_bytes(path, "the report")
        facts: dict[str, Any] = json.loads(self._compilation.report(file))
        return facts

    def __str__(self) -> str:
        return self._compilation.summary()


def compile(
    model: Path | ModelProto,
    calibration: Path | Iterable[Inputs] | None = None,
    *,
    input_shapes: Mapping[str, Sequence[int | str] | str] | None = None,
    fix_input: Mapping[str, float | Sequence[float]] | Sequence[str] | str | None = None,
    precision: Literal["auto", "int8", "int16", "float"] = "auto",
    target_db: float | str | None = None,
    activation_scales: Literal["per-channel", "per-tensor"] | None = None,
    symmetric: bool = False,
    round_products: bool = False,
    ranges: str = "auto",
    rounding: Literal["nearest", "bias-corrected", "compensated"] = "compensated",
    effort: Literal["none", "low", "medium", "high"] = "medium",
    set_precision: Mapping[str, str] | Sequence[str] | str | None = None,
    set_range: Mapping[str, Sequence[float] | str] | Sequence[str] | str | None = None,
    share_scale: Mapping[str, bool | str] | Sequence[str] | str | None = None,
    plan: Path | None = None,
    save_plan: Path | None = None,
    statistics: Path | None = None,
    save_statistics: Path | None = None,
    mean: float | Sequence[float] | str | None = None,
    std: float | Sequence[float] | str | None = None,
    color: Literal["rgb", "bgr", "yuv"] | None = None,
    resize: Literal["stretch", "letterbox", "centred-letterbox", "crop"] | None = None,
    feedback: Mapping[str, str] | Sequence[str] | str | None = None,
    input_format: Mapping[str, str] | Sequence[str] | str | None = None,
    input_batch: int = 1,
    separate_batch: Sequence[str] | str | None = None,
    output_node: Sequence[str] | str | None = None,
    remove_node_type: Sequence[str] | str | None = None,
    head: str | None = None,
    classes: Classes | None = None,
    decode: bool = False,
    min_score: float | None = None,
    topic: Mapping[str, str] | Sequence[str] | str | None = None,
    march: str | None = None,
    fast_perf: bool = False,
    export: Mapping[str, Path] | None = None,
    split: bool = False,
    hb_mapper: Path | None = None,
    optimize_level: OptimizeLevel | None = None,
    threads: int | None = None,
    output: Path | None = None,
    report: Path | None = None,
) -> Compilation:
    """Compile an ONNX model. The keywords are the flags of `intaglio compile`.

    `calibration` is a path as for `--calib`, or an iterable of `{name: array}`, which is read once.
    `precision="float"` needs none, nor does a model that is already quantized. In `input_shapes`, a size such
    as "<=40000" lets that length vary. Notes and warnings go to the logger "intaglio".

    `set_precision`, `set_range` and `share_scale` take a dict such as `{"op:Relu": (0, 6)}`, or the flag's
    "SELECTOR=VALUE", or a list of those. Later entries outrank earlier ones.
    """
    if not isinstance(input_shapes, Mapping | None):
        raise Error(
            f"input_shapes is {input_shapes!r}. Give a dict from names to shapes: {{'x': (1, 3, 320, 320)}}."
        )
    words = _native.OptionWords()
    words.input_shapes = [
        (checked_name(name), option_text(shape)) for name, shape in (input_shapes or {}).items()
    ]
    words.precision = option_text(precision)
    optional = {"target_db": target_db, "activation_scales": activation_scales, "march": march}
    for name, value in {**optional, "mean": mean, "std": std, "color": color, "resize": resize}.items():
        if value is not None:
            setattr(words, name, option_text(value))
    words.set_fixed_inputs(repeated_words(fix_input, "fix_input"))
    words.set_feedback(repeated_words(feedback, "feedback"))
    words.head = head_words(head, classes, min_score, decode)
    words.set_topics(repeated_words(topic, "topic"))
    words.fast_perf = checked_flag(fast_perf, "fast_perf")
    words.input_batch = option_text(input_batch)
    words.set_input_formats(repeated_words(input_format, "input_format"))
    words.set_separate_batch(repeated_words(separate_batch, "separate_batch"))
    words.set_output_nodes(repeated_words(output_node, "output_node"))
    words.set_remove_node_types(repeated_words(remove_node_type, "remove_node_type"))
    words.symmetric = checked_flag(symmetric, "symmetric")
    words.round_products = checked_flag(round_products, "round_products")
    words.ranges = option_text(ranges)
    words.rounding = option_text(rounding)
    words.effort = option_text(effort)
    words.threads = thread_count(threads)
    words.set_precisions(repeated_words(set_precision, "set_precision"))
    words.set_ranges(repeated_words(set_range, "set_range"))
    words.set_shared_scales(repeated_words(share_scale, "share_scale"))
    outputs = _outputs_with({} if export is None else export, split, hb_mapper, optimize_level)
    for path, role, take in [
        (plan, "the plan", words.set_plan),
        (statistics, "the statistics", words.set_statistics),
        (output, "the output", outputs.set_model),
        (report, "the report", outputs.set_report),
        (save_plan, "save_plan", outputs.set_plan),
        (save_statistics, "save_statistics", outputs.set_statistics),
    ]:
        if path is not None:
            take(path_bytes(path, role))

    if isinstance(model, NativeSource):
        native = model.compile(words, outputs)
    else:
        native = _native.compile(*_model_source(model), _samples(calibration), words, outputs)
    compilation = Compilation(native, words.threads)
    log_notes(native.write_all(outputs))
    return compilation


def _outputs_with(
    exports: Mapping[str, Path], split: bool, hb_mapper: Path | None, level: str | None
) -> _native.OutputPaths:
    if not isinstance(exports, Mapping):
        raise Error(f"export is {exports!r}. Give a dict from formats to paths: {{'qdq': 'model_qdq.onnx'}}.")
    outputs = _native.OutputPaths()
    outputs.set_exports(
        [
            option_text(name).encode() + b"=" + path_bytes(path, "the export")
            for name, path in exports.items()
        ],
        checked_flag(split, "split"),
        b"" if hb_mapper is None else path_bytes(hb_mapper, "hb_mapper"),
        "" if level is None else option_text(level),
    )
    return outputs


def _model_source(model: Path | ModelProto) -> tuple[bytes, bool]:
    if isinstance(model, str | os.PathLike):
        return path_bytes(model, "the model"), True
    if not hasattr(model, "SerializeToString"):
        raise Error(
            f"the model is {type(model).__name__}. Give the path of an ONNX file, or an onnx.ModelProto. "
            "For a PyTorch model, use intaglio.torch.compile."
        )
    try:
        return model.SerializeToString(), False
    except Exception as error:
        raise Error(
            f"cannot serialize the model: {error}. Save it with external data, and give its path."
        ) from error


def _samples(calibration: Path | Iterable[Inputs] | None) -> bytes | SampleReader | None:
    if calibration is None:
        return None
    if isinstance(calibration, str | os.PathLike):
        return path_bytes(calibration, "the calibration folder")
    return sample_reader(calibration)


def sample_reader(calibration: Iterable[Inputs]) -> SampleReader:
    advice = "Give a folder, or an iterable of samples such as [{'x': array}]."
    if isinstance(calibration, Mapping):
        raise Error(f"the calibration is one dict. {advice}")
    try:
        samples = (native_arrays(sample, f"sample {index}") for index, sample in enumerate(calibration))
    except TypeError as error:
        raise Error(f"the calibration is {type(calibration).__name__}. {advice}") from error
    return lambda: next(samples, None)
