"""What the vendor's compiler makes of a model alone, and of Intaglio's export."""

import shutil
import tempfile
from pathlib import Path
from typing import Any

import intaglio

from benchmarks import vendor_tool
from benchmarks.engines.engine import Settings
from benchmarks.engines.intaglio_engine import IntaglioRunner
from benchmarks.judges import Judge, judge_for
from benchmarks.peer_results import PeerResults
from benchmarks.table import Table
from benchmarks.workload import Workload

MARCH = "bayes-e"
CAPTION = (
    f"Scores in the vendor's simulation of {MARCH}, with its estimate of the BPU's time, the number of parts "
    "that this is the sum of, and the CPU seconds of building."
)


def vendor_table(workloads: list[Workload], settings: Settings) -> Table:
    table = Table(CAPTION, ["Model", "Through Intaglio", "Predicted"])
    for workload in workloads:
        judge = judge_for(workload, PeerResults(workload, settings))
        with tempfile.TemporaryDirectory() as name:
            start = vendor_tool.processor_seconds()
            compilation = intaglio.compile(
                workload.model,
                workload.samples("calibration"),
                input_shapes=workload.input_shapes,
                march=MARCH,
                threads=settings.threads,
                export={"openexplorer": name},
            )
            through = _cell(Path(name, "model.yaml"), judge, vendor_tool.processor_seconds() - start)
        table.add_row([workload.name, through, judge.score(judge.measure(IntaglioRunner(compilation))).text])
    return table


def vendor_alone_table(workloads: list[Workload], settings: Settings) -> Table:
    table = Table(CAPTION, ["Model", "The vendor alone"])
    for workload in workloads:
        judge = judge_for(workload, PeerResults(workload, settings))
        with tempfile.TemporaryDirectory() as name:
            # A float build's export has the samples, and a config with the vendor's default calibration.
            intaglio.compile(
                workload.model,
                workload.samples("calibration"),
                input_shapes=workload.input_shapes,
                march=MARCH,
                precision="float",
                export={"openexplorer": name},
            )
            shutil.copyfile(workload.model, Path(name, "model.onnx"))
            table.add_row([workload.name, _cell(Path(name, "model.yaml"), judge)])
    return table


def _cell(config: Path, judge: Judge[Any], earlier_seconds: float = 0) -> str:
    build = vendor_tool.build(config)
    with build.simulation() as run:
        score = judge.score(judge.measure(run)).text
    times = build.milliseconds()
    return f"{score}, {sum(times):.1f} ms in {len(times)}, {earlier_seconds + build.seconds:.0f} s"
