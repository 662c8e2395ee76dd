"""The real command, as its own client and others see it."""

import io
import socket
import sys
from pathlib import Path

import httpx
import pytest
import soundfile

from config.faults import Fault
from config.settings import AsrSettings, Settings
from models import weights
from models.backends import open_recogniser
from models.roles import Transcript
from models.wav import encode_wav
from tests.models.real_servers import free_port, serving
from tests.models.servers import TONE
from tests.shared import shared
from tools.whisper_server import serve

TRANSCRIBE = "/v1/voice/transcribe"


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    for name in weights.recogniser_models(AsrSettings()):
        weights.pull(name)
    config, port = tmp_path_factory.mktemp("whisper") / "egg.yaml", str(free_port())
    url = f"http://127.0.0.1:{port}"
    config.write_text(f"asr: {{backend: whisper-service, url: '{url}', model: dual}}")
    command = [Path(sys.executable).with_name("egg-controller"), "--config", config, "whisper-server"]
    with (
        serving([*command, "--port", port], f"{url}/health") as process,
        httpx.Client(base_url=url, trust_env=False, timeout=60) as client,
    ):
        yield client
    assert process.returncode == 0


@pytest.fixture
def speech():
    return soundfile.read(shared("data/speech/cmd-what-time.flac"), dtype="float32")[0]


async def test_our_client_hears_through_it_in_every_mode(client, speech):
    for mode in ("tiny.en", "base.en", "dual"):
        settings = AsrSettings(backend="whisper-service", url=str(client.base_url), model=mode)
        async with open_recogniser(settings) as recogniser:
            assert await recogniser.transcribe(speech) == Transcript("What time is it?")
            assert await recogniser.choices() == ["dual", "tiny.en", "base.en"]
        assert client.get("/v1/voice/state").json()["asrModelId"] == mode


def test_a_reply_shows_its_evidence(client, speech):
    reply = client.post(TRANSCRIBE, content=encode_wav(speech)).json()
    assert reply["engines"] == {"tiny.en": {"accepted": True}, "base.en": {"accepted": True}}
    assert (reply["agreement"], reply["language"], reply["rejection_reason"]) == (1, "en", None)
    assert set(reply["segments"][0]) == {"text", "avg_logprob", "no_speech_prob", "compression_ratio"}


@pytest.mark.parametrize("length", [0, 16_000])
def test_silence_is_rejected_under_status_200(client, length):
    reply = client.post(TRANSCRIBE, content=encode_wav(TONE[:length] * 0)).raise_for_status().json()
    assert (reply["text"], reply["segments"]) == ("", [])
    assert reply["rejection_reason"] and "agreement" not in reply


def test_bad_requests_are_refused_as_the_contract_says(client):
    def refusal(path, **options):
        response = client.post(path, **options)
        return response.status_code, response.json()["error"]

    fast = io.BytesIO()
    soundfile.write(fast, TONE, 48_000, "PCM_16", format="WAV")
    assert refusal(TRANSCRIBE, content=fast.getvalue()) == (400, "audio must be mono, 16-bit and 16000 Hz")
    for content in (b"", iter([encode_wav(TONE)]), bytes((16 << 20) + 1)):
        assert refusal(TRANSCRIBE, content=content) == (400, "invalid_audio_size")
    assert refusal(TRANSCRIBE, content=b"not audio") == (503, "transcribe_unavailable")
    assert refusal(TRANSCRIBE, content=b"x", headers={"Origin": "null"}) == (403, "forbidden_origin")
    for content in (b'{"modelId": "huge"}', b"[", b"[]"):
        assert refusal("/v1/voice/asr-models/switch", content=content) == (400, "unknown_model")
    assert refusal("/elsewhere") == refusal("/health") == (404, "not_found")


def test_a_busy_port_is_a_fault(client):
    with socket.create_server(("127.0.0.1", 0)) as holder, pytest.raises(Fault, match="cannot be used"):
        serve(Settings(), holder.getsockname()[1])
