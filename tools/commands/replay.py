"""Recordings through the real controller."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated, Any

import typer

from config.faults import UsageFault

from .. import invocation, progress


def replay(
    ctx: typer.Context,
    audio: Annotated[Path | None, typer.Option(help="A recording to hear as the microphone.")] = None,
    video: Annotated[
        list[Path] | None, typer.Option(help="A video to see as a camera; may be repeated.")
    ] = None,
    recording: Annotated[
        Path | None, typer.Option(help="A saved minute, to run with no devices or models and compare.")
    ] = None,
    labels: Annotated[
        Path | None, typer.Option(help="A JSON file of what really happened, for --trace.")
    ] = None,
    trace: Annotated[Path | None, typer.Option(help="Write a trace for `evaluate` to this file.")] = None,
    speed: Annotated[
        str, typer.Option(help="A multiple of real time, or max to wait for the models.")
    ] = "max",
    keep: Annotated[bool, typer.Option("--keep", help="Remember it in the real data directory.")] = False,
    as_json: invocation.AsJson = False,
) -> None:
    """Feed recordings to the controller on their own clock, and print what happens."""
    if not (audio or video or recording):
        raise UsageFault("There is nothing to replay", "give --audio, --video or both, or --recording")
    if recording and (audio or video or keep):
        raise UsageFault(
            "A recording is replayed alone and is never kept", "leave out --audio, --video and --keep"
        )
    if labels and not trace:
        raise UsageFault("--labels are only for a trace", "name its file with --trace")
    if trace and trace.resolve() in [
        path.resolve() for path in (audio, recording, labels, *(video or ())) if path
    ]:
        raise UsageFault(f"The trace would overwrite {trace}", "name a new file with --trace")
    pace = _pace(speed)

    def emit(**event: Any) -> None:
        with progress.aside():
            (invocation.print_json if as_json else _print_line)(event)

    with progress.working("Replaying"):
        from ..replaying import Scoring, run_recording, run_replay

        scoring = Scoring.of(labels, trace) if trace else None
        if recording:
            run_recording(recording, pace, emit, scoring)
        else:
            run_replay(invocation.settings(ctx), audio, video or [], pace, keep, emit, scoring)


def _pace(speed: str) -> float | None:
    if speed.lower() == "max":
        return None
    try:
        if 0 < (pace := float(speed)) <= 1000:
            return pace
    except ValueError:
        pass
    raise UsageFault(f"--speed {speed} is not a speed", "give max, or a number above 0 and up to 1000")


def _print_line(event: Any) -> None:
    if event["type"] != "seen":
        details = ", ".join(f"{key}: {value}" for key, value in event.items() if key not in ("t", "type"))
        print(f"{event['t']:8.2f} s  {event['type']:<15} {details}", flush=True)
