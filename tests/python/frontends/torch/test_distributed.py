"""Two processes that calibrate and train on different data."""

from pathlib import Path

import intaglio.torch as it
import torch
from torch import distributed, multiprocessing
from torch.nn.parallel import DistributedDataParallel
from torch_networks import Residual, calibrated, images, train


def work(rank, folder):
    torch.set_num_threads(1)
    distributed.init_process_group("gloo", (folder / "store").as_uri(), rank=rank, world_size=2)
    torch.manual_seed(0)
    original = Residual()
    torch.manual_seed(1 + rank)
    options = {"march": "bayes-e", "ranges": "min-max"}
    model = calibrated(original, [batch * (1 + 3 * rank) for batch in images()], **options)
    scales = {"own": it.fixed_scales(model)}
    wrapped = DistributedDataParallel(model)
    train(wrapped, images())
    scales["trained"] = it.fixed_scales(wrapped)

    # Only one rank calibrates this one.
    other = calibrated(original, images(1), **options) if rank == 1 else it.prepare(original, **options)
    it.synchronize(other)
    scales["synchronized"] = it.fixed_scales(other)
    torch.save(
        (scales, dict(model.named_parameters()), model.state_dict()["intaglio_table"]), folder / f"{rank}.pt"
    )
    distributed.destroy_process_group()


def test_the_ranks_end_with_identical_scales():
    multiprocessing.spawn(work, (Path.cwd(),), nprocs=2)
    (first, *first_state), (second, *second_state) = (torch.load(f"{rank}.pt") for rank in range(2))
    assert first["own"] != second["own"]
    assert first["trained"] == second["trained"] != second["own"]
    assert first["trained"]["stem.1"]["scale"] > 2 * first["own"]["stem.1"]["scale"]
    assert first["synchronized"] == second["synchronized"] != {}
    torch.testing.assert_close(first_state, second_state, rtol=0, atol=0)
