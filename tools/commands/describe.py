"""Commands that show what would run, with no device attached."""

from __future__ import annotations

from enum import Enum
from typing import Annotated

import typer

from config.faults import Fault

from .. import invocation, progress

config = typer.Typer(help="Show or check the settings.", no_args_is_help=True)


class Drawing(str, Enum):
    text = "text"
    svg = "svg"
    dot = "dot"


def tree(ctx: typer.Context, drawing: Annotated[Drawing, typer.Option("--format")] = Drawing.text) -> None:
    """Draw the behavior tree."""
    with progress.working("Building the tree"):
        from controller.diagrams import tree_graph, tree_text
        from controller.loop import Controller
        from drivers.clock import SystemClock
        from drivers.v4l2 import with_discovered_cameras

        root = Controller(with_discovered_cameras(invocation.settings(ctx)), SystemClock()).snapshot.tree
    if drawing is Drawing.text:
        print(tree_text(root))
    elif drawing is Drawing.dot:
        print(tree_graph(root).to_string())
    else:
        try:
            typer.echo(tree_graph(root).create(format="svg", encoding="utf-8"))
        except OSError:
            raise Fault("Drawing SVG needs Graphviz", "install the graphviz package") from None


@config.command()
def show(ctx: typer.Context, as_json: invocation.AsJson = False) -> None:
    """Print every setting in force, with secrets hidden."""
    import yaml

    from config.preferences import Preferences

    settings = invocation.settings(ctx)
    values = Preferences.load(settings.data_dir).over(settings).model_dump(mode="json")
    if as_json:
        invocation.print_json(values)
    else:
        print(yaml.safe_dump(values, sort_keys=False, allow_unicode=True), end="")


@config.command()
def check(ctx: typer.Context, as_json: invocation.AsJson = False) -> None:
    """Say whether the settings are valid."""
    from config.loading import find_settings

    invocation.settings(ctx)
    path = find_settings(ctx.find_root().obj)
    if as_json:
        invocation.print_json({"valid": True, "file": path})
    else:
        print(f"{path} is valid." if path else "There is no settings file, so the defaults apply.")
