import threading

import pytest

from config.faults import UsageFault
from config.settings import MemorySettings
from store import documents, notices, photos, reviews
from store.forgetting import Items, Matching, Person, Span
from store.mind_records import Wish
from store.photo_records import Photo
from store.records import ActionRecord, ImportRecord, Naming, Note, SightingRecord, SoundRecord, Tag
from store.sight_records import Finding, Likeness, ObjectRecord, ReadingRecord, TextFragment
from store.store import Store
from store.tables import TABLES
from store.world.records import Observed, WorldRecord
from tests.dreams.stock import narrate_and_portray
from tests.store.helpers import DAY, NOON, connection, embed, files_holding, found, sql, turn, write
from tests.waiting import until


async def household(store, embedder):
    """Fills every table. All that concerns Zebedee holds `quokka` or one of his names."""
    told = turn(
        "Call me Zebedee. My quokka sleeps in the shed",
        "A quokka, how nice.",
        present=("face-one",),
        audio=b"the sound of quokka",
        facts=(Naming("Zebedee"), Note("He keeps a quokka", "quokka", "place", "shed")),
        tags=(Tag("tool", "remember quokka"),),
    )
    await write(
        store,
        *(SightingRecord(NOON, "door", id, "person", True) for id in ("face-one", "face-two")),
        told,
        SoundRecord(NOON, told.id, "quokka noises", 0.5),
        ActionRecord(NOON, "speak", "quokka", "done", "about a quokka", told.id),
        turn("I am Zebbington and I feed the quokka", present=("face-two",), facts=(Naming("Zebbington"),)),
    )
    await store.merge("face-two", "face-one")
    recalled = tuple(await store.search("shed", 1))
    await store.correct(recalled[0].id, "The quokka lives indoors")
    await write(
        store,
        turn("Who lives in the shed?", "A quokka does.", speaker="ana", evidence=recalled),
        turn("Say that again", "It was a quokka.", speaker="ana", history=(told.id,)),
        turn("I think zebedee's quokka bites", speaker="ana"),
        turn("The tulips are out", speaker="ana", present=("ana", "face-one"), audio=b"tulips"),
        *(turn(f"Filler number {number} " * 9, speaker="ana") for number in range(200)),
    )
    await embed(store, embedder)


async def test_a_forgotten_person_leaves_no_byte_and_their_id_is_not_reused(store, data_dir, embedder):
    await household(store, embedder)
    preview = await store.preview(Person("zebedee"))
    assert preview.entities == 2 and files_holding(data_dir, "quokka")
    done = await store.forget(Person("zebedee"))
    assert (done.removed, done.remaining_traces) == (preview.total, 0)
    await write(
        store, SightingRecord(NOON, "door", "face-one", "person", False), turn("Hi", present=("face-two",))
    )
    for trace in ("quokka", "zebed", "zebbington", "face-one", "face-two"):
        assert files_holding(data_dir, trace) == []
    kept = {record.heard: record.reply for record in await store.turns(300)}
    assert (kept["Who lives in the shed?"], kept["The tulips are out"]) == ("", "All right.")
    assert await found(store, "tulips", 1) == ["The tulips are out"]
    assert await store.verify() == []


async def test_forgetting_all_of_time_empties_every_table(store, data_dir, embedder):
    await household(store, embedder)
    store.embedder = None
    await store.import_lines([ImportRecord(NOON, "Ana", "Not yet embedded")])

    def filled():
        names = [table._meta.table_name for table in TABLES]
        return {name for name in names if sql(data_dir, f'SELECT 1 FROM "{name}"')}

    finding, likeness = Finding("cup", "mug", "amber", True, 0.9), Likeness("model", b"vector", b"picture")
    label = TextFragment("Best dad", 0.9, (), "engine")
    await write(
        store,
        ObjectRecord(NOON, "mug", finding, likeness),
        ReadingRecord(NOON, "door", "mug", (label,), b"crop"),
        WorldRecord(NOON, (Observed("mug", "cup", "door", NOON, {"zone": "desk"}),)),
    )
    await store.commit(documents.revise, documents.Draft("Pets", NOON, "None.", "model"))
    request = await store.commit(photos.queue, NOON, "Whose?", [Photo(b"pixels", "image/png")])
    await store.commit(photos.keep_receipt, NOON, request.id, request.digests[0], "model", "A kite.")
    asked = await write(store, turn("Remind me", facts=(Wish("Tea"),)))
    read = await store.query(reviews.exchange, asked.id)
    await store.commit(reviews.add, read, reviews.Impression("neutral", "", "", "", ""), ())
    await store.commit(notices.add, notices.Entry(NOON, "a cup appeared", 1, 1), (), ())
    await narrate_and_portray(store)
    assert len(filled()) >= len(TABLES) - 2
    await store.forget(Span(0))
    assert filled() == {"state"}
    assert not any((data_dir / "media").iterdir())


async def test_a_span_takes_its_start_and_spares_its_end_and_the_speakers_name(store):
    await store.import_lines(
        [ImportRecord(NOON + day * DAY, "Ana", f"Diary of day {day}") for day in range(4)]
    )
    assert (await store.forget(Span(NOON, NOON + 2 * DAY))).removed == 2
    left = {(hit.speaker, hit.text) for hit in await store.search("diary")}
    assert left == {("Ana", "Diary of day 2"), ("Ana", "Diary of day 3")}


@pytest.mark.parametrize(
    ("selection", "gone", "kept"),
    [
        (Matching("cat"), "Two CATS sleep", "A category of location"),
        (Matching("blue  drawer"), "The blue\ndrawer", "The drawer is blue"),
        (Matching("pin 12"), "My PIN 12.", "My pin 123"),
        (Matching("don't (ever)"), "Don\u2019t (ever) tell", "Do not ever tell"),
        (Matching("寿司"), "私は寿司が好き", "私は魚が好き"),
        (Matching("evidence"), "The evidence is in", "Nothing of the kind"),
        (Person("Will"), "Will is coming", "It will rain"),
        (Person("Sam"), "That is Sam's hat", "The same Samsung"),
    ],
)
async def test_matching_takes_whole_words(store, selection, gone, kept):
    await write(store, turn(gone), turn(kept))
    assert (await store.forget(selection)).remaining_traces == 0
    assert [record.heard for record in await store.turns()] == [kept]


async def test_nothing_is_not_a_way_to_match_everything(store):
    await write(store, turn("Keep this."))
    for selection in (Matching(" "), Matching("."), Person("")):
        with pytest.raises(UsageFault):
            await store.forget(selection)
    assert (await store.forget(Person("Nobody"))).removed == 0


async def test_a_reply_that_was_under_way_does_not_bring_it_back(store, data_dir):
    await write(store, turn("The code is marzipan"))
    hits = tuple(await store.search("code", 1))
    await store.forget(Items((hits[0].id,)))
    await write(store, turn("What is the code?", "It is marzipan.", evidence=hits))
    assert files_holding(data_dir, "marzipan") == []


async def test_what_remains_is_reported_and_a_later_tidy_finishes_the_job(data_dir):
    async with Store(data_dir, patience_seconds=0.05).connect() as store:
        await write(store, turn("The code is marzipan"))
        (data_dir / "notes.txt").write_text("MARZIPAN")
        with connection(data_dir) as reader:
            reader.execute("BEGIN")
            reader.execute("SELECT * FROM evidence").fetchone()
            traces = (await store.forget(Matching("marzipan"))).traces
        assert traces.pop("notes.txt") == 1 and traces
        await store.tidy(MemorySettings())
        assert files_holding(data_dir, "marzipan") == [str(data_dir / "notes.txt")]


async def test_a_running_store_notices_forgetting_here_or_elsewhere(store):
    noticed = threading.Event()
    store.on_forgotten = noticed.set
    await write(store, turn("The code is marzipan"), turn("The gate is green"))
    await store.forget(Matching("gate"))
    assert noticed.is_set() and await found(store, "code", 1)
    noticed.clear()
    async with Store(store.data_dir).connect() as other:
        await other.forget(Matching("marzipan"))
    await until(noticed.is_set)
    assert await found(store, "code") == []
    await write(store, turn("Its episode is gone, and this still lands"))
    assert await store.verify() == []


async def test_matching_spares_what_only_the_stores_own_labels_match(store):
    lines = [("Ana", "The tulips are out"), ("Bo", "So are the roses")]
    await store.import_lines([ImportRecord(NOON + n, *line) for n, line in enumerate(lines)])
    for label in ("talk", "name"):
        assert (await store.preview(Matching(label))).total == 0


async def test_a_reply_that_repeats_an_earlier_reply_goes_with_its_source(store, data_dir):
    await write(store, turn("The code is marzipan"))
    (fact,) = await store.search("marzipan", 1)
    asked = turn("What is the code?", "It is marzipan.", evidence=(fact,))
    await write(store, asked, turn("Say that again", "It was marzipan.", history=(asked.id,)))
    await store.forget(Items((fact.id,)))
    assert files_holding(data_dir, "marzipan") == []


async def test_a_person_is_forgotten_from_before_they_gave_their_name(store, data_dir):
    await write(store, turn("My password is marzipan"), turn("Call me Zebedee", facts=(Naming("Zebedee"),)))
    await store.forget(Person("Zebedee"))
    assert files_holding(data_dir, "marzipan") == []


async def test_a_namesake_keeps_their_name(store):
    lines = [("Sam", "I play the oboe"), ("Sam Jones", "I grow tulips")]
    await store.import_lines([ImportRecord(NOON + n * DAY, *line) for n, line in enumerate(lines)])
    await store.forget(Person("Sam"))
    assert [hit.speaker for hit in await store.search("tulips", 1)] == ["Sam Jones"]
