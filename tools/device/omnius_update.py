"""Omnius's versions lie side by side, and a drop-in of its unit names the one that runs.

The drop-in for a trial is in the runtime directory, which a power cut empties.
"""

from __future__ import annotations

import contextlib
import os
import re
from collections.abc import Callable
from functools import cached_property
from pathlib import Path

from config.faults import Fault
from config.settings import Settings
from models import backends
from models.readiness import readiness
from models.roles import ChatRequest, Message

from .machine import Command, Machine, command, read, write
from .rig import OMNIUS_CONSTRAINT
from .units import SIGNATURE, command_line, systemctl

UNIT = "omnius-daemon.service"
_VERSION = re.compile(r"\d+\.\d+\.\d+")
_RELOAD, _RESTART = systemctl("daemon-reload"), systemctl("restart", UNIT)


def _order(version: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", version)]


def _start_line(machine: Machine) -> str:
    shown = machine.ask(systemctl("show", "--property=ExecStart", "--value", UNIT)) or ""
    return shown.partition("argv[]=")[2].partition(" ; ")[0]


class OmniusUpdate:
    name = "Omnius"

    @staticmethod
    def is_here(machine: Machine) -> bool:
        return bool(_start_line(machine))

    def __init__(self, machine: Machine, settings: Settings, check_controller: Callable[[], None]) -> None:
        self._settings, self._check_controller = settings, check_controller
        words = _start_line(machine).split()
        places = [index for index, word in enumerate(words) if word.endswith("/bin/omnius")]
        if not places:
            raise Fault(f"{UNIT} does not start an Omnius from npm", "update that one by hand")
        if " " in str(machine.state):  # systemd shows a command line without its quotes
            raise Fault(
                f"Omnius cannot be run from {machine.state}", "set XDG_STATE_HOME to a path with no space"
            )
        self._node, self._arguments = words[: places[0]], words[places[0] + 1 :]
        # Node is often nvm's, which a timer does not have on its path.
        self.machine = machine.with_variables(PATH=f"{Path(words[0]).parent}:{machine.variables['PATH']}")
        runtime = Path(machine.variables.get("XDG_RUNTIME_DIR") or machine.root / f"run/user/{os.getuid()}")
        self._kept = machine.config / f"systemd/user/{UNIT}.d/50-egg-version.conf"
        self._trial = runtime / f"systemd/user/{UNIT}.d/60-egg-trial.conf"
        self._versions = machine.state / "omnius"
        self._previous = machine.state / "omnius-previous.conf"

    def version(self) -> str:
        said = self.machine.ask(command(*self._node, self._program(), "--version")) or ""
        if not (found := _VERSION.search(said)):
            raise Fault("Omnius does not tell its version", "install it again with npm")
        return found[0]

    def tidy(self) -> list[Command]:
        return [command("rm", self._trial), _RELOAD, _RESTART] if self._trial.exists() else []

    def fetch(self, refused: str) -> list[Command]:
        if not self._is_wanted(refused) or self._is_whole:
            return []
        folder = self._versions / self._latest
        unused = [each for each in self._versions.glob("*") if not self._is_named(each)]
        install = ("npm", "install", "--global", "--no-audit", "--no-fund", "--prefix", folder)
        return [
            # First, because a package's install script may point the unit at itself.
            *write(self._kept, self._drop_in(self._program())),
            _RELOAD,
            *(command("rm", "-rf", each) for each in unused),
            command("env", f"PIP_CONSTRAINT={OMNIUS_CONSTRAINT}", *install, f"omnius@{self._latest}"),
            command("sync", "--file-system", folder),
            command("touch", folder / "whole"),
        ]

    def fetched(self, refused: str) -> str | None:
        return self._latest if self._is_wanted(refused) and self._is_whole else None

    def try_out(self) -> list[Command]:
        return [*write(self._trial, self._new_drop_in), _RELOAD, _RESTART]

    def keep(self) -> list[Command]:
        return [
            command("cp", self._kept, self._previous),
            command("sync", self._previous),
            *write(self._kept, self._new_drop_in),
            command("rm", self._trial),
            _RELOAD,
        ]

    def go_back(self) -> list[Command]:
        if not (previous := read(self._previous)):
            return []
        return [*write(self._kept, previous), command("rm", self._previous), _RELOAD, _RESTART]

    async def check(self, on_trial: bool) -> None:
        """Opening the voice also warms it up, and chooses it again after a restart."""
        settings = self._settings
        if settings.tts.backend in ("omnius", "auto"):
            async with backends.open_synthesiser(
                settings.tts.model_copy(update={"backend": "omnius"})
            ) as voice:
                if not (await voice.synthesise("Ready.")).samples.any():
                    raise Fault("Omnius speaks only silence", "see its log")
        for result in await readiness(settings):
            if result.status == "fail":
                raise Fault(f"{result.name}: {result.detail}", result.remedy)
        if settings.chat.backend in ("omnius", "auto"):
            request = ChatRequest([Message("user", "Say hello.")], max_tokens=16)
            async with (
                backends.open_chat(settings.chat.model_copy(update={"backend": "omnius"})) as chat,
                contextlib.aclosing(chat.stream(request)) as reply,
            ):
                if not [piece async for piece in reply if str(piece).strip()]:
                    raise Fault("Omnius answers with nothing", "see its log")
        self._check_controller()

    @cached_property
    def _latest(self) -> str:
        said = (self.machine.ask(command("npm", "view", "omnius", "version")) or "").strip()
        if not _VERSION.fullmatch(said):
            raise Fault("npm names no release of Omnius", "check the network; the next run tries again")
        return said

    def _is_wanted(self, refused: str) -> bool:
        return _order(self._latest) > max(_order(self.version()), _order(refused))

    @property
    def _is_whole(self) -> bool:
        return (self._versions / self._latest / "whole").exists()

    def _is_named(self, folder: Path) -> bool:
        return f"/omnius/{folder.name}/" in read(self._kept) + read(self._previous)

    def _program(self) -> str:
        return _start_line(self.machine).split()[len(self._node)]

    @property
    def _new_drop_in(self) -> str:
        return self._drop_in(self._versions / self._latest / "bin/omnius")

    def _drop_in(self, program: object) -> str:
        line = command_line([*self._node, program, *self._arguments])
        return f"{SIGNATURE}[Service]\nExecStart=\nExecStart={line}\n"
