"""The torch functions that multiply an activation by weights, and how those weights are rounded."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

LARGEST_WEIGHT = 127

# The position and the keyword of the activation, and the keyword of the weights, which follow it.
_OPERANDS = {
    **{f"conv{kind}{rank}d": (0, "input", "weight") for kind in ("", "_transpose") for rank in (1, 2, 3)},
    "linear": (0, "input", "weight"),
    "matmul": (0, "input", "other"),
    "mm": (0, "input", "mat2"),
    "addmm": (1, "mat1", "mat2"),
}


@dataclass(frozen=True)
class Layer:
    # The positions of the activation and the weights among the call's tensors.
    input: int
    weight: int
    # The input's channel axis, counted from the end because the batch axis is optional.
    channel_axis: int
    # Whether the weights' first axis is the input's channels, and not the output's.
    is_transposed: bool
    groups: int
    output_channels: int

    def round_weights(self, weights: Tensor, input_scales: Tensor) -> Tensor:
        """Fake-quantize the weights to int8 per output channel, with the input's scales folded in.

        A factor for each output channel changes no code, so the codes stay when a BatchNorm is folded in.
        """
        grouped = weights.float().reshape(self.groups, len(weights) // self.groups, weights.shape[1], -1)
        summed_axis = 1 if self.is_transposed else 2
        if input_scales.numel() > 1:
            input_scales = input_scales.reshape(self.groups, -1, 1).unsqueeze(3 - summed_axis)
            grouped = grouped * input_scales
        codes = grouped.abs()
        scales = codes.amax((summed_axis, 3), keepdim=True).div_(LARGEST_WEIGHT).clamp_min_(1e-30)
        torch.div(grouped, scales, out=codes).round_().mul_(scales)
        if input_scales.numel() > 1:
            codes.div_(input_scales)
        return codes.reshape(weights.shape).to(weights.dtype)


def find_layer(
    name: str, args: Sequence[Any], kwargs: Mapping[str, Any], tensors: Sequence[Tensor], live: Sequence[bool]
) -> Layer | None:
    """`live` tells which of the call's tensors depend on the model's inputs."""
    if name not in _OPERANDS:
        return None

    def argument(position: int, keyword: str) -> Any:  # noqa: ANN401
        return args[position] if position < len(args) else kwargs.get(keyword)

    first, input_keyword, weight_keyword = _OPERANDS[name]
    positions = {id(tensor): position for position, tensor in enumerate(tensors)}
    activation, weights = argument(first, input_keyword), argument(first + 1, weight_keyword)
    source, weight = positions.get(id(activation)), positions.get(id(weights))
    if source is None or weight is None or not live[source] or live[weight]:
        return None
    if not weights.is_floating_point():
        return None
    is_convolution = name.startswith("conv")
    if not is_convolution and weights.ndim != 2:
        return None
    is_transposed = "transpose" in name if is_convolution else name != "linear"
    groups = (argument(6, "groups") or 1) if is_convolution else 1
    outputs = weights.shape[1] * groups if is_transposed else weights.shape[0]
    return Layer(source, weight, 1 - weights.ndim, is_transposed, groups, outputs)
