import json
from concurrent.futures import ThreadPoolExecutor

import huggingface_hub
import pytest
from typer.testing import CliRunner

from config.faults import Fault, UsageFault
from config.settings import Settings
from models import manifest, weights
from tools.cli import app


@pytest.fixture
def hub(tmp_path, monkeypatch):
    """An empty cache, and a folder that stands in for the hub's copy of one model."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    model = manifest.Model("toy", "chat", "some/toy", "MIT", 1, ("weights",), "tests.models.hosted:convert")
    monkeypatch.setitem(manifest.MODELS, "toy", model)
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", lambda _, file: str(tmp_path / file))
    return tmp_path


def test_a_missing_model_comes_with_its_remedy(hub):
    with pytest.raises(Fault, match="egg-controller models pull toy"):
        weights.folder("toy")
    with pytest.raises(UsageFault, match="models list"):
        weights.folder("no-such-model")
    assert weights.folder(str(hub)) == hub


def test_a_failed_conversion_leaves_no_model_and_the_next_pull_mends_it(hub):
    with pytest.raises(Fault, match="could not be converted"):
        weights.pull("toy")
    assert not weights.is_present("toy")
    (hub / "weights").write_text("abc")
    assert (weights.pull("toy") / "weights").read_text() == "ABC"


def test_pulls_at_once_convert_once(hub):
    (hub / "weights").write_text("abc")
    with ThreadPoolExecutor() as pool:
        assert set(pool.map(weights.pull, ["toy"] * 3)) == {weights.folder("toy")}
    assert (hub / "conversions").read_text() == "x"


def test_a_terminal_shows_that_a_conversion_is_going_on(hub, monkeypatch, capsys):
    monkeypatch.setenv("TTY_COMPATIBLE", "1")
    monkeypatch.setenv("TERM", "xterm")
    (hub / "weights").write_text("abc")
    weights.pull("toy")
    out, err = capsys.readouterr()
    assert "This can take minutes" in err and not out


def test_a_failed_download_is_a_fault(hub, monkeypatch):
    def offline(*_):
        raise ConnectionError

    monkeypatch.setattr(huggingface_hub, "hf_hub_download", offline)
    with pytest.raises(Fault, match="check the network"):
        weights.pull("toy")


def test_only_what_the_settings_may_use_is_needed():
    assert weights.needed(Settings()) == ["whisper-tiny.en", "whisper-base.en", "smollm2-1.7b", "ljspeech"]
    settings = Settings(asr={"language": "de"}, chat={"backend": "ollama"}, tts={"voice": "/my/voice"})
    assert weights.needed(settings) == ["whisper-tiny", "whisper-base"]


def test_the_commands_pull_and_list(hub):
    (hub / "weights").write_text("abc")
    pulled = CliRunner().invoke(app, ["models", "pull", "toy", "--json"])
    assert [model["name"] for model in json.loads(pulled.stdout)["models"]] == ["toy"]
    listed = json.loads(CliRunner().invoke(app, ["models", "list", "--json"]).stdout)["models"]
    assert [model["name"] for model in listed if model["present"]] == ["toy"]
    assert "missing" in CliRunner().invoke(app, ["models", "list"]).stdout
