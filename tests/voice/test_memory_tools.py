from models.roles import ToolCall
from store.forgetting import Matching
from tests.voice.home import Home

FACT = "My passport is in the blue drawer."
REMEMBER = ToolCall("remember", {"fact": FACT, "subject": "passport", "attribute": "location"})
FORGET = {
    "Forget that document, please.": ToolCall("forget", {"words": "passport"}),
    "ask for a yes.": "Shall I erase those for good?",
    "Yes, do it.": ToolCall("confirm_forgetting", {}),
}


async def remembered(home, query):
    await home.stored()
    return [hit.text for hit in await home.store.search(query, relevant_only=True)]


async def test_a_fact_reaches_the_prompt_after_a_restart_and_thirty_newer_turns(tmp_path):
    async with Home(tmp_path).running(with_line=False) as home:
        for text in (FACT, *(f"The number of the day is {n}." for n in range(30))):
            await home.type(text)
    async with Home(tmp_path).running(with_line=False) as home:
        answer = await home.type("Where is my passport?")
    assert FACT in home.chat.prompt
    assert FACT in [hit.text for hit in answer.record.evidence]


async def test_a_tool_waits_for_the_commit_and_a_discarded_draft_leaves_nothing(home):
    home.chat.script = {"Remember where it is": REMEMBER}
    await home.say("Remember where it is")
    await home.wait(0.4)
    assert len(home.chat.requests) == 1
    turn = await home.talk("Remember where it is... no, never mind.")
    assert turn.facts == turn.tags == ()


async def test_remembering_and_correcting(home):
    moved = "My passport is in the safe."
    home.chat.script = {
        "Keep this in mind.": ["I will remember that.", REMEMBER],
        "I moved it.": ToolCall("correct", {"old": "passport in the blue drawer", "new": moved}),
    }
    first = await home.talk("Keep this in mind.")
    assert len(home.chat.requests) == 1 and [tag.text for tag in first.tags] == ["remember: done"]
    assert await remembered(home, "Where is my passport?") == [FACT]
    assert (await home.talk("I moved it.")).outcome == "answered"
    assert await remembered(home, "Where is my passport?") == [moved]


async def test_a_name_is_kept(home):
    home.chat.script = {"Call me Sam.": ToolCall("set_name", {"name": "Sam"})}
    await home.talk("Call me Sam.")
    await home.talk("I play the oboe.")
    await home.stored()
    assert (await home.store.search("oboe"))[0].speaker == "Sam"


async def test_what_the_model_searches_for_becomes_the_turns_evidence(home):
    await home.talk(FACT)
    await home.stored()
    home.chat.script = {"Where is it?": ToolCall("search_memory", {"query": "passport"})}
    turn = await home.talk("Where is it?")
    assert FACT in home.chat.requests[-1].messages[-1].content
    assert FACT in [hit.text for hit in turn.evidence]


async def test_forgetting_asks_first_and_then_leaves_no_byte_and_no_history(home, tmp_path):
    home.chat.script = FORGET
    await home.talk(FACT)
    await home.stored()
    assert (await home.talk("Forget that document, please.")).reply == "Shall I erase those for good?"
    assert await remembered(home, "passport") == [FACT]

    assert (await home.talk("The drawer thing? Yes, do it.")).outcome == "answered"
    assert "were erased" in home.chat.prompt and "blue" not in home.chat.prompt
    await home.talk("What did I say?")
    assert "drawer" not in home.chat.prompt
    await home.stored()
    assert not [path for path in tmp_path.rglob("*") if path.is_file() and b"drawer" in path.read_bytes()]


async def test_the_model_cannot_give_the_yes_itself_or_use_a_stale_one(home):
    confirm = FORGET["Yes, do it."]
    await home.talk(FACT)
    await home.stored()
    home.chat.script = FORGET | {"ask for a yes.": confirm}
    turn = await home.talk("Forget that document, please.")
    assert [tag.text for tag in turn.tags] == ["forget: done", "confirm_forgetting: refused"]
    await home.talk("No, leave it.")
    assert [tag.text for tag in (await home.talk("Yes, do it.")).tags] == ["confirm_forgetting: refused"]
    assert await remembered(home, "passport") == [FACT]


async def test_forgetting_from_elsewhere_clears_the_running_conversation(home):
    await home.talk(FACT)
    await home.stored()
    await home.store.forget(Matching("passport"))
    await home.talk("What did I say?")
    assert "drawer" not in home.chat.prompt
    assert "drawer" not in repr(home.controller.snapshot)


async def test_wrong_calls_are_explained_to_the_model_and_cannot_loop(home):
    home.chat.script = {"Do it.": ToolCall("remember", {"fact": 3}), "string.": ToolCall("rm", {})}
    turn = await home.talk("Do it.")
    results = [message.content for message in home.chat.requests[-1].messages if message.role == "tool"]
    assert results[0].startswith("Wrong arguments") and results[1] == "There is no such tool."
    assert home.chat.requests[-1].tools == [] and turn.outcome == "answered"


async def test_the_tree_expires_old_recordings_but_not_what_was_said(tmp_path):
    async with Home(tmp_path, memory={"raw_media_hours": 0}).running() as home:
        await home.talk(FACT)
        assert any(tag.kind == "audio" for tag in (await home.stored())[0].tags)
        home.clock.seconds += 61
        await home.wait(0.1)
        (turn,) = await home.stored()
    assert turn.heard == FACT and not any(tag.kind == "audio" for tag in turn.tags)
