"""Rewrites the parts of the docs that come from the code. Run it as `python -m tools.docs`."""

from __future__ import annotations

import json
import re
import typing
from collections.abc import Iterator
from pathlib import Path

from pydantic import BaseModel

from config.settings import CameraSettings, Settings
from controller.diagrams import MACHINES, machine_mermaid, tree_text
from controller.loop import Controller
from drivers.clock import SystemClock

PAGES = ("architecture.md", "settings.md")
_BLOCK = re.compile(r"(<!-- generated: (\w+) -->\n).*?(<!-- end -->)", re.DOTALL)


def refreshed(page: str) -> str:
    return _BLOCK.sub(lambda block: f"{block[1]}{_generate(block[2])}\n{block[3]}", page)


def _generate(name: str) -> str:
    if name in MACHINES:
        return f"```mermaid\n{machine_mermaid(MACHINES[name])}\n```"
    if name == "tree":
        settings = Settings(cameras=(CameraSettings(id="door", source="/dev/video0"),))
        return f"```\n{tree_text(Controller(settings, SystemClock()).snapshot.tree)}\n```"
    return "\n".join(["| Key | Default | Meaning |", "|---|---|---|", *_setting_rows(Settings, "")])


def _setting_rows(section: type[BaseModel], prefix: str, note: str = "") -> Iterator[str]:
    for name, field in section.model_fields.items():
        kind: typing.Any = field.annotation
        inner = (typing.get_args(kind) or (kind,))[0]
        if isinstance(inner, type) and issubclass(inner, BaseModel):
            path = f"{prefix}{name}{'[]' * (inner is not kind)}."
            yield from _setting_rows(inner, path, field.description or "")
            continue
        default = (
            "needed"
            if field.is_required()
            else ""
            if field.default_factory
            else f"`{json.dumps(field.default)}`"
        )
        choices = typing.get_args(kind) if typing.get_origin(kind) is typing.Literal else ()
        one_of = f" One of {', '.join(f'`{choice}`' for choice in choices)}." if choices else ""
        meaning = " ".join(((name == "enabled" and note) or field.description or note).split())
        yield f"| `{prefix}{name}` | {default} | {meaning}{one_of} |"


if __name__ == "__main__":
    for page in PAGES:
        path = Path(__file__).parents[1] / "docs" / page
        path.write_text(refreshed(path.read_text()))
