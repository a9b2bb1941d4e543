"""The tensors inside whatever a `forward` takes or gives: lists, dicts, dataclasses and other objects."""

import copy
import inspect
from collections.abc import Callable, Iterable, Iterator, Mapping
from types import ModuleType
from typing import Any, TypeVar

from torch import Tensor, nn

from intaglio.torch._annotations import pass_annotation

T = TypeVar("T")
Place = tuple[str, ...]


def _children(value: object) -> Iterable[tuple[object, object]]:
    if isinstance(value, dict):
        return value.items()
    if isinstance(value, list | tuple):
        return zip(getattr(value, "_fields", range(len(value))), value, strict=True)
    slots = [name for kind in type(value).__mro__ for name in getattr(kind, "__slots__", ())]
    members = {name: getattr(value, name) for name in slots if hasattr(value, name)}
    members.update(getattr(value, "__dict__", {}))
    return value.items() if isinstance(value, Mapping) and not members else members.items()


def _is_leaf(value: object) -> bool:
    return isinstance(value, Tensor | nn.Module | ModuleType | type) or inspect.isroutine(value)


def _leaves(value: object, place: Place, ancestors: tuple[int, ...]) -> Iterator[tuple[Place, object]]:
    if _is_leaf(value):
        yield place, value
    elif id(value) not in ancestors:
        for key, child in _children(value):
            yield from _leaves(child, (*place, str(key)), (*ancestors, id(value)))


def named_tensors(tree: object) -> dict[str, Tensor]:
    """Name each tensor by its place, less private members if unambiguous: `data.x`, not `data._store.x`."""
    named: dict[str, Tensor] = {}
    for place, leaf in _leaves(tree, (), ()):
        if isinstance(leaf, Tensor):
            short = ".".join([part for part in place[:-1] if not part.startswith("_")] + list(place[-1:]))
            name = ".".join(place) if short in named else short
            while name in named:
                name += "_"
            named[name] = leaf
    return named


def named_arguments(
    function: Callable[..., object], args: tuple[object, ...], kwargs: Mapping[str, object]
) -> dict[str, object]:
    signature = inspect.signature(function)
    named: dict[str, object] = {}
    for name, value in signature.bind(*args, **kwargs).arguments.items():
        is_keywords = signature.parameters[name].kind is inspect.Parameter.VAR_KEYWORD
        named.update(value if is_keywords else {name: value})
    return named


def named_outputs(result: object) -> dict[str, Tensor]:
    if isinstance(result, list | tuple) and not hasattr(result, "_fields"):
        return named_tensors({f"output{index}": item for index, item in enumerate(result)})
    return named_tensors({"output": result} if isinstance(result, Tensor) else result)


def structure_of(tree: object, names: Iterator[str], ancestors: tuple[int, ...] = ()) -> object:
    """Give the tree as JSON, with the next name for each tensor. Objects become dicts, other values None."""
    if isinstance(tree, Tensor):
        return next(names)
    if _is_leaf(tree) or id(tree) in ancestors:
        return None
    parts = {str(key): structure_of(child, names, (*ancestors, id(tree))) for key, child in _children(tree)}
    if isinstance(tree, list | tuple) and not hasattr(tree, "_fields"):
        return list(parts.values())
    return parts if parts or isinstance(tree, Mapping) else None


def with_tensors(tree: T, replacements: Iterable[tuple[Tensor, Tensor]]) -> T:
    """Copy the containers, with the given tensors replaced. The copy shares all other tensors."""
    copies: dict[int, Any] = {id(leaf): leaf for _, leaf in _leaves(tree, (), ())}
    for old, new in replacements:
        copies[id(old)] = new
        pass_annotation(old, new)
    return copy.deepcopy(tree, copies)
