"""Each fixture is a backup that a release wrote. None may ever be rewritten."""

import zipfile
from pathlib import Path

import pytest

from behaviors.mapping.room_map import RoomMap
from config.zones import Zones
from controller.flight import tape_file
from store import archive, chapters, documents, migrations, recordings
from store.forgetting import Person
from store.store import Store
from tests.store.helpers import files_holding, found, sql

BACKUPS = sorted(Path(__file__).parents[1].glob("fixtures/stores/format-*.zip"))


def unpacked(data_dir, backup):
    with zipfile.ZipFile(backup) as packed:
        packed.extractall(data_dir)


def contents(data_dir):
    tables = [
        name for (name,) in sql(data_dir, "SELECT name FROM sqlite_master WHERE rootpage AND type = 'table'")
    ]
    return {name: sql(data_dir, f'SELECT * FROM "{name}"') for name in tables if name != "state"}


def layout(data_dir):
    return set(sql(data_dir, "SELECT name, sql FROM sqlite_master"))


@pytest.mark.parametrize("backup", BACKUPS, ids=lambda path: path.stem)
@pytest.mark.parametrize("put_in_place", [unpacked, archive.restore])
async def test_a_released_store_opens_whole(backup, put_in_place, data_dir, tmp_path, clock, embedder):
    put_in_place(data_dir, backup)
    before = contents(data_dir)
    async with Store(data_dir, clock=clock).connect() as store, Store(tmp_path / "new").connect():
        assert sql(data_dir, "PRAGMA user_version") == [(migrations.latest(),)]
        assert layout(data_dir) == layout(tmp_path / "new")
        assert before.items() <= contents(data_dir).items()
        assert await store.verify() == []
        store.embedder = embedder
        assert "blue drawer" in (await found(store, "travel document", 1))[0]
        assert files_holding(data_dir, "a recording")
        assert (await store.forget(Person("Ana"))).remaining_traces == 0
        assert files_holding(data_dir, "blue drawer") == []


async def test_all_that_format_2_can_hold_is_restored_and_can_be_read(data_dir, tmp_path, clock):
    archive.restore(data_dir, BACKUPS[1])
    unpacked(tmp_path / "packed", BACKUPS[1])
    assert contents(data_dir) == contents(tmp_path / "packed") and all(contents(data_dir).values())
    (zones := Zones(data_dir)).load()
    assert zones.names == ("desk",)
    async with Store(data_dir, clock=clock).connect() as store:
        for evidence, digest in sql(data_dir, "SELECT id, media FROM evidence WHERE media IS NOT NULL"):
            assert (await store.media(evidence))[0] == (tmp_path / "packed/media" / digest).read_bytes()
        turns = await store.turns(500)
        assert len(turns) == len(contents(data_dir)["turn"])
        assert "Converse" in [visit.node for visit in (await store.decision(turns[0].id)).trail.path]
        assert all(chapter.passages for chapter in await store.query(chapters.latest, 9))
        assert "My story" in [version.name for version in await store.query(documents.in_force)]
        assert len(RoomMap.from_bytes(await store.room_map.content()).points) == 1
        [minute] = await store.query(recordings.saved)
        assert tape_file.load(data_dir / "media" / minute.file).entries
