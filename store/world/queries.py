"""The world model, as the rest of the program reads it: `Store.world`."""

from __future__ import annotations

import asyncio
import math
import time
from collections.abc import Callable, Iterable
from typing import Any, TypeVar

from ..embedding import Embedder
from ..reader import Reader
from . import matching, state, window
from .state import Change, Moment, Sighting
from .window import Note, Query, Summary

_T = TypeVar("_T")


class World:
    """With no `at`, a query is about now. `known_at` leaves out what was learned after that time."""

    def __init__(self, reader: Reader, embedder: Callable[[], Embedder | None]) -> None:
        self._reader = reader
        self._meanings = matching.Meanings(embedder)

    async def state(
        self, at: float | None = None, known_at: float | None = None, scope: str = "", limit: int = 50
    ) -> list[Sighting]:
        """Ranked. A scope is a zone's name or a camera's id."""
        return await self._read(state.ranked, _moment(at, known_at), scope, limit)

    async def conflicts(self, at: float | None = None) -> list[Sighting]:
        """What is in view, and on which sources disagree."""
        moment = _moment(at)
        found = await self._read(lambda: state.sightings(moment, state.in_view(moment)))
        return [each for each in found if each.conflicts]

    async def history(self, entity: str, limit: int = 50) -> list[Change]:
        return await self._read(state.history, entity, limit)

    async def first_time(self) -> float | None:
        return await self._read(state.first_time)

    async def summary(self, scope: str = "", at: float | None = None, now: float | None = None) -> Summary:
        return await self._read(window.summary, Query("", at or now or time.time(), _moment(at)), scope)

    async def window(self, query: Query) -> list[Note]:
        return await self._read(window.notes, query, self._meanings)

    async def embed_kinds(self, new: Iterable[str]) -> None:
        """Ahead of time, so that no reply waits for it."""
        await asyncio.to_thread(self._meanings.learn, {*await self._read(matching.kinds), *new})

    async def _read(self, function: Callable[..., _T], *arguments: Any) -> _T:
        return await asyncio.to_thread(self._reader.read, function, *arguments)


def _moment(at: float | None, known_at: float | None = None) -> Moment:
    return Moment(math.inf if at is None else at, math.inf if known_at is None else known_at)
