"""What the eyes have stored: vectors to match against, and profiles to show."""

from __future__ import annotations

import json
from collections.abc import Iterable
from dataclasses import dataclass, field

from . import identity
from .database import column, rows
from .schema import Kind

MOST_SHOWN = 20
_AMONG = "IN (SELECT value FROM json_each(?))"
# From the entity's mentions, or SQLite would walk every sighting of everyone for each card.
_ABOUT = f"FROM mention CROSS JOIN evidence ON id = evidence_id WHERE role = 'about' AND entity_id {_AMONG}"


@dataclass(frozen=True)
class Exemplar:
    evidence_id: str  # `Store.media` gives its picture
    entity: str | None  # none for someone who asked not to be remembered
    profile: str | None  # what the entity is shown as
    has_twin: bool
    vector: bytes = field(repr=False)


@dataclass(frozen=True)
class Label:
    profile: str
    name: str
    noun: str


@dataclass(frozen=True)
class Event:
    """A sighting, a merge or an audit."""

    time: float
    text: str
    label: str  # the camera, the alias, or the occasion


@dataclass(frozen=True)
class Look:
    evidence_id: str
    time: float
    appearance: str
    proposal: str
    noun: str
    confidence: float
    retracted: bool


@dataclass(frozen=True)
class Text:
    evidence_id: str
    time: float
    camera: str
    holder: str
    text: str
    crop_id: str | None  # the crop is raw media, and expires
    fragments: tuple[tuple[str, float, str], ...]  # text, confidence and engine


@dataclass(frozen=True)
class Card:
    """One person or thing, with all its aliases."""

    label: Label
    last_seen: float
    pictures: tuple[str, ...]
    sightings: tuple[Event, ...]
    merges: tuple[Event, ...]
    splits: tuple[Event, ...]
    audits: tuple[Event, ...]
    looks: tuple[Look, ...]
    texts: tuple[Text, ...]


@dataclass(frozen=True)
class Album:
    """All that a page shows of people, or of things."""

    cards: tuple[Card, ...]
    opt_outs: tuple[str, ...]  # evidence ids
    rejected: tuple[Look, ...]
    texts: tuple[Text, ...]


def exemplars(kinds: Iterable[str], model: str) -> list[Exemplar]:
    found = rows(
        "SELECT id, entity_id, has_twin, vector FROM sample JOIN evidence ON id = evidence_id"
        f" WHERE model = ? AND kind {_AMONG} ORDER BY id",
        *(model, json.dumps(list(kinds))),
    )
    return [
        Exemplar(str(id), entity, entity and identity.canonical(entity), bool(has_twin), vector)
        for id, entity, has_twin, vector in found
    ]


def labels(entities: Iterable[str]) -> dict[str, Label]:
    """Of those that are stored."""
    stored = column(f"SELECT id FROM entity WHERE id {_AMONG}", json.dumps(list(entities)))
    return {entity: _label(entity) for entity in stored}


def due_for_review(model: str, after_seconds: float) -> Look | None:
    due = column(
        "SELECT evidence_id FROM verdict JOIN sample USING (evidence_id)"
        " WHERE model = ? AND reviewed <= (SELECT age FROM state) - ? ORDER BY reviewed LIMIT 1",
        *(model, after_seconds),
    )
    return next(iter(_looks(due)), None)


def album(people: bool, limit: int) -> Album:
    """Those with a name or a picture first, and then the most recently seen."""
    seen = (
        "EXISTS (SELECT 1 FROM mention JOIN evidence ON evidence.id = evidence_id"
        f" WHERE entity_id = entity.id AND evidence.kind IN {(Kind.SIGHTING, Kind.APPEARANCE)})"
    )
    candidates = column(
        f"SELECT id FROM entity WHERE iif(?1, kind = ?2, kind != ?2 AND {seen}) ORDER BY id IN"
        " (SELECT entity_id FROM sample WHERE entity_id IS NOT NULL UNION SELECT subject_id FROM claim"
        " WHERE key IS NOT NULL AND subject_id IS NOT NULL) DESC, age DESC",
        *(people, identity.PERSON),
    )
    profiles: dict[str, None] = {}
    for entity in candidates:
        profiles[identity.canonical(entity)] = None
        if len(profiles) == limit:
            break
    cards = tuple(map(_card, profiles))
    if people:
        return Album(cards, tuple(map(str, _newest(Kind.OPT_OUT))), (), ())
    return Album(cards, (), _looks(_newest(Kind.PROPOSAL)), _texts(_newest(Kind.READING)))


def _newest(kind: str) -> list[int]:
    return column("SELECT id FROM evidence WHERE kind = ? ORDER BY id DESC", kind)


def _label(entity: str) -> Label:
    members = identity.group(entity)
    nouns = column(
        "SELECT noun FROM verdict JOIN sample USING (evidence_id)"
        f" WHERE entity_id {_AMONG} AND NOT retracted ORDER BY evidence_id",
        json.dumps(members),
    )
    return Label(members[0], identity.name_of(entity) or "", next(iter(nouns), ""))


def _card(profile: str) -> Card:
    members = json.dumps(identity.group(profile))
    by_kind = dict(rows(f"SELECT kind, json_group_array(id) {_ABOUT} GROUP BY kind", members))

    def about(kind: str) -> list[int]:
        return sorted(json.loads(by_kind.get(kind, "[]")), reverse=True)

    def events(sql: str, listed: str = members) -> tuple[Event, ...]:
        return tuple(Event(*row) for row in rows(f"{sql} ORDER BY id DESC LIMIT {MOST_SHOWN}", listed))

    def latest(kind: str) -> tuple[Event, ...]:
        sql = f"SELECT time, text, label FROM evidence WHERE id {_AMONG}"
        return events(sql, json.dumps(about(kind)[:MOST_SHOWN]))

    aliases = (
        f"SELECT time, text, entity_id FROM alias JOIN evidence ON id = evidence_id WHERE target_id {_AMONG}"
    )
    return Card(
        label=_label(profile),
        last_seen=column(f"SELECT max(last_seen) FROM entity WHERE id {_AMONG}", members)[0],
        pictures=tuple(map(str, about(Kind.FACE) + about(Kind.APPEARANCE))),
        sightings=latest(Kind.SIGHTING),
        merges=events(f"{aliases} AND NOT undone"),
        splits=events(f"{aliases} AND undone"),
        audits=latest(Kind.AUDIT),
        looks=_looks(about(Kind.APPEARANCE)),
        texts=_texts(about(Kind.READING)),
    )


def _looks(ids: list[int]) -> tuple[Look, ...]:
    found = rows(
        "SELECT cast(id AS text), time, text, proposal, noun, confidence, retracted"
        f" FROM verdict JOIN evidence ON id = evidence_id WHERE id {_AMONG} ORDER BY id DESC",
        json.dumps(ids[:MOST_SHOWN]),
    )
    return tuple(Look(*row) for row in found)


def _texts(ids: list[int]) -> tuple[Text, ...]:
    found = rows(
        "SELECT id, time, label, holder, text, (SELECT cast(evidence_id AS text) FROM derivation"
        f" WHERE source_id = id) FROM reading JOIN evidence ON id = evidence_id"
        f" WHERE id {_AMONG} ORDER BY id DESC",
        json.dumps(ids[:MOST_SHOWN]),
    )
    fragments = "SELECT text, confidence, engine FROM fragment WHERE evidence_id = ? ORDER BY id"
    return tuple(
        Text(str(id), time, camera, holder, text, crop, tuple(rows(fragments, id)))
        for id, time, camera, holder, text, crop in found
    )
