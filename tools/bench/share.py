"""Our own share of the delay before a reply: all of it, less the services' fixed times."""

from __future__ import annotations

import asyncio
import itertools
import statistics
import tempfile
from pathlib import Path
from typing import Any

from models import embeddings, weights

from . import memory_recall, memory_speed
from .report import controller_in, from_rig, print_table, rig_clips

TURNS = 12
STORED_ITEMS = (0, 100_000)


def run(shared: Path) -> dict[int, dict[str, float]]:
    weights.pull(embeddings.MODEL)
    figures = {}
    for items in STORED_ITEMS:
        with tempfile.TemporaryDirectory(prefix="egg-bench-") as scratch:
            data_dir = Path(scratch, "data")
            lines = itertools.islice(memory_speed.copies(memory_recall.load(shared)), items)
            asyncio.run(memory_speed.grow(data_dir, lines, memory_recall.Remembering(embeddings.MiniLM())))
            delays, shares = zip(*_time_turns(shared, data_dir), strict=True)
        figures[items] = {"reply_ms": statistics.median(delays), "own_ms": statistics.median(shares)}
    rows = [[f"{items:,}", *medians.values()] for items, medians in figures.items()]
    print_table(f"Medians of {TURNS} turns, in ms", ["Items stored", "To first sound", "Our own share"], rows)
    return figures


def _time_turns(shared: Path, data_dir: Path) -> list[tuple[int, int]]:
    rig, paces = from_rig(shared, "voice_bench"), from_rig(shared, "services")
    voice, *questions = rig_clips(shared)
    services = rig.Services(voice.samples)
    paced = {"backend": "openai", "url": services.url, "model": "paced"}
    settings = {"asr": paced, "chat": paced, "tts": paced}
    timed = []
    with rig.Room() as room, controller_in(room, settings, data_dir):
        bench = rig.Bench(room, services, questions)
        for question in itertools.islice(itertools.cycle(questions), TURNS):
            end = bench.ask(question)[1]
            if first := bench.first_sound(end):
                delay = rig.ms(first - end)
                timed.append((delay, delay - _service_ms(paces, len(services.spoken[0].split()))))
                bench.hear_out(first, quiet=0.5)
    return timed


def _service_ms(paces: Any, words: int) -> int:
    """Recognition, then writing a first clause of so many words, then synthesising it."""
    writing = paces.FIRST_TOKEN_SECONDS + (words - 1) * paces.TOKEN_SECONDS
    saying = paces.TTS_SECONDS + paces.TTS_SECONDS_PER_AUDIO_SECOND * paces.WORD_SECONDS * words
    return round(1000 * (paces.ASR_SECONDS + writing + saying))
