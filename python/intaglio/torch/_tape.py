"""One run of a `forward`, as a list of torch calls that can be run again."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import torch
from torch import Tensor

from intaglio.torch._layers import Layer


class _Hole:
    """Stands for a tensor among a call's arguments."""


def take_tensors(value: object, tensors: list[Tensor]) -> Any:  # noqa: ANN401
    """Append the tensors in `value` to `tensors`, and give `value` with holes in their place."""
    if isinstance(value, Tensor):
        tensors.append(value)
        return _Hole
    if isinstance(value, list):
        return [take_tensors(item, tensors) for item in value]
    if isinstance(value, tuple):
        return tuple(take_tensors(item, tensors) for item in value)
    if isinstance(value, dict):
        return {key: take_tensors(item, tensors) for key, item in value.items()}
    if isinstance(value, slice):
        return slice(*take_tensors((value.start, value.stop, value.step), tensors))
    return value


def _filled(value: object, tensors: Iterator[Tensor], widens: bool) -> Any:  # noqa: ANN401
    if value is _Hole:
        return next(tensors)
    if isinstance(value, list | tuple):
        return type(value)(_filled(item, tensors, widens) for item in value)
    if isinstance(value, dict):
        return {key: _filled(item, tensors, widens) for key, item in value.items()}
    if isinstance(value, slice):
        return slice(*_filled((value.start, value.stop, value.step), tensors, widens))
    return torch.float32 if widens and (value is torch.float16 or value is torch.bfloat16) else value


@dataclass
class Storage:
    """The state that a tensor shares with its views."""

    # A tensor is live if its values depend on those of the model's inputs.
    is_live: bool
    # The slot of the input or constant that owns the storage, or None if a call made it.
    source: int | None = None


@dataclass
class Call:
    function: Callable[..., Any]
    name: str
    # The args and the kwargs, with holes.
    template: tuple[tuple[Any, ...], dict[str, Any]]
    # The slots of the call's tensor arguments, and of its results.
    arguments: list[int]
    results: list[int] = field(default_factory=list)
    # The position of the argument that the call writes into.
    target: int | None = None

    # Only calls that read live tensors have the fields from here on. A key is unique in a run.
    key: str = ""
    # The call's key, followed by the keys of the calls that it reads from.
    edge: str = ""
    module: str = ""
    # The module's name, and which of its runs this is.
    scope: str = ""
    line: str = ""
    # The positions of the arguments that are live float tensors.
    roundable: list[int] = field(default_factory=list)
    layer: Layer | None = None
    is_stub: bool = False
    is_view: bool = False
    follows_dequant: bool = False
    has_varying_shape: bool = False
    reads_nothing: bool = False

    @property
    def has_own_scales(self) -> bool:
        return self.layer is not None or self.is_stub

    @property
    def identity(self) -> str:
        """The name of the call's scales in the table. In another branch, one key may be another `mul`."""
        return self.key if self.has_own_scales else self.edge

    @property
    def training_switch(self) -> str | None:
        """The true keyword that `eval()` would turn off. A norm without running statistics has none."""
        args, kwargs = self.template
        if self.name in ("batch_norm", "instance_norm"):
            means = args[1] if len(args) > 1 else kwargs.get("running_mean")
            if means is None:
                return None
        return next((keyword for keyword in ("training", "use_input_stats") if kwargs.get(keyword)), None)

    def run(self, tensors: list[Tensor], *, as_deployed: bool = False) -> Any:  # noqa: ANN401
        """`as_deployed` undoes autocast and training mode."""
        if as_deployed and self.name == "instance_norm":
            # Older releases of PyTorch write the statistics back even in eval(), rounded anew.
            tensors = [tensors[0], *(tensor.clone() for tensor in tensors[1:])]
        args, kwargs = _filled(self.template, iter(tensors), as_deployed)
        if as_deployed and self.name in ("half", "bfloat16"):
            return tensors[0]
        if as_deployed and (switch := self.training_switch):
            kwargs[switch] = False
        return self.function(*args, **kwargs)

    def tensors_made(self, tensors: list[Tensor], result: object) -> list[Tensor]:
        """Give the tensors in the result of `run`. An assignment returns nothing, so its target counts."""
        if self.target is not None and result is None:
            return [tensors[self.target]]
        made: list[Tensor] = []
        take_tensors(result, made)
        return made


Reader = Callable[[Call, list[Tensor]], None]
"""A reader sees the tensor arguments of each call that has a key, and may replace them in the list."""
Watcher = Callable[[Call, list[Tensor]], None]
"""A watcher sees the results of each call that has a key."""


@dataclass(frozen=True)
class Guard:
    """A tensor's value that Python took, and may have branched on."""

    value: object
    module: str
    line: str
    # Whether the value depends on the inputs' values, and not only on constants and shapes.
    is_live: bool


@dataclass
class Tape:
    """The calls of a run. Each tensor has a numbered slot, and gets a new one when a call writes into it."""

    calls: list[Call] = field(default_factory=list)
    storages: list[Storage] = field(default_factory=list)
    # By slot, the tensors that no call made, as they were at first: inputs, weights and other constants.
    sources: dict[int, Tensor] = field(default_factory=dict)
    overwritten: set[int] = field(default_factory=set)
    inputs: dict[str, int] = field(default_factory=dict)
    outputs: dict[str, int] = field(default_factory=dict)
    guards: list[Guard] = field(default_factory=list)
    # The shapes that Python took from live tensors, if the recorder was asked to note them.
    lengths: list[Guard] = field(default_factory=list)

    @property
    def keyed_calls(self) -> list[Call]:
        return [call for call in self.calls if call.key]

    @property
    def has_varying_shape(self) -> bool:
        return any(call.has_varying_shape for call in self.calls)

    @property
    def has_live_guard(self) -> bool:
        return any(guard.is_live for guard in self.guards)

    def pruned(self, outputs: Mapping[str, int]) -> "Tape":
        """Give a tape with only the calls and sources that `outputs` depend on."""
        needed = {id(self.storages[slot]) for slot in outputs.values()}
        calls = []
        for call in reversed(self.calls):
            if any(id(self.storages[slot]) in needed for slot in call.results):
                calls.append(call)
                needed.update(id(self.storages[slot]) for slot in call.arguments)
        sources = {slot: tensor for slot, tensor in self.sources.items() if id(self.storages[slot]) in needed}
        inputs = {name: slot for name, slot in self.inputs.items() if slot in sources}
        return Tape(calls[::-1], self.storages, sources, self.overwritten, inputs, dict(outputs), self.guards)

    def replay(
        self,
        reader: Reader | None = None,
        watcher: Watcher | None = None,
        sources: Mapping[int, Tensor] | None = None,
    ) -> dict[str, Tensor]:
        """Runs the calls as in `eval()` and in float32, and changes no tensor that existed before."""
        values = {**self.sources, **(sources or {})}
        for slot, tensor in values.items():
            tensor = widened(tensor)
            values[slot] = tensor.clone() if slot in self.overwritten else tensor
        last_readers = {slot: call for call in self.calls for slot in call.arguments}
        for call in self.calls:
            tensors = [values[slot] for slot in call.arguments]
            if reader and call.key:
                reader(call, tensors)
            results = call.tensors_made(tensors, call.run(tensors, as_deployed=True))
            values.update(zip(call.results, results, strict=True))
            if watcher and call.key:
                watcher(call, results)
            finished = {slot for slot in call.arguments if last_readers[slot] is call}
            for slot in finished.difference(self.outputs.values()):
                del values[slot]
        return {name: values[slot] for name, slot in self.outputs.items()}


def share_memory(first: Tensor, second: Tensor) -> bool:
    return first is second or bool(torch._C._is_alias_of(first, second))  # type: ignore[attr-defined]


def widened(tensor: Tensor) -> Tensor:
    return tensor.float() if tensor.dtype in (torch.float16, torch.bfloat16) else tensor
