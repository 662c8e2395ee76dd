"""Opens the backend that the settings choose for each role."""

from __future__ import annotations

import contextlib
import pkgutil
from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager
from typing import Any

from config.backends import BACKENDS
from config.faults import Fault
from config.settings import (
    AsrSettings,
    ChatSettings,
    ServiceSettings,
    SoundsSettings,
    TtsSettings,
    VlmSettings,
)

from .manifest import MODELS
from .roles import ChatModel, Recogniser, SoundClassifier, Synthesiser
from .sight import VisionModel

_KINDS = {
    role: {name: pkgutil.resolve_name(path) for name, path in paths.items()}
    for role, paths in BACKENDS.items()
}


def open_recogniser(settings: AsrSettings) -> AbstractAsyncContextManager[Recogniser]:
    return _open("asr", settings)


def open_chat(settings: ChatSettings) -> AbstractAsyncContextManager[ChatModel]:
    return _open("chat", settings)


def open_synthesiser(settings: TtsSettings) -> AbstractAsyncContextManager[Synthesiser]:
    return _open("tts", settings)


def open_sound_classifier(settings: SoundsSettings) -> AbstractAsyncContextManager[SoundClassifier]:
    return _open("sounds", settings)


def open_vision_model(settings: VlmSettings) -> AbstractAsyncContextManager[VisionModel]:
    return _open("vlm", settings)


def has_sound_classifier(settings: SoundsSettings) -> bool:
    return bool(candidates("sounds", settings))


def candidates(role: str, settings: ServiceSettings) -> list[Any]:
    """The backends that opening this role would try, in order."""
    return _candidates(role, settings)[0]


def _candidates(role: str, settings: ServiceSettings) -> tuple[list[Any], str]:
    """The backends to try, and why. Speech never goes to whatever happens to hold a port."""
    kinds, model = _KINDS[role], getattr(settings, "voice", None) or settings.model
    if settings.backend != "auto":
        return [kinds[settings.backend]] if settings.backend in kinds else [], "named in the settings"
    if model and (model in MODELS or model.startswith(("/", "~", "."))):
        return [kinds["builtin"]], "the settings name one of its models"
    installed = [kind for kind in kinds.values() if kind.is_installed()]
    only_builtin = installed == [kinds["builtin"]]
    return installed, "no server is installed" if only_builtin else "the first installed one that answers"


@contextlib.asynccontextmanager
async def _open(role: str, settings: ServiceSettings) -> AsyncIterator[Any]:
    candidates, why = _candidates(role, settings)
    faults: list[Fault] = []
    async with contextlib.AsyncExitStack() as stack:
        for kind in candidates:
            try:
                backend = await stack.enter_async_context(kind(settings))
            except Fault as fault:
                faults.append(fault)
                continue
            backend.description += f" ({'; '.join(fault.cause for fault in faults) or why})"
            yield backend
            return
    if not faults:
        raise Fault("No backend is installed for this role", "name one in the settings")
    if len(faults) == 1:
        raise faults[0]
    raise Fault(". ".join(fault.cause for fault in faults), ", or ".join(fault.remedy for fault in faults))
