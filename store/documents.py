"""Revisioned documents. A version is never changed: editing and reverting each add one."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from config.faults import UsageFault

from .conclusions import Outdated, conclude
from .database import column, insert, rows
from .document_schema import DOCUMENT, Document
from .ledger import Ledger

BY_HAND = "the panel"
MOST_BRIEF_CHARACTERS = 300


@dataclass(frozen=True)
class Draft:
    """The next version of a document."""

    name: str
    time: float
    text: str
    author: str  # the model's description, or `BY_HAND`
    sources: tuple[str, ...] = ()  # ids of evidence
    builds_on: str | None = None  # the version that its author read, which must still be in force
    involved: tuple[str, ...] = ()  # ids of the entities that it speaks of
    subject: str | None = None
    brief: str = ""  # the slice that joins the prompts


@dataclass(frozen=True)
class Version:
    id: str  # of its evidence
    name: str
    subject: str | None
    time: float
    text: str
    brief: str
    author: str
    sources: tuple[str, ...]


def revise(ledger: Ledger, draft: Draft) -> str:
    if draft.builds_on and draft.builds_on != getattr(current(draft.name, draft.subject), "id", None):
        raise Outdated
    sources = filter(None, (*draft.sources, draft.builds_on))
    subjects = [draft.subject] if draft.subject else []
    evidence = conclude(
        ledger, DOCUMENT, draft.time, draft.text, sources, (*draft.involved, *subjects), label=draft.name
    )
    ledger.mention(evidence, subjects, "about")
    brief = " ".join(draft.brief.split())[:MOST_BRIEF_CHARACTERS]
    insert(
        Document, evidence=evidence, name=draft.name, subject=draft.subject, author=draft.author, brief=brief
    )
    return str(evidence)


def revert(ledger: Ledger, time: float, version_id: str) -> str:
    """Put an earlier version back in force."""
    if not (found := _versions("evidence.id = ?", version_id)):
        raise UsageFault("The memory holds no such version", "it may have been forgotten, so look again")
    old = found[0]
    again = Draft(old.name, time, old.text, BY_HAND, (old.id,), subject=old.subject, brief=old.brief)
    return revise(ledger, again)


def versions(name: str, subject: str | None = None, limit: int = 50) -> list[Version]:
    """Newest first."""
    return _versions("name = ? AND subject_id IS ? ORDER BY evidence.id DESC LIMIT ?", name, subject, limit)


def current(name: str, subject: str | None = None) -> Version | None:
    return next(iter(versions(name, subject, 1)), None)


def in_force() -> list[Version]:
    return _versions(
        "evidence.id IN (SELECT max(evidence_id) FROM document GROUP BY name, subject_id) ORDER BY name"
    )


def _versions(condition: str, *parameters: Any) -> list[Version]:
    found = rows(
        "SELECT evidence.id, name, subject_id, time, text, brief, author"
        f" FROM document JOIN evidence ON evidence.id = evidence_id WHERE {condition}",
        *parameters,
    )
    sources = "SELECT cast(source_id AS text) FROM derivation WHERE evidence_id = ?"
    return [
        Version(str(id), name, subject, time, text, brief, author, tuple(column(sources, id)))
        for id, name, subject, time, text, brief, author in found
    ]
