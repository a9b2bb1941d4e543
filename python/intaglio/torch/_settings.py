"""What the user asked of a prepared model."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from intaglio import _native


@dataclass(frozen=True)
class ModuleRule:
    """The user's choices for the calls of one module, in the words of `intaglio compile`."""

    # The precisions of the calls' arguments and of their results.
    reads: str | None = None
    gives: str | None = None
    # The range method, or the fixed range, of the calls' results.
    range: str | None = None
    learns: bool = True

    @property
    def has_fixed_range(self) -> bool:
        return self.range is not None and not self.range[0].isalpha()

    def without(self, usual: "ModuleRule") -> "ModuleRule":
        """Drop the choices that hold for the whole model, which would otherwise outrank a neighbour's."""
        return replace(
            self,
            reads=None if self.reads == usual.gives else self.reads,
            gives=None if self.gives == usual.gives else self.gives,
            range=None if self.range == usual.range else self.range,
        )

    def apply(self, call: _native.Call) -> None:
        if self.reads == "float":
            call.is_float = True
        elif self.reads:
            call.set_reads(self.reads)
        if self.gives:
            call.set_gives(self.gives)
        if self.range:
            call.set_range(self.range)


@dataclass(frozen=True)
class Settings:
    march: str | None = None
    precision: str = "int8"
    activation_scales: str | None = None
    symmetric: bool = False
    round_products: bool = False
    ranges: str = "auto"
    learns: bool = True
    # Keyed by the module's full name. A module inherits no rule from its parent here.
    rules: Mapping[str, ModuleRule] = field(default_factory=dict)

    def rule(self, module: str) -> ModuleRule:
        return self.rules.get(module, _NO_RULE)

    def apply(self, words: _native.OptionWords) -> None:
        words.march = self.march
        words.precision = self.precision
        words.activation_scales = self.activation_scales
        words.symmetric = self.symmetric
        words.round_products = self.round_products
        words.ranges = self.ranges

    def words(self) -> _native.OptionWords:
        words = _native.OptionWords()
        self.apply(words)
        return words

    def differences(self, other: "Settings") -> list[str]:
        """Name the differing settings that change where and how finely the model is rounded."""
        names = ["march", "precision", "activation_scales", "symmetric", "round_products"]
        changed = [name for name in names if getattr(self, name) != getattr(other, name)]
        for module in sorted({*self.rules, *other.rules}):
            ours, theirs = self.rule(module), other.rule(module)
            if (ours.reads, ours.gives) != (theirs.reads, theirs.gives):
                changed.append(f"the precision of {module!r}")
        return changed

    @staticmethod
    def from_json(saved: Mapping[str, Any]) -> "Settings":
        rules = {name: ModuleRule(**rule) for name, rule in saved["rules"].items()}
        return Settings(**{**saved, "rules": rules})


_NO_RULE = ModuleRule()
