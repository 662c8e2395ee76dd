"""The world model, as the rest of the program reads it: `Store.world`."""

from __future__ import annotations

import asyncio
import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, TypeVar

from ..embedding import Embedder
from ..reader import Reader
from . import matching, state, window
from .state import Change, Moment, Sighting
from .window import Note, Query, Summary

_T = TypeVar("_T")


@dataclass(frozen=True)
class Outlook:
    """One moment, read in one go."""

    ranked: list[Sighting]
    conflicted: list[Sighting]  # in view, and its sources disagree
    summary: Summary
    since: float | None  # the first and the last time that anything is known of
    until: float | None


class World:
    def __init__(self, reader: Reader, embedder: Callable[[], Embedder | None]) -> None:
        self.has_seen_anything = False  # as of the last window
        self._reader = reader
        self._meanings = matching.Meanings(embedder)

    async def outlook(
        self,
        now: float,
        at: float | None = None,
        known_at: float | None = None,
        scope: str = "",
        limit: int = 50,
    ) -> Outlook:
        """`known_at` leaves out what was learned after it. A scope is a zone's name or a camera's id."""
        moment = Moment(math.inf if at is None else at, math.inf if known_at is None else known_at)
        return await self._read(_outlook, Query("", now if at is None else at, moment), scope, limit)

    async def summary(self, now: float) -> Summary:
        return (await self.outlook(now)).summary

    async def history(self, entity: str, limit: int = 50) -> list[Change]:
        return await self._read(state.history, entity, limit)

    async def next_change(self, at: float, later: bool) -> float | None:
        """The nearest time after or before that one at which anything changed."""
        return await self._read(state.next_change, at, later)

    async def window(self, query: Query) -> list[Note]:
        return await asyncio.to_thread(self._reader.read_promptly, self._notes, query)

    async def embed_kinds(self, new: Iterable[str]) -> None:
        """Ahead of time, so that no reply waits for it."""
        await asyncio.to_thread(self._meanings.learn, {*await self._read(matching.kinds), *new})

    def _notes(self, query: Query) -> list[Note]:
        self.has_seen_anything = state.span()[0] is not None
        return window.notes(query, self._meanings) if self.has_seen_anything else []

    async def _read(self, function: Callable[..., _T], *arguments: Any) -> _T:
        return await asyncio.to_thread(self._reader.read, function, *arguments)


def _outlook(query: Query, scope: str, limit: int) -> Outlook:
    found = state.ranked(query.moment, scope, max(limit, window.SUMMARISED))
    conflicted = [each for each in found if each.in_view and each.conflicts]
    return Outlook(found[:limit], conflicted, window.summary(query, found, not scope), *state.span())
