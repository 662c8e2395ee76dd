import pytest

from behaviors.converse.draft import Draft
from behaviors.scene import Scene
from config.faults import Fault
from controller.diagrams import MACHINES
from controller.recovery import STEADY_SECONDS, Patience, Recovery
from controller.turn import DEADLINE_SECONDS, Turn
from drivers.clock import RecordingClock

PATIENCE = Patience(open_seconds=10, first_retry_seconds=1, longest_retry_seconds=8, fresh_seconds=2)
BROKEN = Fault("It broke", "mend it")


@pytest.mark.parametrize("machine", MACHINES.values())
def test_every_state_can_be_reached(machine):
    reached = {machine.STATES[0]}
    for _ in machine.STATES:
        reached |= {row.dest for row in machine.TABLE if reached & set(row.sources.split())}
    assert reached == set(machine.STATES)


ENDINGS = {
    "finish": {"speaking": "answered"},
    "stay_silent": {"committed": "silent"},
    "reject": dict.fromkeys(["hearing", "drafting", "committed"], "rejected"),
    "give_way": {"committed": "superseded", "speaking": "interrupted"},
    "fail": dict.fromkeys(DEADLINE_SECONDS, "failed"),
}


@pytest.mark.parametrize("trigger", ENDINGS)
@pytest.mark.parametrize("state", Turn.STATES)
def test_each_turn_state_against_each_ending(state, trigger):
    turn = Turn(RecordingClock(0), "voice", Draft(Scene(), 0))
    turn.state = state
    assert turn.end(trigger) == (state in ENDINGS[trigger])
    assert turn.state == ENDINGS[trigger].get(state, state)


MOVES = {
    "enable": {"disabled": "starting"},
    "fresh": {"starting": "healthy"},
    "fail": {"starting": "backoff", "healthy": "backoff"},
    "closed": {"stalled": "backoff"},
    "retry": {"backoff": "starting"},
    "disable": dict.fromkeys(Recovery.STATES, "disabled"),
}


@pytest.mark.parametrize("event", MOVES)
@pytest.mark.parametrize("state", Recovery.STATES)
def test_each_recovery_state_against_each_event(state, event):
    machine = Recovery(RecordingClock(0), "part", PATIENCE)
    machine.state = state
    getattr(machine, event)(*[BROKEN][: event == "fail"])
    assert machine.state == MOVES[event].get(state, state)


def test_every_waiting_recovery_state_has_a_way_out():
    machine, seen = Recovery(clock := RecordingClock(0), "part", PATIENCE), []
    machine.enable()
    for _ in range(4):
        clock.seconds += 60
        machine.check_deadline()
        seen.append(machine.state)
    assert seen == ["stalled", "backoff", "starting", "stalled"]


def test_retries_slow_down_to_a_limit_and_are_quick_again_after_a_steady_spell():
    machine = Recovery(clock := RecordingClock(0), "part", PATIENCE)
    machine.enable()

    def seconds_to_retry():
        machine.fail(BROKEN)
        began = clock.seconds
        while machine.state == "backoff":
            clock.seconds += 1 / 64
            machine.check_deadline()
        return clock.seconds - began

    for longest in (1, 2, 4, 8, 8):
        assert 0.8 * longest <= seconds_to_retry() <= longest
    machine.fresh()
    clock.seconds += STEADY_SECONDS
    assert machine.fault is None and seconds_to_retry() <= 1
