import asyncio
import base64
import json

import cv2
import httpx
import numpy as np
import pytest

from config.settings import MemorySettings, VlmSettings
from models.remote.vision import OpenAiVisionModel
from models.roles import ToolCall
from store.forgetting import Matching, Person
from tests.eyes.room import Room, cup, person

LOOK = ToolCall("look", {"question": "What is on the table?"})
SEEN = {"answer": "A teapot", "picture_1": "A table", "picture_2": "A hall", "shown": True}
SEEN |= {"confidence": 0.8, "doubts": ["it is dark"]}


def a_room(folder, **settings):
    room = Room(folder, ["vlm"], object_learning={"enabled": False}, **settings)
    room.vlm.answers["Sighting"] = SEEN
    room.chat.script = {"on the table?": LOOK, '".': "A teapot, I think."}
    return room


@pytest.fixture
async def room(tmp_path):
    async with a_room(tmp_path, cameras=[{"id": "door"}, {"id": "hall"}]).running() as room:
        await room.visit(cup(), seconds=1)
        yield room


async def kept_pictures(room):
    turn = (await room.stored())[-1]
    return [(await room.store.media(tag.evidence_id))[0] for tag in turn.tags if tag.kind == "picture"]


async def test_the_frames_of_the_end_of_speech_are_shown_together_and_kept_with_the_answer(room):
    then = room.door.image
    room.chat.may_answer.clear()
    await room.say("What is on the table?")
    await room.wait(0.3)
    room.door.show(person())
    await room.wait(1)
    room.chat.may_answer.set()
    await room.hear_out()

    [[door, hall]] = room.vlm.shown
    assert door is then and hall is room.cameras["hall"].image
    told = room.chat.requests[-1].messages[-1].content
    assert all(
        part in told for part in ("A teapot", "80%", "it is dark", 'door: "A table"', 'hall: "A hall"')
    )
    [turn] = await room.stored()
    assert turn.reply == "Let me look. A teapot, I think."
    tags = [(tag.kind, tag.text) for tag in turn.tags]
    assert {("picture", "door (1 cup)"), ("picture", "hall (nothing detected)"), ("tool", "look: done")} < {
        *tags
    }
    assert await room.rows("SELECT label, turn FROM evidence WHERE kind = 'look'") == [("scripted", turn.id)]
    [(captured,)] = await room.rows("SELECT DISTINCT time FROM evidence WHERE kind = 'frame'")
    assert 1.4 < captured - turn.time < 1.8
    assert await room.store.verify() == []


async def test_the_kept_jpegs_are_the_bytes_that_a_server_gets(room):
    sent = []

    def answer(request):
        parts = json.loads(request.content)["messages"][0]["content"]
        sent.extend(base64.b64decode(part["image_url"]["url"].partition(",")[2]) for part in parts[:-1])
        return httpx.Response(200, json={"choices": [{"message": {"content": json.dumps(SEEN)}}]})

    server = OpenAiVisionModel(VlmSettings(backend="openai", url="http://127.0.0.1:1/v1", model="m"))
    server.service, server._owners = server.connect(), {}
    server.service._client = httpx.AsyncClient(base_url=server.url, transport=httpx.MockTransport(answer))
    room.vlm.ask = server.ask
    room.door.image = np.random.default_rng(0).integers(0, 255, (720, 1280, 3), np.uint8)
    await room.type("What is on the table?")
    assert len(sent) == 2 and await kept_pictures(room) == sent


async def test_a_model_that_takes_one_picture_gets_one_sheet(room):
    room.vlm.compares = False
    await room.type("What is on the table?")
    [[sheet]] = room.vlm.shown
    assert room.chat.prompt.endswith("it is dark. Cameras: door (1 cup), hall (nothing detected).")
    assert (sheet[:, :256] == (40, 140, 220)).all(axis=2).any() and sheet[:, 256:].any()
    assert await kept_pictures(room) == [cv2.imencode(".jpg", sheet)[1].tobytes()]


async def test_nothing_is_shown_or_kept_unless_the_model_looks(room):
    await room.talk("What do you see?")
    assert room.vlm.shown == [] and await kept_pictures(room) == []


async def test_an_old_frame_is_not_called_current(room):
    for camera in room.cameras.values():
        stuck = camera.latest()
        camera.latest = lambda camera=camera, frame=stuck: camera.fresh() or frame
    await room.idle(3)
    assert "No camera had a fresh picture" in await room.call("look", question="What?")
    assert room.vlm.shown == []


async def test_a_slow_look_is_announced_and_a_newer_turn_voids_it(room):
    room.vlm.may_answer.clear()
    await room.say("What is on the table?")
    await room.wait(3)
    assert room.tts.requests == ["Let me look."] and room.seconds_played > 0.5
    await room.talk("Never mind, what time is it?")
    room.vlm.may_answer.set()
    await room.wait(0.5)
    assert room.vlm.cancelled == 1 and room.outcomes == ["interrupted", "answered"]
    assert "teapot" not in repr(room.chat.requests) + repr(await room.stored())


async def test_a_look_is_bounded_in_time_and_number(room):
    room.chat.script = {"Please.": [LOOK, LOOK]}
    room.vlm.may_answer.clear()
    asking = asyncio.create_task(room.commands.ask("Please."))
    await room.wait_until(lambda: room.vlm.shown)
    await room.idle(61, step=1)
    await room.wait_until(asking.done)
    slow, again = (message.content for message in room.chat.requests[-1].messages if message.role == "tool")
    assert "more than 60 s" in slow and "enough for one turn" in again and room.vlm.cancelled == 1


async def test_announcing_a_look_is_no_answer(room):
    room.chat.script['".'] = ""
    assert (await room.talk("What is on the table?")).outcome == "failed"


@pytest.mark.parametrize("by", ["words", "person"])
async def test_forgetting_takes_the_answer_the_pictures_and_the_reply(room, by):
    [ann] = await room.visit(person())
    await room.type("What is on the table?")
    assert len(await kept_pictures(room)) == 2
    await room.store.forget(Matching("dark") if by == "words" else Person(ann.id))
    assert await room.store.turns() == [] and not list((room.data_dir / "media").iterdir())


async def test_the_pictures_expire_and_the_answer_stays(room):
    await room.type("What is on the table?")
    await room.store.tidy(MemorySettings(raw_media_hours=0))
    assert await kept_pictures(room) == []
    assert "look" in [tag.kind for tag in (await room.stored())[0].tags]


async def test_no_picture_of_a_person_is_kept_with_identity_off(tmp_path):
    async with a_room(tmp_path, identity={"enabled": False}).running(with_line=False) as room:
        await room.visit(person())
        assert (await room.type("What is on the table?")).record.reply == "A teapot, I think."
        assert await kept_pictures(room) == []
