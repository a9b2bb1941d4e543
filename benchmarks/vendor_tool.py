"""Runs the vendor's hb_mapper and its simulation of the chip, from the environment in $INTAGLIO_VENDOR."""

import os
import re
import subprocess
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import onnx
import yaml

from benchmarks.workload import Tensors

HB_MAPPER = Path(os.environ.get("INTAGLIO_VENDOR", "build/vendor"), "bin", "hb_mapper").resolve()


def _environment() -> dict[str, str]:
    kept = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    return kept | {"PATH": f"{HB_MAPPER.parent}{os.pathsep}{os.environ['PATH']}"}


def processor_seconds() -> float:
    """Of this process and its finished children. They do not grow when other work shares the machine."""
    return sum(os.times()[:4])


@dataclass(frozen=True)
class Build:
    prefix: Path
    """Of the files that hb_mapper wrote."""
    log: str
    seconds: float = 0

    def milliseconds(self) -> list[float]:
        """The vendor's estimate for each part that is on the BPU."""
        return [float(time) / 1000 for time in re.findall(r"latency = ([\d.]+) us", self.log)]

    @contextmanager
    def simulation(self) -> Iterator[Callable[[Tensors], Tensors]]:
        model = f"{self.prefix}_quantized_model.onnx"
        names = [output.name for output in onnx.load(model).graph.output]
        exchange = Path(f"{self.prefix}_exchange.npz")
        command = [HB_MAPPER.with_name("python"), Path(__file__).with_name("vendor_worker.py"), Path(model)]
        with subprocess.Popen(
            command,
            cwd=self.prefix.parent,
            env=_environment(),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        ) as worker:

            def run(inputs: Tensors) -> Tensors:
                assert worker.stdin and worker.stdout
                np.savez(exchange, allow_pickle=False, **inputs)
                print(exchange, file=worker.stdin, flush=True)
                if "simulated\n" not in worker.stdout:
                    raise RuntimeError(f"the vendor's simulation of {model} stopped")
                with np.load(exchange) as outputs:
                    return dict(zip(names, outputs.values(), strict=True))

            yield run


def run_hb_mapper(folder: Path, *arguments: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        [str(HB_MAPPER), *arguments, "--model-type", "onnx"],
        cwd=folder,
        env=_environment(),
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )


def devices_in(log: str) -> dict[str, str]:
    """Where each node of a log's table runs: BPU or CPU."""
    return dict(re.findall(r"^(\S+) +(BPU|CPU) ", log, re.MULTILINE))


def build(config: Path) -> Build:
    """Sets the lowest level of optimization first, which is many times quicker and changes no result."""
    settings = yaml.safe_load(config.read_text())
    settings["compiler_parameters"]["optimize_level"] = "O0"
    config.write_text(yaml.safe_dump(settings))
    start = processor_seconds()
    result = run_hb_mapper(config.parent, "makertbin", "-c", config.name)
    if result.returncode != 0:
        raise RuntimeError(f"hb_mapper failed on {config}:\n{result.stdout[-3000:]}")
    model = settings["model_parameters"]
    prefix = config.parent.resolve() / model["working_dir"] / model["output_model_file_prefix"]
    return Build(prefix, result.stdout, processor_seconds() - start)
