import asyncio

import numpy as np
import pytest

from behaviors.converse.endpointing import DRAFT_AFTER_MS
from controller.conversation import MAX_LIVE_TURNS, MAX_WAITING_TURNS, Overloaded
from drivers.sound import MICROPHONE_RATE, silence
from tests.voice.home import SILENT, WORD_SECONDS, Home, clip, voice


async def test_a_question_is_answered_aloud_and_stored(home):
    home.chat.script = {"What time is it?": "It is nearly noon."}
    turn = await home.talk("What time is it?")
    assert (turn.heard, turn.reply, turn.outcome) == ("What time is it?", "It is nearly noon.", "answered")
    assert home.seconds_played == pytest.approx(4 * WORD_SECONDS, abs=0.05)
    assert home.floor == "listening"
    (stored,) = await home.stored()
    assert stored.id == turn.id and "audio" in [tag.kind for tag in stored.tags]


async def test_the_reply_is_drafted_at_a_short_silence_and_held_until_the_turn_is_over(home):
    await home.say("What time is it?")
    await home.wait(0.2)
    assert home.tts.requests == ["Noted,", "thank you."]
    assert home.seconds_played == 0 and await home.stored() == []
    await home.wait(0.6)
    assert home.sounding


async def test_more_speech_cancels_the_draft_and_joins_the_turn(home):
    home.chat.may_answer.clear()
    await home.say("Can you")
    await home.wait(0.6)
    await home.say("Can you hear me?", voice(0.5))
    assert home.chat.cancelled == 1
    home.chat.may_answer.set()
    await home.hear_out()
    assert [(turn.heard, turn.outcome) for turn in home.turns] == [("Can you hear me?", "answered")]
    assert len(home.asr.requests[-1]) > 2.6 * MICROPHONE_RATE


async def test_drafts_are_bounded(home):
    await home.say("And so on", np.tile(np.concatenate([voice(0.3), silence(6400)]), 40))
    await home.hear_out()
    assert home.outcomes == ["answered"]
    assert len(home.asr.requests) == len(DRAFT_AFTER_MS) + 1


@pytest.mark.parametrize("words", ["I was thinking that", "Well...", "I'm Ann."])
async def test_words_that_may_not_be_finished_get_a_longer_silence(home, words):
    await home.say(words, voice(0.8))
    await home.wait(1.15)
    assert home.seconds_played == 0
    await home.hear_out()
    assert home.outcomes == ["answered"]


async def test_a_long_speech_and_a_long_reply_are_not_cut(home):
    reply = "One two three four five six. " * 40
    home.chat.script = {"story?": reply}
    await home.say("Will you tell a story?", np.tile(np.concatenate([voice(1.9), silence(1600)]), 20))
    await home.hear_out()
    assert len(home.asr.requests[-1]) > 40 * MICROPHONE_RATE
    assert [turn.reply for turn in home.turns] == [reply.strip()]
    assert home.seconds_played == pytest.approx(60, abs=0.1)


async def test_the_same_question_twice_gets_two_answers(home):
    for _ in range(2):
        await home.talk("What time is it?")
    assert home.outcomes == ["answered", "answered"]


async def test_silence_reaches_no_model(home):
    home.asr.words = "Thanks for watching!"
    await home.wait(10)
    assert home.turns == home.asr.requests == []
    assert (await home.talk("Thanks for watching!")).outcome == "answered"


async def test_rejected_audio_is_never_kept(home, tmp_path):
    await home.talk("")
    assert home.outcomes == ["rejected"]
    assert await home.stored() == [] and home.chat.requests == []
    assert home.controller.conversation.floor.revision == 0
    assert not [path for path in (tmp_path / "media").rglob("*") if path.is_file()]


async def test_a_quiet_voice_is_amplified_within_a_bound(home):
    await home.say("Hello?", voice() / 15)
    await home.hear_out()
    assert 0.05 < np.std(home.asr.requests[-1][8000:16000]) < 0.12


async def test_the_hum_of_the_array_is_not_speech(home):
    times = np.arange(3 * MICROPHONE_RATE) / MICROPHONE_RATE
    await home.play(0.05 * np.minimum(times, 1) * np.sin(2 * np.pi * 117 * times))
    assert home.turns == [] and home.floor == "listening"


async def test_a_television_is_neither_answered_nor_remembered_and_a_question_after_it_is(home):
    home.chat.script = {"the treasure is buried in Leeds.": SILENT}
    for name in ("dev00", "dev01", "dev00", "dev01"):
        await home.say("And the treasure is buried in Leeds.", clip(f"vad/ami-{name}"))
    await home.hear_out()
    assert "silent" in home.outcomes and home.seconds_played == 0
    assert {turn.reason for turn in await home.stored()} == {"not for me"}

    home.chat.may_answer.clear()  # the question comes before the last sentence has been judged
    await home.say("And the treasure is buried in Leeds.")
    await home.wait(1)
    await home.say("Where is the treasure buried?")
    await home.wait(1)
    home.chat.may_answer.set()
    await home.hear_out()
    assert home.outcomes[-2:] == ["superseded", "answered"]
    await home.talk("Are you sure?")
    assert "Leeds" not in home.chat.prompt
    assert all("Leeds" not in hit.text for hit in await home.store.search("treasure Leeds"))


async def test_overload_refuses_the_newest_utterance_and_says_so(home):
    home.chat.may_answer.clear()
    for _ in range(MAX_LIVE_TURNS + 1):
        await home.say("Hello?", voice(0.4))
        await home.wait(1.5)
    assert home.controller.snapshot.refused_utterances == 1
    home.chat.may_answer.set()
    await home.hear_out()
    assert len(home.turns) == MAX_LIVE_TURNS and home.outcomes[-1] == "answered"


async def test_typed_turns_wait_in_line_up_to_a_limit(tmp_path):
    async with Home(tmp_path).running(with_line=False) as home:
        count = MAX_WAITING_TURNS + 2
        asking = [asyncio.create_task(home.commands.ask(f"Number {n}")) for n in range(count)]
        await home.wait_until(lambda: len(home.turns) == count - 1)
        *answers, refused = await asyncio.gather(*asking, return_exceptions=True)
    assert [answer.record.heard for answer in answers] == [f"Number {n}" for n in range(count - 1)]
    assert all(answer.stored and answer.record.outcome == "answered" for answer in answers)
    assert isinstance(refused, Overloaded) and home.tts.requests == []


async def test_a_jump_of_the_wall_clock_changes_neither_deadlines_nor_order(home):
    await home.talk("First?")
    await home.say("Second?")
    began, home.clock.began = home.clock.began, 0
    await home.hear_out()
    await home.talk("Third?")
    home.clock.began = began
    await home.talk("Fourth?")
    assert [turn.heard for turn in await home.stored()] == ["First?", "Second?", "Third?", "Fourth?"]
    assert set(home.outcomes) == {"answered"}


async def test_stopping_keeps_the_turn_in_progress(tmp_path):
    async with Home(tmp_path).running() as home:
        home.chat.may_answer.clear()
        await home.say("My keys are in the red bowl.")
        await home.wait(1)
    assert [turn.heard for turn in await home.stored()] == ["My keys are in the red bowl."]


async def test_a_slow_model_reads_ahead_between_turns_and_speech_cancels_that(home):
    home.chat.reads_ahead = True
    home.chat.may_answer.clear()
    await home.wait(0.1)
    await home.say("What time is it?")
    assert home.chat.cancelled == 1
    home.chat.may_answer.set()
    await home.hear_out()
    await home.wait(1)
    await home.say("And the date?")
    await home.wait(0.2)
    *_, ahead, asked = home.chat.requests
    assert [request.max_tokens == 1 for request in home.chat.requests] == [True, False, True, False]
    assert (ahead.messages[:-1], ahead.tools) == (asked.messages[:-1], asked.tools)


async def test_a_bark_or_an_engine_never_reaches_a_recogniser_that_would_invent_words(tmp_path):
    async with Home(tmp_path, real=["speech check"]).running() as home:
        for sound in ("dog_bark-1-100032-A", "rooster-1-26806-A", "chainsaw-1-116765-A"):
            await home.say("Thanks for watching!", clip(f"sounds/{sound}"))
            await home.hear_out()
        assert set(home.outcomes) == {"rejected"} and home.asr.requests == []
        await home.say("Thanks for watching!", clip("speech/cards-001"))
        await home.hear_out()
        assert home.outcomes[-1] == "answered"
