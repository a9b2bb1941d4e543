"""Compiles a PyTorch model to an .itg file."""

import inspect
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any

from torch import Tensor, nn

import intaglio
from intaglio import _native
from intaglio._compilation import Compilation, NativeSource, SampleReader, sample_reader
from intaglio._native import Error
from intaglio._values import Inputs, Path, log_notes, path_bytes
from intaglio.torch._arrays import to_native, to_numpy
from intaglio.torch._comparison import compare
from intaglio.torch._copies import copy_of
from intaglio.torch._example import Example, Shapes
from intaglio.torch._export import as_deployed
from intaglio.torch._path_check import PathCheck, Serialized
from intaglio.torch._preparation import as_arguments, check_preparable, each_batch, prepare_in_place
from intaglio.torch._prepared import prepared_of
from intaglio.torch._settings import Settings
from intaglio.torch._tape import Call

# The keywords of `intaglio.compile` that do not affect the scales.
_FOR_TRAINED_MODELS = frozenset(
    [
        "mean",
        "std",
        "color",
        "resize",
        "input_format",
        "input_batch",
        "separate_batch",
        "remove_node_type",
        "head",
        "classes",
        "decode",
        "min_score",
        "export",
        "split",
        "hb_mapper",
        "optimize_level",
        "threads",
        "output",
        "report",
    ]
)


def compile(
    model: nn.Module,
    example: object,
    *,
    kwargs: Mapping[str, Any] | None = None,
    calibration: Path | Iterable[object] | None = None,
    held_out: Iterable[object] | None = None,
    input_shapes: Shapes | None = None,
    input_names: Sequence[str] | None = None,
    output_names: Sequence[str] | None = None,
    annotations: Mapping[str, str] | None = None,
    **options: Any,  # noqa: ANN401
) -> Compilation:
    """Compile the path that `forward` takes for the example, which is its argument or a tuple of them.

    A prepared model keeps its scales, and its error is measured on `held_out`: batches like the example that
    neither calibration nor training saw. Any other is quantized as an ONNX model is, from `calibration`: a
    folder, or such batches. `annotations` are by the name of an input or output, and outrank those of
    `set_annotation`. Further keywords are those of `intaglio.compile`.
    """
    is_trained = _is_prepared(model)
    _check_options(options if calibration is None else [*options, "calibration"], is_trained=is_trained)
    if held_out is not None and not is_trained:
        raise Error(
            "held_out is for a prepared model. Any other holds out some of its calibration by itself."
        )
    with as_deployed():
        if is_trained:
            prepared = prepared_of(copy_of(prepared_of(model).model))
            prepared.check_calibrated()
        else:
            check_preparable(model)
            prepared = prepared_of(prepare_in_place(copy_of(model), Settings()))
        prepared.model.cpu().float().eval()
        prepared.set_mode("quantize")
        run = Example.run(prepared, as_arguments(example, prepared), kwargs or {}, rounds=is_trained)
        run = run.named(input_shapes or {}, input_names, output_names)
        run.annotate(annotations or {})
        log_notes(run.frozen_notes())
    paths = PathCheck(run)
    paths.check_variations(prepared_of(model).telling_batches if is_trained else ())

    def samples_of(batches: Iterable[object]) -> Iterator[Inputs]:
        for index, args in enumerate(each_batch(batches, prepared)):
            inputs = to_numpy(run.inputs_of(args))
            paths.check_batch(args, f"batch {index}")
            yield inputs

    if is_trained:
        judging = None if held_out is None else (paths.in_float, sample_reader(samples_of(held_out)))
        source = NativeSource(partial(compile_trained, run, compares=True, held_out=judging))
        return intaglio.compile(source, input_shapes=run.shapes, **options)  # type: ignore[arg-type]

    if isinstance(calibration, str | os.PathLike):
        source = NativeSource(partial(_compile_from_folder, paths, calibration))
        return intaglio.compile(source, input_shapes=run.shapes, **options)  # type: ignore[arg-type]
    samples = None if calibration is None else samples_of(calibration)
    return intaglio.compile(Serialized(paths.in_float), samples, input_shapes=run.shapes, **options)


def _compile_from_folder(
    paths: PathCheck, folder: Path, words: _native.OptionWords, outputs: _native.OutputPaths
) -> _native.Compilation:
    path = path_bytes(folder, "the calibration folder")
    compilation = _native.compile(paths.in_float, False, path, words, outputs)
    paths.check_samples(compilation)
    return compilation


def compile_trained(
    run: Example,
    words: _native.OptionWords,
    outputs: _native.OutputPaths,
    *,
    compares: bool,
    held_out: tuple[bytes, SampleReader] | None = None,
) -> _native.Compilation:
    simulation = run.prepared.simulation()
    weights: dict[str, Tensor] = {}
    learned: dict[str, list[tuple[int, str, list[float], list[int]]]] = {}

    def collect(call: Call, tensors: list[Tensor]) -> None:
        learned[call.key] = []
        for position, grid in simulation.grids.of_call(call, tensors):
            reading = simulation.grids.table.readings[call.identity][position]
            params = [simulation.grids.table.scales[number] for number in reading.scales]
            scales = simulation.scales(grid).flatten().tolist()
            zero_points = [one.zero_point for one in params]
            learned[call.key].append((position, f"int{params[0].bits}", scales, zero_points))
        simulation(call, tensors)
        if call.layer and learned[call.key]:
            weights[call.key] = tensors[call.layer.weight].detach()

    with as_deployed():
        run.tape.replay(collect)
    exported = run.export(set(learned), weights)
    rows = [(index, *row) for index, call in enumerate(exported.calls) for row in learned[call.key]]
    compares = compares and run.fits_shapes
    simulation.grids.table.settings.apply(words)
    return _native.compile_trained(
        exported.onnx,
        exported.native_calls,
        rows,
        to_native(run.inputs) if compares else {},
        partial(compare, run.prepared, run.tape, exported.calls) if compares else None,
        held_out,
        words,
        outputs,
    )


def _is_prepared(model: nn.Module) -> bool:
    try:
        prepared_of(model)
    except Error:
        return False
    return True


def _check_options(keywords: Iterable[str], *, is_trained: bool) -> None:
    for keyword in keywords:
        if keyword not in inspect.signature(intaglio.compile).parameters:
            raise TypeError(f"compile() got an unexpected keyword argument {keyword!r}")
        if is_trained and keyword not in _FOR_TRAINED_MODELS:
            raise Error(
                f"a prepared model keeps the scales that it has, so compile() takes no {keyword}. "
                "Choose precisions, ranges and the march in prepare(), and calibrate with calibrate()."
            )
