"""Copies of models that `copy.deepcopy` alone refuses."""

import copy
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from torch import Tensor
from torch.overrides import TorchFunctionMode

T = TypeVar("T")


class _Detaching(TorchFunctionMode):
    def __torch_function__(
        self,
        func: Callable[..., Any],
        types: Sequence[type],
        args: tuple[Any, ...] = (),
        kwargs: dict[str, Any] | None = None,
    ) -> Any:  # noqa: ANN401
        if func is Tensor.__deepcopy__ and not args[0].is_leaf:
            return args[0].detach().clone()
        return func(*args, **(kwargs or {}))


def copy_of(value: T) -> T:
    """Deep-copy, detaching the non-leaf tensors that pruning, `weight_norm` or a cached result leave."""
    with _Detaching():
        return copy.deepcopy(value)
