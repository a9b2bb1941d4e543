"""What the training example wins back on a detector.

python -m benchmarks.training_accuracy --suite DIR
"""

import argparse
import time
from pathlib import Path

import intaglio.torch
import numpy as np
import onnx
import onnx2torch
import torch
from PIL import Image
from torch import nn

from benchmarks.metrics.coco import mean_average_precision
from benchmarks.suite import load_workloads
from benchmarks.workload import Runner, Tensors, Workload
from examples.training.finetune import STEPS, Camera, finetune


def _in_torch(model: nn.Module, names: list[str]) -> Runner:
    def run(inputs: Tensors) -> Tensors:
        with torch.no_grad():
            result = model(*map(torch.from_numpy, inputs.values()))
        return {
            name: part.numpy()
            for name, part in zip(names, [result] if len(names) == 1 else result, strict=True)
        }

    return run


def measure(workload: Workload, steps: int) -> None:
    source, image = onnx.load(workload.model), workload.image
    model, names = onnx2torch.convert(source).eval(), [output.name for output in source.graph.output]
    photos = [Image.open(path).convert("RGB") for path in workload.photographs("calibration")]
    camera = Camera(image.shape[2:], image.color, np.ravel(image.mean).tolist(), np.ravel(image.std).tolist())
    torch.manual_seed(0)
    start = time.perf_counter()
    calibrated, trained = finetune(model, photos, camera, steps)
    print(f"Calibrated and trained in {time.perf_counter() - start:.0f} s")

    example = torch.from_numpy(next(workload.samples("val"))[image.name])
    files = [
        intaglio.torch.compile(stage, example, input_names=[image.name], output_names=names)
        for stage in (calibrated, trained)
    ]
    for title, runner in [
        ("Float", _in_torch(model, names)),
        ("Calibrated, deployed", files[0].run),
        ("Trained, fake-quantized", _in_torch(trained, names)),
        ("Trained, deployed", files[1].run),
    ]:
        print(f"{title}: {mean_average_precision(workload, runner):.2f} mAP", flush=True)
    rows = [row for row in files[1].report()["comparison"] if row["differing_codes"] is not None]
    share, gap = (max(row[key] for row in rows) for key in ("differing_codes", "largest_difference"))
    print(f"In the worst of {len(rows)} layers, {share:.4%} of the codes differ, by at most {gap:.0f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--suite", type=Path, required=True, metavar="DIR", help="the folder of models.yaml")
    parser.add_argument("--model", default="yolox_nano")
    parser.add_argument("--steps", type=int, default=STEPS)
    arguments = parser.parse_args()
    [workload] = load_workloads(arguments.suite, [arguments.model], Path("build/benchmarks"))
    measure(workload, arguments.steps)


if __name__ == "__main__":
    main()
