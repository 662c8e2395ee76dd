"""Rewrites the parts of the docs that come from the code. Run it as `python -m tools.docs`."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable
from pathlib import Path

from config.schema import EACH, Entry, entries
from config.settings import CameraSettings, ServiceSettings, Settings
from controller.diagrams import MACHINES, machine_mermaid, tree_text
from controller.loop import Controller
from controller.reconfiguring import needs_restart
from drivers.clock import SystemClock
from models.manifest import MODELS

PAGES = ("architecture.md", "models.md", "settings.md")
_BLOCK = re.compile(r"(<!-- generated: (\w+) -->\n).*?(<!-- end -->)", re.DOTALL)
_OF_EVERY_SERVICE = {(entry.key[-1], entry.meaning) for entry in entries(ServiceSettings)}


def refreshed(page: str) -> str:
    return _BLOCK.sub(lambda block: f"{block[1]}{_generate(block[2])}\n{block[3]}", page)


def _generate(name: str) -> str:
    if name in MACHINES:
        return f"```mermaid\n{machine_mermaid(MACHINES[name])}\n```"
    if name == "tree":
        settings = Settings(cameras=(CameraSettings(id="door", source="/dev/video0"),))
        return f"```\n{tree_text(Controller(settings, SystemClock()).snapshot.tree)}\n```"
    if name == "models":
        rows = (
            f"| `{each.name}` | {each.role} | {each.repo} | {each.licence} | {each.megabytes:,} |"
            for each in MODELS.values()
        )
        return _table(["Name", "Role", "Source", "Licence", "MB"], rows)
    return _table(["Key", "Default", "Meaning", "Restart"], _setting_rows())


def _table(headings: list[str], rows: Iterable[str]) -> str:
    return "\n".join([f"| {' | '.join(headings)} |", "|---" * len(headings) + "|", *rows])


def _setting_rows() -> Iterable[str]:
    """The keys that every model service has come out as the same rows, which are given once."""
    return dict.fromkeys(map(_setting_row, entries()))


def _setting_row(entry: Entry) -> str:
    field, key = entry.field, ".".join(entry.key).replace(f".{EACH}", EACH)
    if entry.key[0] not in ("mqtt", "bridge") and (entry.key[-1], entry.meaning) in _OF_EVERY_SERVICE:
        key = f"SERVICE.{entry.key[-1]}"
    default = (
        "needed" if field.is_required() else "" if field.default_factory else f"`{json.dumps(field.default)}`"
    )
    one_of = f" One of {', '.join(f'`{choice}`' for choice in entry.choices)}." if entry.choices else ""
    return f"| `{key}` | {default} | {entry.meaning}{one_of} | {'yes' * needs_restart(entry.key)} |"


if __name__ == "__main__":
    for page in PAGES:
        path = Path(__file__).parents[1] / "docs" / page
        path.write_text(refreshed(path.read_text()))
