from behaviors.think.policy import OBSERVATION_POLICY, Directive, ObservationPolicy
from store import conclusions, documents, notices
from tests.eyes.room import ANN, cup, person
from tests.mind.week import GREETING, SAM, Household
from tests.voice.home import voice

QUESTION = {"decision": "ask", "reason": "a new face", "words": "Hello, I am Egg. Who are you?"}


async def ledger(home):
    entries = [*await home.store.query(notices.latest, 50), *home.controller.snapshot.noticed]
    return sorted(entries, key=lambda entry: entry.time)


async def test_nothing_reaches_out_on_a_timer(home):
    home.forms["Deliberation"] = GREETING
    await home.visit(cup())
    await home.pass_time(7200, 300)
    assert (home.chat.requests, home.vlm.requests, await ledger(home)) == ([], [], [])


async def test_what_the_vision_model_does_not_bear_out_never_reaches_the_chat_model(home):
    home.vlm.answers["Grounding"] = {"changed": False, "account": "It is a coat"}
    await home.idle(1)
    await home.enter(ANN)
    (entry,) = await ledger(home)
    assert (entry.decision, home.chat.requests) == ("silence", []) and "It is a coat" in entry.reason
    before, after = home.vlm.shown[0]
    assert not before.any() and after.any()


async def test_an_invalid_answer_changes_nothing(home):
    home.forms["Deliberation"] = GREETING | {"words": "😊"}
    await home.enter(ANN)
    await home.pass_time(200, 10)
    assert (len(home.chat.requests), home.turns, await home.store.query(notices.latest, 9)) == (1, [], [])
    assert "does not fit" in (await ledger(home))[0].reason


async def test_with_no_vision_model_an_event_fades_and_says_why(tmp_path):
    async with Household(tmp_path / "data", {"Deliberation": GREETING}, lenses=()).running() as home:
        await home.enter(ANN)
        await home.pass_time(100, 5)
        (entry,) = await ledger(home)
        assert entry.faded_to < 0.18 < entry.salience and "no vision model" in entry.reason
        assert home.chat.requests == []


async def test_speech_cancels_deliberation_and_it_is_taken_up_without_looking_again(home):
    home.forms["Deliberation"] = {"decision": "reflect", "reason": "news", "words": "Someone is up early."}
    home.chat.may_answer.clear()
    await home.enter(ANN)
    assert home.chat.thinking
    await home.say("Hello", voice(0.3))
    assert not home.chat.thinking
    home.chat.may_answer.set()
    await home.hear_out()
    await home.pass_time(20)
    assert [item.text for item in await home.store.query(conclusions.reflections, 9)] == [
        "Someone is up early."
    ]
    assert home.vlm.requests.count("Grounding") == 1


async def test_a_remark_meant_for_another_scene_is_not_made(home):
    home.forms["Deliberation"] = GREETING
    home.chat.may_answer.clear()
    await home.enter(ANN)
    await home.visit(person(), person(0.6), seconds=1)
    home.chat.may_answer.set()
    await home.idle(0.5)
    assert ((await ledger(home))[0].held_back, home.turns) == ("the scene has changed since", [])


async def test_one_question_is_open_at_a_time_and_the_model_reads_the_answer(home):
    home.forms["Deliberation"] = QUESTION
    await home.enter(ANN)
    assert "You do not remember seeing them before" in home.chat.prompt
    await home.leave()
    await home.skip_to(0, 8, 20)
    await home.enter(ANN)
    assert "This is visit 2" in home.chat.prompt
    assert (await ledger(home))[-1].held_back == "its last question is still open"
    await home.tell("Annika")
    assert QUESTION["words"] in home.chat.prompt and "may be the answer" in home.chat.prompt
    assert home.said_unasked == [QUESTION["words"]] and home.board.mind.question is None


async def test_the_observation_policy_changes_what_is_worth_a_look(home):
    await home.meet(ANN, "Annika")
    directive = Directive(entity=home.board.tracks[0].profile, action="deprioritize", reason="she lives here")
    policy = ObservationPolicy(directives=(directive,)).model_dump_json()
    await home.store.commit(documents.revise, documents.Draft(OBSERVATION_POLICY, 1, policy, "a dream"))
    await home.commands.recollect()
    await home.leave()
    for hour, who in ((12, ANN), (16, SAM)):
        await home.skip_to(0, hour)
        await home.enter(who)
        await home.leave()
    arrivals = [entry.decision for entry in await ledger(home) if "came" in entry.event]
    assert arrivals[-2:] == ["ignored", "silence"]
    assert any("policy" in entry.reason for entry in await ledger(home))


async def test_nothing_is_noticed_of_someone_who_asked_not_to_be_remembered(home):
    await home.enter(ANN)
    await home.commands.stop_remembering(home.board.tracks[0].id)
    before = await ledger(home)
    await home.leave()
    await home.skip_to(0, 12)
    await home.enter(ANN)
    await home.leave()
    assert await ledger(home) == before
