"""Turns what the eyes learn into rows. A recognition is an alias, so each can be undone."""

from __future__ import annotations

import json
import secrets
from difflib import SequenceMatcher
from typing import Any

from . import claims, identity, lineage
from .database import column, insert, rows
from .ledger import Ledger
from .schema import Fragment, Kind, Reading, Sample, Verdict
from .sight_records import (
    AuditRecord,
    FaceRecord,
    Likeness,
    Match,
    ObjectRecord,
    ReadingRecord,
    ReviewRecord,
    SightRecord,
)

GALLERY_SAMPLES = 8
SAME_TEXT = 0.8
JPEG = "image/jpeg"
LOOSE = "text-"  # begins the id of text that is on no tracked thing


def record(ledger: Ledger, seen: SightRecord) -> None:
    match seen:
        case FaceRecord():
            _face(ledger, seen)
        case ObjectRecord():
            _object(ledger, seen)
        case ReviewRecord():
            _review(ledger, seen)
        case AuditRecord():
            if _exists(seen.entity):
                evidence = ledger.evidence(Kind.AUDIT, seen.time, seen.account, label=seen.occasion)
                ledger.mention(evidence, [seen.entity], "about")
        case ReadingRecord():
            _reading(ledger, seen)
        case _:
            raise TypeError(type(seen))


def opt_out(ledger: Ledger, time: float, entity: str) -> None:
    """Keep their face vectors apart, with no picture and no link to them, to know whom to ignore."""
    sql = "SELECT model, vector FROM sample WHERE entity_id IN (SELECT value FROM json_each(?))"
    for model, vector in rows(sql, json.dumps(identity.group(entity))):
        _face(ledger, FaceRecord(time, None, Likeness(model, vector, b"")))


def _face(ledger: Ledger, face: FaceRecord) -> None:
    likeness = face.likeness
    if face.entity is None:
        evidence = ledger.evidence(Kind.OPT_OUT, face.time, "")
        insert(Sample, evidence=evidence, model=likeness.model, vector=likeness.vector, has_twin=False)
    elif ledger.seen(face.entity, face.time, identity.PERSON):
        _sample(ledger, _picture(ledger, Kind.FACE, face.time, "", likeness.picture), face.entity, likeness)
        _join(ledger, face.time, face.entity, face.match)


def _object(ledger: Ledger, thing: ObjectRecord) -> None:
    finding, entity = thing.finding, thing.entity
    if not all(map(_exists, thing.people)) or (
        entity and not ledger.seen(entity, thing.time, finding.proposal)
    ):
        return
    kind = Kind.APPEARANCE if entity else Kind.PROPOSAL
    evidence = _picture(ledger, kind, thing.time, finding.appearance, thing.likeness.picture)
    ledger.mention(evidence, thing.people, "present")
    insert(
        Verdict,
        evidence=evidence,
        proposal=finding.proposal,
        noun=finding.noun,
        agrees=finding.agrees,
        confidence=finding.confidence,
        text_regions=" ".join(finding.text_regions),
        retracted=False,
        reviewed=ledger.age,
    )
    if entity:
        _sample(ledger, evidence, entity, thing.likeness, thing.has_twin)
        for reading in column("SELECT evidence_id FROM reading WHERE holder = ?", entity):
            ledger.mention(reading, [entity], "about")
        _join(ledger, thing.time, entity, thing.match)


def _review(ledger: Ledger, review: ReviewRecord) -> None:
    rows(
        "UPDATE verdict SET reviewed = ?, retracted = ?"
        " WHERE evidence_id IN (SELECT evidence_id FROM sample WHERE entity_id = ?)",
        *(ledger.age, not review.supported, review.entity),
    )
    if _exists(review.entity):
        _join(ledger, review.time, review.entity, review.match)


def _reading(ledger: Ledger, reading: ReadingRecord) -> None:
    holder = reading.holder
    if not all(map(_exists, reading.people)) or (holder and ledger.is_retired(holder)) or _is_old(reading):
        return
    evidence = ledger.evidence(Kind.READING, reading.time, reading.text, label=reading.camera)
    insert(Reading, evidence=evidence, holder=holder or LOOSE + secrets.token_hex(6))
    for part in reading.fragments:
        more: dict[str, Any] = {
            "confidence": part.confidence,
            "corners": json.dumps(part.corners),
            "engine": part.engine,
        }
        insert(Fragment, evidence=evidence, text=part.text, **more)
    ledger.mention(evidence, [holder] if holder and _exists(holder) else [], "about")
    ledger.mention(evidence, reading.people, "present")
    _picture(ledger, Kind.CROP, reading.time, "", reading.picture, evidence)


def _is_old(reading: ReadingRecord) -> bool:
    """A sign that stays in view is one event, even when a letter is read differently."""
    earlier = column(
        "SELECT text FROM reading JOIN evidence ON id = evidence_id WHERE label = ? AND holder GLOB ?"
        " ORDER BY id DESC LIMIT 200",
        *(reading.camera, reading.holder or f"{LOOSE}*"),
    )
    return any(
        SequenceMatcher(None, old.lower(), reading.text.lower()).ratio() >= SAME_TEXT for old in earlier
    )


def _picture(ledger: Ledger, kind: str, time: float, text: str, picture: bytes, *sources: int) -> int:
    return ledger.evidence(kind, time, text, sources, label=JPEG, media=ledger.media.add(picture))


def _sample(ledger: Ledger, evidence: int, entity: str, likeness: Likeness, has_twin: bool = False) -> None:
    insert(
        Sample,
        evidence=evidence,
        entity=entity,
        model=likeness.model,
        vector=likeness.vector,
        has_twin=has_twin,
    )
    ledger.mention(evidence, [entity], "about")


def _join(ledger: Ledger, time: float, entity: str, match: Match | None) -> None:
    """A split by hand is final, and two names are two individuals. A full gallery keeps its first sample."""
    if not (match and _exists(match.entity)):
        return
    both = json.dumps([*identity.group(entity), *identity.group(match.entity)])
    was_split = rows(
        "WITH them AS (SELECT value FROM json_each(?))"
        " SELECT 1 FROM alias WHERE undone AND entity_id IN them AND target_id IN them",
        both,
    )
    names = {name.casefold() for each in (entity, match.entity) if (name := identity.name_of(each))}
    if was_split or len(names) > 1:
        return
    claims.merge(ledger, time, entity, match.entity, match.reason)
    sql = "SELECT evidence_id FROM sample WHERE entity_id IN (SELECT value FROM json_each(?)) ORDER BY 1"
    if surplus := column(sql, both)[1 : 1 - GALLERY_SAMPLES]:
        lineage.erase(ledger, surplus)


def _exists(entity: str) -> bool:
    return bool(rows("SELECT 1 FROM entity WHERE id = ?", entity))
