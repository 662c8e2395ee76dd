import pytest

from models.prompted_tools import with_prompted_tools
from models.roles import ToolCall
from tests.models.asking import CORRECT, STAY_SILENT, request


async def adapted(pieces, words="Hello", sent=None):
    async def model(plain):
        if sent is not None:
            sent.append(plain)
        for piece in pieces:
            yield piece

    return [item async for item in with_prompted_tools(model, request(words, [STAY_SILENT, CORRECT]))]


@pytest.mark.parametrize(
    ("reply", "call"),
    [
        ('stay_silent("side talk")', ToolCall("stay_silent", {"reason": "side talk"})),
        (" stay_silent() and more", ToolCall("stay_silent", {})),
        ("correct('a (b)', new=\"c\")", ToolCall("correct", {"old": "a (b)", "new": "c"})),
    ],
)
async def test_a_call_is_read_however_it_is_split(reply, call):
    assert await adapted(reply) == await adapted([reply]) == [call]


@pytest.mark.parametrize(
    "reply", ["correct", "correct, it is.", "stay here", 'The sign says correct("a", "b")']
)
async def test_words_are_passed_on_whole(reply):
    assert "".join(await adapted(reply)) == reply


async def test_words_are_not_held_back():
    assert await adapted(["It", " is", " noon"]) == ["It", " is", " noon"]


@pytest.mark.parametrize("reply", ['correct("a", ', "correct(print(1))", "correct({[]: 1})", "stay_sil"])
async def test_a_broken_call_is_neither_spoken_nor_made(reply):
    assert await adapted(reply) == []


async def test_the_offer_is_in_the_prefix_that_requests_share():
    sent = []
    await adapted("", "One", sent)
    await adapted("", "Two", sent)
    assert sent[0].messages[:-1] == sent[1].messages[:-1]
    assert "stay_silent" in sent[0].messages[0].content
    assert (sent[0].messages[-1].content, sent[0].tools) == ("One", ())
