import asyncio
import contextlib
import itertools
import sqlite3
import subprocess
from dataclasses import replace

from store.clock import Reading
from store.database import FILE_NAME
from store.records import TurnRecord

NOON = 1_717_243_200.0  # 1 June 2024, UTC
HOUR, DAY = 3600, 86_400
_numbers = itertools.count(1)


class FakeClock:
    def __init__(self):
        self.reading = Reading(NOON, "first boot", 100)

    def __call__(self):
        return self.reading

    def wait(self, seconds):
        self.set(wall=self.reading.wall + seconds, uptime=self.reading.uptime + seconds)

    def set(self, **changes):
        self.reading = replace(self.reading, **changes)


def turn(heard, reply="All right.", **more):
    number = next(_numbers)
    fields = {"id": f"turn-{number}", "time": NOON + number, "source": "voice", "outcome": "answered"}
    return TurnRecord(heard=heard, reply=reply, **fields | more)


async def write(store, *records):
    await asyncio.gather(*(asyncio.wrap_future(store.write(record)) for record in records))
    return records[-1]


async def embed(store, embedder):
    store.embedder = embedder
    await store.embed_waiting(embedder, 10_000)


async def found(store, query, limit=10, **options):
    return [hit.text for hit in await store.search(query, limit, **options)]


def connection(data_dir):
    return contextlib.closing(sqlite3.connect(data_dir / FILE_NAME, isolation_level=None))


def sql(data_dir, statement, *parameters):
    with connection(data_dir) as other:
        return other.execute(statement, parameters).fetchall()


def files_holding(data_dir, text):
    """By grep, since reading the database in this process would drop its locks."""
    return subprocess.run(["grep", "-rilF", text, data_dir], capture_output=True, text=True).stdout.split()
