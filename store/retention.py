"""What goes without being asked: old recordings, strangers, and whatever exceeds the disk quota."""

from __future__ import annotations

import json
from dataclasses import dataclass

from config.settings import MemorySettings

from . import forgetting, lineage, outliving, room_map, visits
from .database import column, db, rows
from .document_schema import DOCUMENT
from .documents import BY_HAND
from .ledger import Ledger
from .mind_schema import NOTICE, REMINDER, REVIEW
from .reminders import OWED
from .schema import GALLERY, Kind
from .world import upkeep as world

HOUR, DAY = 3600, 86_400
# Kept free for the logs, the write-ahead log and what is written before the next sweep.
SPARE_SHARE, LEAST_SPARE_MEGABYTES = 0.1, 8
_RAW_MEDIA = f"media IS NOT NULL AND kind NOT IN {GALLERY}"
_PASSING = (Kind.ACTION, Kind.ASIDE, Kind.SOUND, Kind.AUDIT, Kind.READING, NOTICE)
_LAST_READINGS = (
    "SELECT max(evidence_id) FROM reading WHERE holder IN (SELECT id FROM entity) GROUP BY holder"
)
_OF_AN_ENTITY = (Kind.SIGHTING, Kind.MERGE, Kind.READING, DOCUMENT, REMINDER, REVIEW, *GALLERY)


@dataclass(frozen=True)
class Tidied:
    expired: int  # pieces of evidence
    strangers: int  # unnamed entities
    over_quota: int  # recordings removed early
    checkpointed: bool


def expired(age: float, limits: MemorySettings) -> list[int]:
    raw = f"SELECT id FROM evidence WHERE {_RAW_MEDIA} AND age < ?"
    passing = (
        f"SELECT id FROM evidence WHERE kind IN {_PASSING} AND age < ?"
        f" AND (kind != '{Kind.SOUND}' OR turn NOT IN (SELECT id FROM turn))"
        f" AND (kind != '{Kind.READING}' OR id NOT IN ({_LAST_READINGS}))"
        f" AND (kind != '{NOTICE}' OR id NOT IN (SELECT derivation.source_id FROM derivation))"
    )
    old = room_map.with_summaries(column(raw, age - limits.raw_media_hours * HOUR))
    old += world.expired(age - limits.unnamed_days * DAY)
    return old + outliving.expiring_with(column(passing, age - limits.unnamed_days * DAY))


def strangers(age: float, limits: MemorySettings) -> list[str]:
    """Long unseen, as are all their aliases, and with no name, note, typed profile or owed reminder."""
    return column(
        "WITH RECURSIVE kept(id) AS (SELECT id FROM entity WHERE age >= ?"
        " UNION SELECT subject_id FROM claim WHERE subject_id IS NOT NULL"
        " UNION SELECT subject_id FROM document WHERE subject_id IS NOT NULL AND author = ?"
        " UNION SELECT recipient_id FROM reminder WHERE recipient_id IS NOT NULL AND state = ?"
        " UNION SELECT target_id FROM kept JOIN alias ON entity_id = kept.id WHERE NOT undone"
        " UNION SELECT entity_id FROM kept JOIN alias ON target_id = kept.id WHERE NOT undone)"
        " SELECT id FROM entity WHERE id NOT IN kept",
        *(age - limits.unnamed_days * DAY, BY_HAND, OWED),
    )


def tidy(ledger: Ledger, limits: MemorySettings) -> Tidied:
    with ledger.transaction():
        long_ago = ledger.age - limits.unnamed_days * DAY
        unnamed, past = strangers(ledger.age, limits), visits.uneventful(long_ago)
        theirs = column(
            "SELECT id FROM mention JOIN evidence ON id = evidence_id WHERE role = 'about'"
            f" AND kind IN {_OF_AN_ENTITY} AND entity_id IN (SELECT value FROM json_each(?))",
            json.dumps(unnamed + past),
        )
        old = expired(ledger.age, limits) + outliving.expiring_with(theirs)
        old += world.with_snapshots(world.about(past))
        if old or unnamed:
            with outliving.handing_down(old):
                visits.hand_over(past)
                lineage.erase(ledger, old, unnamed + past)
        rows(
            "DELETE FROM decision_trail WHERE (SELECT age FROM evidence WHERE id = evidence_id) < ?", long_ago
        )
    ledger.media.unsettled = True
    ledger.settle_media()
    with ledger.transaction():
        if early := _over_quota(ledger, limits):
            lineage.erase(ledger, early)
    ledger.settle_media()
    forgetting.scrub()
    return Tidied(len(set(old)), len(unnamed), len(early), _checkpoint_without_waiting())


def _over_quota(ledger: Ledger, limits: MemorySettings) -> list[int]:
    """The oldest raw media, and then the world's oldest history. Words are never removed to make room."""
    sizes = ledger.media.sizes()
    used = sum(sizes.values()) + db.pragma("page_count") * db.pragma("page_size")  # the log's new pages too
    spare = max(SPARE_SHARE * limits.quota_megabytes, LEAST_SPARE_MEGABYTES)
    excess = used - (limits.quota_megabytes - spare) * 1e6
    chosen: list[int] = []
    sql = f"SELECT media, json_group_array(id) FROM evidence WHERE {_RAW_MEDIA} GROUP BY 1 ORDER BY max(id)"
    for digest, evidence in rows(sql):
        if excess <= 0:
            break
        chosen += json.loads(evidence)
        excess -= sizes.get(digest, 0)
    return chosen + world.over_quota(excess)


def _checkpoint_without_waiting() -> bool:
    """Waiting for a long reader would hold up the writes."""
    patience = db.pragma("busy_timeout")
    db.pragma("busy_timeout", 100)
    try:
        return forgetting.checkpoint()
    finally:
        db.pragma("busy_timeout", patience)
