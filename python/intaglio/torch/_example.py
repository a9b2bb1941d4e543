"""The run of a model that gets compiled: its inputs, their shapes, and what Python decided in it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import torch
from torch import Tensor
from torch.utils._pytree import tree_leaves, tree_map_only

from intaglio import _native
from intaglio._native import Error
from intaglio._values import option_text
from intaglio.torch._annotations import checked_annotation, get_annotation, pass_annotation
from intaglio.torch._export import Exported, ExportError, describer, export
from intaglio.torch._prepared import Args, Prepared
from intaglio.torch._tape import Reader, Tape, Watcher, widened
from intaglio.torch._trees import named_arguments, named_outputs, named_tensors, structure_of, with_tensors

Shapes = Mapping[str, Sequence[int | str] | str]


def _detached(tensor: Tensor) -> Tensor:
    detached = tensor.detach()
    pass_annotation(tensor, detached)
    return detached


def copied(args: Args, kwargs: Mapping[str, Any], device: torch.device) -> tuple[Args, dict[str, Any]]:
    """Copy the arguments, so that `forward` may write into them. A tensor that is given twice becomes two."""
    args, kwargs = tree_map_only(Tensor, _detached, (args, dict(kwargs)))
    tensors = named_tensors((args, kwargs)).values()
    copies = [(one, widened(one.detach()).to(device, copy=True)) for one in tensors]
    return with_tensors((args, kwargs), copies)


@dataclass
class Example:
    prepared: Prepared
    args: Args
    kwargs: Mapping[str, Any]
    tape: Tape
    result: object
    # Maps each input's name in the file to its name among the arguments.
    places: dict[str, str] = field(default_factory=dict)
    shapes: dict[str, str] = field(default_factory=dict)
    # Keyed by the input's or output's name in the file.
    annotations: dict[str, str] = field(default_factory=dict)

    @staticmethod
    def run(prepared: Prepared, args: Args, kwargs: Mapping[str, Any], *, rounds: bool) -> "Example":
        device = prepared.parameter.device
        args, kwargs = copied(args, kwargs, device)
        result, tape = (prepared.simulate if rounds else prepared.record)(*copied(args, kwargs, device))
        if not tape.outputs:
            raise Error("forward gives no tensor, so there is nothing to compile")
        return Example(prepared, args, kwargs, tape, result)

    def named(
        self, shapes: Shapes, input_names: Sequence[str] | None, output_names: Sequence[str] | None
    ) -> "Example":
        """Name the inputs and outputs. A nested tensor is an input if an output or `shapes` needs it."""
        if not isinstance(shapes, Mapping):
            raise Error(
                f"input_shapes is {shapes!r}. Give a dict from names to shapes: {{'x': ('<=99', 8)}}."
            )
        outputs = _renamed(list(self.tape.outputs), output_names, "output")
        tape = self.tape.pruned({name: self.tape.outputs[place] for name, place in outputs.items()})
        arguments = named_arguments(self.prepared.__wrapped__, self.args, self.kwargs)
        places = [
            place
            for place in self.tape.inputs
            if place in tape.inputs or place in shapes or isinstance(arguments.get(place), Tensor)
        ]
        if input_names is not None and len(input_names) == len(self.tape.inputs):
            places = list(self.tape.inputs)
        tape.inputs = {place: self.tape.inputs[place] for place in places}
        named = replace(self, tape=tape, places=_renamed(places, input_names, "input"))
        if unknown := [name for name in shapes if name not in named.places]:
            raise Error(f"input_shapes names {unknown[0]!r}, but the inputs are {list(named.places)}")
        if both := [name for name in outputs if name in named.places]:
            raise Error(f"{both[0]!r} is an input and an output. Give other output_names.")
        named.shapes = {
            name: option_text(shapes.get(name, tuple(tensor.shape))) for name, tensor in named.inputs.items()
        }
        tensors = {name: self.tape.sources[self.tape.inputs[place]] for name, place in named.places.items()}
        tensors.update(zip(outputs, named_outputs(self.result).values(), strict=True))
        named.annotations = {name: get_annotation(tensor) for name, tensor in tensors.items()}
        return named

    def annotate(self, annotations: Mapping[str, str]) -> None:
        if not isinstance(annotations, Mapping) or not annotations.keys() <= self.annotations.keys():
            raise Error(f"annotations is {annotations!r}. Give a dict for some of {list(self.annotations)}.")
        self.annotations.update((name, checked_annotation(text)) for name, text in annotations.items())

    @property
    def inputs(self) -> dict[str, Tensor]:
        return self.inputs_of(self.args)

    def inputs_of(self, args: Args) -> dict[str, Tensor]:
        tensors = named_tensors(named_arguments(self.prepared.__wrapped__, args, self.kwargs))
        if missing := [place for place in self.places.values() if place not in tensors]:
            raise Error(f"a batch has no tensor {missing[0]!r}. Give batches of the example's form.")
        return {name: tensors[place] for name, place in self.places.items()}

    def plain_arguments(self) -> str:
        """Spell the arguments that are numbers or strings."""
        leaves = tree_leaves((self.args, self.kwargs))
        return repr([leaf for leaf in leaves if isinstance(leaf, int | float | str)])

    @property
    def has_other_shapes(self) -> bool:
        return any(self._varying_axes(name, tensor) for name, tensor in self.inputs.items())

    @property
    def fits_shapes(self) -> bool:
        for name, tensor in self.inputs.items():
            sizes, bounded = _native.parse_shape(self.shapes[name])
            for axis, (length, size) in enumerate(zip(tensor.shape, sizes, strict=True)):
                if length > size or (length < size and axis not in bounded):
                    return False
        return True

    def export(self, keys: set[str], weights: Mapping[str, Tensor] | None = None) -> Exported:
        """Export to ONNX. With the example's own shapes, the exporter sees the tape, not the user's code."""
        varying = {name: self._varying_axes(name, tensor) for name, tensor in self.inputs.items()}
        is_static = not any(varying.values()) and not self.tape.has_varying_shape
        describe = describer(self.prepared.model, self.prepared.table.settings)
        try:
            return export(
                self._replay if is_static else self._forward,
                self.inputs,
                keys,
                describe,
                weights=weights,
                varying=varying,
                annotations=self.annotations,
                structure=structure_of(self.result, iter(self.tape.outputs)),
            )
        except ExportError as error:
            if not any(varying.values()):
                raise
            raise Error(
                f"{error} The shapes are {self.shapes}. Give a bound for every axis whose length varies, "
                "and an example that is at least 2 long on those."
            ) from error

    def frozen_notes(self) -> list[str]:
        """Give a note on each thing that the file does as this run did, whatever its inputs."""
        notes: dict[str, str] = {}
        for guard in (guard for guard in self.tape.guards if guard.is_live or self.has_other_shapes):
            value = repr(guard.value) if isinstance(guard.value, int | float) else "a tensor's values"
            where = f"in {guard.module!r}" if guard.module else "in forward"
            notes[guard.line] = notes.get(guard.line) or (
                f"Python took {value} from the data {where} ({guard.line}). The file always takes the "
                "example's path from there"
            )
        for call in self.tape.keyed_calls:
            if call.training_switch and call.template[1].get("p") != 0:
                notes[call.key] = (
                    f"{call.key!r} runs as in training even after eval(), but not in the file. Give it "
                    f"{call.training_switch}=self.training"
                )
        return [
            *notes.values(),
            *(f"{tensor}. If it changes, make it an input" for tensor in self.frozen_tensors),
        ]

    @cached_property
    def frozen_tensors(self) -> list[str]:
        """Describe each tensor that is neither an input nor a weight, and may differ between calls."""
        frozen = []
        names = {id(tensor): name for name, tensor in self.prepared.model.state_dict(keep_vars=True).items()}
        _, again = self.prepared.record(*copied(self.args, self.kwargs, self.prepared.parameter.device))
        for slot, tensor in self.tape.sources.items():
            if slot in self.tape.inputs.values() or id(tensor) in names:
                continue
            reader = next((call for call in self.tape.keyed_calls if slot in call.arguments), None)
            is_state = self.tape.storages[slot].is_live
            if is_state or not any(tensor is other for other in again.sources.values()):
                what = "keeps from call to call" if is_state else "gets outside torch's functions, or kept"
                frozen.append(
                    f"a tensor of shape {tuple(tensor.shape)} that forward {what} is a constant in the file"
                    + (f" (see {reader.key!r})" if reader else "")
                )
        return frozen

    def _varying_axes(self, name: str, tensor: Tensor) -> list[int]:
        sizes, bounded = _native.parse_shape(self.shapes[name])
        if len(sizes) != tensor.ndim:
            raise Error(
                f"{name!r} is {tuple(tensor.shape)} in the example, but {self.shapes[name]} in input_shapes"
            )
        return [axis for axis, size in enumerate(sizes) if axis in bounded or size != tensor.shape[axis]]

    def _replay(self, inputs: dict[str, Tensor], reader: Reader, watcher: Watcher) -> dict[str, Tensor]:
        sources = {self.tape.inputs[self.places[name]]: tensor for name, tensor in inputs.items()}
        return self.tape.replay(reader, watcher, sources)

    def _forward(self, inputs: dict[str, Tensor], reader: Reader, watcher: Watcher) -> dict[str, Tensor]:
        pairs = [(tensor, torch.clone(inputs[name])) for name, tensor in self.inputs.items()]
        args, kwargs = with_tensors((self.args, self.kwargs), pairs)
        result, _ = self.prepared.record(args, kwargs, reader, watcher, frozen=self.tape.guards)
        return dict(zip(self.tape.outputs, named_outputs(result).values(), strict=True))


def _renamed(places: list[str], names: Sequence[str] | None, kind: str) -> dict[str, str]:
    if names is None:
        return {place: place for place in places}
    if isinstance(names, str) or len(set(names)) != len(names) or len(names) != len(places):
        raise Error(f"{kind}_names is {names!r}. Give a list with a name of its own for each of {places}.")
    return dict(zip(names, places, strict=True))
