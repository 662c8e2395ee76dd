"""What the world model can tell after watching three bottles being taken and put back."""

from __future__ import annotations

import asyncio
import contextlib
import tempfile
from pathlib import Path

from config.settings import Settings
from controller.replay import Replay
from drivers.video_file import VideoFile
from models import detector, weights
from store.world import wording
from store.world.state import Moment
from store.world.window import Query

from .vision_quality import BOTTLES, Figure, intervals

CAMERA = "table"
FIRST_TAKEN_BY_SECONDS = 9  # the one on the left
_ONLY_THE_DETECTOR = {"vlm": {"backend": "none"}, "identity": {"enabled": False}, "ocr": {"enabled": False}}


async def figures(shared: Path) -> list[Figure]:
    await asyncio.to_thread(weights.pull, detector.MODEL)
    with (
        tempfile.TemporaryDirectory(prefix="egg-bench-") as folder,
        contextlib.closing(VideoFile(shared / "data/video" / BOTTLES)) as video,
    ):
        settings = Settings.model_validate({"data_dir": folder, **_ONLY_THE_DETECTOR})
        unused = dict.fromkeys(("embeddings", "instances"))
        replay = Replay(settings, None, {CAMERA: video}, lambda **_: None, unused)
        world, began = replay.controller.board.store.world, replay.controller.clock.wall()
        await replay.run(None)
        right = []
        for row in intervals(shared, BOTTLES):
            at = began + (float(row["start_s"]) + float(row["end_s"])) / 2
            notes = await world.window(Query("bottles", at, Moment(at)))
            right.append(sum(note.count for note in notes) == int(row["count"]))
        outlook = await world.outlook(began, at=began + FIRST_TAKEN_BY_SECONDS)
    taken = [each for each in outlook.ranked if each.called == "bottle" and not each.in_view]
    place = " and ".join(map(wording.place, taken))
    found = len(taken) == 1 and place.startswith("on the left") and bool(taken[0].photo)
    return [
        Figure("Bottles counted at labelled moments", f"{sum(right)} of {len(right)}", "all", all(right)),
        Figure("The first bottle to be taken", place, "on the left, with a photo", found),
    ]
