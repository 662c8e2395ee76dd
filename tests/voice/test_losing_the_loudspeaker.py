"""A loudspeaker that goes while a reply is playing."""

REPLY = "It was on the desk, right beside your keyboard, when I last saw it this morning."


async def begin_reply(home):
    home.chat.script["is it?"] = REPLY
    await home.say("Where is it?")
    await home.wait_until(lambda: home.sounding)


async def unplug(home, seconds):
    line, home.line = home.line, None
    home.controller.parts.line = None
    await home.wait(seconds)
    home.controller.parts.line = home.line = line


async def test_one_that_is_soon_back_plays_the_whole_reply(home):
    await begin_reply(home)
    await unplug(home, 1)
    await home.hear_out()
    assert [(turn.outcome, turn.reply) for turn in home.turns] == [("answered", REPLY)]


async def test_one_that_stays_away_fails_the_reply(home):
    await begin_reply(home)
    await unplug(home, 3)
    assert [(turn.outcome, turn.reason) for turn in home.turns] == [("failed", "the loudspeaker was lost")]


async def test_one_that_goes_again_is_not_waited_for(home):
    await begin_reply(home)
    await unplug(home, 1)
    await home.wait(1.5)
    await unplug(home, 0.1)
    assert home.outcomes == ["failed"]
