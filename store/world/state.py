"""Reading the world: now, as of a time, and through its history."""

from __future__ import annotations

import itertools
import json
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from .. import identity
from ..database import column, db, rows
from .ontology import IN_VIEW, PREDICATES, ROOM, Value
from .schema import PRESENCE, PRESENT, SNAPSHOT

MOST_IN_VIEW = 500

# The same columns as `standing`, so that one query serves for any time.
_AS_OF = """(SELECT now.subject, now.predicate, now.source, past.kind, said.value, past.held, past.evidence_id
    FROM standing AS now CROSS JOIN observation AS past ON past.evidence_id = (
        SELECT evidence_id FROM observation CROSS JOIN assertion USING (evidence_id)
        WHERE subject = now.subject AND source = now.source AND predicate = now.predicate
        AND held <= :at AND learned <= :known_at ORDER BY held DESC, evidence_id DESC LIMIT 1)
    CROSS JOIN assertion AS said ON said.evidence_id = past.evidence_id AND said.predicate = now.predicate)"""
_OF_SUBJECTS = "subject IN (SELECT value FROM json_each(:subjects))"


@dataclass(frozen=True)
class Moment:
    """How things stood `at` one time, going by what had been learned by `known_at`. By default, now."""

    at: float = math.inf
    known_at: float = math.inf

    def rows(self, sql: str, **parameters: Any) -> list[Any]:
        """Runs a query in which `{state}` stands for the state at this moment."""
        sql = sql.replace("{state}", "standing" if self == NOW else _AS_OF)
        return (
            db.connection().execute(sql, {"at": self.at, "known_at": self.known_at, **parameters}).fetchall()
        )


NOW = Moment()


@dataclass(frozen=True)
class Fact:
    subject: str
    predicate: str
    source: str
    kind: str
    value: Value
    held: float
    evidence: int


@dataclass(frozen=True)
class Conflict:
    one: Fact
    other: Fact


@dataclass(frozen=True)
class Sighting:
    """One person or thing, whichever of its aliases was seen."""

    entity: str
    name: str
    presence: Fact  # its time is since when it is in view, or else when it was last seen
    facts: tuple[Fact, ...]  # from every camera that sees it, or else from the last that did
    conflicts: tuple[Conflict, ...]
    near: str  # the name of whoever was beside it as it left the view
    photo: str | None  # an id for `Store.media`

    @property
    def in_view(self) -> bool:
        return self.presence.value == IN_VIEW

    @property
    def called(self) -> str:
        return self.name or self.presence.kind

    def value(self, predicate: str) -> Value | None:
        """The latest that says anything."""
        said = [fact for fact in self.facts if fact.predicate == predicate and fact.value != ""]
        return said[-1].value if said else None


@dataclass(frozen=True)
class Change:
    evidence: int
    source: str
    held: float
    learned: float
    confidence: float
    values: dict[str, Value]


def in_view(moment: Moment, kind: str | None = None) -> list[str]:
    sql = f"SELECT subject FROM {{state}} WHERE {PRESENT}{' AND kind = :kind' if kind else ''}"
    return [subject for (subject,) in moment.rows(f"{sql} LIMIT {MOST_IN_VIEW}", kind=kind)]


def last_gone(moment: Moment, limit: int, kind: str | None = None, scope: str = "") -> list[str]:
    sql = f"SELECT subject FROM {{state}} AS gone WHERE {PRESENCE} AND value != '{IN_VIEW}'"
    if kind:
        sql += " AND kind = :kind"
    if scope:
        sql += (
            " AND (source = :scope OR EXISTS (SELECT 1 FROM {state} WHERE subject = gone.subject"
            " AND predicate = 'zone' AND value = :scope COLLATE NOCASE))"
        )
    found = moment.rows(f"{sql} ORDER BY evidence_id DESC LIMIT :limit", kind=kind, scope=scope, limit=limit)
    return [subject for (subject,) in found]


def within(moment: Moment, subjects: list[str], scope: str) -> list[str]:
    """Those in a zone, or on a camera."""
    found = moment.rows(
        f"SELECT DISTINCT subject FROM {{state}} WHERE {_OF_SUBJECTS} AND predicate = 'zone'"
        " AND (source = :scope OR value = :scope COLLATE NOCASE)",
        subjects=json.dumps(subjects),
        scope=scope,
    )
    return [subject for (subject,) in found]


def ranked(moment: Moment, scope: str, limit: int) -> list[Sighting]:
    """What is in view first, and then what has a name, and then the most recently seen."""
    present = within(moment, in_view(moment), scope) if scope else in_view(moment)
    found = sightings(moment, present + last_gone(moment, limit, scope=scope))
    return sorted(found, key=lambda each: (not each.in_view, not each.name, -each.presence.held))[:limit]


def sightings(moment: Moment, subjects: Iterable[str]) -> list[Sighting]:
    entities = dict.fromkeys(map(identity.canonical, subjects))
    return [found for entity in entities if (found := _sighting(moment, entity))]


def room(moment: Moment) -> list[Fact]:
    return _facts(moment, [ROOM])


def history(entity: str, limit: int) -> list[Change]:
    """Newest first."""
    found = rows(
        "SELECT evidence_id, source, held, learned, confidence, (SELECT json_group_object(predicate, value)"
        " FROM assertion WHERE evidence_id = observation.evidence_id) FROM observation"
        " WHERE subject IN (SELECT value FROM json_each(?)) ORDER BY evidence_id DESC LIMIT ?",
        *(json.dumps(identity.group(entity)), limit),
    )
    return [
        Change(id, source, held, known, sure, json.loads(said))
        for id, source, held, known, sure, said in found
    ]


def next_change(at: float, later: bool) -> float | None:
    nearest, side = ("min", ">") if later else ("max", "<")
    return column(f"SELECT {nearest}(held) FROM observation WHERE held {side} ?", at)[0]


def span() -> tuple[float | None, float | None]:
    return rows(
        "SELECT (SELECT held FROM observation ORDER BY evidence_id LIMIT 1),"
        " (SELECT learned FROM observation ORDER BY evidence_id DESC LIMIT 1)"
    )[0]


def _sighting(moment: Moment, entity: str) -> Sighting | None:
    presences = _facts(moment, identity.group(entity), PRESENCE)
    if not (current := [fact for fact in presences if fact.value == IN_VIEW] or presences[-1:]):
        return None
    presence = current[-1]
    facts = _facts(moment, [fact.subject for fact in current])
    near = [str(fact.value) for fact in facts if fact.predicate == "near" and presence.value != IN_VIEW]
    return Sighting(
        entity=entity,
        name=identity.name_of(entity) or "",
        presence=presence,
        facts=tuple(facts),
        conflicts=_conflicts(facts),
        near=(identity.name_of(near[-1]) or "someone") if near else "",
        photo=_photo(facts),
    )


def _facts(moment: Moment, subjects: Sequence[str], condition: str = "1") -> list[Fact]:
    """In the order that they were learned."""
    found = moment.rows(
        "SELECT subject, predicate, source, kind, value, held, evidence_id"
        f" FROM {{state}} WHERE {_OF_SUBJECTS} AND {condition} ORDER BY +evidence_id",
        subjects=json.dumps(subjects),
    )
    return list(itertools.starmap(Fact, found))


def _conflicts(facts: list[Fact]) -> tuple[Conflict, ...]:
    return tuple(
        Conflict(one, other)
        for one, other in itertools.combinations(facts, 2)
        if one.predicate == other.predicate
        and one.source != other.source
        and not (rule := PREDICATES[one.predicate]).relative
        and rule.values.disagree(one.value, other.value)
    )


def _photo(facts: list[Fact]) -> str | None:
    places = [fact.evidence for fact in facts if fact.predicate in ("across", "down")]
    return column(
        "SELECT cast(max(id) AS text) FROM derivation JOIN evidence ON id = evidence_id"
        " WHERE derivation.source_id = ? AND +kind = ?",
        *(max(places, default=0), SNAPSHOT),
    )[0]
