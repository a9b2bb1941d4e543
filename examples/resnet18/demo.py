"""Compiles a trained ResNet-18 in float and with default settings, and compares the two.

python demo.py OUT_DIR
"""

import argparse
import time
from pathlib import Path

import intaglio
import numpy as np
import onnx
import photographs
import resnet18_onnx
from numpy.typing import NDArray
from PIL import Image, ImageOps

PRECISIONS = ("float", "auto")
HEIGHT, WIDTH = resnet18_onnx.INPUT_SHAPE[2:]
GUESSES = 3
TIMED_RUNS = 20

Inputs = dict[str, NDArray[np.float32]]


def compile_model(source: Path, calibration: Path, precision: str) -> Path:
    compilation = intaglio.compile(
        source, calibration, precision=precision, mean=resnet18_onnx.MEAN, std=resnet18_onnx.STD, color="rgb"
    )
    path = source.with_name(f"{source.stem}-{precision}.itg")
    compilation.save(path)
    return path


def model_inputs(image: Image.Image) -> Inputs:
    pixels = np.asarray(ImageOps.fit(image, (WIDTH, HEIGHT)))
    values = (pixels - np.array(resnet18_onnx.MEAN)) / np.array(resnet18_onnx.STD)
    return {resnet18_onnx.INPUT_NAME: np.ascontiguousarray(values.transpose(2, 0, 1)[None], np.float32)}


def best_guesses(model: intaglio.Model, inputs: Inputs, class_names: list[str]) -> list[str]:
    logits = model.run(inputs)[resnet18_onnx.OUTPUT_NAME][0]
    odds = np.exp(logits - logits.max())
    return [f"{odds[index] / odds.sum():5.1%} {class_names[index]}" for index in np.argsort(-odds)[:GUESSES]]


def best_milliseconds(model: intaglio.Model, inputs: Inputs) -> float:
    seconds = []
    for _ in range(TIMED_RUNS):
        start = time.perf_counter()
        model.run(inputs)
        seconds.append(time.perf_counter() - start)
    return 1000 * min(seconds)


def print_row(label: str, float_cell: str, int8_cell: str) -> None:
    print(f"{label:<12}{float_cell:<32}{int8_cell}")


def print_comparison(files: list[Path], class_names: list[str]) -> None:
    models = [intaglio.load(path, threads=1) for path in files]
    samples = {name: model_inputs(photographs.photograph(name)) for name in photographs.SHOWN}
    print_row("", "float", "int8, and int16 where needed")
    for name, inputs in samples.items():
        columns = [best_guesses(model, inputs, class_names) for model in models]
        for rank, cells in enumerate(zip(*columns, strict=True)):
            print_row(name if rank == 0 else "", *cells)
        print()

    float_mb, int8_mb = (path.stat().st_size / 1e6 for path in files)
    print_row("file size", f"{float_mb:.1f} MB", f"{int8_mb:.1f} MB ({float_mb / int8_mb:.1f}x smaller)")
    float_ms, int8_ms = (best_milliseconds(model, samples[photographs.SHOWN[0]]) for model in models)
    print_row("time", f"{float_ms:.1f} ms", f"{int8_ms:.1f} ms ({float_ms / int8_ms:.1f}x the speed)")
    print(f"\nEach time is the best of {TIMED_RUNS} runs on one thread, with the {intaglio.isa()} kernels.")


def run_demo(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    print(f"Getting {resnet18_onnx.WEIGHTS_REPOSITORY} from Hugging Face", flush=True)
    source = folder / "resnet18.onnx"
    onnx.save(resnet18_onnx.build(), source)
    class_names = resnet18_onnx.class_names()

    calibration = folder / "calibration"
    count = photographs.write_calibration_folder(calibration, (WIDTH, HEIGHT))
    print(
        f"Compiling it, calibrated on {count} views of {len(photographs.CALIBRATION)} photographs", flush=True
    )
    files = [compile_model(source, calibration, precision) for precision in PRECISIONS]

    print("Running it on photographs that it was not calibrated on\n")
    print_comparison(files, class_names)
    print(f"The files are in {folder}")


def main() -> None:
    parser = argparse.ArgumentParser(description="Quantize ResNet-18, and compare it with float.")
    parser.add_argument("folder", type=Path, metavar="OUT_DIR", help="receives the models and photographs")
    try:
        run_demo(parser.parse_args().folder)
    except (resnet18_onnx.DownloadError, intaglio.Error, OSError) as error:
        raise SystemExit(f"error: {error}") from error


if __name__ == "__main__":
    main()
