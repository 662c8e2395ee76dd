"""Someone who lives here is a new alias at every visit."""

import pytest

from config.settings import MemorySettings
from store import decisions, graph, identity, retention
from store.database import db
from store.forgetting import Person
from store.records import Naming, Note, SightingRecord
from store.sight_recorder import GALLERY_SAMPLES
from store.sight_records import FaceRecord, Likeness, Match
from store.trails import Trail, TrailRecord, Visit
from store.world.ontology import IN_VIEW, LEFT
from store.world.records import Observed, WorldRecord
from store.world.window import Query
from tests.store.helpers import DAY, NOON, files_holding, sql, turn, write

LIMITS = MemorySettings()
MANY = 100


def visit(number, who="ana"):
    """The records of a track that is recognised as the first one."""
    track, time = f"{who}-{number}", NOON + 60 * number
    match = Match(f"{who}-0", "face similarity 0.90") if number else None
    return [
        SightingRecord(time, "door", track, "person", True),
        WorldRecord(time, (Observed(track, "person", "door", time, {"presence": IN_VIEW}),)),
        FaceRecord(time, track, Likeness("a model", b"\0" * 4, b"a face"), match),
        SightingRecord(time + 9, "door", track, "person", False),
        WorldRecord(time + 9, (Observed(track, "person", "door", time + 9, {"presence": LEFT}),)),
    ]


@pytest.fixture
async def store(store):
    """Ana gave her name at her second visit."""
    await write(store, *(record for number in range(MANY) for record in visit(number)))
    await write(store, turn("I am Ana", speaker="ana-1", facts=(Naming("Ana"),)))
    return store


def statements(read, *arguments):
    run = []
    db.connection().set_trace_callback(run.append)
    return read(*arguments), len(run)


async def test_a_name_and_a_group_take_a_few_statements(store):
    name, for_the_name = await store.query(statements, identity.name_of, "ana-50")
    members, for_the_group = await store.query(statements, identity.group, "ana-50")
    assert (name, members) == ("Ana", [f"ana-{number}" for number in range(MANY)])
    assert max(for_the_name, for_the_group) < 6


async def test_looking_for_strangers_does_not_pair_every_alias_with_every_other(store):
    def steps():
        hundreds = []
        db.connection().set_progress_handler(lambda: hundreds.append(1), 100)
        assert retention.strangers(0, LIMITS) == []
        return 100 * len(hundreds)

    assert await store.query(steps) < 200 * MANY


async def test_her_aliases_crowd_nobody_out_of_the_graph(store):
    sister = Note("My sister is Bea", "me", "sister", "Bea")
    await write(
        store,
        turn("I am Bea", speaker="bea", facts=(Naming("Bea"), Note("I keep bees"))),
        turn("My sister is Bea", speaker=f"ana-{MANY - 1}", facts=(sister,)),
        *(SightingRecord(NOON + DAY, "door", f"ana-{number}", "person", True) for number in range(9)),
    )
    notes = await store.query(lambda: graph.claims_near(identity.group("ana-0")))
    assert [(await store.inspect(str(id))).item.text for id in notes] == ["My sister is Bea", "I keep bees"]
    for shown in (await store.neighbourhood("ana-0"), await store.overview(limit=2)):
        assert ({node.name for node in shown.nodes}, shown.truncated) == ({"Ana", "Bea"}, False)


async def test_old_visits_go_unless_something_rests_on_them(store, clock, data_dir):
    await write(store, turn("I like figs", speaker="ana-10"))
    await store.unmerge("ana-20")
    await store.merge("ana-20", "ana-0")
    clock.wait(29 * DAY)
    await store.tidy(LIMITS)
    assert len(await store.query(identity.group, "ana-0")) == MANY
    clock.wait(2 * DAY)
    await store.tidy(LIMITS)
    pictured = range(MANY - GALLERY_SAMPLES + 1, MANY)
    kept = {f"ana-{number}" for number in (0, 1, 10, 20, *pictured)}
    assert {id for (id,) in sql(data_dir, "SELECT id FROM entity")} == kept
    assert sql(data_dir, "SELECT count(*) FROM evidence WHERE kind = 'sighting'") == [(2 * len(kept),)]
    assert sql(data_dir, "SELECT subject FROM standing ORDER BY 1") == [("ana-0",), (f"ana-{MANY - 1}",)]
    [note] = await store.world.window(Query("Where is Ana?", NOON + 31 * DAY))
    assert note.fact.subject == f"ana-{MANY - 1}" and await store.verify() == []


async def test_what_was_said_at_an_expired_visit_is_still_forgotten_with_her(store, clock, data_dir):
    await write(store, turn("The quokka has escaped", present=("ana-30",), source="typed", time=NOON + DAY))
    clock.wait(31 * DAY)
    await store.tidy(LIMITS)
    assert await store.labels(["ana-30"]) == {} and files_holding(data_dir, "quokka")
    await store.forget(Person("Ana"))
    assert files_holding(data_dir, "quokka") == []


async def test_a_trail_goes_with_the_record_of_actions_and_its_turn_stays(store, clock):
    trail = Trail((Visit("Converse", 0, "SUCCESS", ""),))
    old, new = turn("Hello"), turn("Hello again")
    for record, days in ((old, 2), (new, 29)):
        await write(store, record, TrailRecord(record.id, trail))
        clock.wait(days * DAY)
    await store.tidy(LIMITS)
    first, second = [await store.query(decisions.find, record.id) for record in (old, new)]
    assert (first.heard, first.trail, second.trail) == ("Hello", Trail(), trail)


async def test_a_sweep_leaves_room_for_what_comes_before_the_next(store, data_dir):
    limits = MemorySettings(quota_megabytes=10)
    for number in range(30):
        await write(store, turn("Hello", audio=b"%04d" % number * 100_000))
        if number > 20:
            await store.commit(lambda _: None)  # by then the writer has removed the last file's marker
            assert sum(file.stat().st_size for file in data_dir.rglob("*")) <= 10e6
        await store.tidy(limits)
