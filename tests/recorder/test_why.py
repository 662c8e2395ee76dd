"""The record of each decision, through the real tree and store."""

import pytest

from behaviors.converse.examples import EXAMPLES
from models.roles import ToolCall
from store.forgetting import Matching
from store.store import Store
from tests.eyes.room import ANN, person
from tests.mind.week import GREETING, Household
from tests.store.helpers import sql
from tests.voice.home import SILENT, Home


def path(decision):
    return {visit.node: visit for visit in decision.trail.path}


def moves(decision, machine):
    return [move.dest for move in decision.trail.transitions if move.machine == machine]


async def after_a_restart(home, decision_id=None):
    await home.store.labels([])  # waits for the writes
    return await Store(home.store.data_dir).decision(decision_id)


async def test_a_reply_has_its_path_transitions_verdict_evidence_and_times(home):
    await home.type("The passport is in the blue drawer.")
    turn = await home.talk("Where is the passport?")

    why = await home.commands.why()

    assert (why.id, why.outcome, why.reply) == (turn.id, "answered", turn.reply)
    nodes = list(path(why))
    assert nodes[0] == "Converse"
    assert nodes.index("Transcribe") < nodes.index("Reply") < nodes.index("Speak") < nodes.index("Remember")
    assert path(why)["Speak"].status == "SUCCESS"
    assert "Apologise" not in nodes
    assert moves(why, "turn")[-3:] == ["committed", "speaking", "answered"]
    assert moves(why, "floor")[1:] == ["transcribing", "processing", "response_playing", "listening"]
    assert list(map(str, why.trail.gate)) == ["speak reply: done"]
    assert [hit.text for hit in why.evidence] == ["The passport is in the blue drawer."]
    started = next(move.ms for move in why.trail.transitions if move.dest == "speaking")
    assert started == why.timings_ms["started"] > 0
    assert await after_a_restart(home) == await after_a_restart(home, turn.id) == why


async def test_a_silence_names_the_judge_and_a_cough_is_no_decision(home):
    home.chat.script = {"shirt?": SILENT}
    silence = await home.talk("Have you seen my shirt?")
    cough = await home.talk("")

    why = await home.commands.why()

    assert (why.id, why.outcome, why.reason, why.trail.gate) == (silence.id, "silent", "not for me", ())
    assert path(why)["Judge"].reason == "silence"
    assert "Speak" not in path(why)
    rejected = await home.commands.why(cough.id)
    assert (rejected.outcome, rejected.reason) == ("rejected", "empty transcript")


async def test_the_model_is_told_the_record_after_a_restart_and_its_answer_goes_with_it(tmp_path):
    async with Home(tmp_path).running() as home:
        home.chat.script = {"key?": "Look in the garden.", "shirt?": SILENT}
        await home.type("The spare key is under the gnome.")
        await home.type("Where is the spare key?")
        await home.talk("Darling, have you seen my shirt?")
    async with Home(tmp_path).running() as home:
        home.chat.script = {
            "quiet?": ToolCall("why", {"about": "silence"}),
            "say that?": ToolCall("why", {}),
            'gnome."]': "You had told me of a statue.",
        }
        answer = await home.type("Why did you say that?")
        told = home.chat.requests[-1].messages[-1].content
        assert 'you heard: "Where is the spare key?"' in told
        assert "garden" not in told
        assert answer.record.reply == "You had told me of a statue."
        assert "tool why: done" in map(str, (await home.commands.why()).trail.gate)

        await home.type("Why did you stay quiet?")
        told = home.chat.requests[-1].messages[-1].content
        assert "because: not for me" in told
        assert "shirt" not in told

        await home.store.forget(Matching("gnome"))
        assert not sql(tmp_path, "SELECT 1 FROM evidence WHERE text LIKE '%statue%'")
    assert '"Why did you say that?" -> why why("reply")' in EXAMPLES


async def test_a_trail_goes_with_its_turn_and_its_own_terms_match_nothing(home):
    kept = (await home.type("Good morning.")).record
    gone = (await home.type("The code is marmalade.")).record
    assert (await home.store.preview(Matching("floor"))).total == 0

    await home.store.forget(Matching("marmalade"))

    assert await home.commands.why(gone.id) is None
    assert (await home.commands.why()).id == kept.id
    assert sql(home.store.data_dir, "SELECT count(*) FROM decision_trail") == [(1,)]


async def test_a_private_turn_is_explained_without_its_words_and_never_stored(room):
    (track,) = await room.visit(person())
    await room.commands.stop_remembering(track.id)
    await room.type("This is a secret.")

    why = await room.commands.why()

    assert (why.outcome, why.heard, why.reply) == ("answered", "", "")
    assert "Speak" in path(why)
    assert await after_a_restart(room) is None


@pytest.mark.parametrize("quiet_hours", [None, "07:00-09:00"])
async def test_a_remark_shows_the_notice_branch_whether_it_is_said_or_held_back(tmp_path, quiet_hours):
    household = Household(tmp_path, {"Deliberation": GREETING}, world={"quiet_hours": quiet_hours})
    async with household.running() as home:
        await home.enter(ANN)

        why = await home.commands.why()

        assert next(iter(path(why))) == "Notice"
        assert path(why)["Deliberate"].status == "SUCCESS"
        if quiet_hours:
            assert (why.source, why.outcome, why.reason) == ("notice", "held back", "these are quiet hours")
            assert list(map(str, why.trail.gate)) == ["speak_up remark: refused (these are quiet hours)"]
        else:
            assert (why.source, why.reply) == ("unasked", "Welcome back.")
            assert list(map(str, why.trail.gate)) == ["speak_up remark: done"]
        assert await after_a_restart(home) == why


async def test_a_choice_to_say_nothing_about_an_arrival_is_explained(tmp_path):
    async with Household(tmp_path).running() as home:
        await home.enter(ANN)
        why = await after_a_restart(home)
        assert (why.outcome, why.reason) == ("silence", "nothing needs saying")
        assert list(path(why))[-1] == "Deliberate"
