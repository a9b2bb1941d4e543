"""Times single operators against a copy of their bytes, to find the shapes and types on which one is slow.

python -m benchmarks.cliffs [WORD]

With a word, only the operators whose titles hold it are timed.
"""

import sys

import intaglio

from benchmarks.cliff_cases import ELEMENTS, HEAVY, SIMPLE, Case, inputs_of, model_of
from benchmarks.table import Table
from benchmarks.timing import interleaved_milliseconds
from benchmarks.workload import Tensors

LAST_AXES = [1, 2, 3, 4, 8, 16, 64, 256]
CAPTION = (
    f"Each operator's time on {ELEMENTS:,} elements, over that of copying its largest tensor. "
    "The columns are the length of the last axis."
)


def compiled(case: Case, inputs: Tensors, precision: str) -> intaglio.Compilation:
    bounds = {
        name: "<=" + "x".join(map(str, array.shape))
        for name, array in inputs.items()
        if case.is_bounded and array.ndim > 1
    }
    samples = [] if precision == "float" else [inputs]
    return intaglio.compile(
        model_of(case, inputs), samples, input_shapes=bounds, precision=precision, threads=1
    )


def ratio_to_a_copy(case: Case, dtype: str, columns: int) -> float:
    inputs = inputs_of(case, dtype, columns)
    run = compiled(case, inputs, case.precision).run
    largest = max([*inputs.values(), *run(inputs).values()], key=lambda array: array.nbytes)
    own, copying = interleaved_milliseconds([run, lambda _: {"y": largest.copy()}], inputs, rounds=1)
    return own / copying


def _print_table(cases: list[Case], word: str) -> list[float]:
    table = Table(CAPTION, ["Operator", "Type", *map(str, LAST_AXES)])
    ratios = []
    for case in cases:
        for dtype in case.types if word in case.title else []:
            row = [ratio_to_a_copy(case, dtype, columns) for columns in LAST_AXES]
            table.add_row([case.title, dtype, *(f"{ratio:.1f}" for ratio in row)])
            ratios += row
    print(table.markdown(), end="\n\n")
    return ratios


def main() -> None:
    word = "".join(sys.argv[1:])
    ratios = _print_table(SIMPLE, word)
    print(
        f"{sum(ratio <= 5 for ratio in ratios)} of {len(ratios)} take at most 5 times as long as the copy.\n"
    )
    _print_table(HEAVY, word)


if __name__ == "__main__":
    main()
