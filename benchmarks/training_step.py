"""Times a training step under Intaglio's fake quantization, and under that of torch.ao.

python -m benchmarks.training_step
"""

import argparse
import copy
import warnings
from collections.abc import Callable

import intaglio.torch
import torch
from torch import Tensor, nn
from torch.ao.quantization import get_default_qat_qconfig, prepare_qat
from torchvision.models import quantization as models

from benchmarks.timing import interleaved_milliseconds

# torchvision's forms for torch.ao, which have stubs and know what to fuse.
NETWORKS = {"resnet18": models.resnet18, "mobilenet_v2": models.mobilenet_v2}
SETTINGS = {
    "per channel": {},
    "per tensor": {"activation_scales": "per-tensor"},
    "nash-m": {"march": "nash-m"},
}


def with_torch_ao(model: nn.Module) -> nn.Module:
    model = copy.deepcopy(model).train()
    model.fuse_model(is_qat=True)
    model.qconfig = get_default_qat_qconfig("x86")
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return prepare_qat(model)


def with_intaglio(model: nn.Module, images: Tensor, settings: dict[str, str]) -> nn.Module:
    prepared = intaglio.torch.prepare(model, **settings)
    intaglio.torch.calibrate(prepared, [images])
    return prepared


def stepper(model: nn.Module, images: Tensor) -> Callable[[object], None]:
    optimizer = torch.optim.SGD(model.train().parameters(), lr=1e-6, momentum=0.9)
    labels = torch.randint(1000, (len(images),))

    def step(_: object) -> None:
        optimizer.zero_grad()
        nn.functional.cross_entropy(model(images), labels).backward()
        optimizer.step()

    return step


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--batch", type=int, default=4)
    parser.add_argument("--side", type=int, default=224)
    arguments = parser.parse_args()
    images = torch.randn(arguments.batch, 3, arguments.side, arguments.side)
    print(f"| Network | torch.ao, ms | Float | {' | '.join(SETTINGS)} |")
    print(f"| --- |{' ---: |' * (2 + len(SETTINGS))}")
    for name, build in NETWORKS.items():
        model = build()
        # Untrained BatchNorms would give calibration other ranges than training has.
        torch.optim.swa_utils.update_bn([images], model)
        rivals = [
            with_torch_ao(model),
            model,
            *(with_intaglio(model, images, one) for one in SETTINGS.values()),
        ]
        peer, *others = interleaved_milliseconds([stepper(rival, images) for rival in rivals], {})
        print(f"| {name} | {peer:.0f} | {' | '.join(f'{time / peer:.2f}' for time in others)} |", flush=True)


if __name__ == "__main__":
    main()
