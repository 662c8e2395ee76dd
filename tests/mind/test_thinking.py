from typing import Literal

import pytest
from pydantic import Field

from behaviors.nodes import sequence
from behaviors.think.asking import Form, InvalidAnswer, ask
from behaviors.think.thought import Lull, Thought
from config.faults import Fault
from store import documents
from store.conclusions import Outdated
from store.documents import Draft
from store.forgetting import Matching
from tests.eyes.room import Room


class Weather(Form):
    sky: Literal["clear", "grey"] = Field(description="How is the sky?")


class Wonder(Thought[str]):
    title = "Wonder"

    def __init__(self, board):
        super().__init__(board)
        self.answers, self.given_up = [], []

    def waiting(self):
        return [] if self.answers else ["today"]

    async def think(self, item):
        self.answers.append(await ask(self.board, Weather, "Judge the weather.", "Look up."))

    def gave_up(self, item, fault):
        self.given_up.append(item)


@pytest.fixture
async def room(tmp_path):
    async with Room(tmp_path / "data", cameras=()).running() as room:
        yield room


def wondering(room):
    leaf = Wonder(room.board)
    room.controller.tree.children[-1].add_child(sequence("Muse", Lull(room.board, 20), leaf))
    room.controller.observer.reshape()
    return leaf


@pytest.mark.parametrize(
    "text",
    ['{"sky": "grey"}', '```json\n{"sky": "grey"}\n```', '<think>{"sky": "clear"}?</think>{"sky":"grey"}'],
)
async def test_only_the_form_is_kept(room, text):
    room.chat.script = {"Look up.": text}
    assert await ask(room.board, Weather, "Judge the weather.", "Look up.") == Weather(sky="grey")
    assert '- sky ("clear" or "grey"): How is the sky?' in room.chat.prompt


@pytest.mark.parametrize(
    "text",
    ["Grey.", '{"sky": "gr', '{"sky": "pink"}', '{"sky": "grey", "mood": 1}', '<think>{"sky": "grey"}'],
)
async def test_an_invalid_answer_is_refused_and_the_model_stays_healthy(room, text):
    room.chat.script = {"Look up.": text}
    with pytest.raises(InvalidAnswer):
        await ask(room.board, Weather, "Judge the weather.", "Look up.")
    assert room.board.chat.part


async def test_a_server_that_refuses_forms_stays_open_for_replies(room):
    room.chat.script = {"Look up.": Fault("It answered 400", "see its log")}
    with pytest.raises(Fault, match="400"):
        await ask(room.board, Weather, "Judge the weather.", "Look up.")
    assert room.board.chat.part is room.chat


async def test_an_invalid_answer_is_not_asked_for_again_and_again(room):
    leaf = wondering(room)
    await room.idle(600, step=10)
    assert (len(room.chat.requests), leaf.answers, leaf.given_up) == (2, [], ["today"])


async def test_speech_cancels_thought_and_it_is_taken_up_after_a_lull(room):
    room.chat.script = {"Look up.": '{"sky": "clear"}'}
    room.chat.may_answer.clear()
    leaf = wondering(room)
    await room.idle(21, step=1)
    await room.say("Hello")
    assert room.chat.cancelled == 1
    room.chat.may_answer.set()
    await room.hear_out()
    await room.idle(15, step=1)
    assert leaf.answers == []
    await room.idle(10, step=1)
    assert leaf.answers == [Weather(sky="clear")]


async def test_a_document_goes_back_to_the_last_version_whose_evidence_is_left(room):
    store = room.store
    await room.type("I keep a quokka")
    await room.stored()
    said = (await store.search("quokka"))[0].id
    first = await store.commit(documents.revise, Draft("Pets", 1, "None.", "model"))
    second = await store.commit(documents.revise, Draft("Pets", 2, "One.", "model", (said,), first))
    with pytest.raises(Outdated):
        await store.commit(documents.revise, Draft("Pets", 3, "Late.", "model", (), first))
    await store.commit(documents.revert, 4, second)
    assert [version.text for version in await store.query(documents.versions, "Pets")] == [
        "One.",
        "One.",
        "None.",
    ]
    await store.forget(Matching("quokka"))
    assert [version.text for version in await store.query(documents.in_force)] == ["None."]
    with pytest.raises(Outdated):
        await store.commit(documents.revise, Draft("Pets", 5, "One.", "model", (said,)))
    assert await store.verify() == []
