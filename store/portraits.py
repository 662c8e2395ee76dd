"""Stored faces as each voting model sees them, and what keeps two profiles apart whatever the votes."""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from . import claims, identity
from .database import column, insert, rows
from .dream_schema import Portrait
from .language import words
from .ledger import Ledger
from .schema import Kind

IN_A_DREAM = "in a dream: "  # begins the reason of each merge that is made or settled here
_AMONG = "IN (SELECT value FROM json_each(?))"


@dataclass(frozen=True)
class Profile:
    id: str
    name: str
    picture: str  # the id of its first portrait
    samples: Mapping[str, Sequence[tuple[float, bytes]]] = field(repr=False)  # quality and vector, by model


@dataclass(frozen=True)
class Merge:
    time: float
    reason: str
    alias: str
    into: str
    name: str | None
    undone: bool


def unseen_by(models: Sequence[str], limit: int) -> list[str]:
    """The stored faces that one of these models has yet to look at."""
    return column(
        "SELECT cast(id AS text) FROM evidence WHERE kind = ? AND (SELECT count(*) FROM portrait"
        f" WHERE evidence_id = evidence.id AND model {_AMONG}) < ? ORDER BY evidence.id LIMIT ?",
        *(Kind.FACE, json.dumps(list(models)), len(set(models)), limit),
    )


def keep(ledger: Ledger, evidence_id: str, quality: float, vectors: Mapping[str, bytes]) -> None:
    if evidence := ledger.existing(evidence_id):
        for model, vector in vectors.items():
            insert(Portrait, if_new=True, evidence=evidence, model=model, vector=vector, quality=quality)


def profiles() -> list[Profile]:
    """Those that have been known the longest first."""
    samples: dict[str, dict[str, list[tuple[float, bytes]]]] = defaultdict(lambda: defaultdict(list))
    pictures: dict[str, int] = {}
    for evidence, entity, model, quality, vector in rows(
        "SELECT evidence_id, entity_id, portrait.model, quality, portrait.vector"
        " FROM portrait JOIN sample USING (evidence_id) WHERE quality > 0 ORDER BY evidence_id"
    ):
        profile = identity.canonical(entity)
        pictures.setdefault(profile, evidence)
        samples[profile][model].append((quality, vector))
    return [Profile(id, identity.name_of(id) or "", str(pictures[id]), dict(samples[id])) for id in samples]


def are_apart(one: str, other: str) -> bool:
    """They have different names, were split by hand, or were seen together."""
    ours, theirs = (json.dumps(identity.group(entity)) for entity in (one, other))
    shorter, longer = sorted((words(identity.name_of(entity) or "") for entity in (one, other)), key=len)
    if longer[: len(shorter)] != shorter:  # Sam may be Sam Lee
        return True
    for ends in ((ours, theirs), (theirs, ours)):
        if rows(
            f"SELECT 1 FROM alias WHERE undone AND entity_id {_AMONG} AND target_id {_AMONG} UNION ALL"
            f" SELECT 1 FROM edge WHERE relation = 'seen with' AND source_id {_AMONG} AND target_id {_AMONG}",
            *(*ends, *ends),
        ):
            return True
    stays = _stays(theirs)
    return any(
        camera == their_camera and came < they_left and they_came < left
        for camera, came, left in _stays(ours)
        for their_camera, they_came, they_left in stays
    )


def join(ledger: Ledger, time: float, entity: str, into: str, reason: str) -> bool:
    """False if they have been told apart meanwhile."""
    if are_apart(claims.known(entity), claims.known(into)):
        return False
    claims.merge(ledger, time, entity, into, IN_A_DREAM + reason)
    return True


def keep_apart(ledger: Ledger, time: float, entity: str, other: str) -> None:
    """A merge that is undone is never made again, by a dream or by recognition."""
    alias = identity.canonical(entity)
    if alias != identity.canonical(other):
        claims.merge(ledger, time, alias, other, IN_A_DREAM + "proposed, and declined")
        claims.unmerge(ledger, time, alias)


def merges(limit: int) -> list[Merge]:
    """Newest first."""
    found = rows(
        "SELECT time, text, entity_id, target_id, undone FROM alias CROSS JOIN evidence ON id = evidence_id"
        " WHERE text GLOB ? ORDER BY evidence_id DESC LIMIT ?",
        *(f"{IN_A_DREAM}*", limit),
    )
    return [
        Merge(time, text.removeprefix(IN_A_DREAM), alias, into, identity.name_of(into), bool(undone))
        for time, text, alias, into, undone in found
    ]


def _stays(entities: str) -> list[tuple[str, float, float]]:
    """Each track's camera, arrival and departure. One that never left was there until it was last seen."""
    return rows(
        "SELECT label, min(time), iif(max(text = 'left'), max(time), last_seen + 1) FROM mention"
        " JOIN evidence ON evidence.id = evidence_id JOIN entity ON entity.id = entity_id"
        f" WHERE evidence.kind = ? AND role = 'about' AND entity_id {_AMONG} GROUP BY entity_id, label",
        *(Kind.SIGHTING, entities),
    )
