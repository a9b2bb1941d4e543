"""Which arguments of which calls are rounded, and to what scales. Checkpoints hold this."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, field, replace

import numpy as np

from intaglio._native import Error
from intaglio.torch._settings import Settings
from intaglio.torch._tape import Call, Tape

FORMAT_VERSION = 1


@dataclass(frozen=True)
class Scale:
    # A pickled model holds these names, so the scale stays `step`, as in a tensor's description.
    step: float
    # The zero point counts in signed codes.
    zero_point: int
    # The scales of a group exchange codes, so they have one precision. They are learned together.
    group: int
    bits: int

    @property
    def half(self) -> int:
        return 1 << (self.bits - 1)

    @property
    def range(self) -> tuple[float, float]:
        return self.step * (-self.half - self.zero_point), self.step * (self.half - 1 - self.zero_point)

    def with_bits(self, bits: int) -> "Scale":
        finer = 1 << (bits - self.bits)
        return Scale(self.step / finer, self.zero_point * finer, self.group, bits)

    def covering(self, other: "Scale") -> "Scale":
        if self.zero_point == other.zero_point:
            return replace(self, step=max(self.step, other.step))
        low, high = min(self.range[0], other.range[0]), max(self.range[1], other.range[1])
        step = float(np.float32((high - low) / (2 * self.half - 1)))
        return replace(self, step=step, zero_point=round(-low / step) - self.half)


@dataclass(frozen=True)
class Reading:
    # The axis of per-channel scales, counted from the end. It is None if there is one scale.
    axis: int | None
    scales: tuple[int, ...]

    def fits(self, shape: Sequence[int]) -> bool:
        return self.axis is None or (-self.axis <= len(shape) and shape[self.axis] == len(self.scales))

    def renumbered(self, numbers: Sequence[int]) -> "Reading":
        return Reading(self.axis, tuple(numbers[number] for number in self.scales))


def marks_of(call: Call) -> list[str]:
    """Give a call's entries in `Table.known`. A call that saw only an empty tensor is planned again later."""
    return [f"empty {call.edge}"] if call.reads_nothing else [call.edge, call.identity]


def new_calls(tape: Tape, known: set[str], *, is_training: bool) -> list[Call]:
    """Find the unplanned calls. Only layers and stubs count in training, whose paths may never be deployed,
    as with stochastic depth."""
    return [
        call
        for call in tape.keyed_calls
        if (call.has_own_scales or not is_training)
        and (call.identity if is_training else call.edge) not in known
        and marks_of(call)[0] not in known
    ]


class _Partition:
    def __init__(self, count: int) -> None:
        self._parents = list(range(count))

    def first_of(self, member: int) -> int:
        while self._parents[member] != member:
            member = self._parents[member]
        return member

    def join(self, one: int, other: int) -> None:
        first, second = sorted((self.first_of(one), self.first_of(other)))
        self._parents[second] = first


@dataclass
class Table:
    # The settings that the table was calibrated with.
    settings: Settings
    known: set[str] = field(default_factory=set)
    scales: list[Scale] = field(default_factory=list)
    # Keyed by the call's identity, and then by the argument's position.
    readings: dict[str, dict[int, Reading]] = field(default_factory=dict)
    # By scope: the scales of what a module gives.
    results: dict[str, Reading] = field(default_factory=dict)
    # By group: the modules that read or give its tensors.
    modules: list[set[str]] = field(default_factory=list)

    def scaled(self, factors: Sequence[float]) -> "Table":
        """Give a table with each group's scales multiplied by the group's factor."""
        scales = [
            replace(scale, step=float(np.float32(scale.step) * np.float32(factors[scale.group])))
            for scale in self.scales
        ]
        return replace(self, scales=scales)

    def scales_read_by(self, identities: Iterable[str]) -> set[int]:
        readings = (
            reading for identity in identities for reading in self.readings.get(identity, {}).values()
        )
        return {number for reading in readings for number in reading.scales}

    def joined(self, other: "Table", *, widens: bool) -> "Table":
        """Join two paths' tables. A scale that both have keeps our value, or `widens` to cover both."""
        numbers = range(len(self.scales), len(self.scales) + len(other.scales))
        scales = self.scales + [replace(one, group=one.group + len(self.modules)) for one in other.scales]
        same = _Partition(len(scales))
        readings = {identity: dict(arguments) for identity, arguments in self.readings.items()}
        for identity, arguments in other.readings.items():
            for position, reading in arguments.items():
                theirs = reading.renumbered(numbers)
                ours = readings.setdefault(identity, {}).setdefault(position, theirs)
                for at in range(max(len(ours.scales), len(theirs.scales))):
                    same.join(ours.scales[at % len(ours.scales)], theirs.scales[at % len(theirs.scales)])
        results = {scope: reading.renumbered(numbers) for scope, reading in other.results.items()}
        both = Table(
            self.settings,
            self.known | other.known,
            scales,
            readings,
            results | self.results,
            self.modules + other.modules,
        )
        return both._merged(same, len(scales) if widens else len(self.scales))

    def _merged(self, same: _Partition, counted: int) -> "Table":
        """Make each part one scale, which covers its first member and those numbered below `counted`."""
        groups = _Partition(len(self.modules))
        for number, scale in enumerate(self.scales):
            groups.join(scale.group, self.scales[same.first_of(number)].group)
        group_numbers = _dense(groups.first_of(group) for group in range(len(self.modules)))
        modules: list[set[str]] = [set() for _ in set(group_numbers)]
        for group, names in enumerate(self.modules):
            modules[group_numbers[group]] |= names
        bits = [8] * len(modules)
        for scale in self.scales:
            bits[group_numbers[scale.group]] = max(bits[group_numbers[scale.group]], scale.bits)

        numbers = _dense(same.first_of(number) for number in range(len(self.scales)))
        scales: list[Scale] = []
        for number, scale in enumerate(self.scales):
            group = group_numbers[scale.group]
            scale = replace(scale.with_bits(bits[group]), group=group)
            if numbers[number] == len(scales):
                scales.append(scale)
            elif number < counted:
                scales[numbers[number]] = scales[numbers[number]].covering(scale)
        readings = {
            identity: {position: reading.renumbered(numbers) for position, reading in arguments.items()}
            for identity, arguments in self.readings.items()
        }
        results = {scope: reading.renumbered(numbers) for scope, reading in self.results.items()}
        return Table(self.settings, self.known, scales, readings, results, modules)

    def to_bytes(self) -> bytes:
        saved = {
            "format": FORMAT_VERSION,
            "settings": asdict(self.settings),
            "known": sorted(self.known),
            "scales": [(scale.step, scale.zero_point, scale.group, scale.bits) for scale in self.scales],
            "readings": {
                identity: {position: asdict(reading) for position, reading in arguments.items()}
                for identity, arguments in self.readings.items()
            },
            "results": {scope: reading.scales for scope, reading in self.results.items()},
            "modules": [sorted(names) for names in self.modules],
        }
        return json.dumps(saved, sort_keys=True, separators=(",", ":")).encode()

    @staticmethod
    def from_bytes(data: bytes) -> "Table":
        try:
            saved = json.loads(data)
            if saved["format"] > FORMAT_VERSION:
                raise Error(
                    f"the checkpoint's scales are of format {saved['format']}, but this Intaglio reads up to "
                    f"{FORMAT_VERSION}. Upgrade it."
                )
            return Table(
                Settings.from_json(saved["settings"]),
                set(saved["known"]),
                [Scale(*row) for row in saved["scales"]],
                {
                    identity: {
                        int(at): Reading(one["axis"], tuple(one["scales"])) for at, one in found.items()
                    }
                    for identity, found in saved["readings"].items()
                },
                {scope: Reading(None, tuple(scales)) for scope, scales in saved["results"].items()},
                [set(names) for names in saved["modules"]],
            )
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise Error(
                f"the checkpoint's table of scales is damaged ({error}). Averaging checkpoints does that. "
                "Delete its key 'intaglio_table' to load the weights alone, and calibrate again."
            ) from error


def _dense(labels: Iterable[int]) -> list[int]:
    """Renumber the labels from 0, in the order of their first appearance."""
    numbers: dict[int, int] = {}
    return [numbers.setdefault(label, len(numbers)) for label in labels]
