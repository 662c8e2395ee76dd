"""Reading turns and remembered items back."""

from __future__ import annotations

import functools
import json
from collections import defaultdict
from collections.abc import Mapping

from . import identity, photo_schema
from .database import rows
from .media import MediaFolder
from .records import Hit, Tag, TurnRecord
from .schema import Evidence, Influence, Kind, Mention, Revision, Turn

DEVICE = "Egg"
UNNAMED = "someone"


def hits(scores: Mapping[int, float]) -> list[Hit]:
    """The evidence with these ids, in their order."""
    found = rows(
        "SELECT evidence.id, coalesce(digest, source_id), time, speaker_id, text,"
        " iif(digest IS NULL, kind, ?), old_id IS NOT NULL"
        " FROM json_each(?) AS wanted CROSS JOIN evidence ON evidence.id = wanted.value"
        " LEFT JOIN revision ON old_id = evidence.id"
        " LEFT JOIN photo_observation AS photo ON photo.evidence_id = evidence.id",
        *(photo_schema.OBSERVED, json.dumps(list(scores))),
    )
    name = functools.cache(speaker_name)
    return [
        Hit(str(id), source_id, time, name(kind, speaker), text, scores[id], kind, bool(superseded))
        for id, source_id, time, speaker, text, kind, superseded in found
    ]


def speaker_name(kind: str, speaker: str | None) -> str:
    if kind == photo_schema.OBSERVED:
        return photo_schema.OBSERVER
    return DEVICE if kind == Kind.REPLY else identity.name_of(speaker) or UNNAMED


def media(folder: MediaFolder, evidence_id: str) -> tuple[bytes, str] | None:
    for digest, content_type in rows("SELECT media, label FROM evidence WHERE id = ?", evidence_id):
        if digest and (content := folder.read(digest)):
            return content, content_type
    return None


def turns(limit: int, before: str | None) -> list[TurnRecord]:
    query = Turn.select(Turn, Evidence).join(Evidence).order_by(Turn.evidence.desc()).limit(limit)
    if before is not None:
        query = query.where(Turn.evidence < Turn.select(Turn.evidence).where(Turn.id == before))
    return _assemble(list(query))


def turn(turn_id: str) -> TurnRecord | None:
    found = Turn.select(Turn, Evidence).join(Evidence).where(Turn.id == turn_id)
    return next(iter(_assemble(list(found))), None)


def _assemble(page: list[Turn]) -> list[TurnRecord]:
    heard = [row.evidence_id for row in page]
    parts, present = defaultdict(list), defaultdict(list)
    recalled: dict[int, dict[int, float]] = defaultdict(dict)
    for part in Evidence.select().where(Evidence.turn.in_([row.id for row in page])).order_by(Evidence.id):
        parts[part.turn].append(part)
    for mention in Mention.select().where(Mention.evidence.in_(heard), Mention.role == "present"):
        present[mention.evidence_id].append(mention.entity_id)
    for influence in Influence.select().where(Influence.evidence.in_(heard)).order_by(Influence.id):
        recalled[influence.evidence_id][influence.recalled_id] = influence.score
    return [
        TurnRecord(
            id=row.id,
            time=row.evidence.time,
            source=row.source,
            heard=row.evidence.text,
            reply="".join(part.text for part in parts[row.id] if part.kind == Kind.REPLY),
            outcome=row.outcome,
            reason=row.reason,
            evidence=tuple(hits(recalled[row.evidence_id])),
            timings_ms=json.loads(row.timings_ms),
            tags=tuple(filter(None, map(_tag, parts[row.id]))),
            present=tuple(present[row.evidence_id]),
            direction_degrees=row.direction_degrees,
            addressed=row.addressed,
            speaker=row.evidence.speaker_id,
        )
        for row in page
    ]


def _tag(part: Evidence) -> Tag | None:
    match part.kind:
        case Kind.TAG:
            return Tag(str(part.label), part.text, str(part.id))
        case Kind.AUDIO:
            return Tag("audio", "recording", str(part.id))
        case photo_schema.PHOTO | photo_schema.FRAME:
            return Tag("picture", part.text or "photo", str(part.id))
        case photo_schema.LOOK:
            return Tag("look", part.text, str(part.id))
        case Kind.SOUND:
            return Tag("sound", part.text, str(part.id))
        case Kind.NOTE | Kind.NAME:
            corrects = Revision.select().where(Revision.evidence == part.id).exists()
            return Tag("correction" if corrects else "memory", part.text, str(part.id))
    return None
