"""Stubs are optional. What passes a QuantStub is rounded, and what passes a DeQuantStub stays in float."""

from torch import Tensor, nn

from intaglio._native import Error
from intaglio.openexplorer._missing import explain_missing
from intaglio.openexplorer.quantization.qconfig import QConfig

__all__ = ["DeQuantStub", "QuantStub"]


class QuantStub(nn.Module):
    def __init__(
        self, scale: float | None = None, zero_point: int = 0, qconfig: QConfig | None = None
    ) -> None:
        super().__init__()
        if zero_point:
            raise Error(
                f"zero_point is {zero_point}, but the scales are symmetric. Shift the input in forward."
            )
        self.scale = scale
        if qconfig is not None:
            self.qconfig = qconfig

    def forward(self, x: Tensor) -> Tensor:
        return x


class DeQuantStub(nn.Module):
    def forward(self, x: Tensor) -> Tensor:
        return x


__getattr__ = explain_missing(__name__)
