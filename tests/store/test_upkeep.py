import asyncio
import io
import json
import zipfile

import pytest

from config.faults import Fault, UsageFault
from config.settings import MemorySettings
from store import archive
from store.database import FILE_NAME
from store.records import Naming, Note, SightingRecord
from store.store import Store
from tests.store.helpers import DAY, HOUR, NOON, connection, embed, found, sql, turn, write

LIMITS = MemorySettings()


def recordings(data_dir):
    return sorted(file.read_bytes()[:5] for file in (data_dir / "media").iterdir())


async def test_recordings_go_after_72_hours_and_the_words_stay(store, clock, data_dir):
    await write(store, turn("I like figs", audio=b"first"), turn("Again", audio=b"twice"))
    clock.wait(71 * HOUR)
    await write(store, turn("Again", audio=b"twice"))
    assert (await store.tidy(LIMITS)).expired == 0
    clock.wait(2 * HOUR)
    assert (await store.audit(LIMITS)).retention["evidence_due"] == 2
    await store.tidy(LIMITS)
    assert recordings(data_dir) == [b"twice"]
    assert await found(store, "figs", 1) == ["I like figs"]
    assert await store.verify() == []


async def test_strangers_go_after_30_days_unseen_but_not_their_words(store, clock, data_dir):
    people = ("stranger", "regular", "named", "alias")
    await write(store, *(SightingRecord(NOON, "door", id, "person", True) for id in people))
    await write(
        store, turn("I like figs", present=("stranger",)), turn("Hi", speaker="named", facts=(Naming("Ana"),))
    )
    await store.merge("alias", "named")
    clock.wait(29 * DAY)
    await write(store, SightingRecord(NOON, "door", "regular", "person", True))
    clock.wait(2 * DAY)
    assert (await store.tidy(LIMITS)).strangers == 1
    assert {id for (id,) in sql(data_dir, "SELECT id FROM entity")} == set(people[1:])
    assert await found(store, "figs", 1) == ["I like figs"]
    assert await store.verify() == []


@pytest.mark.parametrize("reboots", [False, True])
async def test_a_jumping_wall_clock_deletes_nothing(store, clock, data_dir, reboots):
    for number, wall in enumerate([NOON, 5, NOON + 60, NOON + 9000 * DAY, NOON + 120]):
        clock.set(wall=wall, boot=str(number * reboots))
        await write(store, turn("Hello", time=wall, audio=b"%d" % number, present=(f"stranger {number}",)))
        tidied = await store.tidy(LIMITS)
        assert (tidied.expired, tidied.strangers) == (0, 0)
    assert len(recordings(data_dir)) == 5


async def test_days_spent_switched_off_count(store, clock, data_dir):
    await write(store, turn("Hello", audio=b"sound"))
    clock.set(wall=NOON + 4 * DAY, boot="second boot", uptime=1)
    await store.tidy(LIMITS)
    assert recordings(data_dir) == []


async def test_the_quota_takes_the_oldest_recordings_and_never_words(store, data_dir):
    await write(store, *(turn("Hello", audio=b"take%d" % number * 400_000) for number in range(4)))
    assert (await store.tidy(MemorySettings(quota_megabytes=13))).over_quota == 2
    assert recordings(data_dir) == [b"take2", b"take3"]
    await store.tidy(MemorySettings(quota_megabytes=0.001))
    assert (recordings(data_dir), len(await store.turns())) == ([], 4)


async def test_the_log_shrinks_after_a_long_reader_with_no_restart(store, data_dir):
    log = data_dir / f"{FILE_NAME}-wal"
    with connection(data_dir) as reader:
        reader.execute("BEGIN")
        reader.execute("SELECT * FROM evidence").fetchone()
        await write(store, *(turn("word " * 2000) for _ in range(300)))
        assert not (await store.tidy(LIMITS)).checkpointed
        assert log.stat().st_size > 3_000_000
    assert (await store.tidy(LIMITS)).checkpointed
    assert log.stat().st_size == 0


async def test_someone_sitting_still_for_an_hour_adds_nothing(store, clock):
    await write(store, SightingRecord(NOON, "desk", "ana", "person", True))
    await store.tidy(LIMITS)
    before = await store.audit(LIMITS)
    for _ in range(12):
        clock.wait(300)
        await store.tidy(LIMITS)
    assert await store.audit(LIMITS) == before
    assert (before.evidence, before.media_bytes, before.provenance_coverage) == ({"sighting": 1}, 0, 1)


@pytest.mark.parametrize(
    ("damage", "problem"),
    [
        (lambda file, _: file.unlink(), "missing file"),
        (lambda file, _: file.write_bytes(b"other"), "altered file"),
        (lambda file, _: file.with_name("stray").touch(), "orphan file"),
        (lambda _, run: run("DELETE FROM evidence WHERE kind = 'note'"), "claim with no evidence"),
        (lambda _, run: run("DELETE FROM derivation"), "derived item with no evidence"),
        (lambda _, run: run("INSERT INTO unembedded VALUES (404)"), "orphan row"),
        (lambda _, run: run("INSERT INTO entity VALUES ('ghost', 'person', 0, 0)"), "orphan entity"),
    ],
)
async def test_verify_fails_on(store, data_dir, damage, problem):
    await write(store, turn("Hello", audio=b"sound", facts=(Note("A note"),)))
    assert await store.verify() == []
    damage(next((data_dir / "media").iterdir()), lambda statement: sql(data_dir, statement))
    assert problem in {found.kind for found in await store.verify()}


async def test_an_export_holds_text_as_text_and_no_vectors(store, embedder):
    await write(store, turn('=1+1 <script>"x"</script>', audio=b"sound"))
    await embed(store, embedder)
    await store.export(stream := io.StringIO())
    exported = json.loads(stream.getvalue())
    assert exported["evidence"][0]["text"] == '=1+1 <script>"x"</script>'
    assert "vector" not in stream.getvalue() and "embedding" not in exported


async def test_a_backup_taken_during_writes_replaces_a_damaged_store(store, tmp_path):
    await write(store, turn("I like figs", audio=b"first"))
    writing = [store.write(turn("More", audio=b"%d" % number)) for number in range(100)]
    await asyncio.to_thread(archive.backup, store.data_dir, tmp_path / "backup")
    await asyncio.wrap_future(writing[-1])
    assert (tmp_path / "backup").stat().st_mode & 0o077 == 0

    other = Store(tmp_path / "other")
    async with other.connect():
        await write(other, turn("Replaced", audio=b"stale"))
    (other.data_dir / FILE_NAME).write_bytes(b"rubbish" * 1000)
    archive.restore(other.data_dir, tmp_path / "backup")
    async with other.connect():
        assert await other.verify() == []
        assert await found(other, "figs", 1) == ["I like figs"]
    assert b"first" in recordings(other.data_dir) and b"stale" not in recordings(other.data_dir)


async def test_a_bad_backup_changes_nothing(store, tmp_path):
    await write(store, turn("I like figs", audio=b"the recording"))
    archive.backup(store.data_dir, good := tmp_path / "good")
    with zipfile.ZipFile(good) as whole, zipfile.ZipFile(tmp_path / "no media", "w") as part:
        part.writestr(FILE_NAME, whole.read(FILE_NAME))
    (tmp_path / "cut").write_bytes(good.read_bytes()[:5000])
    (tmp_path / "altered").write_bytes(good.read_bytes().replace(b"the recording", b"another thing"))
    sql(store.data_dir, "PRAGMA user_version = 99")
    archive.backup(store.data_dir, tmp_path / "newer")

    other = Store(tmp_path / "other")
    async with other.connect():
        await write(other, turn("Still here"))
    for name in ("no media", "cut", "altered", "newer", "absent"):
        with pytest.raises(Fault):
            archive.restore(other.data_dir, tmp_path / name)
    assert [record.heard for record in await other.turns()] == ["Still here"]


async def test_a_backup_never_replaces_another_zip_file(store, tmp_path):
    with zipfile.ZipFile(photos := tmp_path / "photos.zip", "w") as other:
        other.writestr("cat.jpg", "purr")
    with pytest.raises(UsageFault, match="not an earlier backup"):
        archive.backup(store.data_dir, photos)
    for _ in range(2):
        archive.backup(store.data_dir, tmp_path / "backup.zip")
