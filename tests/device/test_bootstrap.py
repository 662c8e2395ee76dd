import io
import os
import re
import shlex
import shutil
import subprocess
import sys
import zipfile
from dataclasses import replace

import pytest

from config.faults import Fault, UsageFault
from config.loading import load_settings
from models import lenses
from tests.device.board import RELEASE, REPOSITORY, Board
from tests.running import PROGRAM
from tools.device import bootstrap, rig
from tools.device.environment import TORCH_IMAGE, environment_steps
from tools.device.installation import boot_steps
from tools.device.units import FILES
from tools.running import models_for

RULES = "etc/udev/rules.d/60-respeaker.rules"


@pytest.fixture
def board(tmp_path):
    return Board(tmp_path)


def apply(board, yes=True):
    bootstrap.bootstrap(board.machine, board.installation, dry_run=False, yes=yes)


def make_environment(board):
    bootstrap.apply(board.machine, environment_steps(board.machine, board.installation, False), False, True)


def test_the_dry_run_prints_the_whole_plan_with_no_package_installed_and_changes_nothing(board):
    before = board.contents(with_times=True)
    entry = [sys.executable, "-ES", "-m", "tools.device", "--dry-run", "--root", board.root]
    plan = subprocess.run(entry, cwd=REPOSITORY, capture_output=True, text=True, check=True).stdout
    assert plan.startswith("NVIDIA Jetson AGX Orin Developer Kit, L4T R36.3\n")
    in_order = [
        "sudo env DEBIAN_FRONTEND=noninteractive apt-get",
        "venv --clear --system-site-packages",
        "pip.conf",
        "docker pull dustynv/l4t-pytorch:r36.2.0",
        "cuda_proof.py",
        "pip install --no-deps --editable",
        "cuda_proof.py",
        "Before=display-manager.service ollama.service",
        "OLLAMA_CONTEXT_LENGTH=4096 OLLAMA_MAX_LOADED_MODELS=1 OLLAMA_NUM_PARALLEL=1",
        "PIP_CONSTRAINT=file:///",
        "profile: egg",
        "yoloe-11s-seg-pf.pt",
        "models pull minilm yunet sface",
        "docker pull dustynv/whisper:r36.2.0",
        "ollama pull robit/ornith-vision:9b",
        "--runtime nvidia --network host --ipc host",
        "OnUnitActiveSec=6h",
        'ATTR{idVendor}=="2886", ATTR{idProduct}=="0018", MODE="0660", GROUP="plugdev"',
        "Type=notify",
        "enable-linger",
    ]
    for words in in_order:
        assert words in plan
        plan = plan.partition(words)[2]
    assert board.contents(with_times=True) == before


def test_a_second_apply_changes_nothing_and_undo_leaves_what_was_there(board, capsys):
    board.put(RULES, "# my own rule\n")
    board.put("home/ada/.cache/egg/checkpoints/yolo11n-pose.pt", "mine")
    before = board.contents()
    apply(board)
    assert "PULSE_IGNORE" in (board.root / RULES).read_text()
    assert {"egg-controller.service", "egg-update.timer", "egg-whisper.service"} < set(board.state["enabled"])
    assert load_settings(board.home / ".config/egg/config.yaml").profile == "egg"
    applied = board.contents(with_times=True)

    capsys.readouterr()
    apply(board, yes=False)
    assert "to do" not in capsys.readouterr().out
    assert board.contents(with_times=True) == applied

    bootstrap.undo(board.machine, dry_run=False, yes=True)
    assert board.contents() == before


def test_a_failed_step_is_resumed_though_its_file_is_there_and_edited_settings_outlast_undo(tmp_path):
    board = Board(tmp_path, release=None)
    steps = [*rig.profile_steps(board.machine, board.installation), *bootstrap.device_steps(board.machine)]
    board.set(broken=["udevadm"])
    with pytest.raises(Fault, match="`udevadm control --reload` ended with status 1"):
        bootstrap.apply(board.machine, steps, False, True)
    board.set(broken=[])
    board.calls()
    bootstrap.apply(board.machine, bootstrap.device_steps(board.machine), False, True)
    assert [call for call in board.calls() if not call.startswith("id ")] == ["udevadm control --reload"]

    settings = board.put("home/ada/.config/egg/config.yaml", "profile: egg\ntts: {voice: M1}\n")
    bootstrap.undo(board.machine, dry_run=False, yes=True)
    assert settings.exists() and not (board.root / RULES).exists()


def test_a_torch_that_proves_cuda_is_kept_and_one_that_has_lost_it_is_replaced(board):
    board.set(system_torch=True)
    make_environment(board)
    assert not board.state["images"]

    build = board.put("home/ada/egg/.venv/lib/python3.10/site-packages/torch/build", "generic")
    make_environment(board)
    assert (build.read_text(), board.state["images"]) == ("cuda", [TORCH_IMAGE])


@pytest.mark.parametrize(
    ("release", "said"),
    [
        (RELEASE, "When CUDA is lost"),
        (RELEASE.replace("3.0", "4.3"), "fits JetPack 6.0 only"),
        (RELEASE.replace("R36", "R35"), "runs L4T R35"),
    ],
)
def test_without_cuda_egg_is_not_installed(tmp_path, release, said):
    board = Board(tmp_path, release)
    board.set(gpu=False)
    with pytest.raises(Fault, match=said):
        make_environment(board)
    assert not board.installation.program("egg-controller").exists()


@pytest.mark.parametrize(("typed", "is_terminal"), [("\n", True), ("", True), ("y\n", False)])
def test_machine_wide_changes_are_listed_and_need_a_yes(tmp_path, monkeypatch, capsys, typed, is_terminal):
    board = Board(tmp_path, release=None)
    before = board.contents()
    monkeypatch.setattr(sys, "stdin", io.StringIO(typed))
    monkeypatch.setattr(sys.stdin, "isatty", lambda: is_terminal)
    with pytest.raises(Fault if is_terminal else UsageFault):
        apply(board, yes=False)
    listed = capsys.readouterr().out.partition("the whole machine")[2]
    assert "ReSpeaker" in listed and "Run the controller" not in listed
    assert board.contents() == before


def test_without_ollama_it_stops_before_any_change(board):
    (board.root / "usr/bin/ollama").unlink()
    before = board.contents()
    with pytest.raises(Fault, match="Before you start"):
        apply(board)
    assert board.contents() == before


def test_any_other_linux_gets_the_service_and_nothing_of_the_jetsons(tmp_path, monkeypatch):
    board = Board(tmp_path, release=None)
    monkeypatch.setattr(sys, "stdin", io.StringIO("Y\n"))
    monkeypatch.setattr(sys.stdin, "isatty", lambda: True)
    apply(board, yes=False)
    assert (board.state["enabled"], board.state["packages"]) == (["egg-controller.service"], ["gcc"])


def test_the_command_only_prints_a_plan_for_another_root(tmp_path):
    settings = Board(tmp_path, release=None).put("my egg.yaml", "")
    command = [PROGRAM, "--config", settings.name, "bootstrap", "--root", "."]
    refused = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert refused.returncode == 2 and "add --dry-run" in refused.stderr
    plan = subprocess.run([*command, "--dry-run"], cwd=tmp_path, capture_output=True, text=True).stdout
    assert f'{PROGRAM} --config "{settings}" serve' in plan


def test_bootstrap_fetches_models_that_the_profile_uses(board):
    settings = load_settings(board.put("egg.yaml", f"profile: egg\ndata_dir: {board.home}"))
    assert set(rig.MODELS) == {*models_for(settings), *lenses.needed(settings)}
    assert all(name in settings.vision.model_dump_json() for name in rig.CHECKPOINT_RELEASES)


@pytest.fixture
def units(board):
    """Every unit and drop-in, for an installation whose path needs quoting."""
    board.put("home/ada/100% egg/.venv/bin/egg-controller", "#!/bin/sh\n")
    home = board.home / "100% egg"
    installation = replace(board.installation, source=home, venv=home / ".venv", settings=home / "$mine.yaml")
    steps = [*rig.service_steps(board.machine, installation), *boot_steps(board.machine, installation)]
    bootstrap.apply(board.machine, [*rig.limit_steps(board.machine), *steps], False, True)
    return board.root / "etc/systemd/system", board.home / ".config/systemd/user"


@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="needs systemd")
def test_systemd_finds_nothing_wrong_with_any_unit(board, units):
    (board.root / "run/user").mkdir()
    for folder, scope, theirs in zip(units, ("--system", "--user"), ("ollama", "omnius-daemon"), strict=True):
        (folder / f"{theirs}.service").write_text("[Service]\nExecStart=/bin/true\n")
        whisper = folder / "egg-whisper.service"
        if whisper.exists():  # verify looks for each program, and this machine may have no Docker
            whisper.write_text(re.sub(r"(=-?)docker ", r"\1true ", whisper.read_text()))
        files = [*folder.glob("*.service"), *folder.glob("*.timer")]
        result = subprocess.run(
            ["systemd-analyze", scope, "verify", *files],
            env={"PATH": os.environ["PATH"], "HOME": board.home, "XDG_RUNTIME_DIR": board.root / "run/user"},
            capture_output=True,
            text=True,
        )
        ours = [line for line in result.stderr.splitlines() if re.search(f"egg|{theirs}", line)]
        assert (result.returncode, ours) == (0, []), result.stderr


def test_the_power_guard_reads_the_first_folder_that_exists(board, units):
    line = re.search("ExecStart=(.*)", (units[0] / "egg-gpu-guard.service").read_text())[1]

    def passes():
        return subprocess.run(shlex.split(line.replace("$$", "$"))).returncode == 0

    assert not passes()
    board.put("sys/devices/platform/gpu.0/power/control", "on\n")
    assert passes()
    board.put("sys/devices/platform/17000000.gpu/power/control", "gone\n")
    assert not passes()
    board.put("sys/devices/platform/17000000.gpu/power/control", "auto\n")
    assert passes()


@pytest.mark.parametrize(
    ("guard", "wanted", "is_allowed"),
    [
        ("pip-guard.txt", "torch", False),
        ("pip-guard.txt", "numpy", False),
        ("omnius-guard.txt", "torch", False),
        ("omnius-guard.txt", "nemo_toolkit", False),
        ("omnius-guard.txt", "numpy", True),
    ],
)
def test_the_real_pip_obeys_the_guards(tmp_path, guard, wanted, is_allowed):
    with zipfile.ZipFile(tmp_path / f"{wanted}-2.9-py3-none-any.whl", "w") as wheel:
        wheel.writestr(
            f"{wanted}-2.9.dist-info/METADATA", f"Metadata-Version: 2.1\nName: {wanted}\nVersion: 2.9\n"
        )
        wheel.writestr(f"{wanted}-2.9.dist-info/WHEEL", "Wheel-Version: 1.0\n")
    result = subprocess.run(
        [
            sys.executable,
            "-m",
            "pip",
            "download",
            "--no-index",
            "-f",
            tmp_path,
            "-d",
            tmp_path / "got",
            wanted,
        ],
        env={"PIP_CONSTRAINT": (FILES / guard).as_uri(), "PIP_CONFIG_FILE": os.devnull, "HOME": tmp_path},
        capture_output=True,
        text=True,
    )
    assert (result.returncode == 0) == is_allowed, result.stderr
    assert is_allowed or re.search("No matching distribution|ResolutionImpossible", result.stderr)
