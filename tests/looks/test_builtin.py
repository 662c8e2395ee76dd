"""The photo path with the built-in vision model's real weights."""

import shutil

from config.settings import VlmSettings
from models import backends, lenses, weights
from tests.looks.photo_room import PhotoRoom
from tests.shared import shared


async def test_a_real_photo_is_described_once_and_remembered_without_its_pixels(tmp_path):
    photo = shared("data/text/scenetext01.jpg").read_bytes()
    weights.pull(lenses.VLM_MODEL)
    real = {"vlm": lambda: backends.open_vision_model(VlmSettings(backend="builtin", timeout_seconds=120))}
    async with PhotoRoom(tmp_path, stand_ins=real).running(with_line=False) as room:
        turn = (await room.show(photo, text="What does the sign say?")).record
        assert turn.outcome == "answered", turn.reason
        assert "double parking" in room.chat.prompt.lower() and lenses.VLM_MODEL in room.chat.prompt.lower()
        await room.stored()
    shutil.rmtree(tmp_path / "media")
    async with PhotoRoom(tmp_path).running(with_line=False) as room:
        await room.type("What was on the sign in that photo?")
        assert "parking" in room.chat.prompt.lower() and room.vlm.shown == []
