"""Times NonMaxSuppression beside ONNX Runtime's: python -m benchmarks.suppression_time"""

import intaglio
import numpy as np
from onnx import ModelProto, TensorProto, helper, numpy_helper

from benchmarks.engines import onnxruntime_engine
from benchmarks.table import Table
from benchmarks.timing import interleaved_milliseconds
from benchmarks.workload import Tensors

CAPTION = "Milliseconds of NonMaxSuppression on one thread, over random boxes. Above 1, Intaglio is faster."
# Boxes, classes, the share of scores that pass the threshold, and the most boxes kept for a class.
JOBS = [
    (300, 1, 1.0, 100),
    (27_000, 1, 1.0, 300),
    (5_000, 1, 1.0, 5_000),
    (8_400, 80, 0.002, 100),
    (3_000, 20, 0.5, 200),
]


def suppression(boxes: int, classes: int, passing: float, most: int) -> tuple[ModelProto, Tensors]:
    random = np.random.default_rng(0)
    corners = random.uniform(0, 600, (1, boxes, 2))
    inputs = {
        "boxes": np.concatenate(
            [corners, corners + random.uniform(10, 200, corners.shape)], -1, dtype=np.float32
        ),
        "scores": random.random((1, classes, boxes), np.float32),
    }
    limits = {
        "most": np.array([most]),
        "overlap": np.array([0.5], "f"),
        "least": np.array([1 - passing], "f"),
    }
    graph = helper.make_graph(
        [helper.make_node("NonMaxSuppression", [*inputs, *limits], ["y"])],
        "suppression",
        [
            helper.make_tensor_value_info(name, TensorProto.FLOAT, array.shape)
            for name, array in inputs.items()
        ],
        [helper.make_empty_tensor_value_info("y")],
        [numpy_helper.from_array(value, name) for name, value in limits.items()],
    )
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 18)], ir_version=8), inputs


def _times(model: ModelProto, inputs: Tensors) -> list[float]:
    peer = onnxruntime_engine.runner(model.SerializeToString(), threads=1)
    ours = intaglio.compile(model, precision="float", threads=1)
    return interleaved_milliseconds([peer, ours.run], inputs, rounds=3)


def main() -> None:
    table = Table(CAPTION, ["Boxes", "Classes", "Passing", "Most kept", "ORT", "Intaglio", "Ratio"])
    for job in JOBS:
        peer, ours = _times(*suppression(*job))
        boxes, classes, passing, most = job
        cells = [f"{boxes:,}", str(classes), f"{passing:.1%}", f"{most:,}"]
        table.add_row([*cells, f"{peer:.2f}", f"{ours:.2f}", f"{peer / ours:.2f}x"])
    print(table.markdown())


if __name__ == "__main__":
    main()
