"""What training simulates is what the file computes."""

import intaglio
import intaglio.torch as it
import numpy as np
import onnx
import pytest
import torch
from checks import run_onnxruntime, step_ops
from torch_networks import (
    Attention,
    Frame,
    Pyramid,
    Residual,
    Unruly,
    assert_codes_agree,
    calibrated,
    closeness,
    images,
    train,
)

SETTINGS = {
    "per-channel": {},
    "per-tensor": {"activation_scales": "per-tensor"},
    "chip": {"march": "nash-m"},
}
LAYERS = {
    Residual: {"stem.0", "first.0", "second.0", "head"},
    Pyramid: {"stem.0", "down.0", "depthwise.0", "gate", "up", "head", "head@2"},
    Attention: {"patches", "block.self_attn.out_proj", "block.linear1", "block.linear2", "projection"},
}


@pytest.mark.parametrize("settings", SETTINGS)
@pytest.mark.parametrize("network", LAYERS)
def test_each_layer_gets_the_codes_that_were_simulated(network, settings):
    model = calibrated(network(), images(), **SETTINGS[settings])
    it.distill(model, images(3), optimizer=torch.optim.Adam(model.parameters(), 1e-3))
    compilation = it.compile(model, images(1, batch=32)[0])
    assert assert_codes_agree(compilation) >= LAYERS[network]
    assert "requantize" not in step_ops(compilation)
    assert compilation.report()["quantization"] == "trained"


class Mixer(torch.nn.Module):
    def __init__(self, is_fused):
        super().__init__()
        self.project, self.is_fused = torch.nn.Linear(16, 24), is_fused

    def forward(self, x):
        queries, keys, values = self.project(x).chunk(3, -1)
        if self.is_fused:
            return torch.nn.functional.scaled_dot_product_attention(queries, keys, values)
        return (queries @ keys.transpose(-1, -2)).softmax(-1) @ values


@pytest.mark.parametrize("is_fused", [False, True])
def test_products_of_computed_tensors_are_rounded_on_request(is_fused):
    x = images(1)[0]
    for asked, expected in ((False, "float"), (True, "int8")):
        model = calibrated(Mixer(is_fused), images(), activation_scales="per-tensor", round_products=asked)
        it.distill(model, images(3))
        compilation = it.compile(model, x, export={"qdq": "qdq.onnx"})
        assert compilation.report()["layers"][-1]["precision"] == expected
        assert closeness(model(x), compilation.run({"x": x})["output"]) > 55
        assert closeness(model(x), run_onnxruntime(onnx.load("qdq.onnx"), {"x": x.numpy()})["output"]) > 45


@pytest.mark.parametrize("groups", [1, 4])
def test_the_phases_of_a_transposed_layer_keep_their_trained_weights(groups):
    norm = torch.nn.BatchNorm2d(8)
    norm.weight.data.normal_()
    layers = torch.nn.Conv2d(3, 4, 1), torch.nn.ConvTranspose2d(4, 8, 3, stride=2, groups=groups), norm
    model, x = calibrated(torch.nn.Sequential(*layers), images()), images(1)[0]
    assert closeness(model(x), it.compile(model, x).run({"input": x})["output"]) > 70


def test_a_model_needs_no_edits(notes):
    def frame():
        return Frame(torch.randn(4, 3, 8, 8), {"shift": torch.randn(8), "label": torch.zeros(4), "name": "a"})

    model = calibrated(Unruly(), [frame() for _ in range(3)])
    example = frame()
    before = example.image.clone()
    compilation = it.compile(model, example, kwargs={"repeats": 2})
    assert torch.equal(example.image, before)
    assert assert_codes_agree(compilation) == {"stem/conv1d", "step", "step@2", "out"}
    outputs = compilation.run({"frame.image": before, "frame.extras.shift": example.extras["shift"]})
    assert closeness(model(example)[0], outputs["output0"]) > 50
    assert notes() == ""


def test_a_converted_model_gives_the_files_bytes_for_each_shape():
    model = calibrated(Pyramid(), images())
    converted = it.convert(model)
    for x in (torch.randn(2, 3, 16, 16), torch.randn(1, 3, 8, 24)):
        it.compile(model, x, output="model.itg")
        deployed = intaglio.load("model.itg").run({"x": x})
        for index, level in enumerate(converted(x)["levels"]):
            assert level.numpy().tobytes() == deployed[f"levels.{index}"].tobytes()


def test_a_converted_model_compiles_once_and_again_for_other_weights(monkeypatch):
    model, x = calibrated(Residual(), images()), images(1)[0]
    converted = it.convert(model)
    first = converted(x)
    with monkeypatch.context() as patch:
        patch.delattr(torch.export, "export")
        assert not torch.equal(converted(x + 1), first)
    converted.head.bias.data += 1
    assert torch.allclose(converted(x), first + 1, atol=1e-5)


def test_precision_is_set_by_module():
    batches = images()
    model = calibrated(Residual(), batches, set_precision={"first": "int16", torch.nn.Linear: "float"})
    compilation = it.compile(model, batches[0])
    layers = {layer["name"]: layer["precision"] for layer in compilation.report()["layers"]}
    assert layers["first.0"] == "int16"
    assert layers["second.0"] == "int8"
    assert layers.get("head", "float") == "float"
    assert closeness(model(batches[0]), compilation.run({"x": batches[0]})["output"]) > 60


def test_the_learned_scales_are_exported():
    model, x = calibrated(Residual(), images(), march="bayes-e"), images(1)[0]
    before = it.fixed_scales(model)
    train(model, images())
    scales = it.fixed_scales(model)
    assert scales["first.1"]["scale"] != before["first.1"]["scale"]
    assert scales["first.1"]["threshold"] == 128 * scales["first.1"]["scale"]
    assert scales["first.1"]["dtype"] == "qint8"

    it.compile(model, x, export={"qdq": "qdq.onnx"}, input_names=["image"], output_names=["logits"])
    exported = onnx.load("qdq.onnx")
    constants = [onnx.numpy_helper.to_array(tensor) for tensor in exported.graph.initializer]
    assert any(np.array_equal(constant, np.float32(scales["first.1"]["scale"])) for constant in constants)
    assert closeness(model(x), run_onnxruntime(exported, {"image": x.numpy()})["logits"]) > 50


def test_a_model_that_is_not_prepared_is_calibrated():
    model, batches = Residual().eval(), images(12)
    compilation = it.compile(model, batches[0], calibration=batches)
    assert compilation.report()["quantization"] == "calibrated"
    assert closeness(model(batches[0]), compilation.run({"x": batches[0]})["output"]) > 25


def test_a_trained_model_takes_a_head_and_is_judged_in_its_terms():
    layers = [torch.nn.Conv2d(3, 4, 3), torch.nn.AdaptiveAvgPool2d(1), torch.nn.Flatten()]
    batches = [batch + 3 * torch.randn(1, 3, 1, 1) for batch in images(12, batch=1)]
    model = torch.nn.Sequential(*layers)
    with torch.no_grad():
        wanted = [int(model(batch).argmax()) for batch in batches[6:]]
    compilation = it.compile(
        calibrated(model, batches[:6]), batches[0], held_out=batches[6:], head="classifier", classes="a,b,c,d"
    )
    name = compilation.info()["inputs"][0]["name"]
    found = [next(iter(compilation.run({name: batch.numpy()}).values())).argmax() for batch in batches[6:]]
    agreement = compilation.report()["agreement"]
    assert (agreement["metric"], agreement["samples"]) == ("top1", 6)
    assert agreement["points"] == pytest.approx(100 * np.equal(found, wanted).mean())
