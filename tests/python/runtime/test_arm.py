"""The runtime for AArch64, under qemu-user, gives the bytes that it gives here."""

import os
import subprocess
from pathlib import Path

import intaglio
import pytest
from models import Builder, samples_for
from networks import NETWORKS
from test_random_graphs import precision_for, random_model

PROGRAM = (
    Path(os.environ.get("INTAGLIO_BUILD_DIR", "")).resolve().parent / "arm-tests" / "tests" / "run_files"
)
KERNELS = {"cortex-a53": b"neon", "cortex-a76": b"neondot", "max": b"neoni8mm"}
pytestmark = pytest.mark.skipif(not PROGRAM.exists(), reason="the preset arm-tests has not been built")


def assert_same_on_arm(model, precision):
    compilation = intaglio.compile(model, samples_for(model, 4), precision=precision, output="model.itg")
    # Beyond the calibrated ranges, so that codes saturate too.
    inputs = {name: 2 * array for name, array in samples_for(model, 1, seed=99)[0].items()}
    files = [f"{index}.raw" for index in range(len(inputs))]
    for spec, file in zip(compilation.info()["inputs"], files, strict=True):
        inputs[spec["name"]].tofile(file)
    wanted = b"".join(array.tobytes() for array in compilation.run(inputs).values())
    for cpu, kernels in KERNELS.items():
        command = ["qemu-aarch64", "-L", "/usr/aarch64-linux-gnu", "-cpu", cpu, PROGRAM, "model.itg", *files]
        assert subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout == kernels + b"\n" + wanted


@pytest.mark.parametrize("precision", ["int8", "int16", "float"])
@pytest.mark.parametrize("network", NETWORKS, ids=lambda network: network.__name__)
def test_a_network(network, precision):
    assert_same_on_arm(network(), precision)


def test_int16_weights_that_two_signed_bytes_cannot_hold():
    """With sums this short, each output's largest weight has the code 32767."""
    b = Builder()
    assert_same_on_arm(b.model(y=b.conv(b.input("x", [1, 2, 6, 6]), 16)), "int16")


@pytest.mark.parametrize("seed", range(20))
def test_a_random_graph(seed):
    assert_same_on_arm(random_model(seed), precision_for(seed))
