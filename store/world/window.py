"""The few sentences of the world that bear on some words, and the summary of a scope."""

from __future__ import annotations

import itertools
import textwrap
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace

from .. import identity
from . import matching, state, wording
from .ontology import UNWATCHED
from .state import Fact, Moment, Sighting

MOST_NOTES = 3
SUMMARY_CHARACTERS = 600
SUMMARISED = 100
FRESH_SECONDS = 600


@dataclass(frozen=True)
class Query:
    text: str
    now: float  # what ages are counted from
    moment: Moment = state.NOW
    zones: tuple[str, ...] = ()
    tracked: Collection[str] | None = None  # what the cameras hold now, which the disk may lag behind


@dataclass(frozen=True)
class Note:
    text: str
    fact: Fact  # what it rests on
    photo: str | None = None
    count: int = 0  # how many it says are in view


@dataclass(frozen=True)
class Summary:
    text: str
    evidence: tuple[str, ...]


def notes(query: Query, meanings: matching.Meanings) -> list[Note]:
    about = matching.topics(query.text, query.zones, meanings)
    found = itertools.chain(_of_things(query, about), _of_zones(query, about.zones))
    return [*itertools.islice(found, MOST_NOTES), *_of_the_room(query)]


def summary(query: Query, found: list[Sighting], with_the_room: bool) -> Summary:
    present = [each for each in found if each.in_view]
    last_of_each: dict[str, Sighting] = {}
    for each in found:
        if not each.in_view:
            last_of_each.setdefault(each.called, each)
    gone = list(last_of_each.values())[:MOST_NOTES]
    room = _of_the_room(query) if with_the_room else []
    sentences = [
        *([f"In view: {wording.roll(present)}"] if present else []),
        *(note.text for note in room),
        *(wording.last_seen(each, _called(each), query.now) for each in gone),
    ]
    facts = [*(each.presence for each in (*present, *gone)), *(note.fact for note in room)]
    text = textwrap.shorten(" ".join(f"{each}." for each in sentences), SUMMARY_CHARACTERS, placeholder="…")
    return Summary(text, tuple(str(fact.evidence) for fact in facts))


def _of_things(query: Query, about: matching.Topics) -> Iterator[Note]:
    named = _sightings(query, about.entities[:MOST_NOTES])
    yield from (_note(query, [each], each.name) for each in named)
    for kind, said in about.kinds.items():
        if not any(each.presence.kind == kind for each in named):
            yield from _of_a_kind(query, kind, said)
    for lost in named:
        if not lost.in_view and lost.presence.kind != identity.PERSON:
            yield from _lookalikes(query, lost)


def _of_a_kind(query: Query, kind: str, said: str = "") -> Iterator[Note]:
    """Those in view, and the last to go, unless one of those may be that one again."""
    held = [each for each in state.in_view(query.moment, kind) if _is_tracked(query, each)]
    present = list(dict.fromkeys(map(identity.canonical, held)))
    shown = _sightings(query, present[: wording.MOST_PLACES])
    maybe = f" (maybe the {said})" if said else ""
    if shown:
        what = _called(shown[0]) if len(present) == 1 else wording.counted(len(present), kind)
        yield replace(_note(query, shown, what + maybe), count=len(present))
        if query.moment != state.NOW:  # a small model would add one that had gone to the count
            return
    candidates = [*state.in_view(query.moment, kind)[:1], *state.last_gone(query.moment, 1, kind)]
    for gone in [each for each in _sightings(query, candidates) if not each.in_view][:1]:
        if all(each.presence.held < gone.presence.held for each in shown):
            yield _note(query, [gone], _called(gone, "another" if shown else "") + maybe)


def _lookalikes(query: Query, lost: Sighting) -> Iterator[Note]:
    """A thing that comes back is not always recognised."""
    kind = lost.presence.kind
    subjects = state.in_view(query.moment, kind)[:1] or state.last_gone(query.moment, 1, kind)
    for other in _sightings(query, subjects):
        if not other.name and other.presence.held > lost.presence.held:
            yield _note(query, [other], f"{_called(other)} (maybe the same one)")


def _of_zones(query: Query, zones: list[str]) -> Iterator[Note]:
    for zone in zones:
        subjects = state.within(query.moment, state.in_view(query.moment), zone)
        if there := [each for each in _sightings(query, subjects) if each.in_view]:
            yield Note(
                f"In the {zone} area you see {wording.roll(there)}", there[0].presence, None, len(there)
            )


def _of_the_room(query: Query) -> list[Note]:
    found = []
    for fact in state.room(query.moment)[-1:]:
        seconds = query.now - fact.held
        since = f", as mapped {wording.age(seconds)}" if seconds > FRESH_SECONDS else ""
        found += [Note(f"The room{since}: {str(fact.value).rstrip('.')}", fact)] if fact.value else []
    return found


def _note(query: Query, sightings: list[Sighting], what: str) -> Note:
    first = sightings[0]
    text = wording.now_seen(sightings, what) if first.in_view else wording.last_seen(first, what, query.now)
    return Note(text, first.presence, first.photo, int(first.in_view))


def _sightings(query: Query, subjects: list[str]) -> list[Sighting]:
    return [
        each
        if not each.in_view or _is_tracked(query, each.presence.subject)
        else replace(each, presence=replace(each.presence, value=UNWATCHED))
        for each in state.sightings(query.moment, subjects)
    ]


def _is_tracked(query: Query, subject: str) -> bool:
    return query.tracked is None or subject in query.tracked


def _called(sighting: Sighting, article: str = "") -> str:
    kind = sighting.presence.kind
    return sighting.name or f"{article or ('an' if kind[:1] in 'aeiou' else 'a')} {kind}"
