"""What the vendor's compiler makes of a model alone, and through Intaglio."""

import json
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import intaglio
import numpy as np
import onnx

from benchmarks import vendor_tool
from benchmarks.cameras import nv12_planes
from benchmarks.engines.engine import Settings
from benchmarks.judges import judge_for
from benchmarks.peer_results import PeerResults
from benchmarks.table import Table
from benchmarks.workload import Runner, Tensors, Workload

MARCH = "bayes-e"
CAPTION = (
    "Scores in the vendor's simulation, with its estimate of the BPU's time, the number of parts that this "
    "is the sum of, and the CPU seconds of building."
)


def vendor_table(workloads: list[Workload], settings: Settings) -> Table:
    table = Table(CAPTION, ["Model", "Through Intaglio", "Predicted"])
    for workload in workloads:
        table.add_row([workload.name, *_through_intaglio(workload, settings, MARCH)])
    return table


def vendor_chips_table(workloads: list[Workload], settings: Settings) -> Table:
    table = Table(CAPTION, ["Model", "Chip", "Through Intaglio", "Predicted"])
    for workload in workloads:
        table.add_row([workload.name, f"{MARCH}, nv12", *_through_intaglio(workload, settings, MARCH, True)])
        for march in ("bayes", "bernoulli2"):
            table.add_row([workload.name, march, *_through_intaglio(workload, settings, march)])
    return table


def vendor_alone_table(workloads: list[Workload], settings: Settings) -> Table:
    table = Table(CAPTION, ["Model", "The vendor alone"])
    for workload in workloads:
        judge = judge_for(workload, PeerResults(workload, settings))
        with tempfile.TemporaryDirectory() as name:
            # A float build's export has the samples, and a config with the vendor's default calibration.
            _compile(workload, march=MARCH, precision="float", export={"openexplorer": name})
            # Where the vendor refuses the model's opset, it gets that export's model.
            if max(opset.version for opset in onnx.load(workload.model).opset_import) <= 11:
                shutil.copyfile(workload.model, Path(name, "model.onnx"))
            build = vendor_tool.build(Path(name, "model.yaml"))
            with build.simulation() as run:
                score = judge.score(judge.measure(run)).text
        table.add_row([workload.name, _cell(score, build.milliseconds(), build.seconds)])
    return table


def vendor_rewrites_table(workloads: list[Workload], settings: Settings) -> Table:
    caption = "The vendor's estimates in milliseconds, with the number of parts in brackets."
    table = Table(caption, ["Model", "Unedited", "Intaglio's export"])
    for workload in workloads:
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            size = [workload.image.name, "x".join(map(str, workload.image.shape))]
            model = str(workload.model.resolve())
            checker = vendor_tool.run_hb_mapper(
                folder, "checker", "--march", MARCH, "--model", model, "--input-shape", *size
            )
            if checker.returncode != 0:
                table.notes.append(f"The vendor refuses {workload.name}.")
                continue
            export = {"openexplorer": folder / "export"}
            _compile(
                workload,
                march=MARCH,
                precision="int8",
                effort="none",
                threads=settings.threads,
                export=export,
            )
            builds = [
                vendor_tool.Build(folder, checker.stdout),
                vendor_tool.build(folder / "export/model.yaml"),
            ]
        times = [build.milliseconds() for build in builds]
        table.add_row([workload.name, *(f"{sum(parts):.1f} ({len(parts)})" for parts in times)])
    return table


def _compile(workload: Workload, **options: Any) -> intaglio.Compilation:  # noqa: ANN401
    samples = workload.samples("calibration")
    return intaglio.compile(workload.model, samples, input_shapes=workload.input_shapes, **options)


def _through_intaglio(
    workload: Workload, settings: Settings, march: str, takes_nv12: bool = False
) -> list[str]:
    judge = judge_for(workload, PeerResults(workload, settings))
    image = workload.image
    camera = {"input_format": "nv12", "mean": image.mean, "std": image.std, "color": image.color}
    with tempfile.TemporaryDirectory() as name:
        start = vendor_tool.processor_seconds()
        compilation = _compile(
            workload,
            march=march,
            threads=settings.threads,
            export={"bin": Path(name, "model.bin")},
            # It changes nothing in a model that the vendor takes whole.
            split=True,
            hb_mapper=vendor_tool.HB_MAPPER,
            optimize_level="O0",
            **(camera if takes_nv12 else {}),
        )
        seconds = vendor_tool.processor_seconds() - start
        with _chain(Path(name, "model_vendor")) as (simulate, milliseconds):
            runs = _from_nv12(workload, simulate, compilation) if takes_nv12 else [simulate, compilation.run]
            simulated, predicted = (judge.score(judge.measure(run)).text for run in runs)
    return [_cell(simulated, milliseconds, seconds), predicted]


@contextmanager
def _chain(folder: Path) -> Iterator[tuple[Runner, list[float]]]:
    """Runs the BPU's parts in the vendor's simulation. Also gives the estimates of their times."""
    manifest = json.loads((folder / "model_parts.json").read_text())
    runners: list[Runner] = []
    milliseconds: list[float] = []
    with ExitStack() as stack:
        for part in manifest["parts"]:
            prefix = (folder / part["onnx"]).with_suffix("")
            if part["device"] == "cpu":
                runners.append(intaglio.load(folder / part["itg"]).run)
                continue
            build = vendor_tool.Build(prefix, prefix.with_suffix(".log").read_text())
            runners.append(stack.enter_context(build.simulation()))
            milliseconds += build.milliseconds()

        def run(inputs: Tensors) -> Tensors:
            tensors = dict(inputs)
            for part, runner in zip(manifest["parts"], runners, strict=True):
                tensors |= runner({name: tensors[name] for name in part["inputs"]})
            return {name: tensors[name] for name in manifest["outputs"]}

        yield run, milliseconds


def _from_nv12(workload: Workload, simulate: Runner, compilation: intaglio.Compilation) -> list[Runner]:
    """The simulation takes yuv444, and Intaglio's file the camera's frame."""
    name = workload.image.name

    def simulated(inputs: Tensors) -> Tensors:
        luma, chroma = nv12_planes(inputs[name], workload.image)
        return simulate({name: np.concatenate([luma, chroma.repeat(2, 1).repeat(2, 2)], -1)})

    def predicted(inputs: Tensors) -> Tensors:
        luma, chroma = nv12_planes(inputs[name], workload.image)
        return compilation.run({name: np.concatenate([luma, chroma.reshape(1, -1, *luma.shape[2:])], 1)})

    return [simulated, predicted]


def _cell(score: str, milliseconds: list[float], seconds: float) -> str:
    return f"{score}, {sum(milliseconds):.1f} ms in {len(milliseconds)}, {seconds:.0f} s"
