from datetime import datetime

from store import notices
from store.forgetting import Person
from tests.mind.week import BINS, PARCEL, PLANTS, lived_week
from tests.store.helpers import files_holding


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

        traces = ["Samwise", "quokka", "parcel", "calls early"]
        assert all(files_holding(home.data_dir, trace) for trace in traces)
        assert (await home.store.forget(Person("Samwise"))).remaining_traces == 0
        await home.pass_time(2)
        in_memory = repr((home.board.mind.known, home.controller.snapshot.noticed, home.board.history.recent))
        assert [trace for trace in traces if files_holding(home.data_dir, trace) or trace in in_memory] == []
        assert "Very short answers" in in_memory
        assert await home.store.verify() == []
