"""Words from the broker, through the real tree and the gate."""

import json

from config.faults import Fault
from tests.eyes.room import Room, person
from tests.home.test_mqtt import discovered, kitchen


def refusals(client):
    return [json.loads(payload)["reason"] for topic, payload in client.all if topic.endswith("/refused")]


async def send(home, client, *texts):
    """Returns once the controller has taken them, which it does in order."""
    before = len(refusals(client))
    for text in texts:
        await client.publish("egg/kitchen/say", text, qos=1)
    await client.publish("egg/kitchen/mute/set", "sync", qos=1)
    await home.comes(lambda: any("ON or OFF" in reason for reason in refusals(client)[before:]))


def was_refused(client, words):
    return lambda: any(words in reason for reason in refusals(client))


async def test_it_waits_for_a_person_to_finish_and_is_said_without_the_model(tmp_path, broker, linked):
    async with linked(kitchen(tmp_path, broker.start())) as home, broker.watched() as client:
        await home.comes(lambda: "Say" in discovered(client))
        assert discovered(client)["Say"]["command_topic"] == "egg/kitchen/say"
        await home.say("Hello")
        await send(home, client, "The **washing** is done 😊", "Two.", "Three.", "Four.", "x" * 501, "**")
        await home.wait_until(lambda: len(home.turns) == 4)
        replies = [turn.reply.strip() for turn in home.turns]
        assert replies == ["Noted, thank you.", "The washing is done", "Two.", "Three."]
        assert set(home.outcomes) == {"answered"} and len(home.chat.requests) == 1
        for reason in ("waiting already", "over 500 characters", "nothing to say"):
            assert was_refused(client, reason)()

        home.tts.error = Fault("The voice broke", "mend it")
        await send(home, client, "Five.")
        await home.wait(4)
        await home.comes(was_refused(client, "The voice broke"))
        assert len(home.turns) == 4


async def test_the_gate_refuses_an_empty_room_and_old_words_are_dropped(tmp_path, broker, linked):
    async with linked(kitchen(tmp_path, broker.start(), Room)) as room, broker.watched() as client:
        await room.visit()
        await send(room, client, "Dinner is ready.")
        await room.comes(was_refused(client, "nobody is here"))
        assert not room.tts.requests

        await room.visit(person())
        room.tts.may_answer.clear()
        await send(room, client, "Somebody is at the door.")
        room.clock.seconds += 61
        await room.comes(was_refused(client, "not free within 60 s"))
        room.tts.may_answer.set()
        await room.visit(person())
        assert not room.turns
