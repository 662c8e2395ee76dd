"""Assertions, the state that follows from them, and what removes them."""

import io
import json
import math
import random
from unittest.mock import Mock, call

import numpy as np
import pytest

from config.settings import MemorySettings
from store.forgetting import Matching, Person, Span
from store.records import SightingRecord
from store.retention import LEAST_SPARE_MEGABYTES
from store.world.ontology import IN_VIEW, LEFT, ROOM, UNWATCHED
from store.world.records import Observed, Snapshot, WorldRecord
from store.world.window import Query
from tests.store.helpers import DAY, HOUR, NOON, files_holding, sql, write


def seen(subject, at, kind="cup", source="door", learned=None, photo=None, **values):
    observed = Observed(subject, kind, source, NOON + at, values, snapshot=photo)
    return WorldRecord(NOON + (at if learned is None else learned), (observed,))


def enters(subject, at, kind="cup", zone="desk", **more):
    values = {"is_a": kind, "presence": IN_VIEW, "across": 0.2, "down": 0.5, "zone": zone}
    return seen(subject, at, kind, **values | more)


def known(entity, kind="person"):
    return SightingRecord(NOON, "door", entity, kind, True)


async def state(store, *times, **more):
    return (await store.world.outlook(NOON, *times, **more)).ranked


async def conflicts(store, *times):
    return (await store.world.outlook(NOON, *times)).conflicted


async def zones(store, *times):
    return [each.value("zone") for each in await state(store, *(NOON + time for time in times))]


async def told(store, words, now=0, **more):
    return [note.text for note in await store.world.window(Query(words, NOON + now, **more))]


@pytest.mark.parametrize(
    ("kind", "values"),
    [
        ("cup", {"colour": "red"}),
        ("cup", {"posture": "seated"}),
        ("cup", {"summary": "tidy"}),
        ("person", {"presence": "around"}),
        ("cup", {"distance": "far"}),
        ("cup", {"bearing": math.nan}),
        ("cup", {"zone": "x" * 101}),
    ],
)
def test_the_ontology_refuses_what_it_does_not_know(kind, values):
    with pytest.raises(ValueError, match=next(iter(values))):
        Observed("a", kind, "door", NOON, values)


async def test_a_new_position_is_an_update_and_what_leaves_is_not_present(store, data_dir):
    await write(store, enters("mug", 0), enters("mug", 5), seen("mug", 10, zone="sink", across=0.9))
    (mug,) = await state(store)
    assert (mug.in_view, mug.value("zone"), mug.conflicts) == (True, "sink", ())
    assert sql(data_dir, "SELECT count(*) FROM observation") == [(2,)], "a repeat is no change"
    await write(store, seen("mug", 20, presence=LEFT))
    assert [each.in_view for each in await state(store)] == [False]
    assert [each.in_view for each in await state(store, NOON + 19)] == [True]
    assert [await zones(store, time) for time in (-1, 9, 10)] == [[], ["desk"], ["sink"]]
    assert [change.values.get("zone") for change in await store.world.history("mug")] == [
        None,
        "sink",
        "desk",
    ]
    assert await state(store, scope="desk") == [] != await state(store, scope="Sink")


async def test_late_news_changes_the_past_and_not_what_was_known_then(store):
    await write(
        store, enters("mug", 0), seen("mug", 20, zone="sink"), seen("mug", 10, learned=30, zone="bed")
    )
    assert await zones(store) == ["sink"]
    assert await zones(store, 15) == ["bed"]
    assert await zones(store, 15, 25) == ["desk"]


async def test_a_clock_that_jumps_to_1970_does_not_freeze_the_state(store):
    await write(store, enters("mug", 0), seen("mug", -NOON, zone="sink"))
    assert await zones(store) == ["sink"]
    await write(store, seen("mug", 5, zone="shelf"))
    assert await zones(store) == ["shelf"]


async def test_sources_that_disagree_conflict_for_as_long_as_both_see_it(store):
    await write(store, known("a", "cup"), known("b", "cup"), enters("a", 0, bearing=175))
    await write(store, enters("b", 1, source="hall", zone="sink", bearing=-170, across=0.9))
    assert await conflicts(store) == []
    await store.merge("b", "a")
    (mug,) = await conflicts(store)
    assert [(each.one.value, each.other.value) for each in mug.conflicts] == [("desk", "sink")]
    assert "door says desk but hall says sink" in (await told(store, "Where is the cup?"))[0]
    await write(store, seen("a", 5, presence=LEFT))
    assert await conflicts(store) == []
    assert await zones(store) == ["sink"]
    assert len(await conflicts(store, NOON + 2)) == 1


async def test_the_state_follows_from_the_assertions_whatever_their_order_and_whatever_is_forgotten(store):
    draw = random.Random(6).randrange
    for _ in range(400):
        at = draw(10)
        store.write(seen(f"thing {draw(60)}", at, learned=at + draw(10), zone=str(draw(5))))
    for since in (NOON + 10, NOON + 4, NOON + 8):
        await store.forget(Span(since, since + 2))
        assert await store.verify() == []


async def test_verify_finds_a_state_that_has_strayed(store, data_dir):
    await write(store, enters("mug", 0))
    sql(data_dir, "UPDATE standing SET value = 'moon' WHERE predicate = 'zone'")
    assert [problem.detail for problem in await store.verify()] == ["mug"]


async def test_after_a_crash_nothing_stays_in_view(store):
    await write(store, enters("mug", 0), enters("book", 60, "book"), WorldRecord(NOON + DAY, (), ("book",)))
    book, mug = await state(store)
    assert (book.in_view, mug.presence.value, mug.presence.held) == (True, UNWATCHED, NOON + 60)


async def test_the_window_holds_only_what_the_words_are_about(store):
    await write(store, enters("a", 0), seen("a", 10, presence=LEFT), enters("b", 0, "cell phone", zone=""))
    assert await told(store, "What is the capital of France?") == []
    assert await told(store, "Any cups?", now=310) == [
        "You last saw a cup in the desk area, 5 minutes ago, but it may have been moved since"
    ]
    assert await told(store, "my phone") == ["You see a cell phone on the left of the door camera's view"]
    assert "not watched since" in (await told(store, "my phone", tracked=()))[0]
    await write(
        store, enters("c", 20), enters("d", 20), seen(ROOM, 20, ROOM, "depth", summary="A wall ahead.")
    )
    assert await told(store, "cup, desk", zones=("desk", "sink")) == [
        "You see 2 cups in the desk area",
        "In the desk area you see 2 cups",
        "The room: A wall ahead",
    ]
    summary = (await store.world.outlook(NOON + 70, scope="desk")).summary
    assert summary.text.startswith("In view: 2 cups. You last saw a cup in the desk area, 1 minute ago")
    assert len(summary.evidence) == 3


async def test_names_tell_things_of_one_kind_apart(store):
    for name, zone in (("amber mug", "desk"), ("blue mug", "sink")):
        await write(store, known(zone, "cup"), enters(zone, 0, zone=zone), seen(zone, 1, presence=LEFT))
        await store.rename(zone, name)
    assert len(await told(store, "Where is my mug?")) == 2
    await write(store, enters("new", 9, zone="shelf"))
    blue, alike = await told(store, "Where is my blue mug?")
    assert blue.startswith("You last saw blue mug in the sink area")
    assert alike == "You see a cup (maybe the same one) in the shelf area"


async def test_another_word_finds_a_kind_by_its_meaning(store, embedder):
    store.embedder = embedder
    await write(store, enters("a", 0), enters("b", 0, "couch"), enters("c", 0, "keyboard"))
    assert await told(store, "Where did I leave my mug?") == [
        "You see a cup (maybe the mug) in the desk area"
    ]
    assert "couch" in (await told(store, "Is it on the sofa?"))[0]
    assert "cup" in (await told(store, "mugs"))[0]
    assert await told(store, "Where are my keys?") == await told(store, "Tell me a joke") == []


async def test_few_words_are_embedded_and_none_for_an_empty_world(store):
    store.embedder = Mock(embed=lambda texts: np.ones((len(texts), 1)))
    store.embedder.embed_words.return_value = np.zeros((1, 1))
    await told(store, "Where is my mug?")
    await write(store, enters("a", 0))
    await told(store, "What time is it in Tokyo?")
    await told(store, "Did I leave Sam's old mug on the kitchen table?")
    assert store.embedder.embed_words.call_args_list == [call(["old", "mug", "kitchen"])]


async def test_forgetting_a_person_takes_their_assertions_and_the_photos_with_them_in(store, data_dir):
    await write(store, known("track-sam"), enters("track-sam", 0, "person", zone="hammock"))
    await store.rename("track-sam", "Samantha")
    await write(store, enters("mug", 0, photo=Snapshot(b"sam and a mug", ("track-sam",))))
    await write(store, seen("mug", 5, presence=LEFT), seen("mug", 5, near="track-sam"))
    assert "Samantha was near it" in (await told(store, "cup"))[0]
    assert (await store.forget(Person("Samantha"))).remaining_traces == 0
    await write(store, seen("track-sam", 9, "person", presence=LEFT), seen("mug", 9, near="track-sam"))
    (mug,) = await state(store)
    assert (mug.value("zone"), mug.near, mug.photo) == ("desk", "", None)
    assert [files_holding(data_dir, text) for text in ("track-sam", "hammock", "sam and a")] == [[], [], []]


async def test_forgetting_words_or_a_time_takes_assertions_and_photos(store, data_dir):
    await write(store, enters("a", 0, "toothbrush", photo=Snapshot(b"bristles")), enters("b", 0))
    await write(store, seen("a", 5, "toothbrush", presence=LEFT), seen("b", 100, zone="sink"))
    export = io.StringIO()
    await store.export(export)
    assert "toothbrush" in [row["value"] for row in json.loads(export.getvalue())["assertion"]]
    assert (await store.preview(Matching("gone"))).total == 0, "the store's own words are not the household's"
    await store.forget(Matching("toothbrush"))
    assert files_holding(data_dir, "toothbrush") == files_holding(data_dir, "bristles") == []
    await store.forget(Span(NOON + 50))
    assert await zones(store) == ["desk"]


async def test_retention_takes_photos_then_history_and_leaves_what_still_stands(store, clock, data_dir):
    await write(store, known("named", "cup"))
    await store.rename("named", "amber mug")
    for subject in ("named", "passing", "staying"):
        await write(store, enters(subject, 0, photo=Snapshot(subject.encode())))
        await write(store, seen(subject, 1, zone="sink"), seen(subject, 2, zone="shelf"))
    await write(store, seen("named", 3, presence=LEFT), seen("passing", 3, presence=LEFT))
    assert all(each.photo for each in await state(store))
    clock.wait(73 * HOUR)
    await store.tidy(MemorySettings())
    assert [each.photo for each in await state(store)] == [None] * 3
    clock.wait(30 * DAY)
    await store.tidy(MemorySettings())
    assert {each.entity: each.value("zone") for each in await state(store)} == {
        "staying": "shelf",
        "named": "shelf",
    }
    assert not sql(data_dir, "SELECT 1 FROM assertion WHERE value = 'sink'")
    assert await store.verify() == []


async def test_the_quota_takes_photos_first_and_then_only_as_much_history_as_it_must(store, data_dir):
    await write(store, enters("mug", 0, photo=Snapshot(bytes(100_000))))
    await write(store, *(seen("mug", time, bearing=time % 90, distance=time / 10) for time in range(1, 3001)))
    await store.tidy(MemorySettings())
    megabytes = (data_dir / "memory.db").stat().st_size / 1e6
    await store.tidy(MemorySettings(quota_megabytes=megabytes + 0.05 + LEAST_SPARE_MEGABYTES))
    assert (await state(store))[0].photo is None
    assert len(await store.world.history("mug", 5000)) == 3001
    for _ in range(5):
        await store.tidy(MemorySettings(quota_megabytes=megabytes - 0.1 + LEAST_SPARE_MEGABYTES))
    assert 1500 < len(await store.world.history("mug", 5000)) < 2900
    assert (await state(store))[0].value("distance") == 300
