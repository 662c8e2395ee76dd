"""A device, model or the store, kept as its recovery machine says it should be."""

from __future__ import annotations

import asyncio
import contextlib
import logging
from collections.abc import AsyncIterator, Callable
from contextlib import AbstractAsyncContextManager
from typing import Any, Generic, TypeVar

from config.faults import Fault, as_fault
from drivers.clock import Clock

from .part_names import plain_name
from .recovery import Patience, Recovery

# A part has a `description`, and a `watch(fresh)` that waits while it works and raises when it breaks.
Part = TypeVar("Part")
Opener = Callable[[], AbstractAsyncContextManager[Any]]

log = logging.getLogger(__name__)


class Component(Generic[Part]):
    def __init__(self, name: str, opener: Opener, patience: Patience, clock: Clock, wake: Callable[[], None]):
        self.name = name
        self._called = f"The {plain_name(name)}"
        self.machine = Recovery(clock, name, patience)
        self._opener = opener
        self._wake = wake
        self._opened: Part | None = None
        self._attempt: asyncio.Task[None] | None = None
        self._not_starting = asyncio.Event()
        self._followed_state = self.machine.state
        self._fault_logged = False
        self._closing = False
        self._injected: Fault | None = None

    @property
    def part(self) -> Part | None:
        return self._opened if self.machine.state == "healthy" else None

    @property
    def description(self) -> str:
        return getattr(self._opened, "description", "")

    @property
    def fault_text(self) -> str | None:
        return str(self.machine.fault) if self.machine.fault else None

    def switch(self, on: bool) -> None:
        self._then_follow(self.machine.enable if on else self.machine.disable)

    def restart(self, opener: Opener | None = None) -> None:
        self._opener = opener or self._opener
        if self.machine.state != "disabled":
            self.switch(False)
            self.switch(True)

    def keep_failing(self, fault: Fault | None) -> None:
        """For debug mode: it fails now, and at every retry until this is given None."""
        self._injected = fault
        if fault:
            self._fail(fault)
        else:
            self._then_follow(self.machine.retry)

    def check_deadline(self) -> None:
        self._then_follow(self.machine.check_deadline)

    async def closed(self) -> None:
        self.switch(False)
        if self._attempt:
            await asyncio.wait([self._attempt])

    @contextlib.asynccontextmanager
    async def use(self) -> AsyncIterator[Part]:
        self._then_follow(self.machine.retry)  # a person is waiting, so the backoff is skipped
        while self.machine.state == "starting":
            await self._not_starting.wait()
        if (part := self.part) is None:
            raise self.machine.fault or Fault(f"{self._called} is switched off", "enable it in the settings")
        try:
            yield part
        except Exception as error:
            fault = as_fault(error, self._called)
            if part is self.part:
                self._fail(fault)
            raise fault from None

    def _fail(self, fault: Fault) -> None:
        self._then_follow(lambda: self.machine.fail(fault))

    def _then_follow(self, event: Callable[[], None]) -> None:
        """Give the machine an event, then open or close the part to match its state."""
        event()
        if (state := self.machine.state) == self._followed_state:
            return
        self._followed_state = state
        if state == "starting":
            self._not_starting.clear()
            self._opened, self._closing = None, False
            self._attempt = asyncio.create_task(self._keep_open(after=self._attempt))
        else:
            self._not_starting.set()
            if state != "healthy":
                self._close()
        self._log_change()
        self._wake()

    def _close(self) -> None:
        """Once only: a second cancellation would cut the part's own clean-up short."""
        if self._attempt and not self._closing:
            self._closing = True
            self._attempt.add_done_callback(lambda _: self._then_follow(self.machine.closed))
            if self._attempt is not asyncio.current_task():
                self._attempt.cancel()

    async def _keep_open(self, after: asyncio.Task[None] | None) -> None:
        this = asyncio.current_task()

        def fresh() -> None:
            if self._attempt is this:
                self._then_follow(self.machine.fresh)

        if after:
            await asyncio.wait([after])
        try:
            if self._injected:
                raise self._injected.with_traceback(None)
            async with self._opener() as part:
                self._opened = part
                self._then_follow(self.machine.opened)
                await part.watch(fresh)
                raise Fault(f"{self._called} stopped", "it will be opened again")
        except Exception as error:
            if self._attempt is this:
                self._fail(as_fault(error, self._called))
        finally:
            if self._attempt is this:
                self._opened = None

    def _log_change(self) -> None:
        """A fault is logged when it begins and when it ends, however many retries lie between."""
        fault = self.machine.fault
        if fault and not self._fault_logged:
            log.warning("%s: %s", self.name, fault)
        elif self._fault_logged and self.machine.state == "healthy":
            log.info("%s: working again.", self.name)
        self._fault_logged = fault is not None
