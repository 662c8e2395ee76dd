import subprocess
import sys
from pathlib import Path

from tests.looks.photo_room import PhotoRoom

# What each death leaves: pending requests, receipts, and answers.
LEFT = {
    "bytes synced": (0, 0, 0),
    "queued": (1, 0, 0),
    "described": (1, 0, 0),
    "receipt written": (1, 0, 0),
    "receipt committed": (1, 1, 0),
    "reply written": (1, 1, 0),
    "reply committed": (0, 1, 1),
}


async def count(room, kind):
    return len(await room.rows(f"SELECT 1 FROM evidence WHERE kind = '{kind}'"))


def kill_at_each_step(folder):
    command = [sys.executable, "-m", "tests.looks.killed", folder]
    subprocess.run(command, cwd=Path(__file__).parents[2], check=True)


async def test_killed_at_each_step_it_loses_nothing_and_does_nothing_twice(tmp_path):
    kill_at_each_step(tmp_path)
    for step, (pending, receipts, answers) in LEFT.items():
        async with PhotoRoom(tmp_path / step).running(with_line=False) as room:
            left = [
                len(await room.pending()),
                *[await count(room, k) for k in ("description", "reply", "note")],
            ]
            assert left == [pending, receipts, answers, answers], step
            assert await room.store.verify() == [] and room.chat.requests == []
            if not answers:
                assert (await (room.retry() if pending else room.show())).record.outcome == "answered"
            assert len(room.vlm.shown) == 1 - receipts, step
            assert [await count(room, kind) for kind in ("photo", "description", "reply", "note")] == [1] * 4
            assert await room.pending() == []
