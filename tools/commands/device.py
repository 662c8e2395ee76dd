"""Commands that set the machine up, and keep its services new."""

from __future__ import annotations

from typing import Annotated

import typer

from .. import invocation

# `bootstrap` reads its own options, since on a Jetson it first runs with no typer installed.
OWN_OPTIONS = {"allow_extra_args": True, "ignore_unknown_options": True, "help_option_names": []}


def bootstrap(ctx: typer.Context) -> None:
    """Set this machine up to run Egg from boot."""
    from ..device.bootstrap import main

    named = ctx.find_root().obj
    main([*([f"--config={named}"] if named else []), *ctx.args])


def update(
    ctx: typer.Context,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Print every command, and change nothing.")
    ] = False,
    undo: Annotated[bool, typer.Option("--undo", help="Go back one version, and refuse this one.")] = False,
) -> None:
    """Update Omnius and the Ornith model while the floor is idle, and roll back what fails."""
    from .. import running
    from ..device.machine import Machine
    from ..device.update import update

    went_well = running.run_until_signalled(update(Machine.here(), invocation.settings(ctx), dry_run, undo))
    raise typer.Exit(int(not went_well))
