"""The engines, by the names that `--engines` takes."""

from functools import partial

from benchmarks.engines import (
    intaglio_engine,
    nncf_onnx_engine,
    onnxruntime_engine,
    openvino_engine,
    xnnpack_engine,
)
from benchmarks.engines.engine import Engine


def _intaglio(title: str, **options: str) -> Engine:
    load = partial(intaglio_engine.load, **options)
    return Engine(f"Intaglio {title}", lambda _: {title: load}, is_peer=False)


ENGINES = {
    "ort-float": Engine("ORT float", lambda _: {"f32": onnxruntime_engine.load_float}, ("onnxruntime",)),
    "openvino-float": Engine("OpenVINO float", lambda _: {"f32": openvino_engine.load_float}, ("openvino",)),
    "ort-int8": Engine("ORT int8", onnxruntime_engine.int8_setups, ("onnxruntime",)),
    "openvino-int8": Engine("OpenVINO int8", openvino_engine.int8_setups, ("nncf", "openvino")),
    "nncf-onnx": Engine("NNCF ONNX", nncf_onnx_engine.setups, ("nncf", "onnxruntime"), tables=("accuracy",)),
    "xnnpack-int8": Engine("XNNPACK int8", lambda _: {"int8": xnnpack_engine.load}, tables=("latency",)),
    **{
        f"intaglio-{precision}": _intaglio(precision, precision=precision)
        for precision in ("float", "int8", "int16", "auto")
    },
    "intaglio-per-tensor": _intaglio("per-tensor", activation_scales="per-tensor"),
}
