"""Stands in for `horizon_tc_ui.data`."""

from intaglio.openexplorer._missing import explain_missing

__all__: list[str] = []

__getattr__ = explain_missing(__name__)
