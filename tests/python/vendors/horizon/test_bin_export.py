"""The guards around the vendor's compiler, with a stand-in for it. tests/vendor runs the real one."""

import json
import os
import signal
import sys
from pathlib import Path

import intaglio
import onnx
import pytest
from command import execute, refuse, succeed
from models import Builder, samples_for, save_samples

COMPILE = ["compile", "model.onnx", "--calib", "samples", "--march", "bayes-e", "--export", "bin=net.bin"]
NO_TOOL = os.environ | {"PATH": "/nowhere"}

STAND_IN = """
import json, os, pathlib, sys, time
behaviour = json.loads(pathlib.Path(__file__).with_name("behaviour.json").read_text())
assert "PYTHONPATH" not in os.environ
if "signal" in behaviour:
    pathlib.Path(behaviour["marker"]).write_text(f"{os.getpid()} {os.getcwd()}")
    os.kill(os.getppid(), behaviour["signal"])
    time.sleep(100)
if "error" in behaviour:
    sys.exit("\\x1b[91mERROR\\x1b[0m " + behaviour["error"])
os.mkdir("model_output")
thresholds = {"the layer": {"thresholds": [[behaviour.get("threshold", 4)]]}}
files = {".bin": "built", "_quantized_model.onnx": "", "_quant_info.json": json.dumps(thresholds)}
for suffix, content in files.items():
    pathlib.Path("model_output/net" + suffix).write_text(content)
print("Node       ON   Subgraph  Type")
print("the layer ", behaviour.get("device", "BPU  id(0)"), " Conv")
print("FPS=500, latency = 2000.0 us")
"""
# The model doubles its input.
SIMULATION = """
import json, pathlib
class HB_ONNXRuntime:
    input_names, output_names = ["x"], ["y"]
    def __init__(self, model_file):
        self.gain = json.loads(pathlib.Path(__file__).with_name("behaviour.json").read_text()).get("gain", 2)
    def run(self, names, inputs):
        return [self.gain * inputs["x"]]
"""


@pytest.fixture(autouse=True)
def _a_model_and_samples():
    b = Builder()
    model = b.model(y=b.op("Conv", b.input("x", [1, 1, 8, 8]), [[[[2.0]]]], name="the layer"))
    onnx.save(model, "model.onnx")
    save_samples("samples", samples_for(model, 10))


def build_with_stand_in(**behaviour):
    folder = Path("the vendor's bin").resolve()
    folder.mkdir()
    python = f'#!/bin/sh\nPYTHONPATH="{folder}" exec \'{sys.executable}\' "$@"\n'
    for name, content in {"hb_mapper": f"#!{sys.executable}{STAND_IN}", "python3": python}.items():
        (folder / name).write_text(content)
        (folder / name).chmod(0o755)
    (folder / "horizon_tc_ui.py").write_text(SIMULATION)
    (folder / "behaviour.json").write_text(json.dumps(behaviour))
    plan = ["--precision", "int8", "--set-range", "x=-4:4"]
    return execute(*COMPILE, *plan, env=os.environ | {"PATH": str(folder), "PYTHONPATH": "/nowhere"})


def test_a_good_build_is_written_with_its_figures():
    result = build_with_stand_in()
    assert "kept 1 threshold and changed none. It estimates 2 ms on the BPU, in 1 part" in result.stdout, (
        result.stderr
    )
    assert Path("net.bin").read_text() == "built"
    assert "against the plan" not in result.stderr


def test_a_node_that_the_vendor_moves_to_the_cpu_is_named():
    result = build_with_stand_in(device="CPU  --")
    assert result.returncode == 0
    assert "runs 'the layer' on the CPU, against the plan" in result.stderr


@pytest.mark.parametrize(
    ("behaviour", "words"),
    [
        (
            {"error": "no such operator"},
            "hb_mapper failed: no such operator. Its log is 'net_vendor/net.log'",
        ),
        ({"threshold": 1}, "changed the thresholds of 'the layer'"),
        ({"gain": 1}, "in the vendor's simulation, 'y' has 6 dB"),
    ],
)
def test_a_bad_build_fails_and_leaves_the_earlier_file(behaviour, words):
    Path("net.bin").write_text("earlier")
    result = build_with_stand_in(**behaviour)
    assert (result.returncode, words in result.stderr) == (1, True), result.stderr
    assert Path("net.bin").read_text() == "earlier"
    assert Path("net_vendor/net.log").exists()


def test_a_signal_ends_the_vendors_program_and_deletes_its_folder():
    result = build_with_stand_in(signal=signal.SIGTERM, marker=str(Path("marker").resolve()))
    assert (result.returncode, "a signal stopped" in result.stderr) == (1, True)
    process, folder = Path("marker").read_text().split(" ", 1)
    assert not Path(folder).exists()
    with pytest.raises(ProcessLookupError):
        os.kill(int(process), 0)


def test_a_build_without_the_tool_leaves_no_earlier_bin_to_be_taken_for_its_own():
    Path("config.yaml").write_text(
        "model_parameters: {onnx_model: model.onnx, march: bayes-e, working_dir: .}\n"
        "calibration_parameters: {cal_data_dir: samples}\n"
    )
    Path("model.bin").write_text("earlier")
    assert "No .bin was written" in succeed("hb_mapper", "makertbin", "-c", "config.yaml", env=NO_TOOL).stdout
    assert [path.name for path in Path().glob("model.bin*")] == ["model.bin.1"]


def test_without_the_tool_the_error_says_how_to_install_it():
    refuse(*COMPILE, naming=["rdkx5-yolo-mapper", "--hb-mapper"], env=NO_TOOL)
    refuse(*COMPILE, "--hb-mapper", "missing", naming=["'missing' is not a program"])


def test_intaglios_own_link_is_never_taken_for_the_tool():
    succeed("link-commands", "links")
    refuse(*COMPILE, naming=["not on the PATH"], env=os.environ | {"PATH": "links"})
    refuse(*COMPILE, "--hb-mapper", "links/hb_mapper", naming=["Intaglio's own link"])


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"march": "nash-m"}, "has an .hbm"),
        ({"precision": "float"}, "no float model"),
        ({"optimize_level": "O4"}, "O0, O1, O2, O3"),
        ({"export": {"qdq": "q.onnx"}, "hb_mapper": "tool"}, "is for a .bin"),
    ],
)
def test_what_gives_no_bin_is_refused(options, words):
    with pytest.raises(intaglio.Error, match=words):
        intaglio.compile(
            "model.onnx", "samples", **{"march": "bayes-e", "export": {"bin": "net.bin"}} | options
        )
