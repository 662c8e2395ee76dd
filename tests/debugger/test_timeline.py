import random

import pytest
from py_trees import behaviour, composites
from py_trees.common import Status

from behaviors import nodes
from controller import timeline
from controller.board_access import board_access
from controller.snapshot import NodeRow
from store.forgetting import Matching
from tests.eyes.room import ANN, Room, face, person
from tests.voice.home import SILENT, ToolCall

CONVERSE = "Egg/Act/Converse"
SPEAK = f"{CONVERSE}/Settle/Answer/Deliver/Speak"


def everything(home):
    kept = home.controller.timeline
    return repr((kept.past(), kept.turns, kept.state, home.controller.snapshot.tick))


async def test_tree_machines_and_blackboard_go_back_together(home):
    turn = await home.talk("What time is it?")
    await home.wait(1)
    past = await home.commands.past()
    then = past.state_at(past.index_of_turn(turn.id))
    assert (then[SPEAK][0], then["machine:floor"][0]) == ("RUNNING", "response_playing")
    assert [(id, row[0]) for id, row in then["turns"]] == [(turn.id, "speaking")]
    assert then["board:history"] == "0 turns"

    now = past.state_at(past.index_at(home.clock.now()))
    assert now == home.controller.snapshot.state
    assert (now[SPEAK][0], now["machine:floor"][0], now["board:history"]) == (
        "INVALID",
        "listening",
        "1 turns",
    )
    speak = NodeRow(*now[SPEAK])
    assert (speak.counts, speak.last_run) == ((1, 1, 0, 0), "SUCCESS")
    assert speak.run_seconds == pytest.approx(home.seconds_played, abs=0.1)


async def test_every_move_is_kept_in_order(home):
    began = home.clock.now()
    turn = await home.talk("Hello")
    ticks = (moment.tick for moment in home.controller.timeline.past().moments)
    moves = [moved for tick in ticks if tick.at >= began for moved in tick.moves]
    assert [moved.move.dest for moved in moves if moved.machine in (turn.id, "floor")] == [
        *("audio_detected", "drafting", "committed", "transcribing", "processing"),
        *("response_playing", "speaking", "answered", "listening"),
    ]


async def test_a_quiet_room_adds_nothing_and_ten_minutes_are_kept(tmp_path):
    async with Room(tmp_path, cameras=()).running() as room:
        kept = room.controller.timeline
        await room.type("Hello")
        await room.idle(100, step=5)
        count = len(kept.past().moments)
        await room.idle(400, step=5)
        assert len(kept.past().moments) == count and len(kept.turns) == 1
        await room.idle(300, step=5)
        past = kept.past()
        assert not kept.turns and past.moments[1].tick.at >= room.clock.now() - 600
        assert past.state_at(len(past.moments)) == kept.state


async def test_a_busy_timeline_is_bounded_and_stays_whole(home, monkeypatch):
    monkeypatch.setattr(timeline, "MOST_MOMENTS", 5)
    await home.talk("Hello")
    past = home.controller.timeline.past()
    assert len(past.moments) == 5 and past.state_at(4) == home.controller.snapshot.state


async def test_words_that_were_not_admitted_or_not_for_it_never_show(home):
    await home.say("My secret is marzipan.")
    await home.wait_until(lambda: home.asr.requests and home.controller.conversation.turns[0].draft.words)
    await home.commands.set_muted(True)
    await home.hear_out()
    await home.commands.set_muted(False)
    home.chat.script = {"nougat.": ToolCall(SILENT.name, {"reason": "they talk of nougat"})}
    await home.talk("Pass the nougat.")
    await home.talk("Is it raining?")
    assert home.outcomes == ["rejected", "silent", "answered"]
    assert "raining" in everything(home)
    assert "marzipan" not in everything(home) and "nougat" not in everything(home)


async def test_a_private_persons_words_never_show(tmp_path):
    async with Room(tmp_path, lenses=["faces"]).running() as room:
        await room.visit(person(), faces=[face(ANN)])
        room.board.note(room.board.tracks[0].id, private=True)
        assert (await room.type("My secret is marzipan.")).private
        assert room.controller.timeline.turns and "marzipan" not in everything(room)


@pytest.mark.parametrize("held", [False, True])
async def test_forgetting_empties_it(home, held):
    await home.talk("The key is under the gnome.")
    await home.commands.remind("Move the gnome", "18:00", "", "")
    await home.wait_until(lambda: "Move the gnome" in repr(home.controller.snapshot.state))
    if held:
        home.controller.debugger.begin("page")
        home.controller.debugger.hold()
    await home.stored()
    await home.store.forget(Matching("gnome"))
    await home.wait_until(lambda: home.controller.snapshot.times_forgotten)
    await home.wait(0.5)
    assert "gnome" not in everything(home)
    assert home.controller.snapshot.tree.status == "RUNNING"
    assert home.controller.snapshot.state["machine:chat"][0] == "healthy"


def test_readers_and_writers_come_from_the_leaves_own_source(tmp_path):
    room = Room(tmp_path)
    access = board_access(room.board, room.controller.observer.nodes)

    def names(ids):
        return {id.rpartition("/")[2] for id in ids}

    assert names(access["target"].writers) == {"Choose a target"}
    assert "Focus" in names(access["target"].readers)
    assert (names(access["asr"].readers), access["asr"].writers) == ({"Transcribe"}, [])
    assert "Remember" in names(access["history"].writers)  # by a method of its value
    assert "Speak" in names(access["store"].writers)  # through the gate
    assert "Reply" in names(access["focused_camera"].writers)  # through a tool
    assert "Read" not in names(access["focused_camera"].writers)  # which only lists the tools


def test_our_quicker_nodes_behave_as_those_of_py_trees():
    def trace(leaf, sequence, selector):
        chance, calls = random.Random(1), []

        class Scripted(leaf):
            def __init__(self, name):
                behaviour.Behaviour.__init__(self, name)

            def initialise(self):
                calls.append((self.name, "begins"))

            def update(self):
                return chance.choice([Status.RUNNING, Status.SUCCESS, Status.FAILURE])

            def terminate(self, new_status):
                calls.append((self.name, self.status, new_status))

        a, b, c, d, e, f = map(Scripted, "abcdef")
        both = nodes.together("both", d, selector("either", e, f, memory=True))
        root = selector("root", sequence("first", a, b, memory=False), sequence("then", c, both, memory=True))
        for _ in range(300):
            calls.extend((node.name, node.status) for node in root.tick())
        return calls

    def theirs(kind):
        return lambda name, *children, memory=False: kind(name, memory, children)

    plain = trace(behaviour.Behaviour, theirs(composites.Sequence), theirs(composites.Selector))
    assert trace(nodes.Leaf, nodes.sequence, nodes.first_of) == plain
