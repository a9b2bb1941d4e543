"""What many tests ask of a compiled model."""

import functools
import tempfile
from contextlib import contextmanager
from pathlib import Path

import intaglio
import numpy as np
import onnxruntime
import pytest
from models import Builder, samples_for

FLOAT_DECIBELS = 80
# Rounding noise to 8 bits leaves about 38 dB, and an operator between two layers meets four roundings.
INT8_DECIBELS = 28
# int16 gives two of its eight further bits to headroom, and its weights must leave room for their sums.
INT16_DECIBELS = 60


def decibels(wanted, found):
    """The ratio of signal to error."""
    wanted, found = np.asarray(wanted, np.float64), np.asarray(found, np.float64)
    error = np.sum((wanted - found) ** 2)
    with np.errstate(divide="ignore"):
        return np.inf if error == 0 else 10 * np.log10(np.sum(wanted**2) / error)


def run_onnxruntime(model, inputs):
    """With no optimizations, so that each node runs as it is written."""
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    options.log_severity_level = 3
    session = onnxruntime.InferenceSession(model.SerializeToString(), options, ["CPUExecutionProvider"])
    return dict(zip([value.name for value in model.graph.output], session.run(None, inputs), strict=True))


@contextmanager
def forced_isa(name):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("INTAGLIO_ISA", name)
        yield


@functools.cache
def instruction_sets():
    """Those that this CPU has."""

    def is_available(name):
        with forced_isa(name):
            try:
                return intaglio.isa() == name
            except intaglio.Error:
                return False

    return (
        "scalar",
        *filter(
            is_available, ["avx2", "zen2", "avxvnni", "avx512", "avx512vnni", "neon", "neondot", "neoni8mm"]
        ),
    )


def file_bytes(compilation):
    with tempfile.TemporaryDirectory() as folder:
        compilation.save(Path(folder, "model.itg"))
        return Path(folder, "model.itg").read_bytes()


def step_ops(compilation):
    return [step["op"] for step in compilation.info()["steps"]]


def _layouts(outputs):
    return {name: (array.dtype, array.shape) for name, array in outputs.items()}


def assert_close(wanted, found, least_decibels=FLOAT_DECIBELS):
    """Each output has the wanted type and shape. Floats are close, and anything else is equal."""
    assert _layouts(found) == _layouts(wanted)
    for name, array in wanted.items():
        if array.dtype.kind == "f":
            assert decibels(array, found[name]) >= least_decibels, f"output {name}"
        else:
            np.testing.assert_array_equal(found[name], array, f"output {name}")


def assert_close_together(wanted_runs, found_runs, least_decibels):
    """As `assert_close`, over runs together, since a short one has too few values to judge by."""
    assert [_layouts(run) for run in found_runs] == [_layouts(run) for run in wanted_runs]

    def joined(runs):
        return {name: np.concatenate([run[name].ravel() for run in runs]) for name in runs[0]}

    assert_close(joined(wanted_runs), joined(found_runs), least_decibels)


def assert_same_bytes(wanted, found, context=""):
    assert _layouts(found) == _layouts(wanted), context
    differing = [name for name, array in wanted.items() if array.tobytes() != found[name].tobytes()]
    assert not differing, context


def run_everywhere(compilation, inputs, thread_counts=(1, 3)):
    """Gives the outputs, once every instruction set and thread count has matched the reference's bytes."""
    reference = compilation.run_reference(inputs)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "model.itg")
        compilation.save(path)
        for isa in instruction_sets():
            for threads in thread_counts:
                with forced_isa(isa):
                    outputs = intaglio.load(path, threads).run(inputs)
                assert_same_bytes(reference, outputs, f"{isa} with {threads} threads")
    return outputs


def check_float(model, inputs=None):
    """Compiled in float, the model matches ONNX Runtime."""
    inputs = samples_for(model, 1)[0] if inputs is None else inputs
    found = run_everywhere(intaglio.compile(model, precision="float"), inputs)
    assert_close(run_onnxruntime(model, inputs), found)


def check_quantized(model, precision="int8", least_decibels=INT8_DECIBELS):
    """Judges on a calibration sample, so that the error is all rounding and no clipping."""
    samples = samples_for(model, 4)
    compilation = intaglio.compile(model, samples, precision=precision, threads=1)
    assert precision in compilation.info()["multiply_adds"]
    assert_close(run_onnxruntime(model, samples[0]), run_everywhere(compilation, samples[0]), least_decibels)
    return compilation


def check_layer(layer, shape, opset=17, int8_decibels=INT8_DECIBELS, int16_decibels=INT16_DECIBELS):
    """Checks `layer(b, x)`, which gives a value or a list of them: alone, and between two weighted layers."""

    def mix(b, x):
        sizes = b.shape(x)
        if len(sizes) in (3, 4, 5):
            return b.conv(x, sizes[1])
        return b.linear(x, sizes[-1]) if sizes else b.linear(b.op("Reshape", x, [1, 1]), 1)

    def build(around):
        b = Builder(opset)
        results = layer(b, around(b, b.input("x", shape)))
        results = results if isinstance(results, list) else [results]
        return b.model(**{f"y{index}": around(b, value) for index, value in enumerate(results)})

    check_float(build(lambda _, x: x))
    check_float(build(mix))
    check_quantized(build(mix), "int8", int8_decibels)
    check_quantized(build(mix), "int16", int16_decibels)


def check_op(op_type, shape, *constants, opset=17, int8_decibels=INT8_DECIBELS, **attributes):
    """As `check_layer`, for one node whose first input has this shape."""
    check_layer(lambda b, x: b.op(op_type, x, *constants, **attributes), shape, opset, int8_decibels)


@contextmanager
def raises_naming(*words):
    """The block raises an `intaglio.Error` whose message holds each of these."""
    with pytest.raises(intaglio.Error) as caught:
        yield
    assert [word for word in words if word not in str(caught.value)] == [], str(caught.value)


def by_name(entries):
    """For the lists of a report."""
    return {entry["name"]: entry for entry in entries}


def layer_precisions(compilation):
    return {layer["name"]: layer["precision"] for layer in compilation.report()["layers"]}


def fresh_decibels(model, compilation, samples, output="y"):
    """Against ONNX Runtime, over samples that the compiler has not seen."""
    wanted = [run_onnxruntime(model, sample)[output] for sample in samples]
    return decibels(wanted, [compilation.run(sample)[output] for sample in samples])
