"""The sentinel, the governor, and the pacing that joins them."""

import numpy as np
import pytest

from behaviors.sense.governor import Governor
from behaviors.sense.pacing import SAVED_PASSES, Pacing
from behaviors.sense.sentinel import Sentinel
from behaviors.sense.tracking import GONE_AFTER_MISSES, GONE_AFTER_SECONDS
from drivers.camera import Frame
from drivers.video_file import VideoFile
from tests.shared import shared

STEP = 0.25


def room(now, visitor=False, television=False):
    chance = np.random.default_rng(round(now / STEP))
    image = chance.integers(92, 108, (72, 128, 3), np.uint8)
    if television:
        image[10:40, 10:50] = chance.integers(60, 200)
    if visitor:
        image[40:60, 100:106] = 40
    return image


def moments(start, end):
    return np.arange(start, end, STEP).tolist()


def passes(pacing, end, scene=room):
    governor, times = Governor(), []
    for now in moments(0, end):
        if pacing.why_not_due(Frame(scene(now), now), now, governor.alertness(now)) is None:
            pacing.looked(now)
            times.append(now)
    return np.array(times)


def test_alertness_decays_from_waking_and_returns_at_once():
    governor = Governor(floor=0.1, decay_seconds=10)
    assert [governor.alertness(now) for now in (500, 505, 510, 9999)] == pytest.approx(
        [1, 0.1**0.5, 0.1, 0.1]
    )
    governor.stir(10_000)
    assert governor.alertness(10_000) == 1


def test_noise_and_a_slow_dusk_are_no_surprise():
    sentinel = Sentinel()
    surprises = [now for now in moments(0, 60) if sentinel.surprised(room(now) - np.uint8(now), now)]
    assert surprises == [0]


def test_a_television_is_learnt_and_does_not_hide_a_visitor():
    sentinel = Sentinel()
    surprises = [now for now in moments(0, 120) if sentinel.surprised(room(now, television=True), now)]
    assert len(surprises) > 1 and max(surprises) < 60
    assert sentinel.surprised(room(120, visitor=True, television=True), 120)


def test_a_new_shape_of_picture_is_a_surprise():
    sentinel = Sentinel()
    sentinel.surprised(room(0), 0)
    assert sentinel.surprised(np.zeros((2160, 1200, 3), np.uint8), 1)


def test_a_fixed_rate_ignores_stillness():
    assert passes(Pacing(2, adaptive=False), 60).tolist() == np.arange(0, 60, 0.5).tolist()


def test_a_frame_is_looked_at_once():
    pacing, frame = Pacing(2, adaptive=False), Frame(room(0), 0)
    assert pacing.why_not_due(frame, 0, 1) is None
    pacing.looked(0)
    assert pacing.why_not_due(frame, 9, 1) == "there is no new frame"


def test_a_still_room_costs_few_passes_but_is_never_forgotten():
    times = passes(Pacing(2, adaptive=True), 300)
    assert len(times) < 0.05 * 2 * 300
    assert np.diff(times).max() <= 20 + STEP


@pytest.mark.parametrize("fps", [2, 0.2])
def test_an_entry_is_seen_at_once_and_an_exit_is_followed_up(fps):
    times = passes(Pacing(fps, adaptive=True), 200, lambda now: room(now, visitor=103 <= now < 150))
    assert times[times >= 103][0] <= 103 + 1 / fps
    after_exit = times[(times >= 150) & (times < 150 + GONE_AFTER_SECONDS + 3 / fps)]
    assert len(after_exit) >= GONE_AFTER_MISSES and after_exit[-1] >= 150 + GONE_AFTER_SECONDS
    assert np.diff(times).min() >= 1 / fps


def test_a_real_room_surprises_only_once_someone_walks_in():
    video, sentinel = VideoFile(shared("data/video/one-by-one-person-detection.mp4")), Sentinel()
    surprises = []
    for now in moments(0, 8):
        video.advance_to(now)
        if sentinel.surprised(video.latest().image, now):
            surprises.append(now)
    assert 5.5 <= surprises[1] <= 7


@pytest.mark.parametrize(("adaptive", "extra"), [(True, SAVED_PASSES), (False, 0)])
def test_endless_doubt_spends_no_more_than_was_saved(adaptive, extra):
    pacing, count = Pacing(2, adaptive), 0
    for now in moments(0, 60):
        if pacing.why_not_due(Frame(room(now), now), now, 1, vacant=True, in_doubt=True) is None:
            pacing.looked(now)
            count += 1
    assert count == 2 * 60 + extra
