from datetime import datetime

import pytest
from pydantic import ValidationError

from behaviors.world.calibration import DEVICE, MICROPHONE, Calibration
from config.faults import UsageFault
from config.settings import Settings
from config.world import WorldSettings
from store.world.moments import moment_in

FOUR = [f"camera-video{number}" for number in (2, 0, 3, 1)]


def test_video0_is_rightmost_and_bearings_rise_to_the_left():
    rig = Calibration.of(Settings(), FOUR)
    assert [rig.yaw(camera) for camera in sorted(FOUR)] == [-90, -30, 30, 90]
    assert rig.bearing("camera-video2", 0) == pytest.approx(60)
    assert rig.across("camera-video1", rig.bearing("camera-video1", 0.8)) == pytest.approx(0.8)
    assert rig.across("camera-video0", 90) is None
    assert rig.convert(30, "camera-video1", "camera-video2") == -30


@pytest.mark.parametrize(("clockwise", "yaw", "left_edge"), [(False, 40, 160), (True, -40, 100)])
def test_a_measured_camera_is_reached_through_the_microphone(clockwise, yaw, left_edge):
    world = {"microphone_front_degrees": 90, "microphone_clockwise": clockwise}
    settings = Settings(cameras=[{"id": "door", "source": "x", "yaw_degrees": 130}], world=world)
    rig = Calibration.of(settings, ["door"])
    assert (rig.yaw("door"), rig.convert(90, MICROPHONE, DEVICE)) == (yaw, 0)
    assert rig.convert(rig.bearing("door", 0), DEVICE, MICROPHONE) == pytest.approx(left_edge)


@pytest.mark.parametrize("hours", ["22:00-07:00", "22.00 – 7.00", "10pm to 7 AM", "22-7"])
def test_quiet_hours_run_through_midnight(hours):
    quiet = WorldSettings(quiet_hours=hours).is_quiet_at
    assert [quiet(21, 59), quiet(22, 0), quiet(0, 30), quiet(6, 59), quiet(7, 0)] == [0, 1, 1, 1, 0]


@pytest.mark.parametrize("hours", ["night", "22:00", "25:00-07:00", "7-7", ""])
def test_other_quiet_hours_are_refused(hours):
    with pytest.raises(ValidationError, match="22:00-07:00"):
        WorldSettings(quiet_hours=hours)


@pytest.mark.parametrize(
    ("text", "meant"),
    [
        ("9:05", "08 09:05:00"),
        ("at 3 p.m.", "07 15:00:00"),
        ("11:59:30 AM", "08 11:59:30"),
        ("yesterday 9:05", "07 09:05:00"),
        ("an hour ago", "08 11:00:00"),
        ("90 seconds ago", "08 11:58:30"),
        ("2024-05-01 14:05", "01 14:05:00"),
    ],
)
def test_moments(text, meant):
    assert f"{datetime.fromtimestamp(moment_in(text, datetime(2024, 5, 8, 12).timestamp())):%d %T}" == meant


@pytest.mark.parametrize("text", ["", "soon", "25:00", "01/02/2024", "2024-13-01", "999999 weeks ago"])
def test_what_is_no_moment_is_refused(text):
    with pytest.raises(UsageFault, match="not a time"):
        moment_in(text, 1_800_000_000)
