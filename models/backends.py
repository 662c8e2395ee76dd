"""Opens the backend that the settings choose for each role."""

from __future__ import annotations

import contextlib
from collections.abc import AsyncIterator, Mapping
from contextlib import AbstractAsyncContextManager
from typing import Any

from config.faults import Fault
from config.settings import (
    AsrSettings,
    ChatSettings,
    ServiceSettings,
    SoundsSettings,
    TtsSettings,
    VlmSettings,
)

from .builtin.local import BuiltinChat, BuiltinRecogniser, BuiltinSoundClassifier, BuiltinSynthesiser
from .lenses import BuiltinVisionModel
from .manifest import MODELS
from .remote.ollama import OllamaChat
from .remote.omnius import OmniusChat, OmniusRecogniser, OmniusSoundClassifier, OmniusSynthesiser
from .remote.openai import OpenAiChat, OpenAiRecogniser, OpenAiSynthesiser
from .remote.vision import OllamaVisionModel, OpenAiVisionModel
from .remote.whisper_service import WhisperServiceRecogniser
from .roles import ChatModel, Recogniser, SoundClassifier, Synthesiser
from .sight import VisionModel

# In the order that `auto` tries them.
_RECOGNISERS = {
    "whisper-service": WhisperServiceRecogniser,
    "omnius": OmniusRecogniser,
    "builtin": BuiltinRecogniser,
    "openai": OpenAiRecogniser,
}
_CHATS = {"omnius": OmniusChat, "ollama": OllamaChat, "builtin": BuiltinChat, "openai": OpenAiChat}
_SYNTHESISERS = {"omnius": OmniusSynthesiser, "builtin": BuiltinSynthesiser, "openai": OpenAiSynthesiser}
_VISION_MODELS = {"ollama": OllamaVisionModel, "builtin": BuiltinVisionModel, "openai": OpenAiVisionModel}
_SOUND_CLASSIFIERS = {"omnius": OmniusSoundClassifier, "builtin": BuiltinSoundClassifier}


def open_recogniser(settings: AsrSettings) -> AbstractAsyncContextManager[Recogniser]:
    return _open(_RECOGNISERS, settings, settings.model)


def open_chat(settings: ChatSettings) -> AbstractAsyncContextManager[ChatModel]:
    return _open(_CHATS, settings, settings.model)


def open_synthesiser(settings: TtsSettings) -> AbstractAsyncContextManager[Synthesiser]:
    return _open(_SYNTHESISERS, settings, settings.voice or settings.model)


def open_sound_classifier(settings: SoundsSettings) -> AbstractAsyncContextManager[SoundClassifier]:
    return _open(_SOUND_CLASSIFIERS, settings, settings.model)


def open_vision_model(settings: VlmSettings) -> AbstractAsyncContextManager[VisionModel]:
    return _open(_VISION_MODELS, settings, settings.model)


def has_sound_classifier(settings: SoundsSettings) -> bool:
    return bool(_candidates(_SOUND_CLASSIFIERS, settings, settings.model)[0])


def candidates(role: str, settings: ServiceSettings) -> list[Any]:
    """The backends that opening this role would try, in order."""
    kinds: dict[str, Mapping[str, Any]] = {
        "asr": _RECOGNISERS,
        "chat": _CHATS,
        "tts": _SYNTHESISERS,
        "sounds": _SOUND_CLASSIFIERS,
        "vlm": _VISION_MODELS,
    }
    return _candidates(kinds[role], settings, getattr(settings, "voice", None) or settings.model)[0]


def _candidates(
    kinds: Mapping[str, Any], settings: ServiceSettings, model: str | None
) -> tuple[list[Any], str]:
    """The backends to try, and why. Speech never goes to whatever happens to hold a port."""
    if settings.backend != "auto":
        return [kinds[settings.backend]] if settings.backend in kinds else [], "named in the settings"
    if model and (model in MODELS or model.startswith(("/", "~", "."))):
        return [kinds["builtin"]], "the settings name one of its models"
    installed = [kind for kind in kinds.values() if kind.is_installed()]
    only_builtin = installed == [kinds["builtin"]]
    return installed, "no server is installed" if only_builtin else "the first installed one that answers"


@contextlib.asynccontextmanager
async def _open(kinds: Mapping[str, Any], settings: ServiceSettings, model: str | None) -> AsyncIterator[Any]:
    candidates, why = _candidates(kinds, settings, model)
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
