"""Narratives and documents outlive the retention of what they rest on, and forgetting still reaches them."""

from __future__ import annotations

import contextlib
import json
from collections.abc import Iterable, Iterator

from . import chapters
from .database import column, rows
from .document_schema import DOCUMENT
from .dream_schema import CHAPTER
from .lineage import descendants

# Of a derivation. A reply that only had a stranger's profile in its prompt outlives that profile too.
_OUTLIVES = (
    f"((SELECT kind FROM evidence WHERE id = derivation.evidence_id) IN {(CHAPTER, DOCUMENT)}"
    f" OR (SELECT kind FROM evidence WHERE id = derivation.source_id) = '{DOCUMENT}')"
)
_LISTED = "(SELECT value FROM json_each(?1))"


def expiring_with(evidence: Iterable[int]) -> list[int]:
    return descendants(evidence, sparing=_OUTLIVES)


@contextlib.contextmanager
def handing_down(expiring: list[int]) -> Iterator[None]:
    """Around erasing these. A narrative that was up to date stays so: a new one would know less."""
    listed = json.dumps(expiring)
    heirs = column(
        f"SELECT DISTINCT evidence_id FROM derivation WHERE source_id IN {_LISTED}"
        f" AND evidence_id NOT IN {_LISTED} AND {_OUTLIVES}",
        listed,
    )
    for heir in heirs:
        _inherit(listed, heir)
    dates = column(f"SELECT DISTINCT day FROM chapter WHERE evidence_id IN {_LISTED}", json.dumps(heirs))
    told = {day.date for date in dates for day, is_told in chapters.history((date, date)) if is_told}
    yield
    for date in told:
        for day, _ in chapters.history((date, date)):
            rows("UPDATE chapter SET mark = ? WHERE day = ? AND shown", day.mark, date)


def resting_on_lapsed(since: float, until: float) -> list[int]:
    """What was written from evidence of that time which has expired since."""
    return column("SELECT evidence_id FROM lapse WHERE latest >= ? AND earliest < ?", since, until)


def _inherit(expiring: str, heir: int) -> None:
    """It takes on the sources, the people and the times of what it loses."""
    lost = column(
        "WITH RECURSIVE lost(id) AS (SELECT ?2 UNION SELECT source_id FROM derivation JOIN lost"
        f" ON evidence_id = id WHERE +source_id IN {_LISTED}) SELECT id FROM lost WHERE id != ?2",
        *(expiring, heir),
    )
    for sql in (
        "INSERT OR IGNORE INTO derivation (source_id, evidence_id)"
        f" SELECT source_id, ?2 FROM derivation WHERE evidence_id IN {_LISTED}",
        "INSERT OR IGNORE INTO mention (evidence_id, entity_id, role)"
        f" SELECT ?2, entity_id, 'present' FROM mention WHERE evidence_id IN {_LISTED}",
        "INSERT INTO lapse (evidence_id, earliest, latest)"
        f" SELECT ?2, min(time), max(time) FROM evidence WHERE id IN {_LISTED} ON CONFLICT (evidence_id)"
        " DO UPDATE SET earliest = min(earliest, excluded.earliest), latest = max(latest, excluded.latest)",
    ):
        rows(sql, json.dumps(lost), heir)
