"""`bench world`: assertions through the real store, and the prompt's window as they mount up."""

from __future__ import annotations

import asyncio
import itertools
import random
import statistics
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from models import embeddings, weights
from store.database import column
from store.records import SightingRecord
from store.store import Store
from store.world.ontology import IN_VIEW, LEFT
from store.world.records import Observed, WorldRecord
from store.world.window import Query

from .report import print_table

ENTITIES = 10_000
ASSERTIONS = 1_000_000
EACH_DETECTION = 6
EACH_PASS = 5  # detections, which the controller writes as one record
NAMED = 200
IN_VIEW_AT_ONCE = 20
IN_FLIGHT = 1000  # records
ROUNDS = 20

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


def run(shared: Path, entities: int = ENTITIES, assertions: int = ASSERTIONS) -> dict[str, Any]:
    weights.pull(embeddings.MODEL)
    with tempfile.TemporaryDirectory(prefix="egg-bench-") as scratch:
        figures = asyncio.run(_measure(Store(Path(scratch), embeddings.MiniLM()), entities, assertions))
    rate, empty, first, last = (figures[key] for key in ("rate", "empty_ms", "first_ms", "last_ms"))
    rows: list[list[object]] = [
        ["Assertions per CPU second", f"{rate:,}", f"≥ {LEAST_RATE:,}", rate >= LEAST_RATE],
        ["Window, empty world", f"{empty} ms", f"< {MOST_EMPTY_MS} ms", empty < MOST_EMPTY_MS],
    ]
    for about in QUESTIONS:
        before, after = first[about], last[about]
        met = max(before, after) <= MOST_MS and after <= MOST_GROWTH * before
        rows.append([f"Window, {about}", f"{before} ms, then {after} ms", f"≤ {MOST_MS} ms, the same", met])
    rows.append(["The state at a past moment", f"{figures['past_ms']} ms", "", ""])
    title = (
        f"{entities:,} entities: after one detection each, then after {figures['assertions']:,} assertions"
    )
    print_table(title, ["Figure", "Egg", "Target", "Met"], rows)
    return figures


async def _measure(store: Store, entities: int, assertions: int) -> dict[str, Any]:
    async with store.connect():
        empty = await _windows(store, 0)
        await _introduce(store, entities)
        passes = _passes(entities)
        cpu = await _write(store, passes, entities // EACH_PASS)
        await store.world.embed_kinds(())
        first = await _windows(store, entities)
        print(f"Writing {assertions:,} assertions", file=sys.stderr)
        more = -((entities * EACH_DETECTION - assertions) // (EACH_DETECTION * EACH_PASS))
        cpu += await _write(store, passes, more)
        (kept,) = await store.query(column, "SELECT count(*) FROM assertion")
        last = await _windows(store, kept)
        began = time.perf_counter()
        await store.world.outlook(kept, at=more / 2)
        return {
            "assertions": kept,
            "rate": round(kept / cpu),
            "empty_ms": max(empty.values()),
            "first_ms": first,
            "last_ms": last,
            "past_ms": round(1000 * (time.perf_counter() - began)),
        }


def _kind(number: int) -> str:
    return KINDS[number % len(KINDS)]


async def _introduce(store: Store, entities: int) -> None:
    for start in range(0, entities, IN_FLIGHT):
        numbers = range(start, min(start + IN_FLIGHT, entities))
        written = [store.write(SightingRecord(0, "door", f"e{n}", _kind(n), True)) for n in numbers]
        await asyncio.wrap_future(written[-1])
    for number in range(min(NAMED, entities)):
        await store.rename(f"e{number}", f"green{number} {_kind(number)}")


def _passes(entities: int) -> Iterator[WorldRecord]:
    """One a second. Each detection changes six values, since a repeat would not be kept."""
    draw = random.Random(6)
    order = draw.sample(range(entities), entities)
    for second in itertools.count():
        detections = []
        for count in range(second * EACH_PASS, (second + 1) * EACH_PASS):
            lap, place = divmod(count, entities)
            number, kind = order[place], _kind(order[place])
            values: dict[str, str | float] = {
                "across": draw.random(),
                "down": draw.random(),
                "bearing": draw.uniform(-180, 180),
                "distance": draw.uniform(0.5, 6),
                "zone": ZONES[(number // len(KINDS) + lap) % len(ZONES)],
            }
            if lap:
                values["is_a"] = f"{kind} {lap % 2}"
            else:
                values["presence"] = IN_VIEW if number >= entities - IN_VIEW_AT_ONCE else LEFT
            detections.append(Observed(f"e{number}", kind, CAMERAS[number % len(CAMERAS)], second, values))
        yield WorldRecord(second, tuple(detections))


async def _write(store: Store, passes: Iterator[WorldRecord], count: int) -> float:
    """The CPU seconds of all threads, from making each record to its being durable."""
    began, records = time.process_time(), itertools.islice(passes, count)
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
