"""Fake quantization: a call gets its arguments as the deployed model would hold them."""

import math
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from intaglio._native import Error
from intaglio.torch._layers import Layer
from intaglio.torch._settings import Settings
from intaglio.torch._table import Reading, Table
from intaglio.torch._tape import Call, share_memory

# A scale is the calibrated one times exp(GAIN * parameter). Adam moves every parameter by about its learning
# rate, which suits weights, and would leave a plain logarithm where it was.
GAIN = 16


def factors_of(parameter: Tensor, table: Table) -> list[float]:
    """Give each group's learned factor. The CPU computes them, so that all devices and the file agree."""
    logarithms = parameter.detach()[: len(table.modules)].tolist()
    if not all(abs(GAIN * value) < 30 for value in logarithms):
        raise Error(
            "training has diverged: a learned scale is NaN or out of all proportion. Go back to a checkpoint "
            "and lower the learning rate, or prepare with learn_scales=False."
        )
    return [math.exp(GAIN * value) for value in logarithms] + [1.0] * (len(table.modules) - len(logarithms))


def is_learned(table: Table, settings: Settings, group: int) -> bool:
    rules = (settings.rule(module) for module in table.modules[group])
    return settings.learns and all(rule.learns for rule in rules)


@dataclass(frozen=True, eq=False)
class Grid:
    """A reading's scales, shaped to broadcast."""

    scales: Tensor
    # The least and the greatest code, less the zero point.
    lowest: Tensor | float
    highest: Tensor | float
    group: int
    is_learned: bool

    def codes(self, quotients: Tensor) -> Tensor:
        return torch.clamp(quotients, self.lowest, self.highest).round_()  # type: ignore[arg-type]


class Grids:
    """The grids of a table's readings, each made once for each device."""

    def __init__(self, table: Table, settings: Settings) -> None:
        self.table, self.settings = table, settings
        self._made: dict[tuple[int, torch.device], Grid] = {}
        self._alike: dict[tuple[Reading, torch.device], Grid] = {}

    def of_call(self, call: Call, tensors: list[Tensor]) -> Iterator[tuple[int, Grid]]:
        for position, reading in self.table.readings.get(call.identity, {}).items():
            if position in call.roundable and reading.fits(tensors[position].shape):
                device = tensors[position].device
                if (id(reading), device) not in self._made:
                    grid = self._alike.setdefault((reading, device), self._make(reading, device))
                    self._made[id(reading), device] = grid
                yield position, self._made[id(reading), device]

    def _make(self, reading: Reading, device: torch.device) -> Grid:
        params = [self.table.scales[number] for number in reading.scales]

        def shaped(values: list[float]) -> Tensor:
            shape = [] if reading.axis is None else [-1] + [1] * (-1 - reading.axis)
            return torch.tensor(values, dtype=torch.float32, device=device).reshape(shape)

        def limit(code: int) -> Tensor | float:
            limits = [float(code - scale.zero_point) for scale in params]
            return limits[0] if len(set(limits)) == 1 else shaped(limits)

        # Training may follow a validation in inference mode, whose tensors it could not save.
        with torch.inference_mode(False):
            half, group = params[0].half, params[0].group
            scales = shaped([scale.step for scale in params])
            return Grid(
                scales, limit(-half), limit(half - 1), group, is_learned(self.table, self.settings, group)
            )


def _dot(first: Tensor, second: Tensor) -> Tensor:
    if first.is_contiguous() and second.is_contiguous():
        return torch.dot(first.view(-1), second.view(-1))
    return (first * second).sum()


class _RoundActivations(torch.autograd.Function):
    """Fake-quantizes, with the gradients of LSQ (Esser et al., 2020) taken for the scale's logarithm."""

    @staticmethod
    def forward(ctx: Any, values: Tensor, parameter: Tensor | None, grid: Grid, scales: Tensor) -> Tensor:  # noqa: ANN401
        errors = values * scales.reciprocal()
        rounded = grid.codes(errors)
        errors.sub_(rounded)
        rounded.mul_(scales)
        # `values` is not saved, since the model may go on to overwrite it.
        ctx.save_for_backward(errors, scales, None if parameter is None else rounded)
        return rounded

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, Tensor | None, None, None]:  # noqa: ANN401
        errors, scales, rounded = ctx.saved_tensors
        # Only a clipped value is more than half the scale away from its code.
        passed = torch.ops.aten.hardtanh_backward(gradient, errors, -0.500001, 0.500001)
        if rounded is None:
            return passed, None, None, None
        errors = errors.clamp(-1, 1)
        inside = _dot(passed, errors) * scales if scales.ndim == 0 else _dot(passed, errors.mul_(scales))
        clipped = _dot(gradient, rounded) - _dot(passed, rounded)
        # The chain rule would multiply by GAIN. Dividing keeps SGD's step on the logarithm at its rate.
        return passed, (clipped - inside) / GAIN, None, None


class _RoundWeights(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, weights: Tensor, layer: Layer, input_scales: Tensor) -> Tensor:  # noqa: ANN401
        return layer.round_weights(weights, input_scales)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None, None]:  # noqa: ANN401
        return gradient, None, None


class Simulation:
    """A `Reader` that fake-quantizes the arguments of calls, for one run."""

    def __init__(self, grids: Grids, parameter: Tensor) -> None:
        self.grids = grids
        self.has_used_parameter = False
        self._factors = factors_of(parameter, grids.table)
        is_trained = parameter.requires_grad and torch.is_grad_enabled()
        self._parameters = parameter[: len(self._factors)].float().unbind() if is_trained else ()
        # The last few roundings are cached, since a residual block reads its input twice.
        self._recent: deque[tuple[Tensor, Grid, bool, Tensor]] = deque(maxlen=4)

    def scales(self, grid: Grid) -> Tensor:
        return grid.scales * self._factors[grid.group]

    def __call__(self, call: Call, tensors: list[Tensor]) -> None:
        for position, grid in self.grids.of_call(call, tensors):
            rounded = self.round(call, position, tensors[position], grid)
            if position == call.target:
                tensors[position].copy_(rounded)
            else:
                tensors[position] = rounded
            if call.layer and position == call.layer.input:
                weights = tensors[call.layer.weight]
                tensors[call.layer.weight] = _RoundWeights.apply(weights, call.layer, grid.scales)
        if call.target is not None:
            kept = (entry for entry in self._recent if not share_memory(entry[0], tensors[call.target]))
            self._recent = deque(kept, self._recent.maxlen)

    def round(self, call: Call, position: int, tensor: Tensor, grid: Grid) -> Tensor:
        has_gradient = torch.is_grad_enabled()
        for earlier, earlier_grid, had_gradient, rounded in self._recent:
            if earlier is tensor and earlier_grid is grid and had_gradient == has_gradient:
                return rounded
        is_trained = grid.is_learned and has_gradient and grid.group < len(self._parameters)
        self.has_used_parameter |= is_trained
        parameter = self._parameters[grid.group] if is_trained else None
        result: Tensor = _RoundActivations.apply(tensor.float(), parameter, grid, self.scales(grid))
        result = result.to(tensor.dtype)
        self._recent.append((tensor, grid, has_gradient, result))
        return result
