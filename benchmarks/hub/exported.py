"""Networks of timm and Transformers, through PyTorch's default exporter. All are Apache-2.0.

Those packages take seconds to import, so each is imported only when a model is built.
"""

from typing import TYPE_CHECKING

import onnx

from examples.resnet18.resnet18_onnx import INPUT_NAME, INPUT_SHAPE, OUTPUT_NAME

if TYPE_CHECKING:
    from torch import nn

DETR_SHAPE = (1, 3, 320, 416)


def _export(network: "nn.Module", shape: tuple[int, ...], outputs: list[str]) -> onnx.ModelProto:
    import torch

    program = torch.onnx.export(
        network.eval(), (torch.zeros(shape),), input_names=[INPUT_NAME], output_names=outputs, verbose=False
    )
    assert program is not None
    model: onnx.ModelProto = program.model_proto
    # Transformers also returns hidden states, which no application reads.
    del model.graph.output[len(outputs) :]
    return model


def _from_timm(name: str) -> onnx.ModelProto:
    import timm

    return _export(timm.create_model(name, pretrained=True), INPUT_SHAPE, [OUTPUT_NAME])


def mobilenet_v3_small() -> onnx.ModelProto:
    return _from_timm("mobilenetv3_small_100.lamb_in1k")


def convnext_atto() -> onnx.ModelProto:
    return _from_timm("convnext_atto.d2_in1k")


def dinov2_small() -> onnx.ModelProto:
    from transformers import AutoModel

    return _export(AutoModel.from_pretrained("facebook/dinov2-small"), INPUT_SHAPE, ["tokens", "pooled"])


def detr_r50() -> onnx.ModelProto:
    from transformers import AutoModelForObjectDetection

    network = AutoModelForObjectDetection.from_pretrained("facebook/detr-resnet-50")
    return _export(network, DETR_SHAPE, ["logits", "boxes"])
