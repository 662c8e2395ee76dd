"""Servers with OpenAI's routes: llama-server, vLLM, speech servers and hosted services."""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import AsyncGenerator, Sequence
from typing import Any

import httpx

from config.settings import AsrSettings, TtsSettings

from ..admission import AdmittingRecogniser, Decode
from ..roles import ChatRequest, Samples, Speech, ToolCall
from ..wav import encode_wav
from . import wire
from .service import PROBE_SECONDS, CutShort, HttpBackend

# These take a switch that stops reasoning. Hosted services refuse a field that they do not know.
_TEMPLATE_SERVERS = ("llamacpp", "vllm")
_NO_CATALOGUE = (404, 405)  # many speech servers have only their one route


class _OpenAiBackend(HttpBackend):
    kind = "The OpenAI-style server"

    async def probe(self) -> None:
        self._owners = await self.service.request(
            "GET", "models", _owners_by_model, accept=_NO_CATALOGUE, timeout=PROBE_SECONDS
        )

    async def _prepare(self) -> None:
        await self.probe()
        self.model = self.model or next(iter(self._owners), None)

    def _with_model(self, **fields: Any) -> dict[str, Any]:
        return {"model": self.model, **fields} if self.model else fields

    async def choices(self) -> Sequence[str]:
        return list(self._owners)


class OpenAiRecogniser(_OpenAiBackend, AdmittingRecogniser):
    def __init__(self, settings: AsrSettings) -> None:
        super().__init__(settings)
        self.language = settings.language

    async def _decode(self, samples: Samples) -> Decode:
        form = self._with_model(response_format="verbose_json", temperature="0")
        if self.language != "auto":
            form["language"] = self.language
        upload = {"file": ("speech.wav", encode_wav(samples), "audio/wav")}
        return await self.service.request(
            "POST", "audio/transcriptions", wire.as_decode, data=form, files=upload
        )


class OpenAiChat(_OpenAiBackend):
    reads_ahead = False

    def stream(self, request: ChatRequest) -> AsyncGenerator[str | ToolCall, None]:
        return self.service.stream("POST", "chat/completions", _read_events, json=self._body(request))

    def _body(self, request: ChatRequest) -> dict[str, Any]:
        body = self._with_model(
            messages=[wire.openai_message(message) for message in request.messages],
            stream=True,
            max_tokens=request.max_tokens,
            temperature=wire.TEMPERATURE,
        )
        if request.tools:
            body["tools"] = wire.tool_schemas(request.tools)
        if request.schema:
            schema = {"name": request.schema["title"], "schema": request.schema}
            body["response_format"] = {"type": "json_schema", "json_schema": schema}
        if any(owner in _TEMPLATE_SERVERS for owner in self._owners.values()):
            body["chat_template_kwargs"] = {"enable_thinking": False}
        return body


class OpenAiSynthesiser(_OpenAiBackend):
    def __init__(self, settings: TtsSettings) -> None:
        super().__init__(settings)
        self._voice = settings.voice or "alloy"

    async def synthesise(self, text: str) -> Speech:
        body = self._with_model(input=text, voice=self._voice, response_format="wav")
        return await self.service.request("POST", "audio/speech", wire.as_speech, json=body)

    async def choices(self) -> Sequence[str]:
        return [self._voice]  # the API has no route that lists voices


def _owners_by_model(response: httpx.Response) -> dict[str, str]:
    models = response.json()["data"] if response.is_success else ()
    return {wire.as_text(model["id"]): wire.as_text(model.get("owned_by")) for model in models}


async def _read_events(response: httpx.Response) -> AsyncGenerator[str | ToolCall, None]:
    """Reads to the very end, so that the connection goes back to the pool."""
    calls: dict[int, dict[str, Any]] = defaultdict(lambda: {"function": {"name": "", "arguments": ""}})
    is_done = False
    async for line in response.aiter_lines():
        field, _, data = line.partition(":")
        if field != "data":
            continue
        if data.strip() == "[DONE]":
            is_done = True
            continue
        event = json.loads(data)
        if event.get("error"):
            raise CutShort
        for choice in event.get("choices") or ():
            delta = choice.get("delta") or {}
            if text := wire.as_text(delta.get("content")):
                yield text
            for fragment in delta.get("tool_calls") or ():
                _extend(calls[fragment.get("index", 0)], fragment)
            is_done = is_done or bool(choice.get("finish_reason"))
    if not is_done:
        raise CutShort
    for call in calls.values():
        yield wire.as_tool_call(call)


def _extend(call: dict[str, Any], fragment: dict[str, Any]) -> None:
    call["id"] = call.get("id") or fragment.get("id")
    for part in ("name", "arguments"):
        call["function"][part] += wire.as_text((fragment.get("function") or {}).get(part))
