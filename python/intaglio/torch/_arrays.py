"""Converts between torch's tensors and the runtime's arrays."""

from collections.abc import Mapping
from typing import Any

import torch
from numpy.typing import NDArray
from torch import Tensor

from intaglio._values import NativeArrays, NativeResults, native_arrays, numpy_arrays
from intaglio.torch._tape import widened


def to_numpy(tensors: Mapping[str, Tensor]) -> dict[str, NDArray[Any]]:
    return {name: widened(tensor).numpy(force=True) for name, tensor in tensors.items()}


def to_native(tensors: Mapping[str, Tensor]) -> NativeArrays:
    return native_arrays(to_numpy(tensors), "the example")


def from_native(results: NativeResults) -> dict[str, Tensor]:
    return {name: torch.from_numpy(array) for name, array in numpy_arrays(results).items()}
