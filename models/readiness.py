"""Omnius's five checks. Each stands alone, and none makes it generate anything."""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable
from dataclasses import dataclass
from typing import Literal

from config.faults import Fault
from config.settings import AsrSettings, Settings

from .remote.omnius import VOICE_MODEL, Omnius
from .remote.whisper_service import WhisperServiceRecogniser, catalogue

_NAMES = ("daemon", "cognition", "voice", "catalog", "audio")


@dataclass(frozen=True)
class Check:
    name: str
    status: Literal["pass", "warn", "fail", "skip"]
    detail: str
    remedy: str = ""

    def __str__(self) -> str:
        return f"{self.status:<5} {self.name:<28} {'; '.join(filter(None, (self.detail, self.remedy)))}"


async def readiness(settings: Settings) -> list[Check]:
    """Always five checks. They are skipped where these settings would never use Omnius."""
    roles = (settings.chat, settings.tts, settings.asr, settings.sounds)
    using = [role for role in roles if role.backend == "omnius"]
    if Omnius.is_installed():
        using += [role for role in roles if role.backend == "auto"]
    if not using:
        return [Check(f"omnius {name}", "skip", "Omnius is not in use") for name in _NAMES]

    omnius = Omnius(using[0])
    try:
        omnius.service = omnius.connect()
    except Fault as fault:
        return [Check(f"omnius {name}", "fail", fault.cause, fault.remedy) for name in _NAMES]
    voice_model = (settings.tts.backend == "omnius" and settings.tts.model) or VOICE_MODEL
    try:
        checks = await asyncio.gather(
            _check("daemon", _answers(omnius), "", ""),
            _check(
                "cognition", omnius.cognition_is_ready(), "It cannot reach its language model", "start Ollama"
            ),
            _check(
                "voice",
                omnius.voice_is_ready(voice_model),
                f"The voice model {voice_model} is not ready",
                "start the controller, which warms it up, or see Omnius's log",
            ),
            _check(
                "catalog",
                _has_catalogues(omnius, settings.asr),
                "It lists no voice models, or no recognition models",
                "install them in Omnius",
            ),
            _check("audio", omnius.audio_is_ready(), "Its sound classifier is not ready", "see Omnius's log"),
        )
    finally:
        await omnius.service.aclose()
    return list(checks)


async def _check(name: str, is_ready: Awaitable[bool | None], cause: str, remedy: str) -> Check:
    name = f"omnius {name}"
    try:
        verdict = await is_ready
    except Fault as fault:
        return Check(name, "fail", fault.cause, fault.remedy)
    if verdict is None:
        return Check(name, "warn", "This release has no such check", "update Omnius")
    return Check(name, "pass", "Ready") if verdict else Check(name, "fail", cause, remedy)


async def _answers(omnius: Omnius) -> bool:
    await omnius.probe()
    return True


async def _has_catalogues(omnius: Omnius, asr: AsrSettings) -> bool:
    """The recognition catalogue comes from whichever server does the hearing."""
    if not await catalogue(omnius.service, "v1/voice/models"):
        return False
    if asr.backend == "whisper-service" or (
        asr.backend == "auto" and WhisperServiceRecogniser.is_installed()
    ):
        hearing = WhisperServiceRecogniser(asr).connect()
        try:
            return bool(await catalogue(hearing, "v1/voice/asr-models"))
        finally:
            await hearing.aclose()
    return bool(await catalogue(omnius.service, "v1/voice/asr-models"))
