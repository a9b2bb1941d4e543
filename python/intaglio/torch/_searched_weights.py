"""Moves a layer's weights just far enough that they round to the codes that the planner chose."""

import torch
from torch import Tensor

from intaglio.torch._layers import LARGEST_WEIGHT, Layer

# A weight ends this near to its code, so that the first steps of training do not round it back.
_REACH = 0.4


@torch.no_grad()
def way_to_codes(layer: Layer, weights: Tensor, codes: Tensor, input_scales: Tensor) -> Tensor:
    """What to add to the weights, which is nothing where the compiler has rearranged them.

    `codes` are [outputs, taps..., inputs].
    """
    codes = codes.movedim(-1, 1).to(weights)
    if layer.is_transposed or codes.squeeze().shape != weights.squeeze().shape:
        return torch.zeros_like(weights)
    grouped = weights.reshape(layer.groups, len(weights) // layer.groups, weights.shape[1], -1)
    codes = codes.reshape(grouped.shape)
    input_scales = input_scales.to(weights).reshape(min(layer.groups, input_scales.numel()), 1, -1, 1)
    largest = (grouped * input_scales).abs().amax((2, 3), keepdim=True).clamp_min(1e-20)
    units = largest / LARGEST_WEIGHT / input_scales
    exact = grouped / units
    # A BatchNorm with a negative gain turns the signs of an output's codes.
    codes = codes * (codes * exact).sum((2, 3), keepdim=True).sign()
    # Codes are far from the weights where the gain is zero, or where the compiler has reordered them.
    is_near = (codes - exact).norm(dim=(2, 3), keepdim=True) < exact.norm(dim=(2, 3), keepdim=True) / 4
    moved = exact.clamp(codes - _REACH, codes + _REACH).where(is_near, exact)
    return ((moved - exact) * units).reshape(weights.shape)
