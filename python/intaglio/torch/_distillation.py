"""Training without labels: the float model is the teacher."""

from collections.abc import Callable, Iterable
from typing import Any

import torch
from torch import Tensor, nn

from intaglio._native import Error
from intaglio.torch._copies import copy_of
from intaglio.torch._preparation import each_batch, evaluating, explaining_batch
from intaglio.torch._prepared import prepared_of
from intaglio.torch._trees import named_outputs


def relative_error(result: object, expected: object) -> Tensor:
    """Average the float outputs' squared errors, each relative to its power, so that none drowns the rest."""
    targets = named_outputs(expected)
    errors = [
        (tensor.float() - targets[name]).square().mean()
        / targets[name].float().square().mean().clamp_min(1e-20)
        for name, tensor in named_outputs(result).items()
        if tensor.requires_grad
        and tensor.numel() > 0
        and name in targets
        and tensor.shape == targets[name].shape
    ]
    if not errors:
        raise Error("no output has a gradient and the same shape as the teacher's. Give a loss of your own.")
    return torch.stack(errors).mean()


def distill(
    model: nn.Module,
    batches: Iterable[object],
    *,
    teacher: nn.Module | None = None,
    optimizer: torch.optim.Optimizer | None = None,
    scheduler: torch.optim.lr_scheduler.LRScheduler | None = None,
    loss: Callable[[Any, Any], Tensor] = relative_error,
) -> list[float]:
    """Update the weights once for each batch, towards the teacher's outputs, and give the losses.

    The teacher is by default the model itself in float, as it is now, and the optimizer Adam at 1e-5. Both
    models run as in `eval()`, so BatchNorm keeps its statistics.
    """
    prepared = prepared_of(model)
    prepared.set_mode("quantize")
    if teacher is None:
        teacher = copy_of(prepared.model)
        prepared_of(teacher).set_mode("float")
    optimizer = optimizer or torch.optim.Adam(model.parameters(), lr=1e-5)
    losses = []
    with evaluating(model), evaluating(teacher), torch.enable_grad():
        for args in each_batch(batches, prepared):
            with torch.no_grad(), explaining_batch(args):
                expected = teacher(*copy_of(args))
            error = loss(model(*args), expected)
            optimizer.zero_grad()
            error.backward()  # type: ignore[no-untyped-call]
            optimizer.step()
            if scheduler:
                scheduler.step()
            losses.append(error.item())
    return losses
