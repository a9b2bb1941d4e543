"""A detector's mean average precision, by pycocotools."""

import contextlib
import io

from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from benchmarks.metrics.decoders import DECODERS
from benchmarks.workload import Runner, Workload


def mean_average_precision(workload: Workload, run: Runner) -> float:
    """In points, over IoU .50:.95."""
    with contextlib.redirect_stdout(io.StringIO()):  # pycocotools narrates every step.
        truth = COCO(workload.dataset / "val.json")
        results = _results(workload, run, truth)
        if not results:
            return 0.0
        evaluation = COCOeval(truth, truth.loadRes(results), "bbox")
        if workload.decoder == "yolo_pose":
            evaluation.params.catIds = truth.getCatIds(catNms=["person"])
        evaluation.evaluate()
        evaluation.accumulate()
        evaluation.summarize()
    return 100 * float(evaluation.stats[0])


def _results(workload: Workload, run: Runner, truth: COCO) -> list[dict[str, object]]:
    decode = DECODERS[str(workload.decoder)]
    category_ids = sorted(truth.getCatIds())  # COCO's numbers have gaps; the models' classes have none.
    results: list[dict[str, object]] = []
    for image in truth.imgs.values():
        outputs = run(workload.sample(workload.dataset / "val" / image["file_name"]))
        for detection in decode(outputs, workload.image, (image["width"], image["height"])):
            left, top, right, bottom = detection.box
            results.append(
                {
                    "image_id": image["id"],
                    "category_id": category_ids[detection.label],
                    "bbox": [left, top, right - left, bottom - top],
                    "score": detection.score,
                }
            )
    return results
