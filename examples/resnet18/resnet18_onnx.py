"""Builds the trained ResNet-18 as an ONNX model, straight from its weights and without PyTorch.

    python resnet18_onnx.py resnet18.onnx

The weights are timm's `resnet18.a1_in1k` (Apache-2.0). Batch normalization stays unfolded, as that is
the compiler's job.
"""

import argparse
import json
from collections.abc import Callable
from pathlib import Path

import numpy as np
import onnx
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray
from onnx import helper, numpy_helper
from safetensors.numpy import load_file

WEIGHTS_REPOSITORY = "timm/resnet18.a1_in1k"
CLASS_NAMES_REPOSITORY = "microsoft/resnet-50"  # timm's lists none; the 1,000 classes are the same.

INPUT_NAME = "image"
INPUT_SHAPE = (1, 3, 224, 224)
OUTPUT_NAME = "logits"
OUTPUT_SHAPE = (1, 1000)
# The input is (pixel - MEAN) / STD, for RGB pixels from 0 to 255.
MEAN = (123.675, 116.28, 103.53)
STD = (58.395, 57.12, 57.375)

OPSET = 17
IR_VERSION = 8  # The one that goes with the opset; onnx's default is too new for older runtimes.


class DownloadError(Exception):
    """A file could not be had from Hugging Face."""


def build() -> onnx.ModelProto:
    return resnet("resnet18", WEIGHTS_REPOSITORY, _basic_branch, depths=(2, 2, 2, 2))


def resnet(name: str, repository: str, branch: "Branch", depths: tuple[int, ...]) -> onnx.ModelProto:
    """Any of timm's plain ResNets. `depths` is the number of residual blocks in each layer."""
    graph = GraphBuilder(download_weights(repository))
    x = graph.node("Relu", "act1", [graph.conv_norm(INPUT_NAME, "conv1", "bn1", stride=2)])
    x = graph.node("MaxPool", "maxpool", [x], kernel_shape=[3, 3], strides=[2, 2], pads=[1, 1, 1, 1])
    for layer, depth in enumerate(depths, start=1):
        for index in range(depth):
            stride = 2 if layer > 1 and index == 0 else 1
            x = _residual_block(graph, x, f"layer{layer}.{index}", stride, branch)
    x = graph.node("GlobalAveragePool", "global_pool", [x])
    x = graph.node("Flatten", "flatten", [x], axis=1)
    graph.node("Gemm", OUTPUT_NAME, [x, graph.weight("fc.weight"), graph.weight("fc.bias")], transB=1)
    return graph.model(name)


def class_names() -> list[str]:
    """The first name of each ImageNet class, by its index in the output."""
    labels = json.loads(_download(CLASS_NAMES_REPOSITORY, "config.json").read_text("utf-8"))["id2label"]
    return [labels[str(index)].split(",")[0] for index in range(len(labels))]


def download_weights(repository: str) -> dict[str, NDArray[np.float32]]:
    return load_file(_download(repository, "model.safetensors"))


def _download(repository: str, filename: str) -> Path:
    try:
        return Path(hf_hub_download(repository, filename))
    except Exception as error:  # The type depends on the HTTP client that the hub's version uses.
        raise DownloadError(
            f"could not download {filename} of {repository} from Hugging Face. Check the network and any "
            f"proxy settings, then run this again.\nThe cause: {error}"
        ) from error


class GraphBuilder:
    """Collects nodes and weights. Each node's output has the node's name."""

    def __init__(self, weights: dict[str, NDArray[np.float32]]) -> None:
        self._weights = weights
        self._nodes: list[onnx.NodeProto] = []
        self._initializers: list[onnx.TensorProto] = []

    def has_weight(self, name: str) -> bool:
        return name in self._weights

    def weight(self, name: str, *, transposed: bool = False) -> str:
        values = self._weights[name]
        self._initializers.append(numpy_helper.from_array(values.T if transposed else values, name))
        return name

    def node(
        self, op: str, name: str, inputs: list[str], **attributes: float | list[int] | onnx.TensorProto
    ) -> str:
        node = helper.make_node(op, inputs, [name], name)
        node.attribute.extend(helper.make_attribute(key, value) for key, value in attributes.items())
        self._nodes.append(node)
        return name

    def conv_norm(self, x: str, conv: str, norm: str, stride: int, groups: int = 1) -> str:
        side = self._weights[f"{conv}.weight"].shape[-1]
        inputs = [x, self.weight(f"{conv}.weight")]
        window = {"kernel_shape": [side] * 2, "strides": [stride] * 2, "pads": [side // 2] * 4}
        x = self.node("Conv", conv, inputs, group=groups, **window)
        statistics = [
            self.weight(f"{norm}.{key}") for key in ("weight", "bias", "running_mean", "running_var")
        ]
        return self.node("BatchNormalization", norm, [x, *statistics], epsilon=1e-5)

    def model(self, name: str) -> onnx.ModelProto:
        inputs = [helper.make_tensor_value_info(INPUT_NAME, onnx.TensorProto.FLOAT, INPUT_SHAPE)]
        outputs = [helper.make_tensor_value_info(OUTPUT_NAME, onnx.TensorProto.FLOAT, OUTPUT_SHAPE)]
        graph = helper.make_graph(self._nodes, name, inputs, outputs, self._initializers)
        model = helper.make_model(
            graph, opset_imports=[helper.make_opsetid("", OPSET)], ir_version=IR_VERSION
        )
        onnx.checker.check_model(model, full_check=True)
        return model


Branch = Callable[[GraphBuilder, str, str, int], str]
"""Adds the convolutions of a residual block, given its input, its name and its stride."""


def _basic_branch(graph: GraphBuilder, x: str, name: str, stride: int) -> str:
    x = graph.node("Relu", f"{name}.act1", [graph.conv_norm(x, f"{name}.conv1", f"{name}.bn1", stride)])
    return graph.conv_norm(x, f"{name}.conv2", f"{name}.bn2", stride=1)


def _residual_block(graph: GraphBuilder, x: str, name: str, stride: int, branch: Branch) -> str:
    y = branch(graph, x, name, stride)
    if graph.has_weight(f"{name}.downsample.0.weight"):
        x = graph.conv_norm(x, f"{name}.downsample.0", f"{name}.downsample.1", stride)
    return graph.node("Relu", f"{name}.act", [graph.node("Add", f"{name}.add", [y, x])])


def main() -> None:
    parser = argparse.ArgumentParser(description="Write the trained ResNet-18 as an ONNX file.")
    parser.add_argument("output", type=Path, metavar="OUT.onnx")
    try:
        output = parser.parse_args().output
        onnx.save(build(), output)
    except (DownloadError, OSError) as error:
        raise SystemExit(f"error: {error}") from error


if __name__ == "__main__":
    main()
