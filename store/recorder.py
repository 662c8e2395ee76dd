"""Turns each kind of record into rows."""

from __future__ import annotations

import hashlib
import itertools
import json
from collections.abc import Iterable

from . import claims, decisions, identity, looks, photos, reminders, sight_recorder
from .database import column, insert, rows
from .episodes import Episodes, Moment
from .identity import PERSON
from .ledger import Ledger
from .mind_records import ReminderEnded, Wish
from .mind_schema import UNASKED
from .records import (
    ActionRecord,
    Correction,
    ImportRecord,
    Naming,
    Note,
    Record,
    SightingRecord,
    SoundRecord,
    TurnRecord,
)
from .schema import Action, Influence, Kind, Turn
from .trails import TrailRecord
from .world import recorder as world_recorder
from .world.records import WorldRecord


def fingerprint(line: ImportRecord) -> int:
    whole = json.dumps([float(line.time), line.speaker.casefold(), line.text, line.source_id])
    return int.from_bytes(hashlib.blake2b(whole.encode(), digest_size=8).digest(), "big", signed=True)


class Recorder:
    """Remembers where the current episodes stand, so a failed transaction needs a new recorder."""

    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self._talk, self._scene, self._imported = Episodes(), Episodes(), Episodes()
        self._linked_episode = 0
        self._linked: set[tuple[str, str, str]] = set()

    def record(self, record: Record) -> None:
        match record:
            case TurnRecord():
                self._turn(record)
            case ActionRecord():
                self._action(record)
            case SightingRecord():
                self._sighting(record)
            case SoundRecord():
                self._sound(record)
            case ReminderEnded():
                reminders.end(record)
            case TrailRecord():
                decisions.keep(record)
            case WorldRecord():
                world_recorder.record(self._ledger, record)
            case _:
                sight_recorder.record(self._ledger, record)

    def import_lines(self, lines: Iterable[ImportRecord]) -> int:
        """How many were not here already."""
        with self._ledger.transaction():
            return sum(map(self._import, lines))

    def _import(self, line: ImportRecord) -> bool:
        mark = fingerprint(line)
        if rows("SELECT 1 FROM evidence WHERE fingerprint = ?", mark):
            return False
        speaker = claims.find_or_make(self._ledger, line.time, line.speaker, PERSON) if line.speaker else None
        rows("UPDATE entity SET last_seen = ?1 WHERE id = ?2 AND last_seen < ?1", line.time, speaker)
        episode = self._imported.place(Moment(line.time, speech=True, scene="import"))
        before = self._last_speaker(episode)
        more = {"episode": episode, "speaker": speaker, "source_id": line.source_id, "fingerprint": mark}
        said = self._ledger.evidence(Kind.SAID, line.time, line.text, (), **more)
        self._link_once(episode, said, speaker, "talked with", before)
        self._link_mentions(episode, said, speaker, line.text)
        return True

    def _turn(self, turn: TurnRecord) -> None:
        ledger = self._ledger
        if not turn.addressed or not (turn.heard or turn.reply):
            heard = ledger.evidence(Kind.ASIDE, turn.time, turn.heard, turn=turn.id)
            ledger.mention(heard, self._present(turn.present, turn.time), "present")
        else:
            heard = self._exchange(turn)
        insert(
            Turn,
            evidence=heard,
            id=turn.id,
            source=turn.source,
            outcome=turn.outcome,
            reason=turn.reason,
            addressed=turn.addressed,
            direction_degrees=turn.direction_degrees,
            timings_ms=json.dumps(dict(turn.timings_ms)),
        )
        looks.record(ledger, turn, heard)
        photos.record_attempt(ledger, turn, heard)
        for tag in turn.tags:
            cited = ledger.existing(tag.evidence_id)
            sources = filter(None, (heard, cited))
            ledger.evidence(Kind.TAG, turn.time, tag.text, sources, turn=turn.id, label=tag.kind)

    def _exchange(self, turn: TurnRecord) -> int:
        ledger = self._ledger
        present = self._present(turn.present, turn.time)
        people = [entity for entity in present if self._kind(entity) == PERSON]
        moment = Moment(turn.time, True, "live", frozenset(people), turn.direction_degrees)
        episode = self._talk.place(moment)
        self._scene.last = moment  # speech ends the scene
        speaker = self._speaker(turn, [] if turn.source == "typed" else people, episode)
        kind, speaker = (UNASKED, None) if turn.source == UNASKED else (Kind.SAID, speaker)
        heard = ledger.evidence(kind, turn.time, turn.heard, turn=turn.id, episode=episode, speaker=speaker)
        ledger.mention(heard, present, "present")
        for one, other in itertools.combinations(sorted(people), 2):
            self._link_once(episode, heard, one, "seen with", other)
        self._link_mentions(episode, heard, speaker, turn.heard)
        if turn.audio:
            more = {"turn": turn.id, "episode": episode, "media": ledger.media.add(turn.audio)}
            ledger.evidence(Kind.AUDIO, turn.time, "", [heard], label="audio/flac", **more)
        self._facts(turn, claims.Origin(turn.time, heard, speaker, turn.id, episode))
        self._reply(turn, heard, episode)
        return heard

    def _speaker(self, turn: TurnRecord, people: list[str], episode: int) -> str | None:
        """The one named by the record, else the only person in view, else whoever has been talking."""
        if turn.speaker:
            return turn.speaker if self._ledger.seen(turn.speaker, turn.time, PERSON) else None
        speaker = people[0] if len(people) == 1 else None
        for fact in turn.facts:
            if isinstance(fact, Naming) and not fact.entity and fact.name.strip():
                return claims.name_a_speaker(self._ledger, turn.time, speaker, fact.name)
        return speaker if people else self._last_speaker(episode)

    def _facts(self, turn: TurnRecord, origin: claims.Origin) -> None:
        for fact in turn.facts:
            match fact:
                case Naming(name, entity) if name.strip():
                    named = entity or origin.speaker
                    if named and self._ledger.seen(named, turn.time, PERSON):
                        claims.name(self._ledger, origin, named, name)
                case Note():
                    claims.note(self._ledger, origin, fact)
                case Wish():
                    reminders.add(self._ledger, origin, fact)
                case Correction():
                    claims.correct(self._ledger, origin, fact)

    def _reply(self, turn: TurnRecord, heard: int, episode: int) -> None:
        sources = [heard]
        for hit in turn.evidence:
            if recalled := self._ledger.existing(hit.id):
                insert(Influence, evidence=heard, recalled=recalled, score=hit.score)
                sources.append(recalled)
        sources += filter(None, map(self._ledger.existing, turn.consulted))
        is_whole = len(sources) > len(turn.evidence) + len(turn.consulted)  # else one was just forgotten
        if turn.reply and is_whole:
            for earlier in turn.history:
                sql = "SELECT id FROM evidence WHERE turn = ? AND +kind IN (?, ?)"
                sources += column(sql, earlier, Kind.SAID, Kind.REPLY)
            self._ledger.evidence(Kind.REPLY, turn.time, turn.reply, sources, turn=turn.id, episode=episode)

    def _action(self, action: ActionRecord) -> None:
        more = {"label": action.kind, "turn": action.turn_id}
        evidence = self._ledger.evidence(Kind.ACTION, action.time, action.target, (), **more)
        insert(Action, evidence=evidence, outcome=action.outcome, reason=action.reason)
        self._ledger.mention(evidence, column("SELECT id FROM entity WHERE id = ?", action.target), "about")

    def _sighting(self, seen: SightingRecord) -> None:
        if not self._ledger.seen(seen.entity, seen.time, seen.label):
            return
        people = self._scene.last.people if self._scene.last else frozenset()
        if seen.label == PERSON:
            people = people | {seen.entity} if seen.entered else people - {seen.entity}
        episode = self._scene.place(Moment(seen.time, False, seen.camera, people))
        text = "entered" if seen.entered else "left"
        evidence = self._ledger.evidence(Kind.SIGHTING, seen.time, text, label=seen.camera, episode=episode)
        self._ledger.mention(evidence, [seen.entity], "about")

    def _sound(self, sound: SoundRecord) -> None:
        more = {"turn": sound.turn_id, "label": f"{sound.confidence:.2f}"}
        evidence = self._ledger.evidence(Kind.SOUND, sound.time, sound.label, (), **more)
        self._ledger.mention(evidence, self._present(sound.present, sound.time), "present")

    def _present(self, entities: tuple[str, ...], time: float) -> list[str]:
        return [entity for entity in entities if self._ledger.seen(entity, time)]

    def _link_mentions(self, episode: int, said: int, speaker: str | None, text: str) -> None:
        named = identity.named_in(text)
        self._ledger.mention(said, named, "about")
        for entity in named:
            self._link_once(episode, said, speaker, "spoke of", entity)

    def _link_once(self, episode: int, said: int, one: str | None, relation: str, other: str | None) -> None:
        """One edge an episode, so that the graph grows with events and not with sentences."""
        if episode != self._linked_episode:
            self._linked_episode, self._linked = episode, set()
        if one and other and (one, relation, other) not in self._linked:
            self._linked.add((one, relation, other))
            self._ledger.link(said, one, relation, other)

    @staticmethod
    def _kind(entity: str) -> str:
        return column("SELECT kind FROM entity WHERE id = ?", entity)[0]

    @staticmethod
    def _last_speaker(episode: int) -> str | None:
        sql = "SELECT speaker_id FROM evidence WHERE episode_id = ? AND +kind = ? ORDER BY id DESC LIMIT 1"
        return next(iter(column(sql, episode, Kind.SAID)), None)
