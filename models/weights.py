"""Where each model's files are kept, and how they get there.

Wherever a model's name is taken, the path of a folder that already holds such files will do.
"""

from __future__ import annotations

import shutil
import subprocess
import sys
from pathlib import Path
from typing import TYPE_CHECKING

import platformdirs

from config.faults import Fault

from .hosting import child_command
from .manifest import MODELS, Model, listed

if TYPE_CHECKING:
    from config.settings import AsrSettings, ChatSettings, Settings, SoundsSettings, TtsSettings

DEFAULTS = {"chat": "smollm2-1.7b", "tts": "ljspeech", "sounds": "ast-audioset"}


def location(name: str) -> Path:
    """Where the model is, or would be once pulled."""
    if name in MODELS:
        return platformdirs.user_cache_path("egg") / "models" / name
    return Path(name).expanduser().absolute()


def is_present(name: str) -> bool:
    return location(name).is_dir()


def folder(name: str) -> Path:
    if is_present(name):
        return location(name)
    raise Fault(
        f"The model {listed(name).name} is not downloaded", f"run `egg-controller models pull {name}`"
    )


def checkpoint(name: str) -> Path:
    """A file that the settings name. Ultralytics would try to download one that is missing."""
    if not (path := location(name)).is_file():
        raise Fault(
            f"The checkpoint {path} is not there", "download it from Ultralytics, or correct its path"
        )
    return path


def recogniser_models(settings: AsrSettings) -> list[str]:
    """The model that admits speech, then the one that verifies it, unless they are the same."""
    suffix = ".en" if settings.language == "en" else ""
    gate = f"whisper-tiny{suffix}"
    return list(dict.fromkeys([gate, settings.model or f"whisper-base{suffix}"]))


def chat_model(settings: ChatSettings) -> str:
    return settings.model or DEFAULTS["chat"]


def voice_model(settings: TtsSettings) -> str:
    return settings.voice or settings.model or DEFAULTS["tts"]


def sound_model(settings: SoundsSettings) -> str:
    return settings.model or DEFAULTS["sounds"]


def needed(settings: Settings) -> list[str]:
    """The built-in models that these settings will use for audio and chat, or may fall back on."""
    wanted = (
        (settings.asr, recogniser_models(settings.asr)),
        (settings.chat, [chat_model(settings.chat)]),
        (settings.tts, [voice_model(settings.tts)]),
    )
    local = [names for role, names in wanted if role.backend in ("auto", "builtin")]
    if settings.sounds.backend == "builtin":
        local.append([sound_model(settings.sounds)])
    return [name for names in local for name in names if name in MODELS]


def pull(name: str) -> Path:
    """Download and convert a model unless it is here. Its folder appears whole or not at all."""
    from filelock import FileLock

    target = location(name)
    if target.is_dir():
        return target
    model = listed(name)
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{target}.lock"):
            if not target.is_dir():
                _install(model, download(model), target)
    except OSError as error:
        raise Fault(
            f"The model {name} could not be saved ({error.strerror})", f"make room in {target.parent}"
        ) from error
    return target


def download(model: Model) -> Path:
    """Fetch into Hugging Face's own cache, which keeps the files that an interrupted run finished."""
    from huggingface_hub import hf_hub_download

    print(f"Fetching {model.name} ({model.megabytes:,} MB, {model.licence})", file=sys.stderr)
    try:
        paths = [Path(hf_hub_download(model.repo, file)) for file in model.files]
    except Exception as error:  # the hub passes on the errors of whichever transport it uses
        raise Fault(
            f"The model {model.name} could not be downloaded from {model.repo} ({type(error).__name__})",
            f"check the network and the free disk space, then run `egg-controller models pull {model.name}`",
        ) from error
    return paths[0].parents[model.files[0].count("/")]


def _install(model: Model, source: Path, target: Path) -> None:
    staging = target.with_name(f"{target.name}.partial")
    shutil.rmtree(staging, ignore_errors=True)
    staging.mkdir()
    if model.converter:
        _convert(model.name, model.converter, source, staging)
    else:
        for file in model.files:
            (staging / file).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source / file, staging / file)
    staging.rename(target)


def _convert(name: str, converter: str, source: Path, staging: Path) -> None:
    """In a child, so that the converter's libraries and memory leave with it."""
    from rich.console import Console

    print(f"Converting {name}, once", file=sys.stderr)
    command = child_command(converter, str(source), str(staging))
    with Console(stderr=True).status("This can take minutes"):
        child = subprocess.run(command, capture_output=True, text=True, check=False)
    if child.returncode:
        last_words = child.stderr.strip().rpartition("\n")[2] or f"status {child.returncode}"
        raise Fault(
            f"The model {name} could not be converted ({last_words})",
            f"check the free memory and disk space, then run `egg-controller models pull {name}`",
        )
