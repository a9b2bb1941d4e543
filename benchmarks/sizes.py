"""What a bounded height and width cost, beside a static build."""

import functools
import statistics
import time

import intaglio
import numpy as np
import onnx

from benchmarks.engines.engine import Settings
from benchmarks.table import Table
from benchmarks.timing import interleaved_milliseconds
from benchmarks.workload import Tensors, Workload

CAPTION = (
    "Each dynamic side is bounded at twice its size. Times are ratios to the static build's milliseconds. "
    "A new size is the first run at it, in a session that has run another. "
    "The bytes are compared with a static build from the bounded one's plan."
)
COLUMNS = ["Model", "Static", "Bounded", "A new size", "Same bytes"]
SAMPLES = 4
NEW_SESSIONS = 9


def sizes_table(workloads: list[Workload], settings: Settings) -> Table:
    table = Table(CAPTION, COLUMNS)
    for workload in workloads:
        table.add_row([workload.name, *_cells(workload, settings)])
    return table


def _bound_of(workload: Workload) -> tuple[int | str, ...]:
    (image,) = (value for value in onnx.load(workload.model).graph.input if value.name == workload.image.name)
    declared = [size.dim_value for size in image.type.tensor_type.shape.dim]
    if min(declared[1:]) > 0:
        raise SystemExit(
            f"error: {workload.name} has a fixed size. Choose models with a dynamic height or width."
        )
    return (
        1,
        *(
            fixed if fixed > 0 else f"<={2 * size}"
            for fixed, size in zip(declared[1:], workload.image.shape[1:], strict=True)
        ),
    )


def _cells(workload: Workload, settings: Settings) -> list[str]:
    samples = list(workload.samples("calibration", SAMPLES))
    path = settings.cache / f"{workload.name}-bounded.itg"
    path.parent.mkdir(parents=True, exist_ok=True)
    build = functools.partial(
        intaglio.compile, workload.model, samples, precision="int8", effort="none", threads=settings.threads
    )
    static = build(input_shapes=workload.input_shapes)
    bounded = build(input_shapes={**workload.input_shapes, workload.image.name: _bound_of(workload)})
    bounded.save_plan(path.with_suffix(".yaml"))
    planned = build(input_shapes=workload.input_shapes, plan=path.with_suffix(".yaml"))

    (sample,) = workload.samples("val", 1)
    wanted, found = planned.run(sample), bounded.run(sample)
    is_same = all(array.tobytes() == found[name].tobytes() for name, array in wanted.items())
    fixed, repeating = interleaved_milliseconds([static.run, bounded.run], sample)

    bounded.save(path)
    largest = {spec["name"]: np.zeros(spec["shape"], spec["dtype"]) for spec in bounded.info()["inputs"]}
    first = statistics.median(
        _first_milliseconds(intaglio.load(path, settings.threads), largest, sample)
        for _ in range(NEW_SESSIONS)
    )
    return [f"{fixed:.2f}", f"{repeating / fixed:.2f}x", f"{first / fixed:.2f}x", "yes" if is_same else "no"]


def _first_milliseconds(model: intaglio.Model, earlier: Tensors, sample: Tensors) -> float:
    model.run(earlier)
    start = time.perf_counter()
    model.run(sample)
    return 1000 * (time.perf_counter() - start)
