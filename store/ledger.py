"""The writer's pen: transactions, evidence with its lineage, and entities."""

from __future__ import annotations

import contextlib
import hashlib
import secrets
import unicodedata
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from . import clock, language
from .database import column, insert, rows, transaction
from .media import MediaFolder
from .schema import SEARCHABLE, Derivation, Edge, Entity, Evidence, Mention, Unembedded

UNKNOWN = "unknown"  # the kind of an entity that was reported present before it was sighted


def retired_digest(entity: str) -> bytes:
    return hashlib.sha256(entity.encode()).digest()


class Ledger:
    def __init__(self, data_dir: Path, read_clock: clock.Clock) -> None:
        self.data_dir = data_dir
        self.media = MediaFolder(data_dir)
        self.read_clock = read_clock
        self.age = 0.0
        self._unindexed: list[tuple[int, str]] = []

    @contextlib.contextmanager
    def transaction(self) -> Iterator[None]:
        self._unindexed = []
        with transaction():
            self.age = clock.advance(self.read_clock())
            yield
            # FTS5 writes a segment whenever another statement may need undoing, so its rows go in together.
            for evidence, text in self._unindexed:
                rows("INSERT INTO words (rowid, text) VALUES (?, ?)", evidence, text)

    def settle_media(self) -> None:
        if self.media.unsettled:
            with transaction():
                self.media.settle()

    def evidence(self, kind: str, time: float, text: str, sources: Iterable[int] = (), **more: Any) -> int:
        text = unicodedata.normalize("NFC", text)  # so that forgetting finds an accent however it was typed
        if kind in SEARCHABLE:
            more["traits"] = language.traits(text)
        evidence = insert(Evidence, kind=kind, time=time, age=self.age, text=text, **more)
        if kind in SEARCHABLE:
            self._unindexed.append((evidence, text))
            insert(Unembedded, evidence=evidence)
        for source in sources:
            insert(Derivation, if_new=True, source=source, evidence=evidence)
        return evidence

    def new_entity(self, kind: str, time: float) -> str:
        entity = f"{kind}-{secrets.token_hex(6)}"
        insert(Entity, id=entity, kind=kind, last_seen=time, age=self.age)
        return entity

    def seen(self, entity: str, time: float, kind: str = UNKNOWN) -> bool:
        """Note an entity, making it if it is new. False if it has been forgotten."""
        if self.is_retired(entity):
            return False
        insert(Entity, if_new=True, id=entity, kind=kind, last_seen=time, age=self.age)
        rows(
            "UPDATE entity SET last_seen = ?, age = ?, kind = iif(kind = ?, ?, kind) WHERE id = ?",
            *(time, self.age, UNKNOWN, kind, entity),
        )
        return True

    @staticmethod
    def is_retired(entity: str) -> bool:
        return bool(rows("SELECT 1 FROM retired WHERE digest = ?", retired_digest(entity)))

    @staticmethod
    def mention(evidence: int, entities: Iterable[str], role: str) -> None:
        for entity in entities:
            insert(Mention, if_new=True, evidence=evidence, entity=entity, role=role)

    @staticmethod
    def link(
        evidence: int, source: str | None, relation: str, target: str | None, stated: bool = False
    ) -> None:
        if source and target and source != target:
            insert(Edge, evidence=evidence, source=source, target=target, relation=relation, stated=stated)

    @staticmethod
    def existing(evidence_id: str | None) -> int | None:
        """The row that an id from outside names, unless there is none (any more)."""
        return next(iter(column("SELECT id FROM evidence WHERE id = ?", evidence_id)), None)
