import pytest

from config.faults import UsageFault
from config.loading import load_settings
from config.preferences import Preferences
from drivers import v4l2
from tests.fakes.v4l2 import FakeDev
from tools.running import models_for


@pytest.fixture
def load(tmp_path):
    def load(more="", profile="egg"):
        (path := tmp_path / "egg.yaml").write_text(f"profile: {profile}\ndata_dir: {tmp_path}\n{more}")
        return load_settings(path)

    return load


def test_the_profile_names_the_rigs_services_so_no_builtin_speech_or_chat_model_is_fetched(load):
    settings = load()
    assert (settings.chat.url, settings.chat.model) == ("http://127.0.0.1:11435", "omnius-qwen35-9b:latest")
    assert (settings.tts.model, settings.tts.voice) == ("supertonic", "F4")
    assert (settings.asr.url, settings.vlm.model) == ("http://127.0.0.1:11436", "robit/ornith-vision:9b")
    assert "ArrayUAC10" in settings.audio.input
    assert models_for(settings) == ["minilm"]
    assert Preferences().over(settings) == settings


def test_a_key_in_the_file_wins_and_leaves_the_rest_of_its_section(load):
    settings = load("tts: {voice: M1}\naudio:\n  # input: none\n")
    assert (settings.tts.backend, settings.tts.voice, settings.audio.asr_max_gain) == ("omnius", "M1", 48)


def test_another_backend_inherits_no_address_or_voice(load):
    tts = load("tts: {backend: builtin}").tts
    assert (tts.url, tts.model, tts.voice) == (None, None, None)


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ({"profile": "eggs"}, "line 1: profile: Input should be 'egg'"),
        ({"profile": "[egg]"}, "line 1: profile"),
        ({"more": "chat: {modle: x}"}, "line 3: chat.modle is not a setting"),
        ({"more": "chat: omnius"}, "line 3: chat: should hold lines"),
    ],
)
def test_mistakes_keep_their_line(load, arguments, said):
    with pytest.raises(UsageFault, match=said):
        load(**arguments)


def test_discovered_cameras_are_turned_and_listed_ones_are_not(load, tmp_path, monkeypatch):
    dev = FakeDev(tmp_path / "dev", monkeypatch)
    dev.plug(0)
    settings = v4l2.with_discovered_cameras(load("cameras: [{id: hall, source: hall.mp4}]"))
    assert [camera.rotation_degrees for camera in settings.cameras] == [0, 90]
    hotplug = v4l2.Hotplug(settings.cameras, settings.camera_discovery.rotation_degrees)
    dev.plug(1)
    assert [camera.rotation_degrees for camera in hotplug.poll() + hotplug.poll()] == [90]
