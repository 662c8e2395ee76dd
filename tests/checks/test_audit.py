import errno
import importlib.util
import json
import sqlite3
import time
import zipfile

import pytest

from config.settings import Settings
from controller.audit import array as array_checks
from controller.audit import audit_stopped, gpu, machine
from models.readiness import Check
from store.store import Store
from tests.fakes.usb import DOAANGLE
from tests.models import servers

NO_DEVICES = {"audio": {"input": "none", "output": "none"}, "camera_discovery": {"enabled": False}}
BUILTIN = {role: {"backend": "builtin"} for role in ("asr", "chat", "tts")} | {"sounds": {"backend": "none"}}
STREAMS = "Playback:\n  Interface 1\n    Channels: 2\n\nCapture:\n  Interface 2\n    Channels: {}\n"


@pytest.fixture(autouse=True)
def root(tmp_path, monkeypatch):
    """A machine with no GPU, no sound card, no model and no service."""
    for variable in ("HOME", "PATH", "XDG_CONFIG_HOME", "XDG_CACHE_HOME"):
        monkeypatch.setenv(variable, str(tmp_path))
    monkeypatch.setattr(gpu, "ROOT", tmp_path)
    monkeypatch.setattr(array_checks, "STREAMS", tmp_path / "stream0")
    return tmp_path


async def audit(root, **settings):
    checks = await audit_stopped(Settings(data_dir=root / "data", **NO_DEVICES | BUILTIN | settings))
    assert all(check.remedy for check in checks if check.status in ("warn", "fail"))
    assert len({check.name for check in checks}) == len(checks)
    return {check.name: check for check in checks}


def failures(checks):
    return {name for name, check in checks.items() if check.status == "fail"}


async def test_with_no_hardware_nothing_fails_and_nothing_is_written(root, array):
    array.unplug()
    checks = await audit(root)
    assert not failures(checks) and not list(root.iterdir())
    assert {"gpu power", "cuda", "tensorrt", "store integrity", "disk", "clock", "omnius voice"} < set(checks)
    parts = {"respeaker", "serial direction", "speech check", "store", "embeddings", "detector", *BUILTIN}
    assert parts < set(checks)  # scripts find them by the names that a running controller gives
    assert all("models pull" in checks[name].remedy for name in ("chat", "embeddings"))
    required = await audit(root, hardware={"required": ["respeaker", "camera", "gpu", "microphone"]})
    assert failures(required) == {"cameras", "cuda", "microphone", *array_checks.NAMES}


async def test_servers_are_only_asked_and_ornith_must_be_there(root, monkeypatch):
    monkeypatch.setenv("TEST_KEY", servers.KEY)
    async with servers.Ollama() as ollama, servers.Omnius() as omnius:
        served = {"backend": "omnius", "url": omnius.url, "api_key_env": "TEST_KEY"}
        settings = dict.fromkeys(BUILTIN, served)
        settings["vlm"] = {"backend": "ollama", "url": ollama.url, "model": "robit/ornith-vision:9b"}
        assert (await audit(root, **settings))["vlm"].remedy == "run `ollama pull robit/ornith-vision:9b`"
        ollama.abilities["robit/ornith-vision:9b"] = ["completion", "vision"]
        checks = await audit(root, **settings)
    assert checks["vlm"].status == checks["omnius daemon"].status == checks["chat"].status == "pass"
    assert {route for route in ollama.seen + omnius.seen if not route.startswith("GET")} == {"POST /api/show"}


async def test_checkpoints_that_are_missing_or_cut_short(root):
    with zipfile.ZipFile(root / "whole.pt", "w") as archive:
        archive.writestr("data.pkl", "weights" * 100)
    (root / "half.pt").write_bytes((root / "whole.pt").read_bytes()[:400])
    files = {"detector_model": "whole.pt", "pose_model": "half.pt", "mask_model": "gone.pt"}
    checks = await audit(root, vision={key: str(root / name) for key, name in files.items()})
    assert failures(checks) == {"checkpoint half.pt", "checkpoint gone.pt"}
    assert checks["checkpoint whole.pt"].status == "pass"


@pytest.mark.parametrize("folder", ["17000000.gpu", "gpu.0"])
@pytest.mark.parametrize(
    ("control", "status", "verdict"),
    [
        ("auto", "suspended", "pass"),
        ("on", "active", "pass"),
        ("auto", "error", "fail"),
        ("on", "unsupported", "fail"),
        ("", "active", "fail"),
    ],
)
def test_gpu_power(root, folder, control, status, verdict):
    (power := root / "sys/devices/platform" / folder / "power").mkdir(parents=True)
    (power / "control").write_text(f"{control}\n")
    (power / "runtime_status").write_text(f"{status}\n")
    assert gpu.power().status == verdict


@pytest.mark.skipif(not importlib.util.find_spec("torch"), reason="needs Torch")
async def test_a_jetson_whose_torch_finds_no_gpu(root, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    (root / "etc").mkdir()
    (root / "etc/nv_tegra_release").touch()
    _, cuda, engines = await gpu.checks(Settings())
    assert (cuda.status, engines.status) == ("fail", "skip") and "bootstrap" in cuda.remedy


def test_engines(root):
    source, engine, metadata = root / "pose.pt", root / "pose.engine", json.dumps({"task": "pose"}).encode()
    assert "not installed" in gpu.engine(source, None).detail
    assert "not built" in gpu.engine(source, engine).detail
    engine.write_bytes(len(metadata).to_bytes(4, "little") + metadata + b"plan")
    assert gpu.engine(source, engine).status == "pass"
    engine.write_bytes(engine.read_bytes()[:10])
    assert gpu.engine(source, engine).status == "fail"
    engine.with_suffix(".refused").write_text("ValueError: it differs\n")
    assert "it differs" in gpu.engine(source, engine).detail


def test_each_job_of_the_array_is_judged_alone_and_nothing_is_written(root, array):
    def statuses(output="plughw:CARD=ArrayUAC10,DEV=0"):
        routes = {"microphone": "plughw:CARD=ArrayUAC10,DEV=0", "loudspeaker": output}
        known = {name: Check(name, "pass", route) for name, route in routes.items()}
        return [check.status for check in array_checks.checks(Settings(), known)]

    assert statuses() == ["fail", "pass", "pass"]
    (root / "stream0").write_text(STREAMS.format(1))
    assert statuses() == ["fail", "pass", "pass"]
    (root / "stream0").write_text(STREAMS.format(6))
    assert statuses(output="hdmi") == ["pass", "warn", "pass"]
    assert array_checks.control_link(Settings()).status == "pass"
    array.parameters[DOAANGLE] = 4000
    assert statuses() == ["pass", "pass", "fail"]
    array.parameters[DOAANGLE], array.error = 0, errno.EACCES
    assert statuses() == ["pass", "pass", "fail"]
    assert "udev" in array_checks.control_link(Settings()).remedy
    assert {transfer.request_type for transfer in array.transfers} == {0xC0} and not array.open_handles


async def test_a_damaged_store_is_found_even_while_it_is_locked(root, monkeypatch):
    async with Store(root).connect():
        pass
    writer = sqlite3.connect(root / "memory.db", isolation_level=None)
    writer.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    writer.execute("BEGIN IMMEDIATE")
    assert machine.store_integrity(root).status == "pass"
    writer.close()
    with monkeypatch.context() as hurried:
        hurried.setattr(machine, "INTEGRITY_SECONDS", -1)
        hurried.setattr(machine.integrity, "STEPS_BETWEEN_LOOKS_AT_THE_CLOCK", 50)
        assert machine.store_integrity(root).status == "warn"
    with (root / "memory.db").open("r+b") as file:
        file.seek(4096)
        file.write(b"\xff" * 8192)
    damaged = machine.store_integrity(root)
    assert damaged.status == "fail" and "restore" in damaged.remedy


def test_the_clock():
    verdicts = [machine.clock(*case).status for case in [(0, False), (0, None), (time.time(), False)]]
    assert verdicts == ["fail", "fail", "warn"] and machine.clock(time.time(), True).status == "pass"
