"""What every command shares: its settings and its output."""

from __future__ import annotations

import json
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from config.settings import Settings

AsJson = Annotated[bool, typer.Option("--json", help="Print JSON alone on standard output.")]


def settings(ctx: typer.Context) -> Settings:
    from config.loading import find_settings, load_settings

    return load_settings(find_settings(ctx.find_root().obj))


def print_json(value: object) -> None:
    print(json.dumps(value, default=str), flush=True)
