"""Top-1 predictions of an ImageNet classifier, and the labels to judge them by."""

from benchmarks.workload import Runner, Workload


def labels(workload: Workload) -> list[int]:
    lines = (workload.dataset / "val.tsv").read_text().splitlines()
    by_file = dict(line.split("\t") for line in lines)
    return [int(by_file[path.name]) for path in workload.photographs("val")]


def predictions(workload: Workload, run: Runner) -> list[int]:
    return [int(next(iter(run(sample).values())).argmax()) for sample in workload.samples("val")]


def percent_equal(first: list[int], second: list[int]) -> float:
    return 100 * sum(a == b for a, b in zip(first, second, strict=True)) / len(first)
