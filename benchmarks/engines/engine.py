"""What every engine provides, and how its failures are caught."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from benchmarks.workload import Runner, Workload


@dataclass(frozen=True)
class Settings:
    threads: int
    cache: Path


@dataclass(frozen=True)
class Failure:
    reason: str


Loader = Callable[[Workload, Settings], Runner]
Result = TypeVar("Result")


@dataclass(frozen=True)
class Engine:
    title: str
    loaders: tuple[Loader, ...]
    """The usual ways to set the engine up. All are measured, and the best result counts."""
    is_peer: bool = True

    def attempt(
        self, workload: Workload, settings: Settings, use: Callable[[Runner], Result]
    ) -> list[Result] | Failure:
        """Calls `use` on each set-up. The engine fails only when every one of them does."""
        results, reasons = [], []
        for load in self.loaders:
            try:
                results.append(use(load(workload, settings)))
            except Exception as error:  # The peers' errors have no narrower base in common.
                reasons.append(f"{type(error).__name__}: {error}")
        return results or Failure(reasons[0])
