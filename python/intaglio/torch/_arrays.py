"""Between torch's tensors and the runtime's arrays."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from intaglio._values import NativeArrays, native_arrays
from intaglio.torch._tape import widened


def to_numpy(tensors: Mapping[str, Tensor]) -> dict[str, NDArray[Any]]:
    return {name: widened(tensor).numpy(force=True) for name, tensor in tensors.items()}


def to_native(tensors: Mapping[str, Tensor]) -> NativeArrays:
    return native_arrays(to_numpy(tensors), "the example")


def from_native(arrays: Mapping[str, tuple[str, list[int], bytes]]) -> dict[str, Tensor]:
    return {
        name: torch.from_numpy(np.frombuffer(elements, dtype).reshape(shape).copy())
        for name, (dtype, shape, elements) in arrays.items()
    }
