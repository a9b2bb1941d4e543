"""Stands in for the vendor's tracing package. Intaglio does not trace, so the names have no effect."""

from intaglio.openexplorer._missing import explain_missing

__all__: list[str] = []

__getattr__ = explain_missing(__name__)
