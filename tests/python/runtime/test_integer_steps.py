"""The edges of the shortcuts that steps on integers and indices take."""

import intaglio
import numpy as np
import pytest
from checks import raises_naming, run_everywhere
from models import Builder


def compiled(op_type, inputs, *constants, **attributes):
    b = Builder()
    names = [b.input(name, array.shape, array.dtype) for name, array in inputs.items()]
    return intaglio.compile(b.model(y=b.op(op_type, *names, *constants, **attributes)), precision="float")


@pytest.mark.parametrize("dtype", [np.int8, np.uint16, np.int32, np.uint32, np.int64, np.uint64])
def test_division_is_exact_on_both_sides_of_32_bits(dtype):
    limits = np.iinfo(dtype)
    near = [base + offset for base in (0, 2**16, 2**31, 2**32, 2**53, limits.max) for offset in range(-3, 4)]
    numbers = [number for number in near if limits.min <= number <= limits.max]
    pairs = [(a, b) for a in numbers for b in numbers if b != 0]
    inputs = dict(zip("ab", np.array(pairs, dtype).T.copy(), strict=True))
    quotients = [abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1) for a, b in pairs]
    remainders = [a - quotient * b for (a, b), quotient in zip(pairs, quotients, strict=True)]
    assert run_everywhere(compiled("Div", inputs), inputs)["y"].tolist() == quotients
    assert run_everywhere(compiled("Mod", inputs, fmod=1), inputs)["y"].tolist() == remainders


@pytest.mark.parametrize("dtype", [np.int32, np.int64])
@pytest.mark.parametrize("end", [2**23, 2**23 + 1, 2**24, 2**25])
def test_division_is_exact_on_both_sides_of_what_floats_can_do(end, dtype):
    divisors = np.random.default_rng(0).integers(1, 2 ** (1 + np.arange(3000) % 22))
    # A float's quotient is most likely to round up just under a multiple of the divisor.
    inputs = {"a": (end // divisors * divisors - 1).astype(dtype), "b": divisors.astype(dtype)}
    quotients, remainders = np.divmod(inputs["a"], inputs["b"])
    np.testing.assert_array_equal(run_everywhere(compiled("Div", inputs), inputs)["y"], quotients)
    np.testing.assert_array_equal(run_everywhere(compiled("Mod", inputs, fmod=1), inputs)["y"], remainders)


@pytest.mark.parametrize("dtype", [np.uint8, np.int8, np.int16, np.int32, np.int64])
@pytest.mark.parametrize(
    ("op_type", "function"),
    [("Mul", np.multiply), ("Equal", np.equal), ("Less", np.less), ("GreaterOrEqual", np.greater_equal)],
)
def test_products_wrap_and_comparisons_hold_at_the_ends_of_a_type(op_type, function, dtype):
    limits = np.iinfo(dtype)
    numbers = np.array([limits.min, limits.min + 1, 0, 1, 2, 3, 100, limits.max - 1, limits.max], dtype)
    inputs = {"a": numbers.repeat(len(numbers)), "b": np.tile(numbers, len(numbers))}
    model = compiled(op_type, inputs)
    np.testing.assert_array_equal(run_everywhere(model, inputs)["y"], function(*inputs.values()))
    assert len(model.info()["steps"]) == 1


@pytest.mark.parametrize(("op_type", "truths"), [("And", [0, 0, 1]), ("Or", [0, 1, 1]), ("Xor", [0, 1, 0])])
def test_any_byte_but_zero_is_true(op_type, truths):
    inputs = {"a": np.uint8([0, 0, 2] * 30).view(bool), "b": np.uint8([0, 128, 4] * 30).view(bool)}
    assert compiled(op_type, inputs).run(inputs)["y"].view(np.uint8).tolist() == truths * 30


@pytest.mark.parametrize("entry", [(2,), (3,), (1, 2), (2, 2), (16,)], ids=str)
@pytest.mark.parametrize("dtype", [np.uint8, np.int16, np.float32])
def test_short_entries_are_gathered_whole(entry, dtype):
    inputs = {"x": np.random.default_rng(0).integers(0, 255, (5, 21, *entry)).astype(dtype)}
    places = [*np.arange(-21, 21, 2), 3, 3, 0]
    found = run_everywhere(compiled("Gather", inputs, places, axis=1), inputs)["y"]
    np.testing.assert_array_equal(found, inputs["x"][:, places])


@pytest.mark.parametrize("places", [[], [0], [15, 16], [47], [48], [31, 50], range(51)], ids=str)
def test_true_entries_are_found_among_runs_of_false_ones(places):
    inputs = {"mask": np.isin(np.arange(51), places)}
    assert run_everywhere(compiled("NonZero", inputs), inputs)["y"].tolist() == [list(places)]


@pytest.mark.parametrize("index", [5, -6, 2**63 - 1, -(2**63)])
def test_one_wrong_coordinate_among_many_is_found(index):
    inputs = {"x": np.arange(25, dtype=np.float32).reshape(5, 5), "at": np.arange(38).reshape(19, 2) % 10 - 5}
    model = compiled("GatherND", inputs)
    np.testing.assert_array_equal(model.run(inputs)["y"], inputs["x"][tuple(inputs["at"].T)])
    inputs["at"][9, 1] = index
    with raises_naming(f"index {index} is out of range"):
        model.run(inputs)


@pytest.mark.parametrize("place", [0, 7, 8, 18])
@pytest.mark.parametrize("index", [5, -6, 2**63 - 1, -(2**63), 2**32, -(2**32)])
def test_one_wrong_index_among_many_is_found(index, place):
    inputs = {"x": np.arange(5, dtype=np.float32), "indices": np.arange(19) % 10 - 5}
    model = compiled("GatherElements", inputs)
    np.testing.assert_array_equal(model.run(inputs)["y"], inputs["x"][inputs["indices"]])
    inputs["indices"][place] = index
    with raises_naming(f"index {index} is out of range"):
        model.run(inputs)


@pytest.mark.parametrize("reduction", ["none", "add"])
def test_a_scatter_takes_negative_indices_and_finds_a_wrong_one(reduction):
    inputs = {"x": np.zeros(5, "f"), "indices": np.int64([1, -1, 2]), "updates": np.float32([7, 8, 9])}
    model = compiled("ScatterElements", inputs, reduction=reduction)
    assert model.run(inputs)["y"].tolist() == [0, 7, 9, 0, 8]
    inputs["indices"][2] = 5
    with raises_naming("index 5 is out of range"):
        model.run(inputs)


@pytest.mark.parametrize("dtype", [np.float32, np.int32, np.int64])
@pytest.mark.parametrize("axis", [0, 1])
@pytest.mark.parametrize("shape", [(1, 9), (4, 1), (7, 5), (9, 8)], ids=str)
def test_sums_side_by_side_keep_their_order(shape, axis, dtype):
    inputs = {"x": np.random.default_rng(0).normal(0, 1000, shape).astype(dtype)}
    found = run_everywhere(compiled("CumSum", inputs, axis), inputs)["y"]
    np.testing.assert_array_equal(found, inputs["x"].cumsum(axis, dtype), strict=True)
