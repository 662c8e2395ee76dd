"""One turn from the command line."""

from __future__ import annotations

import base64
import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from config.faults import Fault, UsageFault

from .. import invocation, progress


def ask(
    ctx: typer.Context,
    text: Annotated[str | None, typer.Argument(help="What to say.")] = None,
    audio: Annotated[
        Path | None, typer.Option(help="A WAV, FLAC, OGG or MP3 recording to hear instead.")
    ] = None,
    image: Annotated[
        list[Path] | None, typer.Option(help="A PNG, JPEG or WebP photo to ask about; once for each.")
    ] = None,
    pending: Annotated[
        bool, typer.Option("--pending", help="List the photo requests that have no answer yet.")
    ] = False,
    retry: Annotated[
        int | None, typer.Option(metavar="ID", help="Try a pending photo request again.")
    ] = None,
    save_audio: Annotated[Path | None, typer.Option(help="Write the spoken reply to this WAV file.")] = None,
    as_json: invocation.AsJson = False,
) -> None:
    """Run one turn, typed or recorded, with or without photos."""
    is_new = text is not None or bool(audio or image)
    if sum((is_new, pending, retry is not None)) > 1:
        raise UsageFault("--pending and --retry each stand alone", "leave out the rest")
    if (text is not None and audio) or not (is_new or pending or retry is not None):
        raise UsageFault("A turn needs either text or --audio", 'try: egg-controller ask "What time is it?"')
    if save_audio and (save_audio.is_dir() or not save_audio.parent.is_dir()):
        raise UsageFault(f"Cannot write {save_audio}", "name a file in a folder that exists")

    with progress.working("Looking" if pending else "Waiting for the reply"):
        from .. import asking

        settings, with_audio = invocation.settings(ctx), save_audio is not None
        if pending:
            requests = asking.pending_photos(settings)
        elif retry is not None:
            turn = asking.retry_photos(settings, retry, with_audio)
        else:
            turn = asking.run_turn(settings, text, audio, with_audio, image or ())
    if pending:
        _list(requests, as_json)
    else:
        _tell(turn, as_json, audio, save_audio, of_photos=bool(image) or retry is not None)


def _list(requests: list[dict[str, Any]], as_json: bool) -> None:
    if as_json:
        invocation.print_json({"pending": requests})
    else:
        lines = (f"{each['id']}  {each['time']}  {each['question']!r}: {each['reason']}" for each in requests)
        print("\n".join(lines) or "No photo request is pending.")


def _tell(
    turn: dict[str, Any], as_json: bool, audio: Path | None, save_audio: Path | None, of_photos: bool
) -> None:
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
        print("The turn is not kept: someone here may have asked not to be remembered.", file=sys.stderr)
    elif not turn["stored"]:
        print("The turn is not stored yet; `egg-controller audit` shows why.", file=sys.stderr)
    if turn["outcome"] != "answered":
        print(f"{turn['outcome'].capitalize()}: {turn['reason']}", file=sys.stderr)
        if stays := of_photos and (turn["outcome"] == "failed" or not turn["reply"]):
            print("The request is kept; see `egg-controller ask --pending` and `--retry`.", file=sys.stderr)
        raise typer.Exit(int(stays or turn["outcome"] == "failed"))
    if save_audio and not sound:
        raise Fault(
            "The reply could not be spoken, so no audio was saved", "`egg-controller audit` shows why"
        )


def _write(path: Path, content: bytes) -> None:
    try:
        path.write_bytes(content)
    except OSError as error:
        raise Fault(f"Cannot write {path} ({error.strerror})", "choose another place") from None
