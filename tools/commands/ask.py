"""One turn from the command line."""

from __future__ import annotations

import base64
import sys
from pathlib import Path
from typing import Annotated

import typer

from config.faults import Fault, UsageFault

from .. import invocation


def ask(
    ctx: typer.Context,
    text: Annotated[str | None, typer.Argument(help="What to say.")] = None,
    audio: Annotated[
        Path | None, typer.Option(help="A WAV, FLAC, OGG or MP3 recording to hear instead.")
    ] = None,
    save_audio: Annotated[Path | None, typer.Option(help="Write the spoken reply to this WAV file.")] = None,
    as_json: invocation.AsJson = False,
) -> None:
    """Run one turn, typed or recorded."""
    if (text is None) == (audio is None):
        raise UsageFault("A turn needs either text or --audio", 'try: egg-controller ask "What time is it?"')
    if save_audio and (save_audio.is_dir() or not save_audio.parent.is_dir()):
        raise UsageFault(f"Cannot write {save_audio}", "name a file in a folder that exists")

    from ..asking import run_turn

    turn = run_turn(invocation.settings(ctx), text, audio, with_audio=save_audio is not None)
    sound = turn.pop("audio")
    if as_json:
        invocation.print_json(turn)
    elif turn["reply"]:
        print(turn["reply"])
    if save_audio and sound:
        _write(save_audio, base64.b64decode(sound))
    if turn["outcome"] == "rejected":
        raise Fault(f"No words were heard in {audio} ({turn['reason']})", "try a clearer recording")
    if turn["private"]:
        print("The turn is not kept: someone in view asked not to be remembered.", file=sys.stderr)
    elif not turn["stored"]:
        print("The turn is not stored yet; `egg-controller audit` shows why.", file=sys.stderr)
    if turn["outcome"] != "answered":
        print(f"{turn['outcome'].capitalize()}: {turn['reason']}", file=sys.stderr)
        raise typer.Exit(int(turn["outcome"] == "failed"))
    if save_audio and not sound:
        raise Fault(
            "The reply could not be spoken, so no audio was saved", "`egg-controller audit` shows why"
        )


def _write(path: Path, content: bytes) -> None:
    try:
        path.write_bytes(content)
    except OSError as error:
        raise Fault(f"Cannot write {path} ({error.strerror})", "choose another place") from None
