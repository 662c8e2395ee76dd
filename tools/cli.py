"""The command line. Commands import what they need when they run, so that `--help` is instant."""

from __future__ import annotations

import sys
from pathlib import Path
from typing import Annotated

import typer

from config.faults import Fault, UsageFault

from .commands import (
    ask,
    capabilities,
    checks,
    describe,
    device,
    looking_back,
    mapping,
    memory,
    models,
    replay,
    serve,
)

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)

for command in (
    serve.serve,
    serve.open,
    ask.ask,
    capabilities.capabilities,
    replay.replay,
    looking_back.why,
    looking_back.trace,
    looking_back.evaluate,
    describe.tree,
    checks.audit,
    checks.hwtest,
    serve.whisper_server,
    checks.bench,
    device.update,
):
    app.command()(command)
app.command(context_settings={"ignore_unknown_options": True})(checks.test)
app.command(context_settings=device.OWN_OPTIONS)(device.bootstrap)
app.add_typer(describe.config, name="config")
app.command("memory-audit")(memory.audit)
app.add_typer(mapping.app, name="map")
app.add_typer(memory.app, name="memory")
app.add_typer(models.app, name="models")


@app.callback(invoke_without_command=True)
def root(
    ctx: typer.Context,
    config: Annotated[Path | None, typer.Option(help="The settings file; none is needed.")] = None,
) -> None:
    """A home companion that sees, listens, talks and remembers. With no command, it serves."""
    ctx.obj = config
    if ctx.invoked_subcommand is None:
        serve.serve(ctx)


def main() -> None:
    try:
        app()
    except Fault as fault:
        print(fault, file=sys.stderr)
        sys.exit(2 if isinstance(fault, UsageFault) else 1)
