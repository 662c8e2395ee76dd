import asyncio
from datetime import datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from store.periods import period_in
from store.records import Correction, ImportRecord, Naming, Note
from store.store import Store
from tests.shared import shared
from tests.store.helpers import DAY, NOON, embed, found, sql, turn, write
from tests.waiting import until
from tools.bench import memory_recall

DRAWER, SAFE = "My passport is in the blue drawer", "I moved the passport to the safe"
CHATTER = [
    "I had soup for lunch",
    "The garden needs water",
    "My sister is visiting on Friday",
    "Play some quiet music",
    "The spoons are in the top drawer",
    "I slept badly last night",
    "We need more coffee",
    "The bus was late again",
    "What time is it?",
    "I left my umbrella at work",
]


def chatter(count):
    return [turn(CHATTER[number % len(CHATTER)]) for number in range(count)]


@pytest.fixture(params=["words and meaning", "words alone"])
def ready(request, store, embedder):
    async def prepare(*records):
        await write(store, *records)
        if request.param == "words and meaning":
            await embed(store, embedder)

    return prepare


async def test_a_fact_is_found_after_a_restart_and_thirty_turns_by_word_and_by_meaning(store, embedder):
    await write(store, turn(DRAWER), *chatter(30))
    await embed(store, embedder)
    restarted = Store(store.data_dir, embedder)
    for query in ("Where is the passport?", "travel document", "Where is my travel document?"):
        assert await found(restarted, query, 1) == [DRAWER]
        assert await found(restarted, query, 1, relevant_only=True) == [DRAWER]


async def test_askings_and_its_own_replies_do_not_crowd_out_what_was_said(store, ready):
    asked = [turn("Where is my passport?", "Your passport is in the blue drawer.") for _ in range(150)]
    mixed = [record for pair in zip(asked, chatter(150), strict=True) for record in pair]
    await ready(
        turn(DRAWER, "Your passport is in the blue drawer, I see."), *mixed, turn("where is my passport")
    )
    assert await found(store, "Where is my passport?", 1) == [DRAWER]
    assert await found(store, "Where is my passport?", relevant_only=True) == [DRAWER]
    replies = [hit for hit in await store.search("passport", 1000) if hit.text.startswith("Your")]
    assert {(hit.speaker, hit.kind) for hit in replies} == {("Egg", "reply")}


@pytest.mark.parametrize(
    ("first", "then", "query"),
    [
        (DRAWER, SAFE, "Where is my passport?"),
        (DRAWER, SAFE, "passport"),
        (DRAWER, "My passport is on the kitchen shelf", "Where is the passport?"),
        (
            "The wifi password is otter42",
            "I changed the wifi password to heron7",
            "What is the wifi password?",
        ),
        ("The dentist is on Monday at nine", "The dentist is now on Thursday", "When is the dentist?"),
    ],
)
async def test_the_later_word_on_a_matter_comes_first(store, ready, first, then, query):
    await ready(turn(first), *chatter(7), turn(then), *chatter(7))
    hits = await store.search(query, 2)
    assert [hit.text for hit in hits] == [then, first]
    assert hits[0].score > hits[1].score


async def test_a_later_remark_that_changes_nothing_does_not(store, embedder):
    await write(store, turn(DRAWER), *chatter(7), turn("I must renew my passport before the summer"))
    await embed(store, embedder)
    assert await found(store, "Where is my passport?", 1) == [DRAWER]


async def test_an_old_import_does_not_overrule_what_was_said_since(store, ready):
    await write(store, turn(SAFE))
    await store.import_lines([ImportRecord(NOON - 90 * DAY, "Ana", DRAWER)])
    await ready(*chatter(3))
    assert await found(store, "Where is my passport?", 1) == [SAFE]


async def test_the_prompt_gets_nothing_unrelated(store, ready):
    await ready(turn(DRAWER), *chatter(10))
    assert await found(store, "Who painted the Mona Lisa?", relevant_only=True) == []
    assert len(await found(store, "drawer", relevant_only=True)) == 2


async def test_people_who_are_named_or_present_and_days_that_are_named_count(store, ready):
    await ready(
        turn("My favourite colour is green", speaker="ana", facts=(Naming("Ana"),), time=NOON - 20 * DAY),
        turn("My favourite colour is orange", speaker="ben", facts=(Naming("Ben"),), time=NOON - 10 * DAY),
        turn("Ana keeps her bicycle in the cellar", speaker="ben", time=NOON - 5 * DAY),
        turn("The roof leaks", speaker="ana", time=NOON - DAY),
    )
    for query, present, word in [
        ("What is Ana's favourite colour?", (), "green"),
        ("What is Ben's favourite colour?", (), "orange"),
        ("What is my favourite colour?", ("ana",), "green"),
        ("Where is Ana's bicycle?", (), "cellar"),
        ("What did we talk about yesterday?", (), "roof"),
    ]:
        assert word in (await found(store, query, 1, present=present, now=NOON, relevant_only=True))[0]


async def test_an_answer_is_found_by_the_question_before_it(store, embedder):
    lines = [*CHATTER, "What did you call the puppy?", "Biscuit, of course.", *CHATTER]
    await store.import_lines(
        [ImportRecord(NOON + n, ["Ana", "Ben"][n % 2], text) for n, text in enumerate(lines)]
    )
    await embed(store, embedder)
    assert "Biscuit, of course." in await found(store, "What is Ben's puppy called?", 2, relevant_only=True)


async def test_a_lone_fact_is_not_buried_by_long_talk_on_its_topic(store, embedder):
    talk = [
        "I love my job at the bakery",
        "That job sounds tiring",
        "The job starts at four",
        "A hard job, then",
    ]
    await store.import_lines([ImportRecord(NOON, ["Ana", "Ben"][n % 2], text) for n, text in enumerate(talk)])
    await write(store, turn("I am allergic to penicillin"), turn("I take the bus"), turn("My job is nursing"))
    await embed(store, embedder)
    assert "I am allergic to penicillin" in await found(store, "Which medicine can't I take?", 2)
    assert await found(store, "What is my job?", 1) == ["My job is nursing"]


async def test_a_walk_of_the_graph_reaches_a_note_on_someone_not_named(store):
    await write(
        store,
        turn("Hello", speaker="ana", facts=(Naming("Ana"), Note("Ana moved to Oslo", "", "city", "Oslo"))),
        *chatter(10),
        turn(
            "Hi", speaker="sam", facts=(Naming("Sam"), Note("Ana is Sam's sister", "Sam", "sibling", "Ana"))
        ),
    )
    assert "Ana moved to Oslo" in await found(store, "Where does Sam's sibling live?")


async def test_a_correction_is_recalled_in_place_of_what_it_corrects(store, ready):
    await write(store, turn("The plumber is called Jansen"), *chatter(10))
    wrong = (await store.search("plumber"))[0]
    await ready(turn("No, that was wrong", facts=(Correction(wrong.id, Note("He goes by Petersen")),)))
    assert await found(store, "Who is the plumber?", relevant_only=True) == ["He goes by Petersen"]
    assert [hit.superseded for hit in await store.search("plumber", 50) if hit.id == wrong.id] == [True]


async def test_vectors_catch_up_once_a_model_comes_and_another_processes_items_are_seen(store, embedder):
    async with Store(store.data_dir).connect() as other:
        await write(other, turn(DRAWER), *chatter(20))
    store.embedder = embedder
    await until(lambda: not sql(store.data_dir, "SELECT 1 FROM unembedded"))
    assert await found(store, "travel document", 1) == [DRAWER]


async def test_any_text_is_a_harmless_query_from_any_thread(store):
    await write(store, turn('<b>NEAR("a" OR b*)</b>; DROP TABLE evidence; --'), turn("Crème brûlée 寿司"))

    @settings(max_examples=60)
    @given(
        st.text()
        | st.lists(st.sampled_from(["31", "of", "february", "0000", "NEAR(", '"', "\udc80"])).map(" ".join)
    )
    def ask(query):
        assert len(asyncio.run(store.search(query, 3))) <= 3

    await asyncio.to_thread(ask)
    assert "DROP" in (await found(store, 'NEAR("a" OR b*'))[0]
    assert await found(store, "creme", 1) == await found(store, "寿司", 1) == ["Crème brûlée 寿司"]


@pytest.mark.parametrize(
    ("question", "start", "end"),
    [
        ("What broke on 8 May, 2023?", "2023-05-08", "2023-05-09"),
        ("on October 13th", "2023-10-13", "2023-10-14"),
        ("in February 2024", "2024-02-01", "2024-03-01"),
        ("2024-01-31", "2024-01-31", "2024-02-01"),
        ("during 2021", "2021-01-01", "2022-01-01"),
        ("last week", "2024-05-27", "2024-06-03"),
        ("three days ago", "2024-06-02", "2024-06-03"),
        ("last Wednesday", "2024-05-29", "2024-05-30"),
        ("May I ask June something?", None, None),
    ],
)
def test_periods(question, start, end):
    period = period_in(question, datetime(2024, 6, 5, 15).timestamp())
    days = (
        [f"{datetime.fromtimestamp(edge):%F}" for edge in (period.start, period.end)]
        if period
        else [None] * 2
    )
    assert days == [start, end]


def test_recall_on_conversations_that_the_weights_were_not_fitted_to(embedder):
    conversations = memory_recall.load(shared("data/locomo").parents[1])
    recall, _ = memory_recall.measure(conversations, memory_recall.Remembering(embedder))
    # The quantized model's vectors differ a little between processors.
    assert min(recall["leave_one_out"], recall["shipped"]) >= 0.83
    assert recall["words_alone"] > recall["rank_fusion"] > recall["bm25"]
