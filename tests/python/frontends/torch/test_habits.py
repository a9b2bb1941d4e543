"""What people do to PyTorch models. Each works, or is named: none gives a wrong file in silence."""

import intaglio.torch as it
import pytest
import torch
from checks import raises_naming
from intaglio.torch._example import Example
from torch import nn
from torch.nn import functional as F
from torch.nn.utils import prune
from torch_networks import assert_codes_agree, calibrated, closeness, refused


class Around(nn.Module):
    def __init__(self, between=torch.relu):
        super().__init__()
        self.first, self.between, self.second = nn.Linear(8, 8), between, nn.Linear(8, 8)

    def forward(self, x):
        self.kept = self.first(x)
        return self.second(self.between(self.kept))


def rows():
    return torch.randn(64, 8)


def ready(between=torch.relu, **options):
    return calibrated(Around(between), [rows()], **options)


def test_pruned_weights_and_kept_results_can_be_copied():
    original, x = Around(), rows()
    prune.l1_unstructured(original.first, "weight", 0.5)
    model = calibrated(original, [x])
    it.distill(model, [x])
    assert assert_codes_agree(it.compile(model, x)) == {"first/linear", "second"}
    assert closeness(model(x), it.convert(model)(x)) > 50


def test_a_calibration_that_fails_leaves_the_scales():
    model = ready(march="bayes")
    it.distill(model, [rows()])
    before = it.fixed_scales(model)
    with refused("Leave out labels"):
        it.calibrate(model, [rows() * 9, [rows(), torch.zeros(64)]])
    assert it.fixed_scales(model) == before


def test_planning_does_not_move_an_instance_norms_statistics():
    original, x = nn.Sequential(nn.Conv1d(4, 4, 1), nn.InstanceNorm1d(4, track_running_stats=True)), rows()
    model = it.prepare(original)
    it.set_mode(model, "calibrate")
    for either in (original, model):
        either(x.view(16, 4, 8))
    assert torch.equal(model[1].running_mean, original[1].running_mean)


def test_what_the_file_leaves_out_is_reported(notes):
    model = ready(F.dropout)
    model.register_forward_hook(lambda module, args, result: None)
    it.compile(model, rows())
    assert "'dropout' runs as in training even after eval()" in notes()
    model.register_forward_hook(lambda module, args, result: result + 1)
    with raises_naming("the hooks of the model itself", "nn.Sequential"):
        it.compile(model, rows())


def test_codes_that_differ_from_those_of_training_are_reported(notes, monkeypatch):
    model = ready()
    it.compile(model, rows())
    assert notes() == ""
    export = Example.export
    monkeypatch.setattr(
        Example, "export", lambda run, keys, weights: export(run, keys, {"first": weights["first"] * 1.5})
    )
    it.compile(model, rows())
    assert "of the codes that 'second' reads differ from those of training" in notes()


def test_torch_compile_changes_nothing():
    model, x = ready(), rows()
    wrapped = torch.compile(model, backend="eager")
    assert torch.equal(wrapped(x), model(x))
    assert closeness(model(x), it.convert(wrapped)(x)) > 50


def doubling_data(x):
    x.data = x.data * 2
    return x


@pytest.mark.filterwarnings("ignore:.*torch.jit.trace")
@pytest.mark.parametrize(
    ("action", "message"),
    [
        (lambda: ready(doubling_data), "assigns to a tensor's .data"),
        (lambda: ready(lambda x: x + torch.tensor([x.max()])), "cannot take 'tensor' ("),
        (lambda: it.prepare(nn.LazyLinear(4)), "Run the model once"),
        (lambda: it.convert(nn.Sequential(ready())), "its module '0' is"),
        (lambda: it.calibrate(it.convert(ready()), [rows()]), "convert it again"),
        pytest.param(
            lambda: torch.jit.trace(it.convert(ready()), rows()),
            "Give the model itself",
            marks=pytest.mark.skipif(not hasattr(torch.jit, "trace"), reason="this PyTorch has no tracer"),
        ),
        (lambda: torch.export.export(ready(), (rows(),), strict=False), "Give the model itself"),
        (lambda: ready()._replicate_for_data_parallel(), "Use DistributedDataParallel"),
    ],
)
def test_what_cannot_work_gives_the_way_out(action, message):
    with refused(message):
        action()
