"""Stands in for `hbdk4.compiler`."""

from intaglio.openexplorer._missing import explain_missing
from intaglio.openexplorer.hbdk4.compiler.apis import Module, compile, convert, link, load, save, statistics

__all__ = ["March", "Module", "compile", "convert", "link", "load", "save", "statistics"]


class March:
    nash_b = "nash-b"
    nash_e = "nash-e"
    nash_h = "nash-h"
    nash_m = "nash-m"
    nash_p = "nash-p"


__getattr__ = explain_missing(__name__)
