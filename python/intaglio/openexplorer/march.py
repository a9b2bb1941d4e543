"""The chip that models are prepared for."""

from intaglio import _native
from intaglio._values import option_text
from intaglio.openexplorer._missing import explain_missing

__all__ = ["March", "get_march", "set_march"]


class March:
    BERNOULLI2 = "bernoulli2"
    BAYES = "bayes"
    BAYES_E = "bayes-e"
    NASH = NASH_E = "nash-e"
    NASH_M = "nash-m"
    NASH_P = "nash-p"
    NASH_B = "nash-b"
    NASH_H = "nash-h"


_march: str | None = None


def checked_march(march: str | None) -> str | None:
    words = _native.OptionWords()
    words.march = None if march is None else option_text(march)
    return _native.check_words(words)


def set_march(march: str | None) -> None:
    """Set the chip for models prepared from now on. With None they round only where the CPU's kernels do."""
    global _march
    _march = checked_march(march)


def get_march() -> str | None:
    return _march


__getattr__ = explain_missing(__name__)
