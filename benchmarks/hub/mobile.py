"""Builds timm's `mobilenetv2_100.ra_in1k` and `efficientnet_b0.ra_in1k` (Apache-2.0) as ONNX models."""

import itertools
from collections.abc import Callable

import numpy as np
import onnx

from examples.resnet18.resnet18_onnx import INPUT_NAME, OUTPUT_NAME, GraphBuilder, download_weights

STAGE_STRIDES = (1, 2, 2, 2, 1, 2, 1)

Activation = Callable[[GraphBuilder, str], str]


def mobilenet_v2() -> onnx.ModelProto:
    return _Network("timm/mobilenetv2_100.ra_in1k", _relu6).build("mobilenet_v2")


def efficientnet_b0() -> onnx.ModelProto:
    return _Network("timm/efficientnet_b0.ra_in1k", _silu).build("efficientnet_b0")


def _relu6(graph: GraphBuilder, x: str) -> str:
    bounds = [
        graph.node("Constant", f"{x}.{bound}", [], value=onnx.numpy_helper.from_array(np.array(bound, "f4")))
        for bound in (0, 6)
    ]
    return graph.node("Clip", f"{x}.act", [x, *bounds])


def _silu(graph: GraphBuilder, x: str) -> str:
    return graph.node("Mul", f"{x}.act", [x, graph.node("Sigmoid", f"{x}.sigmoid", [x])])


class _Network:
    """The weights' names and shapes tell the blocks, their windows, and which have squeeze-and-excite."""

    def __init__(self, repository: str, activation: Activation) -> None:
        self._weights = download_weights(repository)
        self._graph = GraphBuilder(self._weights)
        self._activation = activation

    def build(self, name: str) -> onnx.ModelProto:
        graph = self._graph
        x = self._layer(INPUT_NAME, "conv_stem", "bn1", stride=2)
        for stage, stride in enumerate(STAGE_STRIDES):
            x = self._branch(x, f"blocks.{stage}.0", stride)
            for block in (f"blocks.{stage}.{index}" for index in itertools.count(1)):
                if not graph.has_weight(f"{block}.conv_dw.weight"):
                    break
                x = graph.node("Add", f"{block}.add", [self._branch(x, block, stride=1), x])
        x = graph.node("GlobalAveragePool", "global_pool", [self._layer(x, "conv_head", "bn2")])
        x = graph.node("Flatten", "flatten", [x])
        graph.node("Gemm", OUTPUT_NAME, [x, *self._parameters("classifier")], transB=1)
        return graph.model(name)

    def _branch(self, x: str, block: str, stride: int) -> str:
        norms = (f"{block}.bn{index}" for index in itertools.count(1))
        expands = self._graph.has_weight(f"{block}.conv_pwl.weight")
        if expands:
            x = self._layer(x, f"{block}.conv_pw", next(norms))
        channels = len(self._weights[f"{block}.conv_dw.weight"])
        x = self._layer(x, f"{block}.conv_dw", next(norms), stride, groups=channels)
        if self._graph.has_weight(f"{block}.se.conv_reduce.weight"):
            x = self._squeeze_and_excite(x, f"{block}.se")
        return self._graph.conv_norm(x, f"{block}.{'conv_pwl' if expands else 'conv_pw'}", next(norms), 1)

    def _squeeze_and_excite(self, x: str, name: str) -> str:
        def conv(x: str, name: str) -> str:
            return graph.node("Conv", name, [x, *self._parameters(name)])

        graph = self._graph
        squeezed = conv(graph.node("GlobalAveragePool", f"{name}.pool", [x]), f"{name}.conv_reduce")
        gate = conv(self._activation(graph, squeezed), f"{name}.conv_expand")
        return graph.node("Mul", name, [x, graph.node("Sigmoid", f"{name}.gate", [gate])])

    def _layer(self, x: str, conv: str, norm: str, stride: int = 1, groups: int = 1) -> str:
        return self._activation(self._graph, self._graph.conv_norm(x, conv, norm, stride, groups))

    def _parameters(self, layer: str) -> list[str]:
        return [self._graph.weight(f"{layer}.{kind}") for kind in ("weight", "bias")]
