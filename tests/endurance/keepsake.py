"""Writes the fixture of the present format, until that is released: `python -m tests.endurance.keepsake`."""

import asyncio
import tempfile
from pathlib import Path

import numpy as np

from behaviors.mapping.room_map import RoomMap
from config.zones import Zone
from models import embeddings, weights
from store import archive, migrations, portraits
from store.forgetting import Person
from store.records import Naming, Note, TurnRecord
from tests.endurance.month import DEEDS, Month
from tests.store.helpers import write
from tools.bench.month import Plan

FOLDER = Path(__file__).parents[1] / "fixtures" / "stores"
ONE_VOXEL = RoomMap(
    *(0.1, np.eye(4), "by hand", np.ones((1, 3), np.float32), np.ones((1, 3), np.uint8)),
    *(np.zeros((0, 3), np.int64), np.zeros(0, np.int16)),
)


async def fill(home):
    """The first day has expired by the second. Ana is what the test of every format looks for."""
    store = home.store
    store.embedder, home.photo_shape = embeddings.MiniLM(), (24, 32, 3)
    await home.live(0)
    await home.meet(home.looks(), "Quentin")
    await home.leave()
    await store.forget(Person("Quentin"))
    await home.skip_to(7, 8)
    await home.enter(home.residents["Annika"], home.residents["Priya"])
    await home.tell("We are both here")
    await home.leave()
    await home.enter(home.residents["Annika"])
    for deed in dict.fromkeys(DEEDS):
        await deed(home, 7)
        await home.pass_time(60, 30)
    await home.leave()
    await home.commands.dream()
    await home.pass_time(60, 30)
    await home.commands.draw_zone(Zone(camera="door", name="desk", box=(0.5, 0.3, 1, 1)))
    now, face = home.clock.wall(), (await store.faces("scripted"))[0]
    await store.room_map.replace(await store.room_map.forgets(), now, "A wall ahead", ONE_VOXEL.to_bytes())
    await store.commit(portraits.keep, face.evidence_id, 0.9, {"scripted": face.vector})
    await store.correct((await store.search("since day"))[0].id, "The ladder is lent out")
    said = "I am Ana, and my passport is in the blue drawer"
    facts = (
        Naming("Ana"),
        Note("My passport is in the blue drawer", "passport", "location", "blue drawer"),
    )
    await write(store, TurnRecord("ana", now, "voice", said, "", "silent", audio=b"a recording", facts=facts))
    await store.embed_waiting(store.embedder, 1000)
    store.embedder = None  # so that the last turn waits for its vectors
    await home.type("Good night")
    await home.pass_time(1)


async def main(data_dir):
    weights.pull(embeddings.MODEL)
    async with Month(data_dir, Plan(visits=6, passers_by=0)).running() as home:
        await fill(home)
        assert await home.store.verify() == []
    archive.backup(data_dir, FOLDER / f"format-{migrations.latest()}.zip")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        asyncio.run(main(Path(scratch)))
