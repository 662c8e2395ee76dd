import asyncio
from unittest import mock

import pytest

from behaviors.sense.discretion import LINGER_SECONDS
from config.faults import Fault, UsageFault
from controller.debugger import Debugger, can_force
from tests.eyes.room import Room, person
from tests.store.helpers import files_holding
from tests.voice.home import voice

CONVERSE = "Egg/Act/Converse"
RECALL = f"{CONVERSE}/Settle/Answer/Compose/Think/Recall"
DELIVER = f"{CONVERSE}/Settle/Answer/Deliver"


@pytest.fixture
def debugger(home):
    home.controller.debugger.begin("page")
    return home.controller.debugger


def status(home, node):
    return home.controller.snapshot.state[node][0]


async def test_it_is_off_until_switched_on_and_belongs_to_one_page(home):
    assert home.controller.snapshot.debug is None
    with pytest.raises(UsageFault, match="Debug mode is off"):
        await home.commands.debug("one", lambda debugger: debugger.force(RECALL, "FAILURE"))
    assert (await home.talk("Hello")).outcome == "answered"
    await home.commands.debug("one", lambda debugger: debugger.begin("one"))
    with pytest.raises(Fault, match="Another page"):
        await home.commands.debug("two", Debugger.end)


async def test_a_breakpoint_holds_the_tree_for_longer_than_any_deadline(home, debugger):
    debugger.break_on_status(RECALL, "RUNNING", True)
    await home.say("Hello")
    await home.wait(2)
    assert debugger.state.held_at == RECALL and status(home, RECALL) == "RUNNING" and not home.chat.requests
    number = home.controller.snapshot.tick.number
    home.clock.seconds += 1000
    await home.wait(0.1)
    assert home.controller.ticked_at == home.clock.now() and home.controller.snapshot.tick.number == number

    debugger.go_on("tick")
    await home.wait(0.2)
    assert debugger.holds and home.controller.snapshot.tick.number == number + 1
    assert status(home, RECALL) == "SUCCESS"
    debugger.go_on()
    await home.hear_out()
    assert home.outcomes == ["answered"]


async def test_a_transition_holds_the_tree_before_it_can_answer(home, debugger):
    debugger.break_on_move("floor", "listening", "audio_detected", True)
    await home.say("Hello")
    assert "on onset" in debugger.state.held and status(home, CONVERSE) == "FAILURE"
    debugger.go_on("change")
    await home.wait(0.02)
    assert debugger.holds and status(home, CONVERSE) == "RUNNING"


async def test_mute_and_barge_in_work_while_it_is_held(home, debugger):
    home.chat.script = {"Hello": "This reply goes on for rather a long time, as you can hear for yourself."}
    debugger.break_on_move("turn", "committed", "speaking", True)
    await home.say("Hello")
    await home.wait_until(lambda: home.sounding)
    assert debugger.holds
    await home.play(voice(0.5))
    assert not home.sounding
    await home.commands.set_muted(True)
    await home.say("Are you listening?")
    debugger.end()
    await home.hear_out()
    assert home.floor == "muted" and len(home.asr.requests) == 1


async def test_forced_conditions_do_not_get_a_reply_past_the_gate(home, debugger):
    for question in ("Person finished?", "Floor free?"):
        debugger.force(f"{DELIVER}/{question}", "SUCCESS")
    await home.say("Hello")
    await home.hear_out()
    assert home.seconds_played == 0
    assert [(turn.outcome, turn.reason) for turn in home.turns] == [("failed", "something newer was said")]


async def test_a_forced_failure_takes_the_other_branch_until_it_is_lifted(home, debugger):
    debugger.force(RECALL, "FAILURE")
    await home.talk("Hello")
    assert not home.chat.requests and "Sorry" in home.tts.requests[-1]
    debugger.force(RECALL, None)
    assert (await home.talk("Hello again")).reply == "Noted, thank you."


async def test_no_forced_result_stops_the_loop_or_gets_unadmitted_words_kept(tmp_path):
    async with Room(tmp_path).running() as room:
        await room.visit(person())
        controller, debugger = room.controller, room.controller.debugger
        room.asr.words = "My secret is marzipan."

        async def tick():  # a job that is forced to be due never lets the tree settle
            await asyncio.sleep(0)
            controller.tick()

        with mock.patch.object(controller, "settle", tick):
            for id in [id for id, node in controller.observer.nodes.items() if can_force(node)]:
                debugger.begin("page")
                debugger.force(id, "SUCCESS")
                if id.startswith(CONVERSE):
                    await room.commands.set_muted(False)
                    await room.play(voice(0.5))
                    await room.wait(0.3)
                    await room.commands.set_muted(True)
                await room.idle(0.5)
                debugger.end()
                await room.idle(0.5)
        assert room.asr.requests and not any(turn.heard for turn in room.turns) and room.seconds_played == 0
        await room.commands.set_muted(False)
        assert (await room.talk("Hello")).outcome == "answered"


async def test_a_force_that_trips_a_leaf_is_lifted_and_says_so(home, debugger):
    debugger.force("Egg/Sense/Attend/Choose a target", "SUCCESS")
    await home.wait(0.1)
    assert not debugger.state.forced and "AssertionError" in debugger.state.notice


async def test_a_failed_component_stays_failed_until_debug_mode_ends(home, debugger):
    debugger.fail("chat", True)
    debugger.force("Egg/Tidy", "RUNNING")
    turn = await home.talk("Hello")
    assert turn.outcome == "failed" and "debug mode" in turn.reason and not home.chat.requests
    debugger.hold()
    debugger.end()
    await home.wait(0.1)
    assert (home.component("chat").state, status(home, "Egg/Tidy")) == ("healthy", "FAILURE")
    assert (await home.talk("Hello again")).outcome == "answered"


@pytest.mark.parametrize(
    "order",
    [
        Debugger.hold,
        lambda debugger: debugger.force("Egg/Sense", "SUCCESS"),
        lambda debugger: debugger.fail("detector", True),
    ],
    ids=["held", "forced", "failed"],
)
async def test_nothing_is_kept_while_a_private_person_could_come_in_unseen(tmp_path, order):
    async with Room(tmp_path).running() as room:
        debugger = room.controller.debugger
        debugger.begin("page")
        assert (await room.type("Debug mode alone changes nothing.")).stored
        order(debugger)
        await room.say("My secret is marzipan.")
        debugger.end()
        await room.hear_out()
        assert room.outcomes == ["answered", "answered"]
        await room.idle(LINGER_SECONDS + 1)
        assert (await room.type("What was said?")).stored and "marzipan" not in room.chat.prompt
    assert not files_holding(room.data_dir, "marzipan")


async def test_wrong_orders_name_their_cause(debugger):
    for order, cause in (
        (lambda: debugger.force("Egg/Nothing", "SUCCESS"), "no such node"),
        (lambda: debugger.force(RECALL, "INVALID"), "no such status"),
        (lambda: debugger.force(f"{CONVERSE}/Remember", "SUCCESS"), "cannot be forced"),
        (lambda: debugger.fail("toaster", True), "no such component"),
    ):
        with pytest.raises(UsageFault, match=cause):
            order()


async def test_stopping_while_held_still_stores_the_turn(tmp_path):
    async with Room(tmp_path, cameras=()).running() as room:
        room.controller.debugger.begin("page")
        room.controller.debugger.break_on_move("floor", "transcribing", "processing", True)
        await room.say("Hello")
        await room.wait_until(lambda: room.controller.debugger.holds)
    assert [turn.heard for turn in room.turns] == ["Hello"]
