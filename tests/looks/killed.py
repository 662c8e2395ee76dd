"""Sends a photo once for each step, in a process that is killed there. Run with a folder as its argument."""

import asyncio
import os
import signal
import sys
from pathlib import Path

from store import photos
from store.media import MediaFolder
from tests.eyes.room import VisionModel
from tests.looks.photo_room import PhotoRoom
from tests.voice.home import Chat

# The process dies as this returns.
STEPS = {
    "bytes synced": (MediaFolder, "add"),
    "queued": (photos, "picture"),
    "described": (VisionModel, "_take"),
    "receipt written": (photos, "keep_receipt"),
    "receipt committed": (Chat, "_take"),
    "reply written": (photos, "record_attempt"),
    "reply committed": None,
}


def die():
    os.kill(os.getpid(), signal.SIGKILL)


async def send(data_dir):
    async with PhotoRoom(data_dir).running(with_line=False) as room:
        await room.show()
        await room.stored()
        die()


def send_and_die_after(step, data_dir):
    if step:
        original = getattr(*step)
        setattr(*step, lambda *arguments: (original(*arguments), die()))
    asyncio.run(send(data_dir))


if __name__ == "__main__":
    for name, step in STEPS.items():
        if not (child := os.fork()):  # so that the imports are paid for once
            send_and_die_after(step, Path(sys.argv[1]) / name)
        assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == -signal.SIGKILL, name
