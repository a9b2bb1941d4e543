"""The command line. The table goes to stdout and progress to stderr."""

import argparse
import os
from pathlib import Path

from benchmarks.accuracy import accuracy_table
from benchmarks.cameras import cameras_table
from benchmarks.compile_cost import compile_table
from benchmarks.efforts import efforts_table
from benchmarks.engines.engine import Settings
from benchmarks.engines.registry import ENGINES
from benchmarks.exports import exports_table
from benchmarks.fidelity import fidelity_table
from benchmarks.footprint import footprint_table
from benchmarks.heading import heading
from benchmarks.hub import HUB_MODELS
from benchmarks.latency import latency_table
from benchmarks.profile import profile_table
from benchmarks.ranking import ranking_table
from benchmarks.scenes import scenes_table
from benchmarks.sizes import sizes_table
from benchmarks.suite import load_workloads
from benchmarks.threads import threads_table
from benchmarks.vendor import vendor_alone_table, vendor_chips_table, vendor_rewrites_table, vendor_table
from benchmarks.verdicts import verdicts_table
from examples.resnet18.resnet18_onnx import DownloadError

ENGINE_TABLES = {"accuracy": accuracy_table, "latency": latency_table, "fidelity": fidelity_table}
OWN_TABLES = {
    "efforts": efforts_table,
    "exports": exports_table,
    "cameras": cameras_table,
    "footprint": footprint_table,
    "profile": profile_table,
    "sizes": sizes_table,
    "threads": threads_table,
    "ranking": ranking_table,
    "scenes": scenes_table,
    "vendor": vendor_table,
    "vendor-alone": vendor_alone_table,
    "vendor-chips": vendor_chips_table,
    "vendor-rewrites": vendor_rewrites_table,
    "verdicts": verdicts_table,
}


def _comma_separated(text: str) -> list[str]:
    return text.split(",")


def _parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks",
        description="Measure Intaglio beside its peers, and print a Markdown table.",
        epilog="The exit status is 1 if Intaglio fails on a model. A peer's failure is only noted.",
    )
    parser.add_argument("table", choices=[*ENGINE_TABLES, *OWN_TABLES, "compile"])
    parser.add_argument("--suite", type=Path, required=True, metavar="DIR", help="the folder of models.yaml")
    parser.add_argument(
        "--models",
        type=_comma_separated,
        metavar="A,B",
        help=f"names in models.yaml, or {', '.join(HUB_MODELS)} (default: all)",
    )
    parser.add_argument(
        "--engines",
        type=_comma_separated,
        metavar="A,B",
        help=f"any of {', '.join(ENGINES)} (default: all that the table takes, "
        "but only intaglio-float for fidelity)",
    )
    parser.add_argument("--threads", type=int, metavar="N", help="for every engine (default: 1)")
    parser.add_argument(
        "--cache",
        type=Path,
        default=Path("build/benchmarks"),
        metavar="DIR",
        help="keeps the hub's models, all quantized models, and the peers' scores (default: %(default)s)",
    )
    arguments = parser.parse_args()
    if arguments.table == "compile":
        # NNCF has no setting for its threads, so the only equal terms are the whole machine.
        if arguments.engines is not None or arguments.threads is not None:
            parser.error("compile takes neither --engines nor --threads: each quantizer has its defaults")
        arguments.threads = os.cpu_count()
        return arguments
    if arguments.table in OWN_TABLES and arguments.engines is not None:
        parser.error(f"{arguments.table} takes no --engines")
    known = [name for name, engine in ENGINES.items() if arguments.table in engine.tables]
    if arguments.engines is None:
        arguments.engines = ["intaglio-float"] if arguments.table == "fidelity" else known
    if unknown := [name for name in arguments.engines if name not in known]:
        parser.error(f"{arguments.table} has no engine {', '.join(unknown)}; choose from {', '.join(known)}")
    if arguments.threads is None:
        arguments.threads = 1
    if arguments.threads < 1:
        parser.error(f"--threads must be at least 1, not {arguments.threads}")
    return arguments


def main() -> int:
    arguments = _parse_arguments()
    try:
        workloads = load_workloads(arguments.suite, arguments.models, arguments.cache)
    except DownloadError as error:
        raise SystemExit(f"error: {error}") from error
    print(heading(arguments.threads), end="\n\n", flush=True)
    if arguments.table == "compile":
        table = compile_table(workloads)
    elif arguments.table in OWN_TABLES:
        table = OWN_TABLES[arguments.table](workloads, Settings(arguments.threads, arguments.cache))
    else:
        engines = [ENGINES[name] for name in arguments.engines]
        table = ENGINE_TABLES[arguments.table](
            workloads, engines, Settings(arguments.threads, arguments.cache)
        )
    print(table.markdown())
    return int(table.intaglio_failed)


if __name__ == "__main__":
    raise SystemExit(main())
