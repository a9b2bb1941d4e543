"""Makes every table of docs/benchmarks.md, each in a process of its own and with the models that it shows.

    scripts/test && scripts/check-vendor
    python -m benchmarks.all_tables --suite DIR [NAME ...]

The first line builds the programs that the tables of kernels need, and installs the vendor's compiler.
Each table is kept until Intaglio is rebuilt, so a run that was stopped goes on where it was.
"""

import argparse
import subprocess
import sys
from pathlib import Path

from benchmarks.engines.intaglio_engine import folder_of_this_build

FIRST_DETECTORS = "yolox_nano,nanodet_m_320,fastestdet"
DETECTORS = f"{FIRST_DETECTORS},deimv2_atto,yolov5n,yolo11n_pose"
OTHERS = (
    "ultraface_rfb_320,yunet_s_dynamic,openseeface_detect,fsanet_1x1,twinlitenet,ppocrv3_det_en,ppocr_rec_en,"
    "xfeat_320x224,lytnet_320x240"
)
SUITE = f"{DETECTORS},{OTHERS}"
TIMED = f"{SUITE},mobilenet_v2,efficientnet_b0,resnet18"
# Converting these for XNNPACK takes too long.
LARGE = "resnet50,dinov2_small,detr_r50,vit"
ENGINES = "--engines=ort-float,openvino-float,ort-int8,openvino-int8,{}intaglio-float,intaglio-auto"
# The models of each table of `python -m benchmarks`.
MODELS = {
    "accuracy": f"{TIMED},{LARGE},mobilenet_v3_small,convnext_atto",
    "efforts": f"{FIRST_DETECTORS},yolov5n,yolo11n_pose,"
    "openseeface_detect,xfeat_320x224,ppocr_rec_en,yunet_s_dynamic",
    "ranking": f"{FIRST_DETECTORS},deimv2_atto,yolov5n,mobilenet_v3_small",
    "scenes": f"{DETECTORS},resnet18,efficientnet_b0,mobilenet_v3_small",
    "verdicts": SUITE,
    "compile": "resnet50",
    "exports": SUITE,
    "vendor": SUITE,
    "vendor-alone": SUITE,
    "vendor-chips": "nanodet_m_320,fastestdet",
    # The vendor's checker refuses the others, or does not finish.
    "vendor-rewrites": f"{FIRST_DETECTORS},ultraface_rfb_320,yunet_s_dynamic,fsanet_1x1,ppocrv3_det_en",
    "cameras": FIRST_DETECTORS,
    "profile": "yolox_nano,fastestdet,deimv2_atto,ppocrv3_det_en,xfeat_320x224,lytnet_320x240,vit",
    "sizes": "yunet_s_dynamic,ppocrv3_det_en,ppocr_rec_en",
    "threads": TIMED,
    "footprint": f"{TIMED},{LARGE}",
    "fidelity": f"{TIMED},{LARGE},mobilenet_v3_small,convnext_atto",
}


def commands(suite: Path) -> dict[str, list[str]]:
    def module(name: str, *arguments: str) -> list[str]:
        return [sys.executable, "-m", name, *arguments]

    place = f"--suite={suite}"
    return {
        **{name: module("benchmarks", name, place, f"--models={models}") for name, models in MODELS.items()},
        "latency": module(
            "benchmarks", "latency", place, f"--models={TIMED}", ENGINES.format("xnnpack-int8,")
        ),
        "latency-large": module("benchmarks", "latency", place, f"--models={LARGE}", ENGINES.format("")),
        "growth": module("benchmarks.growth"),
        "cliffs": module("benchmarks.cliffs"),
        "suppression": module("benchmarks.suppression_time"),
        "kernels": ["build/cmake/kernel_speed"],
        "arm": module("benchmarks.arm_loops", "build/arm-tests"),
        "training": module("benchmarks.training_accuracy", place),
        "training-step": module("benchmarks.training_step"),
    }


def print_tables(chosen: dict[str, list[str]], folder: Path) -> list[str]:
    """Returns the names of those that failed. Their text is printed, but not kept."""
    folder.mkdir(parents=True, exist_ok=True)
    failed = []
    for name, command in chosen.items():
        kept = folder / f"{name}.md"
        print(f"## {name}\n", flush=True)
        if kept.exists():
            print(kept.read_text(encoding="utf-8"))
            continue
        try:
            table = subprocess.run(command, stdout=subprocess.PIPE, encoding="utf-8", check=True).stdout
            kept.write_text(table, encoding="utf-8")
        except (subprocess.CalledProcessError, OSError) as error:
            table = f"{getattr(error, 'stdout', '')}\nIt failed: {error}\n"
            failed.append(name)
        print(table)
    return failed


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.all_tables", description="Print every table.")
    parser.add_argument("--suite", type=Path, required=True, metavar="DIR", help="the folder of models.yaml")
    parser.add_argument("names", nargs="*", metavar="NAME", help="only these tables")
    arguments = parser.parse_args()
    known = commands(arguments.suite)
    if unknown := [name for name in arguments.names if name not in known]:
        parser.error(f"there is no table {', '.join(unknown)}; choose from {', '.join(known)}")
    chosen = {name: known[name] for name in arguments.names or known}
    if failed := print_tables(chosen, folder_of_this_build(Path("build/benchmarks"))):
        raise SystemExit(f"error: these tables failed: {', '.join(failed)}. Their messages are above.")


if __name__ == "__main__":
    main()
