"""The ledger of what was noticed, and what noticing recalls."""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import dataclass

from . import identity, inspector
from .conclusions import conclude
from .database import column, insert, rows
from .document_schema import REFLECTION
from .inspector import Item
from .ledger import Ledger
from .mind_schema import NOTICE, Notice
from .schema import Kind

_DETAILS = ("salience", "faded_to", "grounding", "decision", "reason", "held_back")


@dataclass(frozen=True)
class Entry:
    time: float
    event: str
    salience: float  # after habituation
    faded_to: float  # when it was looked at, or dropped
    grounding: str = ""
    decision: str = "waiting"  # then ignored, dropped, silence, reflect, speak or ask
    reason: str = ""
    held_back: str = ""
    words: str = ""  # the reflection, or what was said


@dataclass(frozen=True)
class Encounters:
    name: str | None
    visits: int  # this one included
    previous_visit: float | None


def add(ledger: Ledger, entry: Entry, sources: Sequence[str], involved: Sequence[str]) -> str:
    """Words that are to be spoken are kept by their turn, and only as far as they were heard."""
    evidence = conclude(ledger, NOTICE, entry.time, entry.event, sources, involved)
    insert(Notice, evidence=evidence, **{name: getattr(entry, name) for name in _DETAILS})
    if entry.decision == "reflect":
        conclude(ledger, REFLECTION, entry.time, entry.words, [evidence], involved)
    return str(evidence)


def hold_back(_: Ledger, notice_id: str, reason: str) -> None:
    rows("UPDATE notice SET held_back = ? WHERE evidence_id = ?", reason, notice_id)


def latest(limit: int) -> list[Entry]:
    found = rows(
        f"SELECT time, text, {', '.join(_DETAILS)}, coalesce((SELECT made.text FROM derivation"
        " JOIN evidence AS made ON made.id = derivation.evidence_id"
        " WHERE derivation.source_id = notice.evidence_id AND made.kind IN (?, ?)), '')"
        " FROM notice JOIN evidence ON id = evidence_id ORDER BY id DESC LIMIT ?",
        *(REFLECTION, Kind.REPLY, limit),
    )
    return [Entry(*row) for row in found]


def encounters(entity: str) -> Encounters:
    times = column(
        "SELECT time FROM mention CROSS JOIN evidence ON id = evidence_id WHERE +kind = ?"
        " AND text = 'entered' AND entity_id IN (SELECT value FROM json_each(?)) ORDER BY id DESC",
        *(Kind.SIGHTING, json.dumps(identity.group(entity))),
    )
    return Encounters(identity.name_of(entity), len(times), next(iter(times[1:]), None))


def recent_talk(turns: int) -> tuple[Item, ...]:
    """Both sides of the latest turns, oldest first."""
    return inspector.items(
        column(
            "SELECT id FROM evidence WHERE +kind IN (?, ?) AND turn IN"
            " (SELECT id FROM turn WHERE addressed ORDER BY evidence_id DESC LIMIT ?) ORDER BY id",
            *(Kind.SAID, Kind.REPLY, turns),
        )
    )
