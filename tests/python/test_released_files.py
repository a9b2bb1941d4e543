"""What a release has stored opens in every later one. The files in tests/released are never made again."""

from pathlib import Path

import intaglio
import intaglio.torch as it
import numpy as np
import onnx
import pytest
import torch
import yaml
from checks import (
    assert_same_bytes,
    decibels,
    forced_isa,
    fresh_decibels,
    instruction_sets,
    layer_precisions,
    run_onnxruntime,
)
from torch import nn

RELEASED = Path(__file__).resolve().parents[1] / "released"


def recorded_run(file):
    """The inputs and the outputs that lie beside the file."""
    with np.load(file.with_suffix(".npz")) as arrays:
        return [
            {key.removeprefix(side): arrays[key] for key in arrays if key.startswith(side)}
            for side in ("input:", "output:")
        ]


def stored(pattern):
    files = sorted(RELEASED.glob(f"v*/{pattern}"))
    assert files
    return pytest.mark.parametrize("file", files, ids=lambda file: str(file.relative_to(RELEASED)))


@stored("*.itg")
def test_a_model_gives_its_exact_outputs(file):
    inputs, outputs = recorded_run(file)
    for isa in instruction_sets():
        with forced_isa(isa):
            assert_same_bytes(outputs, intaglio.load(file).run(inputs), isa)


@stored("plan.yaml")
def test_a_plan_gives_its_exact_outputs(file):
    inputs, outputs = recorded_run(file)
    compilation = intaglio.compile(file.with_suffix(".onnx"), [inputs], plan=file)
    assert set(layer_precisions(compilation).values()) == {"int8", "int16", "float"}
    assert_same_bytes(outputs, compilation.run(inputs))


@stored("equalized.yaml")
def test_a_plan_without_its_factors_keeps_its_ranges_and_its_accuracy(file):
    """The factors are found again from the samples, as the first release found them."""
    inputs, outputs = recorded_run(file)
    samples, model = [{"image": image} for image in inputs["image"]], onnx.load(file.with_suffix(".onnx"))
    compilation = intaglio.compile(model, samples, plan=file)
    then = decibels([run_onnxruntime(model, sample)["y"] for sample in samples], list(outputs["y"]))
    assert fresh_decibels(model, compilation, samples) > then - 0.2
    ranges = [tensor["range"] for tensor in yaml.safe_load(file.read_text())["tensors"]]
    assert np.allclose([tensor["covered"] for tensor in compilation.report()["tensors"]], ranges)


class Checkpointed(nn.Module):
    def __init__(self):
        super().__init__()
        self.stem, self.side, self.head = nn.Conv2d(3, 4, 3), nn.Conv2d(4, 4, 1), nn.Linear(8, 3)

    def forward(self, x):
        x = self.stem(x).relu()
        return self.head(torch.cat([x, self.side(x)], 1).amax((2, 3)))


@stored("checkpoint.pt")
def test_a_checkpoint_gives_its_exact_outputs(file):
    inputs, outputs = recorded_run(file)
    model = it.prepare(Checkpointed().eval())
    model.load_state_dict(torch.load(file, weights_only=True))
    assert_same_bytes(outputs, it.compile(model, torch.from_numpy(inputs["x"])).run(inputs))
