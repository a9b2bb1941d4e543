"""Measures Intaglio beside ONNX Runtime and OpenVINO. Run `python -m benchmarks --help`."""

import os

# The peers report usage by default and read these switches on import, so they are set before any module.
os.environ["NNCF_CI"] = "1"
os.environ["OPENVINO_TELEMETRY_OPTOUT"] = "1"
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"

# NumPy's idle BLAS workers spin, which would take cores from the engine being timed.
os.environ["OPENBLAS_NUM_THREADS"] = "1"
