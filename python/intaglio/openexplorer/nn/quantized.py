"""`FloatFunctional` wraps a function in a module, which only gives the call a name to configure it by."""

from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn

from intaglio.openexplorer._missing import explain_missing

__all__ = ["FloatFunctional"]

_FUNCTIONS: dict[str, Callable[..., Any]] = {
    **{
        name: getattr(torch, name)
        for name in ["add", "sub", "mul", "div", "cat", "stack", "sum", "mean", "maximum", "minimum"]
    },
    "add_scalar": torch.add,
    "mul_scalar": torch.mul,
    "add_relu": lambda x, y: torch.relu(x + y),
}


def _matmul(x: Tensor, y: Tensor, x_trans: bool = False, y_trans: bool = False) -> Tensor:
    return torch.matmul(x.mT if x_trans else x, y.mT if y_trans else y)


class FloatFunctional(nn.Module):
    def forward(self, function: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:  # noqa: ANN401
        return function(*args, **kwargs)

    def __getattr__(self, name: str) -> Any:  # noqa: ANN401
        function = _matmul if name == "matmul" else _FUNCTIONS.get(name)
        return partial(self, function) if function else super().__getattr__(name)


__getattr__ = explain_missing(__name__)
