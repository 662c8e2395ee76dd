"""One piece of evidence or one entity, with all that stands around it."""

from __future__ import annotations

import functools
import json
from collections.abc import Iterable
from dataclasses import dataclass

from . import graph, identity
from .database import column, rows
from .graph import Node
from .history import speaker_name
from .ledger import Ledger

MOST_RELATED = 50


@dataclass(frozen=True)
class Item:
    """A piece of evidence. If it has a `media_type`, `Store.media` gives the file."""

    id: str
    kind: str
    time: float
    speaker: str
    text: str
    label: str | None
    media_type: str | None
    turn_id: str | None
    source_id: str | None
    superseded_by: str | None


@dataclass(frozen=True)
class Statement:
    """A claim: what `evidence.speaker` said of a subject. Once superseded, it is a revision."""

    subject: str | None
    attribute: str
    value: str
    evidence: Item


@dataclass(frozen=True)
class Inspection:
    item: Item
    claim: Statement | None
    sources: tuple[Item, ...]
    derived: tuple[Item, ...]  # its recording, notes and the replies that drew on it
    revisions: tuple[Item, ...]  # what it superseded
    episode: tuple[Item, ...]  # what came just before and after, and itself
    entities: tuple[Node, ...]


@dataclass(frozen=True)
class Profile:
    node: Node
    names: tuple[str, ...]
    aliases: tuple[str, ...]  # the ids that `unmerge` takes
    claims: tuple[Statement, ...]  # newest first
    evidence: tuple[Item, ...]


def items(ids: Iterable[int]) -> tuple[Item, ...]:
    found = rows(
        "SELECT evidence.id, kind, time, speaker_id, text, label, iif(media IS NULL, NULL, label), turn,"
        " source_id, cast(revision.evidence_id AS text)"
        " FROM json_each(?) AS wanted CROSS JOIN evidence ON evidence.id = wanted.value"
        " LEFT JOIN revision ON old_id = evidence.id",
        json.dumps(list(ids)),
    )
    name = functools.cache(speaker_name)
    return tuple(Item(str(id), kind, time, name(kind, who), *rest) for id, kind, time, who, *rest in found)


def inspect(evidence_id: str) -> Inspection | None:
    if not (id := Ledger.existing(evidence_id)):
        return None

    def related(sql: str) -> tuple[Item, ...]:
        return items(column(f"{sql} LIMIT {MOST_RELATED}", id))

    in_episode = "SELECT id FROM evidence WHERE episode_id = (SELECT episode_id FROM evidence WHERE id = ?1)"
    before = column(f"{in_episode} AND id < ?1 ORDER BY id DESC LIMIT 5", id)
    after = column(f"{in_episode} AND id > ?1 ORDER BY id LIMIT 5", id)
    involved = column(
        "SELECT speaker_id FROM evidence WHERE id = ?1"
        " UNION SELECT entity_id FROM mention WHERE evidence_id = ?1",
        id,
    )
    return Inspection(
        item=items([id])[0],
        claim=next(iter(_statements("evidence_id = ?", id)), None),
        sources=related("SELECT source_id FROM derivation WHERE evidence_id = ?"),
        derived=related("SELECT evidence_id FROM derivation WHERE source_id = ?"),
        revisions=related("SELECT old_id FROM revision WHERE evidence_id = ?"),
        episode=items([*reversed(before), id, *after]),
        entities=tuple(graph.nodes(filter(None, involved))),
    )


def profile(entity: str, limit: int) -> Profile | None:
    members = identity.group(entity)
    if not (found := graph.nodes(members)):
        return None
    listed = json.dumps(members)
    evidence = column(
        "WITH them AS (SELECT value FROM json_each(?)) SELECT id FROM evidence WHERE speaker_id IN them"
        " UNION SELECT evidence_id FROM mention WHERE entity_id IN them ORDER BY 1 DESC LIMIT ?",
        *(listed, limit),
    )
    claims = _statements("subject_id IN (SELECT value FROM json_each(?))", listed)
    return Profile(found[0], tuple(identity.names(entity)), tuple(members[1:]), claims, items(evidence))


def _statements(condition: str, value: int | str) -> tuple[Statement, ...]:
    sql = f"SELECT subject_id, attribute, value, evidence_id FROM claim WHERE {condition} ORDER BY 4 DESC"
    found = rows(sql, value)
    cited = items(row[3] for row in found)
    return tuple(Statement(row[0], row[1], row[2], item) for row, item in zip(found, cited, strict=True))
