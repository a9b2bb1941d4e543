"""Running the `intaglio` command."""

import re
import subprocess
import sys
from pathlib import Path

COMMAND = [sys.executable, "-m", "intaglio"]
# Only so that a hang fails instead of blocking the suite.
TIMEOUT = 60


def execute(*arguments, program=COMMAND, **options):
    words = [str(word) for word in [*program, *arguments]]
    result = subprocess.run(words, capture_output=True, encoding="utf-8", timeout=TIMEOUT, **options)
    # Whether a command lasts long enough to print its progress depends on the machine.
    result.stderr = re.sub(r"(?m)^progress: .*\n", "", result.stderr)
    return result


def succeed(*arguments, **options):
    result = execute(*arguments, **options)
    assert result.returncode == 0, result.stderr
    return result


def _working_folder():
    return {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}


def refuse(*arguments, naming, **options):
    """The command fails without a crash, says each of `naming` on stderr, and changes no file."""
    before = _working_folder()
    result = execute(*arguments, **options)
    assert result.returncode in (1, 2), result.stderr
    assert "Traceback" not in result.stderr
    assert [word for word in naming if word not in result.stderr] == [], result.stderr
    assert _working_folder() == before
    return result


def row_of(table, first_cell):
    """The other cells of the one line that starts with this one."""
    (row,) = (cells for cells in map(str.split, table.splitlines()) if cells[:1] == [first_cell])
    return row[1:]
