"""Times single operators against a copy of their bytes, to find the shapes and types on which one is slow.

python -m benchmarks.cliffs [WORD]

With a word, only the operators whose titles hold it are timed.
"""

import sys
from typing import Any

import intaglio
import numpy as np
from numpy.typing import NDArray

from benchmarks.cliff_cases import ELEMENTS, HEAVY, SIMPLE, Case, inputs_of, model_of
from benchmarks.table import Table
from benchmarks.timing import interleaved_milliseconds
from benchmarks.workload import Runner, Tensors

HALF_A_PAGE = 2048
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


def _copies(array: NDArray[Any]) -> list[Runner]:
    """Copies from two places, since on a Zen 3 some distances to the target cost ten times as much."""
    padded = np.ones(array.nbytes + HALF_A_PAGE, np.uint8)
    first, second = padded[:-HALF_A_PAGE], padded[HALF_A_PAGE:]
    return [lambda _: {"y": first.copy()}, lambda _: {"y": second.copy()}]


def ratio_to_a_copy(case: Case, dtype: str, columns: int) -> float:
    inputs = inputs_of(case, dtype, columns)
    run = compiled(case, inputs, case.precision).run
    largest = max([*inputs.values(), *run(inputs).values()], key=lambda array: array.nbytes)
    own, *copying = interleaved_milliseconds([run, *_copies(largest)], inputs, rounds=1)
    return own / min(copying)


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
