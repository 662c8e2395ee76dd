"""Opens the recordings and the data directory for a replay."""

from __future__ import annotations

import contextlib
import re
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path

from config.faults import Fault
from config.settings import Settings
from controller import instance
from controller.replay import Replay
from drivers.sound import read_file
from drivers.video_file import VideoFile
from models import embeddings, lenses, weights

from . import running

MAX_AUDIO_SECONDS = 4 * 3600


def run_replay(
    settings: Settings,
    audio: Path | None,
    videos: Sequence[Path],
    speed: float | None,
    keep: bool,
    emit: Callable[..., None],
) -> None:
    with contextlib.ExitStack() as stack:
        samples = read_file(audio, MAX_AUDIO_SECONDS) if audio else None
        files = {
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
                *(lenses.needed(settings) if files else []),
            ]
        )
        replay = Replay(settings, samples, files, emit)
        running.run_until_signalled(replay.run(speed))
    if replay.failure:
        raise Fault("A turn failed during the replay", replay.failure.rstrip("."))


def _named(videos: Sequence[Path]) -> dict[str, Path]:
    """Each camera takes its file's name."""
    named: dict[str, Path] = {}
    for number, path in enumerate(videos, 1):
        name = re.sub(r"[^\w.-]", "-", path.stem)[:56] or "video"
        named[f"{name}-{number}" if name in named else name] = path
    return named
