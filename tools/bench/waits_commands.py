"""Every command, run as at a terminal: how long it takes, and how long it shows nothing."""

from __future__ import annotations

import contextlib
import itertools
import json
import os
import pty
import subprocess
import tempfile
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from config.faults import Fault

from .household import VISITOR
from .report import PROGRAM

# They change the machine or run other programs, whose own output is their progress.
NOT_TIMED = ("bootstrap", "update", "test", "bench", "whisper-server")


@dataclass(frozen=True)
class Wait:
    seconds: float
    silent_seconds: float  # the longest stretch with no sign of life


@dataclass(frozen=True)
class Command:
    """In its arguments, `{shared}` and `{scratch}` stand for those folders."""

    name: str
    more: str = "--json"
    whole_store: bool = False  # its job grows with the store
    statuses: tuple[int, ...] = (0,)

    def arguments(self, **folders: Path) -> list[str]:
        return [word.format(**folders) for word in f"{self.name} {self.more}".split()]


WITHOUT_THE_STORE = (
    Command("--help", ""),
    Command("tree", ""),
    Command("config show"),
    Command("config check"),
    Command("models list"),
    Command("models pull", "minilm --json"),
    Command("hwtest", "--list"),
    Command("evaluate", "--trace {scratch}/trace.json --json", statuses=(0, 1)),
    Command("map build", "{shared}/data/depth/desk --json"),
    Command("replay", "--audio {shared}/data/speech/go-forward.flac --json"),
    Command("capabilities", statuses=(0, 1)),  # the paced model calls no tools
)
EITHER_WAY = (
    Command("ask", "Hello --json"),
    Command("ask --pending"),
    Command("why"),
    Command("audit", statuses=(0, 1)),
)
WITH_A_CONTROLLER = (
    *EITHER_WAY,
    Command("open", ""),
    Command("trace", "--seconds 0.1 --json"),
)
# These open the store themselves, whether or not a controller runs.
ON_THE_STORE = (
    Command("memory search", "birthday --json", whole_store=True),  # it loads the index
    Command("memory import", "{scratch}/lines.jsonl --json"),
    Command("memory-audit", whole_store=True),
    Command("memory verify", whole_store=True),
    Command("memory export", whole_store=True),
    Command("memory backup", "{scratch}/backup.zip --json", whole_store=True),
    Command("memory forget", f"--person {VISITOR} --yes --json", whole_store=True),
    Command("memory restore", "{scratch}/backup.zip --yes --json", whole_store=True),
    Command("memory migrate"),
)


def time_command(config: Path, arguments: Sequence[str], statuses: Sequence[int] = (0,)) -> Wait:
    """Standard output goes to a file, so only standard error can show progress."""
    with tempfile.TemporaryFile() as output, at_a_terminal(config, arguments, output.fileno()) as run:
        wait = run.until()
        if (status := run.process.wait()) not in statuses:
            raise Fault(f"`{' '.join(arguments)}` ended with status {status}", run.shown[-300:].strip())
        output.seek(0)
        if "--json" in arguments and not _is_json(output.read().decode()):
            raise Fault(f"`{' '.join(arguments)}` printed more than JSON", "report this as a bug")
    return wait


class Run:
    def __init__(self, process: subprocess.Popen[bytes], terminal: int, began: float) -> None:
        self.process, self.shown = process, ""
        self._terminal, self._signs = terminal, [began]

    def until(self, words: str | None = None) -> Wait:
        """Reads the terminal until it shows these words, or until the command has closed it."""
        with contextlib.suppress(OSError):  # how a pseudo-terminal ends
            while not (words and words in self.shown):
                self.shown += os.read(self._terminal, 1 << 16).decode(errors="replace")
                self._signs.append(time.monotonic())
        signs = [*self._signs, time.monotonic()]
        return Wait(signs[-1] - signs[0], max(later - sooner for sooner, later in itertools.pairwise(signs)))


@contextlib.contextmanager
def at_a_terminal(config: Path, arguments: Sequence[str], stdout: int) -> Iterator[Run]:
    ours, theirs = pty.openpty()
    env, began = {**os.environ, "TERM": "xterm", "BROWSER": "true"}, time.monotonic()
    command = [PROGRAM, "--config", str(config), *arguments]
    with subprocess.Popen(
        command, stdin=subprocess.DEVNULL, stdout=stdout, stderr=theirs, env=env
    ) as process:
        os.close(theirs)
        try:
            yield Run(process, ours, began)
        finally:
            process.terminate()
            Run(process, ours, began).until()
            os.close(ours)


def _is_json(text: str) -> bool:
    """One value, or one to a line."""
    for values in ([text], text.splitlines()):
        with contextlib.suppress(ValueError):
            return all(json.loads(value) for value in values)
    return False
