"""Replaces calls that would not come through the exporter."""

from collections.abc import Callable, Sequence
from typing import Any

from torch.overrides import TorchFunctionMode

from intaglio.torch._functions import full_name

# Where `dim` is among the arguments.
_AXIS_POSITIONS = {"chunk": 2, "split": 2, "split_with_sizes": 2, "tensor_split": 2, "unbind": 1}


class ExportableCalls(TorchFunctionMode):
    """Splits become slices, which keeps ONNX's sequences out. The exporter's own optimizer would do that, but
    also remove the debug outputs. And it knows no stable sort, though ONNX's is always stable."""

    def __torch_function__(
        self,
        func: Callable[..., Any],
        types: Sequence[type],
        args: tuple[Any, ...] = (),
        kwargs: dict[str, Any] | None = None,
    ) -> Any:  # noqa: ANN401
        kwargs = kwargs or {}
        name = full_name(func)
        if name in ("sort", "argsort"):
            kwargs = {key: value for key, value in kwargs.items() if key != "stable"}
        result = func(*args, **kwargs)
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
