"""Replaces calls that would not come through the exporter."""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode

from intaglio.torch._functions import full_name

# The position of `dim` among each function's arguments.
_AXIS_POSITIONS = {"chunk": 2, "split": 2, "split_with_sizes": 2, "tensor_split": 2, "unbind": 1}


def _as_affine(
    input: Tensor,
    running_mean: Tensor,
    running_var: Tensor,
    weight: Tensor | None = None,
    bias: Tensor | None = None,
    training: bool = False,
    momentum: float = 0.1,
    eps: float = 1e-5,
) -> Tensor:
    """The exporter of PyTorch 2.6 fails on BatchNorm with any later onnxscript."""
    scale = (1 if weight is None else weight) / torch.sqrt(running_var + eps)
    shift = (0 if bias is None else bias) - running_mean * scale
    shape = [-1, *[1] * (input.dim() - 2)]
    return input * scale.reshape(shape) + shift.reshape(shape)


class ExportableCalls(TorchFunctionMode):
    """Turns splits into slices, to keep ONNX's sequences out; the exporter's optimizer would also remove the
    debug outputs. Drops `stable` from sorts, since the exporter refuses it and ONNX's sort is stable."""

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
        if func is torch.nn.functional.batch_norm and torch.__version__ < "2.7" and not kwargs["training"]:
            return _as_affine(*args, **kwargs)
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
