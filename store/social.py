"""The strategy, the profiles and the reviews, as the panel shows them."""

from __future__ import annotations

import json
from dataclasses import dataclass

from . import documents, identity, inspector
from .database import column, rows
from .documents import Version
from .inspector import Item
from .reviews import PROFILE, STRATEGY, Impression, profile_of
from .schema import Kind

MOST_VERSIONS = 20
MOST_SENTIMENTS = 24


@dataclass(frozen=True)
class Revision:
    version: Version
    utterances: tuple[Item, ...]  # of the turn that it was learned from


@dataclass(frozen=True)
class Dossier:
    title: str
    name: str  # the document's
    subject: str | None
    revisions: tuple[Revision, ...]  # newest first
    sentiments: tuple[tuple[float, str], ...] = ()  # oldest first


@dataclass(frozen=True)
class Reviewed:
    time: float
    heard_id: str
    heard: str
    impression: Impression


def dossiers() -> list[Dossier]:
    """The strategy, then everybody with a profile or a reviewed exchange."""
    people = column(
        "SELECT subject_id FROM document WHERE subject_id IS NOT NULL"
        " UNION SELECT entity_id FROM review JOIN mention USING (evidence_id)"
    )
    profiles = sorted(map(_dossier_on, set(map(identity.canonical, people))), key=lambda each: each.title)
    return [Dossier("With everybody", STRATEGY, None, _revisions(STRATEGY, None)), *profiles]


def latest_reviews(limit: int) -> list[Reviewed]:
    found = rows(
        "SELECT time, heard_id, text, sentiment, affect, behaviour, relationship, feedback"
        " FROM review JOIN evidence ON id = heard_id ORDER BY heard_id DESC LIMIT ?",
        limit,
    )
    return [Reviewed(time, str(id), heard, Impression(*impression)) for time, id, heard, *impression in found]


def _dossier_on(person: str) -> Dossier:
    sentiments = rows(
        "SELECT time, sentiment FROM mention JOIN review USING (evidence_id)"
        " JOIN evidence ON id = evidence_id"
        " WHERE entity_id IN (SELECT value FROM json_each(?)) ORDER BY heard_id DESC LIMIT ?",
        *(json.dumps(identity.group(person)), MOST_SENTIMENTS),
    )
    subject = profile.subject if (profile := profile_of(person)) else person
    title = f"With {identity.name_of(person) or f'unnamed person {person[-4:]}'}"
    return Dossier(title, PROFILE, subject, _revisions(PROFILE, subject), tuple(reversed(sentiments)))


def _revisions(name: str, subject: str | None) -> tuple[Revision, ...]:
    def utterances(version: Version) -> tuple[Item, ...]:
        return tuple(item for item in inspector.items(map(int, version.sources)) if item.kind == Kind.SAID)

    return tuple(
        Revision(each, utterances(each)) for each in documents.versions(name, subject, MOST_VERSIONS)
    )
