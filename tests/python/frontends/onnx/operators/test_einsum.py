import intaglio
import numpy as np
import pytest
from checks import assert_close, check_op, raises_naming, run_everywhere
from models import Builder, noise, samples_for


def einsum_model(equation, shapes):
    b = Builder()
    inputs = [b.input(f"x{index}", shape) for index, shape in enumerate(shapes)]
    return b.model(y=b.op("Einsum", *inputs, equation=equation))


@pytest.mark.parametrize(
    ("equation", "shapes"),
    [
        ("bqc,bchw->bqhw", [[2, 5, 7], [2, 7, 3, 4]]),
        ("bnhd,bmhd->bhnm", [[1, 5, 3, 7], [1, 4, 3, 7]]),
        ("ij,jk,kl->li", [[2, 3], [3, 4], [4, 5]]),
        ("ij,ij,j->i", [[2, 3], [2, 3], [3]]),
        ("abc,cbd", [[2, 3, 4], [4, 3, 5]]),
        ("aB", [[2, 3]]),
        ("i , j", [[2], [3]]),
        ("ij,k->k", [[2, 3], [4]]),
        (",i->i", [[], [3]]),
        ("ii", [[4, 4]]),
        ("ijii,j->ji", [[3, 2, 3, 3], [2]]),
        ("...ij,...jk", [[2, 1, 3, 4], [1, 5, 4, 2]]),
        ("i...j,...j->...i", [[2, 3, 4, 5], [4, 5]]),
        ("ij,jk->ik", [[2, 1], [3, 4]]),
    ],
    ids=str,
)
def test_einsum(equation, shapes):
    model = einsum_model(equation, shapes)
    (inputs,) = samples_for(model, 1)
    found = run_everywhere(intaglio.compile(model, precision="float"), inputs)
    assert_close({"y": np.asarray(np.einsum(equation, *inputs.values()))}, found)


def test_einsum_with_weights():
    check_op("Einsum", [2, 9, 19], noise(3, 19, 5), equation="bnc,hcd->bhnd")


@pytest.mark.parametrize(
    ("equation", "words"),
    [
        ("ij", "2 inputs"),
        ("ijk,jk", "rank 2"),
        ("i.j,jk", "only letters"),
        ("ij,jk->ii", "letter i"),
        ("ij,jk->z", "letter z"),
        ("ij,kj", "size 3"),
        ("ii,jk", "diagonal"),
    ],
)
def test_a_wrong_equation_is_explained(equation, words):
    with raises_naming("Einsum", words):
        intaglio.compile(einsum_model(equation, [[2, 3], [3, 4]]), precision="float")
