"""The built-in chat model fills in forms with nonsense, which must reach nobody's ears."""

import contextlib
from functools import partial

from behaviors.dream.revise import DOCUMENTS
from models.builtin.local import BuiltinChat
from store import documents, notices
from store.reviews import STRATEGY
from tests.eyes.room import ANN
from tests.mind.week import GREETING, PREFERENCE, Household, Thinker


class SmallThinker(Thinker, BuiltinChat):
    """Scripted, but of the built-in kind."""


async def a_morning(tmp_path, **chat):
    small = SmallThinker(None)
    stand_ins = {"chat": partial(contextlib.nullcontext, small)}
    home = Household(tmp_path / "data", {"Deliberation": GREETING}, ("vlm",), stand_ins, chat=chat)
    home.chat, small.home = small, home
    async with home.running():
        await home.enter(ANN)
        await home.type(PREFERENCE)
        await home.pass_time(50, 5)
        await home.commands.dream()
        await home.pass_time(2)
        await home.type("Hello")
        written = {each.name: each.text for each in await home.store.query(documents.in_force)}
        return home, written, await home.store.query(notices.latest, 9)


async def test_what_it_concludes_is_shown_but_neither_said_nor_put_in_prompts(tmp_path):
    home, written, (noticed,) = await a_morning(tmp_path)
    assert home.unasked == [] and "chat.trusted" in noticed.held_back
    assert written[STRATEGY] == "Suggested: keep your answers very short"
    assert set(written) == {STRATEGY, *DOCUMENTS}
    first, last = (request.messages[0] for request in home.chat.requests if not request.schema)
    assert first == last
    assert home.chat.asked("Research") == home.chat.asked("Amendment") == []


async def test_the_owner_may_trust_it(tmp_path):
    home, _, _ = await a_morning(tmp_path, trusted=True)
    assert home.said_unasked == [GREETING["words"]]
    assert all(f"[{name}: " in home.chat.prompt for name in (STRATEGY, *DOCUMENTS))
