"""What every built-in model that stays loaded has in common: it is open for as long as its child is."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import TypeVar

from .worker import Worker

_Model = TypeVar("_Model", bound="InWorker")


class InWorker(ABC):
    """Opened with `async with`, once."""

    @abstractmethod
    def _new_worker(self) -> Worker: ...

    async def __aenter__(self: _Model) -> _Model:
        self.worker = await self._new_worker().__aenter__()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.worker.__aexit__()

    async def watch(self, fresh: Callable[[], None]) -> None:
        await self.worker.watch(fresh)
