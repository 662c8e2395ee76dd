"""One run of the hardware tests, in the child process that `controller.hardware_tests` starts."""

from __future__ import annotations

import contextlib
import json
import logging
import os
import sys
import time
from collections.abc import Iterator
from pathlib import Path

import pytest

from config.faults import Fault
from config.preferences import Preferences
from config.settings import Settings
from controller import hardware_tests, instance
from drivers.v4l2 import with_discovered_cameras

from .borrowing import Borrower
from .reporting import Reporter
from .rig import RIG, Rig

HERE = Path(__file__).parent
CLAIM_TRIES = 5


def main(settings_descriptor: str, *names: str) -> None:
    os.umask(0o077)
    logging.disable()  # the report says it
    settings = Settings.model_validate(json.loads(Path("/proc/self/fd", settings_descriptor).read_bytes()))
    try:
        with _alone(hardware_tests.folder(settings.data_dir)):
            passed = _run(with_discovered_cameras(Preferences.load(settings.data_dir).over(settings)), names)
    except Fault as fault:
        sys.exit(str(fault))
    sys.exit(0 if passed else hardware_tests.SOME_FAILED)


@contextlib.contextmanager
def _alone(folder: Path) -> Iterator[None]:
    """A page that asks whether tests are running holds the lock for an instant, hence the tries."""
    with contextlib.ExitStack() as stack:
        for _ in range(CLAIM_TRIES):
            with contextlib.suppress(instance.AlreadyRunning):
                stack.enter_context(instance.claim(folder))
                break
            time.sleep(0.05)
        else:
            raise Fault("Hardware tests are already running", "wait for them, or stop them")
        yield


def _run(settings: Settings, names: tuple[str, ...]) -> bool:
    class Plugin:
        def pytest_configure(self, config: pytest.Config) -> None:
            config.stash[RIG] = Rig(settings, borrower, reporter)

    os.environ["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
    for variable in ("PYTEST_ADDOPTS", "PYTEST_PLUGINS"):
        os.environ.pop(variable, None)
    options = [
        *("-c", os.devnull, "--rootdir", str(HERE.parent), "--confcutdir", str(HERE)),
        *("-p", "no:cacheprovider", "-p", "no:terminal", "--capture=no", "--assert=plain"),
        *("--junitxml", str(hardware_tests.folder(settings.data_dir) / hardware_tests.JUNIT_FILE)),
        *("-o", "junit_suite_name=hwtest", "-o", "junit_family=xunit1"),  # the family that has properties
    ]
    reporter = Reporter(settings.data_dir)
    with Borrower(settings.data_dir) as borrower:
        status = pytest.main(
            [*options, *(str(HERE / f"test_{name}.py") for name in names)], [Plugin(), reporter]
        )
    reporter.finish()
    return status == pytest.ExitCode.OK
