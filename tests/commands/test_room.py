"""Through real ALSA devices."""

import pytest

from tests.running import eventually
from tests.shared import shared

LONG = "I think so, but let me tell you the whole story. " + "It goes on and on. " * 12


@pytest.fixture
def egg(stopped_egg, room):
    stopped_egg.env = room.env
    stopped_egg.configure(audio={})
    yield stopped_egg
    stopped_egg.stop()


def test_a_person_is_heard_and_answered_and_can_interrupt(egg, room, rig):
    question = rig.Utterance.read(shared("data/speech/cmd-lamp-please.flac"), "").samples
    egg.start()
    egg.models.transcript = "Would you please turn on the lamp?"
    egg.models.replies = [LONG] * 20  # discarded drafts take some
    _, end = room.say(question)
    assert eventually(lambda: room.speaker_spans(0))[0][0] > end

    room.wait(1)
    egg.models.replies = []
    start, end = room.say(question)
    eventually(lambda: len(egg.turns()) == 2)
    assert [turn["outcome"] for turn in egg.turns()] == ["answered", "interrupted"]
    assert LONG.startswith(egg.turns()[1]["reply"]) and 3 < len(egg.turns()[1]["reply"].split()) < 40
    paused, answer = room.speaker_spans(start)[0], room.speaker_spans(start)[-1]
    assert paused[1] < end < answer[0]
