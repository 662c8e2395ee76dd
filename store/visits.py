"""Each time that someone or something is recognised, the track becomes an alias. Most can expire."""

from __future__ import annotations

import json

from .database import column, rows

_HOLDERS = (
    ("evidence", "speaker_id"),
    ("sample", "entity_id"),
    ("claim", "subject_id"),
    ("document", "subject_id"),
    ("reminder", "recipient_id"),
    ("reading", "holder"),
    ("edge", "source_id"),
    ("edge", "target_id"),
    ("alias", "target_id"),
)
_HOLDS_NOTHING = " AND ".join(
    f"NOT EXISTS (SELECT 1 FROM {table} WHERE {key} = visit.entity_id)" for table, key in _HOLDERS
)


def uneventful(before_age: float) -> list[str]:
    """Old aliases with no words, picture or link of their own, which nobody has merged or split by hand."""
    return column(
        "SELECT entity_id FROM alias AS visit CROSS JOIN entity ON entity.id = entity_id"
        " CROSS JOIN evidence AS merged ON merged.id = evidence_id"
        f" WHERE entity.age < ? AND merged.text != '' AND {_HOLDS_NOTHING}"
        " AND NOT EXISTS (SELECT 1 FROM alias WHERE entity_id = visit.entity_id AND undone)"
        " AND entity_id NOT IN (SELECT value FROM standing WHERE predicate = 'near')",
        before_age,
    )


def hand_over(visits: list[str]) -> None:
    """Whatever they were there for is still forgotten with the one whom they were recognised as."""
    rows(
        "INSERT OR IGNORE INTO mention (evidence_id, entity_id, role)"
        " SELECT mention.evidence_id, target_id, role FROM alias JOIN mention USING (entity_id)"
        " WHERE entity_id IN (SELECT value FROM json_each(?))",
        json.dumps(visits),
    )
