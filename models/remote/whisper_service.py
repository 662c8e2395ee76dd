"""The dual-Whisper service, which `egg-controller whisper-server` also provides."""

from __future__ import annotations

from collections.abc import Sequence

import httpx
import platformdirs

from config.faults import Fault
from config.settings import AsrSettings

from ..admission import AdmittingRecogniser, Decode
from ..roles import Samples
from ..wav import encode_wav
from . import wire
from .service import PROBE_SECONDS, HttpBackend, Service

CATALOGUE_SECONDS = 90  # Omnius builds a catalogue when first asked


async def catalogue(service: Service, path: str) -> list[str]:
    def ids(response: httpx.Response) -> list[str]:
        return [wire.as_text(model["id"]) for model in response.json()["models"]]

    return await service.request("GET", path, ids, timeout=CATALOGUE_SECONDS)


class VoiceRoutesRecogniser(HttpBackend, AdmittingRecogniser):
    """The recognition routes, which Omnius has too."""

    def __init__(self, settings: AsrSettings) -> None:
        super().__init__(settings)
        self.language = settings.language

    async def choices(self) -> Sequence[str]:
        return await catalogue(self.service, "v1/voice/asr-models")

    async def _prepare(self) -> None:
        await self.probe()
        if self.model:
            await self.service.send("POST", "v1/voice/asr-models/switch", json={"modelId": self.model})

    async def _decode(self, samples: Samples) -> Decode:
        return await self.service.request(
            "POST",
            "v1/voice/transcribe",
            wire.as_decode,
            params={"language": self.language},
            headers={"Content-Type": "audio/wav"},
            content=encode_wav(samples),
        )


class WhisperServiceRecogniser(VoiceRoutesRecogniser):
    kind = "The Whisper service"
    default_url = "http://127.0.0.1:11436"

    @staticmethod
    def is_installed() -> bool:
        return (platformdirs.user_config_path("systemd") / "user/egg-whisper.service").exists()

    async def probe(self) -> None:
        state = await self.service.request(
            "GET", "health", wire.as_object, accept=[503], timeout=PROBE_SECONDS
        )
        if state.get("asrReady") is True:
            return
        if state.get("lastError"):
            raise Fault(f"{self.service.name} could not load its models", "see its log, and restart it")
        raise Fault(f"{self.service.name} is still loading", "wait for it")
