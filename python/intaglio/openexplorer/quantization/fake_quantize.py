"""The states of a prepared model, and how a qconfig describes one rounding."""

from enum import Enum
from typing import Any

from torch import nn

from intaglio._native import Error
from intaglio.openexplorer._missing import explain_missing
from intaglio.openexplorer.quantization.observer_v2 import FixedScaleObserver, MinMaxObserver, Observer
from intaglio.torch import set_mode

__all__ = ["FakeQuantState", "FakeQuantize", "set_fake_quantize"]


class FakeQuantState(Enum):
    QAT = "qat"
    CALIBRATION = "calibration"
    VALIDATION = "validation"
    _FLOAT = "float"


def set_fake_quantize(model: nn.Module, mode: FakeQuantState) -> None:
    """Set the state. QAT and VALIDATION are the same here, since only an optimizer moves the scales."""
    if not isinstance(mode, FakeQuantState):
        raise Error(f"the state is {mode!r}. Give FakeQuantState.CALIBRATION, QAT or VALIDATION.")
    if mode is FakeQuantState.CALIBRATION:
        set_mode(model, "calibrate")
    else:
        set_mode(model, "float" if mode is FakeQuantState._FLOAT else "quantize")


class FakeQuantize:
    """Describes one rounding by the options `observer` and `dtype`, and by the observer's own options."""

    def __init__(self, **options: Any) -> None:  # noqa: ANN401
        self.options = options

    @classmethod
    def with_args(cls, **options: Any) -> "FakeQuantize":  # noqa: ANN401
        return cls(**options)

    @property
    def observer(self) -> Observer:
        kind = self.options.get("observer", MinMaxObserver)
        if not (isinstance(kind, type) and issubclass(kind, Observer)):
            raise Error(f"the observer is {kind!r}. Give a class from quantization.observer_v2.")
        return kind(**self.options)

    @property
    def _learns(self) -> bool:
        is_frozen = self.options.get("averaging_constant") == 0
        return not is_frozen and not isinstance(self.observer, FixedScaleObserver)


__getattr__ = explain_missing(__name__)
