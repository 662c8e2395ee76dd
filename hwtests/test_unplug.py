from __future__ import annotations

import asyncio

import pytest

from config.faults import Fault
from controller.devices import Devices, device_names

from .rig import Rig

PATIENCE_SECONDS = 60


async def unplug_and_recover(rig: Rig, devices: Devices) -> None:
    async with devices.opened():
        working = {name: part for name, part in devices.components.items() if part.part}
        if not working:
            pytest.skip("No device works to begin with")

        def lost() -> list[str]:
            return [name for name, part in working.items() if not part.part]

        rig.reporter.tell(f"Unplug one of these, and wait: {', '.join(working)}.")
        if not await devices.until(lost, PATIENCE_SECONDS):
            raise Fault("No device was seen to go", "unplug one in time; a sound server may hide the loss")
        gone = ", ".join(lost())
        rig.reporter.tell(f"Lost: {gone}. Plug it into the same socket again.")
        if not await devices.until(lambda: not lost(), PATIENCE_SECONDS):
            raise Fault(f"Not back: {', '.join(lost())}", "check its plug, and name it by a link that lasts")
    rig.reporter.note(f"Lost and found again: {gone}")


def test_and_recover(rig: Rig) -> None:
    """Through the controller's own recovery machines."""
    rig.borrower.borrow("sound", "cameras")
    # An idle loudspeaker is not written to, so it cannot notice.
    names = [name for name in device_names(rig.settings, rig.borrower.muted) if name != "loudspeaker"]
    run = rig.unless_muted if "microphone" in names else asyncio.run
    run(unplug_and_recover(rig, Devices(rig.settings, names)))
