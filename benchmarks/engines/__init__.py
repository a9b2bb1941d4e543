"""The engines, by the names that `--engines` takes."""

from functools import partial

from benchmarks.engines import intaglio_engine, onnxruntime_engine, openvino_engine
from benchmarks.engines.engine import Engine

ENGINES = {
    "ort-float": Engine("ORT float", (onnxruntime_engine.load_float,)),
    "openvino-float": Engine("OpenVINO float", (openvino_engine.load_float,)),
    "ort-int8": Engine(
        "ORT int8",
        tuple(partial(onnxruntime_engine.load_int8, scope=scope) for scope in onnxruntime_engine.SCOPES),
    ),
    "openvino-int8": Engine(
        "OpenVINO int8",
        tuple(
            partial(openvino_engine.load_int8, preset=preset, float_type=float_type)
            for preset in openvino_engine.PRESETS
            for float_type in openvino_engine.float_types()
        ),
    ),
    **{
        f"intaglio-{precision}": Engine(
            f"Intaglio {precision}", (partial(intaglio_engine.load, precision=precision),), is_peer=False
        )
        for precision in ("float", "int8", "int16", "auto")
    },
}
