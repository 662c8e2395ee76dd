"""A photo request's three transactions: it is queued, each photo gets a receipt, and a reply ends it."""

from __future__ import annotations

import textwrap
from collections.abc import Sequence
from typing import Any

from config.faults import UsageFault

from .conclusions import Outdated
from .database import column, insert, rows
from .ledger import Ledger
from .media import digest_of
from .photo_records import PendingRequest, Photo, Receipt
from .photo_schema import OBSERVED, PHOTO, RECEIPT, REQUEST, PhotoObservation, PhotoRequest
from .records import TurnRecord
from .schema import Derivation, Kind

MOST_PENDING = 32
NOTE_CHARACTERS = 380  # recall quotes no more of one item, so a long description makes several notes


def bind(one: int, other: int) -> None:
    """Forgetting either takes both."""
    insert(Derivation, if_new=True, source=one, evidence=other)
    insert(Derivation, if_new=True, source=other, evidence=one)


def queue(ledger: Ledger, time: float, question: str, photos: Sequence[Photo]) -> PendingRequest:
    """Sending again what is still pending gives the same request, with its receipts."""
    distinct = {digest_of(photo.content): photo for photo in photos}
    waiting = pending()
    same = [each for each in waiting if (each.question, each.digests) == (question, tuple(distinct))]
    if same:
        request = int(same[0].id)
    elif len(waiting) >= MOST_PENDING:
        raise UsageFault(f"{MOST_PENDING} photo requests are pending", "retry or discard some in the panel")
    else:
        request = ledger.evidence(REQUEST, time, question)
        insert(PhotoRequest, evidence=request, digests=" ".join(distinct))
    kept = {digest for (digest,) in _parts(request, PHOTO, "media")}
    for digest, photo in distinct.items():
        ledger.media.add(photo.content)
        if digest not in kept:
            bind(request, ledger.evidence(PHOTO, time, "", label=photo.content_type, media=digest))
    return pending(str(request))[0]


def pending(only: str | None = None) -> list[PendingRequest]:
    """Oldest first."""
    found = rows(
        "SELECT id, time, text, digests FROM photo_request CROSS JOIN evidence ON id = evidence_id"
        " WHERE turn IS NULL AND (?1 IS NULL OR id = ?1) ORDER BY id",
        only,
    )
    return [
        PendingRequest(str(id), time, text, tuple(digests.split()), _pictures(id), _receipts(id), _reason(id))
        for id, time, text, digests in found
    ]


def picture(request: str, digest: str) -> str | None:
    """The id of that photo, while it is kept."""
    return next((str(id) for id, media in _parts(int(request), PHOTO, "id, media") if media == digest), None)


def keep_receipt(ledger: Ledger, time: float, request: str, digest: str, model: str, text: str) -> None:
    if not (found := pending(request)):
        raise Outdated
    if digest in found[0].undescribed:
        _observe(int(request), ledger.evidence(RECEIPT, time, text, label=model), digest, model)


def record_attempt(ledger: Ledger, turn: TurnRecord, heard: int) -> None:
    """In the turn's own transaction. Only a delivered reply ends the request and makes its notes."""
    for request in pending(turn.photo_request) if turn.photo_request else ():
        id = int(request.id)
        bind(id, heard)
        rows("UPDATE evidence SET text = (SELECT text FROM evidence WHERE id = ?) WHERE id = ?", heard, id)
        if turn.reply and turn.outcome != "failed":
            _end(ledger, request, turn, heard)


def _end(ledger: Ledger, request: PendingRequest, turn: TurnRecord, heard: int) -> None:
    for part in (request.id, *request.pictures):
        rows("UPDATE evidence SET turn = ? WHERE id = ?", turn.id, part)
    episode = column("SELECT episode_id FROM evidence WHERE id = ?", heard)[0]
    more = {"label": OBSERVED, "turn": turn.id, "episode": episode}
    for receipt in request.receipts:
        for piece in textwrap.wrap(receipt.description, NOTE_CHARACTERS):
            note = ledger.evidence(
                Kind.NOTE, turn.time, f"The photo showed: {piece}", [int(receipt.id)], **more
            )
            _observe(int(request.id), note, receipt.digest, receipt.model)


def _observe(request: int, evidence: int, digest: str, model: str) -> None:
    insert(PhotoObservation, evidence=evidence, digest=digest, model=model)
    bind(request, evidence)


def _parts(request: int, kind: str, columns: str) -> list[Any]:
    return rows(
        f"SELECT {columns} FROM evidence LEFT JOIN photo_observation ON evidence_id = id WHERE +kind = ?"
        " AND id IN (SELECT evidence_id FROM derivation WHERE source_id = ?) ORDER BY id",
        *(kind, request),
    )


def _pictures(request: int) -> tuple[str, ...]:
    return tuple(str(id) for (id,) in _parts(request, PHOTO, "id"))


def _receipts(request: int) -> tuple[Receipt, ...]:
    found = _parts(request, RECEIPT, "cast(id AS text), time, digest, model, text")
    return tuple(Receipt(*row) for row in found)


def _reason(request: int) -> str:
    reasons = column(
        "SELECT reason FROM derivation JOIN turn USING (evidence_id) WHERE source_id = ?"
        " ORDER BY evidence_id",
        request,
    )
    return reasons[-1] if reasons else "it was cut off before an answer"
