"""A compiled model's mAP, top-1 or mIoU."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from intaglio import _native
from intaglio._tasks import Classes, Decoder, head_words
from intaglio._values import (
    NativeArrays,
    NativeResults,
    Path,
    log_notes,
    native_arrays,
    numpy_arrays,
    path_bytes,
    repeated_words,
    thread_count,
)


def evaluate(
    model: Path,
    data: Path,
    labels: Path | None = None,
    *,
    against: Path | None = None,
    head: str | None = None,
    classes: Classes | None = None,
    common_classes: bool = False,
    decoder: Decoder | None = None,
    topic: Mapping[str, str] | Sequence[str] | str | None = None,
    threads: int | None = None,
) -> dict[str, Any]:
    """Give what `intaglio eval --json` prints for an .itg file. `decoder` takes the place of a head."""

    def decode(outputs: NativeResults) -> NativeArrays:
        assert decoder is not None
        return native_arrays(decoder(numpy_arrays(outputs)), "the decoder's result")

    text, notes = _native.evaluate(
        _native.Model.load(path_bytes(model, "the model")),
        path_bytes(data, "the data"),
        None if labels is None else path_bytes(labels, "the labels"),
        None if against is None else path_bytes(against, "against"),
        head_words(head, classes),
        bool(common_classes),
        None if decoder is None else decode,
        repeated_words(topic, "topic"),
        thread_count(threads),
    )
    log_notes(notes)
    scores: dict[str, Any] = json.loads(text)
    return scores
