"""Write rates, and search times in large stores."""

from __future__ import annotations

import asyncio
import itertools
import json
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from models.embeddings import MiniLM
from models.hosting import child_command
from store import embedding
from store.records import ImportRecord, Record, SightingRecord, TurnRecord
from store.store import Store

from .memory_recall import Bm25, Conversation

EVENTS = 50_000
IN_FLIGHT = 2500
CHUNK = 10_000
QUESTIONS = 250
BM25_QUESTIONS = 20
COPY_SHIFT_SECONDS = 86_400 // 3


def writes(conversations: list[Conversation]) -> dict[str, tuple[int, int]]:
    """Durable events a second, over the first and the last fifth of one person's history."""
    texts = itertools.cycle(line.text for conversation in conversations for line in conversation.lines)
    streams: dict[str, list[Record]] = {
        "whole turns": [
            TurnRecord(
                f"{n:x}", n * 30, "voice", next(texts), "I will remember that.", "answered", speaker="ana"
            )
            for n in range(EVENTS)
        ],
        "sightings": [SightingRecord(n * 30, "door", "ana", "person", n % 2 == 0) for n in range(EVENTS)],
    }
    with tempfile.TemporaryDirectory() as scratch:
        return {kind: asyncio.run(_rates(Path(scratch) / kind, records)) for kind, records in streams.items()}


async def _rates(data_dir: Path, records: list[Record]) -> tuple[int, int]:
    marks = []
    async with Store(data_dir).connect() as store:
        for start in range(0, len(records), IN_FLIGHT):
            marks.append(time.perf_counter())
            futures = [store.write(record) for record in records[start : start + IN_FLIGHT]]
            await asyncio.wrap_future(futures[-1])
            for future in futures:
                future.result()
        marks.append(time.perf_counter())
    fifth = len(marks) // 5
    first, last = marks[fifth] - marks[0], marks[-1] - marks[-1 - fifth]
    return round(fifth * IN_FLIGHT / first), round(fifth * IN_FLIGHT / last)


def searches(
    conversations: list[Conversation], embedder: embedding.Embedder, sizes: list[int]
) -> dict[int, dict[str, float]]:
    """One store grows through the sizes. At each, a new process asks, so that its memory is its own."""
    questions = [text for conversation in conversations for text, _ in conversation.questions]
    questions = questions[:: len(questions) // QUESTIONS]
    results, lines = {}, copies(conversations)
    with tempfile.TemporaryDirectory() as scratch:
        data_dir = Path(scratch) / "data"
        for before, size in itertools.pairwise([0, *sizes]):
            asyncio.run(grow(data_dir, itertools.islice(lines, size - before), embedder))
            command = child_command(f"{__name__}:time_searches", str(data_dir))
            child = subprocess.run(
                command, input=json.dumps(questions), stdout=subprocess.PIPE, text=True, check=True
            )
            baseline = Bm25(itertools.islice(copies(conversations), size))
            waits = []
            for text in questions[:: len(questions) // BM25_QUESTIONS]:
                started = time.perf_counter()
                baseline.search(text)
                waits.append(time.perf_counter() - started)
            results[size] = {**json.loads(child.stdout), "bm25_p95_ms": _ms(waits, 95)}
    return results


def copies(conversations: list[Conversation]) -> Iterator[ImportRecord]:
    """The conversations over and over, each copy later. Words stay as common as they are in real talk."""
    for copy in itertools.count():
        for conversation in conversations:
            for line in conversation.lines:
                yield replace(line, time=line.time + copy * COPY_SHIFT_SECONDS)


async def grow(data_dir: Path, lines: Iterator[ImportRecord], embedder: embedding.Embedder) -> None:
    async with Store(data_dir).connect() as store:
        while chunk := list(itertools.islice(lines, CHUNK)):
            await store.import_lines(chunk)
            await store.embed_waiting(embedder, CHUNK)


def time_searches(data_dir: str) -> None:
    async def ask(questions: list[str]) -> list[float]:
        store, waits = Store(Path(data_dir), MiniLM()), []
        for text in ["", *questions]:  # the first loads the index
            started = time.perf_counter()
            await store.search(text)
            waits.append(time.perf_counter() - started)
        return waits

    load, *waits = asyncio.run(ask(json.load(sys.stdin)))
    peak_kb = int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0])
    figures = {"p50_ms": _ms(waits, 50), "p95_ms": _ms(waits, 95), "load_s": round(load, 1)}
    print(json.dumps({**figures, "peak_mb": round(peak_kb * 1024 / 1e6)}))


def _ms(seconds: list[float], percentile: int) -> float:
    return round(float(np.percentile(seconds, percentile)) * 1000, 1)
