"""Names, notes, corrections and aliases: what people tell it to believe, each with its evidence."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import Any

from config.faults import UsageFault

from . import identity
from .database import insert
from .identity import NAME, PERSON, THING
from .language import words
from .ledger import Ledger
from .records import MOST_NAME_CHARACTERS, MOST_TEXT_CHARACTERS, Correction, Note
from .schema import SEARCHABLE, Alias, Claim, Derivation, Entity, Evidence, Kind, Revision


@dataclass(frozen=True)
class Origin:
    """Where a claim comes from: an utterance, or else an edit by hand."""

    time: float
    utterance: int | None = None
    speaker: str | None = None
    turn: str | None = None
    episode: int | None = None

    def cite(self, ledger: Ledger, kind: str, text: str) -> int:
        sources = [self.utterance] if self.utterance else []
        return ledger.evidence(
            kind, self.time, text, sources, speaker=self.speaker, turn=self.turn, episode=self.episode
        )


def name(ledger: Ledger, origin: Origin, entity: str, text: str) -> None:
    text = " ".join(text.split())
    evidence = origin.cite(ledger, Kind.NAME, text)
    # Only its own name: an alias keeps the one it had, for the day that it is unmerged.
    for old in _current(Claim.subject == entity, Claim.key.is_null(False)):
        _supersede(old, evidence)
    _claim(ledger, evidence, entity, NAME, text, identity.key_of(text))


def rename(ledger: Ledger, time: float, entity: str, text: str) -> None:
    name(ledger, Origin(time), identity.canonical(known(entity)), _typed(text, MOST_NAME_CHARACTERS))


def find_or_make(ledger: Ledger, time: float, called: str, kind: str) -> str:
    if known := identity.called(called):
        return known[0]
    entity = ledger.new_entity(kind, time)
    name(ledger, Origin(time), entity, called)
    return entity


def note(ledger: Ledger, origin: Origin, said: Note) -> int:
    evidence = origin.cite(ledger, Kind.NOTE, said.text)
    subject = origin.speaker
    if about := _without_determiners(said.subject):
        subject = find_or_make(ledger, origin.time, about, THING)
    attribute = said.attribute.strip().lower()
    owner = origin.speaker if "my" in words(f"{said.subject} {said.text}") else None
    _retire_rivals(evidence, subject, attribute, owner)
    _claim(ledger, evidence, subject, attribute, said.value or said.text)
    ledger.mention(evidence, identity.named_in(said.text), "about")
    ledger.link(evidence, origin.speaker, "spoke of", subject)
    for other in identity.named_in(said.value):
        ledger.link(evidence, subject, attribute or "related to", other, stated=True)
    return evidence


def correct(ledger: Ledger, origin: Origin, correction: Correction) -> int:
    """A correction that names no subject takes those of the claim that it replaces."""
    evidence = note(ledger, origin, correction.note)
    if old := ledger.existing(correction.replaces):
        while (later := Revision.get_or_none(old=old)) and later.evidence_id != evidence:
            old = later.evidence_id
        if (was := Claim.get_or_none(evidence=old)) and not correction.note.subject:
            same = {"subject": was.subject_id, "attribute": was.attribute}
            Claim.update(**same).where(Claim.evidence == evidence).execute()
            ledger.mention(evidence, filter(None, [was.subject_id]), "about")
        _supersede(old, evidence)
    return evidence


def correct_by_hand(ledger: Ledger, time: float, evidence_id: str, text: str) -> int:
    old = Evidence.get_or_none(Evidence.id == ledger.existing(evidence_id), Evidence.kind.in_(SEARCHABLE))
    if not old:
        raise UsageFault("The memory holds no such item", "it may have been forgotten, so search again")
    new = correct(ledger, Origin(time), Correction(evidence_id, Note(_typed(text, MOST_TEXT_CHARACTERS))))
    # It stands for their words, so it is forgotten with them.
    ledger.mention(new, filter(None, [old.speaker_id]), "about")
    return new


def merge(ledger: Ledger, time: float, entity: str, into: str, reason: str = "") -> None:
    entity, into = identity.canonical(known(entity)), identity.canonical(known(into))
    if entity != into:
        evidence = ledger.evidence(Kind.MERGE, time, reason)
        insert(Alias, evidence=evidence, entity=entity, target=into, undone=False)
        ledger.mention(evidence, (entity, into), "about")


def unmerge(ledger: Ledger, time: float, entity: str) -> None:
    if not Alias.update(undone=True).where((Alias.entity == entity) & ~Alias.undone).execute():
        raise UsageFault("That entity is not merged into another", "choose one of the aliases")


def known(entity: str) -> str:
    if not Entity.get_or_none(id=entity):
        raise UsageFault("The memory holds no such entity", "it may have been forgotten, so look it up again")
    return entity


def name_a_speaker(ledger: Ledger, time: float, speaker: str | None, called: str) -> str:
    """Who gave this name. A voice with no face is taken to be whoever has the name already."""
    if speaker:
        return speaker
    return next(iter(identity.called(called)), None) or ledger.new_entity(PERSON, time)


def _claim(
    ledger: Ledger, evidence: int, subject: str | None, attribute: str, value: str, key: str | None = None
) -> None:
    insert(Claim, evidence=evidence, subject=subject, attribute=attribute, value=value, key=key)
    ledger.mention(evidence, filter(None, [subject]), "about")


def _retire_rivals(evidence: int, subject: str | None, attribute: str, owner: str | None) -> None:
    """One person's `my passport` says nothing about another's."""
    if subject and attribute:
        same = [Claim.subject.in_(identity.group(subject)), Claim.attribute == attribute, Claim.key.is_null()]
        if owner:
            same.append(Evidence.speaker.is_null() | Evidence.speaker.in_(identity.group(owner)))
        for old in _current(*same):
            _supersede(old, evidence)


def _current(*conditions: Any) -> list[int]:
    claims = Claim.select(Claim.evidence).join(Evidence).where(*conditions)
    return [claim.evidence_id for claim in claims.where(Claim.evidence.not_in(Revision.select(Revision.old)))]


def _supersede(old: int, new: int) -> None:
    """The utterance behind an outdated note is outdated too, and so are the notes made of an utterance."""
    kinds = {Kind.NOTE: Kind.SAID, Kind.SAID: Kind.NOTE}
    row = Evidence.get_by_id(old)
    siblings = Evidence.select(Evidence.id).where(
        Evidence.turn == (row.turn or ""), Evidence.kind == kinds.get(row.kind, ""), Evidence.id < new
    )
    sources = Derivation.select(Derivation.source).where(Derivation.evidence == new)
    for outdated in [old, *siblings.where(Evidence.id.not_in(sources)).scalars()]:
        insert(Revision, if_new=True, old=outdated, evidence=new)


def _without_determiners(subject: str) -> str:
    """`my passport` and `the passport` are one thing, and `me` is the speaker."""
    bare = re.sub(r"^(my|our|the|an?) ", "", " ".join(subject.split()), flags=re.IGNORECASE)
    return "" if bare.lower() in ("i", "me", "myself", "speaker", "user") else bare


def _typed(text: str, most: int) -> str:
    if not words(text) or len(text) > most:
        raise UsageFault("That is empty or too long", f"give some words, in at most {most:,} characters")
    return text.strip()
