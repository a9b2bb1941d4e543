"""Builds Google's `vit-base-patch16-224` (Apache-2.0) as an ONNX model.

Nothing is fused, as that is each engine's job: the nodes are those that PyTorch exports at opset 17, once
the arithmetic on shapes is folded for batch 1.
"""

import math

import numpy as np
import onnx
from onnx import numpy_helper

from examples.resnet18.resnet18_onnx import INPUT_NAME, OUTPUT_NAME, GraphBuilder, download_weights

WEIGHTS_REPOSITORY = "google/vit-base-patch16-224"
# 0.5 each, on pixels from 0 to 1.
MEAN = (127.5, 127.5, 127.5)
STD = (127.5, 127.5, 127.5)

PATCH = 16
TOKENS = 197  # 14 x 14 patches, and the class token.
WIDTH = 768
HEADS = 12
LAYERS = 12
EPSILON = 1e-12


def build() -> onnx.ModelProto:
    graph = GraphBuilder(download_weights(WEIGHTS_REPOSITORY))
    x = _embeddings(graph, INPUT_NAME, "vit.embeddings")
    for index in range(LAYERS):
        x = _layer(graph, x, f"vit.encoder.layer.{index}")
    x = _layer_norm(graph, x, "vit.layernorm")
    x = graph.node("Gather", "class_token", [x, _integers(graph, "class_token.index", 0)], axis=1)
    graph.node("Gemm", OUTPUT_NAME, [x, *_weight_and_bias(graph, "classifier")], transB=1)
    return graph.model("vit")


def _embeddings(graph: GraphBuilder, x: str, name: str) -> str:
    projection = f"{name}.patch_embeddings.projection"
    inputs = [x, *_weight_and_bias(graph, projection)]
    x = graph.node("Conv", projection, inputs, kernel_shape=[PATCH] * 2, strides=[PATCH] * 2)
    x = _reshape(graph, x, f"{name}.flatten", [1, WIDTH, TOKENS - 1])
    x = graph.node("Transpose", f"{name}.transpose", [x], perm=[0, 2, 1])
    x = graph.node("Concat", f"{name}.concat", [graph.weight(f"{name}.cls_token"), x], axis=1)
    return graph.node("Add", f"{name}.add", [x, graph.weight(f"{name}.position_embeddings")])


def _layer(graph: GraphBuilder, x: str, name: str) -> str:
    y = _attention(graph, _layer_norm(graph, x, f"{name}.layernorm_before"), f"{name}.attention.attention")
    x = graph.node("Add", f"{name}.add1", [_linear(graph, y, f"{name}.attention.output.dense"), x])
    y = _linear(graph, _layer_norm(graph, x, f"{name}.layernorm_after"), f"{name}.intermediate.dense")
    y = _gelu(graph, y, f"{name}.intermediate.gelu")
    return graph.node("Add", f"{name}.add2", [_linear(graph, y, f"{name}.output.dense"), x])


def _attention(graph: GraphBuilder, x: str, name: str) -> str:
    def heads(part: str, perm: list[int]) -> str:
        y = _linear(graph, x, f"{name}.{part}")
        y = _reshape(graph, y, f"{name}.{part}.split", [1, TOKENS, HEADS, WIDTH // HEADS])
        return graph.node("Transpose", f"{name}.{part}.transpose", [y], perm=perm)

    y = graph.node("MatMul", f"{name}.scores", [heads("query", [0, 2, 1, 3]), heads("key", [0, 2, 3, 1])])
    y = _with_scalar(graph, "Div", f"{name}.scale", y, math.sqrt(WIDTH // HEADS))
    y = graph.node("Softmax", f"{name}.softmax", [y], axis=-1)
    y = graph.node("MatMul", f"{name}.context", [y, heads("value", [0, 2, 1, 3])])
    y = graph.node("Transpose", f"{name}.transpose", [y], perm=[0, 2, 1, 3])
    return _reshape(graph, y, f"{name}.merge", [1, TOKENS, WIDTH])


def _gelu(graph: GraphBuilder, x: str, name: str) -> str:
    y = graph.node("Erf", f"{name}.erf", [_with_scalar(graph, "Div", f"{name}.div", x, math.sqrt(2))])
    y = graph.node("Mul", f"{name}.mul", [x, _with_scalar(graph, "Add", f"{name}.add", y, 1)])
    return _with_scalar(graph, "Mul", name, y, 0.5)


def _linear(graph: GraphBuilder, x: str, name: str) -> str:
    x = graph.node("MatMul", f"{name}.matmul", [x, graph.weight(f"{name}.weight", transposed=True)])
    return graph.node("Add", name, [graph.weight(f"{name}.bias"), x])


def _layer_norm(graph: GraphBuilder, x: str, name: str) -> str:
    inputs = [x, *_weight_and_bias(graph, name)]
    return graph.node("LayerNormalization", name, inputs, axis=-1, epsilon=EPSILON)


def _weight_and_bias(graph: GraphBuilder, name: str) -> list[str]:
    return [graph.weight(f"{name}.weight"), graph.weight(f"{name}.bias")]


def _reshape(graph: GraphBuilder, x: str, name: str, shape: list[int]) -> str:
    return graph.node("Reshape", name, [x, _integers(graph, f"{name}.shape", shape)])


def _with_scalar(graph: GraphBuilder, op: str, name: str, x: str, scalar: float) -> str:
    value = numpy_helper.from_array(np.array(scalar, np.float32))
    return graph.node(op, name, [x, graph.node("Constant", f"{name}.scalar", [], value=value)])


def _integers(graph: GraphBuilder, name: str, values: int | list[int]) -> str:
    return graph.node("Constant", name, [], value=numpy_helper.from_array(np.array(values, np.int64)))
