"""Keeps ONNX's sequences out of an export. The exporter's own optimizer would also remove the taps."""

from collections.abc import Callable, Sequence
from typing import Any

from torch.overrides import TorchFunctionMode

from intaglio.torch._functions import full_name

# Where `dim` is among the arguments.
_AXIS_POSITIONS = {"chunk": 2, "split": 2, "split_with_sizes": 2, "tensor_split": 2, "unbind": 1}


class SplitsAsSlices(TorchFunctionMode):
    def __torch_function__(
        self,
        func: Callable[..., Any],
        types: Sequence[type],
        args: tuple[Any, ...] = (),
        kwargs: dict[str, Any] | None = None,
    ) -> Any:  # noqa: ANN401
        kwargs = kwargs or {}
        result, name = func(*args, **kwargs), full_name(func)
        if name not in _AXIS_POSITIONS or not args:
            return result
        position = _AXIS_POSITIONS[name]
        axis = args[position] if position < len(args) else kwargs.get("dim", kwargs.get("axis", 0))
        if name == "unbind":
            return tuple(args[0].select(axis, index) for index in range(len(result)))
        lengths = [part.shape[axis] for part in result]
        return tuple(
            args[0].narrow(axis, sum(lengths[:index]), length) for index, length in enumerate(lengths)
        )
