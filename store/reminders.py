"""Reminders: set, listed, and ended once."""

from __future__ import annotations

from dataclasses import dataclass

from config.faults import UsageFault

from . import identity
from .claims import Origin
from .database import insert, rows
from .ledger import Ledger
from .mind_records import ReminderEnded, Wish
from .mind_schema import REMINDER, Reminder
from .reviews import has_face

OWED = "owed"


@dataclass(frozen=True)
class Promise:
    id: str
    set_at: float
    wish: Wish
    recipient: str | None  # an entity, for `remind me`
    state: str
    in_conversation: bool  # as opposed to in the panel


def add(ledger: Ledger, origin: Origin, wish: Wish) -> str:
    evidence, speaker = origin.cite(ledger, REMINDER, wish.text), origin.speaker
    recipient = speaker if speaker and not wish.person and has_face(speaker) else None
    insert(
        Reminder,
        evidence=evidence,
        state=OWED,
        due=wish.due,
        person=wish.person,
        recipient=recipient,
        place=wish.place,
    )
    ledger.mention(evidence, filter(None, [recipient]), "about")
    return str(evidence)


def end(ended: ReminderEnded) -> None:
    rows("UPDATE reminder SET state = ? WHERE evidence_id = ? AND state = ?", ended.state, ended.id, OWED)


def owed() -> list[Promise]:
    return _promises("state = ? ORDER BY due IS NULL, due, id", OWED)


def ended(limit: int) -> list[Promise]:
    return _promises("state != ? ORDER BY id DESC LIMIT ?", OWED, limit)


def check_person(name: str) -> None:
    """A message for one Sam must not reach another."""
    names = {identity.name_of(entity) or "" for entity in identity.called(name, or_first_name=True)}
    if len({each.casefold() for each in names}) > 1:
        raise UsageFault("More than one person has that name", "give the full name")


def _promises(condition: str, *parameters: object) -> list[Promise]:
    found = rows(
        "SELECT id, time, recipient_id, state, turn IS NOT NULL, text, due, person, place"
        f" FROM reminder JOIN evidence ON id = evidence_id WHERE {condition}",
        *parameters,
    )
    return [
        Promise(str(id), time, Wish(*wish), recipient and identity.canonical(recipient), state, bool(spoken))
        for id, time, recipient, state, spoken, *wish in found
    ]
