"""Builds timm's `resnet50.a1_in1k` (Apache-2.0) as an ONNX model."""

import onnx

from examples.resnet18.resnet18_onnx import GraphBuilder, resnet

WEIGHTS_REPOSITORY = "timm/resnet50.a1_in1k"


def build() -> onnx.ModelProto:
    return resnet("resnet50", WEIGHTS_REPOSITORY, _bottleneck_branch, depths=(3, 4, 6, 3))


def _bottleneck_branch(graph: GraphBuilder, x: str, name: str, stride: int) -> str:
    x = graph.node("Relu", f"{name}.act1", [graph.conv_norm(x, f"{name}.conv1", f"{name}.bn1", stride=1)])
    # timm strides the 3x3 convolution, where the paper strides the first.
    x = graph.node("Relu", f"{name}.act2", [graph.conv_norm(x, f"{name}.conv2", f"{name}.bn2", stride)])
    return graph.conv_norm(x, f"{name}.conv3", f"{name}.bn3", stride=1)
