"""What a model concluded, kept with the evidence that it rests on."""

from __future__ import annotations

import json
from collections.abc import Iterable
from typing import Any

from config.faults import Fault

from . import inspector
from .database import column
from .document_schema import REFLECTION
from .inspector import Item
from .ledger import Ledger


class Outdated(Fault):
    """Its evidence was forgotten or replaced while the model was thinking."""

    def __init__(self) -> None:
        super().__init__("What it rests on has just been changed or forgotten", "look at it again")


def conclude(
    ledger: Ledger,
    kind: str,
    time: float,
    text: str,
    sources: Iterable[str | int],
    involved: Iterable[str] = (),
    **more: Any,
) -> int:
    """New evidence, which is forgotten with any of its sources and with any entity that it involves."""
    cited, involved = [int(source) for source in sources], list(involved)
    if _any_missing("evidence", cited) or _any_missing("entity", involved):
        raise Outdated
    evidence = ledger.evidence(kind, time, text, cited, **more)
    ledger.mention(evidence, involved, "present")
    return evidence


def reflections(limit: int, after: str | int = 0) -> tuple[Item, ...]:
    """The latest reflections from noticing that are newer than the evidence `after`, oldest first."""
    sql = "SELECT id FROM evidence WHERE kind = ? AND id > ? ORDER BY id DESC LIMIT ?"
    return inspector.items(reversed(column(sql, REFLECTION, int(after), limit)))


def _any_missing(table: str, ids: list[Any]) -> bool:
    sql = f"SELECT 1 FROM json_each(?) AS wanted WHERE NOT EXISTS (SELECT 1 FROM {table} WHERE id = value)"
    return bool(column(sql, json.dumps(ids)))
