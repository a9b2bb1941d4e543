"""The scales of modules' results, by the names of the modules."""

from typing import TypedDict

from torch import nn

from intaglio._native import Error
from intaglio.torch._prepared import prepared_of
from intaglio.torch._table import Scale, Table


class FixedScale(TypedDict):
    dtype: str
    scale: float
    threshold: float


def scales_by_module(table: Table) -> dict[str, list[Scale]]:
    """A module that runs more than once has the coarsest of its runs' scales."""
    found: dict[str, list[Scale]] = {}
    for scope, reading in table.results.items():
        scales = [table.scales[number] for number in reading.scales]
        module = scope.partition("@")[0]
        found[module] = max(found.get(module, scales), scales, key=lambda some: some[0].step * some[0].half)
    return found


def fixed_scales(model: nn.Module) -> dict[str, FixedScale]:
    """Give the scale of each leaf module whose result is rounded, for OpenExplorer's plugin."""
    prepared = prepared_of(model)
    prepared.check_calibrated()
    table = prepared.learned_table()
    if not table.settings.symmetric or table.settings.activation_scales != "per-tensor":
        raise Error("the vendor's plugin takes one symmetric scale for each tensor. Prepare with a march.")
    scales = scales_by_module(table)
    return {
        name: FixedScale(dtype=f"qint{scale.bits}", scale=scale.step, threshold=scale.step * scale.half)
        for name, module in prepared.model.named_modules()
        if not any(True for _ in module.children())
        for scale in scales.get(name, [])
    }
