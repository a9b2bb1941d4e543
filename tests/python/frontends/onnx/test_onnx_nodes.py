"""The node tests of the `onnx` package. A case passes or is listed as refused, bar `BEYOND_FLOAT32`.

Choose cases with `-k`, as in `-k "scatter and not expanded"`. `-rs` shows why each is refused.
"""

import collections
import functools
from pathlib import Path

import intaglio
import numpy as np
import pytest
from checks import assert_same_bytes
from node_cases import all_cases, compile_case, is_in_scope, named_arrays

CASES = all_cases()
REFUSED = set(Path(__file__).with_name("refused_node_tests.txt").read_text().split())
LEAST_SHARE_PASSING = 0.95
# These count as failed. Log1p's input is a double that is -1 as a float, so the result is -inf and not -36.7.
# The inverse DFTs expect the rounding noise of their reference, 2e-7, within 1e-7, where the true value is 0.
BEYOND_FLOAT32 = {"log1p_near_negative_one_float64", "dft_inverse", "dft_inverse_opset19"}


def assert_matches(wanted, found, case):
    assert found.keys() == wanted.keys()
    for name, value in wanted.items():
        array = np.asarray(value)
        assert (found[name].dtype, found[name].shape) == (array.dtype, array.shape), f"output {name}"
        if array.dtype.kind in "biu":
            np.testing.assert_array_equal(found[name], array, f"output {name}")
        else:
            # As in ONNX's own runner: bfloat16 has too few digits for the usual tolerance.
            rtol = max(case.rtol, 2**-6) if array.dtype.name == "bfloat16" else case.rtol
            as_doubles = [each.astype(np.float64) for each in (found[name], array)]
            np.testing.assert_allclose(*as_doubles, rtol, case.atol, err_msg=f"output {name}")


@functools.cache
def refusal_of(name):
    """The compiler's message, or None if the case passes. Anything else raises."""
    case = CASES[name]
    graph = case.model.graph
    for inputs, outputs in case.data_sets:
        try:
            compilation, live = compile_case(case.model, named_arrays(graph.input, inputs))
        except intaglio.Error as error:
            assert "internal error" not in str(error)
            return str(error)
        found = compilation.run(live)
        assert_matches(named_arrays(graph.output, outputs), found, case)
        assert_same_bytes(compilation.run_reference(live), found)
    return None


@pytest.mark.parametrize("name", CASES)
def test_case(name, request):
    if name in BEYOND_FLOAT32:
        request.applymarker(pytest.mark.xfail(raises=AssertionError, strict=True, reason="beyond float32"))
    refusal = refusal_of(name)
    assert (refusal is not None) == (name in REFUSED), refusal or "it passes now, so take it off the list"
    if refusal is not None and is_in_scope(CASES[name]):
        pytest.skip(f"{name} is in scope, but refused: {refusal}")


def test_each_listed_case_exists():
    assert REFUSED - CASES.keys() == set()


def outcome_of(name):
    try:
        return "passed" if refusal_of(name) is None else "refused"
    except (AssertionError, intaglio.Error):
        return "failed"  # `test_case` says how.


def test_nearly_all_in_scope_pass(capsys):
    counts = collections.Counter(outcome_of(name) for name, case in CASES.items() if is_in_scope(case))
    with capsys.disabled():
        print(f"\n{counts.total()} of {len(CASES)} node cases are in scope: {dict(counts)}")
    assert counts["passed"] >= LEAST_SHARE_PASSING * counts.total()
