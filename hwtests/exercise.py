"""Running a device for a while."""

from __future__ import annotations

import asyncio
from collections.abc import Callable

from config.faults import Fault
from drivers.threaded import ThreadedDevice

PATIENCE_SECONDS = 15


def run_until(device: ThreadedDevice, done: Callable[[], object], too_slow: Fault) -> None:
    async def run() -> None:
        async with device:
            watching = asyncio.create_task(device.watch(lambda: None))
            while not (done() or watching.done()):
                await asyncio.wait([watching], timeout=0.02)
            if watching.done():
                watching.result()
            watching.cancel()

    try:
        asyncio.run(asyncio.wait_for(run(), PATIENCE_SECONDS))
    except asyncio.TimeoutError:
        raise too_slow from None
