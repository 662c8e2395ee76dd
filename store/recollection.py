"""All that the tree keeps in mind between reads, so that no tick and no reply waits for the disk."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

from . import documents, history, identity, reminders, reviews
from .documents import Version
from .reminders import Promise


@dataclass(frozen=True)
class Recollection:
    documents: tuple[Version, ...] = ()  # those that are about nobody in particular
    profiles: Mapping[str, Version] = field(default_factory=dict)  # by the entity that a person is shown as
    owed: tuple[Promise, ...] = ()
    unreviewed: tuple[str, ...] = ()
    last_speaker: str = ""  # a name


def recollect() -> Recollection:
    in_force = documents.in_force()
    people = {identity.canonical(version.subject) for version in in_force if version.subject}
    return Recollection(
        documents=tuple(version for version in in_force if not version.subject),
        profiles={person: profile for person in people if (profile := reviews.profile_of(person))},
        owed=tuple(reminders.owed()),
        unreviewed=tuple(reviews.unreviewed()),
        last_speaker=next((identity.name_of(turn.speaker) or "" for turn in history.turns(1, None)), ""),
    )
