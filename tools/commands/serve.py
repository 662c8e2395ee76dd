"""Commands that start a server, or lead to one."""

from __future__ import annotations

from typing import Annotated

import typer

from config.faults import Fault

from .. import invocation, progress

Port = Annotated[
    int | None, typer.Option(min=0, max=65535, help="The port to listen on; 0 picks a free one.")
]


def serve(ctx: typer.Context, port: Port = None) -> None:
    """Run the controller and its panel."""
    with progress.working("Starting"):
        from config.loading import find_settings, usual_path

        settings = invocation.settings(ctx)
        path = find_settings(ctx.find_root().obj) or usual_path()

        from .. import serving

        serving.serve(settings, path.absolute(), port)


def open(ctx: typer.Context) -> None:
    """Print and open the panel's sign-in link."""
    import webbrowser

    from controller.instance import running_panel

    if not (panel := running_panel(invocation.settings(ctx).data_dir)):
        raise Fault("No controller is running", "start one with `egg-controller serve`")
    print(panel.sign_in_link, flush=True)
    webbrowser.open(panel.sign_in_link)


def whisper_server(ctx: typer.Context, port: Annotated[int, typer.Option(min=0, max=65535)] = 11436) -> None:
    """Serve the built-in recogniser on loopback, as the whisper-service backend expects."""
    with progress.working("Starting"):
        from .. import whisper_server

    whisper_server.serve(invocation.settings(ctx), port)
