"""Prepares an ONNX file so that the peers can optimize it fully."""

import onnx

from benchmarks.workload import Workload

FIRST_PER_CHANNEL_OPSET = 13


def static_model(workload: Workload) -> onnx.ModelProto:
    """The workload's model, with fixed input shapes and constant weights."""
    model = onnx.load(workload.model)
    shapes = workload.input_shapes
    weights = {tensor.name for tensor in model.graph.initializer}
    # Old exporters list weights as inputs too, which stops ONNX Runtime from folding them.
    inputs = [value for value in model.graph.input if value.name not in weights]
    for value in (value for value in inputs if value.name in shapes):
        for dimension, length in zip(value.type.tensor_type.shape.dim, shapes[value.name], strict=True):
            dimension.dim_value = length
    del model.graph.input[:]
    model.graph.input.extend(inputs)
    return model


def per_channel_model(workload: Workload) -> onnx.ModelProto:
    """The static model, in an opset whose Q/DQ nodes can have a scale for each channel."""
    model = static_model(workload)
    opset = next(entry.version for entry in model.opset_import if entry.domain in {"", "ai.onnx"})
    if opset < FIRST_PER_CHANNEL_OPSET:
        return onnx.version_converter.convert_version(model, FIRST_PER_CHANNEL_OPSET)
    return model
