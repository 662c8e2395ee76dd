from typing import Literal

import pytest
from pydantic import Field

from behaviors.think.asking import Form
from models import weights
from models.builtin.chat_engine import Chat
from models.roles import ChatRequest, Message
from tests.models.asking import request


class Story(Form):
    mood: Literal["calm", "wild"]
    chapters: list[str] = Field(min_length=1)
    ending: str


FORM = ChatRequest([Message("user", "Tell a very long story. " * 20)], (), 48, Story.model_json_schema())


@pytest.fixture(scope="module")
def engine():
    return Chat(1024, weights.pull("smollm2-135m"))


def test_the_smallest_model_fills_a_form_within_its_tokens(engine):
    assert Story.model_validate_json("".join(engine.reply(FORM))).chapters


def test_a_form_that_is_cut_short_leaves_the_conversation_read(engine):
    question = request("My passport is in the blue drawer. " * 5 + "Where is it?", max_tokens=4)
    answer = "".join(engine.reply(question))
    thought = engine.reply(FORM)
    next(thought)
    thought.close()
    before = engine.tokens_read()
    assert "".join(engine.reply(question)) == answer
    assert engine.tokens_read() - before <= 4
