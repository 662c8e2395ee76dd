import pytest

from config.settings import MemorySettings
from store import chapters, days, documents, reminders
from store.chapters import Basis, Chapter, Passage
from store.claims import Origin
from store.documents import BY_HAND, Draft
from store.forgetting import Items, Matching, Person, Span
from store.mind_records import Wish
from store.records import Naming, SightingRecord, SoundRecord
from store.reviews import PROFILE, STRATEGY
from tests.store.helpers import DAY, NOON, files_holding, found, turn, write

TYPED = "- Never shout"


def narrate(ledger):
    [day] = days.survey()
    read = tuple(each.id for each in days.happenings(day))
    chapter = Chapter(
        day.date, 1, NOON + DAY, "a model", "Somebody knocked", (Passage("episode", "-", read),)
    )
    chapter_id = chapters.keep(ledger, chapter, Basis(day, ("digest",), read, ()))
    documents.revise(ledger, Draft("My story", NOON + DAY, "I heard a visitor", "a model", (chapter_id,)))


async def a_month_later(store, clock):
    clock.wait(31 * DAY)
    return await store.tidy(MemorySettings())


async def in_force(store):
    return [each.text for each in await store.query(documents.in_force)]


async def add_version(store, text, author=BY_HAND, sources=(), subject=None, time=NOON + DAY):
    name = PROFILE if subject else STRATEGY
    old = await store.query(documents.current, name, subject)
    draft = Draft(name, time, text, author, sources, old and old.id, subject=subject)
    return await store.commit(documents.revise, draft)


async def learn_from(store, name, words, text):
    await write(store, turn(words, speaker=name.lower(), facts=(Naming(name),)))
    await add_version(store, text, "a model", ((await store.search(words, 1))[0].id,))


@pytest.mark.parametrize("selection", [Person("Ana"), Span(NOON, NOON + 1), Matching("knocked")])
@pytest.mark.parametrize("talk", [[], [turn("Good evening", time=NOON + 60)]])
async def test_a_narrative_outlives_retention_but_not_forgetting(store, clock, data_dir, selection, talk):
    knock = SoundRecord(NOON, "no turn", "Knock", 0.9, ("ana",))
    await write(store, SightingRecord(NOON, "door", "stranger", "person", True), knock, *talk)
    await store.commit(narrate)
    await write(store, turn("Hi", time=NOON + 5 * DAY, speaker="ana", facts=(Naming("Ana"),)))
    tidied = await a_month_later(store, clock)
    assert (tidied.expired, tidied.strangers) == (2, 1)
    assert [is_told for _, is_told in await store.query(chapters.history)] == [True, False]
    assert await in_force(store) == ["I heard a visitor"] and await store.verify() == []
    await store.forget(selection)
    assert files_holding(data_dir, "knocked") == files_holding(data_dir, "a visitor") == []


async def test_a_strangers_profile_expires_unless_it_was_typed_and_the_replies_stay(store, clock):
    await write(store, *(SightingRecord(NOON, "door", id, "person", True) for id in ("one", "other")))
    learned = await add_version(store, "Prefers: Jazz", "a model", subject="one")
    await add_version(store, TYPED, subject="other")
    await write(store, turn("Play something", "Saxophones, then.", consulted=(learned,)))
    assert (await a_month_later(store, clock)).strangers == 1
    assert await in_force(store) == [TYPED]
    assert (await store.turns())[0].reply == "Saxophones, then."


@pytest.mark.parametrize("selection", [Person("Zoltan"), Matching("zoltan"), Span(NOON, NOON + DAY)])
async def test_what_was_typed_stays_when_someone_else_is_forgotten(store, clock, data_dir, selection):
    await store.commit(reminders.add, Origin(NOON + DAY), Wish("Bins", NOON + 90 * DAY, "", ""))
    await learn_from(store, "Zoltan", "Zoltan here, use limericks", "Suggested: use limericks")
    await add_version(store, f"- Use limericks often\n{TYPED}\n- A slip")
    await add_version(store, f"- Use limericks often\n{TYPED}")
    await a_month_later(store, clock)
    assert (await store.forget(selection)).remaining_traces == 0
    assert await in_force(store) == [TYPED] and files_holding(data_dir, "limericks") == []
    assert (await store.query(documents.current, STRATEGY)).brief == "Never shout."
    assert len(await store.query(reminders.owed)) == 1 and await store.verify() == []


async def test_a_typed_line_goes_alone_when_it_names_them(store, data_dir):
    await learn_from(store, "Ana", "Speak slowly", "- Speak slowly")
    await add_version(store, f"- Speak slowly\n- Humour Zoltan\n{TYPED}")
    await store.forget(Person("Zoltan"))
    assert await in_force(store) == [f"- Speak slowly\n{TYPED}"] and files_holding(data_dir, "Humour") == []


async def test_what_was_typed_can_itself_be_forgotten(store):
    await write(store, turn("I like figs", speaker="ana", facts=(Naming("Ana"),)))
    await add_version(store, "Prefers: Quiet", subject="ana")
    await store.forget(Items((await add_version(store, TYPED),)))
    await add_version(store, TYPED, time=NOON + 2 * DAY)
    await store.forget(Span(NOON + 2 * DAY))
    assert await in_force(store) == ["Prefers: Quiet"]
    await store.forget(Person("Ana"))
    assert await in_force(store) == await found(store, "figs") == []
