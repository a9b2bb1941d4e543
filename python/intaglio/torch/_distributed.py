"""Brings the ranks of a distributed run to one table of scales."""

import torch
from torch import distributed
from torch.nn.parallel import DistributedDataParallel

from intaglio.torch._table import Table


def training_group() -> distributed.ProcessGroup | None:
    """Give the group of a running DistributedDataParallel forward. Only there is every rank sure to join."""
    wrapper = DistributedDataParallel._get_active_ddp_module()  # type: ignore[no-untyped-call]
    if wrapper is None or not torch.is_grad_enabled():
        return None
    group: distributed.ProcessGroup = wrapper.process_group
    return group


def all_agree(digest: int, group: distributed.ProcessGroup | None, device: torch.device) -> bool:
    extremes = torch.tensor([digest, -digest], device=device)
    distributed.all_reduce(extremes, distributed.ReduceOp.MAX, group)
    return bool(extremes[0] == -extremes[1])


def covering_all(table: Table, group: distributed.ProcessGroup | None) -> Table:
    saved = [b""] * distributed.get_world_size(group)
    distributed.all_gather_object(saved, table.to_bytes(), group)
    joined = Table.from_bytes(saved[0])
    for other in saved[1:]:
        joined = joined.joined(Table.from_bytes(other), widens=True)
    return joined
