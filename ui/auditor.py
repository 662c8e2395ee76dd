"""One audit at a time, whoever asks: on a Jetson each starts Torch, in memory that the models need."""

from __future__ import annotations

import asyncio
from dataclasses import dataclass

from controller.audit import audit_running
from controller.loop import Controller
from models.readiness import Check


@dataclass(frozen=True)
class Audit:
    checks: list[Check]
    time: float


class Auditor:
    def __init__(self, controller: Controller) -> None:
        self._controller = controller
        self._latest: asyncio.Task[Audit] | None = None
        self._began = 0.0

    async def audit(self, newer_than_seconds: float = 0) -> Audit:
        """The one under way, a recent enough one, or else a new one."""
        now = self._controller.clock.now()
        if not self._latest or (self._latest.done() and now - self._began >= newer_than_seconds):
            self._latest, self._began = asyncio.create_task(self._run()), now
        return await asyncio.shield(self._latest)

    async def _run(self) -> Audit:
        return Audit(await audit_running(self._controller), self._controller.clock.wall())
