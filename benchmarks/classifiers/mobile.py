"""Builds MobileNetV2 and EfficientNet-B0 from their papers, with seeded weights and biases."""

import numpy as np
import onnx
from numpy.typing import NDArray

from examples.resnet18.resnet18_onnx import INPUT_NAME, OUTPUT_NAME, GraphBuilder

Stage = tuple[int, int, int, int, int]
"""The expansion, the channels, the number of blocks, the first one's stride, and the window."""


def mobilenet_v2() -> onnx.ModelProto:
    stages = [(1, 16, 1, 1), (6, 24, 2, 2), (6, 32, 3, 2), (6, 64, 4, 2), (6, 96, 3, 1), (6, 160, 3, 2)]
    return _Network(is_efficientnet=False).build([(*stage, 3) for stage in stages]).model("mobilenet_v2")


def efficientnet_b0() -> onnx.ModelProto:
    early = [(1, 16, 1, 1, 3), (6, 24, 2, 2, 3), (6, 40, 2, 2, 5)]
    late = [(6, 80, 3, 2, 3), (6, 112, 3, 1, 5), (6, 192, 4, 2, 5)]
    return _Network(is_efficientnet=True).build(early + late).model("efficientnet_b0")


class _Network:
    """EfficientNet has SiLU for ReLU6, and squeeze-and-excite in each block."""

    def __init__(self, *, is_efficientnet: bool) -> None:
        self._is_efficientnet = is_efficientnet
        self._random = np.random.default_rng(0)
        self._weights: dict[str, NDArray[np.float32]] = {}
        self._graph = GraphBuilder(self._weights)
        self._count = 0

    def build(self, stages: list[Stage]) -> GraphBuilder:
        channels = 32
        x = self._activate(self._conv(INPUT_NAME, 3, channels, window=3, stride=2))
        for expansion, outputs, blocks, stride, window in [*stages, (6, 320, 1, 1, 3)]:
            for block in range(blocks):
                y = self._branch(x, channels, expansion * channels, outputs, window, 1 if block else stride)
                x, channels = self._node("Add", x, y) if block else y, outputs
        x = self._node("GlobalAveragePool", self._activate(self._conv(x, channels, 1280)))
        inputs = [self._node("Flatten", x), self._normal((1000, 1280), 0.03), self._normal((1000,), 0.1)]
        self._graph.node("Gemm", OUTPUT_NAME, inputs, transB=1)
        return self._graph

    def _branch(self, x: str, inputs: int, wide: int, outputs: int, window: int, stride: int) -> str:
        if wide != inputs:
            x = self._activate(self._conv(x, inputs, wide))
        x = self._activate(self._conv(x, wide, wide, window, stride, groups=wide))
        if self._is_efficientnet:
            squeezed = self._activate(self._conv(self._node("GlobalAveragePool", x), wide, inputs // 4))
            x = self._node("Mul", x, self._node("Sigmoid", self._conv(squeezed, inputs // 4, wide)))
        return self._conv(x, wide, outputs)

    def _conv(
        self, x: str, inputs: int, outputs: int, window: int = 1, stride: int = 1, groups: int = 1
    ) -> str:
        shape = (outputs, inputs // groups, window, window)
        weights = self._normal(shape, (2 / np.prod(shape[1:])) ** 0.5)
        biases = self._normal((outputs,), 0.1)
        return self._node(
            "Conv", x, weights, biases, group=groups, strides=[stride] * 2, pads=[window // 2] * 4
        )

    def _activate(self, x: str) -> str:
        if self._is_efficientnet:
            return self._node("Mul", x, self._node("Sigmoid", x))
        return self._node("Clip", x, self._constant(np.array(0.0)), self._constant(np.array(6.0)))

    def _normal(self, shape: tuple[int, ...], deviation: float) -> str:
        return self._constant(self._random.normal(0, deviation, shape))

    def _constant(self, values: NDArray[np.float64]) -> str:
        name = f"weight{len(self._weights)}"
        self._weights[name] = values.astype(np.float32)
        return self._graph.weight(name)

    def _node(self, op: str, *inputs: str, **attributes: int | list[int]) -> str:
        self._count += 1
        return self._graph.node(op, f"{op}{self._count}", list(inputs), **attributes)
