"""What tests ask of exported models."""

import json
from pathlib import Path

import intaglio
import numpy as np
import onnx
from checks import FLOAT_DECIBELS, assert_close, run_onnxruntime
from models import samples_for
from onnx import helper, numpy_helper


def load_checked(path):
    onnx.checker.check_model(path, full_check=True)
    return onnx.load(path)


PAIRS = {"QuantizeLinear", "DequantizeLinear", "HzQuantize", "HzDequantize"}


def op_types(model):
    return [node.op_type for node in model.graph.node]


def operators(model):
    return [op_type for op_type in op_types(model) if op_type not in PAIRS]


def without_vendor_pairs(model):
    """ONNX Runtime lacks the vendor's int16 pair, so this spells it out."""
    result = onnx.ModelProto()
    result.CopyFrom(model)
    del result.graph.node[:]
    for name, bound in {"lowest_code": -32768, "highest_code": 32767}.items():
        result.graph.initializer.append(numpy_helper.from_array(np.float32(bound), name))
    for node in model.graph.node:
        inputs, output = node.input[:2], node.output[0]
        result.graph.node.extend(
            {
                "HzQuantize": [
                    helper.make_node("Div", inputs, [f"{output}/scaled"]),
                    helper.make_node("Round", [f"{output}/scaled"], [f"{output}/rounded"]),
                    helper.make_node("Clip", [f"{output}/rounded", "lowest_code", "highest_code"], [output]),
                ],
                "HzDequantize": [helper.make_node("Mul", inputs, [output])],
            }.get(node.op_type, [node])
        )
    return result


def shape_of(value):
    return [size.dim_value for size in value.type.tensor_type.shape.dim]


def run_padded(run, inputs, sample, input_shapes):
    """Runs a model whose `inputs` are padded and have counts."""
    feed = {}
    for value in inputs:
        name, counted, axis = value.name.partition("_count")
        if counted:
            bounded = [str(size).startswith("<=") for size in input_shapes[name]]
            feed[value.name] = np.array([sample[name].shape[int(axis) if axis else bounded.index(True)]])
        else:
            # What lies beyond the length must not matter.
            widths = [
                (0, full - size) for full, size in zip(shape_of(value), sample[name].shape, strict=True)
            ]
            filler = np.nan if sample[name].dtype.kind == "f" else 12345
            feed[name] = np.pad(sample[name], widths, constant_values=filler) if widths else sample[name]
    return run(feed)


def assert_padded(wanted, found, least_decibels=FLOAT_DECIBELS):
    """`found` has each output, then zeros, and its length in a count."""
    cut = {}
    for name, array in wanted.items():
        lengths = [int(value[0]) for key, value in found.items() if key.startswith(f"{name}_count")]
        assert all(length in array.shape for length in lengths), name
        assert lengths or found[name].shape == array.shape, name
        cut[name] = found[name][tuple(slice(size) for size in array.shape)]
        assert np.count_nonzero(found[name]) == np.count_nonzero(cut[name]), name
    assert_close(wanted, cut, least_decibels)


def check_vendor_export(model, march="nash-m", samples=None, **options):
    """The export rounds as the compilation does, or else is the same function as the model. Gives it."""
    samples = samples or samples_for(model, 2)
    compilation = intaglio.compile(model, samples, march=march, **options)
    compilation.export("out", "openexplorer")
    exported = load_checked("out/model.onnx")
    for sample in samples:
        found = run_padded(
            lambda feed: run_onnxruntime(without_vendor_pairs(exported), feed),
            exported.graph.input,
            sample,
            options.get("input_shapes"),
        )
        if PAIRS & set(op_types(exported)):
            # Sums in another order round a few values the other way.
            assert_padded(compilation.run(sample), found, least_decibels=38)
        else:
            assert_padded(run_onnxruntime(model, sample), found)
    return exported


def run_chain(folder, inputs):
    """The BPU's parts run in ONNX Runtime, and the CPU's in Intaglio."""
    chain = json.loads(Path(folder, "model_parts.json").read_text())
    tensors = dict(inputs)
    for part in chain["parts"]:
        feed = {name: tensors[name] for name in part["inputs"]}
        if part["device"] == "bpu":
            tensors |= run_onnxruntime(without_vendor_pairs(load_checked(Path(folder, part["onnx"]))), feed)
        else:
            tensors |= intaglio.load(Path(folder, part["itg"])).run(feed)
    return {name: tensors[name] for name in chain["outputs"]}
