"""The generated page is what the code generates now."""

from pathlib import Path

from command import succeed

OPERATORS_PAGE = Path(__file__).resolve().parents[2] / "docs" / "operators.md"


def test_the_operators_page_is_current():
    page = succeed("operators").stdout
    assert "| Conv | int8, int16, float |" in page
    assert OPERATORS_PAGE.read_text() == page, "run `intaglio operators > docs/operators.md`"
