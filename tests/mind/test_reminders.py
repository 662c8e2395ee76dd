import contextlib
from datetime import datetime
from functools import partial

import numpy as np
import pytest

from behaviors.remind.wishes import parse_due
from config.faults import Fault, UsageFault
from config.zones import Zone
from controller.replay import Replay
from drivers.sound import silence
from models.roles import ToolCall
from store import reminders
from store.forgetting import Span
from store.records import ImportRecord
from tests.eyes.room import ANN, person
from tests.mind.week import BINS, SAM, Household
from tests.voice.home import ABSENT, SILENT, voice

GIVEN = f"A reminder: {BINS}"
MONDAY_AT_THREE = datetime(2027, 1, 18, 15).timestamp()


@pytest.mark.parametrize(
    ("text", "meant"),
    [
        ("6", "18 18:00"),
        ("at 6 o'clock", "18 18:00"),
        ("8:00", "18 20:00"),
        ("2:30", "19 02:30"),
        ("noon", "19 12:00"),
        ("in 10 minutes", "18 15:10"),
        ("2 hours", "18 17:00"),
        ("12:00", "19 00:00"),
        ("06:00", "19 06:00"),
        (" 18.30 ", "18 18:30"),
        ("6 P.M.", "18 18:00"),
        ("9am", "19 09:00"),
        ("tomorrow at 4 pm", "19 16:00"),
        ("Monday 9 am", "25 09:00"),
        ("2027-01-20T07:15", "20 07:15"),
    ],
)
def test_a_time_is_the_next_that_fits(text, meant):
    assert f"{datetime.fromtimestamp(parse_due(text, MONDAY_AT_THREE)):%d %H:%M}" == meant


@pytest.mark.parametrize(
    "text", ["soon", "25:00", "2027-01-20", "2020-01-01 10:00", "9" * 500, "tomorrow", "today at 9 am"]
)
def test_what_is_no_time_ahead_is_refused(text):
    with pytest.raises(UsageFault):
        parse_due(text, MONDAY_AT_THREE)


@pytest.mark.parametrize(("hour", "meant"), [(7, "18 08:00"), (9, "18 20:00"), (21, "19 08:00")])
async def test_the_tool_takes_a_bare_time_as_the_next_that_the_clock_shows(tmp_path, hour, meant):
    home = Household(tmp_path / "data", lenses=(), cameras=())
    home.clock.began = datetime(2027, 1, 18, hour).timestamp()
    async with home.running():
        await home.call("remind", text=BINS, time="8:00")
        (promise,) = await home.store.query(reminders.owed)
        assert f"{datetime.fromtimestamp(promise.wish.due):%d %H:%M}" == meant


async def test_with_no_camera_and_no_chat_model_it_survives_a_restart_and_is_given_once(tmp_path):
    def start():
        return Household(tmp_path / "data", lenses=(), cameras=(), stand_ins={"chat": None}).running()

    async with start() as home:
        await home.commands.remind(BINS, "18:00", "", "")
        await home.pass_time(5)
        assert BINS in repr(home.controller.snapshot.tree) and not home.unasked
    for expected in ([GIVEN], []):
        async with start() as home:
            await home.skip_to(0, 18)
            await home.wait_until(lambda home=home: home.turns or home.clock.wall() % 60 > 5)
            assert home.said_unasked == expected


async def test_an_interrupted_one_is_still_owed_and_a_false_barge_only_pauses_it(home):
    await home.enter(ANN)
    await home.commands.remind(BINS, "", "", "")
    await home.wait_until(lambda: home.seconds_played > 0.6)
    await home.talk("Not now")
    assert (home.unasked[0].outcome, home.unasked[0].reply) == ("interrupted", "A reminder:")
    assert "A reminder:— [interrupted]" in home.chat.prompt
    await home.idle(25, 1)
    await home.wait_until(lambda: home.sounding)
    home.chat.script = {"Mm-hm": SILENT}
    await home.talk("Mm-hm")
    await home.pass_time(300, 30)
    assert home.said_unasked == [GIVEN]
    stored = await home.stored()
    assert (stored[-1].source, stored[-1].heard, stored[-1].reply) == ("unasked", "", GIVEN)


async def test_one_that_cannot_be_voiced_is_still_owed_and_forgetting_its_delivery_does_not_revive_it(home):
    await home.enter(ANN)
    home.tts.error = Fault("Broken", "mend it")
    await home.commands.remind(BINS, "", "", "")
    await home.pass_time(20)
    assert (home.turns, len(home.tts.requests)) == ([], 1)
    home.tts.error, since = None, home.clock.wall()
    await home.pass_time(20)
    await home.store.forget(Span(since))
    await home.pass_time(100, 10)
    assert home.said_unasked == [GIVEN]


async def test_next_time_at_the_desk_waits_for_that_person_to_come_back_there(home):
    await home.commands.draw_zone(Zone(camera="door", name="Desk", box=(0, 0, 0.5, 1)))
    await home.meet(ANN, "Annika")
    await home.tell("Next time you see me at the desk", "remind", text=BINS, place="desk")
    await home.pass_time(40, 2)
    await home.leave()
    await home.pass_time(40, 5)
    await home.enter(SAM, ANN)  # he is at the desk, and she is not
    await home.leave()
    assert home.said_unasked == []
    await home.enter(ANN)
    assert home.said_unasked == [GIVEN]


async def test_they_are_listed_and_cancelled_by_voice(home):
    await home.visit(person())
    for text in (BINS, "Ring the dentist"):
        assert "6:00 PM" in await home.call("remind", text=text, time="18:00")
    assert "dentist" in await home.call("list_reminders")
    assert "Nothing was cancelled" in await home.call("cancel_reminder", about="the one at 6:00")
    assert "Cancelled" in await home.call("cancel_reminder", about="the dentist")
    await home.skip_to(0, 18)
    await home.pass_time(10)
    assert home.said_unasked == [GIVEN]


@pytest.mark.parametrize(
    "wish",
    [("", "18:00", "", ""), ("x" * 301, "18:00", "", ""), (BINS, "", "", "attic"), (BINS, "", "Sam", "")],
)
async def test_a_bad_wish_is_refused(home, wish):
    await home.store.import_lines([ImportRecord(1, name, "Hello") for name in ("Sam Lee", "Sam Roy")])
    with pytest.raises(UsageFault):
        await home.commands.remind(*wish)
    assert await home.store.query(reminders.owed) == []


async def test_replay_marks_it_as_proactive(tmp_path):
    home, events = Household(tmp_path / "data", lenses=(), cameras=()), []
    home.asr.words = "Remind me"
    home.chat.script = {"Remind me": ToolCall("remind", {"text": BINS, "in_minutes": 0.01})}
    models = {name: partial(contextlib.nullcontext, getattr(home, name)) for name in ("asr", "chat", "tts")}
    audio = np.concatenate([silence(8000), voice(), silence(8 * 16_000)])
    stand_ins = dict.fromkeys(ABSENT) | models
    replay = Replay(
        home.controller.parts.settings, audio, {}, lambda **event: events.append(event), stand_ins
    )
    await replay.run(None)
    spoke = [(event["text"], event["proactive"]) for event in events if event["type"] == "spoke"]
    assert spoke == [("Noted, thank you.", False), (GIVEN, True)]
