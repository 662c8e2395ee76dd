"""Photos and looks with the built-in vision model's real weights."""

import re
import shutil

import cv2

from config.settings import VlmSettings
from models import backends, lenses, weights
from tests.looks.photo_room import PhotoRoom
from tests.shared import shared

REAL = {"vlm": lambda: backends.open_vision_model(VlmSettings(backend="builtin", timeout_seconds=120))}


async def test_a_real_photo_is_described_once_and_remembered_without_its_pixels(tmp_path):
    photo = shared("data/text/scenetext01.jpg").read_bytes()
    weights.pull(lenses.VLM_MODEL)
    async with PhotoRoom(tmp_path, stand_ins=REAL).running(with_line=False) as room:
        turn = (await room.show(photo, text="What does the sign say?")).record
        assert turn.outcome == "answered", turn.reason
        assert "double parking" in room.chat.prompt.lower() and lenses.VLM_MODEL in room.chat.prompt.lower()
        await room.stored()
    shutil.rmtree(tmp_path / "media")
    async with PhotoRoom(tmp_path).running(with_line=False) as room:
        await room.type("What was on the sign in that photo?")
        assert "parking" in room.chat.prompt.lower() and room.vlm.shown == []


async def test_a_look_reads_a_sign_on_one_of_two_cameras(tmp_path):
    sign = cv2.imread(str(shared("data/text/scenetext01.jpg")))
    weights.pull(lenses.VLM_MODEL)
    cameras = [{"id": "door"}, {"id": "hall"}]
    room = PhotoRoom(tmp_path, stand_ins=REAL, cameras=cameras, noticing={"enabled": False})
    room.door.image = sign
    async with room.running(with_line=False):
        await room.idle(1)
        told = await room.call("look", question="What does the sign say?")
        assert re.match(r'You see: "[^"]*(notice|parking)', told, re.I) and "hall (nothing detected)" in told
        [turn] = await room.stored()
        assert [tag.kind for tag in turn.tags].count("picture") == 1, "one sheet of both frames"
