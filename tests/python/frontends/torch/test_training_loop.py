"""A prepared model is an ordinary module."""

import copy
import inspect
import io
import pickle

import intaglio.torch as it
import pytest
import torch
from torch import nn
from torch_networks import Residual, assert_codes_agree, calibrated, closeness, images, refused, train

needs_cuda = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no CUDA device")
PER_TENSOR = {"activation_scales": "per-tensor", "symmetric": True}


def stored(value):
    file = io.BytesIO()
    torch.save(value, file)
    return torch.load(io.BytesIO(file.getvalue()), weights_only=True)


def test_preparing_leaves_the_model_and_its_names_alone():
    original, x = Residual().eval(), images(1)[0]
    model = calibrated(original, images())
    assert isinstance(model, Residual)
    assert list(inspect.signature(model.forward).parameters) == ["x"]
    assert model.state_dict().keys() - original.state_dict().keys() == {"intaglio_scales", "intaglio_table"}
    assert 25 < closeness(original(x), model(x)) < 70
    it.set_mode(model, "float")
    assert torch.equal(model(x), original(x))


def test_a_float_checkpoint_loads():
    other, x = Residual().eval(), images(1)[0]
    model = it.prepare(Residual().eval())
    model.load_state_dict(stored(other.state_dict()))
    it.set_mode(model, "float")
    assert torch.equal(model(x), other(x))


def test_a_resumed_checkpoint_continues_exactly():
    model, batches = calibrated(Residual(), images()), images(6)
    optimizer = torch.optim.AdamW(model.parameters(), 1e-3)
    train(model, batches[:3], optimizer)
    saved = stored(
        {"model": model.state_dict(), "optimizer": optimizer.state_dict(), "rng": torch.get_rng_state()}
    )
    train(model, batches[3:], optimizer)

    resumed = it.prepare(Residual())
    optimizer = torch.optim.AdamW(resumed.parameters(), 1e-3)
    resumed.load_state_dict(saved["model"])
    optimizer.load_state_dict(saved["optimizer"])
    torch.set_rng_state(saved["rng"])
    train(resumed, batches[3:], optimizer)
    assert model.intaglio_scales.any()
    torch.testing.assert_close(resumed.state_dict(), model.state_dict(), rtol=0, atol=0)


def test_a_checkpoint_keeps_its_settings_until_the_next_calibration(notes):
    batches = images(2)
    coarse = calibrated(Residual(), batches)
    fine = it.prepare(Residual().eval(), precision="int16")
    fine.load_state_dict(coarse.state_dict())
    assert "other settings (precision)" in notes()
    assert torch.equal(fine(batches[0]), coarse(batches[0]))
    it.calibrate(fine, batches)
    assert {layer["precision"] for layer in it.compile(fine, batches[0]).report()["layers"]} == {"int16"}


def test_learned_scales_without_their_table_load_only_where_there_is_one(notes):
    model, fresh = calibrated(Residual(), images()), it.prepare(Residual())
    state = {**model.state_dict(), "intaglio_scales": torch.full_like(model.intaglio_scales, 0.5)}
    del state["intaglio_table"]
    model.load_state_dict(state)
    assert (model.intaglio_scales.unique().tolist(), notes()) == ([0.5], "")
    fresh.load_state_dict(state)
    assert not fresh.intaglio_scales.any()
    assert "the scales that it learned are left out" in notes()


def test_a_backward_hook_changes_no_rounding(notes):
    class Skip(nn.Module):
        def __init__(self):
            super().__init__()
            self.first, self.inner, self.last = (nn.Conv2d(3, 3, 1) for _ in range(3))

        def forward(self, x):
            x = self.first(x)
            return self.last(x + self.inner(x))

    model, x = calibrated(Skip(), images(), march="nash-m").train(), images(1)[0]
    wanted, calls = model(x), []
    model.inner.register_full_backward_hook(lambda *_: calls.append(1))
    found = model(x)
    found.sum().backward()
    assert torch.equal(found, wanted)
    assert torch.equal(model.eval()(x), wanted)
    assert (calls, notes()) == ([1], "")


def test_a_damaged_table_is_named():
    model = it.prepare(Residual())
    state = model.state_dict()
    with refused("Delete its key 'intaglio_table'"):
        model.load_state_dict({**state, "intaglio_table": state["intaglio_table"][:-9]})


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda model: pickle.loads(pickle.dumps(model))])
def test_a_copy_is_equal_and_independent(duplicate):
    model, x = it.prepare(Residual().eval()), images(1)[0]
    it.set_mode(model, "calibrate")
    model(x)
    twin = duplicate(model)
    for each in (model, twin):
        it.set_mode(each, "quantize")
    before = model(x)
    assert torch.equal(twin(x), before)
    train(twin, images(2))
    assert torch.equal(model(x), before)
    assert not torch.equal(twin(x), before)


def test_the_gradient_of_a_scale_is_that_of_lsq():
    x = torch.randn(50, 8) * 2
    model = calibrated(nn.Linear(8, 1, bias=False), [x / 2], ranges="min-max", **PER_TENSOR)
    model.weight.data.fill_(1)
    x.requires_grad_()
    weights = torch.randn(50, 1)
    (model(x) * weights).sum().backward()

    step = it.compile(model, x).report()["tensors"][0]["covered"][0] / -128
    quotients = x.detach() / step
    is_inside = (quotients > -128.5) & (quotients < 127.5)
    slopes = quotients.clamp(-128, 127).round() - quotients * is_inside
    assert not is_inside.all()
    torch.testing.assert_close(x.grad, weights * is_inside)
    torch.testing.assert_close(model.intaglio_scales.grad.sum() * 16, (slopes * weights).sum() * step)


def test_divergence_is_named():
    model = calibrated(Residual(), images(1))
    model.intaglio_scales.data[0] = torch.nan
    with refused("training has diverged"):
        model(images(1)[0])


def test_scales_can_be_fixed():
    options = {"learn_scales": {"first": False}, "set_range": {"stem": (-127 / 32, 127 / 32)}, **PER_TENSOR}
    model = calibrated(Residual(), images(), **options)
    before = it.fixed_scales(model)
    train(model, images())
    after = it.fixed_scales(model)
    assert after["stem.1"]["scale"] == 1 / 32
    assert after["first.1"] == before["first.1"]
    assert model.intaglio_scales.any()
    assert not it.prepare(Residual(), learn_scales=False).intaglio_scales.requires_grad


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=needs_cuda)])
def test_it_trains_under_autocast_on_a_device(device):
    batches = [batch.to(device, memory_format=torch.channels_last) for batch in images()]
    model = it.prepare(Residual()).to(device)
    with torch.autocast(device, torch.bfloat16):
        with torch.inference_mode():
            it.calibrate(model, batches)
            model.eval()(batches[0])
        train(model, batches)
    assert model.intaglio_scales.any()
    assert closeness(model(batches[0]).cpu(), it.convert(model)(batches[0]).cpu()) > 40
    assert_codes_agree(it.compile(model, images(1, batch=32)[0].to(device)))


@needs_cuda
def test_scales_move_between_devices():
    model, x = calibrated(Residual(), images()), images(1)[0]
    assert closeness(model(x), model.cuda()(x.cuda()).cpu()) > 40
