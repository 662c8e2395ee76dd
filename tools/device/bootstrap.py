"""`bootstrap`: choose the plan for this machine, show it, ask, and apply or undo it."""

from __future__ import annotations

import argparse
import contextlib
import getpass
import os
import sys
from collections.abc import Sequence
from pathlib import Path

from config.faults import Fault, UsageFault

from . import rig
from .environment import environment_steps
from .installation import Installation, boot_steps, device_steps
from .machine import Command, Machine, read
from .plan import Journal, Step, show

SOURCE = Path(__file__).resolve().parents[2]


def main(arguments: Sequence[str]) -> None:
    options = _parser().parse_args(arguments)
    if options.root and not options.dry_run:
        raise UsageFault("A plan for another root can only be printed", "add --dry-run")
    if options.root and not options.root.is_dir():
        raise UsageFault(f"{options.root} is not a folder", "name the root of a system")
    if os.geteuid() == 0 and os.environ.get("SUDO_USER", "root") != "root":
        raise UsageFault("Under sudo, Egg would be set up for root", "run it without; it asks when it must")
    machine = Machine.under(options.root.absolute(), getpass.getuser()) if options.root else Machine.here()
    named = options.config or os.environ.get("EGG_CONFIG")
    settings = Path(os.path.expanduser(named)).absolute() if named else None  # noqa: PTH111 (never raises)
    if settings and not settings.is_file():
        raise UsageFault(f"Cannot read {settings}", "check --config and EGG_CONFIG")
    builds_its_own = machine.l4t and (SOURCE / "egg").is_file()
    venv = SOURCE / ".venv" if builds_its_own else Path(sys.prefix)
    installation = Installation(SOURCE, machine.root / venv.relative_to("/"), settings)
    if options.undo:
        undo(machine, options.dry_run, options.yes)
    elif options.environment:
        steps = environment_steps(machine, installation, options.environment == "test") if machine.l4t else []
        apply(machine, steps, options.dry_run, options.yes)
    else:
        bootstrap(machine, installation, options.dry_run, options.yes)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "egg-controller bootstrap",
        description="Set this machine up to run Egg from boot.",
        allow_abbrev=False,
    )
    parser.add_argument("--dry-run", action="store_true", help="print every command, and change nothing")
    parser.add_argument("--yes", action="store_true", help="do not ask before machine-wide changes")
    parser.add_argument("--undo", action="store_true", help="take back what bootstrap did here")
    parser.add_argument("--root", type=Path, help="with --dry-run: plan for the system in this folder")
    parser.add_argument("--config", help="the settings file that the services are to use")
    parser.add_argument("--environment", choices=("run", "test"), help="only a Jetson's Python environment")
    return parser


def bootstrap(machine: Machine, installation: Installation, dry_run: bool, yes: bool) -> None:
    steps = [*device_steps(machine), *boot_steps(machine, installation)]
    if release := machine.l4t:
        board = read(machine.root / "proc/device-tree/model").strip("\0\n") or "A Jetson"
        print(f"{board}, L4T R{release[0]}.{release[1]}")
        steps = [
            rig.ollama_step(machine),
            *environment_steps(machine, installation, for_tests=False),
            *rig.limit_steps(machine),
            *rig.profile_steps(machine, installation),
            *rig.model_steps(machine, installation),
            *rig.service_steps(machine, installation),
            *steps,
        ]
    if not dry_run and not (machine.root / "run/systemd/system").is_dir():
        raise Fault("This machine does not run systemd", "have its own init start `egg-controller serve`")
    if apply(machine, steps, dry_run, yes):
        print("Done. Reboot: Egg then starts by itself, and `egg-controller audit` says how it is.")


def apply(machine: Machine, steps: Sequence[Step], dry_run: bool, yes: bool) -> bool:
    """Whether anything was changed."""
    journal = Journal(machine)
    due = [step for step in steps if journal.is_due(step)]
    for step in steps:
        show(
            f"{'to do' if step in due else 'done':<5} {step.title}",
            step.do if dry_run and step in due else (),
        )
    if not due:
        print("Nothing to change.")
    if dry_run or not due:
        return False
    _ask({step.title: step.do for step in due}, yes)
    # One step may settle or unsettle a later one: a new environment can find Torch, and has no packages.
    for step in steps[steps.index(due[0]) :]:
        if journal.is_due(step):
            show(f"\n{step.title}", ())
            journal.apply(step)
    return True


def undo(machine: Machine, dry_run: bool, yes: bool) -> None:
    journal = Journal(machine)
    entries = list(reversed(journal.entries.values()))
    for entry in entries:
        show(f"undo  {entry.title}", entry.undo if dry_run else ())
    if not entries:
        print("Nothing to undo.")
    elif not dry_run:
        _ask({entry.title: entry.undo for entry in entries}, yes)
        for entry in entries:
            journal.undo(entry)
        print("Undone. What Egg remembers is untouched.")


def _ask(changes: dict[str, Sequence[Command]], yes: bool) -> None:
    titles = [title for title, commands in changes.items() if any(each.as_root for each in commands)]
    if not titles:
        return
    print("\nThese change the whole machine, as root:", *(f"  - {title}" for title in titles), sep="\n")
    if yes:
        return
    if not sys.stdin.isatty():
        raise UsageFault("There is no terminal to ask in", "run `bootstrap --yes` to agree")
    with contextlib.suppress(EOFError):
        if input("Go on? [y/N] ").strip().lower() in ("y", "yes"):
            return
    raise Fault("Nothing was changed", "`bootstrap --dry-run` shows every command")
