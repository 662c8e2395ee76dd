"""Sightings in words, addressed to the chat model. Every word costs it time, so they are few."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

from ..identity import PERSON
from .ontology import LEFT
from .state import Sighting

MOST_PLACES = 3
MOST_KINDS = 8
_UNITS = (("day", 86_400), ("hour", 3600), ("minute", 60))


def age(seconds: float) -> str:
    for unit, length in _UNITS:
        if seconds >= length:
            return f"{counted(round(seconds / length), unit)} ago"
    return "less than a minute ago"


def counted(count: int, noun: str) -> str:
    if count != 1:
        noun = (
            "people" if noun == PERSON else noun + ("es" if noun.endswith(("ss", "x", "ch", "sh")) else "s")
        )
    return f"{count} {noun}"


def place(sighting: Sighting) -> str:
    if zone := sighting.value("zone"):
        return f"in the {zone} area"
    across = sighting.value("across")
    side = (
        "in"
        if across is None
        else f"{('on the left', 'in the middle', 'on the right')[int(2.99 * float(across))]} of"
    )
    return f"{side} the {sighting.presence.source} camera's view"


def doubt(sighting: Sighting) -> str:
    """Why it may not be there, or not be that."""
    reasons = [
        f"{clash.one.source} says {clash.one.value} but {clash.other.source} says {clash.other.value}"
        for clash in sighting.conflicts
        if clash.one.predicate in ("is_a", "zone")
    ][:1]
    if sighting.near:
        reasons.insert(0, f"{sighting.near} was near it and may have moved it")
    elif sighting.presence.value == LEFT and sighting.presence.kind != PERSON:
        reasons.insert(0, "it may have been moved since")
    elif not sighting.in_view and sighting.presence.value != LEFT:
        reasons.insert(0, "you have not watched since")
    return ", and ".join(reasons)


def last_seen(sighting: Sighting, what: str, now: float) -> str:
    return _doubting(f"You last saw {what} {place(sighting)}, {age(now - sighting.presence.held)}", sighting)


def now_seen(sightings: Sequence[Sighting], what: str) -> str:
    places = " and ".join(list(dict.fromkeys(map(place, sightings)))[:MOST_PLACES])
    distance = sightings[0].value("distance") if len(sightings) == 1 else None
    away = f", {float(distance):.1f} metres away" if distance else ""
    overlap = len({each.presence.source for each in sightings}) > 1
    fewer = ", or fewer if the cameras see the same ones" if overlap else ""
    return _doubting(f"You see {what} {places}{away}{fewer}", sightings[0])


def roll(sightings: Sequence[Sighting]) -> str:
    names = [each.name for each in sightings if each.name]
    kinds = Counter(each.presence.kind for each in sightings if not each.name)
    return ", ".join([*names, *(counted(count, kind) for kind, count in kinds.most_common())][:MOST_KINDS])


def _doubting(statement: str, sighting: Sighting) -> str:
    return f"{statement}, but {reason}" if (reason := doubt(sighting)) else statement
