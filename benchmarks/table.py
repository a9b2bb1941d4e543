"""A Markdown table of results, with notes on what failed."""

import sys
import textwrap
from dataclasses import dataclass, field
from typing import Protocol

from benchmarks.engines.engine import Failure
from benchmarks.workload import Workload

MAX_REASON_LENGTH = 400


class Entrant(Protocol):
    """An engine or a quantizer."""

    @property
    def title(self) -> str: ...

    @property
    def is_peer(self) -> bool: ...


@dataclass
class Table:
    caption: str
    columns: list[str]
    rows: list[list[str]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    intaglio_failed: bool = False

    def add_row(self, cells: list[str]) -> None:
        self.rows.append(cells)
        print(f"[{', '.join(cells)}]", file=sys.stderr)  # A whole table can take many minutes.

    def failure_cell(self, workload: Workload, entrant: Entrant, failure: Failure) -> str:
        """Notes the reason, and returns the text that points to it."""
        reason = textwrap.shorten(failure.reason, MAX_REASON_LENGTH).replace("`", "'")
        self.notes.append(f"{entrant.title} on {workload.name}: `{reason}`")
        self.intaglio_failed |= not entrant.is_peer
        return f"fails ({len(self.notes)})"

    def markdown(self) -> str:
        alignment = ["---"] + ["---:"] * (len(self.columns) - 1)
        grid = "\n".join(f"| {' | '.join(row)} |" for row in [self.columns, alignment, *self.rows])
        notes = "\n".join(f"{number}. {note}" for number, note in enumerate(self.notes, start=1))
        return "\n\n".join(part for part in (self.caption, grid, notes) if part)
