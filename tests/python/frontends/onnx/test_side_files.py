"""Weights kept outside the ONNX file."""

from pathlib import Path

import intaglio
import numpy as np
import onnx
import pytest
from checks import raises_naming
from models import Builder, noise
from onnx.external_data_helper import set_external_data

WEIGHTS = noise(4, 4)


def save_model(location="weights.bin", offset=0):
    """Writes folder/model.onnx and folder/weights.bin, which the model looks for at `location`."""
    b = Builder()
    model = b.model(y=b.op("MatMul", b.input("x", [4, 4]), WEIGHTS))
    set_external_data(model.graph.initializer[0], location, offset, WEIGHTS.nbytes)
    model.graph.initializer[0].ClearField("raw_data")
    Path("folder").mkdir()
    Path("folder/model.onnx").write_bytes(model.SerializeToString())
    with Path("folder/weights.bin").open("wb") as file:
        file.seek(offset)  # leaves a hole, which takes no room
        file.write(WEIGHTS.tobytes())


def compiled_weights(model="folder/model.onnx"):
    return intaglio.compile(model, precision="float").run({"x": np.eye(4, dtype="f")})["y"]


@pytest.mark.parametrize("offset", [0, 3, 2**31 + 4096, 2**32 + 4096])
def test_are_found_beside_the_model(offset):
    save_model(offset=offset)
    Path("weights.bin").write_bytes(bytes(WEIGHTS.nbytes))
    np.testing.assert_array_equal(compiled_weights(), WEIGHTS)


def test_a_missing_file_is_named():
    save_model("absent.bin")
    with raises_naming("absent.bin"):
        compiled_weights()


def test_a_short_file_is_named():
    save_model()
    Path("folder/weights.bin").write_bytes(WEIGHTS.tobytes()[:-1])
    with raises_naming("weights.bin", "63 bytes"):
        compiled_weights()


@pytest.mark.parametrize("location", ["../outside.bin", "a/../../outside.bin", "{absolute}/outside.bin"])
def test_a_path_outside_the_models_folder_is_refused(location):
    Path("outside.bin").write_bytes(WEIGHTS.tobytes())
    save_model(location.format(absolute=Path.cwd()))
    with raises_naming("outside.bin", "outside the model's folder"):
        compiled_weights()


def test_a_proto_without_its_data_asks_for_the_path():
    save_model()
    with raises_naming("weights.bin", "path"):
        compiled_weights(onnx.load("folder/model.onnx", load_external_data=False))


def test_no_output_replaces_the_indices_of_a_sparse_tensor():
    b = Builder()
    model = b.model(y=b.op("MatMul", b.input("x", [4, 4]), WEIGHTS))
    values = onnx.numpy_helper.from_array(WEIGHTS.ravel(), model.graph.initializer.pop().name)
    indices = onnx.numpy_helper.from_array(np.arange(16))
    Path("indices.itg").write_bytes(indices.raw_data)
    set_external_data(indices, "indices.itg")
    indices.ClearField("raw_data")
    model.graph.sparse_initializer.append(onnx.helper.make_sparse_tensor(values, indices, [4, 4]))
    Path("model.onnx").write_bytes(model.SerializeToString())
    with raises_naming("indices.itg", "weights"):
        intaglio.compile("model.onnx", precision="float", output="indices.itg")
    np.testing.assert_array_equal(compiled_weights("model.onnx"), WEIGHTS)
