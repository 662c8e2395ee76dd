"""Every HTTP backend of every role, against every way that a server can fail."""

import asyncio
from dataclasses import dataclass

import pytest

from config.faults import Fault
from config.settings import AsrSettings, ChatSettings, SoundsSettings, TtsSettings
from models import backends
from models.remote import service
from tests.models.asking import ask
from tests.models.servers import KEY, TONE, Ollama, Omnius, OpenAi, WhisperService

ROLES = {
    "asr": (backends.open_recogniser, AsrSettings, lambda backend: backend.transcribe(TONE)),
    "chat": (backends.open_chat, ChatSettings, lambda backend: ask(backend, "private words")),
    "tts": (backends.open_synthesiser, TtsSettings, lambda backend: backend.synthesise("private words")),
    "sounds": (backends.open_sound_classifier, SoundsSettings, lambda backend: backend.classify(TONE)),
}
SERVERS = {
    "asr": (OpenAi, WhisperService, Omnius),
    "chat": (OpenAi, Ollama, Omnius),
    "tts": (OpenAi, Omnius),
    "sounds": (Omnius,),
}
GLITCHES = [500, "garbage", "wrong shape", "drop"]


@dataclass
class Case:
    role: str
    server: object

    def open(self, **more):
        opener, kind, _ = ROLES[self.role]
        return opener(self.server.settings(kind, **more))

    def use(self, backend):
        return ROLES[self.role][2](backend)


@pytest.fixture(
    params=[(role, server) for role, servers in SERVERS.items() for server in servers],
    ids=lambda param: f"{param[0]}-{param[1].backend}",
)
async def case(request):
    role, kind = request.param
    async with kind() as server:
        yield Case(role, server)


@pytest.mark.parametrize("mishap", GLITCHES)
async def test_one_glitch_is_retried_and_two_are_a_fault_that_quotes_nothing(case, mishap):
    async with case.open() as backend:
        case.server.mishaps = [mishap]
        assert await case.use(backend)
        case.server.mishaps = [mishap] * 2
        with pytest.raises(Fault) as raised:
            await case.use(backend)
        assert len(case.server.work) == 4
        assert KEY not in str(raised.value) and "private" not in str(raised.value)
        assert await case.use(backend)


async def test_a_refusal_is_not_retried(case):
    async with case.open() as backend:
        case.server.mishaps = [400]
        with pytest.raises(Fault, match=r"400 \(some_code\)"):
            await case.use(backend)
        assert len(case.server.work) == 1


async def test_a_hang_is_a_fault_and_does_not_hold_up_the_next_request(case):
    async with case.open(timeout_seconds=1) as backend:
        case.server.mishaps = ["hang"]
        with pytest.raises(Fault, match="in time"):
            await case.use(backend)
        assert len(case.server.work) == 1
        assert await case.use(backend)


async def test_cancelling_closes_the_socket(case):
    async with case.open() as backend:
        case.server.mishaps = ["hang"]
        task = asyncio.ensure_future(case.use(backend))
        await case.server.hanging.wait()
        task.cancel()
        await asyncio.wait_for(case.server.hung_up.wait(), 10)
        assert await case.use(backend)


async def test_requests_share_one_connection_and_visit_no_proxy(case, monkeypatch):
    async with OpenAi() as proxy:
        monkeypatch.setenv("http_proxy", proxy.url)
        monkeypatch.setenv("no_proxy", "")
        async with case.open() as backend:
            for _ in range(3):
                await case.use(backend)
    assert len(case.server.peers) == 1
    assert not proxy.seen


async def test_a_server_that_goes_away_is_noticed_between_requests(case, monkeypatch):
    monkeypatch.setattr(service, "PROBE_EVERY_SECONDS", 0.01)
    async with case.open() as backend:
        await case.server.stop()
        with pytest.raises(Fault, match="cannot be reached"):
            await backend.watch(lambda: None)


@pytest.mark.parametrize(
    ("key", "cause"), [("wrong-key", "401"), ("", "not set"), ("wrong-key\nmore", "characters")]
)
async def test_a_bad_key_is_a_fault_that_does_not_show_it(monkeypatch, key, cause):
    monkeypatch.setenv("TEST_KEY", key)
    async with OpenAi() as server:
        with pytest.raises(Fault, match=cause) as raised:
            await Case("chat", server).open().__aenter__()
    assert "wrong-key" not in str(raised.value)
