"""Some of the parts, behind their recovery machines, with no tree: nothing is heard, said or recorded."""

from __future__ import annotations

import asyncio
import contextlib
import time
from collections.abc import AsyncIterator, Callable, Collection, Mapping
from typing import Any

from config.settings import Settings
from drivers.clock import SystemClock
from drivers.playback import Outlet

from .component import Component, Opener
from .sensors import SENSORS
from .wiring import Parts, camera_component

POLL_SECONDS = 0.02
CLOSE_SECONDS = 2


def device_names(settings: Settings, muted: bool) -> list[str]:
    """The sound devices, sensors and cameras that these settings use."""
    audio = settings.audio
    used = {
        "microphone": audio.input != "none" and not muted,
        "loudspeaker": audio.output != "none",
        **{name: sensor.is_wanted(settings) for name, sensor in SENSORS.items()},
    }
    return [name for name in used if used[name]] + [camera_component(each.id) for each in settings.cameras]


class Devices:
    def __init__(
        self, settings: Settings, names: Collection[str], stand_ins: Mapping[str, Opener] | None = None
    ) -> None:
        parts = Parts(settings, SystemClock(), Outlet(), lambda _: None, lambda: None, stand_ins or {})
        self.components: dict[str, Component[Any]] = {name: parts.components[name] for name in names}

    @contextlib.asynccontextmanager
    async def opened(self) -> AsyncIterator[Devices]:
        """Entered once each has opened or failed."""
        try:
            for component in self.components.values():
                component.switch(True)
            await self.until(lambda: all(each.part or each.fault_text for each in self.components.values()))
            yield self
        finally:
            if closing := [asyncio.create_task(each.closed()) for each in self.components.values()]:
                await asyncio.wait(closing, timeout=CLOSE_SECONDS)

    @property
    def down(self) -> list[Component[Any]]:
        return [component for component in self.components.values() if not component.part]

    async def until(self, condition: Callable[[], object], seconds: float = float("inf")) -> bool:
        """Let the watchdogs and retries run. Returns whether the condition came to hold in time."""
        deadline = time.monotonic() + seconds
        while not condition():
            if time.monotonic() > deadline:
                return False
            await asyncio.sleep(POLL_SECONDS)
            for component in self.components.values():
                component.check_deadline()
        return True
