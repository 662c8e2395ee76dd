import contextlib
from dataclasses import replace
from functools import partial
from types import SimpleNamespace

import pytest

from behaviors.scene import View
from behaviors.sense.attention import Attention, Voice
from behaviors.sense.bearing import Bearing
from behaviors.sense.track import Track
from behaviors.sense.tracking import Tracker
from behaviors.sense.watch import STALE_SECONDS
from behaviors.world.calibration import Calibration
from config.faults import Fault
from config.settings import CameraSettings, Settings
from controller.eyes import LENSES
from controller.loop import Controller
from drivers.clock import RecordingClock
from models.roles import Detection
from tests.eyes.room import Camera, Room, cup, person
from tests.voice.home import voice

TWO_CAMERAS = ({"id": "door", "yaw_degrees": 0}, {"id": "desk", "yaw_degrees": 90})


def skeleton(**moved):
    """Standing, and facing the camera."""
    places = {0: (50, 12), 1: (54, 8), 2: (46, 8), 5: (65, 30), 6: (35, 30), 7: (70, 55), 9: (70, 80)}
    places |= {11: (60, 90), 12: (40, 90), 13: (60, 135), 14: (40, 135)}
    places |= {int(number[1:]): place for number, place in moved.items()}
    return tuple((*places[n], 0.9) if places.get(n) else (0, 0, 0) for n in range(17))


RAISED = {"j7": (85, 35)}


@pytest.mark.parametrize(
    ("joints", "before", "expected"),
    [
        (skeleton(), (), Bearing("standing", "device")),
        (skeleton(j13=(100, 95), j14=(80, 95), j0=(55, 12)), (), Bearing("seated", "away")),
        (skeleton(j13=None, j14=None, j0=None, j1=None, j2=None), (), Bearing()),
        (
            skeleton(j9=(95, 10), **RAISED),
            skeleton(j9=(78, 10), **RAISED),
            Bearing("standing", "device", True),
        ),
        (skeleton(j9=(95, 10), **RAISED), skeleton(j9=(95, 10), **RAISED), Bearing("standing", "device")),
        ((), (), Bearing()),
    ],
)
def test_a_bearing(joints, before, expected):
    assert Bearing.of(joints, before) == expected


def test_masks_come_before_boxes():
    lower, upper = ((0.1, 0.1), (0.1, 0.9), (0.9, 0.9)), ((0.1, 0.1), (0.9, 0.1), (0.9, 0.9))
    box, shifted = (0.1, 0.1, 0.9, 0.9), (0.12, 0.1, 0.9, 0.9)
    tracker = Tracker()
    tracker.update([Detection("person", 1, box, lower), Detection("person", 1, shifted, upper)], 0)
    tracker.update([Detection("person", 1, box, upper), Detection("person", 1, shifted, lower)], 1)
    assert [track.outline for track in tracker.tracks] == [lower, upper]

    corner = ((0.1, 0.8), (0.1, 0.9), (0.2, 0.9))  # all that is left in view, too far off for a box
    tracker.update([Detection("person", 1, (0.1, 0.8, 0.2, 0.9), corner)], 1.1)
    assert [track.outline for track in tracker.tracks] == [corner, upper]


def test_surprise_is_the_error_of_a_prediction():
    tracker, surprises = Tracker(), []
    for now, left in enumerate([0.1, 0.2, 0.3, 0.1]):
        tracker.update([person(left)], now)
        surprises.append(tracker.tracks[0].surprise)
    assert surprises[2] == pytest.approx(0, abs=1e-6) and surprises[3] > surprises[1] > 0


@pytest.mark.parametrize(
    "cue", [{"surprise": 1}, {"bearing": Bearing(waving=True)}, {"bearing": Bearing(gaze="device")}]
)
def test_each_cue_draws_attention(cue):
    one = Track("one", "person", (0.1, 0.1, 0.4, 0.9), 1, 0, 0)
    views = [View("door", None, (one, replace(one, id="other", **cue)))]
    assert Attention().choose(views, 0).entity == "other"


def test_it_tires_of_a_thing_and_recovers_while_that_is_away():
    attention, views = Attention(), [View("door", None, (Track("a", "cup", (0, 0, 0.2, 0.2), 1, 0, 0),))]
    assert attention.choose(views, 0).reasons == ("novelty",)
    assert attention.choose(views, 60) is None
    attention.choose([], 70)
    assert attention.choose(views, 70) is None
    attention.choose([], 7200)
    assert attention.choose(views, 7200)


@pytest.mark.parametrize(
    ("world", "direction"),
    [({}, 114.8), ({"microphone_clockwise": True}, 65.2), ({"field_of_view_degrees": 120}, 144.2)],
)
def test_a_voice_is_placed_by_the_lens_and_the_microphones_sense(world, direction):
    cameras = [{"id": "desk", "source": "a", "yaw_degrees": 90}, {"id": "unmeasured", "source": "b"}]
    voice = Voice(direction, Calibration.of(Settings(world=world, cameras=cameras), ["desk", "unmeasured"]))
    on_the_left = Track("one", "person", (0, 0, 0.2, 1), 1, 0, 0)
    assert voice.nearness("desk", on_the_left) == pytest.approx(1, abs=0.01)
    assert voice.nearness("unmeasured", on_the_left) == 0


async def test_a_voice_turns_it_to_the_other_camera(tmp_path):
    array = Camera(None)
    array.reading, array.show = SimpleNamespace(direction_degrees=100), lambda pattern: array.fresh()
    room = Room(
        tmp_path, cameras=TWO_CAMERAS, stand_ins={"respeaker": partial(contextlib.nullcontext, array)}
    )
    async with room.running():
        await room.visit(person())
        room.cameras["desk"].show(person())
        await room.idle(120)
        await room.commands.focus_camera("door")
        await room.idle(31)
        before = room.controller.snapshot.target
        await room.say("Over here.")
        target = room.controller.snapshot.target
        assert "voice" not in before.reasons and "voice" in target.reasons
        assert target.camera == room.controller.snapshot.focused_camera == "desk"


async def test_focus_from_the_model_is_gated_recorded_and_held(tmp_path):
    async with Room(tmp_path, cameras=TWO_CAMERAS).running(with_line=False) as room:
        await room.visit(person())
        assert "Refused" in await room.call("focus_camera", camera="attic")
        await room.call("focus_camera", camera="desk")
        await room.idle(20)
        assert room.board.focused_camera == "desk"
        await room.idle(15)
        assert room.board.focused_camera == "door"
        with pytest.raises(Fault, match="not live"):
            await room.commands.focus_camera("attic")
        recorded = (
            "SELECT text, outcome FROM action JOIN evidence ON id = evidence_id WHERE label = 'focus_camera'"
        )
        assert [outcome for _, outcome in await room.rows(recorded)] == ["done", "refused"] + ["done"] * 2 + [
            "refused"
        ]


async def test_it_inspects_someone_who_waves_and_what_the_panel_asks_about(tmp_path):
    async with Room(tmp_path, ["vlm", "pose", "scenes"]).running(with_line=False) as room:
        pose = room.lenses["pose"]
        pose.found = lambda _: [
            person(joints=skeleton(j9=(78 + 17 * (len(pose.requests) % 2), 10), **RAISED))
        ]
        room.lenses["scenes"].found = ["a kitchen"]
        waver, thing = await room.visit(person(), cup(), seconds=6)
        assert waver.description and not thing.description
        await room.commands.inspect_entity(thing.id)
        await room.idle(5)
        assert room.board.track(thing.id).description and room.vlm.requests == ["Description"] * 2
        await room.type("Hello.")
        assert "person (standing, waving, looking at the device)" in room.chat.prompt
        assert "It may be a kitchen" in room.chat.prompt


@pytest.mark.parametrize("enabled", [True, False])
async def test_one_alertness_scales_every_rate_and_furniture_is_not_presence(tmp_path, enabled):
    room = Room(tmp_path, ["scenes", "ocr"], activity={"enabled": enabled}, ocr={"interval_seconds": 10})
    searches = []
    room.lenses["ocr"].find = lambda image: searches.append(image) or room.lenses["ocr"].read(image)

    async def passes():
        counts = [room.detector.requests, room.lenses["scenes"].requests, searches]
        for each in counts:
            each.clear()
        await room.idle(60)
        return [len(each) for each in counts]

    async with room.running(with_line=False):
        await room.visit(cup(), seconds=80)
        calm = await passes()
        await room.visit(cup(), person(), seconds=0.5)
        assert room.controller.snapshot.alertness > 0.95
        busy = await passes()
    assert busy[0] == 120 and busy[1] >= 13 and busy[2] >= 5
    assert all(
        few <= many / 4 if enabled else abs(few - many) <= 1 for few, many in zip(calm, busy, strict=True)
    )


async def test_a_camera_that_is_plugged_in_later_is_watched(tmp_path):
    late = Camera(None)
    late.home = room = Room(
        tmp_path, cameras=(), stand_ins={"camera late": partial(contextlib.nullcontext, late)}
    )
    async with room.running(with_line=False):
        await room.type("Hello.")
        assert not {tool.name for tool in room.chat.requests[-1].tools} & {"focus_camera", "teach_object"}
        room.cameras["late"] = late
        late.show(person())
        room.controller.add_camera(CameraSettings(id="late", source="scripted"))
        await room.idle(1)
        snapshot = room.controller.snapshot
        assert snapshot.tree.children[0].children[0].name == "Watch late" and snapshot.target.camera == "late"


@pytest.mark.parametrize(
    ("settings", "used"),
    [
        ({}, {"faces", "instances", "vlm", "ocr"}),
        ({"identity": {"enabled": False}, "object_learning": {"enabled": False}}, {"vlm", "ocr"}),
        ({"vlm": {"backend": "none"}, "vision": {"pose_model": "a.pt"}}, {"faces", "ocr", "pose"}),
    ],
)
def test_models_come_with_the_first_camera_and_only_if_wanted(settings, used):
    controller = Controller(Settings(**settings), RecordingClock(0))
    assert not set(LENSES) & set(controller.parts.components)
    controller.add_camera(CameraSettings(id="door", source="a"))
    assert {*LENSES, "detector"} - controller.parts._unused == {*used, "detector"}


async def test_a_doubtful_arrival_is_confirmed_within_half_a_second(tmp_path):
    """The door moves first, and takes the pass that would have found them."""
    async with Room(tmp_path).running(with_line=False) as room:
        await room.idle(70, step=1)
        room.door.show(cup())
        await room.idle(0.1, step=0.1)
        room.door.show(replace(person(), confidence=0.5))
        await room.idle(0.5, step=0.1)
        assert [track.label for track in room.board.tracks] == ["person"]


async def test_a_slow_detector_rests_during_a_conversation_and_the_view_stays_new(tmp_path):
    async def passes_while(going_on):
        """Each pass takes half a second."""
        before = len(room.detector.requests)
        for _ in range(10):
            room.detector.may_answer.clear()
            await going_on(0.5)
            assert room.board.views["door"].frame.at == room.clock.now()
            room.detector.may_answer.set()
        return len(room.detector.requests) - before

    async with Room(tmp_path).running() as room:
        await room.visit(person())
        assert await passes_while(room.wait) >= 9
        assert 2 <= await passes_while(lambda seconds: room.say("Well.", voice(seconds))) <= 4


async def test_a_doubtful_person_who_moves_needs_one_pass_and_one_who_does_not_needs_two(tmp_path):
    async def passes_to_enter(moving):
        await room.visit(seconds=30)
        room.door.show(moving)
        room.door.found = [replace(person(), confidence=0.5)]
        room.detector.requests.clear()
        await room.wait_until(lambda: room.board.tracks)
        return len(room.detector.requests)

    async with Room(tmp_path).running() as room:
        assert [await passes_to_enter(moving) for moving in (person(), cup())] == [1, 2]


@pytest.mark.parametrize(("view_age", "stops"), [(1, True), (STALE_SECONDS, False)])
async def test_a_pass_stops_when_someone_waits_unless_the_view_is_stale(tmp_path, view_age, stops):
    async with Room(tmp_path).running() as room:
        await room.visit(person())
        room.detector.may_answer.clear()
        room.chat.may_answer.clear()
        await room.idle(view_age)
        [detect] = [node for node in room.controller.tree.iterate() if node.name == "Detect"]
        [task] = detect.tasks().values()
        await room.say("Hello.")
        await room.wait_until(lambda: room.chat.requests)
        assert task.cancelled() == stops
