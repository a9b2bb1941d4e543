"""Python that depends on the data."""

import inspect

import intaglio.torch as it
import pytest
import torch
from checks import raises_naming
from models import save_samples
from torch import nn
from torch.utils.checkpoint import checkpoint
from torch_networks import Branching, Residual, assert_codes_agree, calibrated, closeness, images, refused


def line_of(function, text):
    lines, first = inspect.getsourcelines(function)
    return f"{inspect.getfile(function)}:{first + next(n for n, line in enumerate(lines) if text in line)}"


def test_calibration_takes_each_path_and_compiling_names_the_one_that_it_froze(notes):
    model = calibrated(Branching(), images(2, shift=1) + images(2, shift=-1))
    converted = it.convert(model)
    for shift in (1, -1):
        x = images(1, shift=shift)[0]
        assert closeness(model(x), converted(x)) > 50
    assert notes() == ""

    assert assert_codes_agree(it.compile(model, x)) == {"stem", "night"}
    assert f"Python took False from the data in forward ({line_of(Branching.forward, 'if x')})" in notes()


def test_a_path_that_calibration_missed_is_rounded_and_reported(notes):
    model, day, night = (
        calibrated(Branching(), images(shift=1)),
        images(1, shift=1)[0],
        images(1, shift=-1)[0],
    )
    before = model(day)
    first = model(night)
    assert f"at 'night' ({line_of(Branching.forward, 'self.night')})" in notes()
    assert torch.equal(model(night), first)
    assert closeness(first, it.convert(model)(night)) > 50
    assert torch.equal(model(day), before)


def test_training_without_calibration_says_so(notes):
    model = it.prepare(Residual())
    model(images(1)[0]).sum().backward()
    assert "was not calibrated" in notes()
    model(images(1)[0]).sum().backward()
    assert model.intaglio_scales.grad.any()


class Selecting(nn.Module):
    def __init__(self):
        super().__init__()
        self.score, self.refine = nn.Linear(8, 8), nn.Linear(8, 2)

    def forward(self, x):
        kept = self.score(x)[x[:, 0] > 1]
        return self.refine(kept).view(kept.shape[0], 2, 1)


def test_a_length_that_depends_on_the_data_still_does_in_the_file():
    model = calibrated(Selecting(), [-torch.rand(200, 8), torch.randn(200, 8), torch.randn(200, 8)])
    compilation = it.compile(model, torch.randn(200, 8))
    x = torch.randn(200, 8) + 0.5
    found = compilation.run({"x": x})["output"]
    assert found.shape == (int((x[:, 0] > 1).sum()), 2, 1)
    assert closeness(model(x), found) > 50


class WithLoss(nn.Module):
    def __init__(self):
        super().__init__()
        self.body = Residual()

    def forward(self, x):
        logits = self.body(x)
        return torch.linalg.svdvals(logits).sum() if self.training else logits


def test_a_loss_in_forward_need_not_be_deployable():
    model = it.prepare(WithLoss())
    it.set_mode(model, "calibrate")
    model(images(1)[0])
    it.set_mode(model, "quantize")
    assert len(assert_codes_agree(it.compile(model, images(1, batch=32)[0]))) >= 4


class Remembering(nn.Module):
    def __init__(self):
        super().__init__()
        self.layer = nn.Linear(8, 8)
        self.register_buffer("memory", torch.zeros(4, 8))

    def forward(self, x):
        self.memory.add_(x)
        return self.layer(self.memory)


@pytest.mark.skipif(
    torch.__version__ < "2.7", reason="its exporter refuses the model first, in its own words"
)
def test_a_state_that_the_file_would_forget_is_refused():
    model = calibrated(Remembering(), [torch.randn(4, 8)])
    with raises_naming(
        "called again", "(4, 8) that forward keeps from call to call", "an input and an output"
    ):
        it.compile(model, torch.randn(4, 8))


class Decided(nn.Linear):
    """Each way to decide takes a length or a value from the data."""

    def __init__(self, way):
        super().__init__(8, 8)
        self.way = way

    def forward(self, x):
        y = super().forward(x)
        kept = x[x > 1]
        if self.way == "len":
            return y / len(kept)
        if self.way == "numel":
            return y if kept.numel() == 0 else y + kept.sum()
        if self.way == "numpy":
            return y + torch.from_numpy(x.numpy() * 2)
        if self.way == "item":
            return y / x.abs().max().item()
        return y / (x > 1).sum()


@pytest.mark.parametrize("is_prepared", [False, True])
@pytest.mark.parametrize("way", ["len", "numel", "numpy", "item"])
def test_what_python_took_from_the_example_is_refused_with_its_line(way, is_prepared):
    batches, example = [2 * torch.randn(4, 8) for _ in range(4)], torch.rand(4, 8) + (way == "len") / 2
    model = calibrated(Decided(way), batches) if is_prepared else Decided(way)
    with raises_naming(line_of(Decided.forward, f"{way}(")):
        it.compile(model, example, **({} if is_prepared else {"calibration": batches}))


def test_so_is_what_it_took_from_an_example_of_zeros():
    model = calibrated(Decided("numel"), [2 * torch.randn(4, 8) for _ in range(4)])
    with raises_naming(line_of(Decided.forward, "numel(")):
        it.compile(model, torch.zeros(4, 8))


class Windowed(nn.Linear):
    """No multiple of an example near zero has a value in its window, and no noise has many."""

    def forward(self, x):
        return super().forward(x) / max(len(x[(x - 7).abs() < 0.01]), 1)


@pytest.mark.parametrize("is_prepared", [False, True])
def test_so_is_what_only_the_calibration_samples_show(is_prepared):
    model, batches = Windowed(8, 8), [torch.rand(1, 8), torch.full((1, 8), 7.0)]
    save_samples("samples", [{"x": batch.numpy()} for batch in batches])
    options = {} if is_prepared else {"calibration": "samples"}
    model = calibrated(model, [torch.cat([batch, batch]) for batch in batches]) if is_prepared else model
    with raises_naming(line_of(Windowed.forward, "len("), "batch" if is_prepared else "sample"):
        it.compile(model, batches[0], **options)


def test_a_count_that_stays_a_tensor_is_computed_in_the_file():
    model, x = Decided("tensor"), 3 * torch.randn(4, 8)
    compilation = it.compile(model, 2 * torch.randn(4, 8), precision="float")
    assert closeness(model(x), compilation.run({"x": x})["output"]) > 80


def test_calibration_batches_that_take_another_branch_are_refused():
    day, night = images(2, shift=1), images(2, shift=-1)
    it.compile(Branching(), day[0], calibration=day)
    with raises_naming("batch 2", line_of(Branching.forward, "if x")):
        it.compile(Branching(), day[0], calibration=day + night)


class Cropping(nn.Linear):
    def __init__(self):
        super().__init__(4, 8)
        self.register_buffer("limits", torch.tensor([2, 6]))

    def forward(self, x):
        return super().forward(x[:, self.limits[0] : self.limits[1]]).view(-1, self.limits[0], 4)


@pytest.mark.parametrize("shape", [(5, 8), ("<=9", 8)])
def test_sizes_may_come_from_a_buffer(shape):
    model, x = calibrated(Cropping(), [torch.randn(5, 8)]), torch.randn(5, 8)
    assert closeness(model(x), it.compile(model, x, input_shapes={"x": shape}).run({"x": x})["output"]) > 50


class BySize(nn.Linear):
    def forward(self, x):
        return super().forward(x if x.shape[0] > 10 else -x)


def test_a_branch_on_a_bounded_length_is_refused():
    model = calibrated(BySize(8, 8), [torch.randn(20, 8)])
    with raises_naming("'x' with a length of 10", line_of(BySize.forward, "x.shape")):
        it.compile(model, torch.randn(20, 8), input_shapes={"x": ("<=50", 8)})


def test_a_module_that_is_called_from_outside_says_that_it_is_not_rounded(notes):
    calibrated(Residual(), images(1)).stem(images(1)[0])
    assert "calls a Sequential from outside the prepared model's forward" in notes()


class Checkpointing(Branching):
    def forward(self, x):
        return checkpoint(self.day, self.stem(x), use_reentrant=False)


def test_gradient_checkpointing_is_refused():
    loss = calibrated(Checkpointing(), images(1))(images(1)[0]).sum()
    with refused("Turn checkpointing off"):
        loss.backward()


@pytest.mark.parametrize(
    ("action", "message"),
    [
        (lambda: it.prepare("model.pt"), "Give a torch.nn.Module"),
        (lambda: it.prepare(it.prepare(Residual())), "is prepared already"),
        (lambda: it.prepare(nn.DataParallel(Residual())), "Prepare its .module"),
        (lambda: it.prepare(Residual(), march="nash-x"), "nash-x"),
        (lambda: it.prepare(Residual(), set_precision={"haed": "int16"}), "The nearest names are ['head']"),
        (lambda: it.prepare(Residual(), set_precision={"head": "int4"}), "int4"),
        (lambda: it.prepare(Residual(), set_range={"head": (3, 1)}), "3"),
        (lambda: it.calibrate(Residual(), images()), "is not prepared"),
        (lambda: it.calibrate(it.prepare(Residual()), images(1)[0]), "such as [batch]"),
        (lambda: it.calibrate(it.prepare(Residual()), iter([])), "there are no batches"),
        (lambda: it.convert(it.prepare(Residual())), "Calibrate it"),
        (lambda: it.compile(it.prepare(Residual()), images(1)[0], ranges="kl"), "takes no ranges"),
        (lambda: it.compile(Residual(), images(1)[0], input_shapes={"y": (1, 2)}), "the inputs are ['x']"),
        (lambda: it.fixed_scales(calibrated(nn.Linear(4, 4), [torch.randn(2, 4)])), "Prepare with a march"),
    ],
)
def test_a_mistake_is_named(action, message):
    with refused(message):
        action()
