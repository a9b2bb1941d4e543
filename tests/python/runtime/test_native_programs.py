"""The programs that CMake builds, which need no Python."""

import os
from pathlib import Path

import intaglio
import onnx
import pytest
from checks import file_bytes
from command import succeed
from models import samples_for, save_samples, small_model

BUILD = Path(os.environ.get("INTAGLIO_BUILD_DIR", "")).resolve()
pytestmark = pytest.mark.skipif(
    not os.environ.get("INTAGLIO_BUILD_DIR"), reason="INTAGLIO_BUILD_DIR is unset"
)


@pytest.fixture
def compilation():
    onnx.save(small_model(), "model.onnx")
    save_samples("calib", samples_for(small_model(), 4))
    return intaglio.compile("model.onnx", "calib")


def assert_a_line_for_each_output(result):
    lines = result.stdout.splitlines()
    assert [sum(line.startswith(name) for line in lines) for name in ("boxes", "scores")] == [1, 1], lines


def test_the_standalone_command_writes_the_same_file(compilation):
    succeed("compile", "model.onnx", "--calib", "calib", program=[BUILD / "intaglio"])
    assert Path("model.itg").read_bytes() == file_bytes(compilation)


def test_the_c_example_runs_a_model(compilation):
    compilation.save("model.itg")
    assert_a_line_for_each_output(succeed("model.itg", program=[BUILD / "examples/example_c"]))


def test_the_cpp_example_compiles_and_runs_a_model(compilation):
    result = succeed("model.onnx", "calib", "model.itg", program=[BUILD / "examples/example_cpp"])
    assert_a_line_for_each_output(result)
    assert Path("model.itg").read_bytes() == file_bytes(compilation)
