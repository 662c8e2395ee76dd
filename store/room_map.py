"""The 3D map: one piece of evidence with a media file, so all that is done for raw media is done for it."""

from __future__ import annotations

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any

from . import lineage
from .database import column, rows
from .ledger import Ledger
from .media import MediaFolder
from .schema import Kind

CONTENT_TYPE = "application/x-npz"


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

    async def content(self) -> tuple[int | None, bytes | None]:
        """Its id and its file. A damaged file counts as none, since the cameras will make another."""
        return await self._read(_content, self._media)

    async def replace(self, earlier: int | None, time: float, summary: str, content: bytes) -> bool:
        """False if `earlier` is no longer the map: what was forgotten meanwhile must not come back."""
        return await self._change(_replace, earlier, time, summary, content)

    async def erase(self) -> None:
        await self._change(_erase)


def changed_since(time: float = float("-inf")) -> list[int]:
    """For forgetting. Frames cannot be taken out of a map, so it goes whole if it may hold one."""
    return column("SELECT id FROM evidence WHERE kind = ? AND time >= ?", Kind.MAP, time)


def _latest() -> KeptMap | None:
    found = rows("SELECT id, time, text FROM evidence WHERE kind = ?", Kind.MAP)
    return KeptMap(*found[0]) if found else None


def _content(media: MediaFolder) -> tuple[int | None, bytes | None]:
    for evidence, digest in rows("SELECT id, media FROM evidence WHERE kind = ?", Kind.MAP):
        return evidence, media.read(digest) if media.is_intact(digest) else None
    return None, None


def _replace(ledger: Ledger, earlier: int | None, time: float, summary: str, content: bytes) -> bool:
    with ledger.transaction():
        if (kept := changed_since()) != ([earlier] if earlier else []):
            return False
        ledger.evidence(Kind.MAP, time, summary, label=CONTENT_TYPE, media=ledger.media.add(content))
        lineage.erase(ledger, kept)
    ledger.settle_media()
    return True


def _erase(ledger: Ledger) -> None:
    with ledger.transaction():
        lineage.erase(ledger, changed_since())
    ledger.settle_media()
