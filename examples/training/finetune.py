"""Wins back what calibration loses on a trained classifier, with unlabelled photographs and a CPU.

    python finetune.py TRAINING_PHOTOS TEST_PHOTOS --labels val.tsv

The setting is a hard one: min-max ranges, and one symmetric scale for each tensor.
"""

import argparse
import copy
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import intaglio
import intaglio.torch
import timm
import torch
from PIL import Image
from torch import Tensor, nn
from torchvision.transforms import v2

BATCH = 16
CALIBRATION_BATCHES = 8
MEAN, STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
AS_INPUT = v2.Compose([v2.ToImage(), v2.ToDtype(torch.float32, scale=True), v2.Normalize(MEAN, STD)])


@dataclass
class Stages:
    calibrated: nn.Module
    trained: nn.Module


def random_views(photos: list[Image.Image], side: int, batches: int) -> Iterator[Tensor]:
    view = v2.Compose([v2.RandomResizedCrop(side, scale=(0.25, 1)), v2.RandomHorizontalFlip(), AS_INPUT])
    for _ in range(batches):
        yield torch.stack([view(photos[index]) for index in torch.randint(len(photos), (BATCH,))])


def finetune(model: nn.Module, photos: list[Image.Image], side: int, steps: int) -> Stages:
    prepared = intaglio.torch.prepare(model, activation_scales="per-tensor", symmetric=True, ranges="min-max")
    intaglio.torch.calibrate(prepared, random_views(photos, side, CALIBRATION_BATCHES))
    calibrated = copy.deepcopy(prepared)

    # With so few photographs, the weights should move far less than the scales.
    weights = [weight for weight in prepared.parameters() if weight is not prepared.intaglio_scales]
    optimizer = torch.optim.Adam(
        [{"params": weights}, {"params": prepared.intaglio_scales, "lr": 1e-3}], 2e-6
    )
    scheduler = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, steps)
    intaglio.torch.distil(
        prepared, random_views(photos, side, steps), optimizer=optimizer, scheduler=scheduler
    )
    return Stages(calibrated, prepared)


def logits_of(model: nn.Module, images: Tensor) -> Tensor:
    with torch.no_grad():
        return torch.cat([model(batch) for batch in images.split(50)])


def print_scores(models: dict[str, nn.Module], images: Tensor, labels: Tensor | None) -> None:
    logits = {name: logits_of(model, images) for name, model in models.items()}
    exact = logits["float"]
    print(f"{'':28}{'top-1':>8}{'as float':>10}{'dB':>8}")
    for name, found in logits.items():
        correct = "" if labels is None else f"{(found.argmax(1) == labels).float().mean():.1%}"
        same = (found.argmax(1) == exact.argmax(1)).float().mean()
        decibels = 10 * torch.log10(exact.square().sum() / (found - exact).square().sum())
        print(f"{name:28}{correct:>8}{same:10.1%}{decibels:8.1f}")


def photos_in(folder: Path) -> dict[str, Image.Image]:
    files = sorted(file for file in folder.iterdir() if file.suffix.lower() in (".jpg", ".jpeg", ".png"))
    if not files:
        raise SystemExit(f"error: there is no .jpg or .png file in {folder}")
    return {file.name: Image.open(file).convert("RGB") for file in files}


def labels_of(names: list[str], table: Path) -> Tensor:
    rows = dict(line.rsplit(maxsplit=1) for line in table.read_text("utf-8-sig").splitlines() if line.strip())
    if missing := [name for name in names if name not in rows]:
        raise SystemExit(f"error: {table} has no line for {missing[0]}")
    return torch.tensor([int(rows[name]) for name in names])


def run(arguments: argparse.Namespace) -> None:
    side = arguments.side
    photos, tests = photos_in(arguments.training), photos_in(arguments.test)
    labels = arguments.labels and labels_of(list(tests), arguments.labels)
    images = torch.stack([AS_INPUT(photo.resize((side, side))) for photo in tests.values()])
    model = timm.create_model(arguments.model, pretrained=True).eval()

    torch.manual_seed(arguments.seed)
    start = time.perf_counter()
    stages = finetune(model, list(photos.values()), side, arguments.steps)
    print(f"Calibrated and trained in {time.perf_counter() - start:.0f} s")
    models = {
        "float": model,
        "calibrated, deployed": intaglio.torch.convert(stages.calibrated),
        "trained, fake-quantized": stages.trained,
        "trained, deployed": intaglio.torch.convert(stages.trained),
    }
    print_scores(models, images, labels)
    report = arguments.output.with_suffix(".html")
    intaglio.torch.compile(stages.trained, images[:1], output=arguments.output, report=report)
    print(f"Wrote {arguments.output} and {report}")


def main() -> None:
    parser = argparse.ArgumentParser(description="Calibrate and distil one of timm's classifiers.")
    parser.add_argument("training", type=Path, help="a folder of photographs to calibrate and train on")
    parser.add_argument("test", type=Path, help="a folder of others")
    parser.add_argument(
        "--labels", type=Path, help="a file's name and its class on each line, for the others"
    )
    parser.add_argument("--model", default="resnet18.a1_in1k")
    parser.add_argument("--side", type=int, default=224)
    parser.add_argument("--steps", type=int, default=150)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--output", type=Path, default=Path("trained.itg"))
    try:
        run(parser.parse_args())
    except (intaglio.Error, OSError) as error:
        raise SystemExit(f"error: {error}") from error


if __name__ == "__main__":
    main()
