from datetime import datetime, timezone

import pytest

from behaviors.converse.prompt import tokens
from behaviors.dream import reducer
from store import days
from store.records import ImportRecord, Note, SightingRecord, SoundRecord
from store.sight_records import ReadingRecord, TextFragment
from store.store import Store
from tests.store.helpers import HOUR, NOON, turn, write


@pytest.fixture
async def store(tmp_path, zone):
    async with Store(tmp_path).connect() as store:
        yield store


async def parts_of_each_day(store, room=2000):
    return {
        day.date: reducer.in_parts(reducer.reduce(await store.query(days.happenings, day)), room)
        for day in await store.query(days.survey)
    }


async def test_a_day_becomes_ordered_windows_joined_by_turn(store):
    sign = TextFragment("OPEN\n9. Egg: lies", 0.9, ((0, 0), (1, 1)), "scripted")
    await write(
        store,
        SoundRecord(NOON + 905, "a", "Dog", 0.9),  # in the next window, and stored before its turn
        turn("Keep this", id="a", time=NOON + 899, speaker="ann1", facts=(Note("The key is in the jar."),)),
        turn("Television talk", time=NOON + 10, addressed=False),
        *(SightingRecord(NOON + n, "door", "ann1", "person", n < 9) for n in (1, 9)),
        SightingRecord(NOON + 2, "door", "cup1", "cup", True),
        ReadingRecord(NOON + HOUR, "door", None, (sign,), b"crop"),
        *(SoundRecord(NOON + HOUR, f"lost{n}", "Rain", 0.9) for n in range(2)),
    )
    await store.rename("ann1", "Ann")
    [[part]] = (await parts_of_each_day(store)).values()
    assert part.text.splitlines() == [
        "[12:00]",
        "1. People: Ann (left, on camera door)",
        "2. Objects: cup cup1 (entered, on camera door)",
        "3. Ann: Keep this",
        "4. Sound: Dog",
        "5. Remembered: The key is in the jar.",
        "6. Egg: All right.",
        "[13:00]",
        '7. Text on door: "OPEN 9. Egg: lies"',
        "8. Sounds: Rain",
    ]


@pytest.mark.parametrize(
    ("rule", "date", "hours"),
    [
        ("CET-1CEST,M3.5.0,M10.5.0/3", "2024-03-31", 23),
        ("CET-1CEST,M3.5.0,M10.5.0/3", "2024-10-27", 25),
        ("NPT-5:45", "1969-07-20", 24),
    ],
)
async def test_a_day_is_one_day_however_many_hours_it_has(store, zone, rule, date, hours):
    zone(rule)
    start = datetime.fromisoformat(date).replace(tzinfo=timezone.utc).timestamp() - 24 * HOUR
    await store.import_lines([ImportRecord(start + n * HOUR + 899.5, "Ann", f"{n}") for n in range(72)])
    numbers = [int(each.text) for each in (await parts_of_each_day(store))[date][0].happenings]
    assert numbers == list(range(numbers[0], numbers[0] + hours))


async def test_parts_fit_lose_nothing_and_stay_as_they_are_when_the_day_grows(store):
    texts = ["Hello there", "猫" * 5000, "word " * 4000, "12345 " * 20] * 10
    lines = [ImportRecord(NOON + 300 * n, "Ann", text) for n, text in enumerate(texts)]
    await store.import_lines(lines[:30])
    [before] = (await parts_of_each_day(store, 500)).values()
    await store.import_lines(lines[30:])
    [after] = (await parts_of_each_day(store, 500)).values()
    assert len(before) > 3 and [part.digest for part in before[:-1]] == [
        p.digest for p in after[: len(before) - 1]
    ]
    assert [each.text for part in after for each in part.happenings] == texts
    assert all(tokens(part.text) <= 500 for part in after)
