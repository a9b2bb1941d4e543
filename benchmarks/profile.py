"""Which steps take a model's time."""

import re
import subprocess
import sys
from collections import Counter, defaultdict
from pathlib import Path

from benchmarks.engines import intaglio_engine
from benchmarks.engines.engine import Settings
from benchmarks.table import Table
from benchmarks.workload import Workload

CAPTION = (
    "Each cell is a share of the time, and for layers the billions of multiply-adds a second that they reach."
)
COLUMNS = ["Model", "Dense layers", "Depthwise", "Largest other step"]
KINDS = {"conv": "dense", "matmul": "dense", "depthwise_conv": "depthwise"}


def profile_table(workloads: list[Workload], settings: Settings) -> Table:
    table = Table(CAPTION, COLUMNS)
    for workload in workloads:
        table.add_row([workload.name, *_cells(intaglio_engine.compiled_file(workload, settings), settings)])
    return table


def _cells(file: Path, settings: Settings) -> list[str]:
    command = [sys.executable, "-m", "intaglio", "bench", str(file), "--steps"]
    output = subprocess.run(
        [*command, f"--threads={settings.threads}"], stdout=subprocess.PIPE, text=True, check=True
    )
    steps = intaglio_engine.open_file(file, settings).model.info()["steps"]
    microseconds: defaultdict[str, float] = defaultdict(float)
    multiply_adds: Counter[str] = Counter()
    for index, time in re.findall(r"^ *(\d+)  .*? ([\d.]+) +[\d.]+%", output.stdout, re.MULTILINE):
        step = steps[int(index)]
        kind = KINDS.get(step["op"], step["op"])
        microseconds[kind] += float(time)
        multiply_adds[kind] += step["multiply_adds"]
    longest_first = sorted(microseconds, key=lambda kind: -microseconds[kind])
    shares = {kind: f"{microseconds[kind] / sum(microseconds.values()):.0%}" for kind in longest_first}
    layers = [
        f"{shares.pop(kind)} at {multiply_adds[kind] / microseconds[kind] / 1e3:.0f}"
        if kind in shares
        else ""
        for kind in ("dense", "depthwise")
    ]
    return [*layers, next((f"`{kind}` {share}" for kind, share in shares.items()), "")]
