"""Opens the recordings and the data directory for a replay."""

from __future__ import annotations

import contextlib
import re
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from config.faults import Fault
from config.settings import Settings
from controller import instance
from controller.flight import tape_file
from controller.flight.player import Player
from controller.replay import Replay
from drivers.sound import read_file
from drivers.video_file import VideoFile
from models import embeddings, lenses, weights

from . import running
from .evaluation import files
from .evaluation.labels import Labels
from .evaluation.tracing import Tracing

MAX_AUDIO_SECONDS = 4 * 3600


@dataclass(frozen=True)
class Scoring:
    labels: Labels
    trace_file: Path

    @classmethod
    def of(cls, labels: Path | None, trace_file: Path) -> Scoring:
        files.check_writable(trace_file)
        return cls(files.read(labels, Labels) if labels else Labels(), trace_file)


def run_replay(
    settings: Settings,
    audio: Path | None,
    videos: Sequence[Path],
    speed: float | None,
    keep: bool,
    emit: Callable[..., None],
    scoring: Scoring | None,
) -> None:
    with contextlib.ExitStack() as stack:
        samples = read_file(audio, MAX_AUDIO_SECONDS) if audio else None
        films = {
            name: stack.enter_context(contextlib.closing(VideoFile(path)))
            for name, path in _named(videos).items()
        }
        if not keep:
            scratch = stack.enter_context(tempfile.TemporaryDirectory(prefix="egg-replay-"))
            settings = running.without_learning(settings).model_copy(update={"data_dir": Path(scratch)})
        stack.enter_context(instance.claim(settings.data_dir))
        running.fetch(
            [
                embeddings.MODEL,
                *(weights.needed(settings) if audio else []),
                *(lenses.needed(settings) if films else []),
            ]
        )
        replay = Replay(settings, samples, films, emit)
        _run(replay, speed, scoring)
    if failure := replay.commentary.failure:
        raise Fault("A turn failed during the replay", failure.rstrip("."))


def run_recording(
    file: Path, speed: float | None, emit: Callable[..., None], scoring: Scoring | None
) -> None:
    """It needs no settings: the recording holds the few that bear on it."""
    tape = tape_file.load(file)
    with tempfile.TemporaryDirectory(prefix="egg-replay-") as scratch:
        player = Player(tape, Path(scratch), emit)
        _run(player, speed, scoring)
    if difference := player.difference:
        cause = f"The replay first differs at {difference.at - tape.opening.at:.2f} s: {difference}"
        raise Fault(cause, "if that change is wanted, save a new recording")


def _run(replay: Replay | Player, speed: float | None, scoring: Scoring | None) -> None:
    tracing = scoring and Tracing(replay.controller, scoring.labels)
    running.run_until_signalled(replay.run(speed))
    if scoring and tracing:
        files.write(scoring.trace_file, running.run_until_signalled(tracing.trace()))


def _named(videos: Sequence[Path]) -> dict[str, Path]:
    """Each camera takes its file's name."""
    named: dict[str, Path] = {}
    for number, path in enumerate(videos, 1):
        name = re.sub(r"[^\w.-]", "-", path.stem)[:56] or "video"
        named[f"{name}-{number}" if name in named else name] = path
    return named
