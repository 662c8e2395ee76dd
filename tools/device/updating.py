"""One way to update anything: fetch it beside what runs, try it in a quiet moment, keep it or refuse it."""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

from config.faults import Fault

from .machine import Command, Machine, read, write
from .plan import show

QUIET_SECONDS = 30  # the floor is also free between two turns of one conversation
PATIENCE_SECONDS = 600
CHECKS, SECONDS_BETWEEN_CHECKS = 24, 5


class Updatable(Protocol):
    """Each list of commands is made from how things stand, and is empty if there is nothing to do."""

    name: str
    machine: Machine

    def version(self) -> str: ...

    def tidy(self) -> Sequence[Command]:
        """Back to the version that was last kept, from wherever a run stopped."""

    def fetch(self, refused: str) -> Sequence[Command]: ...

    def fetched(self, refused: str) -> str | None:
        """The version that waits to be tried."""

    def try_out(self) -> Sequence[Command]:
        """Nothing that these do may outlast a power cut."""

    def keep(self) -> Sequence[Command]: ...

    def go_back(self) -> Sequence[Command]:
        """To the version before the one that was last kept."""

    async def check(self, on_trial: bool) -> None:
        """Raises a `Fault` unless it does its work."""


class Busy(Exception):
    """The floor was never quiet for long enough."""


@dataclass(frozen=True)
class Updater:
    part: Updatable
    is_idle: Callable[[], bool]
    sleep: Callable[[float], Awaitable[None]] = asyncio.sleep

    def show_update(self) -> None:
        part = self.part
        fetch = part.fetch(self._refused)
        if not (fetch or part.fetched(self._refused)):
            show(self._up_to_date(), part.tidy())
            return
        show(f"{part.name} {part.version()}: fetch, once the floor is idle", [*part.tidy(), *fetch])
        show(f"{part.name}: try what is new, and check it", part.try_out())
        show(f"{part.name}: keep it if it passes", part.keep())

    def show_undo(self) -> None:
        commands = self.part.go_back()
        show(f"{self.part.name}: {'go back' if commands else 'there is no earlier version'}", commands)

    async def update(self) -> str:
        part = self.part
        if part.tidy() or part.fetch(self._refused):
            await self._quiet()
            await self._run(part.tidy())
            try:
                await self._run(part.fetch(self._refused))
            finally:
                await self._run(part.tidy())
        if not (new := part.fetched(self._refused)):
            return self._up_to_date()
        await self._quiet()
        if fault := await self._failure(on_trial=False):
            raise Fault(f"{part.name} is not updated while it fails as it is: {fault.cause}", fault.remedy)
        old = part.version()
        await self._quiet()
        if not (fault := await self._try()):
            return f"{part.name} is updated from {old} to {new}."
        # If the old one fails too, something else broke, and the new one gets another chance.
        if again := await self._failure(on_trial=False):
            raise Fault(f"{part.name} is back at {old}, which fails too: {again.cause}", again.remedy)
        await self._refuse(new)
        raise Fault(
            f"{part.name} {new} failed its checks: {fault.cause}", f"{old} stays until a newer one appears"
        )

    async def undo(self) -> str:
        part = self.part
        if not part.go_back():
            return f"{part.name} has no earlier version."
        await self._quiet()
        await self._run(part.tidy())
        await self._refuse(part.version())
        await self._run(part.go_back())
        return f"{part.name} is back at {part.version()}."

    async def _try(self) -> Fault | None:
        try:
            try:
                await self._run(self.part.try_out())
            except Fault as fault:
                return fault
            if not (failure := await self._failure(on_trial=True)):
                await self._run(self.part.keep())
            return failure
        finally:
            await self._run(self.part.tidy())

    async def _failure(self, on_trial: bool) -> Fault | None:
        """A service needs time after a start, so only the last failure counts."""
        for _ in range(CHECKS):
            try:
                await self.part.check(on_trial)
                return None
            except Fault as fault:
                failure = fault
            await self.sleep(SECONDS_BETWEEN_CHECKS)
        return failure

    async def _quiet(self) -> None:
        quiet = 0
        for _ in range(PATIENCE_SECONDS):
            quiet = quiet + 1 if await asyncio.to_thread(self.is_idle) else 0
            if quiet > QUIET_SECONDS:
                return
            await self.sleep(1)
        raise Busy

    def _up_to_date(self) -> str:
        return f"{self.part.name} {self.part.version()} is the newest that has not been refused."

    @property
    def _refused(self) -> str:
        return read(self.part.machine.state / f"refused-{self.part.name.lower()}").strip()

    async def _refuse(self, version: str) -> None:
        await self._run(write(self.part.machine.state / f"refused-{self.part.name.lower()}", f"{version}\n"))

    async def _run(self, commands: Sequence[Command]) -> None:
        await asyncio.to_thread(
            self.part.machine.run, commands, "see its output above; the next run tries again"
        )
