"""The synthesiser's contract, on scripted servers and Piper."""

import numpy as np
import pytest

from config.faults import Fault
from config.settings import TtsSettings
from models import weights
from models.backends import open_synthesiser
from tests.models.servers import TONE, Omnius, OpenAi

SWITCH, START = "POST /v1/voice/models/switch", "POST /v1/voice/start"


@pytest.mark.parametrize("kind", [OpenAi, Omnius])
async def test_rate_and_channels_come_from_the_header(kind):
    async with kind() as server, open_synthesiser(server.settings(TtsSettings, voice="M1")) as voice:
        speech = await voice.synthesise("Hello.")
        assert "M1" in await voice.choices()
    assert (speech.rate, speech.samples.dtype) == (22_050, np.float32)
    assert np.allclose(speech.samples, TONE, atol=1e-3)


@pytest.mark.parametrize(("ready_after", "steps"), [(None, []), (SWITCH, [SWITCH]), (START, [SWITCH, START])])
async def test_omnius_is_warmed_up_only_as_far_as_it_needs(ready_after, steps):
    async with Omnius() as server:
        server.ready_after = ready_after
        async with open_synthesiser(server.settings(TtsSettings)) as voice:
            assert await voice.models() == ["supertonic"]
    assert [route for route in server.seen if route.startswith("POST")] == steps
    assert server.voice == "F4"


async def test_a_voice_that_never_gets_ready_is_a_fault():
    async with Omnius() as server:
        server.ready_after, server.answers[START] = "never", (404, {})
        with pytest.raises(Fault, match="could not start"):
            await open_synthesiser(server.settings(TtsSettings)).__aenter__()


@pytest.mark.parametrize("status", [404, 405, 501])
async def test_an_omnius_without_voice_settings_still_speaks(status):
    async with Omnius() as server:
        for method in ("GET", "PATCH"):
            server.answers[f"{method} /v1/voice/supertonic-settings"] = (status, {})
        async with open_synthesiser(server.settings(TtsSettings)) as voice:
            assert len((await voice.synthesise("Hello.")).samples)
            assert await voice.choices() == ["F4"]


async def test_piper_starts_at_once_ends_in_a_short_pause_and_survives_odd_text():
    async with open_synthesiser(TtsSettings(voice=weights.pull("ljspeech").name)) as voice:
        speech = await voice.synthesise("It is nearly noon.")
        for text in ("", "…", "[[ ]] \ud800 😊"):
            assert np.isfinite((await voice.synthesise(text)).samples).all()
        assert "ljspeech" in await voice.choices()
    audible = np.flatnonzero(np.abs(speech.samples) > 0.005) / speech.rate
    assert audible[0] < 0.03 and audible[-1] > 0.6
    assert len(speech.samples) / speech.rate - audible[-1] < 0.15
    assert 0.5 < np.abs(speech.samples).max() < 1


async def test_a_folder_with_no_voice_is_a_fault(tmp_path):
    with pytest.raises(Fault, match="no Piper voice"):
        await open_synthesiser(TtsSettings(voice=str(tmp_path))).__aenter__()
