import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from behaviors.sense.tracking import CONFIRMING_SIGHTINGS, Changes, Tracker
from models.roles import Detection

INTERVALS = [0.5, 1, 2, 5]


def person(left=0.4, confidence=0.99):
    return Detection("person", confidence, (left, 0.1, left + 0.2, 0.9))


def bottle(left):
    return Detection("bottle", 0.99, (left, 0.6, left + 0.05, 0.8))


def follow(passes, interval=0.5):
    """The tracker afterwards, and a character for each pass: + for an entry, - for an exit."""
    tracker, story = Tracker(), ""
    for number, detections in enumerate(passes):
        changes = tracker.update(detections, number * interval)
        story += "+" * len(changes.entered) + "-" * len(changes.left) or "."
    return tracker, story


@pytest.mark.parametrize("interval", INTERVALS)
def test_a_person_enters_at_once_and_a_miss_is_ridden_out(interval):
    tracker, story = follow([[person()], [], [person()], [], [person()]], interval)
    assert story == "+...."
    assert [(track.first_seen, track.last_seen) for track in tracker.tracks] == [(0, 4 * interval)]


@pytest.mark.parametrize(("interval", "story"), [(0.5, "+..-"), (1, "+.-."), (5, "+.-.")])
def test_an_exit_takes_both_time_and_a_second_look(interval, story):
    assert follow([[person()], [], [], []], interval)[1] == story


def test_two_empty_seconds_part_two_people():
    assert follow([[person()], [], [], [], [person()]])[1] == "+..-+"


@pytest.mark.parametrize("interval", INTERVALS)
def test_a_walker_stays_one_track(interval):
    steps = [[person(min(0.8, 0.5 * interval * number))] for number in range(5)]
    assert follow(steps, interval)[1] == "+...."


def test_a_hand_at_the_edge_and_then_its_owner_are_one_track():
    tracker, hand = Tracker(), Detection("person", 0.99, (0.1, 0.9, 0.2, 1))
    (entered,) = tracker.update([hand], 0).entered
    assert tracker.update([Detection("person", 0.99, (0.2, 0.3, 0.5, 1))], 0.5).entered == ()
    assert [track.id for track in tracker.tracks] == [entered.id]


def test_someone_at_the_other_door_is_not_the_one_who_just_went():
    assert follow([[person(0.8)], [], [person(0)]], interval=2)[1] == "+.+-"


@pytest.mark.parametrize(("doubtful", "story"), [(person(confidence=0.91), ".+."), (bottle(0.5), "..+")])
def test_a_doubtful_person_or_any_object_must_be_seen_again(doubtful, story):
    assert follow([[doubtful], [], [], [], []])[1] == "....."
    assert follow([[doubtful]] * CONFIRMING_SIGHTINGS)[1] == story


def test_identical_things_keep_their_own_ids_in_any_order():
    tracker, _ = follow([[bottle(0.1), bottle(0.16), bottle(0.8)]] * 3)
    before = {track.box: track.id for track in tracker.tracks}
    tracker.update([bottle(0.8), bottle(0.16)], 2)
    tracker.update([bottle(0.16), bottle(0.1), bottle(0.8)], 2.5)
    assert {track.box: track.id for track in tracker.tracks} == before
    assert len(before) == 3


def test_a_lost_camera_empties_the_view_and_no_id_returns():
    tracker, _ = follow([[person(), bottle(0.1)]])
    (first,) = tracker.tracks
    assert tracker.clear() == Changes(left=(first,))
    assert tracker.tracks == ()
    again, restarted = tracker.update([person()], 1), Tracker().update([person()], 0)
    assert len({first.id, again.entered[0].id, restarted.entered[0].id}) == 3


sightings = st.lists(st.one_of(st.floats(0, 0.8).map(person), st.floats(0, 0.9).map(bottle)), max_size=4)


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.lists(st.tuples(st.floats(0.1, 5), sightings), max_size=15))
def test_changes_always_add_up_to_what_is_in_view(passes):
    tracker, now, present, ever = Tracker(), 0, set(), set()
    for gap, detections in passes:
        now += gap
        changes = tracker.update(detections, now)
        entered, left = ({track.id for track in side} for side in (changes.entered, changes.left))
        assert left <= present and not entered & ever
        present, ever = (present | entered) - left, ever | entered
        assert sorted(track.id for track in tracker.tracks) == sorted(present)
        assert sum(track.last_seen == now for track in tracker.tracks) <= len(detections)
