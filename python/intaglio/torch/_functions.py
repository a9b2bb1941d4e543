"""What the recorder must know of torch's functions, by name."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache
from types import FunctionType
from typing import Any

import torch
from torch import Tensor
from torch.overrides import handle_torch_function, has_torch_function_unary


def _names(words: str) -> frozenset[str]:
    return frozenset(words.split())


# These functions hand a tensor's values to Python.
GUARDS = _names("item bool int float index tolist numpy array contains is_nonzero equal allclose dlpack")
GIVE_LENGTHS = _names("shape size numel nelement __len__ __iter__ unbind")
# Training mode, devices and strides decide whether these are called, so they do not tell paths apart.
TRANSPARENT = _names(
    "to type type_as float half bfloat16 cpu cuda contiguous detach clone dequant_stub dropout dropout1d "
    "dropout2d dropout3d alpha_dropout feature_alpha_dropout alias"
)
# These take only a shape or a type from the tensors after their first.
READ_ONLY_THE_FIRST = _names("to type_as expand_as view_as reshape_as")
# After the first argument of these, a tensor with one integer stands for a size.
TAKE_SIZES = _names(
    "getitem view reshape expand repeat tile narrow select split topk pad interpolate new_zeros new_ones"
)
# These call layers themselves, so the recorder follows the calls inside them.
COMPOSITE = _names("multi_head_attention_forward")

_VARYING = _names("nonzero argwhere unique unique_consecutive masked_select bincount nms")
_IN_PLACE_OPERATORS = {"__setitem__"} | {
    f"__i{name}__" for name in _names("add sub mul div truediv floordiv mod pow and or xor lshift rshift")
}


def quant_stub(tensor: Tensor) -> Any:  # noqa: ANN401
    if has_torch_function_unary(tensor):
        return handle_torch_function(quant_stub, (tensor,), tensor)
    # The rounded tensor is saved for the backward pass, and the caller may write into this one.
    return tensor.clone()


def dequant_stub(tensor: Tensor) -> Any:  # noqa: ANN401
    if has_torch_function_unary(tensor):
        return handle_torch_function(dequant_stub, (tensor,), tensor)
    return torch.ops.aten.alias(tensor)


# Keyed by the name of the module's class, so that torch's own stubs count too.
STUBS = {"QuantStub": quant_stub, "DeQuantStub": dequant_stub}


def full_name(function: Callable[..., Any]) -> str:
    name: str = getattr(function, "__name__", "call")
    if name in ("__get__", "__set__"):
        member: str = getattr(getattr(function, "__self__", None), "__name__", name)
        return member if name == "__get__" else f"set {member}"
    return name.partition(".")[0]


@cache
def body_of(function: Callable[..., Any]) -> Callable[..., Any]:
    """Give a copy of a composite function that runs its body, and does not call the recorder again."""
    names = function.__globals__ | {"has_torch_function": lambda _: False}
    return FunctionType(function.__code__, names, argdefs=function.__defaults__)


def reads_no_values(name: str) -> bool:
    return name.startswith("new_") or name.endswith("_like") or name == "new"


def target_of(name: str, kwargs: Mapping[str, Any], tensors: Sequence[Tensor]) -> int | None:
    """Give the position of the tensor that the call writes into, if there is one."""
    if isinstance(kwargs.get("out"), Tensor):
        return max(position for position, tensor in enumerate(tensors) if tensor is kwargs["out"])
    is_in_place = name in _IN_PLACE_OPERATORS or (name.endswith("_") and not name.endswith("__"))
    return 0 if tensors and (is_in_place or kwargs.get("inplace")) else None


def has_varying_shape(name: str, args: Sequence[Any], live: Sequence[Tensor]) -> bool:
    """Whether the values of the live tensors decide the result's shape."""
    if name == "getitem":
        indices = args[1] if isinstance(args[1], tuple) else (args[1],)
        limits = [limit for part in indices if isinstance(part, slice) for limit in (part.start, part.stop)]
        masks = [part for part in indices if isinstance(part, Tensor) and part.dtype == torch.bool]
        return any(tensor is other for tensor in live for other in limits + masks)
    if name == "repeat_interleave":
        return any(
            tensor is not args[0] or len(args) == 1 for tensor in live if not tensor.is_floating_point()
        )
    return name in _VARYING or (name == "where" and len(args) == 1)
