"""A small job takes as many of SQLite's steps in a large store as in a small one."""

from datetime import datetime

from store import days, galleries, lineage, word_search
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
    for number in range(1, 100):
        await store.merge(f"passer-{number}", "passer-0")
    tried, name_pattern = [], word_search.name_pattern
    monkeypatch.setattr(word_search, "name_pattern", lambda name: tried.append(name) or name_pattern(name))
    preview = await store.preview(Person("passer-0"))
    assert [item.text for item in preview.examples] == ["Note that PASSER-42 came."]
    assert set(tried) == {"passer-0", "passer-4", "passer-42"}
