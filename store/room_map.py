"""The 3D map: one piece of evidence with a media file, so all that is done for raw media is done for it."""

from __future__ import annotations

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any

from . import lineage
from .database import column, rows
from .ledger import Ledger
from .media import MediaFolder
from .schema import Kind, State
from .world import recorder, upkeep
from .world.ontology import ROOM
from .world.records import Observed, WorldRecord

CONTENT_TYPE = "application/x-npz"
SOURCE = "depth"  # of what the map tells the world model


@dataclass(frozen=True)
class KeptMap:
    id: int
    time: float
    summary: str


class MapShelf:
    def __init__(
        self, read: Callable[..., Awaitable[Any]], change: Callable[..., Awaitable[Any]], media: MediaFolder
    ) -> None:
        self._read, self._change, self._media = read, change, media

    async def latest(self) -> KeptMap | None:
        return await self._read(_latest)

    async def content(self) -> bytes | None:
        """A damaged file counts as none, since the cameras will make another."""
        return await self._read(_content, self._media)

    async def forgets(self) -> int:
        """How often anything has been forgotten."""
        return await self._read(_forgets)

    async def replace(self, forgets: int, time: float, summary: str, content: bytes) -> bool:
        """False if there has been more forgetting since `forgets`: what went must not come back."""
        return await self._change(_replace, forgets, time, summary, content)

    async def erase(self) -> None:
        await self._change(_erase)


def changed_since(time: float = float("-inf")) -> list[int]:
    """For forgetting. Frames cannot be taken out of a map, so it goes whole if it may hold one."""
    return column("SELECT id FROM evidence WHERE kind = ? AND time >= ?", Kind.MAP, time)


def with_summaries(doomed: list[int]) -> list[int]:
    """What the world model was told of a map goes with the map."""
    return doomed + upkeep.about([ROOM]) if set(changed_since()).intersection(doomed) else doomed


def _latest() -> KeptMap | None:
    found = rows("SELECT id, time, text FROM evidence WHERE kind = ?", Kind.MAP)
    return KeptMap(*found[0]) if found else None


def _content(media: MediaFolder) -> bytes | None:
    digests = column("SELECT media FROM evidence WHERE kind = ?", Kind.MAP)
    return media.read(digests[0]) if digests and media.is_intact(digests[0]) else None


def _forgets() -> int:
    return State.get().forgets


def _replace(ledger: Ledger, forgets: int, time: float, summary: str, content: bytes) -> bool:
    with ledger.transaction():
        if _forgets() != forgets:
            return False
        earlier = changed_since()
        ledger.evidence(Kind.MAP, time, summary, label=CONTENT_TYPE, media=ledger.media.add(content))
        recorder.record(
            ledger, WorldRecord(time, (Observed(ROOM, ROOM, SOURCE, time, {"summary": summary}),))
        )
        lineage.erase(ledger, earlier)
    ledger.settle_media()
    return True


def _erase(ledger: Ledger) -> None:
    with ledger.transaction():
        lineage.erase(ledger, changed_since() + upkeep.about([ROOM]))
    ledger.settle_media()
