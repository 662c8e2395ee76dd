"""The chat role's contract, on scripted servers, two real ones and the built-in model."""

import asyncio
import contextlib
from unittest import mock

import httpx
import pytest

from config.faults import Fault
from config.settings import ChatSettings
from models import weights
from models.backends import open_chat
from models.remote import wire
from models.roles import ChatRequest, Message, ToolCall
from tests.models import real_servers
from tests.models.asking import CORRECT, STAY_SILENT, ask, request, tool
from tests.models.servers import KEY, Ollama, Omnius, OpenAi

SCRIPTED = {"openai": OpenAi, "ollama": Ollama, "omnius": Omnius}


@pytest.fixture(scope="module")
def real_ollama(tmp_path_factory):
    with real_servers.ollama(tmp_path_factory.mktemp("ollama")) as served:
        yield served


@pytest.fixture(scope="module")
def real_llama_server(real_ollama):
    with real_servers.llama_server(real_ollama[1], KEY) as url:
        yield url


@pytest.fixture(params=[*SCRIPTED, "builtin", "real ollama", "real llama-server"])
async def chat(request, settings_if_real):
    async with contextlib.AsyncExitStack() as stack:
        settings = settings_if_real
        if settings is None:
            server = await stack.enter_async_context(SCRIPTED[request.param]())
            settings = server.settings(ChatSettings)
        yield await stack.enter_async_context(open_chat(settings))


@pytest.fixture
def settings_if_real(request):
    kind = request.node.callspec.params["chat"]
    if kind == "builtin":
        return ChatSettings(backend="builtin", model=weights.pull("smollm2-135m").name)
    if kind == "real ollama":
        return ChatSettings(backend="ollama", url=request.getfixturevalue("real_ollama")[0])
    if kind == "real llama-server":
        url = request.getfixturevalue("real_llama_server")
        return ChatSettings(backend="openai", url=url, api_key_env="TEST_KEY")
    return None


async def test_it_streams_text_and_lists_its_models(chat):
    pieces = await ask(chat, "What is the capital of France?")
    assert pieces and all(isinstance(piece, str) and piece for piece in pieces)
    assert "<|im_" not in "".join(pieces)
    assert await chat.choices()


async def test_it_takes_tools_and_their_results(chat):
    call = ToolCall("correct", {"old": "red", "new": "blue"}, "call1")
    messages = [
        Message("user", "It is blue."),
        Message("assistant", "", call),
        Message("tool", "Done.", call),
    ]
    messages += [Message("assistant", "Noted."), Message("user", "What is the capital of France?")]
    items = [item async for item in chat.stream(ChatRequest(messages, [CORRECT, STAY_SILENT], 200))]
    assert items and all(isinstance(item, str) or item.name in ("correct", "stay_silent") for item in items)


async def test_it_answers_after_a_stream_is_dropped(chat):
    async with contextlib.aclosing(chat.stream(request("Tell a very long story.", max_tokens=900))) as stream:
        assert await anext(stream)
    assert await ask(chat, "What is the capital of France?")


async def test_a_real_llama_server_refuses_an_overlong_prompt(real_llama_server):
    settings = ChatSettings(backend="openai", url=real_llama_server, api_key_env="TEST_KEY")
    async with open_chat(settings) as chat:
        with pytest.raises(Fault, match="exceed_context_size_error"):
            await ask(chat, "word " * 3000)


async def test_a_real_llama_server_is_not_left_to_drop_the_tools(real_llama_server):
    settings = ChatSettings(backend="openai", url=real_llama_server, api_key_env="TEST_KEY")
    async with open_chat(settings) as chat:
        with pytest.raises(Fault, match="lower context_tokens"):  # so the description reached the prompt
            await ask(chat, "Hello", [tool("wordy", "word " * 3000)])


async def test_a_real_llama_server_refuses_a_wrong_key_on_opening(real_llama_server):
    with pytest.raises(Fault, match="401"):
        await open_chat(ChatSettings(backend="openai", url=real_llama_server)).__aenter__()


async def test_a_real_ollama_keeps_to_itself_the_reasoning_of_a_model_that_must_reason(real_ollama):
    template = real_servers.TEMPLATE.replace(
        "{{ .Content }}", "{{ if .Thinking }}<think>{{ .Thinking }}</think>{{ end }}{{ .Content }}"
    )
    async with httpx.AsyncClient(base_url=real_ollama[0], trust_env=False, timeout=60) as client:
        made = {"model": "thinker", "from": "smol", "template": template + "<think>\n", "stream": False}
        (await client.post("api/create", json=made)).raise_for_status()
        try:
            with mock.patch.multiple(wire, REASONING_TOKENS=1, TEMPERATURE=0):
                settings = ChatSettings(backend="ollama", url=real_ollama[0], model="thinker")
                async with open_chat(settings) as chat:
                    with pytest.raises(Fault, match="ran out of tokens"):
                        await anext(chat.stream(request("Hello", max_tokens=2)))
        finally:
            await client.request("DELETE", "api/delete", json={"model": "thinker"})


async def test_a_model_that_a_real_ollama_lacks_comes_with_its_remedy(real_ollama):
    with pytest.raises(Fault, match="ollama pull absent"):
        await open_chat(ChatSettings(backend="ollama", url=real_ollama[0], model="absent")).__aenter__()


@pytest.mark.parametrize("kind", SCRIPTED.values())
async def test_text_comes_without_reasoning_and_calls_come_whole(kind):
    async with kind() as server, open_chat(server.settings(ChatSettings)) as chat:
        server.calls = [("correct", {"old": "a", "new": 'b "c"'}), ("stay_silent", {})]
        *text, first, second = await ask(chat, "Hello", [CORRECT, STAY_SILENT])
    assert "".join(text) == "It is noon."
    assert [(call.name, call.arguments) for call in (first, second)] == server.calls


@pytest.mark.parametrize("kind", [OpenAi, Ollama])
@pytest.mark.parametrize("mishap", ["end midway", "error midway", "drop midway", "hang midway"])
async def test_half_a_stream_is_a_fault_and_nothing_is_said_twice(kind, mishap):
    pieces = []
    async with kind() as server, open_chat(server.settings(ChatSettings, timeout_seconds=1)) as chat:
        server.mishaps = [mishap]
        with pytest.raises(Fault):
            async for piece in chat.stream(request("Hello")):
                pieces.append(piece)
    assert pieces == ["It "]
    assert len(server.work) == 1


@pytest.mark.parametrize("kind", [OpenAi, Ollama])
async def test_dropping_a_stream_closes_the_socket(kind):
    async with kind() as server, open_chat(server.settings(ChatSettings)) as chat:
        server.mishaps = ["hang midway"]
        async with contextlib.aclosing(chat.stream(request("Hello"))) as stream:
            assert await anext(stream) == "It "
        await asyncio.wait_for(server.hung_up.wait(), 10)


async def test_an_ollama_model_without_tools_gets_them_in_the_same_request():
    async with Ollama() as server, open_chat(server.settings(ChatSettings, model="plain")) as chat:
        server.words = ["stay", "_silent(", '"a television"', ")"]
        assert await ask(chat, "And now sport.", [STAY_SILENT]) == [
            ToolCall("stay_silent", {"reason": "a television"})
        ]
        assert await chat.choices() == ["first:latest", "plain:latest"]  # no cloud model, no embedder
    [body] = server.work
    assert "stay_silent" in body["messages"][0]["content"]


async def test_ollama_prefers_the_model_that_is_already_loaded():
    async with Ollama() as server:
        server.answers["GET /api/ps"] = (
            200,
            {"models": [{"name": "embed:latest"}, {"name": "plain:latest"}]},
        )
        async with open_chat(server.settings(ChatSettings)) as chat:
            assert "plain:latest" in chat.description
