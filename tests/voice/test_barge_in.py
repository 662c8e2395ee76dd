import asyncio

import numpy as np
import pytest

from config.faults import Fault
from drivers.sound import MICROPHONE_RATE, SPEAKER_RATE, resample
from tests.voice.home import SILENT, WORD_SECONDS, clip, voice

FIRST = "Once there was a fox."
REPLY = f"{FIRST} It lived under an old oak by the river, and it had seven cubs to feed."
SECONDS = len(REPLY.split()) * WORD_SECONDS


async def reply_for(home, seconds):
    home.chat.script["story?"] = REPLY
    await home.say("Will you tell a story?")
    await home.wait_until(lambda: home.seconds_played >= seconds)


async def test_onset_pauses_the_loudspeaker_before_any_model_is_asked(home):
    await reply_for(home, 1)
    requests = len(home.asr.requests)
    await home.play(voice(0.08))
    assert not home.sounding and home.floor == "barge_pending"
    assert len(home.asr.requests) == requests


@pytest.mark.parametrize(("seconds", "played"), [(0.05, ""), (5 * WORD_SECONDS, FIRST)])
async def test_history_holds_just_the_words_that_were_played(home, seconds, played):
    await reply_for(home, seconds)
    asked = len(home.chat.requests)
    await home.talk("Wait, what is the time?")
    assert [(turn.reply, turn.outcome) for turn in await home.stored()] == [
        (played, "interrupted"),
        ("Noted, thank you.", "answered"),
    ]
    assert len(home.chat.requests) == asked + 1  # the reply request was also the judge

    await home.talk("Go on.")
    assert "oak" not in home.chat.prompt
    assert not played or f"{played}— [interrupted]" in home.chat.prompt


@pytest.mark.parametrize("words", ["", "Mm-hm."])
async def test_a_sneeze_or_a_backchannel_while_it_thinks_and_while_it_speaks_loses_nothing(home, words):
    home.chat.script = {"story?": REPLY, "Mm-hm.": SILENT}
    home.chat.may_answer.clear()
    await home.say("Will you tell a story?")
    await home.wait(1)
    assert home.floor == "processing"
    await home.say(words, voice(0.4))
    home.chat.may_answer.set()
    await home.wait_until(lambda: home.seconds_played >= 2)
    await home.say(words, voice(0.4))
    assert not home.sounding
    await home.hear_out()
    assert home.outcomes == [*["silent" if words else "rejected"] * 2, "answered"]
    assert home.turns[-1].reply == REPLY
    assert home.seconds_played == pytest.approx(SECONDS + 0.08, abs=0.025)


async def test_a_newer_question_supersedes_one_not_yet_answered_and_the_model_sees_both(home):
    home.chat.script = {"story?": REPLY}
    home.chat.may_answer.clear()
    await home.say("Will you tell a story?")
    await home.wait(1)
    await home.say("No, what is the time?")
    home.chat.may_answer.set()
    await home.hear_out()
    assert [(turn.reply, turn.outcome) for turn in home.turns] == [
        ("", "superseded"),
        ("Noted, thank you.", "answered"),
    ]
    assert home.seconds_played == pytest.approx(3 * WORD_SECONDS, abs=0.05)
    assert "Will you tell a story?" in home.chat.prompt


async def test_a_second_onset_joins_the_same_barge(home):
    await reply_for(home, 1)
    home.chat.script |= {"Mm-hm.": SILENT}
    home.chat.may_answer.clear()
    await home.say("Mm-hm.", voice(0.4))
    await home.wait(1.5)
    await home.say("", voice(0.4))
    await home.wait(1)
    assert home.seconds_played < 1.1
    home.chat.may_answer.set()
    await home.hear_out()
    assert home.outcomes == ["rejected", "silent", "answered"]


async def test_a_reply_still_being_written_gives_up_the_model_and_is_continued_if_it_resumes(home):
    home.chat.script = {"story?": [f"{FIRST} It", asyncio.Event()], "Mm-hm.": SILENT, "Go on.": "It was red."}
    await home.say("Will you tell a story?")
    await home.wait_until(lambda: home.sounding)
    writing = home.controller.conversation.turns[0].draft.tasks["Reply"]
    await home.say("Mm-hm.", voice(0.4))
    await home.wait(0.2)
    assert writing.cancelled()
    await home.hear_out()
    assert [(turn.reply, turn.outcome) for turn in home.turns] == [
        ("", "silent"),
        (f"{FIRST} It was red.", "answered"),
    ]
    assert FIRST in home.chat.prompt


async def test_when_the_judge_fails_the_person_wins(home):
    await reply_for(home, 1)
    home.chat.error = Fault("The chat server answered 500", "see its log")
    await home.talk("Stop that now, please.")
    assert home.outcomes == ["interrupted", "failed"]


async def test_when_recognition_fails_the_reply_resumes(home):
    await reply_for(home, 1)
    home.asr.error = Fault("The recogniser answered 500", "see its log")
    await home.talk("Stop.")
    assert home.outcomes == ["failed", "answered"]


async def test_a_typed_turn_interrupts_too(home):
    await reply_for(home, 1)
    await home.type("Stop")
    assert home.outcomes == ["interrupted", "answered"]


@pytest.fixture
def echoing(home):
    home.echo_gain = 0.5
    speech = clip("speech/libri-3331-159605-0005")
    home.tts.sound = resample(speech * np.float32(0.07 / speech.std()), MICROPHONE_RATE, SPEAKER_RATE)
    return home


async def test_its_own_echo_starts_no_turn(echoing):
    for _ in range(2):
        await reply_for(echoing, 0)
        await echoing.hear_out()
        await echoing.wait(1)
    assert echoing.outcomes == ["answered", "answered"]
    assert echoing.seconds_played == pytest.approx(2 * SECONDS, abs=0.05)


async def test_another_voice_interrupts_through_the_echo(echoing):
    await reply_for(echoing, 1.5)
    speech = clip("speech/cards-005")
    await echoing.say("Wait, what is the time?", speech * np.float32(0.07 / speech.std()))
    await echoing.hear_out()
    assert echoing.outcomes == ["interrupted", "answered"]


async def test_a_short_remark_on_a_reply_is_answered_without_the_longer_silence(home):
    home.chat.script = {"Tell me a story.": "One two three four five six. " * 6}
    await home.say("Tell me a story.")
    await home.wait(2)
    await home.say("No, tomorrow.", voice(0.8))
    await home.wait(0.8)
    assert home.outcomes == ["interrupted"] and home.sounding
