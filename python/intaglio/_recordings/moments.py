"""What every kind of recording gives."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Protocol

from intaglio._values import Outputs


@dataclass(frozen=True)
class Moment:
    """A model's inputs at one time."""

    name: str
    """Its place in the recording."""
    time: float
    """In seconds from the recording's start."""
    pictures: Outputs
    """Upright RGB pixels of 8 or 16 bits, as [height, width, 3]."""
    arrays: Outputs = field(default_factory=dict)


class Recording(Protocol):
    seconds: float
    """The length, or 0 if the recording does not tell."""

    def moments(self, interval: float) -> Iterator[Moment]:
        """Give about one in each interval of this many seconds, or with 0 all."""
