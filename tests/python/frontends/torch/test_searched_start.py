"""Training can start from the compiler's search, and takes batches as Hugging Face gives them."""

from collections import UserDict

import intaglio.torch as it
import pytest
import torch
from torch import distributed, nn
from torch_networks import Residual, assert_codes_agree, calibrated, closeness, images, refused, train


def fragile():
    """The third layer takes the small difference of two large channels, which int8 loses."""
    model = nn.Sequential(
        nn.Conv2d(3, 16, 3),
        nn.ReLU(),
        nn.Conv2d(16, 8, 1, bias=False),
        nn.Conv2d(8, 4, 1),
        nn.ReLU(),
        nn.Conv2d(4, 6, 1),
    )
    model[2].weight.data[:4] = 0
    model[2].weight.data[:4, :4, 0, 0] = 20 * torch.eye(4)
    model[2].weight.data[4:] += model[2].weight.data[:4]
    model[3].weight.data = torch.hstack([-torch.eye(4), torch.eye(4)])[:, :, None, None]
    for layer in (model[3], model[5]):
        layer.bias.data.zero_()
    return model.eval()


@pytest.mark.parametrize("options", [{}, {"activation_scales": "per-tensor", "symmetric": True}])
def test_calibration_widens_only_what_needs_it(options):
    original, batches, x = fragile(), images(30, batch=1), images(1)[0]
    plain, searched = (calibrated(original, batches, precision=word, **options) for word in ("int8", "auto"))
    assert closeness(original(x), searched(x)) > closeness(original(x), plain(x)) + 3
    compilation = it.compile(searched, x)
    assert_codes_agree(compilation)
    precisions = [layer["precision"] for layer in compilation.report()["layers"]]
    assert (precisions[2], precisions[3]) == ("int16", "int8")


@pytest.mark.parametrize("march", [None, "nash-m"])
def test_it_trains_and_its_checkpoint_loads(march):
    model, x = calibrated(Residual(), images(20, batch=1), precision="auto", march=march), images(1)[0]
    train(model, images())
    again = it.prepare(Residual(), precision="auto", march=march).eval()
    again.load_state_dict(model.state_dict())
    assert torch.equal(again(x), model(x))
    assert_codes_agree(it.compile(again, images(1, batch=32)[0]))


def smoothing():
    """Inputs are alike, so weights can make up for each other's rounding. Half the gains are negative."""
    model = nn.Sequential(nn.Conv2d(8, 8, 5, groups=2, bias=False), nn.BatchNorm2d(8))
    model[0].weight.data -= model[0].weight.data.mean((1, 2, 3), keepdim=True)
    model[1].weight.data[::2] = -1
    batches = [torch.randn(1, 1, 1, 1) + 0.1 * torch.randn(1, 8, 24, 24) for _ in range(30)]
    return model.eval(), batches


@pytest.mark.parametrize("options", [{}, {"activation_scales": "per-tensor", "symmetric": True}])
def test_the_weights_start_where_error_compensation_puts_them(options):
    original, batches = smoothing()
    x = torch.cat(batches)
    options = {"set_precision": {"0": "int16"}, **options}
    plain, searched = (calibrated(original, batches, precision=word, **options) for word in ("int8", "auto"))
    assert closeness(original(x), searched(x)) > closeness(original(x), plain(x)) + 6
    assert closeness(original[0].weight, searched[0].weight) > 40
    assert_codes_agree(it.compile(searched, x))


def test_a_filter_whose_gain_is_zero_keeps_its_weights():
    original = nn.Sequential(nn.Conv2d(8, 256, 3, bias=False), nn.BatchNorm2d(256)).eval()
    original[1].weight.data[5] = 0
    weights = calibrated(original, smoothing()[1], precision="auto")[0].weight
    assert (weights == original[0].weight).flatten(1).all(1).nonzero().tolist() == [[5]]


def test_the_weights_stay_in_a_distributed_run(request):
    distributed.init_process_group("gloo", store=distributed.HashStore(), rank=0, world_size=1)
    request.addfinalizer(distributed.destroy_process_group)
    original, batches = smoothing()
    assert torch.equal(calibrated(original, batches, precision="auto")[0].weight, original[0].weight)


def test_few_batches_and_those_of_other_shapes_get_a_note(notes):
    calibrated(Residual(), [*images(3), *images(1, batch=2)], precision="auto")
    assert "found only 3 that differ" in notes()
    assert "leaves out the batches whose shapes" in notes()


def test_a_start_under_the_target_gets_a_note(notes):
    calibrated(fragile(), images(30, batch=1), precision="auto", set_precision={"3": "int8"})
    assert "starts under the target of 23 dB" in notes()


class WithKeywords(nn.Module):
    def __init__(self):
        super().__init__()
        self.stem = nn.Conv2d(3, 4, 3)

    def forward(self, pixel_values, head_mask=None, gain=1, pixel_mask=None):
        assert head_mask is None
        return self.stem(pixel_values if pixel_mask is None else pixel_values * pixel_mask) * gain


def test_a_dict_of_keywords_is_a_batch():
    original, mask = WithKeywords(), torch.rand(4, 1, 16, 16)
    batches = [UserDict(pixel_mask=mask, pixel_values=x) for x in images()]
    model = calibrated(original, batches)
    by_position = calibrated(original, [(batch["pixel_values"], None, 1, mask) for batch in batches])
    assert torch.equal(model(**batches[0]), by_position(**batches[0]))
    assert len(it.distill(model, batches)) == len(batches)
    assert_codes_agree(it.compile(model, batches[0], held_out=batches[1:]))


def test_a_missing_keyword_is_named():
    with refused("forward needs 'pixel_values' too"):
        calibrated(WithKeywords(), [{"gain": 2}])


def test_reading_the_scales_during_calibration_loses_no_batch():
    original, batches = fragile(), images(12, batch=1)
    model = it.prepare(original, precision="auto")
    it.set_mode(model, "calibrate")
    for index, batch in enumerate(batches):
        model(batch)
        if index == 9:
            model.state_dict()
    it.set_mode(model, "quantize")
    assert torch.equal(model(batches[0]), calibrated(original, batches, precision="auto")(batches[0]))
