"""A network that takes torch_geometric's Batch, and allocates by its number of nodes."""

import intaglio.torch as it
import pytest
import torch
from torch import nn
from torch_networks import assert_codes_agree, calibrated, closeness, refused

if not hasattr(torch.jit, "script"):
    pytest.skip("PyTorch Geometric needs TorchScript, which this PyTorch lacks", allow_module_level=True)

from torch_geometric.data import Batch, Data
from torch_geometric.nn import GCNConv, SAGEConv
from torch_geometric.utils import scatter


class Rotating(nn.Module):
    def __init__(self):
        super().__init__()
        self.embed, self.message = nn.Linear(2, 32), nn.Linear(64, 32)
        self.sage, self.gcn = SAGEConv(32, 32), GCNConv(32, 4)

    def forward(self, data):
        rotation = torch.empty(data.num_nodes, 2, 2)
        sin, cos = data.angle.sin(), data.angle.cos()
        rotation[:, 0, 0], rotation[:, 0, 1] = cos, -sin
        rotation[:, 1, 0], rotation[:, 1, 1] = sin, cos
        x = self.embed(torch.bmm(data.x.unsqueeze(1), rotation).squeeze(1)).relu()
        source, target = data.edge_index
        messages = self.message(torch.cat([x[source], x[target]], -1)).relu()
        x = x + scatter(messages, target, dim=0, dim_size=data.num_nodes, reduce="mean")
        return self.gcn(self.sage(x, data.edge_index).relu(), data.edge_index)


def graphs(*sizes):
    return Batch.from_data_list(
        [
            Data(x=torch.randn(n, 2), angle=torch.rand(n) * 6, edge_index=torch.randint(n, (2, 3 * n)))
            for n in sizes
        ]
    )


def test_it_calibrates_trains_and_runs_on_graphs_of_other_sizes(notes):
    original = Rotating()
    model = calibrated(original, [graphs(20 + n, 30) for n in range(8)])
    it.distill(model, [graphs(25 + n, 10) for n in range(5)])
    example = graphs(150, 200)
    assert closeness(model(example), it.convert(model)(example)) > 50

    bounds = {"data.x": ("<=500", 2), "data.angle": ("<=500",), "data.edge_index": (2, "<=1500")}
    compilation = it.compile(model, example, input_shapes=bounds)
    assert len(assert_codes_agree(compilation)) >= 5
    assert notes() == ""

    def run(data):
        return compilation.run({name: data[name.removeprefix("data.")] for name in bounds})["output"]

    for data in (graphs(1), graphs(7, 3, 9), graphs(500)):
        assert closeness(model(data), run(data)) > 50
        assert closeness(original(data), run(data)) > 25
    with refused("500"):
        run(graphs(501))
    with refused("Give a bound for every axis whose length varies"):
        it.compile(model, example, input_shapes={"data.x": ("<=500", 2)})
