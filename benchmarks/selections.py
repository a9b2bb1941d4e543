"""Comparing values through a model with a TopK, where a near tie that swaps places would count as error."""

import dataclasses
from pathlib import Path

import onnx
from onnx import helper

from benchmarks.engines import onnxruntime_engine
from benchmarks.engines.engine import Settings
from benchmarks.workload import Tensors, Workload


def with_forced_selections(
    workload: Workload, samples: list[Tensors], settings: Settings, folder: Path
) -> tuple[Workload, list[Tensors]]:
    """The model with each TopK's indices as an input and its scores as an output, and samples that hold
    the indices that ONNX Runtime chooses in float. A model without a TopK comes back as it is."""
    model = onnx.load(workload.model)
    graph = model.graph
    selections = [node for node in graph.node if node.op_type == "TopK"]
    if not selections:
        return workload, samples

    indices = [node.output[1] for node in selections]
    graph.output.extend(helper.make_empty_tensor_value_info(name) for name in indices)
    onnx.save(model, folder / "exposed.onnx")
    run = onnxruntime_engine.load_float(
        dataclasses.replace(workload, model=folder / "exposed.onnx"), settings
    )
    chosen = [{name: outputs[name] for name in indices} for outputs in map(run, samples)]
    del graph.output[-len(indices) :]

    for node in selections:
        scores, (values, positions) = node.input[0], node.output
        axis = next((attribute.i for attribute in node.attribute if attribute.name == "axis"), -1)
        node.CopyFrom(helper.make_node("GatherElements", [scores, positions], [values], axis=axis))
        graph.input.append(
            helper.make_tensor_value_info(positions, onnx.TensorProto.INT64, chosen[0][positions].shape)
        )
        graph.output.append(helper.make_empty_tensor_value_info(scores))
    onnx.save(model, folder / "forced.onnx")
    forced = dataclasses.replace(workload, model=folder / "forced.onnx")
    return forced, [sample | picks for sample, picks in zip(samples, chosen, strict=True)]
