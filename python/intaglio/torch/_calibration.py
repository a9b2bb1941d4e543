"""Asks the planner which arguments each path through a model must round, and gathers their ranges."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import torch
from torch import Size, Tensor, nn

from intaglio import _native
from intaglio._native import Error
from intaglio._values import log_notes, option_text
from intaglio.torch._arrays import from_native, to_native
from intaglio.torch._export import as_deployed, describer, export
from intaglio.torch._searched_weights import way_to_codes
from intaglio.torch._settings import Settings
from intaglio.torch._table import Reading, Scale, Table, marks_of
from intaglio.torch._tape import Call, Reader, Tape, Watcher, widened


@dataclass(frozen=True)
class _Watched:
    identity: str
    position: int
    axis: int | None


@dataclass
class _Path:
    plan: _native.PathPlan
    calls: list[Call]
    # One entry for each of the plan's readings.
    watched: list[_Watched]
    # By the name of each of the plan's inputs: its place among the arguments, and its shape.
    inputs: dict[str, tuple[str, Size]]
    # By the key of a layer's call: its weights, if they are a parameter that no other call reads.
    weights: dict[str, Tensor]
    # The marks of all calls of the run that was planned.
    marks: list[list[str]] = field(default_factory=list)

    def inputs_of(self, tape: Tape) -> dict[str, Tensor] | None:
        """Give the plan's inputs in another run, or None if that took another path or had other shapes."""
        inputs = {}
        for name, (place, shape) in self.inputs.items():
            if place not in tape.inputs or tape.sources[tape.inputs[place]].shape != shape:
                return None
            inputs[name] = tape.sources[tape.inputs[place]]
        return inputs if [marks_of(call) for call in tape.keyed_calls] == self.marks else None


class Calibration:
    """A `Reader` that observes the arguments of calls and leaves them unchanged."""

    def __init__(self, settings: Settings) -> None:
        self.known: set[str] = set()
        self.batches = 0
        self._settings = settings
        self._paths: list[_Path] = []
        self._observers: dict[str, dict[_Watched, _native.Observer]] = {}
        self._filled: set[_Watched] = set()
        self._notes: set[str] = set()

    def __call__(self, call: Call, tensors: list[Tensor]) -> None:
        self._observe(call, tensors, skipped=set())

    def add_path(self, tape: Tape, model: nn.Module) -> None:
        """Plan the tape's path, and replay the tape for the arguments that had no observer yet."""
        earlier = {watched for observers in self._observers.values() for watched in observers}
        self.known.update(mark for call in tape.keyed_calls for mark in marks_of(call))
        try:
            path = self._plan(tape.pruned(tape.outputs), model)
        except Error:
            # A loss or a post-processing in `forward` need not be deployable.
            layers = {call.key: call.results[0] for call in tape.keyed_calls if call.has_own_scales}
            path = self._plan(tape.pruned(layers), model)
        if path is None:
            return
        path.marks = [marks_of(call) for call in tape.keyed_calls]
        self._paths.append(path)
        for watched in path.watched:
            self._observers.setdefault(watched.identity, {}).setdefault(watched, _native.Observer())
        self._log(path.plan.notes())
        with as_deployed():
            tape.replay(lambda call, tensors: self._observe(call, tensors, earlier))

    def add_batch(self, tape: Tape) -> None:
        self.batches += 1
        if self._settings.precision != "auto":
            return
        for path in self._paths:
            if inputs := path.inputs_of(tape):
                path.plan.add_sample(to_native(inputs))
                return
        self._log(
            [
                "precision='auto' leaves out the batches whose shapes are not those of the first, or depend "
                "on the data. If that is all of them, the model starts in int8"
            ]
        )

    def table(self) -> Table:
        table = Table(self._settings, set(self.known))
        for path in self._paths:
            path.plan.search()
            self._log(path.plan.notes())
            table = table.joined(self._table_of(path), widens=True)
        return table

    def take_searched_weights(self, table: Table) -> None:
        """Change the model's weights to those of the search. `table` has the scales that they will meet."""
        if not self._paths:
            return
        path = self._paths[0]
        changes = []
        for index, codes in from_native(path.plan.searched_weights()).items():
            call = path.calls[int(index)]
            if call.layer and call.key in path.weights and call.identity in table.readings:
                numbers = table.readings[call.identity][call.layer.input].scales
                scales = torch.tensor([table.scales[number].step for number in numbers])
                weights = path.weights[call.key]
                changes.append((weights, way_to_codes(call.layer, weights, codes, scales)))
        # Nothing moves until all is computed, so that an error or an interrupt there leaves the model whole.
        with torch.no_grad():
            for weights, change in changes:
                weights += change

    def _log(self, notes: list[str]) -> None:
        log_notes([note for note in notes if note not in self._notes])
        self._notes.update(notes)

    def _observe(self, call: Call, tensors: list[Tensor], skipped: set[_Watched]) -> None:
        for watched, observer in self._observers.get(call.identity, {}).items():
            if watched in skipped or watched.position not in call.roundable:
                continue
            tensor = tensors[watched.position]
            if tensor.numel() > 0 and -(watched.axis or 0) <= tensor.ndim:
                observer.observe(tensor.detach().float().cpu().contiguous().numpy(), watched.axis)
                self._filled.add(watched)

    def _plan(self, tape: Tape, model: nn.Module) -> _Path | None:
        tape = _with_static_shapes(tape)
        if not any(call.roundable for call in tape.keyed_calls):
            return None
        slots = {f"input {slot}": slot for slot in tape.inputs.values()}
        inputs = {name: widened(tape.sources[slot]) for name, slot in slots.items()}

        def run(given: dict[str, Tensor], reader: Reader, watcher: Watcher) -> dict[str, Tensor]:
            outputs = tape.replay(reader, watcher, {slots[name]: tensor for name, tensor in given.items()})
            return {f"output {name}": tensor for name, tensor in outputs.items()}

        keys = {call.key for call in tape.keyed_calls}
        exported = export(run, inputs, keys, describer(model, self._settings))
        words = self._settings.words()
        words.input_shapes = [(name, option_text(tuple(tensor.shape))) for name, tensor in inputs.items()]
        example = to_native(inputs) if self._settings.march else {}
        plan = _native.plan_path(exported.onnx, exported.native_calls, words, example)
        watched = []
        for index, position, axis, _ in plan.readings():
            call = exported.calls[index]
            watched.append(_Watched(call.identity, position, call.layer.channel_axis if call.layer else axis))
        places = {f"input {slot}": (place, tape.sources[slot].shape) for place, slot in tape.inputs.items()}
        return _Path(plan, exported.calls, watched, places, _own_weights(tape))

    def _table_of(self, path: _Path) -> Table:
        seen = [self._observers[one.identity][one] if one in self._filled else None for one in path.watched]
        scales = [Scale(*row) for row in path.plan.choose_scales(seen, self.batches)]
        table = Table(self._settings, scales=scales)
        table.modules = [set() for _ in range(max((scale.group + 1 for scale in scales), default=0))]
        for watched, (index, position, _, numbers) in zip(path.watched, path.plan.readings(), strict=True):
            if watched in self._filled:
                table.readings.setdefault(watched.identity, {})[position] = _reading(watched.axis, numbers)
                table.modules[scales[numbers[0]].group].add(path.calls[index].module)
        read = table.scales_read_by(table.readings)
        for index, numbers in sorted(path.plan.results().items()):
            if read.issuperset(numbers):
                call = path.calls[index]
                table.results[call.key if call.has_own_scales else call.scope] = _reading(None, numbers)
                table.modules[scales[numbers[0]].group].add(call.module)
        return table


def _own_weights(tape: Tape) -> dict[str, Tensor]:
    readers = Counter(slot for call in tape.calls for slot in call.arguments)
    slots = {call.key: call.arguments[call.layer.weight] for call in tape.keyed_calls if call.layer}
    found = {key: tape.sources.get(slot) for key, slot in slots.items() if readers[slot] == 1}
    return {
        key: one for key, one in found.items() if isinstance(one, nn.Parameter) and one.dtype == torch.float32
    }


def _reading(axis: int | None, numbers: Sequence[int]) -> Reading:
    return Reading(axis, tuple(numbers)) if len(set(numbers)) > 1 else Reading(None, (numbers[0],))


def _with_static_shapes(tape: Tape) -> Tape:
    """Turn each result with a data-dependent shape into an input, since later calls hold this run's sizes."""
    varying = [call for call in tape.calls if call.has_varying_shape]
    slots = [slot for call in varying for slot in call.results]
    if not slots:
        return tape
    with as_deployed():
        values = replace(tape, outputs={f"varying {slot}": slot for slot in slots}).replay()
    return replace(
        tape,
        calls=[call for call in tape.calls if not call.has_varying_shape],
        sources=tape.sources | {slot: values[f"varying {slot}"] for slot in slots},
        inputs=tape.inputs | {f"varying {slot}": slot for slot in slots},
        outputs=tape.outputs | {f"selected {slot}": slot for call in varying for slot in call.arguments},
    )
