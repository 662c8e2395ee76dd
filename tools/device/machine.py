"""The machine that is being set up: its folders, and the commands through which every change is made."""

from __future__ import annotations

import getpass
import os
import re
import shlex
import shutil
import subprocess
import textwrap
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from config.faults import Fault

_PROGRAM_FOLDERS = ("usr/local/bin", "usr/bin", "usr/sbin")
_RELEASE = re.compile(r"# R(\d+) \(release\), REVISION: (\d+)")


@dataclass(frozen=True)
class Command:
    words: Sequence[str]
    as_root: bool = False
    feed: str = ""  # its standard input
    may_fail: bool = False

    def __str__(self) -> str:
        line = shlex.join(["sudo"] * self.as_root + list(self.words))
        return f"{line}\n{textwrap.indent(self.feed.rstrip(), '  | ', lambda _: True)}" if self.feed else line


def command(*words: object, as_root: bool = False, feed: str = "", may_fail: bool = False) -> Command:
    return Command([str(word) for word in words], as_root, feed, may_fail)


def write(path: Path, text: str, as_root: bool = False) -> list[Command]:
    """A power cut leaves the old file or the new one."""
    draft = f"{path}.new"
    return [
        command("install", "-D", "-m", "644", "/dev/stdin", draft, as_root=as_root, feed=text),
        command("sync", draft, as_root=as_root),
        command("mv", "-f", draft, path, as_root=as_root),
    ]


def read(path: Path) -> str:
    """Empty if it is absent."""
    try:
        return path.read_text(errors="replace")
    except OSError:
        return ""


@dataclass(frozen=True)
class Machine:
    root: Path
    user: str
    variables: Mapping[str, str]

    @classmethod
    def here(cls) -> Machine:
        return cls(Path("/"), getpass.getuser(), {"HOME": str(Path.home()), **os.environ})

    @classmethod
    def under(cls, root: Path, user: str) -> Machine:
        """Only the programs inside `root` are found."""
        programs = ":".join(str(root / folder) for folder in _PROGRAM_FOLDERS)
        return cls(root, user, {"HOME": str(root / "home" / user), "PATH": programs})

    def with_variables(self, **more: str) -> Machine:
        return replace(self, variables={**self.variables, **more})

    @property
    def home(self) -> Path:
        return Path(self.variables["HOME"])

    @property
    def config(self) -> Path:
        return self._folder("XDG_CONFIG_HOME", ".config")

    @property
    def cache(self) -> Path:
        return self._folder("XDG_CACHE_HOME", ".cache") / "egg"

    @property
    def state(self) -> Path:
        return self._folder("XDG_STATE_HOME", ".local/state") / "egg"

    def _folder(self, variable: str, usual: str) -> Path:
        return Path(self.variables.get(variable) or self.home / usual)

    @property
    def l4t(self) -> tuple[int, int] | None:
        """A Jetson's release, such as (36, 3)."""
        found = _RELEASE.match(read(self.root / "etc/nv_tegra_release"))
        return (int(found[1]), int(found[2])) if found else None

    def has(self, program: str) -> bool:
        return shutil.which(program, path=self.variables["PATH"]) is not None

    def ask(self, question: Command) -> str | None:
        """The output of a command that changes nothing, or None if it fails."""
        try:
            result = self._start(question, subprocess.PIPE)
        except OSError:
            return None
        return None if result.returncode else result.stdout

    def passes(self, question: Command) -> bool:
        return self.ask(question) is not None

    def run(self, commands: Iterable[Command], remedy: str) -> None:
        for each in commands:
            try:
                status = self._start(each, None).returncode
                problem = f"ended with status {status}" if status else ""
            except OSError as error:
                problem = f"could not start ({Path(error.filename or '').name}: {error.strerror})"
            if problem and not each.may_fail:
                raise Fault(f"`{textwrap.shorten(shlex.join(each.words), 120)}` {problem}", remedy)

    def _start(self, each: Command, output: int | None) -> subprocess.CompletedProcess[str]:
        sudo = ["sudo"] if each.as_root and self.user != "root" else []
        return subprocess.run(
            [*sudo, *each.words],
            input=each.feed,
            stdout=output,
            stderr=output,
            env=self.variables,
            cwd=self.root,
            text=True,
            errors="replace",
            check=False,
            # A question gets no terminal, or `sg` would ask for a password until the group is joined.
            start_new_session=output is not None,
        )
