"""The vendor's observers, as ways to choose a range. All batches count alike: there is no moving average."""

from typing import Any

from intaglio.openexplorer._missing import explain_missing

__all__ = [
    "FixedScaleObserver",
    "HistogramObserver",
    "KLObserver",
    "MSEObserver",
    "MinMaxObserver",
    "MixObserver",
    "PercentileObserver",
]


class Observer:
    _method = "auto"

    def __init__(self, **options: Any) -> None:  # noqa: ANN401
        self.options = options

    def _range_words(self, half: int) -> str:
        """`half` is the number of negative codes."""
        return self._method


class MinMaxObserver(Observer):
    _method = "min-max"


class PercentileObserver(Observer):
    def _range_words(self, half: int) -> str:
        return f"percentile:{self.options.get('percentile', 99.99)}"


class MSEObserver(Observer):
    _method = "least-error"


class KLObserver(Observer):
    _method = "kl"


class MixObserver(Observer):
    pass


class HistogramObserver(Observer):
    pass


class FixedScaleObserver(Observer):
    def _range_words(self, half: int) -> str:
        """Without a `scale` or a `threshold`, the observer keeps the scale that is calibrated or loaded."""
        scale = self.options["threshold"] / half if "threshold" in self.options else self.options.get("scale")
        return self._method if scale is None else fixed_range(float(scale), half)


def fixed_range(scale: float, half: int) -> str:
    """A symmetric range leaves out the least code."""
    return f"{(1 - half) * scale!r}:{(half - 1) * scale!r}"


__getattr__ = explain_missing(__name__)
