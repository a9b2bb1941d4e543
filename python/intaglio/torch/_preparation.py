"""Preparing and calibrating a model."""

import difflib
import inspect
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from fnmatch import fnmatchcase
from typing import Any, Literal, TypeVar, get_args

import torch
from torch import distributed, nn

from intaglio import _native
from intaglio._native import Error
from intaglio._values import checked_flag, option_text
from intaglio.torch import _checkpoints
from intaglio.torch._copies import copy_of
from intaglio.torch._prepared import Mode, Prepared, prepared_of
from intaglio.torch._settings import ModuleRule, Settings

M = TypeVar("M", bound=nn.Module)
Selector = str | type[nn.Module]


def prepare(
    model: M,
    *,
    march: str | None = None,
    precision: Literal["auto", "int8", "int16"] = "int8",
    activation_scales: Literal["per-channel", "per-tensor"] | None = None,
    symmetric: bool = False,
    round_products: bool = False,
    ranges: str = "auto",
    learn_scales: bool | Mapping[Selector, bool] = True,
    set_precision: Mapping[Selector, Literal["int8", "int16", "float"]] | None = None,
    set_range: Mapping[Selector, Sequence[float] | str] | None = None,
) -> M:
    """Give a copy of the model that rounds as the compiled one will. It needs no example.

    The keywords are those of `intaglio.compile`. A selector is a module's name, a pattern with `*`, or a
    class, and includes the modules inside. Later entries outrank earlier ones. With `precision="auto"`,
    calibration searches for precisions and learns ranges as the compiler does.
    """
    check_preparable(model)
    if precision not in ("auto", "int8", "int16"):
        raise Error(f"precision is {precision!r}. Give 'auto', 'int8' or 'int16'.")
    rules: dict[str, ModuleRule] = {}

    def change(selector: Selector, **changes: Any) -> None:  # noqa: ANN401
        for name in select_modules(model, selector):
            rules[name] = replace(rules.get(name, ModuleRule()), **changes)

    for selector, word in _entries(set_precision, "set_precision"):
        change(selector, reads=None if word == precision else option_text(word))
    for selector, rule in _entries(set_range, "set_range"):
        change(selector, range=option_text(rule).replace(",", ":"))
    is_by_module = isinstance(learn_scales, Mapping)
    for selector, learns in _entries(learn_scales if is_by_module else None, "learn_scales"):
        change(selector, learns=checked_flag(learns, "a value of learn_scales"))
    settings = Settings(
        march=None if march is None else option_text(march),
        precision=precision,
        activation_scales=None if activation_scales is None else option_text(activation_scales),
        symmetric=checked_flag(symmetric, "symmetric"),
        round_products=checked_flag(round_products, "round_products"),
        ranges=option_text(ranges),
        learns=is_by_module or checked_flag(learn_scales, "learn_scales"),
        rules=rules,
    )
    return prepare_in_place(copy_of(model), settings)


def prepare_in_place(model: M, settings: Settings) -> M:
    # The options are parsed here, so that a wrong one fails now and not in the first batch.
    settings = replace(settings, march=_native.check_words(settings.words()))
    for rule in set(settings.rules.values()):
        rule.apply(_native.Call("", [], [], None))
    if settings.march:
        settings = replace(settings, activation_scales="per-tensor", symmetric=True)
    Prepared(model, settings)
    _checkpoints.add_hooks(model)
    return model


def check_preparable(model: object) -> None:
    if not isinstance(model, nn.Module):
        raise Error(f"the model is {type(model).__name__}. Give a torch.nn.Module.")
    for name, module in model.named_modules():
        which = f"the module {name!r}" if name else "the model"
        if isinstance(module.__dict__.get("forward"), Prepared):
            raise Error(
                f"{which} is prepared already. "
                + ("Give it alone, or prepare the whole in float." if name else "Give the float model.")
            )
        if isinstance(module, torch.jit.ScriptModule) or hasattr(module, "_orig_mod"):
            raise Error(f"{which} is scripted or compiled, which hides its calls. Give it as it was before.")
        if isinstance(module, nn.DataParallel | nn.parallel.DistributedDataParallel):
            raise Error(f"{which} is a {type(module).__name__}. Prepare its .module, and wrap the result.")
        if any(map(nn.parameter.is_lazy, [*module.parameters(False), *module.buffers(False)])):
            raise Error(f"{which} is lazy and has no weights yet. Run the model once before you prepare it.")


def _entries(given: object, keyword: str) -> Iterable[tuple[Selector, Any]]:
    if not isinstance(given, Mapping | None):
        raise Error(f"{keyword} is {given!r}. Give a dict whose keys are names or classes of modules.")
    return (given or {}).items()


def select_modules(model: nn.Module, selector: Selector) -> list[str]:
    names = {id(module): name for name, module in model.named_modules()}
    everywhere = dict(model.named_modules(remove_duplicate=False))
    if isinstance(selector, type):
        chosen = [module for module in everywhere.values() if isinstance(module, selector)]
    else:
        chosen = [
            one for name, one in everywhere.items() if name == selector or fnmatchcase(name, str(selector))
        ]
    if not chosen:
        nearest = difflib.get_close_matches(str(selector), everywhere)
        advice = f"The nearest names are {nearest}." if nearest else "Use the names of named_modules()."
        raise Error(f"no module matches {selector!r}. {advice}")
    return [names[id(inner)] for module in chosen for inner in module.modules()]


def set_mode(model: nn.Module, mode: Mode) -> None:
    """Switch modes. In "calibrate", later batches set the scales anew. A model starts in "quantize"."""
    if mode not in get_args(Mode):
        raise Error(f"the mode is {mode!r}. Give one of {get_args(Mode)}.")
    prepared_of(model).set_mode(mode)


def calibrate(model: nn.Module, batches: Iterable[object]) -> None:
    """Set the scales from `batches`. A batch is the argument of `forward`, a tuple of its arguments, or a
    dict of its keywords."""
    prepared = prepared_of(model)
    with prepared.calibrating(), evaluating(prepared.model), torch.no_grad():
        for args in each_batch(batches, prepared):
            with explaining_batch(args):
                prepared.model(*args)


def synchronize(model: nn.Module, group: "distributed.ProcessGroup | None" = None) -> None:
    """Give all ranks scales that cover what each has seen. Every rank must call it.

    A training step under DistributedDataParallel does this itself.
    """
    prepared_of(model).synchronize(group)


def as_arguments(batch: object, prepared: Prepared) -> tuple[Any, ...]:
    """A dict holds keywords, as Hugging Face's do, if `forward` has several and the keys name them."""
    if not isinstance(batch, Mapping):
        return batch if type(batch) is tuple else (batch,)
    parameters = inspect.signature(prepared.__wrapped__).parameters.values()
    named = [parameter for parameter in parameters if parameter.kind is parameter.POSITIONAL_OR_KEYWORD]
    if len(named) < 2 or not batch or not batch.keys() <= {parameter.name for parameter in named}:
        return (batch,)
    if missing := [one.name for one in named if one.default is one.empty and one.name not in batch]:
        raise Error(f"a batch has the keywords {list(batch)}, but forward needs {missing[0]!r} too.")
    last = max(place for place, parameter in enumerate(named) if parameter.name in batch)
    return tuple(batch.get(parameter.name, parameter.default) for parameter in named[: last + 1])


def each_batch(batches: Iterable[object], prepared: Prepared) -> Iterator[tuple[Any, ...]]:
    if isinstance(batches, torch.Tensor | Mapping) or not isinstance(batches, Iterable):
        raise Error(
            f"the batches are one {type(batches).__name__}. Give an iterable of them, such as [batch]."
        )
    is_empty = True
    for batch in batches:
        is_empty = False
        yield as_arguments(batch, prepared)
    if is_empty:
        raise Error("there are no batches. If they come from a generator, it may have been used up.")


@contextmanager
def explaining_batch(args: tuple[Any, ...]) -> Iterator[None]:
    """Explain the obscure failure of `forward` on a DataLoader's list or dict, which also holds labels."""
    try:
        yield
    except (TypeError, AttributeError) as error:
        if len(args) != 1 or not isinstance(args[0], list | Mapping):
            raise
        raise Error(
            f"forward failed on a batch that is a {type(args[0]).__name__}, which it got as one argument: "
            f"{error}. Leave out labels, and give several arguments as a tuple, or as a dict whose keys are "
            "all parameters of forward."
        ) from error


@contextmanager
def evaluating(model: nn.Module) -> Iterator[None]:
    states = [(module, module.training) for module in model.modules()]
    model.eval()
    try:
        yield
    finally:
        for module, is_training in states:
            module.training = is_training
