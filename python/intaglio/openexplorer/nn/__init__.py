"""The vendor's modules."""

from intaglio.openexplorer._missing import explain_missing

__getattr__ = explain_missing(__name__)
