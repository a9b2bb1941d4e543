"""Follows the torch calls of an ordinary run of `forward`, which sees real tensors throughout."""

import inspect
import weakref
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode

from intaglio._native import Error
from intaglio.torch import _functions
from intaglio.torch._annotations import pass_annotation
from intaglio.torch._layers import find_layer
from intaglio.torch._tape import Call, Guard, Reader, Storage, Tape, Watcher, share_memory, take_tensors

_LIBRARIES = tuple(f"{Path(file).parent}/" for file in (torch.__file__, __file__))


@dataclass
class _Value:
    # The reference is weak, so that a run without gradients frees its activations as usual.
    tensor: weakref.ref[Tensor]
    slot: int
    # The key of the call that made the tensor, or "" for an input or a constant.
    origin: str = ""
    follows_dequant: bool = False


def users_line() -> str:
    frame = inspect.currentframe()
    while frame is not None and frame.f_code.co_filename.startswith(_LIBRARIES):
        frame = frame.f_back
    return f"{frame.f_code.co_filename}:{frame.f_lineno}" if frame else "an unknown line"


class Recorder(TorchFunctionMode):
    def __init__(
        self,
        model: nn.Module,
        inputs: Mapping[str, Tensor],
        *,
        known: Collection[str] = (),
        reader: Reader | None = None,
        watcher: Watcher | None = None,
        frozen: Sequence[Guard] | None = None,
        notes_lengths: bool = False,
    ) -> None:
        """A call gets its source line unless its edge is `known`. `frozen` replays guards during export."""
        super().__init__()
        self.tape = Tape()
        self._known, self._reader, self._watcher = known, reader, watcher
        self._frozen: Iterator[Guard] | None = None if frozen is None else iter(frozen)
        self._notes_lengths = notes_lengths
        self._modules = {id(module): name for name, module in model.named_modules()}
        self._weights = {id(weight): name for name, weight in model.named_parameters()}
        self._scopes = [("", "")]
        self._counts: Counter[object] = Counter()
        self._values: dict[int, _Value] = {}
        for name, tensor in inputs.items():
            if id(tensor) not in self._values:
                self.tape.inputs[name] = self._add_source(tensor, is_live=True).slot

    def enter_module(self, module: nn.Module) -> None:
        name = self._modules.get(id(module), self._scopes[-1][0])
        self._scopes.append((name, self._numbered("scope", name, "@")))

    def leave_module(self) -> None:
        self._scopes.pop()

    def finish(self, outputs: Mapping[str, Tensor]) -> Tape:
        self.tape.outputs = {name: self._value_of(tensor).slot for name, tensor in outputs.items()}
        return self.tape

    def __torch_function__(
        self,
        func: Callable[..., Any],
        types: Sequence[type],
        args: tuple[Any, ...] = (),
        kwargs: dict[str, Any] | None = None,
    ) -> Any:  # noqa: ANN401
        kwargs = kwargs or {}
        full_name = _functions.full_name(func)
        if self._notes_lengths and full_name in _functions.GIVE_LENGTHS:
            self._note_length(args[0])
        if full_name in ("shape", "size", "dim", "ndim", "dtype", "device", "numel", "grad", "_base"):
            return func(*args, **kwargs)
        if full_name in _functions.COMPOSITE:
            with self:
                return _functions.body_of(func)(*args, **kwargs)
        if full_name == "data":
            func, full_name = Tensor.detach, "detach"
        if full_name == "view_as" and len(args) == 2 and args[0] is args[1]:
            # Backward hooks call this, but only with gradients on.
            func, full_name, args = torch.ops.aten.alias, "alias", args[:1]

        if full_name.strip("_") in _functions.TAKE_SIZES:
            args = args[:1] + self._with_plain_sizes(args[1:])

        tensors: list[Tensor] = []
        template = take_tensors((args, kwargs), tensors)
        values = [self._value_of(tensor) for tensor in tensors]
        call = Call(func, full_name.strip("_"), template, [value.slot for value in values])
        live = self._find_live(call)
        if call.name == "set data" and any(live):
            raise Error(
                f"{users_line()} assigns to a tensor's .data, which the compiled model cannot follow. Write "
                "x = x + (new - x).detach() for x.data = new."
            )
        if call.name in _functions.GUARDS and full_name not in ("bool", "int", "float"):
            return self._guard(call, tensors, is_live=any(live))

        call.target = _functions.target_of(full_name, kwargs, tensors)
        if call.target is not None:
            self._keep_source(values[call.target].slot)
        if any(live):
            call.layer = find_layer(call.name, args, kwargs, tensors, live)
            live_tensors = [tensor for tensor, is_live in zip(tensors, live, strict=True) if is_live]
            call.has_varying_shape = _functions.has_varying_shape(call.name, args, live_tensors)
            call.reads_nothing = self._frozen is None and any(tensor.numel() == 0 for tensor in live_tensors)
            self._identify(call, tensors, values, live)
        return self._run(call, tensors, values)

    def _note_length(self, tensor: Tensor) -> None:
        if self.tape.storages[self._value_of(tensor).slot].is_live:
            length = Guard(tuple(tensor.shape), self._scopes[-1][0], users_line(), is_live=True)
            self.tape.lengths.append(length)

    def _with_plain_sizes(self, value: Any) -> Any:  # noqa: ANN401
        """Turn constant integer tensors into ints, since the exporter cannot read any tensor's value."""
        if type(value) in (tuple, list):
            return type(value)(map(self._with_plain_sizes, value))
        if isinstance(value, slice):
            return slice(*self._with_plain_sizes((value.start, value.stop, value.step)))
        is_size = isinstance(value, Tensor) and value.ndim == 0 and value.dtype in (torch.int32, torch.int64)
        if is_size and not self.tape.storages[self._value_of(value).slot].is_live:
            with self:
                return int(value)
        return value

    def _find_live(self, call: Call) -> list[bool]:
        count = len(call.arguments)
        if _functions.reads_no_values(call.name) and call.name != "new_tensor":
            count = 0
        elif call.name in _functions.READ_ONLY_THE_FIRST:
            count = 1
        storages = self.tape.storages
        return [position < count and storages[slot].is_live for position, slot in enumerate(call.arguments)]

    def _identify(self, call: Call, tensors: list[Tensor], values: list[_Value], live: list[bool]) -> None:
        call.module, call.scope = self._scopes[-1]
        call.roundable = [
            place for place, tensor in enumerate(tensors) if live[place] and tensor.is_floating_point()
        ]
        call.is_stub = call.function is _functions.quant_stub
        call.follows_dequant = not call.is_stub and any(
            values[place].follows_dequant for place in call.roundable
        )
        weight = call.layer and self._weights.get(id(tensors[call.layer.weight]))
        if weight:
            # A layer is named after its weights, so it has one name whatever calls it, in every branch.
            call.module = weight.rpartition(".")[0]
            call.key = self._numbered("key", weight.removesuffix(".weight"), "@")
        elif call.is_stub:
            call.key = self._numbered("key", call.module, "@")
        else:
            call.key = self._numbered("key", f"{call.scope}/{call.name}".lstrip("/"), "#")
        origins = (value.origin for value, is_live in zip(values, live, strict=True) if is_live)
        call.edge = f"{call.key}({','.join(origins)})"
        if call.edge not in self._known:
            call.line = users_line()

    def _run(self, call: Call, tensors: list[Tensor], values: list[_Value]) -> Any:  # noqa: ANN401
        given = list(tensors)
        if self._reader and call.key:
            self._reader(call, given)
        result = call.run(given)
        results = call.tensors_made(given, result)
        if not results:
            return result

        for tensor in results:
            sharer = call.target or 0
            is_alias = bool(tensors) and share_memory(tensor, tensors[sharer])
            call.is_view = is_alias and call.target is None
            storage = self.tape.storages[values[sharer].slot] if is_alias else Storage(is_live=False)
            storage.is_live |= bool(call.key)
            value = self._add(tensor, storage)
            value.origin = values[0].origin if call.name in _functions.TRANSPARENT and values else call.key
            value.follows_dequant = call.follows_dequant or call.function is _functions.dequant_stub
            call.results.append(value.slot)
            if tensors and (call.name in _functions.TRANSPARENT or call.is_stub):
                pass_annotation(tensors[0], tensor)
        self.tape.calls.append(call)
        if self._watcher and call.key:
            self._watcher(call, results)
        return result

    def _guard(self, call: Call, tensors: list[Tensor], *, is_live: bool) -> object:
        line = users_line()
        if self._frozen is None:
            guard = Guard(call.run(tensors), self._scopes[-1][0], line, is_live)
        else:
            guard = next((guard for guard in self._frozen if guard.line == line), None)  # type: ignore[assignment]
            if guard is None:
                raise Error(f"{line} takes a tensor's value when it is exported, but not when it runs")
        self.tape.guards.append(guard)
        return guard.value

    def _numbered(self, kind: str, name: str, mark: str) -> str:
        self._counts[kind, name] += 1
        count = self._counts[kind, name]
        return name if count == 1 else f"{name}{mark}{count}"

    def _value_of(self, tensor: Tensor) -> _Value:
        value = self._values.get(id(tensor))
        return value if value and value.tensor() is tensor else self._add_source(tensor, is_live=False)

    def _add(self, tensor: Tensor, storage: Storage) -> _Value:
        value = self._values[id(tensor)] = _Value(weakref.ref(tensor), len(self.tape.storages))
        self.tape.storages.append(storage)
        return value

    def _add_source(self, tensor: Tensor, *, is_live: bool) -> _Value:
        value = self._add(tensor, Storage(is_live, source=len(self.tape.storages)))
        self.tape.sources[value.slot] = tensor
        return value

    def _keep_source(self, slot: int) -> None:
        source = self.tape.storages[slot].source
        if source is not None and source not in self.tape.overwritten:
            self.tape.overwritten.add(source)
            self.tape.sources[source] = self.tape.sources[source].detach().clone()
