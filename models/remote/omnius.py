"""Omnius, the daemon that serves chat, speech and sound classification on the Jetson."""

from __future__ import annotations

import json
import os
import shutil
import tempfile
from collections.abc import AsyncGenerator, Sequence
from pathlib import Path
from typing import Any

import httpx

from config.faults import Fault
from config.section import is_loopback
from config.settings import ChatSettings, SoundsSettings, TtsSettings

from ..roles import ChatRequest, Samples, SoundLabel, Speech, ToolCall
from ..wav import encode_wav
from . import wire
from .failures import Refusal
from .ollama import KEEP_ALIVE
from .service import PROBE_SECONDS, HttpBackend
from .whisper_service import VoiceRoutesRecogniser, catalogue

CHAT_MODEL = "omnius-qwen35-9b:latest"
VOICE_MODEL = "supertonic"
VOICE = "F4"
_VOICE_SETTINGS = "v1/voice/supertonic-settings"
_UNSUPPORTED = (404, 405, 501)
_PLACEHOLDER = "mock semantic scaffold"


def _key_file() -> Path:
    return Path.home() / ".omnius/api.key"


class Omnius(HttpBackend):
    kind = "Omnius"
    default_url = "http://127.0.0.1:11435"

    @staticmethod
    def is_installed() -> bool:
        return _key_file().exists() or shutil.which("omnius") is not None

    def _key(self) -> str | None:
        if key := super()._key() or os.environ.get("EGG_OMNIUS_TOKEN", "").strip():
            return key
        if not (is_loopback(httpx.URL(self.url).host) and _key_file().exists()):
            return None  # this machine's key is not shown to another
        try:
            return _key_file().read_text(errors="replace").strip()
        except OSError as error:
            raise Fault(f"{_key_file()} cannot be read", "give this user access to it") from error

    async def probe(self) -> None:
        await self.service.send("GET", "health", timeout=PROBE_SECONDS)

    async def cognition_is_ready(self) -> bool | None:
        """Unknown on a release without this check."""
        health = await self._health("health/ready", 5)
        return (
            None
            if health is None
            else (health.get("status"), health.get("backend")) == ("ready", "reachable")
        )

    async def audio_is_ready(self) -> bool | None:
        """Unknown on a release without this check."""
        health = await self._health("v1/audio/classify/health", 10)
        return None if health is None else health.get("ready") is True

    async def voice_is_ready(self, model: str) -> bool:
        state = await self.service.request("GET", "v1/voice/state", wire.as_object)
        return state.get("voiceReady") is True and state.get("voiceModelId") == model

    def tool_call(self, arguments: dict[str, Any], **more: Any) -> dict[str, Any]:
        """A request's options. It outwaits the tool, so that Omnius is the one to stop it."""
        seconds = max(1, self.settings.timeout_seconds)
        body = {"args": arguments, "timeout_ms": round(seconds * 1000), **more}
        return {"json": body, "timeout": seconds + 5}

    def tool_result(self, body: dict[str, Any], work: str) -> dict[str, Any]:
        """It may come bare, and a tool that failed can come with status 200."""
        if (result := body.get("result", body))["success"] is not True:
            raise Fault(f"{self.service.name} could not {work}", "see its log")
        return result

    async def _health(self, path: str, seconds: float) -> dict[str, Any] | None:
        def parse(response: httpx.Response) -> dict[str, Any] | None:
            return None if response.status_code == 404 else wire.as_object(response)

        return await self.service.request("GET", path, parse, accept=[404, 503], timeout=seconds)


class OmniusRecogniser(Omnius, VoiceRoutesRecogniser):
    pass


class OmniusChat(Omnius):
    reads_ahead = False
    settings: ChatSettings

    async def _prepare(self) -> None:
        self.model = self.model or CHAT_MODEL
        await self.probe()
        if await self.cognition_is_ready() is False:
            raise Fault(f"{self.service.name} cannot reach its language model", "start Ollama")

    async def stream(self, request: ChatRequest) -> AsyncGenerator[str | ToolCall, None]:
        """Omnius answers all at once."""
        body = {
            "model": self.model,
            "messages": [wire.openai_message(message) for message in request.messages],
            "tools": wire.tool_schemas(request.tools) or False,
            "stream": False,
            "think": False,
            "realtime": False,  # or it adds a prompt of its own and shortens ours
            "max_tokens": request.max_tokens,
            "temperature": wire.TEMPERATURE,
            "num_ctx": self.settings.context_tokens,
            "keep_alive": KEEP_ALIVE,
        }
        for item in await self.service.request("POST", "v1/chat", _reply_items, json=body):
            yield item

    async def choices(self) -> Sequence[str]:
        return [str(self.model)]  # it has no route that lists them


class OmniusSynthesiser(Omnius):
    settings: TtsSettings

    async def _prepare(self) -> None:
        model = self.model = self.model or VOICE_MODEL
        await self.probe()
        if not await self.voice_is_ready(model):
            await self._start_voice(model)
        if model == VOICE_MODEL:
            voice = {"voiceName": self.settings.voice or VOICE}
            await self.service.send("PATCH", _VOICE_SETTINGS, json=voice, accept=_UNSUPPORTED)

    async def _start_voice(self, model: str) -> None:
        await self.service.send("POST", "v1/voice/models/switch", json={"modelId": model, "enable": True})
        if await self.voice_is_ready(model):
            return
        await self.service.send("POST", "v1/voice/start", json={"modelId": model}, accept=[404])
        if not await self.voice_is_ready(model):
            raise Fault(f"{self.service.name} could not start the voice model {model}", "see its log")

    async def synthesise(self, text: str) -> Speech:
        body = {"text": text, "format": "wav", "model": self.model}
        return await self.service.request("POST", "v1/voice/tts", wire.as_speech, json=body)

    async def choices(self) -> Sequence[str]:
        voices = await self.service.request("GET", _VOICE_SETTINGS, _voices, accept=_UNSUPPORTED)
        return voices or [self.settings.voice or VOICE]

    async def models(self) -> Sequence[str]:
        """The values that `tts.model` can take here."""
        return await catalogue(self.service, "v1/voice/models")


class OmniusSoundClassifier(Omnius):
    settings: SoundsSettings

    async def _prepare(self) -> None:
        await self.probe()
        if await self.audio_is_ready() is False:
            raise Fault(f"The sound classifier of {self.service.name} is not ready", "see its log")

    async def classify(self, samples: Samples) -> Sequence[SoundLabel]:
        # Omnius takes a path, not bytes. The file is its owner's alone, and goes with the request.
        with tempfile.NamedTemporaryFile(prefix="egg-", suffix=".wav") as wav:
            wav.write(encode_wav(samples))
            wav.flush()
            options = self.tool_call({"action": "classify", "file": wav.name, "top_k": 5})
            try:
                labels = await self.service.request("POST", "v1/audio/classify", self._labels, **options)
            except Refusal as refusal:
                if refusal.status != 404:
                    raise
                labels = await self.service.request(
                    "POST", "v1/tools/audio_analyze/call", self._labels, **options
                )
        likely = (label for label in labels if label.confidence >= self.settings.minimum_confidence)
        return sorted(likely, key=lambda label: -label.confidence)

    def _labels(self, response: httpx.Response) -> list[SoundLabel]:
        result = self.tool_result(response.json(), "classify a sound")
        if not (data := result.get("data")):  # the older tool prints its JSON after prose
            printed, _ = json.JSONDecoder().raw_decode(result["output"], result["output"].index("{"))
            data = self.tool_result(printed, "classify a sound")
        if _PLACEHOLDER in response.text.casefold():
            return []
        return [
            SoundLabel(
                wire.as_text(row.get("label") or row["class"]), float(row.get("confidence", row.get("score")))
            )
            for row in data["classifications"]
        ]


def _reply_items(response: httpx.Response) -> list[str | ToolCall]:
    return wire.message_items(response.json()["choices"][0]["message"])


def _voices(response: httpx.Response) -> list[str]:
    return list(map(wire.as_text, response.json()["options"]["voices"])) if response.is_success else []
