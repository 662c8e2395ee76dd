"""The world model, zones and the gate, through the real tree."""

import contextlib
from datetime import datetime

import cv2
import numpy as np
import pytest

from behaviors.gate import ANYONE, WHOEVER_HEARS, Gate, Proposal, Refused, why_not_speak_up
from config.faults import UsageFault
from config.zones import Zone
from store.forgetting import Span
from tests.eyes.room import Room, cup, person

DESK = Zone(camera="door", name="desk", box=(0.5, 0.3, 1, 1))
BED = Zone(camera="door", name="bed", box=(0, 0, 0.45, 1), private=True)


@contextlib.asynccontextmanager
async def room_with(folder, *zones, **settings):
    room = Room(folder, **settings)

    def what_is_not_black(image):
        middles = [
            (int(48 * (it.box[1] + it.box[3])), int(64 * (it.box[0] + it.box[2]))) for it in room.door.found
        ]
        return [it for it, middle in zip(room.door.found, middles, strict=True) if image[middle].any()]

    room.detector.found = what_is_not_black
    async with room.running(with_line=False):
        for zone in zones:
            await room.commands.draw_zone(zone)
        yield room


async def state(room):
    await room.rows("SELECT 1")
    return (await room.store.world.outlook(0)).ranked


async def photo(room, evidence_id):
    jpeg, _ = await room.store.media(evidence_id)
    return cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_COLOR)


async def test_where_did_i_leave_my_cup(tmp_path):
    async with room_with(tmp_path, DESK) as room:
        await room.visit(cup(0.3))
        await room.visit(cup(0.38), seconds=1)
        await room.visit(cup(0.46))
        await room.visit()
        await room.idle(300, step=2)
        assert [each.in_view for each in await state(room)] == [False]
        turn = (await room.type("Where did I leave my cup?")).record
        note = "You last saw a cup in the desk area, 5 minutes ago, but it may have been moved since"
        assert f"[{note}]" in room.chat.prompt
        assert [hit.kind for hit in turn.evidence] == ["observation", "snapshot"]
        assert (await photo(room, turn.evidence[1].id)).any()
        assert [hit.id for hit in (await room.stored())[-1].evidence] == [hit.id for hit in turn.evidence]
        await room.type("What is two and two?")
        assert "cup" not in room.chat.requests[-1].messages[-1].content


async def test_a_still_room_adds_nothing_and_a_stop_ends_every_presence(tmp_path):
    async with room_with(tmp_path) as room:
        await room.visit(cup(), person())
        before = await room.rows("SELECT count(*) FROM evidence")
        for wobble in (0.01, -0.01) * 10:
            await room.visit(cup(0.6 + wobble), person(0.1 + wobble), seconds=2)
        assert await room.rows("SELECT count(*) FROM evidence") == before
        await room.commands.draw_zone(DESK)
        await room.idle(0.25)
        assert {each.called: each.value("zone") for each in await state(room)} == {
            "cup": "desk",
            "person": None,
        }
    ended = (await room.store.world.outlook(0)).ranked
    assert {each.presence.value for each in ended} == {"unwatched"}
    assert all(room.clock.wall() - each.presence.held < 2 for each in ended)


async def test_what_stays_put_is_pictured_again_before_its_photo_expires(tmp_path):
    async with room_with(tmp_path, memory={"raw_media_hours": 4}) as room:
        await room.visit(cup())
        counts = []
        for _ in range(3):
            room.clock.seconds += 3000
            room.door.fresh()
            await room.idle(2)
            counts += await room.rows("SELECT count(*) FROM evidence WHERE kind = 'snapshot'")
        assert counts == [(1,), (1,), (2,)]


async def test_the_model_asks_how_many_there_were(tmp_path):
    async with room_with(tmp_path) as room:
        await room.visit(cup(0.1), cup(0.4), cup(0.7))
        three = f"{datetime.fromtimestamp(room.clock.wall() - 1):%T}"
        await room.visit(cup(0.1), seconds=60)
        await state(room)
        assert "You see 3 cups" in await room.call("query_world", what="cups", at=three)
        assert "another cup" in await room.call("query_world", what="cups")
        one = await room.call("query_world", what="cups", at="5 seconds ago")
        assert "You see a cup" in one and "another" not in one
        assert "no sighting" in await room.call("query_world", what="cups", at="2 hours ago")
        assert "not a time" in await room.call("query_world", what="cups", at="teatime")


async def test_a_private_zone_reaches_no_model_and_no_file_and_outlasts_a_restart(tmp_path):
    async with room_with(tmp_path) as room:
        assert len(await room.visit(person(), cup(0.48))) == 2
        await room.commands.draw_zone(BED)
        assert not room.board.views, "frames from before are dropped at once"
    async with room_with(tmp_path) as room:
        assert [track.label for track in await room.visit(person(0.18), cup(0.48))] == ["cup"]
        assert room.door.image[:, :57].any()
        frames = [*room.detector.requests, room.board.views["door"].frame.image, room.board.tracks[0].image]
        assert not any(image[:, :57].any() for image in frames)
        (mug,) = [each for each in await state(room) if each.in_view]
        assert (await photo(room, mug.photo))[:, :10].max() < 30
        await room.commands.remove_zone("door", "Bed")
        assert len(await room.visit(person(0.18), cup(0.48))) == 2


async def test_damaged_zones_stop_the_start_and_wrong_ones_are_refused(tmp_path):
    async with room_with(tmp_path, BED) as room:
        with pytest.raises(UsageFault, match="no camera"):
            await room.commands.draw_zone(BED.model_copy(update={"camera": "attic"}))
        with pytest.raises(UsageFault, match="no zone"):
            await room.commands.remove_zone("door", "desk")
    (tmp_path / "zones.json").write_text("[{")
    with pytest.raises(UsageFault, match="is not JSON"):
        async with room_with(tmp_path):
            pass


@pytest.mark.parametrize(
    ("switch", "kept"),
    [("identity", {"cup": False}), ("object_learning", {"person": False})],
)
async def test_what_is_switched_off_is_not_collected(tmp_path, switch, kept):
    async with room_with(tmp_path, **{switch: {"enabled": False}}) as room:
        await room.visit(person(0.4), cup())
        await room.visit()
        assert {each.called: bool(each.photo) for each in await state(room)} == kept


async def test_what_is_still_in_view_is_told_again_after_forgetting(tmp_path):
    async with room_with(tmp_path) as room:
        await room.visit(cup())
        await room.idle(30)
        forgot_at = room.clock.wall()
        await room.store.forget(Span(0))
        await room.idle(1)
        assert await state(room) == []
        await room.idle(15)
        (mug,) = await state(room)
        assert mug.in_view and mug.presence.held >= forgot_at


async def test_speech_that_nobody_asked_for_needs_its_audience_and_no_objection(tmp_path):
    nursery = Zone(camera="door", name="cot", box=(0.6, 0, 1, 1), no_speech=True)
    async with room_with(tmp_path, nursery) as room:
        board = room.board
        await room.visit()
        assert why_not_speak_up(board, ANYONE) == why_not_speak_up(board, WHOEVER_HEARS) == "nobody is here"
        (ann,) = await room.visit(person())
        assert why_not_speak_up(board, "bob") == "that person is not here"
        with Gate(board).permit(Proposal("speak_up", "greeting", audience=ann.id)):
            await room.visit(person(), person(0.7))
        with pytest.raises(Refused, match="no-speech"), Gate(board).permit(Proposal("speak_up", "greeting")):
            pass
        assert (await room.type("Hello.")).record.outcome == "answered"
        sql = "SELECT outcome FROM action JOIN evidence ON id = evidence_id WHERE label = 'speak_up'"
        assert await room.rows(sql) == [("done",), ("refused",)]


async def test_quiet_hours_hold_back_all_but_answers(tmp_path):
    hour = datetime.fromtimestamp(1_800_000_000).hour
    async with room_with(tmp_path, cameras=(), world={"quiet_hours": f"{hour}-{hour + 1}"}) as room:
        assert why_not_speak_up(room.board, WHOEVER_HEARS) == "these are quiet hours"
        assert (await room.type("Hello.")).record.outcome == "answered"
        room.clock.began += 3600
        assert why_not_speak_up(room.board, WHOEVER_HEARS) is None


async def test_a_count_across_cameras_is_not_given_as_certain(tmp_path):
    async with Room(tmp_path, cameras=({"id": "door"}, {"id": "hall"})).running(with_line=False) as room:
        room.cameras["hall"].show(cup())
        await room.visit(cup())
        await state(room)
        told = await room.call("query_world", what="cups")
        assert "2 cups" in told and "or fewer if the cameras see the same ones" in told
