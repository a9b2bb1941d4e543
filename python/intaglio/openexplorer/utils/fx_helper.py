"""Scripts use `wrap` to hide code from the vendor's tracer. Intaglio does not trace."""

from collections.abc import Callable
from typing import Any

from intaglio.openexplorer._missing import explain_missing

__all__ = ["wrap"]


def wrap(target: str | bool | Callable[..., Any] = False, *, skip_compile: bool = False) -> Any:  # noqa: ANN401
    """Changes nothing, as `@wrap`, `@wrap()`, `wrap(function)` or `wrap("name")`."""
    return target if callable(target) or isinstance(target, str) else lambda function: function


__getattr__ = explain_missing(__name__)
