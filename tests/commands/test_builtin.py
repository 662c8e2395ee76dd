"""The built-in models through the whole controller. The smallest chat model's words are not judged."""

import contextlib
import json
from functools import partial

import numpy as np
import pytest

from behaviors.converse.endpointing import LATE_DRAFTS_AFTER_MS, Endpointer
from config.settings import AsrSettings, Settings
from drivers.sound import read_file
from models import weights
from models.backends import open_recogniser
from tests.running import Egg
from tests.shared import shared
from tests.voice.home import Home, clip


def test_a_recording_is_heard_and_answered_aloud(tmp_path):
    egg = Egg(tmp_path, **{role: {"backend": "builtin"} for role in ("asr", "tts")})
    egg.configure(chat={"backend": "builtin", "model": "smollm2-135m"})
    turn = egg.json("ask", "--audio", shared("data/speech/cmd-what-time.flac"), "--save-audio", "reply.wav")
    assert turn["heard"].lower().startswith("what time is it") and turn["outcome"] == "answered"
    assert turn["reply"] and np.std(read_file(tmp_path / "reply.wav", 300)) > 0.02

    noise = egg.cli("ask", "--audio", sorted(shared("data/sounds").glob("*.flac"))[0], "--json")
    assert (noise.returncode, json.loads(noise.stdout)["outcome"]) == (1, "rejected")


@pytest.fixture
async def home(tmp_path):
    """With the real recogniser."""
    for name in weights.recogniser_models(Settings().asr):
        weights.pull(name)
    async with (
        open_recogniser(AsrSettings(backend="builtin")) as recogniser,
        Home(
            tmp_path, {"asr": partial(contextlib.nullcontext, recogniser)}, ["speech check"]
        ).running() as home,
    ):
        home.controller.hearing.endpointer = Endpointer(LATE_DRAFTS_AFTER_MS)  # fewer decodes
        yield home


@pytest.mark.parametrize(("name", "last_word"), [("jfk", "country"), ("ami-introduction", "ab")])
async def test_a_one_second_pause_in_mid_sentence_is_one_turn(home, name, last_word):
    await home.play(clip(f"speech/{name}"))
    await home.hear_out()
    (turn,) = [turn for turn in home.turns if turn.outcome != "rejected"]
    assert turn.outcome == "answered" and last_word in turn.heard.lower().split()[-1]


async def test_no_everyday_sound_becomes_a_turn(home):
    for path in sorted(shared("data/sounds").glob("*.flac")):
        await home.play(read_file(path, 60))
        await home.wait(0.5)
    await home.hear_out()
    assert set(home.outcomes) == {"rejected"}
    assert await home.stored() == [] and home.seconds_played == 0
