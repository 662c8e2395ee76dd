"""A saved minute, through a second controller that has no devices and no models."""

import asyncio
from dataclasses import replace
from datetime import datetime

from behaviors.converse import clauses, endpointing
from behaviors.sense import tracking
from config.faults import Fault
from controller.flight import tape as on_tape
from drivers import vitals
from models.roles import ToolCall
from tests.eyes.room import person
from tests.recorder.flights import entries, of_type, replay, saved_tape
from tests.voice.home import SILENT, voice

STORY = "Once upon a time there was an egg. It sat on a shelf for years. Then it began to talk."


async def test_a_conversation_with_a_barge_in_a_silence_and_a_fault_replays_identically(home):
    home.chat.script = {
        "story?": [STORY[:20], STORY[20:]],
        "Mhm.": SILENT,
        "Stop.": "Very well.",
        "again?": Fault("The chat model fell over", "restart it"),
    }
    await home.say("Will you tell a story?", voice(0.6))
    await home.wait_until(lambda: home.seconds_played > 0.6)
    await home.say("Mhm.", voice(0.3))
    await home.wait_until(lambda: home.seconds_played > 1.7)
    await home.say("Stop.", voice(0.4))
    await home.hear_out()
    await home.say("Can you try again?", voice(0.5))
    await home.hear_out()
    assert home.outcomes == ["silent", "interrupted", "answered", "failed"]

    difference, events = await replay(await saved_tape(home))

    assert difference is None
    assert of_type(events, "heard") == ["Will you tell a story?", "Mhm.", "Stop.", "Can you try again?"]
    assert of_type(events, "spoke") == [turn.reply for turn in home.turns if turn.reply]
    assert of_type(events, "summary", "identical") == [True]


async def test_slow_models_typed_turns_and_mute_keep_their_places(home):
    home.chat.script = {"Hello.": ["Good morning. ", held := asyncio.Event(), "How are you?"]}
    asking = asyncio.create_task(home.commands.ask("Hello."))
    await home.wait(1.5)
    await home.commands.set_muted(True)
    held.set()
    await home.hear_out()
    await asking
    await home.commands.set_muted(False)
    home.asr.words = "Is it late?"
    asking = asyncio.create_task(home.commands.ask_aloud(voice(0.5)))
    await home.wait_until(lambda: len(home.turns) == 2)
    await asking

    difference, events = await replay(await saved_tape(home))

    assert difference is None
    assert of_type(events, "spoke") == ["Good morning. How are you?", "Noted, thank you."]


async def test_a_tool_is_not_run_again_and_a_reminder_is_given_again(home, monkeypatch):
    home.clock.began += 50
    home.chat.script = {
        "disk?": ToolCall("diagnose", {"check": "disk"}),
        "web.": ToolCall("search_web", {"query": "eggs"}),
    }
    await home.type("How is your disk?")
    await home.type("Search the web.")
    await home.commands.remind(
        "Feed the cat.", f"{datetime.fromtimestamp(home.clock.wall() + 10):%H:%M}", "", ""
    )
    await home.wait_until(lambda: len(home.turns) == 3, 20)
    tape, checked = await saved_tape(home), []
    monkeypatch.setattr(vitals, "disk", checked.append)

    difference, events = await replay(tape)

    assert (difference, checked) == (None, [])
    assert of_type(events, "spoke", "proactive") == [False, False, True]
    assert [entry.tool for entry in entries(tape, on_tape.Withheld)] == ["search_web"]


async def test_a_changed_pause_is_the_first_difference(home, monkeypatch):
    await home.talk("Is it late?")
    tape = await saved_tape(home)
    monkeypatch.setattr(endpointing, "FINISHED_CLOSE_MS", 1100)

    difference, events = await replay(tape)

    assert (difference.who, difference.replayed) == ("the floor", "did so 0.50 s later")
    assert "to transcribing" in difference.recorded
    assert of_type(events, "difference", "t") == [round(difference.at - tape.opening.at, 2)]


async def test_changed_words_are_the_first_difference(home, monkeypatch):
    await home.type("Hello.")
    tape, finish = await saved_tape(home), clauses.Clauses.finish
    monkeypatch.setattr(clauses.Clauses, "finish", lambda self: [each.upper() for each in finish(self)])

    difference, _ = await replay(tape)

    assert "thank you." in difference.recorded
    assert "THANK YOU." in difference.replayed


async def test_a_missing_answer_is_a_difference_and_not_a_hang(home):
    await home.type("Hello.")
    tape = await saved_tape(home)
    kept = tuple(entry for entry in tape.entries if getattr(entry, "part", "") != "chat")

    difference, _ = await replay(replace(tape, entries=kept))

    assert difference.replayed == "did nothing more"


async def test_a_doubtful_person_whom_movement_let_in_enters_in_the_replay_too(room):
    await room.visit(seconds=4)
    await room.visit(replace(person(), confidence=0.5), seconds=0.25)

    difference, events = await replay(await saved_tape(room))

    assert difference is None and [event["type"] for event in events].count("person_entered") == 1


async def test_the_minute_may_begin_with_someone_in_view(room, monkeypatch):
    await room.visit(person(), seconds=66)
    await room.visit(seconds=4)
    await room.visit(person(0.5))
    tape = await saved_tape(room)

    difference, events = await replay(tape)

    assert difference is None
    assert 60 <= tape.seconds < 63
    people = [event["type"] for event in events if event["type"].startswith("person")]
    assert people == ["person_left", "person_entered"]
    assert of_type(events, "summary", "detector_passes") == [len(entries(tape, on_tape.Shown))]

    monkeypatch.setattr(tracking, "GONE_AFTER_SECONDS", 3)
    difference, _ = await replay(tape)
    assert (difference.who, difference.recorded) == ("camera door", "saw a person leave")
