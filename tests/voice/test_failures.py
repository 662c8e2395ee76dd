import asyncio
import contextlib
import sqlite3
from functools import partial

import pytest

from config.faults import Fault
from drivers.sound import SPEAKER_RATE, chime
from models.roles import SoundLabel
from store.database import FILE_NAME
from tests.voice.home import Home, Scripted, voice

BROKEN = Fault("The server answered 500", "see its log")


@pytest.mark.parametrize("role", ["asr", "chat", "tts"])
@pytest.mark.parametrize("error", [BROKEN, KeyError("what was said")])
async def test_a_failed_model_gives_a_notice_and_a_fault_and_the_next_turn_is_not_held_up(home, role, error):
    getattr(home, role).error = error
    turn = await home.talk("What time is it?")
    assert (turn.outcome, turn.reply) == ("failed", "")
    assert home.seconds_played >= len(chime()) / SPEAKER_RATE
    assert home.component(role).fault == turn.reason and "what was said" not in turn.reason
    assert not turn.reason.startswith(("The asr", "The tts"))

    getattr(home, role).error = None
    assert (await home.talk("What time is it?")).outcome == "answered"
    assert home.component(role).state == "healthy" and home.component(role).fault is None


async def test_a_defect_in_another_branch_does_not_end_the_conversation(home, monkeypatch, leaf_defects):
    monkeypatch.setattr("behaviors.tidy.Due.why_not", lambda _: {}["what was said"])
    assert (await home.talk("What time is it?")).outcome == "answered"
    said = leaf_defects.pop().getMessage()
    assert "Due? failed with KeyError" in said and "what was said" not in said


async def test_half_a_stream_is_a_failed_turn_that_is_left_out_of_the_next_prompt(home):
    home.chat.script = {"time is it?": ["It is just about noon, and", BROKEN]}
    assert (await home.talk("What time is it?")).outcome == "failed"
    await home.talk("Pardon?")
    assert "noon" not in home.chat.prompt


async def test_it_does_not_apologise_for_every_sentence_of_a_television(home):
    home.asr.error = BROKEN
    await home.talk("Blah.")
    played = home.seconds_played
    await home.talk("Blah.")
    assert home.outcomes == ["failed", "failed"] and home.seconds_played == played > 0


async def test_a_turn_that_hangs_ends_at_its_deadline(home):
    home.chat.may_answer.clear()
    await home.say("What time is it?")
    await home.wait(1)
    home.clock.seconds += 300
    await home.hear_out()
    assert home.outcomes == ["failed"] and home.chat.cancelled == 1 and home.floor == "listening"


async def test_a_hung_recognition_does_not_hold_up_the_next_question(home):
    home.asr.may_answer.clear()
    await home.say("What time is it?")
    await home.wait(6)
    hung, home.asr.may_answer = home.asr.may_answer, asyncio.Event()
    home.asr.may_answer.set()
    await home.talk("Can you hear me?")
    assert home.outcomes == ["failed", "answered"] and not hung.is_set()
    assert home.clock.seconds < 15


async def test_a_typed_turn_is_answered_in_text_when_the_voice_is_down(home):
    home.tts.error = BROKEN
    record = (await home.type("Hello")).record
    assert (record.outcome, record.reply) == ("answered", "Noted, thank you.")


@pytest.mark.parametrize(
    ("pieces", "spoken"),
    [
        (["<thi", "nk>hm, secret</think>**Sure** 😊"], "Sure"),
        (["Take these:\n- milk\n", "- eggs"], "Take these: milk eggs"),
        (['{"reply": ', '"secret"}'], ""),
        (["<think>secret, and on and on"], ""),
    ],
)
async def test_only_plain_words_are_spoken_and_stored(home, pieces, spoken):
    home.chat.script = {"Well?": pieces}
    await home.talk("Well?")
    (turn,) = await home.stored()
    assert (turn.reply, turn.outcome) == (spoken, "answered" if spoken else "failed")
    assert "secret" not in repr(turn) + repr(home.tts.requests)


async def test_a_lost_loudspeaker_fails_the_reply_and_frees_the_floor(home):
    await home.say("What time is it?")
    await home.wait_until(lambda: home.sounding)
    home.line = await home.commands.disconnect_line()
    await home.hear_out()
    assert home.outcomes == ["failed"] and home.floor == "listening"


async def test_a_microphone_lost_in_mid_sentence_ends_the_utterance(home):
    await home.say("What time is it?")
    home.line = None
    await home.wait_until(lambda: home.tts.requests, seconds=2)


async def test_a_locked_store_silences_nothing_and_loses_nothing(home, tmp_path):
    database = tmp_path / FILE_NAME
    with contextlib.closing(sqlite3.connect(database, timeout=30, isolation_level=None)) as other:
        other.execute("BEGIN IMMEDIATE")
        answer = await home.type("My keys are in the red bowl.")
        assert answer.record.outcome == "answered" and not answer.stored
        await home.becomes("store", "backoff")
        assert home.component("store").fault
        assert (await home.talk("Are you there?")).outcome == "answered"
    await home.becomes("store", "healthy")
    assert [turn.heard for turn in await home.stored()] == ["My keys are in the red bowl.", "Are you there?"]


async def test_mute_drops_the_open_utterance_and_typing_still_works(home):
    await home.say("Something private")
    await home.commands.set_muted(True)
    await home.play(voice())
    await home.hear_out()
    assert home.outcomes == ["rejected"] and home.floor == "muted"
    assert (await home.type("Hello")).record.outcome == "answered"
    assert home.floor == "muted"
    await home.commands.set_muted(False)
    assert (await home.talk("Hello?")).outcome == "answered"


class Classifier(Scripted):
    async def classify(self, samples):
        await self._take(samples)
        return [SoundLabel("Dog", 0.7), SoundLabel("Harp", 0.01)]


async def test_sounds_join_their_turn_late_and_then_the_prompt(tmp_path):
    classifier = Classifier(None)
    classifier.home = home = Home(tmp_path, {"sounds": partial(contextlib.nullcontext, classifier)})
    async with home.running():
        classifier.may_answer.clear()
        await home.talk("")
        for words in ("One?", "Two?", "Three?"):
            await home.talk(words)
        assert len(classifier.requests) == 1
        classifier.may_answer.set()
        await home.wait(0.1)
        await home.talk("What was that?")
        assert "[You just heard: Dog]" in home.chat.prompt
    async with Home(tmp_path).running() as restarted:
        sounds = [[tag.text for tag in turn.tags if tag.kind == "sound"] for turn in await restarted.stored()]
    assert sounds[:3] == [["Dog"], [], ["Dog"]]  # the second was displaced from the queue of one
