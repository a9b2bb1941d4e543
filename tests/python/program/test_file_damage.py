"""No change to an .itg file goes unnoticed."""

from pathlib import Path

import intaglio
import pytest
from checks import file_bytes, raises_naming
from models import samples_for, small_model


@pytest.fixture(scope="module")
def intact():
    return file_bytes(intaglio.compile(small_model(), samples_for(small_model(), 2)))


def assert_refused(content, *words):
    # A new file each time, since some file systems flush one that is overwritten.
    Path("model.itg").unlink(missing_ok=True)
    Path("model.itg").write_bytes(content)
    with raises_naming("model.itg", *words):
        intaglio.load("model.itg")


def test_a_flipped_bit_in_any_byte(intact):
    for position in range(len(intact)):
        content = bytearray(intact)
        content[position] ^= 1 << position % 8
        assert_refused(content, "damaged")


def test_truncation_to_any_length(intact):
    assert_refused(b"", "empty")
    for length in range(1, len(intact)):
        assert_refused(intact[:length], "truncated")


@pytest.mark.parametrize("count", [1, 64])
def test_appended_zeros(intact, count):
    assert_refused(intact + bytes(count), "damaged")
