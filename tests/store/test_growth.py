"""A small job takes as many of SQLite's steps in a large store as in a small one."""

from datetime import datetime

from config.settings import MemorySettings
from store import claims, days, galleries, lineage, photos, retention, reviews, word_search
from store.database import column, db
from store.forgetting import Person
from store.records import SightingRecord
from tests.store.helpers import DAY, NOON, turn, write


def steps(job, *arguments):
    counted = []
    db.connection().set_progress_handler(lambda: counted.append(1), 1)
    job(*arguments)
    db.connection().set_progress_handler(None, 1)
    return len(counted)


def passers(numbers):
    return [SightingRecord(NOON + n * DAY, "door", f"passer-{n}", "person", True) for n in numbers]


def recognise(ledger, numbers):
    for number in numbers:
        claims.merge(ledger, NOON, f"passer-{number}", "passer-0")


async def test_finding_strangers_grows_with_the_aliases_and_not_with_their_square(store):
    taken = []
    for numbers in (range(30), range(30, 300)):
        await write(store, *passers(numbers))
        await store.commit(recognise, numbers)
        taken.append(await store.query(steps, retention.strangers, 0, MemorySettings()))
    assert taken[1] < 12 * taken[0]


async def test_a_profile_is_found_with_no_query_for_each_alias(store):
    def statements():
        traced = []
        db.connection().set_trace_callback(traced.append)
        reviews.profile_of("passer-0")
        return [sql for sql in traced if "FROM document" in sql]

    await write(store, *passers(range(30)))
    await store.commit(recognise, range(30))
    assert len(await store.query(statements)) == 1


async def test_listing_pending_photos_reads_no_other_evidence(store):
    await write(store, *passers(range(5)))
    among_few = await store.query(steps, photos.pending)
    await write(store, *passers(range(5, 300)))
    assert await store.query(steps, photos.pending) < 1.5 * among_few


async def test_erasing_one_item_looks_only_at_its_own_entities_and_episodes(store):
    def erase_the_newest(ledger):
        return steps(lineage.erase, ledger, column("SELECT max(id) FROM evidence"))

    await write(store, *passers(range(5)))
    among_few = await store.commit(erase_the_newest)
    await write(store, *passers(range(5, 300)))
    assert await store.commit(erase_the_newest) < 1.5 * among_few
    assert await store.query(column, "SELECT count(*) FROM entity") == [298]
    assert await store.verify() == []


async def test_one_day_is_read_without_the_others(store):
    date = datetime.fromtimestamp(NOON).date().isoformat()
    await write(store, *passers(range(5)))
    among_few = await store.query(steps, days.survey, (date, date))
    await write(store, *passers(range(5, 300)))
    assert await store.query(steps, days.survey, (date, date)) < 1.5 * among_few
    assert [day.items for day in await store.query(days.survey, (date, date))] == [1]


async def test_a_card_goes_through_its_sightings_once(store):
    await write(store, *(SightingRecord(NOON + n, "door", "ana", "person", True) for n in range(1000)))
    assert await store.query(steps, galleries.album, True, 1) < 30 * 1000
    (card,) = (await store.album(people=True)).cards
    assert [each.time - NOON for each in card.sightings] == list(range(999, 979, -1))


async def test_forgetting_tries_only_those_of_a_persons_ids_that_a_text_holds(store, monkeypatch):
    await write(store, *passers(range(100)), turn("Note that PASSER-42 came."), turn("So did passer-420."))
    await store.commit(recognise, range(1, 100))
    tried, name_pattern = [], word_search.name_pattern
    monkeypatch.setattr(word_search, "name_pattern", lambda name: tried.append(name) or name_pattern(name))
    preview = await store.preview(Person("passer-0"))
    assert [item.text for item in preview.examples] == ["Note that PASSER-42 came."]
    assert set(tried) == {"passer-0", "passer-4", "passer-42"}
