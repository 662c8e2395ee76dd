"""The Jetson's software here: its Python and SQLite, the versions chosen for aarch64, and no Torch."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from tests.conda import conda_program
from tests.device.board import REPOSITORY
from tools.device.environment import resolve, venv_step
from tools.device.installation import Installation
from tools.device.machine import Machine, command

# Where the older versions show: timeouts and cancelling, SQL, times, Numba, NumPy, and the served panel.
TESTS = """
    machines/test_tables.py
    voice/test_failures.py
    models/test_http_failures.py
    models/test_worker.py
    store/test_writing.py
    store/test_forgetting.py
    store/test_import.py
    world/test_store.py
    world/test_directions_and_times.py
    mapping/test_fusion.py
    looks/test_web.py
    home/test_bridge.py
    checks/test_audit.py
    commands/test_http.py
"""

IMPORT_EVERYTHING = """
import importlib, importlib.metadata, sqlite3

assert sqlite3.sqlite_version.startswith("3.37.")
for file in importlib.metadata.files("egg-controller"):
    if file.suffix == ".py" and file.stem != "__main__":
        try:
            importlib.import_module(".".join(file.with_suffix("").parts).removesuffix(".__init__"))
        except ModuleNotFoundError as missing:
            if missing.name not in ("torch", "torchvision"):
                raise
"""


@pytest.fixture
def root():
    """Not pytest's own folder, which would keep these gigabytes."""
    with tempfile.TemporaryDirectory() as folder:
        yield Path(folder)


@pytest.fixture(scope="module")
def listing(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pins")
    resolving = resolve(Path(sys.prefix), REPOSITORY / "pyproject.toml", folder / "all.txt", "--extra", "dev")
    Machine(folder, "ada", os.environ).run([resolving], "see above")
    return folder / "all.txt"


def test_every_package_resolves_for_aarch64(listing):
    versions = dict(re.findall(r"^([\w-]+)==(\S+)", listing.read_text(), re.MULTILINE))
    assert versions["numpy"].startswith("1.") and versions["nicegui"].startswith("3.")
    assert not [name for name in versions if re.match("torch|triton|nvidia-cu|cuda", name)]


def test_the_tests_pass_on_those_versions(root, listing):
    """Skipped without micromamba, which brings that Python and SQLite."""
    (root / "usr/bin").mkdir(parents=True)
    (root / "usr/bin/python3.10").symlink_to(conda_program("python3.10", "python=3.10"))
    sqlite = conda_program("sqlite3", "sqlite=3.37").parents[1] / "lib/libsqlite3.so.0"
    source, venv = root / "egg", root / "venv"
    shutil.copytree(
        REPOSITORY, source, ignore=shutil.ignore_patterns(".*", "__pycache__", "build", "*.egg-info")
    )
    installation = Installation(source, venv, None)
    machine, python = Machine(root, "ada", os.environ), installation.program("python")

    machine.run(venv_step(machine, installation).do, "see above")
    install = (installation.program("uv"), "pip", "install", "--python", python, "--system-certs", "--quiet")
    machine.run([command(*install, "--no-deps", "--requirement", listing, source)], "see above")
    # uv compiles nothing, so without a cache each process of the tests would compile all that it imports.
    compiled_once = {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": str(root / "compiled")}
    env = os.environ | compiled_once | {"LD_PRELOAD": str(sqlite)}
    subprocess.run([python, "-I", "-c", IMPORT_EVERYTHING], env=env, check=True)
    tests = [python, "-m", "pytest", "-q", "--tb=short", "-p", "no:cacheprovider", "--basetemp", root / "tmp"]
    subprocess.run(
        [*tests, *(f"tests/{name}" for name in TESTS.split())], cwd=REPOSITORY, env=env, check=True
    )
