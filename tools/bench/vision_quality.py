"""What the eyes get right on labelled recordings."""

from __future__ import annotations

import asyncio
import csv
import re
import shutil
import subprocess
import tempfile
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, cast

import cv2
import numpy as np

from behaviors.blackboard import Blackboard
from behaviors.learn.text import is_strong
from config.settings import Settings
from controller.component import Opener
from controller.replay import Replay
from drivers.camera import Frame
from drivers.video_file import VideoFile
from models import lenses
from models.roles import Image
from store.galleries import Album

from .. import running
from .vision_stand_ins import Credulous

ONE_BY_ONE = "one-by-one-person-detection.mp4"
FPS = 10  # of that video
BOTTLES = "bottle-detection.mp4"


@dataclass(frozen=True)
class Figure:
    name: str
    value: str
    target: str = ""
    met: bool | None = None


def people(shared: Path, settings: Settings) -> Iterator[Figure]:
    events, album = _replay(running.without_learning(settings), shared / "data/video" / ONE_BY_ONE, True)
    entered, left = (
        {e["entity"]: e["t"] for e in events if e["type"] == kind}
        for kind in ("person_entered", "person_left")
    )
    profiles = {merge.label: card.label.profile for card in album.cards for merge in card.merges}
    right, owners = [], set()
    for row in intervals(shared, ONE_BY_ONE):
        for now in np.arange(float(row["start_s"]), float(row["end_s"]), 0.1):
            here = [entity for entity, at in entered.items() if at <= now < left.get(entity, np.inf)]
            right.append(len(here) == int(row["count"]))
            owners |= {(profiles.get(each, each), row["identity"]) for each in here if row["identity"] != "-"}
    counts = (len(entered), len(left), len(album.cards), len(owners) - len(dict(owners)))
    yield Figure(
        "Entries, exits, entities, false merges", str(counts), "(6, 6, 6, 0)", counts == (6, 6, 6, 0)
    )
    share = float(np.mean(right))
    yield Figure("Labelled time with the right count", f"{share:.1%}", "≥ 95%", share >= 0.95)


def bottles(shared: Path, settings: Settings) -> Iterator[Figure]:
    """Bottles that stand side by side must be as many things, whatever the vision model makes of them."""
    quick = settings.model_copy(update={"ocr": settings.ocr.model_copy(update={"enabled": False})})
    ends = {round(float(row["end_s"]), 1): int(row["count"]) for row in intervals(shared, BOTTLES)}
    right = []

    def count(event: dict[str, Any], board: Blackboard) -> None:
        things = {track.profile or track.id for track in board.tracks if track.label == "bottle"}
        if due := [end for end in ends if end <= event["t"]]:
            right.append(len(things) == ends.pop(due[0]))

    credulous = partial(Credulous.open, settings.vlm)
    _, album = _replay(quick, shared / "data/video" / BOTTLES, False, count, vlm=credulous)
    cards = [card for card in album.cards if card.looks and card.looks[0].proposal == "bottle"]
    merges = sum(len(card.merges) for card in cards)
    value = f"{len(cards)} profiles, {merges} merges; right count at {sum(right)} of {len(right)} moments"
    yield Figure("Three identical bottles", value, "never one", len(cards) >= 3 and not merges)


def text(shared: Path, settings: Settings) -> Iterator[Figure]:
    if not shutil.which("tesseract"):
        yield Figure("Words read", "not measured: install tesseract-ocr", "2x Tesseract, or 90%")
        return
    photos = {
        shared / "data/text" / row["file"]: row["text"] for row in table(shared / "data/text/expected.tsv")
    }

    async def read() -> list[str]:
        texts = []
        async with lenses.Ocr() as reader:
            for image in map(photo, photos):
                lines = await reader.read(image, await reader.find(image))
                texts.append(" ".join(x.text for x in lines if is_strong(x, settings.ocr.minimum_confidence)))
        return texts

    def score(texts: list[str]) -> int:
        return sum((words(a) & words(b)).total() for a, b in zip(texts, photos.values(), strict=True))

    plain = [subprocess.run(["tesseract", p, "-"], capture_output=True, text=True).stdout for p in photos]
    ours, theirs, total = score(asyncio.run(read())), score(plain), score(list(photos.values()))
    value = f"{ours} of {total}; Tesseract {theirs}"
    yield Figure("Words read", value, "2x Tesseract, or 90%", ours >= min(2 * theirs, 0.9 * total))


def words(text: str) -> Counter[str]:
    """Whatever their case and accents."""
    return Counter(
        re.findall(r"\w+", unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode().lower())
    )


def _replay(
    settings: Settings,
    path: Path,
    of_people: bool,
    watch: Callable[[dict[str, Any], Blackboard], None] | None = None,
    **stand_ins: Opener,
) -> tuple[list[dict[str, Any]], Album]:
    """The events, and the album of people or of things."""
    events: list[dict[str, Any]] = []

    def note(**event: Any) -> None:
        events.append(event)
        if watch:
            watch(event, replay.controller.board)

    with tempfile.TemporaryDirectory(prefix="egg-bench-") as folder, closing(VideoFile(path)) as video:
        scratch = settings.model_copy(update={"data_dir": Path(folder)})
        replay = Replay(scratch, None, {"bench": video}, note, {"embeddings": None, **stand_ins})
        asyncio.run(replay.run(None))
        return events, asyncio.run(replay.controller.board.store.album(of_people))


def frames_of(shared: Path, start: float, end: float) -> list[Image]:
    video, frames = VideoFile(shared / "data/video" / ONE_BY_ONE), []
    for number in range(round(start * FPS), round(end * FPS)):
        video.advance_to(number / FPS)
        frames.append(cast(Frame, video.latest()).image)
    return frames


def photo(path: Path) -> Image:
    return cast(Image, cv2.imread(str(path)))


def table(path: Path) -> list[dict[str, str]]:
    return list(csv.DictReader(path.read_text().splitlines(), delimiter="\t"))


def intervals(shared: Path, video: str) -> list[dict[str, str]]:
    return [row for row in table(shared / "data/video/labels.tsv") if row["file"] == video]
