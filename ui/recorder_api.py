"""The routes for looking back: why, the flight recorder, and samples for a trace."""

import contextlib
from collections import Counter
from dataclasses import dataclass
from typing import Annotated

import psutil
from fastapi import APIRouter, HTTPException, Query

from behaviors.events import Event, Remembered, Seen
from controller.commands import Commands
from store import media, recordings
from store.database import FILE_NAME
from store.store import Store

from .why_shape import Why, nothing_to_explain


@dataclass(frozen=True)
class Sample:
    """States and totals. It holds no words and no names."""

    at: float
    floor: str
    running: list[str]  # the nodes that are running
    components: dict[str, str]
    alertness: float
    detector_passes: dict[str, int]
    outcomes: dict[str, int]
    transcripts: int
    asr_total_ms: int
    ram_mb: float
    db_bytes: int
    media_bytes: int


def recorder_routes(commands: Commands) -> APIRouter:
    routes, store = APIRouter(), commands.controller.board.store
    routes.include_router(_sample_routes(commands))

    @routes.get("/api/why")
    async def why(id: Annotated[str | None, Query(max_length=64)] = None) -> Why:
        """A turn, or with no id the latest decision to speak or stay quiet."""
        if not (decision := await commands.why(id)):
            raise HTTPException(404, str(nothing_to_explain(id)))
        return Why.of(decision)

    @routes.post("/api/recordings", status_code=201)
    async def save_the_last_minute() -> recordings.Saved:
        """`/api/media/{id}` gives its file."""
        return await commands.save_last_minute()

    @routes.get("/api/recordings")
    async def saved() -> list[recordings.Saved]:
        return await store.query(recordings.saved)

    @routes.delete("/api/recordings/{recording_id}", status_code=204)
    async def delete(recording_id: str) -> None:
        if not await store.delete_recording(recording_id):
            raise HTTPException(404, "No such recording is kept.")

    return routes


def _sample_routes(commands: Commands) -> APIRouter:
    routes, controller = APIRouter(), commands.controller
    passes: Counter[str] = Counter()
    outcomes: Counter[str] = Counter()
    recognition: Counter[str] = Counter()

    def count(event: Event) -> None:
        if isinstance(event, Seen):
            passes[event.camera] += 1
        elif isinstance(event, Remembered):
            outcomes[event.record.outcome] += 1
            if event.record.heard and (ms := event.record.timings_ms.get("transcribed")) is not None:
                recognition.update(transcripts=1, ms=ms)

    controller.listeners.append(count)

    @routes.get("/api/sample")
    def sample() -> Sample:
        """As `egg-controller trace` takes them."""
        snapshot, store = controller.snapshot, controller.board.store
        return Sample(
            at=controller.clock.now(),
            floor=snapshot.floor,
            running=[node for node, status, _ in reversed(snapshot.tick.steps) if status == "RUNNING"],
            components={part.name: part.state for part in snapshot.components},
            alertness=snapshot.alertness,
            detector_passes={camera: passes[camera] for camera in snapshot.cameras},
            outcomes=dict(outcomes),
            transcripts=recognition["transcripts"],
            asr_total_ms=recognition["ms"],
            ram_mb=round(_resident_bytes() / 1e6, 1),
            db_bytes=_bytes(store, f"{FILE_NAME}*"),
            media_bytes=_bytes(store, f"{media.FOLDER_NAME}/*"),
        )

    return routes


def _resident_bytes() -> int:
    """With the processes that run its models."""
    total = 0
    for process in (psutil.Process(), *psutil.Process().children(recursive=True)):
        with contextlib.suppress(psutil.NoSuchProcess):
            total += process.memory_info().rss
    return total


def _bytes(store: Store, pattern: str) -> int:
    total = 0
    for file in store.data_dir.glob(pattern):
        with contextlib.suppress(FileNotFoundError):
            total += file.stat().st_size
    return total
