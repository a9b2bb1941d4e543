"""Heads and decoders, as Python gives them."""

import os
from collections.abc import Callable, Mapping, Sequence

from numpy.typing import ArrayLike

from intaglio import _native
from intaglio._values import Outputs, Path, checked_flag, option_text, path_bytes, repeated_words

Decoder = Callable[[Outputs], Mapping[str, ArrayLike]]
"""Turns a model's outputs into findings in the input's pixels. docs/tasks.md lists their names."""

Classes = Sequence[str] | Path


def head_words(
    head: str | None, classes: Classes | None = None, min_score: float | None = None, decode: bool = False
) -> _native.HeadWords:
    words = _native.HeadWords()
    words.name = "" if head is None else option_text(head)
    words.decode = checked_flag(decode, "decode")
    if min_score is not None:
        words.min_score = option_text(min_score)
    if isinstance(classes, str | os.PathLike):
        words.set_classes(path_bytes(classes, "classes"))
    elif isinstance(classes, Mapping):
        raise _native.Error("classes is a dict. Give a list of the names, in the order of their numbers.")
    else:
        words.set_class_names(repeated_words(classes, "classes"))
    return words
