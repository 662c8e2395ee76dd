import json
import socket
import subprocess
import sys
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from shutil import copytree, ignore_patterns

import numpy as np
import pytest
import soundfile
import soxr

from drivers.sound import read_file
from tests.running import eventually
from tests.shared import shared
from tools import docs

ROOT = Path(__file__).resolve().parents[2]


def one_sentence(result, status, *words):
    assert result.returncode == status, result.stderr
    (line,) = result.stderr.strip().splitlines()
    assert all(word in line for word in words), line


def test_bad_input_gets_one_sentence(stopped_egg, tmp_path):
    egg = stopped_egg
    (tmp_path / "empty.wav").touch()
    (tmp_path / "text.mp3").write_text("not sound")
    soundfile.write(tmp_path / "none.wav", np.zeros(0), 16000)
    soundfile.write(tmp_path / "long.flac", np.zeros(8000 * 400), 8000)
    for name, cause in [
        ("gone.wav", "No such file"),
        ("empty.wav", "not audio"),
        ("text.mp3", "not audio"),
        ("none.wav", "no sound"),
        ("long.flac", "5 minutes"),
    ]:
        one_sentence(egg.cli("ask", "--audio", name), 2, name, cause)
    one_sentence(egg.cli("ask"), 2, "either text or --audio")
    one_sentence(egg.cli("ask", " "), 2, "nothing to answer")
    one_sentence(egg.cli("replay", "--video", "text.mp3"), 2, "text.mp3")
    one_sentence(egg.cli("replay", "--audio", "long.flac", "--speed", "fast"), 2, "--speed fast")
    one_sentence(egg.cli("open"), 1, "No controller is running")
    with socket.create_server(("127.0.0.1", 0)) as taken:
        one_sentence(egg.cli("serve", "--port", taken.getsockname()[1]), 1, "in use", "--port")
    egg.configure(pannel={})
    one_sentence(egg.cli("config", "check"), 2, "line 1", "the nearest is panel")


def test_an_unreachable_server_fails_the_turn_and_the_audit_with_a_remedy(stopped_egg):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        stopped_egg.configure(
            chat={"backend": "openai", "url": f"http://127.0.0.1:{closed.getsockname()[1]}/v1"}
        )
        result = stopped_egg.cli("ask", "Hello", "--json")
        audit = stopped_egg.cli("audit", "--json")
    one_sentence(result, 1, "127.0.0.1")
    assert json.loads(result.stdout)["outcome"] == "failed"
    checks = {check["name"]: check for check in json.loads(audit.stdout)["checks"]}
    assert (audit.returncode, checks["chat"]["status"], checks["store"]["status"]) == (1, "fail", "pass")
    assert checks["chat"]["remedy"]


def test_missing_devices_are_faults_with_remedies_and_stop_nothing_else(stopped_egg):
    stopped_egg.configure(audio={"input": "hw:CARD=Gone", "output": "hw:CARD=Gone"})
    result = stopped_egg.cli("hwtest", "microphone")
    assert result.returncode == 1 and "plug it in" in result.stdout and "Traceback" not in result.stdout
    egg = stopped_egg.start()
    assert "audio.input" in egg.state()["components"]["microphone"]["fault"]
    assert egg.ask("Hello")["outcome"] == "answered"
    assert len(egg.log.splitlines()) == 3


@pytest.mark.parametrize(
    ("name", "rate", "channels"),
    [
        ("a.wav", 8000, 1),
        ("a.wav", 96_000, 6),
        ("a.flac", 44_100, 2),
        ("a.ogg", 48_000, 2),
        ("A.MP3", 22_050, 2),
    ],
)
def test_any_ordinary_audio_file_reads_the_same(tmp_path, name, rate, channels):
    original = read_file(shared("data/speech/cmd-what-time.flac"), 60)
    soundfile.write(tmp_path / name, np.tile(soxr.resample(original, 16_000, rate)[:, None], channels), rate)
    read = read_file(tmp_path / name, 60)
    assert abs(len(read) - len(original)) < 1600
    assert np.corrcoef(read[:30_000], original[:30_000])[0, 1] > 0.9


def test_secrets_are_never_shown(stopped_egg):
    stopped_egg.configure(
        cameras=[{"id": "door", "source": "rtsp://ann:p@ss/xyzzy@127.0.0.1:9/a?key=hunter2"}]
    )
    shown = stopped_egg.cli("config", "show").stdout
    assert "127.0.0.1:9" in shown and "xyzzy" not in shown and "hunter2" not in shown


def test_the_tree_is_drawn_with_no_device_and_no_data(stopped_egg):
    stopped_egg.configure(cameras=[{"id": "door", "source": "/dev/video99"}])
    for drawing, mark in (("text", "└─"), ("dot", "digraph"), ("svg", "<svg")):
        drawn = stopped_egg.cli("tree", "--format", drawing).stdout
        assert mark in drawn and "Watch door" in drawn and "Converse" in drawn
    assert not stopped_egg.data_dir.exists()


def test_sigterm_in_mid_turn_loses_nothing(egg):
    egg.models.may_reply.clear()
    with ThreadPoolExecutor() as pool:
        asking = pool.submit(egg.ask, "My keys are in the red bowl.")
        eventually(lambda: egg.models.prompts)
        egg.stop()
        assert asking.result()["stored"]
    assert not (egg.data_dir / "panel.json").exists()
    assert egg.start().turns()[0]["heard"] == "My keys are in the red bowl."


def test_replay_hears_and_speaks_on_the_recordings_clock_and_keeps_nothing(stopped_egg):
    result = stopped_egg.cli("replay", "--audio", shared("data/speech/cmd-what-time.flac"), "--json")
    heard, spoke, summary = map(json.loads, result.stdout.splitlines())
    assert (heard["type"], heard["text"], spoke["text"], summary["turns"]) == (
        "heard",
        "What time is it?",
        "Noted.",
        1,
    )
    assert 1 < heard["t"] < spoke["t"] < 4 and not stopped_egg.data_dir.exists()


def test_replay_reports_people_coming_and_going(stopped_egg):
    result = stopped_egg.cli(
        "replay", "--video", shared("data/video/one-by-one-person-detection.mp4"), "--json"
    )
    events = [json.loads(line) for line in result.stdout.splitlines()]
    visits = [event for event in events if event["type"].startswith("person_")]
    assert [event["type"] for event in visits] == ["person_entered", "person_left"] * 6
    assert len({event["entity"] for event in visits}) == 6
    assert (
        events[-1]["detector_passes"]
        == sum(event["type"] == "seen" for event in events)
        < events[-1]["frames"]
    )


def test_help_imports_nothing_heavy():
    probe = "import sys, tools.cli; print({'numpy', 'pydantic', 'httpx', 'nicegui'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", probe], cwd=ROOT, text=True).strip() == "set()"


def test_the_wheel_holds_every_source_and_data_file(tmp_path):
    source = copytree(
        ROOT, tmp_path / "source", ignore=ignore_patterns(".*", "__pycache__", "*.egg-info", "build")
    )
    subprocess.run(
        [sys.executable, "-m", "build", "--wheel", "-o", tmp_path, source], check=True, capture_output=True
    )
    packages = [marker.parent for marker in source.glob("*/__init__.py") if marker.parent.name != "tests"]
    wanted = {
        str(path.relative_to(source)) for folder in packages for path in folder.rglob("*") if path.is_file()
    }
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        assert len(packages) == 9 and wanted - set(wheel.namelist()) == set()


@pytest.mark.parametrize("page", docs.PAGES)
def test_generated_parts_of_the_docs_are_current(page):
    text = (ROOT / "docs" / page).read_text()
    assert "<!-- generated" in text and docs.refreshed(text) == text, "run: .venv/bin/python -m tools.docs"
