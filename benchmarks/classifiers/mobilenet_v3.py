"""timm's `mobilenetv3_small_100.lamb_in1k` (Apache-2.0), through PyTorch's default exporter."""

import onnx

from examples.resnet18.resnet18_onnx import INPUT_NAME, INPUT_SHAPE, OUTPUT_NAME


def build() -> onnx.ModelProto:
    # They take seconds to import, and no other classifier needs them.
    import timm
    import torch

    network = timm.create_model("mobilenetv3_small_100.lamb_in1k", pretrained=True).eval()
    program = torch.onnx.export(
        network,
        (torch.zeros(INPUT_SHAPE),),
        input_names=[INPUT_NAME],
        output_names=[OUTPUT_NAME],
        verbose=False,
    )
    assert program is not None
    model: onnx.ModelProto = program.model_proto
    return model
