"""From a prepared model to what `hbdk4.compiler` takes."""

from collections.abc import Sequence

from torch import nn
from torch.utils._pytree import tree_leaves

import intaglio.torch
from intaglio._values import log_notes
from intaglio.openexplorer._missing import explain_missing
from intaglio.openexplorer.hbdk4.compiler import Module
from intaglio.torch._preparation import M
from intaglio.torch._prepared import prepared_of


def export(
    model: nn.Module,
    example_inputs: object,
    *,
    name: str = "forward",
    input_names: object = None,
    output_names: object = None,
    input_descs: object = None,
    output_descs: object = None,
    native_pytree: bool = True,
) -> Module:
    """This is where it is compiled. The later steps only check the march and write the file."""
    prepared_of(model)
    if input_descs or output_descs:
        log_notes(["input_descs and output_descs have no effect here"])
    compilation = intaglio.torch.compile(
        model, example_inputs, input_names=_flat(input_names), output_names=_flat(output_names)
    )
    return Module(compilation._compilation.model())


def pre_export(model: M) -> M:
    """It builds the vendor's lookup tables, of which there are none here."""
    return model


def _flat(names: object) -> Sequence[str] | None:
    return None if names is None else tree_leaves(names)


__getattr__ = explain_missing(__name__)
