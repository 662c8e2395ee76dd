import asyncio
import contextlib
import multiprocessing
import random
import stat
import time

import pytest

from config.faults import Fault
from store import backlog, database, lineage, migrations
from store.database import FILE_NAME, db
from store.records import ActionRecord, SightingRecord, SoundRecord, Tag
from store.store import Store
from tests.store.crashing import write_for_ever
from tests.store.helpers import NOON, connection, found, sql, turn, write


async def reconnect(store):
    async with store.connect():
        pass


async def test_construction_touches_nothing_and_files_are_private(data_dir):
    store = Store(data_dir)
    early = store.write(turn("hello", audio=b"sound"))
    assert not data_dir.exists()
    async with store.connect():
        await asyncio.wrap_future(early)
        modes = {
            (path.is_dir(), stat.S_IMODE(path.stat().st_mode)) for path in [data_dir, *data_dir.rglob("*")]
        }
    assert modes == {(True, 0o700), (False, 0o600)}


async def test_a_turn_comes_back_whole_with_its_late_sound_and_recording(store):
    await write(store, turn("The kettle is broken"))
    hits = tuple(await store.search("kettle"))
    asked = turn(
        "What is broken?",
        "The kettle.",
        evidence=hits,
        timings_ms={"heard": 12},
        tags=(Tag("tool", "search"),),
        present=("ana",),
        direction_degrees=90.0,
        audio=b"fLaC",
    )
    await write(store, asked, SoundRecord(NOON, asked.id, "Dog", 0.4))
    back = await store.turn(asked.id)
    for field in (
        "time",
        "heard",
        "reply",
        "outcome",
        "evidence",
        "timings_ms",
        "present",
        "direction_degrees",
    ):
        assert getattr(back, field) == getattr(asked, field)
    tags = {tag.kind: tag for tag in back.tags}
    assert (tags["tool"].text, tags["sound"].text, back.audio) == ("search", "Dog", None)
    assert await store.media(tags["audio"].evidence_id) == (b"fLaC", "audio/flac")
    assert [await store.media(id) for id in (hits[0].id, "../memory.db", "9" * 30)] == [None] * 3


async def test_history_is_paged_in_order_of_arrival_whatever_the_wall_clock_says(store):
    await write(store, *(turn(f"number {n}", id=str(n), time=[NOON, 5][n % 2]) for n in range(5)))
    assert [record.id for record in await store.turns(2)] == ["4", "3"]
    assert [record.id for record in await store.turns(9, before="3")] == ["2", "1", "0"]
    assert await store.turns(before="unknown") == []


async def test_side_talk_is_in_the_history_but_is_not_recalled_or_recorded(store, data_dir):
    await write(store, turn("Buy our mattress", "", addressed=False, reason="television", audio=b"advert"))
    assert [(record.reason, record.addressed) for record in await store.turns()] == [("television", False)]
    assert await found(store, "mattress") == []
    assert not any((data_dir / "media").iterdir())


async def test_a_bad_record_fails_alone_and_leaves_nothing(data_dir):
    store = Store(data_dir)
    records = [turn("one", id="same"), turn("two", id="same", audio=b"x"), turn("\ud800"), turn("three")]
    futures = [store.write(record) for record in records]
    async with store.connect():
        assert await store.verify() == []
    assert [isinstance(future.exception(), Fault) for future in futures] == [False, True, True, False]
    assert [record.heard for record in await store.turns()] == ["three", "one"]


async def test_giving_up_on_the_future_does_not_lose_the_record(data_dir):
    store = Store(data_dir)
    store.write(turn("kept")).cancel()
    await reconnect(store)
    assert len(await store.turns()) == 1


def test_the_queue_is_bounded_says_what_it_dropped_and_keeps_room_for_turns(data_dir, monkeypatch, caplog):
    monkeypatch.setattr(backlog, "MOST_RECORDS", 4)
    store = Store(data_dir)
    actions = [store.write(ActionRecord(NOON, "speak", "reply", "done")) for _ in range(3)]
    turns = [store.write(turn("secret words")) for _ in range(3)]
    assert [future.done() for future in actions + turns] == [False, False, True] * 2
    assert "TurnRecord was dropped" in str(turns[2].exception())
    assert "2 records were dropped" in store.description
    assert len(caplog.records) == 1 and "secret" not in caplog.text


async def test_writes_wait_out_a_held_lock_while_reads_go_on(data_dir):
    store = Store(data_dir, patience_seconds=0.05)
    await reconnect(store)
    with connection(data_dir) as other:
        with pytest.raises(Fault, match="write lock"):
            async with store.connect():
                await write(store, turn("The spare key is in the shed"))
                other.execute("BEGIN IMMEDIATE")
                waiting = store.write(turn("Said meanwhile"))
                await store.watch(lambda: None)
        with pytest.raises(Fault, match="write lock"):
            await reconnect(store)
        with pytest.raises(Fault, match="write lock"):
            await store.rename("anyone", "Sam")
        assert await found(store, "spare key", 1) == ["The spare key is in the shed"]
        assert not waiting.done()
    await reconnect(store)
    assert waiting.result(0) is None
    assert (await store.turns(1))[0].heard == "Said meanwhile"


async def test_writes_wait_out_a_full_disk(data_dir, monkeypatch):
    store = Store(data_dir)
    await reconnect(store)
    with monkeypatch.context() as full:
        full.setattr(database, "_WRITING", (*database._WRITING, "max_page_count = 1"))
        with pytest.raises(Fault, match="is full"):
            async with store.connect():
                waiting = store.write(turn("word " * 3000, audio=b"sound"))
                await store.watch(lambda: None)
        with pytest.raises(Fault, match="is full"):
            await reconnect(store)
        assert await store.turns() == []
    async with store.connect():
        assert waiting.done() and len(await store.turns()) == 1
        assert await store.verify() == []


def test_a_hundred_kills_lose_nothing_acknowledged_and_leave_nothing_half_written(data_dir):
    context, chance, acknowledged = multiprocessing.get_context("forkserver"), random.Random(1), set()
    context.set_forkserver_preload(["store.store"])
    for round_ in range(100):
        ours, theirs = context.Pipe(duplex=False)
        child = context.Process(target=write_for_ever, args=(data_dir, round_, theirs))
        child.start()
        theirs.close()
        if round_ % 10:  # the others die while opening the store
            acknowledged.add(ours.recv())
        time.sleep(chance.uniform(0, 0.02))
        child.kill()
        child.join()
        with ours, contextlib.suppress(EOFError):
            while True:
                acknowledged.add(ours.recv())

    async def check():
        async with Store(data_dir).connect() as store:
            assert await store.verify() == []
            return await store.turns(100_000)

    turns = asyncio.run(check())
    assert acknowledged <= {record.id for record in turns} and len(acknowledged) >= 90
    for record in turns:
        assert (record.reply, record.present) == (f"reply {record.id}", ("ana",))
        assert sorted(tag.kind for tag in record.tags) == ["audio", "memory", "tool"]
    assert sql(data_dir, "SELECT count(DISTINCT turn) FROM evidence") == [(len(turns),)]
    ends = (
        "SELECT 1 FROM episode WHERE ended != (SELECT max(time) FROM evidence WHERE episode_id = episode.id)"
    )
    assert sql(data_dir, ends) == []


async def test_episodes_are_cut_at_event_boundaries(store, data_dir):
    def said(seconds, degrees, *present):
        return turn("words", time=NOON + seconds, direction_degrees=degrees, present=present)

    def seen(seconds, camera, entity, label):
        return SightingRecord(NOON + seconds, camera, entity, label, entered=True)

    await write(
        store,
        *(seen(0, "door", "ana", "person"), seen(1, "door", "cup", "cup"), seen(2, "desk", "pen", "pen")),
        *(seen(3, "desk", "ben", "person"), seen(30, "desk", "mug", "cup")),
        *(said(40, 350, "ana"), said(50, 10, "ana"), said(60, 90, "ana"), said(70, 90, "ana", "ben")),
        *(said(9000, 90, "ana", "ben"), seen(9001, "desk", "hat", "hat")),
    )
    reasons = [reason for (reason,) in sql(data_dir, "SELECT began_by FROM episode ORDER BY id")]
    assert reasons[:4] == ["start", "scene", "people", "inactivity"]
    assert reasons[4:] == ["start", "direction", "people", "inactivity", "speech"]


async def test_a_newer_store_is_refused_untouched(data_dir):
    store = Store(data_dir)
    await reconnect(store)
    sql(data_dir, "PRAGMA user_version = 99")
    before = (data_dir / FILE_NAME).read_bytes()
    for attempt in (reconnect(store), store.search("anything")):
        with pytest.raises(Fault, match="newer"):
            await attempt
    assert (data_dir / FILE_NAME).read_bytes() == before


async def test_migrations_run_forward_all_or_none(data_dir, monkeypatch):
    store = Store(data_dir)
    store.write(turn("from before"))
    await reconnect(store)
    steps = [lambda: db.execute_sql("ALTER TABLE turn ADD mood"), lambda: db.execute_sql("DROP TABLE absent")]
    monkeypatch.setattr(migrations, "STEPS", [*migrations.STEPS, *steps])
    with pytest.raises(Fault):
        await reconnect(store)
    assert sql(data_dir, "PRAGMA user_version") == [(migrations.latest() - 2,)]
    migrations.STEPS[-1] = lambda: db.execute_sql("UPDATE turn SET mood = 'calm'")
    await reconnect(store)
    assert sql(data_dir, "SELECT mood FROM turn") == [("calm",)]
    assert (await store.turns())[0].heard == "from before"


async def test_a_damaged_file_or_a_wrong_folder_is_a_fault(data_dir):
    data_dir.mkdir()
    (data_dir / FILE_NAME).write_bytes(b"not a database" * 100)
    with pytest.raises(Fault, match="damaged"):
        await reconnect(Store(data_dir))
    with pytest.raises(Fault, match="a folder that you may write to"):
        await reconnect(Store(data_dir / FILE_NAME))


@pytest.mark.parametrize(
    ("change", "escapes"),
    [
        ("SELECT 'the schema as it is shipped'", []),
        ("CREATE TABLE diary (page, evidence NOT NULL REFERENCES evidence ON DELETE CASCADE)", []),
        ("CREATE TABLE diary (page, turn NOT NULL REFERENCES turn ON DELETE CASCADE)", []),
        ("CREATE TABLE diary (page)", ["diary"]),
        ("CREATE TABLE diary (page, evidence REFERENCES evidence ON DELETE CASCADE)", ["diary"]),
        ("CREATE TABLE diary (page, evidence NOT NULL REFERENCES evidence)", ["diary"]),
        ("CREATE TABLE diary (page, entity NOT NULL REFERENCES entity ON DELETE CASCADE)", ["diary"]),
        ("ALTER TABLE entity ADD nickname", ["entity"]),
    ],
)
async def test_no_table_escapes_lineage(store, data_dir, change, escapes):
    sql(data_dir, change)
    with db.at(data_dir / FILE_NAME):
        assert lineage.escapes() == escapes
