import pytest

from config.faults import UsageFault
from config.loading import find_settings, load_settings
from config.preferences import Preferences
from config.settings import Settings


@pytest.fixture
def load(tmp_path):
    def load(content):
        (path := tmp_path / "egg.yaml").write_bytes(
            content if isinstance(content, bytes) else content.encode()
        )
        return load_settings(path)

    return load


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("panel:\n  host: localhost\n  prot: 1", "line 3: panel.prot is not a setting; the nearest is port."),
        ("# mine\nCameras: []", "line 2: Cameras is not a setting; the nearest is cameras."),
        (
            "cameras:\n- id: a\n  source: b\n  rotate: 90",
            "line 4: cameras.0.rotate is not a setting; the nearest is rotation_degrees.",
        ),
        ("web: {model: any}", "web.model is not a setting"),
        ("panel: {port: 70000}", "line 1: panel.port: Input should be less than or equal to 65535"),
        ("panel: {host: 0.0.0.0}", "stays on loopback"),
        ("chat:\n  backend: openai\n  url: http://example.com/v1", "needs allow_remote: true"),
        ("chat: {backend: openai}", "needs a url"),
        ("audio: {input: none}\naudio: {output: none}", "line 2: audio is set twice"),
        ("panel:\n\tport: 1", "line 2"),
        ("data_dir: ~nobody-here/egg", "unknown user"),
        ("- a list", "should hold lines of `name: value`"),
        ("[" * 5000, "is not readable YAML"),
        ("#" * 300_000, "is over 256 kB"),
        (b"data_dir: \xff\xfa", "UTF-8"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_wrong_setting_is_refused_with_its_place_and_cause(load, text, said):
    with pytest.raises(UsageFault) as refusal:
        load(text)
    assert said in str(refusal.value) and "\n" not in str(refusal.value)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_as_windows_saves_it(load, encoding):
    settings = load("audio:\r\n  # input: none\r\npanel:\r\n  port: '80'\r\n".encode(encoding))
    assert (settings.panel.port, settings.audio.input) == (80, "auto")


def test_an_empty_file_is_the_defaults(load):
    assert load("") == Settings()


def test_the_option_wins_over_the_environment_and_that_over_the_usual_place(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
    monkeypatch.delenv("EGG_CONFIG", raising=False)
    assert find_settings(None) is None
    (tmp_path / "egg").mkdir()
    (usual := tmp_path / "egg" / "config.yaml").touch()
    assert find_settings(None) == usual
    monkeypatch.setenv("EGG_CONFIG", str(tmp_path / "a"))
    assert (find_settings(None), find_settings(tmp_path / "b")) == (tmp_path / "a", tmp_path / "b")


def test_a_choice_in_the_panel_holds_until_the_file_says_something_new(load):
    settings = load("tts: {voice: john}")
    preferences = Preferences().choosing(settings, "tts", "voice", "cori")
    assert preferences.over(settings).tts.voice == "cori"
    assert preferences.over(load("tts: {voice: ljspeech}")).tts.voice == "ljspeech"
    assert preferences.choosing(settings, "tts", "voice", None).over(settings).tts.voice == "john"
