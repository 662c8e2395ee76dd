"""Exchanges that wait to be reviewed, and what was made of them."""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass

from . import documents, history, identity
from .conclusions import conclude
from .database import column, insert, rows
from .documents import Draft, Version
from .ledger import Ledger
from .mind_schema import REVIEW, Review
from .records import TurnRecord
from .schema import Kind

STRATEGY = "Interaction strategy"  # the names of documents
PROFILE = "Social profile"
LATEST_TURNS = 24  # older ones are never reviewed, so a backlog has an end
SAME_CONVERSATION_SECONDS = 300


@dataclass(frozen=True)
class Exchange:
    turn: TurnRecord
    before: TurnRecord | None
    evidence: tuple[str, ...]  # of both, the turn's utterance first
    person: str | None  # who spoke, unless there is any doubt
    known_by_sight: bool
    strategy: Version | None
    profile: Version | None


@dataclass(frozen=True)
class Impression:
    sentiment: str
    affect: str
    behaviour: str
    relationship: str
    feedback: str


def unreviewed() -> list[str]:
    """Turn ids, oldest first."""
    return column(
        "SELECT turn FROM (SELECT evidence_id FROM turn WHERE addressed ORDER BY 1 DESC LIMIT ?)"
        " JOIN evidence ON id = evidence_id WHERE kind = ?"
        " AND NOT EXISTS (SELECT 1 FROM review WHERE heard_id = id) ORDER BY id",
        *(LATEST_TURNS, Kind.SAID),
    )


def exchange(turn_id: str) -> Exchange | None:
    if not (turn := history.turn(turn_id)):
        return None
    before = next(iter(history.turns(1, turn_id)), None)
    if before and not (before.addressed and 0 <= turn.time - before.time < SAME_CONVERSATION_SECONDS):
        before = None
    said = "SELECT cast(id AS text) FROM evidence WHERE turn = ? AND +kind IN (?, ?) ORDER BY evidence.id"
    evidence = [id for each in (turn, before) if each for id in column(said, each.id, Kind.SAID, Kind.REPLY)]
    person = _unambiguous_speaker(turn)
    return Exchange(
        *(turn, before, tuple(evidence), person, bool(person and has_face(person))),
        strategy=documents.current(STRATEGY),
        profile=profile_of(person) if person else None,
    )


def add(ledger: Ledger, read: Exchange, impression: Impression, revisions: Sequence[Draft]) -> None:
    consulted = [version.id for version in (read.strategy, read.profile) if version]
    evidence = conclude(
        ledger, REVIEW, read.turn.time, impression.affect, [*read.evidence, *consulted], turn=read.turn.id
    )
    ledger.mention(evidence, filter(None, [read.person]), "about")
    insert(Review, evidence=evidence, heard=int(read.evidence[0]), **asdict(impression))
    for revision in revisions:
        documents.revise(ledger, revision)


def profile_of(person: str) -> Version | None:
    """Of two people who were merged, the newer profile stands for both."""
    newest = column(
        "SELECT subject_id FROM document WHERE +name = ? AND subject_id IN (SELECT value FROM json_each(?))"
        " ORDER BY +evidence_id DESC LIMIT 1",
        *(PROFILE, json.dumps(identity.group(person))),
    )
    return documents.current(PROFILE, newest[0]) if newest else None


def has_face(person: str) -> bool:
    sql = "SELECT 1 FROM sample WHERE entity_id IN (SELECT value FROM json_each(?)) LIMIT 1"
    return bool(rows(sql, json.dumps(identity.group(person))))


def _unambiguous_speaker(turn: TurnRecord) -> str | None:
    """Nobody else was in view, and they can be told from a stranger by name or face."""
    if not turn.speaker:
        return None
    sql = "SELECT id FROM entity WHERE kind = ? AND id IN (SELECT value FROM json_each(?))"
    in_view = {identity.canonical(each) for each in column(sql, identity.PERSON, json.dumps(turn.present))}
    speaker = identity.canonical(turn.speaker)
    return speaker if in_view <= {speaker} and (identity.name_of(speaker) or has_face(speaker)) else None
