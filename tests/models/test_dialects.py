"""Where servers that share a protocol differ: fields, limits, names and ways to end."""

import asyncio

import pytest

from config.faults import Fault
from config.settings import AsrSettings, ChatSettings
from models.backends import open_chat, open_recogniser
from models.remote import wire
from models.roles import ToolCall
from tests.models.asking import CORRECT, STAY_SILENT, ask
from tests.models.servers import TONE, HostedOpenAi, LlamaServer, Ollama, OpenAi, WithoutTools, openai_error

SILENCE = [ToolCall("stay_silent", {"reason": "a television"})]


@pytest.fixture
def waits(monkeypatch):
    waited, sleep = [], asyncio.sleep

    async def note(seconds):
        waited.extend([seconds] if seconds else [])
        await sleep(0)

    monkeypatch.setattr(asyncio, "sleep", note)
    return waited


@pytest.mark.parametrize(
    ("status", "headers", "wait"),
    [(429, {"Retry-After": "2"}, 2), (429, {}, 0.5), (503, {"Retry-After": "1"}, 1)],
)
async def test_a_busy_server_is_asked_again_when_it_says(status, headers, wait, waits):
    async with OpenAi() as server, open_chat(server.settings(ChatSettings)) as chat:
        server.mishaps = [openai_error("Slow down", status, **headers)]
        assert await ask(chat, "Hello") == server.words
        assert waits == [wait]


@pytest.mark.parametrize(
    ("status", "code", "after", "remedy"),
    [
        (429, "rate_limit_exceeded", "20", "raise its rate limit"),
        (503, None, "Wed, 21 Oct 2037 07:28:00 GMT", "wait"),
        (429, "insufficient_quota", "0", "add credit"),
        (400, "context_length_exceeded", "0", "lower context_tokens"),
    ],
)
async def test_what_a_short_wait_cannot_mend_is_a_fault_with_its_own_remedy(status, code, after, remedy):
    async with OpenAi() as server, open_chat(server.settings(ChatSettings)) as chat:
        server.mishaps = [openai_error("No", status, code, **{"Retry-After": after})]
        with pytest.raises(Fault, match=remedy):
            await ask(chat, "Hello")
        assert len(server.work) == 1


@pytest.mark.parametrize("kind", [OpenAi, Ollama])
async def test_unicode_line_separators_are_text(kind):
    async with kind() as server, open_chat(server.settings(ChatSettings)) as chat:
        server.words = ["One\u2028two", "\x85", "three\u2029"]
        assert await ask(chat, "Hello") == server.words


@pytest.mark.parametrize(
    ("kind", "calls"), [(OpenAi, []), (Ollama, []), (OpenAi, [("correct", {"old": "a", "new": "b"})])]
)
async def test_a_limit_met_in_reasoning_or_in_a_call_is_named_and_not_retried(kind, calls):
    async with kind() as server, open_chat(server.settings(ChatSettings)) as chat:
        server.ending = "length"
        assert await ask(chat, "Hello") == server.words
        server.words, server.calls = [], calls
        with pytest.raises(Fault, match="ran out of tokens"):
            await ask(chat, "Hello", [CORRECT])
        assert len(server.work) == 2


async def test_a_reply_that_a_filter_stopped_is_not_whole():
    async with OpenAi() as server, open_chat(server.settings(ChatSettings)) as chat:
        server.ending = "content_filter"
        with pytest.raises(Fault, match="broke off"):
            await ask(chat, "Hello")


async def test_calls_with_no_index_stay_apart():
    async with OpenAi() as server, open_chat(server.settings(ChatSettings)) as chat:
        server.numbers_its_calls, server.words = False, []
        server.calls = [("correct", {"old": "a", "new": "b"}), ("correct", {"old": "c", "new": "d"})]
        assert [(call.name, call.arguments) for call in await ask(chat, "Hello", [CORRECT])] == server.calls


async def test_a_hosted_reasoning_model_is_refused_each_field_once():
    async with HostedOpenAi() as server, open_chat(server.settings(ChatSettings)) as chat:
        for _ in range(2):
            assert await ask(chat, "Hello") == server.words
    assert server.seen.count("POST /v1/chat/completions") == 4
    assert server.work[0]["max_completion_tokens"] > wire.REASONING_TOKENS


async def test_a_refusal_that_stays_is_a_fault():
    async with OpenAi() as server, open_chat(server.settings(ChatSettings)) as chat:
        server.mishaps = [openai_error("It does not support tools") for _ in range(3)]
        with pytest.raises(Fault, match="400"):
            await ask(chat, "Hello", [CORRECT])
        assert len(server.work) == 2


@pytest.mark.parametrize("model", ["gpt-4o-transcribe", "gpt-transcribe"])
async def test_a_recogniser_with_no_verbose_json_is_heard(model):
    async with HostedOpenAi() as server, open_recogniser(server.settings(AsrSettings, model=model)) as asr:
        assert (await asr.transcribe(TONE)).text == "Hello there."


@pytest.mark.parametrize(
    "refusal", ["m:latest does not support tools", '"auto" tool choice requires --enable-auto-tool-choice']
)
async def test_a_server_that_refuses_tools_gets_them_in_the_prompt(refusal):
    async with WithoutTools() as server, open_chat(server.settings(ChatSettings)) as chat:
        server.refusal, server.words = refusal, ['stay_silent("a television")']
        assert await ask(chat, "And now sport.", [STAY_SILENT]) == SILENCE


@pytest.mark.parametrize("supports_tools", [True, False])
async def test_llama_server_gets_tools_in_the_way_that_its_template_reads(supports_tools):
    async with LlamaServer() as server:
        server.supports_tools = supports_tools
        async with open_chat(server.settings(ChatSettings)) as chat:
            await ask(chat, "And now sport.", [STAY_SILENT])
    [body] = server.work
    assert ("tools" in body) == supports_tools != ("stay_silent" in body["messages"][0]["content"])


@pytest.mark.parametrize(("listing", "names"), [([{"id": "m"}], ["m"]), ({"data": None}, [])])
async def test_a_catalogue_may_be_a_bare_list_or_null(listing, names):
    async with OpenAi() as server:
        server.answers = {"GET /v1/models": (200, listing), "POST /v1/chat/completions": (400, {})}
        async with open_chat(server.settings(ChatSettings)) as chat:
            assert await chat.choices() == names


async def test_a_url_without_its_prefix_is_a_fault_before_anyone_asks():
    async with OpenAi() as server:
        server.answers = {"GET /models": (404, {}), "POST /chat/completions": (404, {})}
        with pytest.raises(Fault, match="no chat route"):
            async with open_chat(server.settings(ChatSettings, url=server.url.removesuffix("/v1"))):
                pass


@pytest.mark.parametrize(
    ("shown", "must_reason", "think"),
    [
        ({}, False, False),
        ({}, True, True),
        ({"details": {"family": "gptoss"}}, True, "low"),
        ({"thinking": {"values": [False, True]}}, False, False),
        ({"thinking": {"values": ["low", "high"]}}, True, "low"),
    ],
)
async def test_an_ollama_model_reasons_as_little_as_it_can_and_never_aloud(shown, must_reason, think):
    async with Ollama() as server:
        server.abilities["first:latest"].append("thinking")
        server.shown, server.must_reason = shown, must_reason
        async with open_chat(server.settings(ChatSettings)) as chat:
            assert await ask(chat, "Hello") == server.words
    [body] = server.work
    assert body["think"] == think
    assert (body["options"]["num_predict"] > wire.REASONING_TOKENS) == must_reason


@pytest.mark.parametrize("model", [None, "first", "FIRST:Latest"])
async def test_ollama_finds_a_model_in_any_case_and_beside_a_damaged_one(model):
    async with Ollama() as server:
        server.abilities = {"damaged:latest": None, **server.abilities}
        async with open_chat(server.settings(ChatSettings, model=model)) as chat:
            assert "first:latest" in chat.description
            assert await chat.choices() == ["first:latest", "plain:latest"]
