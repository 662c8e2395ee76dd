"""What the eyes get right on labelled recordings."""

from __future__ import annotations

import asyncio
import csv
import random
import re
import shutil
import subprocess
import tempfile
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, cast

import cv2
import numpy as np

from behaviors.blackboard import Blackboard
from behaviors.learn.text import is_strong
from behaviors.sense import matching
from config.settings import IdentitySettings, Settings
from controller.replay import Replay
from drivers.camera import Frame
from drivers.video_file import VideoFile
from models import lenses, weights
from models.roles import Image
from models.sight import Vector
from store.galleries import Album, Exemplar

from .. import running
from .vision_stand_ins import DinoFaces

ONE_BY_ONE = "one-by-one-person-detection.mp4"
FPS = 10  # of that video
BOTTLES = "bottle-detection.mp4"
FACE_ORDERS = 100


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
    for row in intervals(shared, ONE_BY_ONE):
        for now in np.arange(float(row["start_s"]), float(row["end_s"]), 0.1):
            here = [entity for entity, at in entered.items() if at <= now < left.get(entity, np.inf)]
            right.append(len(here) == int(row["count"]))
            owners |= {(entity, row["identity"]) for entity in here if row["identity"] != "-"}
    counts = (len(entered), len(left), len(owners) - len(dict(owners)))
    yield Figure("Entries, exits, false merges", str(counts), "(6, 6, 0)", counts == (6, 6, 0))
    share = float(np.mean(right))
    yield Figure("Labelled time with the right count", f"{share:.1%}", "≥ 95%", share >= 0.95)


def bottles(shared: Path, settings: Settings) -> Iterator[Figure]:
    """Bottles that stand side by side must be as many things, however they were moved before."""
    quick = settings.model_copy(update={"ocr": settings.ocr.model_copy(update={"enabled": False})})
    ends = {round(float(row["end_s"]), 1): int(row["count"]) for row in intervals(shared, BOTTLES)}
    right, shared_profiles = [], 0

    def count(event: dict[str, Any], board: Blackboard) -> None:
        nonlocal shared_profiles
        things = [track.profile or track.id for track in board.tracks if track.label == "bottle"]
        shared_profiles += len(things) - len(set(things))
        if due := [end for end in ends if end <= event["t"]]:
            right.append(len(set(things)) == ends.pop(due[0]))

    _, album = _replay(quick, VideoFile(shared / "data/video" / BOTTLES), count)
    cards = [card for card in album.cards if card.looks and card.looks[0].proposal == "bottle"]
    merges = shared_profiles + sum(len(card.merges) for card in cards)
    value = f"{len(cards)} profiles, {merges} merges; right count at {sum(right)} of {len(right)} moments"
    yield Figure("Three identical bottles", value, "never one", len(cards) >= 3 and not merges)


def faces(shared: Path, settings: Settings) -> Iterator[Figure]:
    """Without the face models, DINOv2 stands in, with the threshold that it has for things."""
    truth = {row["file"]: row["identity"] for row in _table(shared / "data/faces/labels.tsv")}
    limits, things = settings.identity, settings.object_learning
    opening: Any = lenses.Faces(limits.face_model)
    if not all(map(weights.is_present, (lenses.FACE_FINDER, limits.face_model))):
        opening = DinoFaces.open(things.embedding_model)
        limits = limits.model_copy(update={"match_threshold": things.similarity_threshold})

    async def find() -> tuple[str, list[tuple[str, Vector]]]:
        async with opening as finder:
            return finder.model, [
                (who, face.vector)
                for file, who in truth.items()
                for face in await finder.faces(_photo(shared / "data/faces" / file))
                if face.quality >= matching.GOOD_FACE
            ]

    model, found = asyncio.run(find())
    orders = (random.Random(seed).sample(found, len(found)) for seed in range(FACE_ORDERS))
    outcomes = Counter(outcome for order in orders for outcome in _meetings(order, limits))
    shares = ", ".join(
        f"{kind} {outcomes[kind] / FACE_ORDERS:g}" for kind in ("new", "known", "unsure", "false")
    )
    met = bool(outcomes["known"]) and not outcomes["false"]
    yield Figure(f"Faces, by {model}", f"{len(found)} faces: {shares}", "no false merge", met)


def _meetings(found: list[tuple[str, Vector]], limits: IdentitySettings) -> Iterator[str]:
    """Each face meets the gallery that the earlier ones have made."""
    gallery: list[Exemplar] = []
    owners: dict[str | None, str] = {}
    for number, (who, vector) in enumerate(found):
        met = matching.recognise(vector, gallery, limits)
        profile = met.nearest.exemplar.profile if met.nearest else str(number)
        yield "false" if met.kind == "known" and owners[profile] != who else met.kind
        if met.kind != "unsure":
            owners.setdefault(profile, who)
            gallery.append(Exemplar("", str(number), profile, False, vector.tobytes()))


def text(shared: Path, settings: Settings) -> Iterator[Figure]:
    if not shutil.which("tesseract"):
        yield Figure("Words read", "not measured: install tesseract-ocr", "2x Tesseract, or 90%")
        return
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


def _replay(
    settings: Settings, video: VideoFile, watch: Callable[[dict[str, Any], Blackboard], None] | None = None
) -> tuple[list[dict[str, Any]], Album]:
    """The events, and the album of things."""
    events: list[dict[str, Any]] = []

    def note(**event: Any) -> None:
        events.append(event)
        if watch:
            watch(event, replay.controller.board)

    with tempfile.TemporaryDirectory(prefix="egg-bench-") as folder:
        scratch = settings.model_copy(update={"data_dir": Path(folder)})
        replay = Replay(scratch, None, {"bench": video}, note, {"embeddings": None})
        asyncio.run(replay.run(None))
        return events, asyncio.run(replay.controller.board.store.album(people=False))


def frames_of(shared: Path, start: float, end: float) -> list[Image]:
    video, frames = VideoFile(shared / "data/video" / ONE_BY_ONE), []
    for number in range(round(start * FPS), round(end * FPS)):
        video.advance_to(number / FPS)
        frames.append(cast(Frame, video.latest()).image)
    return frames


def _photo(path: Path) -> Image:
    return cast(Image, cv2.imread(str(path)))


def _table(path: Path) -> list[dict[str, str]]:
    return list(csv.DictReader(path.read_text().splitlines(), delimiter="\t"))


def intervals(shared: Path, video: str) -> list[dict[str, str]]:
    return [row for row in _table(shared / "data/video/labels.tsv") if row["file"] == video]
