"""Walks over the entities and the edges between them. An alias is shown as its target."""

from __future__ import annotations

import json
from collections.abc import Iterable
from dataclasses import dataclass

from . import identity
from .database import column, rows

MOST_HOPS = 2
MOST_NODES = 80
MOST_CLAIMS = 200


@dataclass(frozen=True)
class Node:
    id: str
    kind: str
    name: str | None
    last_seen: float


@dataclass(frozen=True)
class Link:
    """All the edges of one relation between two nodes."""

    source: str
    target: str
    relation: str
    count: int
    evidence_id: str  # the newest; `link_evidence` gives the rest


@dataclass(frozen=True)
class Graph:
    nodes: tuple[Node, ...]
    links: tuple[Link, ...]
    truncated: bool


def claims_near(entities: list[str]) -> list[int]:
    """The notes on these entities, and on those that notes tie to them, such as a sister."""
    if not entities:
        return []
    near = [member for group in _walk(entities, MOST_HOPS, MOST_NODES, "stated = 1") for member in group]
    return column(
        "SELECT evidence_id FROM claim WHERE subject_id IN (SELECT value FROM json_each(?)) AND key IS NULL"
        " ORDER BY evidence_id DESC LIMIT ?",
        *(json.dumps(near), MOST_CLAIMS),
    )


def neighbourhood(entity: str, hops: int, limit: int) -> Graph:
    return _among([group[0] for group in _walk(identity.group(entity), hops, limit + 1, "1")], limit)


def overview(limit: int) -> Graph:
    """The most recently seen entities."""
    shown = _merges()
    recent = column("SELECT id FROM entity ORDER BY age DESC, last_seen DESC LIMIT ?", len(shown) + limit + 1)
    return _among(list(dict.fromkeys(shown.get(entity, entity) for entity in recent)), limit)


def named(text: str) -> list[Node]:
    return nodes([*identity.called(text, or_first_name=True), *identity.named_in(text)])


def link_evidence(link: Link, limit: int) -> list[int]:
    return column(
        "SELECT evidence_id FROM edge WHERE source_id IN (SELECT value FROM json_each(?))"
        " AND target_id IN (SELECT value FROM json_each(?)) AND relation = ? ORDER BY id DESC LIMIT ?",
        *(json.dumps(identity.group(end)) for end in (link.source, link.target)),
        *(link.relation, limit),
    )


def nodes(entities: Iterable[str]) -> list[Node]:
    """Each once, by its canonical id. One query, since a page may ask for ten thousand."""
    shown = _merges()
    found = rows(
        "SELECT entity.id, kind, last_seen, (SELECT value FROM claim WHERE subject_id = entity.id"
        " AND key IS NOT NULL ORDER BY evidence_id DESC LIMIT 1)"
        " FROM json_each(?) AS wanted CROSS JOIN entity ON entity.id = wanted.value",
        json.dumps(list(dict.fromkeys(shown.get(entity, entity) for entity in entities))),
    )
    merged = set(shown.values())
    return [
        Node(id, kind, identity.name_of(id) if id in merged else name, seen) for id, kind, seen, name in found
    ]


def _merges() -> dict[str, str]:
    targets = dict(rows("SELECT entity_id, target_id FROM alias WHERE NOT undone"))
    shown = {target: identity.canonical(target) for target in set(targets.values())}
    return {alias: shown[target] for alias, target in targets.items()}


def _walk(start: list[str], hops: int, limit: int, condition: str) -> list[list[str]]:
    """The start, then each entity that is reached, as a group with its aliases, which counts once."""
    groups, reached, frontier = [start], set(start), start
    for _ in range(hops):
        beyond = column(
            "WITH here AS (SELECT value FROM json_each(?))"
            f" SELECT target_id FROM edge WHERE source_id IN here AND {condition}"
            f" UNION SELECT source_id FROM edge WHERE target_id IN here AND {condition}",
            json.dumps(frontier),
        )
        frontier = []
        for entity in beyond:
            if len(groups) >= limit:
                return groups
            if entity not in reached:
                groups.append(members := identity.group(entity))
                reached.update(members)
                frontier += members
    return groups


def _among(entities: list[str], limit: int) -> Graph:
    found, shown = nodes(entities[:limit]), _merges()
    ids = {node.id for node in found}
    links: dict[tuple[str, str, str], tuple[int, int]] = {}
    for source, target, relation, count, newest in rows(
        "SELECT source_id, target_id, relation, count(*), max(evidence_id) FROM edge"
        " WHERE source_id IN (SELECT value FROM json_each(?)) GROUP BY 1, 2, 3",
        json.dumps([*ids, *(alias for alias, entity in shown.items() if entity in ids)]),
    ):
        key = (shown.get(source, source), shown.get(target, target), relation)
        if key[1] in ids and key[0] != key[1]:
            before = links.get(key, (0, 0))
            links[key] = (before[0] + count, max(before[1], newest))
    drawn = (Link(*key, count, str(newest)) for key, (count, newest) in links.items())
    return Graph(tuple(found), tuple(drawn), len(entities) > limit)
