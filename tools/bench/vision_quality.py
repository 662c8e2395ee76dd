"""What the eyes get right on labelled recordings."""

from __future__ import annotations

import asyncio
import csv
import itertools
import re
import subprocess
import tempfile
import unicodedata
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, cast

import cv2
import numpy as np

from behaviors.learn.text import is_strong
from behaviors.sense import matching
from config.faults import Fault
from config.settings import Settings
from controller.replay import Replay
from drivers.camera import Frame
from drivers.video_file import VideoFile
from models import lenses
from models.detector import open_detector
from models.roles import Image
from store.galleries import Exemplar

from .. import running

ONE_BY_ONE = "one-by-one-person-detection.mp4"
QUIET_SECONDS = 60.03  # not a multiple of any interval


@dataclass(frozen=True)
class Figure:
    name: str
    value: str
    target: str = ""
    met: bool | None = None


def people(shared: Path, settings: Settings) -> Iterator[Figure]:
    events, _ = _replay(running.without_learning(settings), VideoFile(shared / "data/video" / ONE_BY_ONE))
    entered, left = (
        {e["entity"]: e["t"] for e in events if e["type"] == kind}
        for kind in ("person_entered", "person_left")
    )
    right, owners = [], set()
    for row in _intervals(shared):
        for now in np.arange(float(row["start_s"]), float(row["end_s"]), 0.1):
            here = [entity for entity, at in entered.items() if at <= now < left.get(entity, np.inf)]
            right.append(len(here) == int(row["count"]))
            owners |= {(entity, row["identity"]) for entity in here if row["identity"] != "-"}
    counts = (len(entered), len(left), len(owners) - len(dict(owners)))
    yield Figure("Entries, exits, false merges", str(counts), "(6, 6, 0)", counts == (6, 6, 0))
    share = float(np.mean(right))
    yield Figure("Labelled time with the right count", f"{share:.1%}", "≥ 95%", share >= 0.95)


class _AfterQuiet(VideoFile):
    """Holds the frame at `start` for a minute, and then plays on to `end`."""

    def __init__(self, path: Path, start: float, end: float) -> None:
        super().__init__(path)
        self._start, self._end, self._now = start, end, 0.0

    def advance_to(self, seconds: float) -> None:
        self._now, position = seconds, self._start + max(0, seconds - QUIET_SECONDS)
        super().advance_to(position)
        self.ended |= position >= self._end

    def latest(self) -> Frame | None:
        return replace(frame, at=self._now) if (frame := super().latest()) else None


def noticing(shared: Path, settings: Settings) -> Iterator[Figure]:
    """From the first frame in which the detector can find the person. The clock waits for its pass."""
    path, rows = shared / "data/video" / ONE_BY_ONE, _intervals(shared)
    gaps = [
        (float(a["end_s"]), float(b["start_s"])) for a, b in itertools.pairwise(rows) if a["count"] == "0"
    ]

    async def first_findable() -> list[float]:
        video, times = VideoFile(path), []
        async with open_detector(settings.vision) as detector:
            for start, end in gaps:
                for now in np.arange(start, end + 1, 0.1):
                    video.advance_to(now)
                    found = await detector.detect(cast(Frame, video.latest()).image)
                    if any(each.label == "person" for each in found):
                        break
                times.append(now - start)
        return times

    delays = []
    for (start, end), findable in zip(gaps, asyncio.run(first_findable()), strict=True):
        events, _ = _replay(running.without_learning(settings), _AfterQuiet(path, start, end + 1))
        noticed = next((event["t"] for event in events if event["type"] == "person_entered"), np.inf)
        delays.append(round(float(noticed - QUIET_SECONDS - findable), 1))
    yield Figure("Noticed after a quiet minute, in s", str(delays), "≤ 0.5", max(delays) <= 0.5)


def bottles(shared: Path, settings: Settings) -> Iterator[Figure]:
    quick = settings.model_copy(update={"ocr": settings.ocr.model_copy(update={"enabled": False})})
    _, album = _replay(quick, VideoFile(shared / "data/video/bottle-detection.mp4"))
    cards = [card for card in album.cards if card.looks and card.looks[0].proposal == "bottle"]
    counts = (len(cards), sum(len(card.merges) for card in cards))
    yield Figure(
        "Identical bottles: profiles, merges", str(counts), "≥ 3, 0", counts[0] >= 3 and not counts[1]
    )


def faces(shared: Path, settings: Settings) -> Iterator[Figure]:
    """Each still meets the gallery that the earlier ones have made."""
    truth = {row["file"]: row["identity"] for row in _table(shared / "data/faces/labels.tsv")}

    async def meet() -> Counter[str]:
        gallery: list[Exemplar] = []
        outcomes: Counter[str] = Counter()
        async with lenses.Faces(settings.identity.face_model) as finder:
            for file, who in truth.items():
                for face in await finder.faces(_photo(shared / "data/faces" / file)):
                    if face.quality < matching.GOOD_FACE:
                        continue
                    found = matching.recognise(face.vector, gallery, settings.identity)
                    profile = str(found.nearest.exemplar.profile) if found.nearest else file
                    outcomes["false" if found.kind == "known" and truth[profile] != who else found.kind] += 1
                    if found.kind != "unsure":
                        gallery.append(Exemplar(file, file, profile, False, face.vector.tobytes()))
        return outcomes

    try:
        outcomes = asyncio.run(meet())
    except Fault as fault:
        yield Figure("Faces", f"not measured: {fault.cause}", "no false merge")
    else:
        yield Figure("Faces", str(dict(outcomes)), "no false merge", not outcomes["false"])


def text(shared: Path, settings: Settings) -> Iterator[Figure]:
    photos = {
        shared / "data/text" / row["file"]: row["text"] for row in _table(shared / "data/text/expected.tsv")
    }

    async def read() -> list[str]:
        texts = []
        async with lenses.Ocr() as reader:
            for image in map(_photo, photos):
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


def _replay(settings: Settings, video: VideoFile) -> tuple[list[dict[str, Any]], Any]:
    """The events, and the album of things."""
    events: list[dict[str, Any]] = []
    with tempfile.TemporaryDirectory(prefix="egg-bench-") as folder:
        scratch = settings.model_copy(update={"data_dir": Path(folder)})
        replay = Replay(
            scratch, None, {"bench": video}, lambda **event: events.append(event), {"embeddings": None}
        )
        asyncio.run(replay.run(None))
        return events, asyncio.run(replay.controller.board.store.album(people=False))


def _photo(path: Path) -> Image:
    return cast(Image, cv2.imread(str(path)))


def _table(path: Path) -> list[dict[str, str]]:
    return list(csv.DictReader(path.read_text().splitlines(), delimiter="\t"))


def _intervals(shared: Path) -> list[dict[str, str]]:
    return [row for row in _table(shared / "data/video/labels.tsv") if row["file"] == ONE_BY_ONE]
