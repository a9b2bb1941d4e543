"""Building ONNX models, and samples for them.

b = Builder(opset=13)
x = b.input("x", [1, 3, 8, 8])
y = b.op("Conv", x, b.weights(4, 3, 3, 3), pads=[1] * 4)
model = b.model(y=b.op("Relu", y))
"""

from pathlib import Path

import numpy as np
import onnx
from onnx import helper, numpy_helper


class Builder:
    """A value is its name. Weights are random, and the same on every run."""

    def __init__(self, opset=17):
        self.opset = opset
        self.random = np.random.default_rng(0)
        self._graph = onnx.GraphProto(name="model")

    def input(self, name, shape, dtype=np.float32):
        """A size that is a string is dynamic."""
        element_type = helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
        self._graph.input.append(helper.make_tensor_value_info(name, element_type, shape))
        return name

    def constant(self, value):
        """Python's floats become float32 and its integers int64. NumPy's values keep their type."""
        array = np.asarray(value)
        if array.dtype == np.float64 and not isinstance(value, np.ndarray | np.generic):
            array = array.astype(np.float32)
        name = f"constant_{len(self._graph.initializer)}"
        self._graph.initializer.append(numpy_helper.from_array(array, name))
        return name

    def op(self, op_type, *inputs, outputs=1, name=None, **attributes):
        """Gives the output, or a list of several. Inputs other than names become constants; "" is absent."""
        name = name or f"{op_type}_{len(self._graph.node)}"
        inputs = [value if isinstance(value, str) else self.constant(value) for value in inputs]
        results = [f"{name}_out{index}" for index in range(outputs)]
        self._graph.node.append(helper.make_node(op_type, inputs, results, name, **attributes))
        return results[0] if outputs == 1 else results

    def weights(self, *shape):
        """Scaled so that a layer with these weights keeps the size of its input."""
        return (self.random.standard_normal(shape) / np.sqrt(np.prod(shape[1:]))).astype(np.float32)

    def conv(self, x, channels, kernel=1, stride=1, group=1, name=None):
        """A Conv with biases, padded so that only the stride changes the size."""
        _, input_channels, *space = self.shape(x)
        rank = len(space)
        weights = self.weights(channels, input_channels // group, *[kernel] * rank)
        window = {"strides": [stride] * rank, "pads": [kernel // 2] * 2 * rank}
        return self.op("Conv", x, weights, 0.2 * self.weights(channels), group=group, name=name, **window)

    def linear(self, x, features):
        return self.op("MatMul", x, self.weights(features, self.shape(x)[-1]).T)

    def shape(self, value):
        """As ONNX infers it, with 0 for a size that it cannot."""
        graph = onnx.shape_inference.infer_shapes(self.model(), data_prop=True).graph
        (info,) = (info for info in [*graph.input, *graph.value_info] if info.name == value)
        return [size.dim_value for size in info.type.tensor_type.shape.dim]

    def model(self, **outputs):
        """The model so far, with these values as its outputs, renamed to their keywords."""
        domains = {node.domain: 1 for node in self._graph.node} | {"": self.opset}
        opsets = [helper.make_opsetid(domain, version) for domain, version in domains.items()]
        model = helper.make_model(self._graph, opset_imports=opsets, ir_version=10)
        names = {value: name for name, value in outputs.items()}
        for node in model.graph.node:
            node.input[:] = [names.get(value, value) for value in node.input]
            node.output[:] = [names.get(value, value) for value in node.output]
        model.graph.output.extend(helper.make_empty_tensor_value_info(name) for name in outputs)
        return model


def noise(*shape, seed=0):
    return np.random.default_rng(seed).standard_normal(shape).astype(np.float32)


def samples_for(model, count, seed=1):
    """Normal noise for each input of a model whose shapes are static."""
    random = np.random.default_rng(seed)

    def draw(tensor_type):
        shape = [size.dim_value for size in tensor_type.shape.dim]
        return random.standard_normal(shape).astype(helper.tensor_dtype_to_np_dtype(tensor_type.elem_type))

    return [{value.name: draw(value.type.tensor_type) for value in model.graph.input} for _ in range(count)]


def save_samples(folder, samples):
    """As 00.npy, 01.npy and so on, or as .npz files where there are several inputs."""
    Path(folder).mkdir(parents=True)
    for index, sample in enumerate(samples):
        if len(sample) == 1:
            np.save(Path(folder, f"{index:02}.npy"), *sample.values())
        else:
            np.savez(Path(folder, f"{index:02}.npz"), **sample)


def small_model(shape=(1, 3, 8, 8)):
    """For tests in which the network does not matter: "image" to "boxes" and "scores"."""
    b = Builder()
    features = b.op("Relu", b.conv(b.input("image", shape), 8, 3, name="stem"), name="stem_relu")
    scores = b.op("Sigmoid", b.conv(features, 2, name="score_head"), name="score_sigmoid")
    return b.model(boxes=b.conv(features, 4, name="box_head"), scores=scores)


def two_input_model(shape=(1, 3, 8, 8)):
    """From "left" and "right" to "y", which changes if they are swapped."""
    b = Builder()
    return b.model(y=b.op("Sub", b.conv(b.input("left", shape), 4), b.conv(b.input("right", shape), 4)))


def identity_model(shape, dtype=np.float32):
    """Its output "y" shows what reached its input "x"."""
    b = Builder()
    return b.model(y=b.op("Identity", b.input("x", shape, dtype)))


def model_with_a_fragile_layer():
    """ "fragile" takes the small difference of two large channels, which int8 loses. No other layer minds."""
    b = Builder()
    x = b.op("Relu", b.conv(b.input("x", [1, 8, 12, 12]), 32, 3, name="stem"), name="stem_relu")
    x = b.op("Relu", b.conv(x, 16, 3, name="body"), name="body_relu")
    common, detail = b.weights(4, 16, 1, 1), b.weights(4, 16, 1, 1)
    pairs = b.op("Conv", x, np.concatenate([60 * common, 60 * common + detail]), name="pairs")
    difference = np.float32(np.hstack([-np.eye(4), np.eye(4)]))[:, :, None, None]
    x = b.op("Relu", b.op("Conv", pairs, difference, name="fragile"), name="fragile_relu")
    return b.model(y=b.conv(x, 6, name="head"))
