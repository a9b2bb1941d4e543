"""Converts values to and from the native module's forms. A value that does not fit raises `Error`."""

import logging
import operator
import os
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from intaglio._native import Error

Path = str | os.PathLike[str]
Inputs = Mapping[str, ArrayLike]
Outputs = dict[str, NDArray[Any]]
NativeArrays = dict[str, tuple[str, tuple[int, ...], NDArray[np.uint8]]]
NativeResults = Mapping[str, tuple[str, list[int], bytes]]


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
        raise Error(f"threads is {threads!r}. Give a positive whole number, or None for the default.")
    return operator.index(threads)


def core_numbers(cores: Iterable[int]) -> list[int]:
    numbers = list(cores) if isinstance(cores, Iterable) else None
    if numbers is None or not all(
        isinstance(core, int | np.integer) and 0 <= core < 2**31 for core in numbers
    ):
        raise Error(f"cores is {cores!r}. Give a list of the cores' numbers, such as [4, 5].")
    return [operator.index(core) for core in numbers]


def option_text(value: object) -> str:
    """Spell a word, a number or a list of numbers as on the command line."""
    if isinstance(value, np.ndarray):
        value = value.ravel().tolist()
    if isinstance(value, list | tuple):
        return ",".join(option_text(item) for item in value) or "scalar"
    return str(value).encode(errors="replace").decode()


def repeated_words(given: object, keyword: str) -> list[bytes]:
    """Give the values of a flag that may be repeated. A dict gives KEY=VALUE for each entry."""
    words = [] if given is None else [given] if isinstance(given, str) else given
    if isinstance(words, Mapping) and all(isinstance(selector, str) for selector in words):
        words = [f"{selector}={_override_value(value, keyword)}" for selector, value in words.items()]
    if not isinstance(words, list | tuple) or not all(isinstance(word, str) for word in words):
        raise Error(f"{keyword} is {given!r}. Give the flag's value as a string, a list of those, or a dict.")
    try:
        return [word.encode(errors="surrogateescape") for word in words]
    except UnicodeError as error:
        raise Error(f"{keyword} is {given!r}, which is not valid text") from error


def _override_value(value: object, keyword: str) -> str:
    if keyword == "share_scale":
        if isinstance(value, str) and value in ("yes", "no"):
            return value
        return "yes" if checked_flag(value, "a value of share_scale") else "no"
    if isinstance(value, list | tuple | np.ndarray) and keyword != "fix_input":
        return option_text(value).replace(",", ":")
    return option_text(value)


def log_notes(notes: list[str]) -> None:
    for note in notes:
        logging.getLogger("intaglio").warning("%s", note)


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


def numpy_arrays(results: NativeResults) -> Outputs:
    return {
        name: np.frombuffer(elements, numpy_dtype(dtype)).reshape(shape).copy()
        for name, (dtype, shape, elements) in results.items()
    }


def numpy_dtype(name: str) -> np.dtype[Any]:
    try:
        return np.dtype(name)
    except TypeError as error:
        raise Error(
            f"NumPy knows the type {name} only once ml_dtypes is imported. Import that first."
        ) from error
