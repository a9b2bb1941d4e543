"""Says what a table was measured on."""

import platform
import re
from importlib.metadata import version
from pathlib import Path

import intaglio

PEER_PACKAGES = {
    "ONNX Runtime (ORT)": "onnxruntime",
    "OpenVINO": "openvino",
    "NNCF": "nncf",
    "LiteRT": "ai-edge-litert",
}


def heading(threads: int) -> str:
    peers = ", ".join(f"{title} {version(package)}" for title, package in PEER_PACKAGES.items())
    plural = "" if threads == 1 else "s"
    return f"{cpu_name()}, {threads} thread{plural}. Intaglio on {intaglio.isa()}; {peers}."


def cpu_name() -> str:
    path = Path("/proc/cpuinfo")
    fields = dict(re.findall(r"^(.+?)\s*: (.+)$", path.read_text(), re.MULTILINE)) if path.exists() else {}
    if not {"model name", "cpu family", "model"} <= fields.keys():
        return platform.processor() or platform.machine()
    # Virtual machines often give only the brand; family and model still identify the core.
    return f"{fields['model name']} (family {fields['cpu family']}, model {fields['model']})"
