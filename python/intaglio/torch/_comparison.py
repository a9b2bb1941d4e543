"""Compares the float, fake-quantized and deployed models call by call, for the report."""

import math
from collections.abc import Mapping

import torch
from torch import Tensor

from intaglio._values import NativeResults, log_notes
from intaglio.torch._arrays import from_native
from intaglio.torch._export import as_deployed
from intaglio.torch._prepared import Prepared
from intaglio.torch._simulation import Grid, Simulation
from intaglio.torch._tape import Call, Tape

Argument = tuple[str, int]
Row = tuple[str, float, float, float | None, float | None]


def _sqnr(exact: Tensor, rounded: Tensor) -> float:
    if exact.shape != rounded.shape:
        return math.nan
    is_finite = exact.isfinite()
    exact, rounded = exact[is_finite].double(), rounded[is_finite].double()
    noise, signal = float((exact - rounded).square().sum()), float(exact.square().sum())
    return math.inf if noise == 0 else -math.inf if signal == 0 else 10 * math.log10(signal / noise)


class _Following(Simulation):
    """Keeps each rounded argument, measures how the deployed codes differ, and goes on from those codes."""

    def __init__(self, prepared: Prepared, deployed: Mapping[Argument, Tensor]) -> None:
        super().__init__(prepared.simulation().grids, prepared.parameter)
        self._deployed = deployed
        self.values: dict[Argument, Tensor] = {}
        self.differences: dict[Argument, tuple[float, float]] = {}

    def round(self, call: Call, position: int, tensor: Tensor, grid: Grid) -> Tensor:
        rounded = super().round(call, position, tensor, grid)
        codes = self._deployed.get((call.key, position))
        if codes is not None and codes.numel() == tensor.numel() > 0:
            if call.layer:
                axis = call.layer.channel_axis
                codes = codes.reshape(tensor.movedim(axis, -1).shape).movedim(-1, axis)
            # Deployed codes may be unsigned, so they are aligned with the grid at their lowest code.
            codes = codes.reshape(tensor.shape).float() - torch.iinfo(codes.dtype).min + grid.lowest
            gaps = ((rounded / self.scales(grid)).round() - codes).abs()
            self.differences[call.key, position] = float((gaps > 0).float().mean()), float(gaps.max())
            rounded = codes * self.scales(grid)
        self.values[call.key, position] = rounded
        return rounded

    def disagreements(self) -> list[str]:
        """Describe the differences beyond the few rounding ties that float arithmetic breaks another way."""
        return [
            f"{share:.1%} of the codes that {key!r} reads differ from those of training, by up to "
            f"{most:.0f}: the file computes something before it otherwise. Validate with convert()"
            for (key, position), (share, most) in self.differences.items()
            if most > 1 or share > max(0.02, 8 / self.values[key, position].numel())
        ]


def compare(
    prepared: Prepared, tape: Tape, calls: list[Call], codes: NativeResults, outputs: NativeResults
) -> list[Row]:
    """Give the report's rows. `codes` is keyed by "CALL:POSITION", where CALL is an index into `calls`."""
    deployed = {}
    for name, tensor in from_native(codes).items():
        index, position = name.split(":")
        deployed[calls[int(index)].key, int(position)] = tensor
    simulated, following = _Following(prepared, {}), _Following(prepared, deployed)
    rows: list[Row] = []

    def add_rows(call: Call, tensors: list[Tensor]) -> None:
        found = [(call.key, at) for at in call.roundable if (call.key, at) in following.differences]
        for argument in found:
            name = call.key if len(found) == 1 else f"{call.key} (argument {argument[1]})"
            both = (_sqnr(tensors[argument[1]], run.values[argument]) for run in (simulated, following))
            rows.append((name, next(both), next(both), *following.differences[argument]))

    with as_deployed():
        fake = tape.replay(simulated)
        tape.replay(following)
        exact = tape.replay(add_rows)
    log_notes(following.disagreements()[:1])
    real = from_native(outputs)
    for name, tensor in exact.items():
        if tensor.is_floating_point():
            rows.append((name, _sqnr(tensor, fake[name]), _sqnr(tensor, real[name]), None, None))
    return rows
