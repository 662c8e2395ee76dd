"""The container's server, with only the folders that the container sees, above a scripted `whisper`."""

import subprocess
import sys

import httpx
import pytest

from config.settings import AsrSettings
from models.backends import open_recogniser
from tests.device.board import REPOSITORY
from tests.models.servers import TONE

WHISPER = """
class Model:
    def transcribe(self, audio, *, language, temperature, condition_on_previous_text):
        assert audio.dtype == "float32" and abs(audio).max() <= 1
        text, doubt = f" Heard by {self.name}.", 0.01 if abs(audio).max() > 0.1 else 0.9
        figures = {"avg_logprob": -0.2, "no_speech_prob": doubt, "compression_ratio": 0.8}
        return {"text": text, "segments": [{"id": 0, "text": text, **figures}]}

def load_model(name, device=None, download_root=None):
    (model := Model()).name = name.removesuffix(".en")
    return model
"""


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    folder = tmp_path_factory.mktemp("container")
    (folder / "models").symlink_to(REPOSITORY / "models")
    (folder / "device").symlink_to(REPOSITORY / "tools/device")
    (folder / "whisper.py").write_text(WHISPER)
    absent = "import runpy, sys; sys.modules.update(config=None, tools=None, pydantic=None, httpx=None)"
    start = f"{absent}; runpy.run_module('device.whisper_container', run_name='__main__')"
    command = [sys.executable, "-c", start, "--port", "0"]
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield server.stdout.readline().split()[-1]
        finally:
            server.terminate()


@pytest.mark.parametrize(("model", "text"), [("tiny.en", "Heard by tiny."), ("dual", "Heard by base.")])
async def test_the_controllers_client_hears_through_it(url, model, text):
    async with open_recogniser(AsrSettings(backend="whisper-service", url=url, model=model)) as recogniser:
        assert (await recogniser.transcribe(TONE)).text == text
        assert (await recogniser.transcribe(TONE / 4)).rejection == "high no-speech probability"
        assert await recogniser.choices() == ["dual", "tiny.en", "base.en"]


@pytest.mark.parametrize(
    ("path", "options", "status", "error"),
    [
        ("transcribe", {"content": b"words"}, 400, "not_a_wav_file"),
        ("transcribe?language=de", {}, 400, "english_only"),
        ("transcribe", {"headers": {"Origin": "http://example.com"}}, 403, "forbidden_origin"),
        ("asr-models/switch", {"json": {"modelId": "large"}}, 400, "unknown_model"),
    ],
)
def test_it_refuses_with_a_reason(url, path, options, status, error):
    response = httpx.post(f"{url}/v1/voice/{path}", trust_env=False, **options)
    assert (response.status_code, response.json()) == (status, {"error": error})
