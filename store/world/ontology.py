"""What may be asserted of what, and when two sources disagree."""

from __future__ import annotations

import math
from dataclasses import dataclass

from ..identity import PERSON, THING

Value = str | float

UNKNOWN = ""  # takes a text or a number back
ROOM = "room"  # the one subject of its type
IN_VIEW, LEFT, UNWATCHED = "in view", "gone", "unwatched"


@dataclass(frozen=True)
class Text:
    longest: int

    def admits(self, value: Value) -> bool:
        return isinstance(value, str) and len(value) <= self.longest

    def disagree(self, one: Value, other: Value) -> bool:
        """A source with nothing to say contradicts nobody."""
        return bool(one and other) and str(one).casefold() != str(other).casefold()


@dataclass(frozen=True)
class Choice:
    options: tuple[str, ...]

    def admits(self, value: Value) -> bool:
        return value in self.options

    def disagree(self, one: Value, other: Value) -> bool:
        return one != other


@dataclass(frozen=True)
class Number:
    lowest: float
    highest: float
    tolerance: float = 0
    period: float = math.inf

    def admits(self, value: Value) -> bool:
        return value == UNKNOWN if isinstance(value, str) else self.lowest <= value <= self.highest

    def disagree(self, one: Value, other: Value) -> bool:
        if UNKNOWN in (one, other):
            return False
        apart = abs(float(one) - float(other))
        return min(apart, self.period - apart) > self.tolerance


@dataclass(frozen=True)
class Predicate:
    subjects: tuple[str, ...]
    values: Text | Choice | Number
    relative: bool = False  # to its source, so two sources cannot disagree on it
    names_a_person: bool = False  # the value is an entity's id, and is forgotten with that entity


_SEEN = (PERSON, THING)

PREDICATES = {
    "is_a": Predicate(_SEEN, Text(100)),
    "presence": Predicate(_SEEN, Choice((IN_VIEW, LEFT, UNWATCHED)), relative=True),
    "across": Predicate(_SEEN, Number(0, 1), relative=True),  # its middle, as a share of the picture
    "down": Predicate(_SEEN, Number(0, 1), relative=True),
    "bearing": Predicate(_SEEN, Number(-180, 180, tolerance=25, period=360)),  # degrees, the device's frame
    "distance": Predicate(_SEEN, Number(0, 1000, tolerance=0.5)),  # metres
    "posture": Predicate((PERSON,), Choice(("standing", "seated"))),
    "summary": Predicate((ROOM,), Text(300), relative=True),
    # Relations
    "zone": Predicate(_SEEN, Text(100)),
    "near": Predicate((THING,), Text(100), relative=True, names_a_person=True),
}


def check(subject: str, kind: str, predicate: str, value: Value) -> None:
    """Raises `ValueError`, which never quotes the value."""
    subject_type = ROOM if subject == ROOM else PERSON if kind == PERSON else THING
    rule = PREDICATES.get(predicate)
    if rule is None or subject_type not in rule.subjects:
        raise ValueError(f"a {subject_type} has no {predicate}")
    if not rule.values.admits(value):
        raise ValueError(f"{predicate} must be {rule.values}")
