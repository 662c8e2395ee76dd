"""`./egg` in a copy of the checkout, where only scripted programs can install anything."""

import shutil
import subprocess

import pytest

from tests.device.board import RELEASE, REPOSITORY

PROGRAMS = {
    "head": 'cat "$HOME/release"',
    "dpkg-query": '[[ $4 == gcc || $4 == libglib2.0-0 ]] && echo "ii "',
    "sudo": 'exec "$@"',
    "apt-get": 'cat >/dev/null; echo "apt-get $*" >>"$HOME/calls"; [[ $* != *"${UNKNOWN:-?}"* ]]',
    "pip": 'echo "pip $*" >>"$HOME/calls"',
    "egg-controller": 'echo "egg-controller $* <$(cat)" >>"$HOME/calls"',
    "python3": """
        [[ $1 == -c ]] && exit
        [[ $1 == -I ]] && echo "bootstrap ${*:5}" >>"$HOME/calls"
        [[ -z ${NO_CUDA:-} ]] || exit 1
        mkdir -p "$HOME/egg/.venv/bin" && cp "$PATH/pip" "$PATH/egg-controller" "$HOME/egg/.venv/bin"
    """,
}


@pytest.fixture
def launch(tmp_path):
    programs, checkout = tmp_path / "bin", tmp_path / "egg"
    shutil.copytree(REPOSITORY / "tools/device/files", checkout / "tools/device/files")
    for name in ("egg", "pyproject.toml"):
        shutil.copy2(REPOSITORY / name, checkout)
    programs.mkdir()
    for name in ("bash", "env", "dirname", "readlink", "flock", "rm", "cat", "mkdir", "cp"):
        (programs / name).symlink_to(shutil.which(name))
    for name, text in PROGRAMS.items():
        (programs / name).write_text(f"#!/usr/bin/env bash\n{text}\n")
        (programs / name).chmod(0o755)

    def launch(*arguments, release="", **variables):
        (tmp_path / "release").write_text(release)
        (calls := tmp_path / "calls").write_text("")
        env = {"PATH": programs, "HOME": tmp_path, **variables}
        command = [checkout / "egg", *arguments]
        launch.result = subprocess.run(command, env=env, input="typed", capture_output=True, text=True)
        return calls.read_text().splitlines()

    return launch


def test_what_is_missing_is_installed_once_and_standard_input_reaches_the_command(launch):
    update, install, pip, command = launch("memory", "search", "-")
    assert update.startswith("apt-get update") and pip.startswith("pip install --editable")
    assert "libasound2-dev" in install.split() and not {"gcc", "libglib2.0-0"} & set(install.split())
    assert command == "egg-controller memory search - <typed"
    assert launch() == ["egg-controller  <typed"]


def test_a_package_that_this_release_lacks_does_not_keep_the_others_out(launch):
    calls = launch("test", UNKNOWN="chromium")
    assert any(call.endswith("=600 libasound2-dev") for call in calls)
    assert launch.result.stderr.count("Could not install") == 1 and launch.result.returncode == 0


@pytest.mark.parametrize(("command", "kind"), [([], "run"), (["test"], "test")])
def test_on_a_jetson_pip_is_left_to_bootstrap(launch, command, kind):
    calls = [call for call in launch(*command, release=RELEASE) if not call.startswith("apt-get")]
    assert calls == [f"bootstrap --environment {kind}", f"egg-controller {' '.join(command)} <typed"]


def test_a_jetson_whose_set_up_failed_is_set_up_again(launch):
    assert launch(release=RELEASE, NO_CUDA="1")[-1] == "bootstrap --environment run"
    assert launch.result.returncode == 1
    assert "bootstrap --environment run" in launch(release=RELEASE)


@pytest.mark.parametrize("before", [[], ["--config", "a.yaml"], ["--config=a.yaml"]])
def test_on_a_jetson_nothing_is_installed_ahead_of_bootstrap(launch, before):
    calls = launch(*before, "bootstrap", "--dry-run", release=RELEASE)
    assert calls == [" ".join(["bootstrap", *before, "--dry-run"])]
