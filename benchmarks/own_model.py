"""Times a model of your own beside the peers. `scripts/time-beside-peers` installs them and runs this."""

import argparse
import tempfile
from pathlib import Path

import onnx

from benchmarks.engines.engine import Settings
from benchmarks.engines.registry import ENGINES
from benchmarks.heading import heading
from benchmarks.latency import latency_table
from benchmarks.preprocessing import ImageInput
from benchmarks.workload import Workload

TIMED = ["ort-float", "ort-int8", "openvino-float", "openvino-int8", "xnnpack-int8", "intaglio-auto"]


def _numbers(text: str) -> list[float]:
    return [float(word) for word in text.split(",")]


def _parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="scripts/time-beside-peers", description=__doc__.partition(".")[0])
    parser.add_argument("model", type=Path, help="an ONNX file with one input, an image of a fixed size")
    parser.add_argument("photographs", type=Path, help="a folder of JPEG or PNG files to calibrate on")
    parser.add_argument("--mean", type=_numbers, default=[0], help="in pixel values (default: 0)")
    parser.add_argument("--std", type=_numbers, required=True, help="the input is (pixel - mean) / std")
    parser.add_argument("--color", choices=["rgb", "bgr"], default="rgb")
    parser.add_argument("--threads", type=int, default=1, help="for every engine (default: 1)")
    return parser.parse_args()


def image_input(model: Path, mean: list[float], std: list[float], color: str) -> ImageInput:
    """A batch that the model leaves open is 1."""
    graph = onnx.load(model, load_external_data=False).graph
    weights = {tensor.name for tensor in graph.initializer}
    inputs = [value for value in graph.input if value.name not in weights]
    shape = [size.dim_value for size in inputs[0].type.tensor_type.shape.dim] if len(inputs) == 1 else []
    if len(shape) != 4 or shape[0] > 1 or min(shape[1:]) < 1 or 3 not in (shape[1], shape[3]):
        raise SystemExit(
            f"error: {model} must have one input, of 1x3xHxW or 1xHxWx3. Export it with a fixed size."
        )
    return ImageInput(
        inputs[0].name,
        [1, *shape[1:]],
        "NCHW" if shape[1] == 3 else "NHWC",
        "bgr" if color == "bgr" else "rgb",
        "stretch",
        mean,
        std,
    )


def main() -> int:
    arguments = _parse_arguments()
    if not arguments.model.is_file() or not arguments.photographs.is_dir():
        raise SystemExit("error: give an ONNX file that exists, and then a folder of photographs")
    image = image_input(arguments.model, arguments.mean, arguments.std, arguments.color)
    with tempfile.TemporaryDirectory() as name:
        for split in ("calibration", "val"):
            Path(name, split).symlink_to(arguments.photographs.resolve())
        workload = Workload(arguments.model.stem, arguments.model.resolve(), image, Path(name))
        print(heading(arguments.threads), end="\n\n", flush=True)
        settings = Settings(arguments.threads, Path(name, "cache"))
        table = latency_table([workload], [ENGINES[engine] for engine in TIMED], settings)
    print(table.markdown())
    return int(table.intaglio_failed)


if __name__ == "__main__":
    raise SystemExit(main())
