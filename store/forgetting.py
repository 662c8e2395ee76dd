"""Choosing what to forget, and erasing it down to the bytes."""

from __future__ import annotations

import contextlib
import json
from collections import Counter
from dataclasses import dataclass

import peewee

from . import identity, inspector, lineage, outliving, points, recordings, room_map, word_search
from .database import column, db, insert, rows
from .inspector import Item
from .language import STOPWORDS
from .ledger import Ledger, retired_digest
from .schema import SEARCHABLE, Kind, Retired, State
from .word_search import Search
from .world import upkeep as world

EXAMPLES = 10


@dataclass(frozen=True)
class Person:
    name: str  # or the id of any entity


@dataclass(frozen=True)
class Span:
    since: float
    until: float = float("inf")  # not included


@dataclass(frozen=True)
class Matching:
    text: str


@dataclass(frozen=True)
class Items:
    ids: tuple[str, ...]


Selection = Person | Span | Matching | Items


@dataclass(frozen=True)
class Preview:
    total: int
    kinds: dict[str, int]
    entities: int
    examples: tuple[Item, ...]

    @property
    def warning(self) -> str:
        """Of what goes without having been chosen."""
        count = self.kinds.get(recordings.RECORDING, 0)
        if count in (0, self.total):
            return ""
        return f"Every saved flight recording goes too ({count}), because sound cannot be searched."


@dataclass(frozen=True)
class Forgotten:
    removed: int
    kinds: dict[str, int]
    remaining_traces: int
    traces: dict[str, int]  # by file, within the data directory


@dataclass(frozen=True)
class Erasure:
    """What went, and the words that must no longer be found in the data directory."""

    preview: Preview
    needles: list[str]


@dataclass(frozen=True)
class _Plan:
    evidence: list[int]
    entities: list[str]
    phrases: list[str]
    chosen: list[int]  # the rest of the evidence goes because it rests on these
    search: Search | None  # only if words are being forgotten


def preview(selection: Selection) -> Preview:
    return _summary(_plan(selection))


def forget(ledger: Ledger, selection: Selection) -> Erasure:
    with ledger.transaction():
        plan = _plan(selection)
        summary = _summary(plan)
        texts = column(
            f"SELECT DISTINCT text FROM evidence WHERE id IN (SELECT value FROM json_each(?))"
            f" AND kind IN {(*SEARCHABLE, Kind.ASIDE)}",
            json.dumps(plan.evidence),
        )
        if plan.evidence:
            edits = _innocent_edits(plan)
            lineage.erase(ledger, plan.evidence, plan.entities)
            for edit in edits:
                points.make_again(ledger, edit, lambda line: plan.search and plan.search(line))
            for entity in plan.entities:
                insert(Retired, if_new=True, digest=retired_digest(entity))
            State.update(forgets=State.forgets + 1).execute()
    ledger.settle_media()
    with contextlib.suppress(peewee.OperationalError):  # the scan tells, and the next tidy tries again
        scrub()
    return Erasure(summary, [*plan.phrases, *texts])


def _innocent_edits(plan: _Plan) -> list[points.Edit]:
    """What was typed in the panel stays, unless it is itself what is being forgotten."""
    return [
        edit
        for edit in points.edits_among(set(plan.evidence))
        if edit.version.subject not in plan.entities
        and (plan.search or int(edit.version.id) not in plan.chosen)
    ]


def scrub() -> None:
    """Rewrite the word index, the file and its log, which all keep copies of deleted text."""
    state = State.get()
    if state.scrubbed < state.forgets:
        rows("INSERT INTO words (words) VALUES ('optimize')")
        db.execute_sql("VACUUM")
        if checkpoint():
            db.execute_sql("UPDATE state SET scrubbed = ?", (state.forgets,))


def checkpoint() -> bool:
    """Empty the write-ahead log. False if a reader still needs it."""
    return not db.execute_sql("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]


def _plan(selection: Selection) -> _Plan:
    entities: list[str] = []
    phrases: list[str] = []
    search = None
    match selection:
        case Person(name):
            entities, phrases, search, chosen = _person(name.strip())
            chosen += room_map.changed_since() if chosen else []
        case Span(since, until):
            # A name from an import or a rename lasts as long as its entity does.
            sql = "SELECT id FROM evidence WHERE time >= ? AND time < ? AND (kind != ? OR turn IS NOT NULL)"
            chosen = column(f"{sql} AND kind != ?", since, until, Kind.NAME, Kind.OPT_OUT)
            chosen += room_map.changed_since(since) + recordings.saved_since(since)
            chosen += outliving.resting_on_lapsed(since, until)
        case Matching(text):
            search = word_search.searcher(word_search.pattern_of(text, "(?:e?s|e?d|ing)?"))
            phrases, chosen = [text.strip()], word_search.holding(search)
        case Items(ids):
            chosen = list(filter(None, map(Ledger.existing, ids)))
    evidence = lineage.descendants([*chosen, *recordings.going_with(chosen)])
    return _Plan(evidence, entities, phrases, chosen, search)


def _person(name: str) -> tuple[list[str], list[str], Search, list[int]]:
    found = column("SELECT id FROM entity WHERE id = ?", name) or identity.called(name, or_first_name=True)
    entities = list(dict.fromkeys(member for entity in found for member in identity.group(entity)))
    names = list(dict.fromkeys([name, *(had for entity in found for had in identity.names(entity))]))
    patterns = [word_search.name_pattern(had) for had in names]
    for first in {had.split()[0] for had in names if " " in had}:
        if first.lower() not in STOPWORDS and set(identity.called(first, or_first_name=True)) <= set(
            entities
        ):
            patterns.append(f"(?-i:{word_search.pattern_of(first)})")
    involved = column(
        "WITH them AS (SELECT value FROM json_each(?)) SELECT id FROM evidence WHERE speaker_id IN them"
        # What someone else is known to have said in their presence stays.
        " UNION SELECT id FROM mention JOIN evidence ON id = evidence_id"
        " WHERE entity_id IN them AND (role = 'about' OR speaker_id IS NULL)"
        # What they said before they gave their name.
        " UNION SELECT id FROM evidence WHERE speaker_id IS NULL AND kind = ? AND episode_id IN"
        " (SELECT episode_id FROM evidence WHERE speaker_id IN them AND kind = ?)",
        *(json.dumps(entities), Kind.SAID, Kind.NAME),
    )
    involved += world.about([name, *entities])
    namesakes = column(
        "SELECT evidence_id FROM claim JOIN entity ON entity.id = subject_id WHERE key IS NOT NULL"
        " AND kind = ? AND subject_id NOT IN (SELECT value FROM json_each(?))",
        *(identity.PERSON, json.dumps(entities)),
    )
    search = word_search.with_ids(word_search.searcher("|".join(patterns)), entities)
    return entities, names, search, [*involved, *set(word_search.holding(search)).difference(namesakes)]


def _summary(plan: _Plan) -> Preview:
    found = rows(
        "SELECT id, kind FROM evidence WHERE id IN (SELECT value FROM json_each(?)) ORDER BY id DESC",
        json.dumps(plan.evidence),
    )
    spoken = [id for id, kind in found if kind in (Kind.SAID, Kind.NOTE)] or [id for id, _ in found]
    kinds = dict(Counter(kind for _, kind in found))
    return Preview(len(found), kinds, len(plan.entities), inspector.items(spoken[:EXAMPLES]))
