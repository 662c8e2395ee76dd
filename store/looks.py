"""A look's answer, its pictures and its model, kept with their turn and forgotten with it."""

from __future__ import annotations

from .ledger import Ledger
from .photo_schema import FRAME, LOOK
from .photos import bind
from .records import TurnRecord


def record(ledger: Ledger, turn: TurnRecord, heard: int) -> None:
    for look in turn.looks:
        answer = ledger.evidence(LOOK, look.time, look.answer, label=look.model, turn=turn.id)
        bind(heard, answer)
        for frame in look.frames:
            if all(ledger.seen(person, frame.time, "person") for person in frame.people):
                more = {"label": "image/jpeg", "media": ledger.media.add(frame.jpeg), "turn": turn.id}
                picture = ledger.evidence(FRAME, frame.time, frame.caption, (), **more)
                ledger.mention(picture, frame.people, "about")
                bind(answer, picture)
