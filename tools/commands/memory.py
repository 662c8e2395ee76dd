"""`memory ...` and `memory-audit`. They open the store themselves, and a running controller follows."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from .. import progress
from ..invocation import AsJson, settings

if TYPE_CHECKING:
    from ..memory_desk import Desk

app = typer.Typer(help="Search, import, forget and back up what it remembers.", no_args_is_help=True)

DayFirst = Annotated[
    bool | None, typer.Option("--day-first/--month-first", help="How to read a date such as 01/02/2024.")
]
Yes = Annotated[bool, typer.Option("--yes", help="Erase without asking.")]


@app.command("import")
def import_(
    ctx: typer.Context,
    file: Path,
    day_first: DayFirst = None,
    encoding: Annotated[
        str | None, typer.Option(help="For a file that is not Unicode, such as cp1252.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Add past conversations from JSON Lines or CSV with time, speaker, text and an optional id."""
    _desk(ctx, as_json).import_file(file, day_first, encoding)


@app.command()
def search(
    ctx: typer.Context,
    query: Annotated[str, typer.Argument(help="A question, or - to read one from each line of input.")],
    limit: Annotated[int, typer.Option(min=1, max=1000)] = 10,
    as_json: AsJson = False,
) -> None:
    """Look something up, as replies do."""
    _desk(ctx, as_json).search(query, limit)


@app.command()
def forget(
    ctx: typer.Context,
    person: Annotated[str | None, typer.Option(help="All that they said, and that names them.")] = None,
    since: Annotated[str | None, typer.Option(help="A date and time, `today` or `3 days ago`.")] = None,
    until: Annotated[str | None, typer.Option(help="The first moment to keep after --since.")] = None,
    matching: Annotated[str | None, typer.Option(help="Whatever holds these words.")] = None,
    day_first: DayFirst = None,
    yes: Yes = False,
    as_json: AsJson = False,
) -> None:
    """Show what would go, then erase it and all that was derived from it."""
    desk = _desk(ctx, as_json)
    from ..memory_desk import selection

    desk.forget(selection(person, since, until, matching, day_first), yes)


@app.command()
def export(ctx: typer.Context, as_json: AsJson = False) -> None:
    """Print every row as JSON, without vectors or media."""
    _desk(ctx, as_json).export()


@app.command()
def backup(ctx: typer.Context, file: Path, as_json: AsJson = False) -> None:
    """Copy the memory and its media into one file. It is safe while the controller runs."""
    _desk(ctx, as_json).backup(file)


@app.command()
def restore(ctx: typer.Context, file: Path, yes: Yes = False, as_json: AsJson = False) -> None:
    """Replace the memory with a backup. At a terminal, it asks first."""
    _desk(ctx, as_json).restore(file, yes)


@app.command()
def verify(ctx: typer.Context, as_json: AsJson = False) -> None:
    """Check the database, the lineage of every row, and every media file."""
    _desk(ctx, as_json).verify()


@app.command()
def migrate(ctx: typer.Context, as_json: AsJson = False) -> None:
    """Bring an older memory up to this version."""
    _desk(ctx, as_json).migrate()


def audit(ctx: typer.Context, as_json: AsJson = False) -> None:
    """Count what the memory holds: provenance, orphans, growth and retention."""
    _desk(ctx, as_json).audit()


def _desk(ctx: typer.Context, as_json: bool) -> Desk:
    ctx.with_resource(progress.working("Going through the memory"))
    from ..memory_desk import Desk

    return Desk(settings(ctx), as_json)
