"""Steps that put a file or a systemd unit in place. The files themselves are in `files/`."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from .machine import Command, Machine, command, read, write
from .plan import Step

FILES = Path(__file__).with_name("files")
SIGNATURE = "# Written by egg-controller, which may write it again.\n"


def filled(name: str, **values: str) -> str:
    return SIGNATURE + (FILES / name).read_text().format(**values)


def systemctl(*words: str, as_root: bool = False, may_fail: bool = False) -> Command:
    return command("systemctl", *([] if as_root else ["--user"]), *words, as_root=as_root, may_fail=may_fail)


def quoted(word: object) -> str:
    """As systemd.syntax(7) wants it, with nothing left that looks like a specifier."""
    text = str(word).replace("%", "%%")
    return text if re.fullmatch(r"[\w%@=:,./+-]+", text) else '"' + re.sub(r'(["\\])', r"\\\1", text) + '"'


def command_line(words: Iterable[object]) -> str:
    """Variables are expanded in the arguments, but not in the program's path."""
    program, *arguments = map(quoted, words)
    return " ".join([program, *(argument.replace("$", "$$") for argument in arguments)])


def file_step(title: str, path: Path, text: str, as_root: bool = False, then: Sequence[Command] = ()) -> Step:
    """A file that somebody else wrote there is set aside, and comes back on undoing."""
    do, undo = write(path, text, as_root), command("rm", "-f", path, as_root=as_root)
    if path.exists() and not read(path).startswith(SIGNATURE):
        aside = f"{path}.before-egg"
        do.insert(0, command("cp", "-p", path, aside, as_root=as_root))
        undo = command("mv", "-f", aside, path, as_root=as_root)
    return Step(title, lambda: read(path) == text, [*do, *then], [undo, *then])


def unit_step(machine: Machine, title: str, name: str, text: str, as_root: bool = False) -> Step:
    """`name` may be a drop-in, as in `x.service.d/y.conf`. A unit with an [Install] section is enabled."""
    folder = machine.root / "etc/systemd/system" if as_root else machine.config / "systemd/user"
    step = file_step(title, folder / name, text, as_root, [systemctl("daemon-reload", as_root=as_root)])
    if "[Install]" not in text:
        return step
    is_enabled = replace(systemctl("is-enabled", name, as_root=as_root), as_root=False)
    return Step(
        title,
        lambda: step.is_done() and machine.passes(is_enabled),
        [*step.do, systemctl("enable", name, as_root=as_root)],
        # Stopping a system unit would also stop whatever requires it.
        [systemctl("disable", *([] if as_root else ["--now"]), name, as_root=as_root), *step.undo],
    )
