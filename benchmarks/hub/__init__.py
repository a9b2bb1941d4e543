"""The models that are built from weights on Hugging Face, and not read from the suite."""

from collections.abc import Callable
from dataclasses import dataclass

import onnx

from benchmarks.hub import exported, mobile, resnet50, vit
from examples.resnet18 import resnet18_onnx


@dataclass(frozen=True)
class HubModel:
    """The input is (pixel - mean) / std, for RGB pixels from 0 to 255."""

    build: Callable[[], onnx.ModelProto]
    mean: tuple[float, ...] = resnet18_onnx.MEAN
    std: tuple[float, ...] = resnet18_onnx.STD
    shape: tuple[int, ...] = resnet18_onnx.INPUT_SHAPE
    is_classifier: bool = True
    is_transformer: bool = False
    decoder: str | None = None


HUB_MODELS = {
    "resnet18": HubModel(resnet18_onnx.build),
    "resnet50": HubModel(resnet50.build),
    "vit": HubModel(vit.build, vit.MEAN, vit.STD, is_transformer=True),
    "mobilenet_v2": HubModel(mobile.mobilenet_v2),
    "mobilenet_v3_small": HubModel(exported.mobilenet_v3_small),
    "efficientnet_b0": HubModel(mobile.efficientnet_b0),
    "convnext_atto": HubModel(exported.convnext_atto),
    "dinov2_small": HubModel(exported.dinov2_small, is_classifier=False, is_transformer=True),
    "detr_r50": HubModel(
        exported.detr_r50,
        shape=exported.DETR_SHAPE,
        is_classifier=False,
        is_transformer=True,
        decoder="detr_queries",
    ),
}
