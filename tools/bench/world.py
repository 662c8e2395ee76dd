"""`bench world`: assertions through the real store, and the prompt's window as they mount up."""

from __future__ import annotations

import asyncio
import itertools
import math
import random
import statistics
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Any

from models import embeddings, weights
from store.database import column
from store.records import SightingRecord
from store.store import Store
from store.world.ontology import IN_VIEW, LEFT
from store.world.records import Observed, WorldRecord
from store.world.window import Query

from . import world_bottles
from .report import print_table
from .vision_quality import Figure

ENTITIES = 10_000
ASSERTIONS = 1_000_000
EACH_DETECTION = 6
EACH_PASS = 5  # detections, which the controller writes as one record
NAMED = 200
IN_VIEW_AT_ONCE = 20
IN_FLIGHT = 1000  # records
ROUNDS = 50

LEAST_RATE = 20_000
MOST_MS = 5
MOST_EMPTY_MS = 1
MOST_GROWTH = 1.25

CAMERAS = ("door", "desk", "kitchen", "hall")
ZONES = ("desk", "shelf", "sink", "sofa", "stairs")
KINDS = (
    *("cup", "bottle", "book", "chair", "cell phone", "laptop", "remote", "bowl", "backpack", "umbrella"),
    *("scissors", "vase", "clock", "keyboard", "spoon", "handbag", "toothbrush", "apple", "cat", "person"),
)
QUESTIONS = {
    "a kind": "Where did I leave my bottle?",
    "another word for a kind": "Where did I leave my mug?",
    "a name": "Have you seen the green7 bowl?",
    "a zone": "What is on the shelf?",
    "nothing in the world": "Please tell me about the capital city of France.",
}


def run(shared: Path) -> list[dict[str, Any]]:
    weights.pull(embeddings.MODEL)
    with tempfile.TemporaryDirectory(prefix="egg-bench-") as scratch:
        figures = asyncio.run(_speeds(Store(Path(scratch), embeddings.MiniLM())))
    print("Replaying the bottles", file=sys.stderr)
    figures += asyncio.run(world_bottles.figures(shared))
    rows = [[each.name, each.value, each.target, "" if each.met is None else each.met] for each in figures]
    print_table(f"World, with {ENTITIES:,} entities", ["Figure", "Value", "Target", "Met"], rows)
    return list(map(asdict, figures))


async def _speeds(store: Store) -> list[Figure]:
    passes, count = _passes(), math.ceil(ASSERTIONS / (EACH_DETECTION * EACH_PASS))
    async with store.connect():
        empty = max((await _windows(store, 0)).values())
        await _introduce(store)
        cpu = await _write(store, itertools.islice(passes, ENTITIES // EACH_PASS))
        await store.world.embed_kinds(())
        first = await _windows(store, count)
        print(f"Writing {ASSERTIONS:,} assertions", file=sys.stderr)
        cpu += await _write(store, itertools.islice(passes, count - ENTITIES // EACH_PASS))
        (kept,) = await store.query(column, "SELECT count(*) FROM assertion")
        last = await _windows(store, count)
        began = time.perf_counter()
        await store.world.outlook(count, at=count / 2)
        past = time.perf_counter() - began
    rate = kept / cpu
    return [
        Figure(
            f"Assertions per CPU second, of {kept:,}", f"{rate:,.0f}", f"≥ {LEAST_RATE:,}", rate >= LEAST_RATE
        ),
        Figure("Window on an empty world", f"{empty} ms", f"< {MOST_EMPTY_MS} ms", empty < MOST_EMPTY_MS),
        *(_before_and_after(about, first[about], last[about]) for about in QUESTIONS),
        Figure("All of a past moment, for the panel", f"{1000 * past:.0f} ms"),
    ]


def _before_and_after(about: str, first: float, last: float) -> Figure:
    met = max(first, last) <= MOST_MS and last <= MOST_GROWTH * first
    return Figure(
        f"Window on {about}", f"{first} ms, and {last} ms at the end", f"≤ {MOST_MS} ms, level", met
    )


def _kind(number: int) -> str:
    return KINDS[number % len(KINDS)]


async def _introduce(store: Store) -> None:
    for start in range(0, ENTITIES, IN_FLIGHT):
        numbers = range(start, start + IN_FLIGHT)
        written = [store.write(SightingRecord(0, "door", f"e{n}", _kind(n), True)) for n in numbers]
        await asyncio.wrap_future(written[-1])
    for number in range(NAMED):
        await store.rename(f"e{number}", f"green{number} {_kind(number)}")


def _passes() -> Iterator[WorldRecord]:
    """One a second. Each detection changes six values, since a repeat would not be kept."""
    draw = random.Random(6)
    order = draw.sample(range(ENTITIES), ENTITIES)
    for second in itertools.count():
        detections = []
        for count in range(second * EACH_PASS, (second + 1) * EACH_PASS):
            lap, place = divmod(count, ENTITIES)
            number, kind = order[place], _kind(order[place])
            values: dict[str, str | float] = {
                "across": draw.random(),
                "down": draw.random(),
                "bearing": draw.uniform(-180, 180),
                "distance": draw.uniform(0.5, 6),
                "zone": ZONES[(number + lap) % len(ZONES)],
            }
            if lap:
                values["is_a"] = f"{kind} {lap % 2}"
            else:
                values["presence"] = IN_VIEW if number >= ENTITIES - IN_VIEW_AT_ONCE else LEFT
            detections.append(Observed(f"e{number}", kind, CAMERAS[number % len(CAMERAS)], second, values))
        yield WorldRecord(second, tuple(detections))


async def _write(store: Store, records: Iterator[WorldRecord]) -> float:
    """The CPU seconds of all threads, from making each record to its being durable."""
    began = time.process_time()
    while written := [store.write(record) for record in itertools.islice(records, IN_FLIGHT)]:
        await asyncio.wrap_future(written[-1])
        for future in written:
            future.result()
    return time.process_time() - began


async def _windows(store: Store, now: float) -> dict[str, float]:
    """Each question's median, in milliseconds."""
    waits: dict[str, list[float]] = {about: [] for about in QUESTIONS}
    for _, (about, words) in itertools.product(range(ROUNDS), QUESTIONS.items()):
        began = time.perf_counter()
        await store.world.window(Query(words, now, zones=ZONES))
        waits[about].append(time.perf_counter() - began)
    return {about: round(1000 * statistics.median(seconds), 2) for about, seconds in waits.items()}
