"""Whether other engines read Intaglio's exports as it means them."""

import dataclasses
import tempfile
from pathlib import Path

import intaglio
import onnx

from benchmarks.engines import onnxruntime_engine, openvino_engine
from benchmarks.engines.engine import Settings
from benchmarks.judges import judge_for
from benchmarks.metrics.decibels import format_decibels, worst_decibels
from benchmarks.peer_results import PeerResults
from benchmarks.selections import with_forced_selections
from benchmarks.table import Table
from benchmarks.workload import Workload

MARCH = "nash-m"
PHOTOGRAPHS = 4
CAPTION = (
    "A per-tensor compilation, and its Q/DQ export, which passes onnx.checker, scored as for accuracy. "
    f"Then the float export for {MARCH} in ORT against the source model, over {PHOTOGRAPHS} photographs."
)


def exports_table(workloads: list[Workload], settings: Settings) -> Table:
    table = Table(CAPTION, ["Model", "Intaglio", "Q/DQ in ORT", "Q/DQ in OpenVINO", MARCH])
    for workload in workloads:
        with tempfile.TemporaryDirectory() as folder:
            in_float = _float_cell(workload, settings, Path(folder))
            table.add_row([workload.name, *_qdq_cells(workload, settings, Path(folder)), in_float])
    return table


def _qdq_cells(workload: Workload, settings: Settings, folder: Path) -> list[str]:
    path = folder / "qdq.onnx"
    compilation = intaglio.compile(
        workload.model,
        workload.samples("calibration"),
        input_shapes=workload.input_shapes,
        activation_scales="per-tensor",
        threads=settings.threads,
        export={"qdq": path},
    )
    onnx.checker.check_model(path, full_check=True)
    judge = judge_for(workload, PeerResults(workload, settings))
    runners = [
        compilation.run,
        onnxruntime_engine.runner(path.read_bytes(), settings.threads),
        openvino_engine.load_float(dataclasses.replace(workload, model=path), settings),
    ]
    return [judge.score(judge.measure(run)).text for run in runners]


def _float_cell(workload: Workload, settings: Settings, folder: Path) -> str:
    workload, samples = with_forced_selections(
        workload, list(workload.samples("val", PHOTOGRAPHS)), settings, folder
    )
    intaglio.compile(
        workload.model,
        samples,
        input_shapes=workload.input_shapes,
        precision="int8",
        rounding="nearest",
        march=MARCH,
        threads=settings.threads,
        export={"openexplorer": folder},
    )
    exported = onnxruntime_engine.runner((folder / "model.onnx").read_bytes(), settings.threads)
    source = onnxruntime_engine.load_float(workload, settings)
    return format_decibels(worst_decibels(map(source, samples), map(exported, samples)))
