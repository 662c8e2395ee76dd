"""A plan is a list of steps. It can be printed, applied again with no effect, and undone."""

from __future__ import annotations

import json
import textwrap
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, replace

from config.faults import Fault
from config.private_files import write_private

from .machine import Command, Machine

JOURNAL = "bootstrap.json"


@dataclass(frozen=True)
class Step:
    title: str
    is_done: Callable[[], bool]
    do: Sequence[Command]
    undo: Sequence[Command]
    remedy: str = "see its output above"


@dataclass(frozen=True)
class Entry:
    """A step that was begun here. Undoing follows these, so it leaves alone what was there before."""

    title: str
    undo: Sequence[Command]
    finished: bool


class Journal:
    def __init__(self, machine: Machine) -> None:
        self._machine, self._path = machine, machine.state / JOURNAL
        try:
            rows = json.loads(self._path.read_bytes()) if self._path.exists() else []
            self.entries = {
                row["title"]: Entry(**row | {"undo": [Command(**each) for each in row["undo"]]})
                for row in rows
            }
        except (OSError, ValueError, LookupError, TypeError):
            raise Fault(f"{self._path} cannot be read", "delete it; what it listed stays in place") from None

    def is_due(self, step: Step) -> bool:
        was_cut_short = step.title in self.entries and not self.entries[step.title].finished
        return was_cut_short or not step.is_done()

    def apply(self, step: Step) -> None:
        earlier = self.entries[step.title].undo if step.title in self.entries else []
        entry = Entry(step.title, [*(each for each in step.undo if each not in earlier), *earlier], False)
        self._record(entry)
        remedy = f"{step.remedy}, then run it again"
        self._machine.run(step.do, remedy)
        if not step.is_done():
            raise Fault(f'"{step.title}" did not work', remedy)
        self._record(replace(entry, finished=True))

    def undo(self, entry: Entry) -> None:
        self._record(replace(entry, finished=False))
        # Of a step that was cut short, some part is not there to take back.
        commands = entry.undo if entry.finished else [replace(each, may_fail=True) for each in entry.undo]
        self._machine.run(commands, "run it again to go on without that")
        del self.entries[entry.title]
        self._save()

    def _record(self, entry: Entry) -> None:
        self.entries[entry.title] = entry
        self._save()

    def _save(self) -> None:
        self._machine.run([Command(["mkdir", "-p", str(self._path.parent)])], "check the disk's permissions")
        write_private(self._path, json.dumps([asdict(entry) for entry in self.entries.values()], indent=1))


def show(title: str, commands: Sequence[Command]) -> None:
    print(title, *(textwrap.indent(f"$ {each}", "      ") for each in commands), sep="\n", flush=True)
