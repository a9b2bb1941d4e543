"""What a detector loses when a config builds it with nv12 input."""

import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import yaml
from intaglio.openexplorer import compile_config
from numpy.typing import NDArray

from benchmarks.engines import onnxruntime_engine
from benchmarks.engines.engine import Settings
from benchmarks.metrics.coco import mean_average_precision
from benchmarks.preprocessing import ImageInput
from benchmarks.table import Table
from benchmarks.workload import Runner, Tensors, Workload

Array = NDArray[Any]
# One of each generation, with whether its calibration files are raw.
MARCHES = {"bayes-e": True, "nash-m": False}
TO_YUV = np.array([[0.299, 0.587, 0.114], [-0.168736, -0.331264, 0.5], [0.5, -0.418688, -0.081312]])
CENTRE = np.array([0, 128, 128])
CAPTION = "mAP of the float model and of builds from configs, with float input and with those pixels as nv12."


def cameras_table(workloads: list[Workload], settings: Settings) -> Table:
    table = Table(
        CAPTION, ["Model", *(f"{name}{end}" for name in ["ORT float", *MARCHES] for end in ("", ", nv12"))]
    )
    for workload in workloads:
        if not workload.decoder or workload.size_input or workload.image.layout != "NCHW":
            continue
        in_float = onnxruntime_engine.load_float(workload, settings)
        runners = [in_float, _through_nv12(in_float, workload.image)]
        for march in MARCHES:
            runners += [_build(workload, march, takes_nv12, settings) for takes_nv12 in (False, True)]
        table.add_row([workload.name, *(f"{mean_average_precision(workload, run):.2f}" for run in runners)])
    return table


def _pixels(tensor: Array, image: ImageInput) -> Array:
    """HWC, in the model's order of colours."""
    return np.rint(tensor[0].transpose(1, 2, 0) * image.std + image.mean)


def nv12_planes(tensor: Array, image: ImageInput) -> tuple[Array, Array]:
    yuv = _pixels(tensor, image)[..., :: -1 if image.color == "bgr" else 1] @ TO_YUV.T + CENTRE
    height, width, _ = yuv.shape
    chroma = yuv[..., 1:].reshape(height // 2, 2, width // 2, 2, 2).mean(axis=(1, 3))
    luma, chroma = (np.rint(plane).clip(0, 255).astype(np.uint8)[None] for plane in (yuv[..., :1], chroma))
    return luma, chroma


def _through_nv12(run: Runner, image: ImageInput) -> Runner:
    def converted(inputs: Tensors) -> Tensors:
        luma, chroma = nv12_planes(inputs[image.name], image)
        yuv = np.concatenate([luma, chroma.repeat(2, 1).repeat(2, 2)], -1)
        pixels = ((yuv - CENTRE) @ np.linalg.inv(TO_YUV).T).clip(0, 255)[
            ..., :: -1 if image.color == "bgr" else 1
        ]
        return run({image.name: ((pixels - image.mean) / image.std).transpose(0, 3, 1, 2).astype(np.float32)})

    return converted


def _build(workload: Workload, march: str, takes_nv12: bool, settings: Settings) -> Runner:
    image, is_raw = workload.image, MARCHES[march]
    as_camera = {
        "input_type_rt": "nv12",
        "input_type_train": image.color,
        "norm_type": "data_mean_and_scale",
        "mean_value": " ".join(map(str, np.ravel(image.mean))),
        "scale_value": " ".join(map(str, 1 / np.ravel(image.std))),
    }
    config = {
        "model_parameters": {"onnx_model": str(workload.model.resolve()), "march": march},
        "input_parameters": as_camera if takes_nv12 else {"input_type_rt": "featuremap"},
        "calibration_parameters": {"cal_data_dir": "."},
    }
    with tempfile.TemporaryDirectory() as folder:
        for index, sample in enumerate(workload.samples("calibration")):
            tensor = sample[image.name]
            if is_raw:
                values = _pixels(tensor, image).transpose(2, 0, 1) if takes_nv12 else tensor
                values.astype(np.float32).tofile(Path(folder, f"{index:03}.f32"))
            else:
                np.save(Path(folder, f"{index:03}.npy"), tensor)
        Path(folder, "config.yaml").write_text(yaml.safe_dump(config))
        compilation = compile_config(Path(folder, "config.yaml"), threads=settings.threads)

    def from_camera(inputs: Tensors) -> Tensors:
        luma, chroma = nv12_planes(inputs[image.name], image)
        if is_raw:
            return compilation.run(
                {image.name: np.concatenate([luma, chroma.reshape(1, -1, *luma.shape[2:])], 1)}
            )
        return compilation.run({f"{image.name}_y": luma, f"{image.name}_uv": chroma})

    return from_camera if takes_nv12 else compilation.run
