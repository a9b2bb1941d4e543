"""The ImageNet classifiers, which are built here and not read from the suite."""

from collections.abc import Callable
from dataclasses import dataclass

import onnx

from benchmarks.classifiers import mobile, mobilenet_v3, resnet50, vit
from examples.resnet18 import resnet18_onnx


@dataclass(frozen=True)
class Classifier:
    """The input is (pixel - mean) / std, for RGB pixels from 0 to 255."""

    build: Callable[[], onnx.ModelProto]
    mean: tuple[float, ...]
    std: tuple[float, ...]
    is_transformer: bool = False


CLASSIFIERS = {
    "resnet18": Classifier(resnet18_onnx.build, resnet18_onnx.MEAN, resnet18_onnx.STD),
    "resnet50": Classifier(resnet50.build, resnet18_onnx.MEAN, resnet18_onnx.STD),
    "vit": Classifier(vit.build, vit.MEAN, vit.STD, is_transformer=True),
    "mobilenet_v2": Classifier(mobile.mobilenet_v2, resnet18_onnx.MEAN, resnet18_onnx.STD),
    "mobilenet_v3_small": Classifier(mobilenet_v3.build, resnet18_onnx.MEAN, resnet18_onnx.STD),
    "efficientnet_b0": Classifier(mobile.efficientnet_b0, resnet18_onnx.MEAN, resnet18_onnx.STD),
}
