"""What every hardware test is given: the settings, the borrowed devices, and the person."""

from __future__ import annotations

import asyncio
from collections.abc import Callable, Coroutine
from dataclasses import dataclass
from typing import NoReturn, TypeVar

import pytest

from config.faults import Fault
from config.home import Hardware
from config.settings import CameraSettings, Settings
from drivers import respeaker
from drivers.threaded import ThreadedDevice

from .borrowing import Borrower
from .reporting import Reporter

_Result = TypeVar("_Result")

POLL_SECONDS = 0.02
MUTED = "The microphone is muted"


@dataclass(frozen=True)
class Rig:
    settings: Settings
    borrower: Borrower
    reporter: Reporter

    def absent(self, hardware: Hardware, cause: str) -> NoReturn:
        if hardware in self.settings.hardware.required:
            raise Fault(cause, f"connect it and switch it on, or take {hardware} out of hardware.required")
        pytest.skip(cause)

    def cameras(self) -> tuple[CameraSettings, ...]:
        if not self.settings.cameras:
            self.absent("camera", "No camera was found or listed")
        self.borrower.borrow("cameras")
        return self.settings.cameras

    def borrow_array(self) -> None:
        if not respeaker.is_plugged_in():
            self.absent("respeaker", "No ReSpeaker is plugged in")
        self.borrower.borrow("sound")

    def unless_muted(self, work: Coroutine[None, None, _Result]) -> _Result:
        """Run what listens, or uses the array. A mute, before or meanwhile, closes it and skips the test."""

        async def run() -> _Result:
            task = asyncio.create_task(work)
            while not self.borrower.muted:
                if task.done():
                    return task.result()
                await asyncio.wait([task], timeout=POLL_SECONDS)
            task.cancel()
            await asyncio.gather(task, return_exceptions=True)
            pytest.skip(MUTED)

        self.borrower.borrow("sound")
        return asyncio.run(run())


RIG = pytest.StashKey[Rig]()


async def until(done: Callable[[], object], seconds: float, *devices: ThreadedDevice) -> bool:
    """Whether it came to pass in time. A fault in one of the open devices is raised."""
    loop = asyncio.get_running_loop()
    deadline = loop.time() + seconds
    watches = [asyncio.create_task(device.watch(lambda: None)) for device in devices]
    try:
        while not done() and loop.time() < deadline:
            for ended in (await asyncio.wait(watches, timeout=POLL_SECONDS))[0]:
                ended.result()
        return bool(done())
    finally:
        for watch in watches:
            watch.cancel()
