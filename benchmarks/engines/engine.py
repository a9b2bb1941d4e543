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
    timed: bool = False
    """Lets an engine take a faster path that costs accuracy."""


@dataclass(frozen=True)
class Failure:
    reason: str


Loader = Callable[[Workload, Settings], Runner]
Result = TypeVar("Result")


@dataclass(frozen=True)
class Engine:
    title: str
    setups: Callable[[Workload], dict[str, Loader]]
    """The usual ways to set the engine up for a model, by name. All are measured, and the best counts."""
    packages: tuple[str, ...] = ()
    """Those whose versions decide a peer's results."""
    is_peer: bool = True
    tables: tuple[str, ...] = ("accuracy", "latency", "fidelity")
    """Those in which its figures mean something."""

    def attempt(
        self, workload: Workload, settings: Settings, use: Callable[[Runner], Result]
    ) -> list[Result] | Failure:
        """Loads each set-up, and calls `use` on it."""
        return self.attempt_unloaded(workload, lambda _, load: use(load(workload, settings)))

    def attempt_unloaded(
        self, workload: Workload, use: Callable[[str, Loader], Result]
    ) -> list[Result] | Failure:
        """Calls `use` on each set-up's name and loader. The engine fails only when every one of them does."""
        results, reasons = [], []
        for name, load in self.setups(workload).items():
            try:
                results.append(use(name, load))
            except Exception as error:  # The peers' errors have no narrower base in common.
                reasons.append(f"{type(error).__name__}: {error}")
        return results or Failure(reasons[0])
