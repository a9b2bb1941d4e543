"""Calls NNCF, which picks its back end by the type of the model."""

import contextlib
import logging
import sys
from collections.abc import Iterator
from typing import Protocol, TypeVar

from benchmarks.workload import Tensors, Workload

DEFAULT_RECIPE = "performance"

Model = TypeVar("Model")


class Samples(Protocol):
    """NNCF makes several passes, so an iterator will not do."""

    def __iter__(self) -> Iterator[Tensors]: ...

    def __len__(self) -> int: ...


def recipes(workload: Workload) -> tuple[str, ...]:
    """NNCF's default, with symmetric activations, and what its docs advise for the kind of model."""
    # The transformer mode has the mixed preset in it, which is for activations other than ReLU.
    return DEFAULT_RECIPE, "transformer" if workload.is_transformer else "mixed"


def quantize(model: Model, samples: Samples, recipe: str) -> Model:
    import nncf  # Takes seconds, so only when it is needed.

    nncf.set_log_level(logging.ERROR)
    options = (
        {"model_type": nncf.ModelType.TRANSFORMER}
        if recipe == "transformer"
        else {"preset": nncf.QuantizationPreset(recipe)}
    )
    with contextlib.redirect_stdout(sys.stderr):  # Its progress bars would land in the table.
        quantized: Model = nncf.quantize(model, nncf.Dataset(samples), subset_size=len(samples), **options)
    return quantized
