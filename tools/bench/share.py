"""A profile of the delay before a reply, taken from outside: what is left between the services' own times."""

from __future__ import annotations

import asyncio
import itertools
import statistics
import tempfile
import time
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Any, NamedTuple

from models import embeddings, weights

from . import memory_recall, memory_speed
from .report import controller_in, from_rig, print_table, rig_clips

TURNS = 18
STORED_ITEMS = (0, 100_000)


class Job(NamedTuple):
    began: float  # ms
    ended: float


def run(shared: Path) -> dict[int, dict[str, int]]:
    weights.pull(embeddings.MODEL)
    figures = {}
    for items in STORED_ITEMS:
        with tempfile.TemporaryDirectory(prefix="egg-bench-") as scratch:
            data_dir = Path(scratch, "data")
            lines = itertools.islice(memory_speed.copies(memory_recall.load(shared)), items)
            asyncio.run(memory_speed.grow(data_dir, lines, memory_recall.Remembering(embeddings.MiniLM())))
            turns = _time_turns(shared, data_dir)
        figures[items] = {part: round(statistics.median(turn[part] for turn in turns)) for part in turns[0]}
    rows = [[part, *(medians[part] for medians in figures.values())] for part in figures[0]]
    columns = ["Part", *(f"{items:,} items stored" for items in figures)]
    print_table(f"Medians of {TURNS} turns, in ms", columns, rows)
    return figures


def _time_turns(shared: Path, data_dir: Path) -> list[dict[str, float]]:
    rig, paces = from_rig(shared, "voice_bench"), from_rig(shared, "services")
    voice, *questions = rig_clips(shared)
    jobs: dict[str, list[Job]] = {"_transcribe": [], "_complete": [], "_speak": []}
    timed = {name: _timed(getattr(rig.Services, name), done) for name, done in jobs.items()}
    services = type("TimedServices", (rig.Services,), timed)(voice.samples)
    paced = {"backend": "openai", "url": services.url, "model": "paced"}
    turns = []
    with rig.Room() as room, controller_in(room, dict.fromkeys(("asr", "chat", "tts"), paced), data_dir):
        bench = rig.Bench(room, services, questions)
        for question in itertools.islice(itertools.cycle(questions), TURNS):
            end = bench.ask(question)[1]
            if first := bench.first_sound(end):
                bench.hear_out(first, quiet=0.5)
                heard, written = jobs["_transcribe"][-1], jobs["_complete"][-1]
                said = next(job for job in jobs["_speak"] if job.began > written.began)
                words = len(services.spoken[0].split())
                writing = paces.FIRST_TOKEN_SECONDS + (words - 1) * paces.TOKEN_SECONDS
                turns.append(_parts(rig.ms(first - end), heard, written.began, 1000 * writing, said))
    return turns


def _timed(handler: Callable[..., Awaitable[Any]], done: list[Job]) -> Callable[..., Awaitable[Any]]:
    async def handle(services: Any, request: Any) -> Any:
        began = 1000 * time.monotonic()
        response = await handler(services, request)
        done.append(Job(began, 1000 * time.monotonic()))
        return response

    return handle


def _parts(delay: float, heard: Job, asked_at: float, writing: float, said: Job) -> dict[str, float]:
    services = heard.ended - heard.began + writing + said.ended - said.began
    return {
        "End of speech to first sound": delay,
        "The three services": services,
        "Our own share": delay - services,
        "  from the transcript to the chat request, with recall": asked_at - heard.ended,
        "  from the first clause to the speech request": said.began - asked_at - writing,
        "  noticing the silence, the upload, and both sound devices": delay - (said.ended - heard.began),
    }
