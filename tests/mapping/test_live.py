"""The Map branch in the real tree, with the real fusion child and store, and a scripted depth model."""

import asyncio
import contextlib
import subprocess
import sys
from functools import partial

import numpy as np
import pytest

from behaviors.mapping.room_map import RoomMap
from behaviors.mapping.second_looks import SAVED_FRAMES, SecondLooks
from config.faults import Fault
from config.settings import MemorySettings
from config.zones import Zone
from store import archive
from store.forgetting import Span
from tests.eyes.room import Room, cup, person
from tests.mapping.scenes import HEIGHT, WIDTH
from tests.store.helpers import sql
from tests.voice.home import Scripted


class DepthModel(Scripted):
    shortage = None
    cancelled = 0

    def __init__(self, home):
        super().__init__(home)
        self.metres = np.full((HEIGHT, WIDTH), 2.02, np.float32)

    def why_not_now(self):
        return self.shortage

    async def estimate(self, image, degrees_across):
        try:
            await self._take(image)
        except asyncio.CancelledError:
            self.cancelled += 1
            raise
        return self.metres


class MappedRoom(Room):
    def __init__(self, data_dir, **settings):
        self.depth = DepthModel(self)
        stand_ins = {"map": partial(contextlib.nullcontext, self.depth)}
        super().__init__(data_dir, stand_ins=stand_ins, map={"enabled": True}, **settings)

    async def map(self):
        content = await self.store.room_map.content()
        return content and RoomMap.from_bytes(content)

    @property
    def reasons(self):
        [branch] = [node for node in self.controller.tree.iterate() if node.name == "Map"]
        return " ".join(node.feedback_message for node in branch.iterate())


async def test_cameras_are_mapped_on_their_sides_and_the_prompt_hears_of_it(tmp_path):
    room = MappedRoom(tmp_path, cameras=[{"id": "video1"}, {"id": "video0"}], activity={"enabled": False})
    room.cameras["video0"].image[:], room.cameras["video1"].image[:] = (0, 0, 200), (200, 0, 0)
    async with room.running(with_line=False):
        await room.idle(2)
        mapped = await room.map()
        red, blue = (mapped.points[mapped.colours[:, channel] == 200] for channel in (0, 2))
        assert red[:, 0].mean() > 0.8 and blue[:, 0].mean() < -0.8  # video0 is on the right
        assert all(any(image is c.image for image in room.depth.requests) for c in room.cameras.values())
        await room.type("Hello.")
        assert "Nearest things: 2.0 m ahead" in room.chat.prompt

        room.depth.may_answer.clear()
        await room.idle(170, step=1)
        assert len(room.depth.requests) == 2
        await room.idle(15, step=1)
        room.depth.may_answer.set()
        await room.idle(60, step=1)
        assert len(room.depth.requests) == 3  # the other waits for its share of the interval
        assert len(list((tmp_path / "media").iterdir())) == 1 and not await room.store.verify()


async def test_it_survives_a_restart_and_a_backup_and_starts_afresh_at_another_resolution(tmp_path):
    async with MappedRoom(tmp_path / "old").running(with_line=False) as room:
        await room.idle(1)
        once = (await room.map()).odds.max()
    archive.backup(tmp_path / "old", tmp_path / "backup.zip")
    archive.restore(tmp_path / "new", tmp_path / "backup.zip")

    async with MappedRoom(tmp_path / "new").running(with_line=False) as room:
        await room.idle(1)
        assert (await room.map()).odds.max() == 2 * once
        await room.commands.choose("map", "resolution", "fine")
        await room.idle(1)
        mapped = await room.map()
        assert (mapped.voxel_metres, mapped.odds.max()) == (0.05, once)

        forgets, content = await room.store.room_map.forgets(), await room.store.room_map.content()
        await room.store.forget(Span(room.clock.wall() - 60, room.clock.wall() - 30))
        assert not await room.store.room_map.replace(forgets, 0, "", content)  # as a job in hand would
        assert not await room.map() and not list((tmp_path / "new" / "media").iterdir())


async def test_tracks_get_a_distance_and_people_and_private_zones_stay_out(tmp_path):
    room = MappedRoom(tmp_path)
    room.detector.found = lambda image: room.door.found  # a veiled picture is a copy
    room.depth.shortage = "depth needs more memory"
    room.depth.metres[7:65, 9:34], room.depth.metres[:, 84:] = 1.02, 1.52
    async with room.running(with_line=False):
        await room.commands.draw_zone(Zone(camera="door", name="bed", box=(0.85, 0, 1, 1), private=True))
        tracks = await room.visit(person(), cup())
        assert not room.depth.requests and "depth needs more memory" in room.reasons
        room.depth.shortage = None
        await room.idle(1)
        assert (await room.map()).points[:, 2] == pytest.approx(2.05)
        await room.store.labels([])
        found = {each.presence.kind: each for each in (await room.store.world.outlook(0)).ranked}
        assert len(tracks) == 2
        assert [found[kind].value("distance") for kind in ("person", "cup")] == [1.1, 2.1]
        assert [found[kind].value("bearing") for kind in ("person", "cup")] == pytest.approx([18, -11], abs=1)

        await room.type("How far is the cup?")
        assert "2.1 metres away" in room.chat.prompt

        await room.commands.draw_zone(Zone(camera="door", name="desk", box=(0, 0, 0.5, 1), private=True))
        assert not sql(tmp_path, "SELECT 1 FROM evidence WHERE kind = 'map'")
        assert "The room" not in (await room.store.world.outlook(0)).summary.text


async def test_a_distance_is_taken_back_when_its_track_moves(tmp_path):
    room = MappedRoom(tmp_path)
    room.depth.shortage = "not yet"
    async with room.running(with_line=False):
        await room.visit(person(), cup())
        room.depth.shortage = None
        await room.idle(1)
        for left in (0.15, 0.2, 0.25, 0.3, 0.35):
            await room.visit(person(left), cup())
        await room.store.labels([])
        found = {each.presence.kind: each for each in (await room.store.world.outlook(0)).ranked}
        assert [found[kind].value("distance") for kind in ("person", "cup")] == [None, 2.1]
        assert not found["person"].conflicts and not await room.store.verify()


async def test_a_thing_that_is_taken_away_is_looked_at_again_until_it_has_cleared(tmp_path):
    room = MappedRoom(tmp_path)
    wall = room.depth.metres.copy()
    room.depth.metres[18:54, 24:72] = 1.02
    room.door.show(cup())
    async with room.running(with_line=False):
        await room.idle(30, step=1)
        assert len(room.depth.requests) == 1 and (await room.map()).points[:, 2].min() < 1.1
        room.depth.metres = wall
        room.door.show()
        await room.idle(60, step=1)
        assert (await room.map()).points[:, 2].min() > 2
        await room.idle(100, step=1)
        assert len(room.depth.requests) == 4  # one hit takes three misses, and then it rests


def test_a_map_that_never_agrees_takes_no_more_second_looks_than_were_saved():
    looks, taken = SecondLooks(disputed=True), []
    for now in range(0, 3600, 15):
        if looks.is_due(now, 180, now, 0):
            looks.spend(now, 180)
            taken.append(now)
    assert taken[SAVED_FRAMES - 1] == 120 and len(taken) < SAVED_FRAMES + 3600 / 180


async def test_speech_stops_depth(tmp_path):
    room = MappedRoom(tmp_path)
    room.depth.may_answer.clear()
    async with room.running():
        await room.wait_until(lambda: room.depth.requests)
        await room.say("Hello.")
        assert room.depth.cancelled == 1
        await room.hear_out()
        await room.idle(20)
        assert room.outcomes == ["answered"] and len(room.depth.requests) == 1


async def test_a_model_that_keeps_failing_is_shown_and_tried_less_and_less(tmp_path):
    room = MappedRoom(tmp_path)
    room.depth.error = Fault("Depth took over 90 s", "choose a smaller model")
    async with room.running(with_line=False):
        await room.idle(1)
        assert "Depth took over 90 s" in room.component("map").fault
        await room.idle(1000, step=2)
        assert len(room.depth.requests) == 2 and "choose a smaller model" in room.reasons
        await room.commands.choose("map", "resolution", "coarse")
        await room.idle(1)
        assert len(room.depth.requests) == 3


async def test_the_summary_expires_with_the_map(tmp_path):
    async with Room(tmp_path).running(with_line=False) as room:
        await room.store.room_map.replace(0, room.clock.wall(), "A wall ahead.", b"voxels")
        assert "A wall ahead" in (await room.store.world.outlook(0)).summary.text
        await room.store.tidy(MemorySettings(raw_media_hours=0))
        assert not await room.store.room_map.latest()
        assert not (await room.store.world.outlook(0)).summary.text and not await room.store.verify()


async def test_a_missing_model_is_a_fault_with_a_remedy(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    async with Room(tmp_path / "data", map={"enabled": True}).running(with_line=False) as room:
        assert "models pull da3metric-large" in room.component("map").fault
        assert (await room.type("Hello.")).record.outcome == "answered"


def test_the_controller_and_the_panel_do_not_load_the_compiler():
    check = "import sys, controller.loop, ui.server, tools.cli; sys.exit('numba' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", check]).returncode == 0
