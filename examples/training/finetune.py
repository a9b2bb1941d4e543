"""Wins back what calibration loses on a trained network, with unlabelled photographs and a CPU.

    python finetune.py yolox_nano.onnx photos/ --color bgr

The setting is a hard one: min-max ranges, and one symmetric scale for each tensor. Any torch.nn.Module would
do for the model. This takes an ONNX file only because trained ones are at hand in that form.
"""

import argparse
import copy
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import intaglio
import intaglio.torch
import onnx
import onnx2torch
import torch
from PIL import Image
from torch import Tensor, nn
from torchvision.transforms import v2

CALIBRATION_VIEWS = 100
STEPS = 800
# With so few photographs, the weights should move far less than the scales.
WEIGHT_RATE = 3e-5
SCALE_RATE = 2e-3


@dataclass
class Camera:
    """The model takes (pixel - mean) / std, for pixels from 0 to 255."""

    size: Sequence[int]
    color: str
    mean: Sequence[float]
    std: Sequence[float]

    def views(self, photos: Sequence[Image.Image], count: int) -> Iterator[Tensor]:
        view = v2.Compose(
            [v2.RandomResizedCrop(self.size, (0.3, 1)), v2.RandomHorizontalFlip(), v2.ToImage()]
        )
        for index in torch.randint(len(photos), (count,)):
            pixels = view(photos[index]).as_subclass(Tensor).float()
            yield v2.functional.normalize(
                pixels.flip(0) if self.color == "bgr" else pixels, self.mean, self.std
            )[None]


def finetune(
    model: nn.Module,
    photos: Sequence[Image.Image],
    camera: Camera,
    steps: int = STEPS,
    rate: float = WEIGHT_RATE,
) -> tuple[nn.Module, nn.Module]:
    """Gives the model as it was after calibration, and after training."""
    prepared = intaglio.torch.prepare(model, activation_scales="per-tensor", symmetric=True, ranges="min-max")
    intaglio.torch.calibrate(prepared, camera.views(photos, CALIBRATION_VIEWS))
    calibrated = copy.deepcopy(prepared)

    scales = prepared.intaglio_scales
    weights = [weight for weight in prepared.parameters() if weight is not scales]
    optimizer = torch.optim.Adam([{"params": weights, "lr": rate}, {"params": scales, "lr": SCALE_RATE}])
    scheduler = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, steps)
    intaglio.torch.distill(prepared, camera.views(photos, steps), optimizer=optimizer, scheduler=scheduler)
    return calibrated, prepared


def decibels(exact: nn.Module, rounded: nn.Module, views: list[Tensor]) -> float:
    def values(model: nn.Module) -> Tensor:
        results = [model(view) for view in views]
        return torch.cat([part.flatten() for result in results for part in result])

    with torch.no_grad():
        wanted = values(exact)
        return float(10 * torch.log10(wanted.square().sum() / (values(rounded) - wanted).square().sum()))


def run(arguments: argparse.Namespace) -> None:
    files = sorted(
        file for file in arguments.photos.iterdir() if file.suffix.lower() in (".jpg", ".jpeg", ".png")
    )
    if len(files) < 5:
        raise SystemExit(f"error: {arguments.photos} needs at least 5 .jpg or .png files")
    held_out = [Image.open(file).convert("RGB") for file in files[::5]]
    photos = [Image.open(file).convert("RGB") for file in files if file not in files[::5]]
    source = onnx.load(arguments.model)
    size = arguments.size or [dim.dim_value for dim in source.graph.input[0].type.tensor_type.shape.dim[2:]]
    if not all(size):
        raise SystemExit("error: the model does not fix its input's size. Give --size HEIGHT WIDTH")
    camera = Camera(size, arguments.color, arguments.mean, arguments.std)
    model = onnx2torch.convert(source).eval()

    torch.manual_seed(0)
    start = time.perf_counter()
    calibrated, trained = finetune(model, photos, camera, arguments.steps, arguments.rate)
    print(f"That took {time.perf_counter() - start:.0f} s. Against float, on photographs that were held out:")
    views = list(camera.views(held_out, 40))
    for name, rounded in [
        ("calibrated, deployed", intaglio.torch.convert(calibrated)),
        ("trained, fake-quantized", trained),
        ("trained, deployed", intaglio.torch.convert(trained)),
    ]:
        print(f"  {name}: {decibels(model, rounded, views):.1f} dB")
    intaglio.torch.compile(trained, views[0], output="trained.itg", report="trained.html")
    print("Wrote trained.itg and trained.html")


def main() -> None:
    parser = argparse.ArgumentParser(description="Calibrate and distill a network that takes one NCHW image.")
    parser.add_argument("model", type=Path, help="an ONNX file")
    parser.add_argument("photos", type=Path, help="a folder, of which every fifth is held out")
    parser.add_argument("--color", choices=["rgb", "bgr"], default="rgb")
    parser.add_argument("--mean", type=float, nargs="+", default=[0.0])
    parser.add_argument("--std", type=float, nargs="+", default=[1.0])
    parser.add_argument("--size", type=int, nargs=2, metavar=("HEIGHT", "WIDTH"))
    parser.add_argument("--steps", type=int, default=STEPS)
    parser.add_argument(
        "--rate", type=float, default=WEIGHT_RATE, help="for the weights; lower it for fewer photographs"
    )
    try:
        run(parser.parse_args())
    except (intaglio.Error, OSError) as error:
        raise SystemExit(f"error: {error}") from error


if __name__ == "__main__":
    main()
