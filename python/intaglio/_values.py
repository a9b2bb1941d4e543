"""Python's values in the forms that the native module takes. Whatever does not fit raises `Error`."""

import operator
import os
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from intaglio._native import Error

Path = str | os.PathLike[str]
Inputs = Mapping[str, ArrayLike]
Outputs = dict[str, NDArray[Any]]
NativeArrays = dict[str, tuple[str, tuple[int, ...], NDArray[np.uint8]]]


def path_bytes(path: Path, role: str) -> bytes:
    try:
        encoded = os.fsencode(path)
    except (TypeError, UnicodeError) as error:
        raise Error(f"{role} must be a path, but is {type(path).__name__}") from error
    if b"\0" in encoded:
        raise Error(f"{role} {path!r} is not a path: it holds a null character")
    return encoded


def thread_count(threads: int | None) -> int:
    if threads is None:
        return 0
    if not isinstance(threads, int | np.integer) or not 0 <= threads < 2**31:
        raise Error(f"threads is {threads!r}. Give a positive whole number, or None for one on each core.")
    return operator.index(threads)


def option_text(value: object) -> str:
    """A word, a number or a list of numbers, as it would stand on the command line."""
    if isinstance(value, np.ndarray):
        value = value.ravel().tolist()
    if isinstance(value, list | tuple):
        return ",".join(option_text(item) for item in value) or "scalar"
    return str(value).encode(errors="replace").decode()


def checked_flag(value: object, keyword: str) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise Error(f"{keyword} is {value!r}. Give True or False.")
    return bool(value)


def checked_name(name: object) -> str:
    if not isinstance(name, str):
        raise Error(f"an input's name must be a string, but one is {name!r}")
    return option_text(name)


def bytes_of(array: NDArray[Any]) -> NDArray[np.uint8]:
    return array.reshape(-1).view(np.uint8)


def native_arrays(inputs: Inputs, role: str) -> NativeArrays:
    if not isinstance(inputs, Mapping):
        raise Error(f"{role} is {type(inputs).__name__}. Give a dict from each input's name to its array.")
    arrays: NativeArrays = {}
    for name, value in inputs.items():
        try:
            array = np.asarray(value)
            array = np.require(array, array.dtype.newbyteorder("="), ["C_CONTIGUOUS", "ALIGNED"])
            arrays[checked_name(name)] = (array.dtype.name, array.shape, bytes_of(array))
        except (TypeError, ValueError, RuntimeError) as error:
            raise Error(f"{name!r} in {role} is not an array of numbers: {error}") from error
    return arrays


def numpy_dtype(name: str) -> np.dtype[Any]:
    try:
        return np.dtype(name)
    except TypeError as error:
        raise Error(
            f"NumPy knows the type {name} only once ml_dtypes is imported. Import that first."
        ) from error
