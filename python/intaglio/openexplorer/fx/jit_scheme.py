"""Scripts mark loops and branches for the vendor's tracer. Intaglio plans a path when it is first taken."""

from contextlib import AbstractContextManager, nullcontext

from torch import nn

from intaglio.openexplorer._missing import explain_missing

__all__ = ["Tracer"]


class Tracer:
    @staticmethod
    def dynamic_block(module: nn.Module, name: str) -> AbstractContextManager[None]:
        return nullcontext()


__getattr__ = explain_missing(__name__)
