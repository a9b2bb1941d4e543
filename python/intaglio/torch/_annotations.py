"""Text that travels with a model's inputs and outputs into its file."""

from torch import Tensor

from intaglio._native import Error

_MEMBER = "_intaglio_annotation"


def set_annotation(tensor: Tensor, annotation: str) -> Tensor:
    """Describe a tensor that `forward` takes or gives, and give it back.

    The text stays through casts, copies and a DeQuantStub, but through nothing that computes.
    """
    if not isinstance(tensor, Tensor):
        raise Error(f"set_annotation got a {type(tensor).__name__}. Give it one tensor.")
    setattr(tensor, _MEMBER, checked_annotation(annotation))
    return tensor


def get_annotation(tensor: Tensor) -> str:
    """Give the text that `set_annotation` attached to the tensor, or "" if there is none."""
    return getattr(tensor, _MEMBER, "")


def checked_annotation(annotation: object) -> str:
    if not isinstance(annotation, str):
        raise Error(f"the annotation is a {type(annotation).__name__}. Give text, as from json.dumps.")
    if any(character == "\0" or "\ud800" <= character <= "\udfff" for character in annotation):
        raise Error("the annotation has a NUL or a lone surrogate, which C cannot take. Give plain text.")
    return annotation


def pass_annotation(old: Tensor, new: Tensor) -> None:
    if annotation := get_annotation(old):
        setattr(new, _MEMBER, annotation)
