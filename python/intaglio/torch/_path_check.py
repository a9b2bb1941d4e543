"""Checks that an export does what the module does, where Python took lengths or values from the data."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

import intaglio
from intaglio import _native
from intaglio._compilation import Compilation
from intaglio._native import Error
from intaglio._values import numpy_arrays
from intaglio.torch._arrays import to_numpy
from intaglio.torch._example import Example, copied
from intaglio.torch._export import Exported, as_deployed
from intaglio.torch._prepared import Args
from intaglio.torch._tape import Guard, Tape
from intaglio.torch._trees import named_outputs, with_tensors

# Scaling the example by these factors makes a threshold keep both more and less.
_FACTORS = (0.0, 0.5, 4.0, -1.0)
# No factor changes an example of zeros, so noise is tried too. These sizes suit unit inputs and pixels.
_NOISES = (2.0, 100.0)
# A module may refuse made-up inputs with these errors.
_REFUSALS = (ArithmeticError, AssertionError, IndexError, RuntimeError, ValueError)


class Serialized:
    def __init__(self, onnx: bytes) -> None:
        self._onnx = onnx

    def SerializeToString(self) -> bytes:
        return self._onnx


class PathCheck:
    def __init__(self, run: Example) -> None:
        self._run = run
        # Unlike the example's own tape, this one also has the calls whose results only Python reads.
        self._tape = self._record(run.args)[1]
        self._is_needed = run.has_other_shapes or self._tape.has_varying_shape or run.tape.has_live_guard

    @property
    def in_float(self) -> bytes:
        """The ONNX model with the module's own weights."""
        return self._exported.onnx

    @cached_property
    def _exported(self) -> Exported:
        return self._run.export(set())

    def check_batch(self, args: Args, name: str) -> None:
        if self._is_needed:
            outputs, tape = self._record(args)
            self._compare(args, outputs, tape, name)

    def check_samples(self, compilation: _native.Compilation) -> None:
        """Check the samples that the compiler read from a folder."""
        for index in range(compilation.sample_count() if self._is_needed else 0):
            name, arrays = compilation.sample(index)
            inputs = numpy_arrays(arrays)
            changes = [(tensor, torch.tensor(inputs[key])) for key, tensor in self._run.inputs.items()]
            self.check_batch(with_tensors(self._run.args, changes), f"sample {os.fsdecode(name)!r}")

    def check_variations(self, batches: Sequence[Args]) -> None:
        """Look for frozen values, with variations of the example and a prepared model's `batches`."""
        self._check_hooks()
        if self._run.frozen_tensors:
            self._check_memory()
        for name, args in self._variations(batches) if self._is_needed else ():
            try:
                outputs, tape = self._record(args)
            except _REFUSALS:
                continue
            # A different branch of an `if` is no error: the example chooses one, and a note says so.
            if not any(isinstance(guard.value, bool) for guard in _differing(self._tape.guards, tape.guards)):
                self._compare(args, outputs, tape, name)

    def _check_hooks(self) -> None:
        prepared = self._run.prepared
        if not prepared.model._forward_pre_hooks and not prepared.model._forward_hooks:
            return
        args, kwargs = copied(self._run.args, self._run.kwargs, torch.device("cpu"))
        prepared.set_mode("float")
        with as_deployed():
            hooked = list(to_numpy(named_outputs(prepared.model(*args, **kwargs))).values())
        prepared.set_mode("quantize")
        if not _all_agree(hooked, self._record(self._run.args)[0]):
            raise Error(
                "the hooks of the model itself change its result, but they run outside its forward, so "
                "the file would lack them. Put the model in an nn.Sequential first."
            )

    def _check_memory(self) -> None:
        first = self._record(self._run.args)[0]
        with suppress(*_REFUSALS):
            self._record(self._scaled(0.5))
        if not _all_agree(first, self._record(self._run.args)[0]):
            raise Error(
                f"forward gives another result when it is called again, but {self._run.frozen_tensors[0]}. "
                "Make such a state an input and an output."
            )

    def _scaled(self, factor: float, noise: float = 0.0) -> Args:
        generator = torch.Generator().manual_seed(0)
        changes = [
            (tensor, factor * tensor + noise * torch.randn(tensor.shape, generator=generator).to(tensor))
            for tensor in self._run.inputs.values()
            if tensor.is_floating_point()
        ]
        return with_tensors(self._run.args, changes)

    def _cut_to_example(self, batch: Args) -> Args:
        """Trim a calibration batch, which often has more samples than the example."""
        given = self._run.inputs_of(batch)
        trims = not self._run.has_other_shapes
        changes = [
            (tensor, given[name][: len(tensor)] if trims and tensor.ndim else given[name])
            for name, tensor in self._run.inputs.items()
        ]
        return with_tensors(self._run.args, changes)

    def _variations(self, batches: Sequence[Args]) -> Iterator[tuple[str, Args]]:
        for batch in batches:
            # Calibration may have taken other arguments than the example has.
            with suppress(Error, TypeError):
                yield "a calibration batch", self._cut_to_example(batch)
        for factor in _FACTORS:
            yield f"the example times {factor:g}", self._scaled(factor)
        for noise in _NOISES:
            yield f"the example with noise of {noise:g}", self._scaled(1.0, noise)
        # Just outside the lengths for which the exporter's path holds, forward may take another path.
        lengths = self._exported.lengths if self._run.has_other_shapes else {}
        for (name, axis), (least, most) in lengths.items():
            tensor, capacity = self._run.inputs[name], _native.parse_shape(self._run.shapes[name])[0][axis]
            for length in (int(one) for one in (least - 1, most + 1) if 1 < one <= capacity):
                rows = tensor.index_select(axis, torch.arange(length) % tensor.shape[axis])
                yield f"{name!r} with a length of {length}", with_tensors(self._run.args, [(tensor, rows)])

    @cached_property
    def _file(self) -> Compilation:
        return intaglio.compile(Serialized(self.in_float), precision="float", input_shapes=self._run.shapes)

    def _record(self, args: Args) -> tuple[list[NDArray[Any]], Tape]:
        with as_deployed():
            arguments = copied(args, self._run.kwargs, torch.device("cpu"))
            result, tape = self._run.prepared.record(*arguments, notes_lengths=True)
        return list(to_numpy(named_outputs(result)).values()), tape

    def _compare(self, args: Args, wanted: list[NDArray[Any]], tape: Tape, name: str) -> None:
        causes = _differing(self._tape.guards, tape.guards) + _differing(self._tape.lengths, tape.lengths)
        if not causes:
            return
        file = self._file
        try:
            found = list(file.run(to_numpy(self._run.inputs_of(args))).values())
        except Error:
            return  # The file refuses these inputs, so it gives no wrong result.
        if _all_agree(wanted, found):
            return
        lines = list(dict.fromkeys(cause.line for cause in causes))[:3]
        raise Error(
            f"the file would differ from the module on {name}, as Python takes a length or a value from "
            f"the data at {', '.join(lines)}, and a file holds only the example's. Compute with tensors "
            "there, as with mask.sum() for len() and torch.where for if, or compile each path with batches "
            "that take it."
        )


def _differing(expected: list[Guard], taken: list[Guard]) -> list[Guard]:
    """Give the guards whose values differ, up to the line where the two runs part."""
    differing = []
    for first, second in zip(expected, taken, strict=False):
        if first.line != second.line:
            break
        if not np.array_equal(np.asarray(first.value), np.asarray(second.value)):
            differing.append(first)
    return differing


def _all_agree(wanted: list[NDArray[Any]], found: list[NDArray[Any]]) -> bool:
    return len(found) == len(wanted) and all(map(_agree, wanted, found))


def _agree(wanted: NDArray[Any], found: NDArray[Any]) -> bool:
    """Compare loosely, since a score's last bit may swap two rows or move one of many across a threshold."""
    if wanted.size != found.size:
        return abs(wanted.size - found.size) < wanted.size / 50

    def are_close(first: NDArray[Any], second: NDArray[Any]) -> bool:
        first, second = (np.nan_to_num(one.astype(np.float64), posinf=0, neginf=0) for one in (first, second))
        return bool(np.linalg.norm(first - second) <= 1e-3 * np.linalg.norm(first) + 1e-6)

    wanted, found = wanted.ravel(), found.ravel()
    few_moved = np.mean(~np.isclose(wanted, found, rtol=1e-3, atol=1e-5)) < 0.1 if wanted.size else True
    return are_close(wanted, found) or (bool(few_moved) and are_close(np.sort(wanted), np.sort(found)))
