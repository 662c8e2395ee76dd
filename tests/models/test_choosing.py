"""`auto`, and Omnius's readiness. Every default address is moved to a scripted server first."""

import subprocess
import sys
from types import SimpleNamespace

import pytest

from config.faults import Fault
from config.settings import AsrSettings, ChatSettings, Settings, SoundsSettings
from models import backends, weights
from models.readiness import readiness
from models.remote import ollama, omnius, whisper_service
from tests.models import servers


@pytest.fixture
async def machine(tmp_path, monkeypatch):
    """Servers hold every port, but nothing is installed."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(weights.pull("smollm2-135m").parents[2]))
    monkeypatch.setitem(weights.DEFAULTS, "chat", "smollm2-135m")
    for variable in ("HOME", "PATH", "XDG_CONFIG_HOME"):
        monkeypatch.setenv(variable, str(tmp_path))

    def install(path, text=""):
        (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / path).write_text(text)
        (tmp_path / path).chmod(0o700)

    async with servers.Omnius() as first, servers.Ollama() as second, servers.WhisperService() as third:
        monkeypatch.setattr(omnius.Omnius, "default_url", first.url)
        monkeypatch.setattr(ollama.OllamaChat, "default_url", second.url)
        monkeypatch.setattr(whisper_service.WhisperServiceRecogniser, "default_url", third.url)
        yield SimpleNamespace(omnius=first, ollama=second, whisper=third, install=install)


@pytest.fixture
def with_omnius(machine):
    machine.install(".omnius/api.key", f"{servers.KEY}\r\n")
    return machine


async def test_what_merely_holds_a_port_is_never_asked(machine):
    async with backends.open_chat(ChatSettings()) as chat:
        assert chat.description == "Built-in smollm2-135m (no server is installed)"
    assert not backends.has_sound_classifier(SoundsSettings())
    assert {check.status for check in await readiness(Settings())} == {"skip"}
    assert machine.omnius.seen == machine.ollama.seen == []


async def test_the_first_installed_one_that_answers_is_taken_and_says_why(with_omnius):
    with_omnius.install("ollama")
    async with backends.open_chat(ChatSettings()) as chat:
        assert chat.description.startswith("Omnius")
    with_omnius.omnius.answers["GET /health/ready"] = (503, {"status": "starting"})
    async with backends.open_chat(ChatSettings()) as chat:
        assert chat.description.startswith("Ollama") and "cannot reach its language model" in chat.description


async def test_the_whisper_service_comes_before_omnius(with_omnius):
    with_omnius.install("systemd/user/egg-whisper.service")
    async with backends.open_recogniser(AsrSettings()) as recogniser:
        assert recogniser.description.startswith("The Whisper service")
    await readiness(Settings())
    assert "GET /v1/voice/asr-models" in with_omnius.whisper.seen


async def test_when_nothing_opens_every_remedy_is_given(machine, monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    machine.install("ollama")
    machine.ollama.abilities = {}
    with pytest.raises(Fault, match=r"ollama pull.*models pull smollm2"):
        await backends.open_chat(ChatSettings()).__aenter__()


def test_sounds_can_be_turned_off(with_omnius):
    assert backends.has_sound_classifier(SoundsSettings())
    assert not backends.has_sound_classifier(SoundsSettings(backend="none"))


@pytest.mark.parametrize(
    ("route", "answer", "name", "status"),
    [
        ("GET /health", (500, {}), "daemon", "fail"),
        ("GET /health/ready", (503, {"status": "ready", "backend": "unreachable"}), "cognition", "fail"),
        ("GET /health/ready", (404, {}), "cognition", "warn"),
        ("GET /v1/voice/state", (200, {"voiceReady": True, "voiceModelId": "other"}), "voice", "fail"),
        ("GET /v1/voice/models", (200, {"models": []}), "catalog", "fail"),
        ("GET /v1/voice/asr-models", (200, {"models": []}), "catalog", "fail"),
        ("GET /v1/audio/classify/health", (503, {"ready": False}), "audio", "fail"),
        ("GET /v1/audio/classify/health", (404, {}), "audio", "warn"),
    ],
)
async def test_each_readiness_check_stands_alone_and_generates_nothing(
    with_omnius, route, answer, name, status
):
    with_omnius.omnius.answers[route] = answer
    checks = await readiness(Settings())
    [failed] = [check for check in checks if check.status != "pass"]
    assert (len(checks), failed.name, failed.status) == (5, f"omnius {name}", status)
    assert failed.remedy
    assert all(seen.startswith("GET") for seen in with_omnius.omnius.seen)


@pytest.mark.parametrize(
    ("modules", "heavy"),
    [
        (
            "models.backends, models.readiness",
            "torch transformers ctranslate2 onnxruntime scipy huggingface_hub",
        ),
        (
            ", ".join(f"models.builtin.{name}_engine" for name in ("whisper", "chat", "piper")),
            "torch transformers",
        ),
    ],
)
def test_heavy_libraries_are_not_imported(modules, heavy):
    loaded = subprocess.check_output(
        [sys.executable, "-c", f"import sys, {modules}; print(*sys.modules)"], text=True
    )
    assert not set(loaded.split()) & set(heavy.split())
