"""Turns a prepared model into the module that `hbdk4.compiler` takes."""

from collections.abc import Sequence

from torch import nn
from torch.utils._pytree import tree_leaves

import intaglio.torch
from intaglio._values import log_notes
from intaglio.openexplorer._missing import explain_missing
from intaglio.openexplorer.hbdk4.compiler import Module
from intaglio.torch._preparation import M
from intaglio.torch._prepared import prepared_of

__all__ = ["export", "pre_export"]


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
    """Compile the model. The functions of `hbdk4.compiler` then only check the march and write the file."""
    prepared_of(model)
    inputs, outputs = _flat(input_names), _flat(output_names)
    annotations = {**_by_name(input_descs, inputs, "input"), **_by_name(output_descs, outputs, "output")}
    compilation = intaglio.torch.compile(
        model, example_inputs, input_names=inputs, output_names=outputs, annotations=annotations
    )
    return Module(compilation._compilation.model())


def pre_export(model: M) -> M:
    """Give the model unchanged. The vendor builds its lookup tables here, and Intaglio needs none."""
    return model


def _flat(names: object) -> Sequence[str] | None:
    return None if names is None else tree_leaves(names)


def _by_name(descriptions: object, names: Sequence[str] | None, kind: str) -> dict[str, str]:
    """Descriptions come as a dict by name, or in the same structure as the names."""
    if not descriptions:
        return {}
    if isinstance(descriptions, dict) and (names is None or descriptions.keys() <= set(names)):
        return descriptions
    texts = tree_leaves(descriptions)
    if names is None or len(texts) != len(names):
        log_notes([f"{kind}_descs has no effect, since there is not one of {kind}_names for each"])
        return {}
    return {name: text for name, text in zip(names, texts, strict=True) if text is not None}


__getattr__ = explain_missing(__name__)
