"""Keeps the positions of a detection head whose best score reaches a threshold.

It is written with ordinary functions, so it also exports to plain ONNX. The compiler finds it there.
"""

import math
from collections.abc import Sequence
from numbers import Integral, Real

import torch
from torch import Tensor, nn

from intaglio._native import Error


def filter(
    *inputs: Tensor,
    threshold: float,
    idx_range: Sequence[int] | None = None,
    capacity: int | None = None,
    padded: bool = False,
) -> list[list[Tensor]]:
    """Keep the positions where the first input's largest channel is at least `threshold`.

    The inputs are N x C x H x W. Each of the N items gets a list, whose rows are in the order of the
    positions: the largest value, its channel, the position as (h, w), and then each input's channels.
    `idx_range` limits the channels that count to [start, end); the channel given is still the input's own.

    With a `capacity`, the best rows are kept, and of equal ones the first. With `padded`, every tensor has
    that many rows, or H x W: indices are filled with -1 and the rest with 0. Either adds two scalars to the
    list: the number of true rows, and the number that passed but were dropped.
    """
    start, end = _checked(inputs, threshold, idx_range, capacity)
    height, width = inputs[0].shape[2:]
    most = height * width if capacity is None else min(capacity, height * width)
    results = []
    for item in range(inputs[0].shape[0]):
        tables = [
            one[item : item + 1].permute(0, 2, 3, 1).reshape(height * width, one.shape[1]) for one in inputs
        ]
        passing = (tables[0][:, start:end].amax(1) >= threshold).nonzero()[:, 0]
        kept = passing
        if most < height * width:
            kept = _best(passing, tables[0].index_select(0, passing)[:, start:end].amax(1), most)
        rows = [table.index_select(0, kept) for table in tables]
        scores = rows[0][:, start:end]
        columns = kept.fmod(width)
        # The exporter divides in floats, which is exact only if there is no remainder.
        places = torch.stack([(kept - columns).div(width, rounding_mode="trunc"), columns], 1)
        result = [scores.amax(1), scores.argmax(1) + start, places, *rows]
        if padded:
            size = height * width if capacity is None else capacity
            result = [_padded(one, size, -1 if at in (1, 2) else 0) for at, one in enumerate(result)]
        if padded or capacity is not None:
            count = (kept >= 0).sum()
            result += [count, (passing >= 0).sum() - count]
        results.append(result)
    return results


def _best(positions: Tensor, scores: Tensor, count: int) -> Tensor:
    # ONNX's sort is always stable, and the exporter does not take the keyword.
    stable = {} if torch.onnx.is_in_onnx_export() else {"stable": True}
    # Older exporters refuse a slice whose end may lie beyond the data.
    first = (torch.arange(count, device=scores.device) < scores.shape[0]).nonzero()[:, 0]
    order = scores.sort(descending=True, **stable).indices.index_select(0, first)
    return positions.index_select(0, order).sort().values


def _padded(rows: Tensor, size: int, filler: int) -> Tensor:
    whole = torch.full((size, *rows.shape[1:]), filler, dtype=rows.dtype, device=rows.device)
    return whole.index_put((torch.arange(rows.shape[0], device=rows.device),), rows)


def _checked(
    inputs: Sequence[Tensor], threshold: object, idx_range: Sequence[int] | None, capacity: object
) -> tuple[int, int]:
    """Check the arguments, and give the range of channels that count."""
    if not inputs or not all(isinstance(one, Tensor) for one in inputs):
        raise Error("filter takes tensors, each as an argument: filter(scores, boxes, threshold=0.3).")
    shapes = [tuple(one.shape) for one in inputs]
    if any(len(shape) != 4 or shape[:1] + shape[2:] != shapes[0][:1] + shapes[0][2:] for shape in shapes):
        raise Error(f"filter got the shapes {shapes}. Give N x C x H x W tensors that differ only in C.")
    if not isinstance(threshold, Real) or math.isnan(threshold):
        raise Error(f"the threshold is {threshold!r}. Give a number, in the units of the first input.")
    if capacity is not None and (not isinstance(capacity, Integral) or int(capacity) < 1):
        raise Error(f"the capacity is {capacity!r}. Give the most rows to keep, at least 1.")
    limits = (0, shapes[0][1]) if idx_range is None else idx_range
    is_pair = isinstance(limits, Sequence) and len(limits) == 2
    if not is_pair or not 0 <= limits[0] < limits[1] <= shapes[0][1]:
        raise Error(
            f"idx_range is {idx_range!r}, but the scores have {shapes[0][1]} channels. Give (start, end) "
            "within those."
        )
    return limits[0], limits[1]


class FCOSMultiStrideCatFilter(nn.Module):
    """Applies `filter` to each stride of an FCOS head. The keywords are `filter`'s.

    It takes the head's (scores, boxes, centerness), each a list with a tensor for each stride. With
    `task_strides` it takes one such tuple for each task, which has only its own strides. The scores of a
    stride's tasks are then joined into the first input, and their other tensors follow, task by task.
    """

    def __init__(
        self,
        strides: Sequence[int],
        threshold: float,
        task_strides: Sequence[Sequence[int]] | None = None,
        idx_range: Sequence[int] | None = None,
        *,
        capacity: int | None = None,
        padded: bool = False,
    ) -> None:
        super().__init__()
        self.strides, self.task_strides = list(strides), [list(task) for task in task_strides or [strides]]
        if {stride for task in self.task_strides for stride in task} != set(strides):
            raise Error(
                f"task_strides is {task_strides}. Together they must have just the strides {strides}."
            )
        self.threshold, self.idx_range, self.capacity, self.padded = threshold, idx_range, capacity, padded

    def forward(
        self, preds: Sequence[Sequence[Tensor]] | Sequence[Sequence[Sequence[Tensor]]]
    ) -> list[list[list[Tensor]]]:
        """Gives `filter`'s result for each stride."""
        tasks = self._by_task(preds)
        results = []
        for stride in self.strides:
            heads = [
                [levels[strides.index(stride)] for levels in task]
                for task, strides in zip(tasks, self.task_strides, strict=True)
                if stride in strides
            ]
            scores = heads[0][0] if len(heads) == 1 else torch.cat([head[0] for head in heads], 1)
            results.append(
                filter(
                    scores,
                    *(other for head in heads for other in head[1:]),
                    threshold=self.threshold,
                    idx_range=self.idx_range,
                    capacity=self.capacity,
                    padded=self.padded,
                )
            )
        return results

    def _by_task(self, preds: object) -> list[list[list[Tensor]]]:
        def is_list(value: object) -> bool:
            return isinstance(value, list | tuple) and len(value) > 0

        def fits(task: Sequence[Sequence[object]], strides: list[int]) -> bool:
            return is_list(task) and all(
                is_list(levels) and len(levels) == len(strides) and isinstance(levels[0], Tensor)
                for levels in task
            )

        for tasks in (preds, [preds]):
            is_whole = isinstance(tasks, list | tuple) and len(tasks) == len(self.task_strides)
            if is_whole and all(map(fits, tasks, self.task_strides)):  # type: ignore[call-overload]
                return list(tasks)  # type: ignore[call-overload,no-any-return]
        raise Error(
            f"the filter takes (scores, boxes, centerness) for each task, and in each of those a tensor for "
            f"each of the task's strides, {self.task_strides}. It got something else."
        )
