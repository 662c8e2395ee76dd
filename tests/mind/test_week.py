import io
from datetime import datetime

from behaviors.dream.revise import DOCUMENTS
from store import chapters, documents, inspector, notices
from store.forgetting import Person
from tests.eyes.room import ANN
from tests.mind.week import BINS, PARCEL, PLANTS, lived_week
from tests.store.helpers import files_holding

TRACES = ["Samwise", "quokka", "parcel", "calls early"]


def day_of(record):
    return datetime.fromtimestamp(record.time).weekday()


def text_of(request):
    return "\n".join(message.content for message in request.messages)


async def test_a_week(tmp_path):
    async with lived_week(tmp_path) as home:
        ledger = [*await home.store.query(notices.latest, 200), *home.controller.snapshot.noticed]
        ledger.sort(key=lambda entry: entry.time)

        # The model wanted to greet an empty room, and nothing was said to one.
        assert any(entry.held_back == "nobody is there" for entry in ledger)
        assert all(turn.present for turn in home.unasked)

        # Each reminder was given once, to the right person, and no sooner than they were there.
        given = [(day_of(turn), turn.reply) for turn in home.unasked if "reminder" in turn.reply]
        assert given == [
            (0, f"A reminder: {BINS}"),
            (1, f"Samwise, a reminder: {PARCEL}"),
            (5, f"A reminder: {PLANTS}"),
        ]

        # The budget held, though the model wanted more.
        remarks = [turn.time for turn in home.unasked if turn.reply == "Welcome back."]
        assert all(third - first >= 3600 for first, third in zip(remarks, remarks[2:], strict=False))
        friday = [entry for entry in ledger if day_of(entry) == 4 and "came" in entry.event]
        assert [bool(entry.words) for entry in friday] == [True, True, False, False, False]
        assert {entry.held_back for entry in friday[2:]} == {"this hour's remarks are used up"}

        thursday = [entry.decision for entry in ledger if day_of(entry) == 3 and "came" in entry.event]
        assert (len(thursday), thursday[0], thursday[9]) == (10, "speak", "ignored")

        # Wednesday's wish is in Sunday's prompt, and was not in Monday's.
        replies = [text_of(request) for request in home.chat.requests if not request.schema]
        assert "[About Annika: Prefers: Very short answers.]" in replies[-1]
        assert "Very short" not in replies[0]

        await check_seven_narratives(home)

        # What it dreamt reached replies and noticing, and what it noticed reached its dreams.
        assert "[World model: " in replies[-1] and "[World model: " not in replies[0]
        assert "[Your plan for Annika: observe" in "".join(map(text_of, home.chat.asked("Deliberation")))
        working_sets = await home.store.query(documents.versions, "Reflective working set")
        rested_on = await home.store.query(
            inspector.items, [int(id) for v in working_sets for id in v.sources]
        )
        assert "Samwise calls early." in [item.text for item in rested_on]

        assert await traces_left(home) == TRACES
        assert (await home.store.forget(Person("Samwise"))).remaining_traces == 0
        await home.pass_time(2)
        assert await traces_left(home) == []

        # The days are told again without him, and Annika's wish is kept.
        asked_before = len(home.chat.requests)
        for _ in range(3):
            await home.commands.dream()
            await home.pass_time(2)
        await home.enter(ANN)
        await home.tell("Is there any news?")
        assert "Very short answers" in home.chat.prompt
        assert all(is_told for day, is_told in (await home.store.query(chapters.history))[:-1])
        assert set(DOCUMENTS) <= {each.name for each in home.board.mind.known.documents}
        prompts = "".join(map(text_of, home.chat.requests[asked_before:]))
        assert await traces_left(home, prompts) == [] and await home.store.verify() == []


async def check_seven_narratives(home):
    told = await home.store.query(chapters.latest, 100)
    assert [chapter.day for chapter in reversed(told)] == [f"2027-01-{day}" for day in range(18, 25)]
    assert all(is_told for _, is_told in await home.store.query(chapters.history))
    for chapter in told:
        cited = {int(id) for passage in chapter.passages for id in passage.cites}
        items = await home.store.query(inspector.items, cited)
        assert len(items) == len(cited) > 0
        assert {f"{datetime.fromtimestamp(item.time):%Y-%m-%d}" for item in items} == {chapter.day}


async def traces_left(home, more=""):
    """On disk, in an export, or in the running controller."""
    await home.store.export(exported := io.StringIO())
    board = home.board
    held = repr((board.mind.known, board.dreams, board.history.recent, home.controller.snapshot))
    text = exported.getvalue() + held + more
    return [trace for trace in TRACES if trace in text or files_holding(home.data_dir, trace)]
