"""The world model's part in forgetting, retention, the disk quota and `verify`."""

from __future__ import annotations

import contextlib
import json
import math
from collections.abc import Iterable, Iterator

from ..database import column, db, rows
from .ontology import ROOM
from .recorder import rebuild
from .schema import OBSERVATION, PRESENCE, PRESENT, SNAPSHOT

OBSERVATION_BYTES = 400  # with its evidence, assertions and indexes
_LISTED = "(SELECT value FROM json_each(?))"
# The aliases whose last word has been replaced by that of another alias of the same person or thing.
_SEEN_SINCE = (
    "SELECT subject FROM (SELECT subject, max(standing.evidence_id) AS last,"
    " max(max(standing.evidence_id)) OVER (PARTITION BY target_id) AS latest"
    f" FROM alias CROSS JOIN standing ON subject = entity_id WHERE NOT undone AND {PRESENCE}"
    " GROUP BY subject) WHERE last < latest"
)


def about(subjects: Iterable[str]) -> list[int]:
    sql = f"SELECT evidence_id FROM observation WHERE subject IN {_LISTED}"
    return column(sql, json.dumps(list(subjects)))


@contextlib.contextmanager
def reconciling(doomed: list[int]) -> Iterator[None]:
    """Around deleting evidence: where the last word goes, the one before it stands again."""
    affected = column(
        f"SELECT DISTINCT subject FROM observation WHERE evidence_id IN {_LISTED}", json.dumps(doomed)
    )
    yield
    rebuild(affected)


def expired(before_age: float) -> list[int]:
    sql = "SELECT id FROM evidence WHERE kind = ? AND age < ? ORDER BY age DESC, id DESC LIMIT 1"
    return _spent(max(column(sql, OBSERVATION, before_age), default=0))


def over_quota(excess_bytes: float) -> list[int]:
    """The oldest history. Pages that were freed earlier are still in the file, and will be used again."""
    excess_bytes -= db.pragma("freelist_count") * db.pragma("page_size")
    count = max(0, math.ceil(excess_bytes / OBSERVATION_BYTES))
    oldest = column("SELECT evidence_id FROM observation ORDER BY evidence_id LIMIT ?", count)
    return _spent(max(oldest, default=0))


def astray() -> list[str]:
    """The subjects whose state does not follow from their assertions. It needs a transaction."""
    rows("SAVEPOINT checking")
    rows("CREATE TEMP TABLE kept AS SELECT * FROM standing")
    rebuild(column("SELECT subject FROM observation UNION SELECT subject FROM standing"))
    differing = column(
        "SELECT subject FROM (SELECT * FROM kept EXCEPT SELECT * FROM standing)"
        " UNION SELECT subject FROM (SELECT * FROM standing EXCEPT SELECT * FROM kept)"
    )
    rows("ROLLBACK TO checking")
    return differing


def _spent(last: int) -> list[int]:
    """Up to that observation: what has been replaced, and all about passing subjects that ended by then."""
    spent = column(
        "SELECT evidence_id FROM observation AS old WHERE evidence_id <= ?1"
        " AND (NOT EXISTS (SELECT 1 FROM standing WHERE evidence_id = old.evidence_id)"
        f" OR subject != ?2 AND (subject NOT IN (SELECT id FROM entity) OR subject IN ({_SEEN_SINCE}))"
        " AND NOT EXISTS"
        f" (SELECT 1 FROM standing WHERE subject = old.subject AND (+evidence_id > ?1 OR {PRESENT})))",
        *(last, ROOM),
    )
    return with_snapshots(spent)


def with_snapshots(observations: list[int]) -> list[int]:
    return observations + column(
        "SELECT id FROM derivation JOIN evidence ON id = evidence_id"
        f" WHERE derivation.source_id IN {_LISTED} AND +kind = ?",
        *(json.dumps(observations), SNAPSHOT),
    )
