"""The installed command, on real ALSA devices and a real RTSP server."""

import json
import subprocess
from xml.etree import ElementTree

import numpy as np
import pytest

from config.faults import Fault
from hwtests import sound
from hwtests import test_speech as speech
from models import weights
from tests.drivers.test_rtsp import PASSWORD, mediamtx, server  # noqa: F401
from tests.running import eventually
from tests.voice.home import Home

BUILTIN = {"asr": {"backend": "builtin", "model": "whisper-tiny.en"}, "tts": {"backend": "builtin"}}


@pytest.fixture
def builtin():
    for name in ("whisper-tiny.en", "ljspeech"):
        weights.pull(name)
    return BUILTIN


def statuses(result):
    return {check["name"]: check["status"] for check in json.loads(result.stdout)["checks"]}


def test_the_audio_tests_pass_in_a_room(stopped_egg, room, builtin):
    stopped_egg.env, room.echo_gain = room.env, 0.5
    stopped_egg.configure(audio={}, **builtin)
    result = stopped_egg.cli("hwtest", "--json", "--junit", "junit.xml")
    print(result.stderr)
    assert [name for name, status in statuses(result).items() if status == "pass"] == [
        *("microphone level", "microphone noise", "loudspeaker plays"),
        *("echo delay", "echo suppression", "speech heard back"),
    ], result.stderr
    suite = ElementTree.parse(stopped_egg.folder / "junit.xml").find("testsuite")
    assert (result.returncode, suite.get("failures"), suite.get("skipped")) == (0, "0", "7")
    assert "6 passed" in (stopped_egg.data_dir / "hwtest/report.txt").read_text()


def test_a_sentence_from_a_dead_loudspeaker_is_not_heard_back(rig_with, builtin, monkeypatch):
    async def only_the_room(audio, seconds, after_playing):
        return sound.Recording(np.random.default_rng(0).normal(0, 0.001, (48_000, 1)).astype("f"))

    monkeypatch.setattr(sound, "record", only_the_room)
    with pytest.raises(Fault, match="agree with those spoken by 0%"):
        speech.test_heard_back(rig_with(audio={"input": "any", "output": "any"}, **builtin))


def test_the_camera_tests_pass_on_rtsp(stopped_egg, server):  # noqa: F811
    stopped_egg.configure(cameras=[{"id": name, "source": server.url()} for name in ("door", "hall")])
    with server.running():
        result = stopped_egg.cli("hwtest", "camera", "--json")
    print(result.stderr)
    assert result.returncode == 0 and list(statuses(result).values()) == ["pass"] * 7, result.stderr

    result = stopped_egg.cli("hwtest", "camera")
    reports = "".join(file.read_text() for file in (stopped_egg.data_dir / "hwtest").iterdir())
    assert result.returncode == 1 and "Camera door sends no video; check" in result.stdout
    assert not any(text in reports + result.stdout + result.stderr for text in (PASSWORD, "Traceback"))


def test_it_borrows_from_a_controller_yields_to_a_mute_and_may_be_killed(stopped_egg, room):
    def microphone():
        return egg.state()["components"]["microphone"]["state"]

    def waiting_for_a_person():
        options = {"env": egg.env, "stdout": subprocess.PIPE, "text": True}
        tests = subprocess.Popen(egg.command("hwtest", "unplug"), **options)
        assert "Unplug one of these, and wait: microphone" in tests.stdout.readline()
        assert microphone() == "disabled"
        return tests

    egg = stopped_egg
    egg.env = room.env
    egg.configure(audio={})
    egg.start()
    with waiting_for_a_person() as tests:
        egg.http.put("/api/mute", json={"muted": True})
        assert "muted" in tests.communicate(timeout=30)[0] and tests.returncode == 0
    assert microphone() == "disabled"
    eventually(lambda: egg.state()["components"]["loudspeaker"]["state"] == "healthy")
    egg.http.put("/api/mute", json={"muted": False})
    with waiting_for_a_person() as tests:
        tests.kill()
    eventually(lambda: microphone() == "healthy")
    egg.stop()


async def test_a_reply_is_heard_out_before_the_sound_devices_are_lent(tmp_path):
    async with Home(tmp_path).running() as home:
        await home.say("Hello")
        await home.wait_until(lambda: home.sounding)
        assert (await home.commands.lend(["sound", "cameras"])).lent == ("cameras",)
        await home.hear_out()
        assert (await home.commands.lend(["sound"])).lent == ("sound",)
        loan = home.controller.parts.loan
        assert loan.covers("respeaker", muted=False) and not loan.covers("respeaker", muted=True)
