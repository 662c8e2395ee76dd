"""Where this copy of Egg is, and the steps that start it at boot on any Linux."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from .machine import Machine, command, read
from .plan import Step
from .units import command_line, file_step, filled, unit_step

DEVICE_GROUPS = ("audio", "video", "render", "plugdev", "dialout")


@dataclass(frozen=True)
class Installation:
    source: Path  # holds the packages
    venv: Path
    settings: Path | None  # unless the usual file is meant

    @property
    def is_checkout(self) -> bool:
        return (self.source / "egg").is_file()

    def program(self, name: str) -> Path:
        return self.venv / "bin" / name

    def egg(self, *arguments: str) -> list[object]:
        return [
            self.program("egg-controller"),
            *(["--config", self.settings] if self.settings else []),
            *arguments,
        ]


def join_groups(machine: Machine, title: str, groups: tuple[str, ...]) -> Step:
    def missing() -> list[str]:
        joined = (machine.ask(command("id", "--groups", "--name", machine.user)) or "").split()
        return [group for group in groups if group not in joined]

    known = [line.partition(":")[0] for line in read(machine.root / "etc/group").splitlines()]
    new = missing()
    return Step(
        title,
        lambda: not missing(),
        [
            *(
                command("groupadd", "--force", "--system", name, as_root=True)
                for name in new
                if name not in known
            ),
            *(command("gpasswd", "--add", machine.user, name, as_root=True) for name in new),
        ],
        [command("gpasswd", "--delete", machine.user, name, as_root=True) for name in new],
    )


def device_steps(machine: Machine) -> list[Step]:
    return [
        join_groups(
            machine, "Let this user open sound cards, cameras, the GPU and serial ports", DEVICE_GROUPS
        ),
        file_step(
            "Open the ReSpeaker's control link, and keep the desktop's sound server off its card",
            machine.root / "etc/udev/rules.d/60-respeaker.rules",
            filled("60-respeaker.rules"),
            as_root=True,
            then=[command("udevadm", "control", "--reload", as_root=True)],
        ),
    ]


def boot_steps(machine: Machine, installation: Installation) -> list[Step]:
    unit = filled("egg-controller.service", serve=command_line(installation.egg("serve")))
    return [
        unit_step(machine, "Run the controller as a service", "egg-controller.service", unit),
        Step(
            "Start this user's services at boot, with nobody logged in",
            (machine.root / "var/lib/systemd/linger" / machine.user).exists,
            [command("loginctl", "enable-linger", machine.user, as_root=True)],
            [command("loginctl", "disable-linger", machine.user, as_root=True)],
        ),
    ]
