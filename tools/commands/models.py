"""`models`: what the built-in backends can run, and downloading it."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Annotated

import typer

from .. import invocation, progress

app = typer.Typer(help="List and download the built-in models.", no_args_is_help=True)


@app.command("list")
def list_models(ctx: typer.Context, as_json: invocation.AsJson = False) -> None:
    """Show every model with its source, licence and size."""
    from models.manifest import MODELS

    _show(MODELS, _needed(ctx), as_json)


@app.command()
def pull(
    ctx: typer.Context,
    names: Annotated[
        list[str] | None, typer.Argument(metavar="[NAME]...", help="By default, all that the settings need.")
    ] = None,
    as_json: invocation.AsJson = False,
) -> None:
    """Download models, and convert them once."""
    from models import manifest, weights

    needed = _needed(ctx)
    models = [manifest.listed(name) for name in names or needed]  # a misspelt name is refused first
    for model in models:
        weights.pull(model.name)
    _show((model.name for model in models), needed, as_json)


def _needed(ctx: typer.Context) -> list[str]:
    with progress.working("Finding what the settings need"):
        from drivers.v4l2 import with_discovered_cameras

        from ..running import models_for

        return models_for(with_discovered_cameras(invocation.settings(ctx)))


def _show(names: Iterable[str], needed: list[str], as_json: bool) -> None:
    from rich import print as rich_print
    from rich.table import Column, Table

    from models import manifest, weights

    models = [manifest.listed(name) for name in names]
    if as_json:
        rows = [
            {key: getattr(model, key) for key in ("name", "role", "repo", "licence", "megabytes")}
            | {"present": weights.is_present(model.name), "needed": model.name in needed}
            for model in models
        ]
        invocation.print_json({"models": rows})
        return
    name, size = Column("Name", no_wrap=True), Column("MB", justify="right", no_wrap=True)
    table = Table(name, "Role", size, "State", "Licence", Column("Source", overflow="fold"), box=None)
    for model in models:
        state = "here" if weights.is_present(model.name) else "missing" if model.name in needed else ""
        table.add_row(model.name, model.role, f"{model.megabytes:,}", state, model.licence, model.repo)
    rich_print(table)
