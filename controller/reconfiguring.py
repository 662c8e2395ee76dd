"""Which settings a running controller can take up, and what it opens again for them."""

from __future__ import annotations

from fnmatch import fnmatchcase
from typing import Any

from config.schema import Key, differences, value_at
from config.settings import Settings
from models import depth, lenses, weights
from models.web.web import Web

from .loop import Controller

# The first row that matches a key names the parts to open again. With none, the key is read at each use.
# `None`, or no row, is for what is read only at the start.
_REOPENS: dict[str, tuple[str, ...] | None] = {
    "audio.input": ("microphone", "respeaker"),
    "audio.input_gain": ("microphone",),
    "audio.output": ("loudspeaker",),
    "audio.led_brightness": ("respeaker",),
    "audio.asr_max_gain": (),
    "asr.*": ("asr",),
    "chat.trusted": (),
    "chat.*": ("chat",),
    "tts.*": ("tts",),
    "sounds.*": ("sounds",),
    "vlm.*": ("vlm", "instances", "masks"),
    "map.*": ("map",),
    "ocr.interval_seconds": (),
    "ocr.minimum_confidence": (),
    "ocr.*": ("ocr", "ocr refinement"),
    "vision.pose_fps": (),
    "vision.scene_fps": (),
    "identity.match_*": (),
    "object_learning.similarity_threshold": (),
    "object_learning.minimum_confidence": (),
    "noticing.enabled": (),
    "noticing.cooldown_seconds": (),
    "social.enabled": (),
    "dreams.*_model": None,
    "dreams.*": (),
    "hardware.*": (),
    "memory.*": (),
    "web.*": (),
    "world.*": (),
}


def needs_restart(key: Key) -> bool:
    return _reopens(key) is None


def taken_up(running: Settings, wanted: Settings) -> Settings:
    """A section that needs a download waits for the next start, which fetches it."""
    changed = [key for key in differences(running, wanted) if not needs_restart(key)]
    for section in dict.fromkeys(key[0] for key in changed):
        trial = running
        for key in changed:
            if key[0] == section:
                trial = _with(trial, key, value_at(wanted, key))
        if not downloads(running, trial):
            running = trial
    return running


def downloads(running: Settings, wanted: Settings) -> list[str]:
    return sorted(name for name in _models(wanted) - _models(running) if not weights.is_present(name))


def take_up(controller: Controller, settings: Settings) -> None:
    changed = differences(controller.parts.settings, settings)
    controller.parts.settings = controller.board.settings = settings
    if any(key[0] == "web" for key in changed):
        controller.board.web = Web(settings.web)
    controller.parts.reopen({name for key in changed for name in _reopens(key) or ()})


def _reopens(key: Key) -> tuple[str, ...] | None:
    return next((parts for keys, parts in _REOPENS.items() if fnmatchcase(".".join(key), keys)), None)


def _models(settings: Settings) -> set[str]:
    seeing = (*lenses.needed(settings), *depth.needed(settings.map)) if settings.cameras else ()
    return {*weights.needed(settings), *seeing}


def _with(section: Any, key: Key, value: object) -> Any:
    if not key:
        return value
    return section.model_copy(update={key[0]: _with(getattr(section, key[0]), key[1:], value)})
