"""The recogniser's contract, on scripted servers and the built-in models."""

import numpy as np
import pytest
import soundfile

from config.faults import Fault
from config.settings import AsrSettings
from models import weights
from models.admission import Decode, Segment, rejection, verified, words
from models.backends import open_recogniser
from models.builtin.whisper_engine import windows
from models.roles import Transcript
from tests.models.servers import SURE, TONE, Omnius, OpenAi, WhisperService
from tests.shared import shared


def recording(path):
    return soundfile.read(shared(f"data/{path}"), dtype="float32")[0]


def decode(text, logprob=-0.2, no_speech=0.02, compression=None):
    return Decode(text, (Segment(text, logprob, no_speech, compression),))


@pytest.fixture(params=[OpenAi, WhisperService, Omnius])
async def served(request):
    async with request.param() as server, open_recogniser(server.settings(AsrSettings)) as recogniser:
        yield server, recogniser


@pytest.fixture
async def builtin():
    settings = AsrSettings(backend="builtin")
    for name in weights.recogniser_models(settings):
        weights.pull(name)
    async with open_recogniser(settings) as recogniser:
        yield recogniser


async def test_a_server_gets_the_whole_utterance(served):
    server, recogniser = served
    assert await recogniser.transcribe(np.tile(TONE, 5)) == Transcript("Hello there.")
    assert server.work == [5]
    assert await recogniser.choices() == ["first", "second"]


async def test_digital_silence_is_not_sent(served):
    server, recogniser = served
    for samples in (TONE * 0, TONE[:0]):
        assert await recogniser.transcribe(samples) == Transcript("", "digital silence")
    assert not server.work


async def test_a_server_s_reason_is_kept_and_its_figures_are_judged(served):
    server, recogniser = served
    server.heard = {"text": "", "segments": [], "rejection_reason": "its own reason"}
    assert await recogniser.transcribe(TONE) == Transcript("", "its own reason")
    sign_off = "Thanks for watching!"
    server.heard = {"text": sign_off, "segments": [{"text": sign_off, **SURE, "no_speech_prob": 0.8}]}
    assert await recogniser.transcribe(TONE) == Transcript("", "high no-speech probability")
    server.heard = {"text": sign_off}
    assert await recogniser.transcribe(TONE) == Transcript(sign_off)


@pytest.mark.parametrize(("error", "cause"), [(None, "still loading"), ("CUDA", "could not load")])
async def test_a_whisper_service_that_is_not_ready_says_which_way(error, cause):
    async with WhisperService() as server:
        server.answers["GET /health"] = (503, {"asrReady": False, "lastError": error})
        with pytest.raises(Fault, match=cause):
            await open_recogniser(server.settings(AsrSettings)).__aenter__()


@pytest.mark.parametrize(
    ("heard", "seconds", "reason"),
    [
        (decode("Yes."), 1, None),
        (decode("No, no."), 1, None),
        (decode("Café déjà vu"), 1, None),
        (decode(" ... "), 1, "empty transcript"),
        (decode("Bye", no_speech=0.55), 1, "high no-speech probability"),
        (decode("Bye", logprob=-1.0), 1, "low average token probability"),
        (decode("Bye", compression=2.4), 1, "repetitive transcript compression"),
        (Decode("So " + "on and " * 30), 9, "repetitive transcript compression"),
        (Decode("Bye. Bye", (Segment("Bye."), Segment(" bye"))), 1, "identical segments"),
        (decode("Thank you. Thank you, thank you"), 3, "one phrase repeated"),
        (decode("The end."), 30, "too few words for so long a sound"),
        (decode("Спасибо за просмотр"), 2, "not the language asked for"),
    ],
)
def test_the_rules_for_every_recogniser(heard, seconds, reason):
    assert rejection(heard, seconds, "en") == reason


@pytest.mark.parametrize(
    ("tiny", "base", "text", "reason"),
    [
        (decode("go on"), decode("gone"), "gone", None),
        (decode("go on"), decode("go in", -0.9), "go in", None),
        (decode("go on"), decode("gone", -0.73), "", "dual Whisper disagreement on weak base decode"),
        (
            decode("go on"),
            decode("gone", no_speech=0.33),
            "",
            "dual Whisper disagreement on weak base decode",
        ),
        (decode("ahh", -0.8), decode("aah", -0.6), "", "dual Whisper disagreement on weak tiny decode"),
        (decode("go on", -0.8), decode("gone"), "gone", None),
        (decode("go on", -0.45, 0.15), decode(""), "go on", None),
        (decode("go on", -0.46), decode("gone", -1.2), "", "low average token probability"),
    ],
)
def test_the_rules_between_two_models(tiny, base, text, reason):
    verdict = verified(tiny, base)
    assert (verdict.text, verdict.rejection) == (text, reason)


async def test_builtin_keeps_punctuation(builtin):
    assert await builtin.transcribe(recording("speech/cmd-what-time.flac")) == Transcript("What time is it?")


async def test_builtin_does_not_cut_a_long_utterance(builtin):
    names = ["jfk", "libri-1688-142285-0003", "libri-533-1066-0008", "libri-3331-159605-0003"]
    names += ["libri-3331-159605-0005", "librivox-0880", "cmd-lamp-please"]
    samples = np.concatenate([recording(f"speech/{name}.flac") for name in names])
    assert len(samples) > 32 * 16_000
    heard = words((await builtin.transcribe(samples)).text)
    assert {"americans", "himself", "unusual", "suppose", "young", "lamp"} <= set(heard)


async def test_builtin_makes_no_words_of_any_sound(builtin):
    clips = {path.name: recording(f"sounds/{path.name}") for path in shared("data/sounds").glob("*.flac")}
    clips["hiss"] = np.random.default_rng(0).normal(0, 0.01, 160_000).astype(np.float32)
    clips["click"] = TONE[:20]
    heard = {name: (await builtin.transcribe(samples)).text for name, samples in clips.items()}
    assert {name: text for name, text in heard.items() if text} == {}


async def test_builtin_takes_a_multilingual_model_for_other_languages():
    model, speech = weights.pull("whisper-tiny").name, recording("speech/cmd-lamp-please.flac")
    async with open_recogniser(AsrSettings(model=model, language="auto")) as recogniser:
        assert "living room" in (await recogniser.transcribe(speech)).text
    with pytest.raises(Fault, match="language"):
        await open_recogniser(AsrSettings(model=model, language="qq")).__aenter__()


@pytest.mark.parametrize("seconds", [0.5, 30, 30.01, 33, 95])
def test_windows_lose_nothing_and_part_in_a_pause(seconds):
    samples = np.ones(round(seconds * 16_000), np.float32)
    samples[20 * 16_000 : 21 * 16_000] = 0
    pieces = list(windows(samples))
    assert np.array_equal(np.concatenate(pieces), samples)
    assert max(map(len, pieces)) <= 30 * 16_000
    assert len(pieces) == 1 or pieces[0][-1] == 0
