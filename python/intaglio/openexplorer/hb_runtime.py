"""Stands in for `horizon_tc_ui.hb_runtime`."""

from intaglio.openexplorer._missing import explain_missing
from intaglio.openexplorer._runtimes import HBRuntime

__all__ = ["HBRuntime"]

__getattr__ = explain_missing(__name__)
