"""Servers with OpenAI's routes: llama-server, vLLM, speech servers and hosted services."""

from __future__ import annotations

import contextlib
import json
import re
from collections.abc import AsyncGenerator, Iterator, Sequence
from typing import Any

import httpx

from config.faults import Fault
from config.settings import AsrSettings, TtsSettings

from ..admission import AdmittingRecogniser, Decode
from ..prompted_tools import with_prompted_tools
from ..roles import MOST_CALL_CHARACTERS, ChatRequest, Samples, Speech, ToolCall
from ..wav import encode_wav
from . import wire
from .failures import CutShort, OutOfTokens, Refusal
from .service import PROBE_SECONDS, HttpBackend

# These take a switch that stops reasoning. Hosted services refuse a field that they do not know.
_TEMPLATE_SERVERS = ("llamacpp", "vllm")
# No catalogue says which of these fields a model takes; only its refusal does.
_REFUSALS = {
    "tools": r"does not support tools|tool choice requires",
    "max_tokens": r"max_completion_tokens",
    "temperature": r"Unsupported \w+: 'temperature'",
    "verbose_json": r"verbose_json",
}
MOST_CALLS = 100
_NO_CATALOGUE = (404, 405)  # many speech servers have only their one route


class _OpenAiBackend(HttpBackend):
    kind = "The OpenAI-style server"
    _refused: frozenset[str] = frozenset()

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

    @contextlib.contextmanager
    def _noting_refused_fields(self) -> Iterator[None]:
        """Swallows a refusal that names a new field, so that the caller can ask again without it."""
        known = self._refused
        try:
            yield
        except Refusal as refusal:
            named = {field for field, sign in _REFUSALS.items() if re.search(sign, refusal.said)}
            if named <= known:
                raise
            self._refused |= named


class OpenAiRecogniser(_OpenAiBackend, AdmittingRecogniser):
    def __init__(self, settings: AsrSettings) -> None:
        super().__init__(settings)
        self.language = settings.language

    async def _decode(self, samples: Samples) -> Decode:
        upload = {"file": ("speech.wav", encode_wav(samples), "audio/wav")}
        while True:
            with self._noting_refused_fields():
                return await self.service.request(
                    "POST", "audio/transcriptions", wire.as_decode, data=self._form(), files=upload
                )

    def _form(self) -> dict[str, str]:
        kind = "json" if "verbose_json" in self._refused else "verbose_json"
        form = self._with_model(response_format=kind, temperature="0")
        if self.language != "auto":
            takes_a_list = str(self.model).startswith("gpt-transcribe")
            form["languages[]" if takes_a_list else "language"] = self.language
        return form


class OpenAiChat(_OpenAiBackend):
    reads_ahead = False
    _has_the_route = False

    async def probe(self) -> None:
        """llama-server lists its model to any key, and silently drops tools that its template lacks."""
        await super().probe()
        if not (self._owners or self._has_the_route):
            await self._find_the_route()
        if "llamacpp" in self._owners.values() and not await self.service.request(
            "GET", "../props", _template_has_tools, accept=(400, *_NO_CATALOGUE), timeout=PROBE_SECONDS
        ):
            self._refused |= {"tools"}

    async def _find_the_route(self) -> None:
        """With no models listed, only the refusal of an empty request shows that the url is right."""
        status = await self.service.send(
            "POST", "chat/completions", json={}, accept=(400, 422, *_NO_CATALOGUE), timeout=PROBE_SECONDS
        )
        if status in _NO_CATALOGUE:
            raise Fault(
                f"{self.service.name} has no chat route", "correct its url, which usually ends in /v1"
            )
        self._has_the_route = True

    async def stream(self, request: ChatRequest) -> AsyncGenerator[str | ToolCall, None]:
        while True:
            is_prompted = "tools" in self._refused
            items = with_prompted_tools(self._stream, request) if is_prompted else self._stream(request)
            with self._noting_refused_fields():
                async with contextlib.aclosing(items):
                    async for item in items:
                        yield item
                return

    def _stream(self, request: ChatRequest) -> AsyncGenerator[str | ToolCall, None]:
        return self.service.stream("POST", "chat/completions", _read_events, json=self._body(request))

    def _body(self, request: ChatRequest, temperature: float = wire.TEMPERATURE) -> dict[str, Any]:
        body = self._with_model(
            messages=[wire.openai_message(message) for message in request.messages], stream=True
        )
        if "max_tokens" in self._refused:  # by a reasoning model, whose limit counts the reasoning too
            body["max_completion_tokens"] = request.max_tokens + wire.REASONING_TOKENS
        else:
            body["max_tokens"] = request.max_tokens
        if "temperature" not in self._refused:
            body["temperature"] = temperature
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
    listing = response.json() if response.is_success else []
    models = listing if isinstance(listing, list) else listing["data"] or ()  # Ollama's is null when empty
    return {wire.as_text(model["id"]): wire.as_text(model.get("owned_by")) for model in models}


def _template_has_tools(response: httpx.Response) -> bool:
    """A build that does not say has a way of its own for such templates."""
    properties = response.json() if response.is_success else {}
    return properties.get("chat_template_caps", {}).get("supports_tools") is not False


async def _read_events(response: httpx.Response) -> AsyncGenerator[str | ToolCall, None]:
    """Reads to the very end, so that the connection goes back to the pool."""
    calls: list[dict[str, Any]] = []
    ending, has_text = "", False
    async for line in wire.lines(response):
        field, _, data = line.partition(":")
        if field != "data" or not data.strip():
            continue
        if data.strip() == "[DONE]":
            ending = ending or "stop"
            continue
        event = json.loads(data)
        if event.get("error"):
            raise CutShort
        for choice in event.get("choices") or ():
            delta = choice.get("delta") or {}
            if text := wire.as_text(delta.get("content")):
                has_text = True
                yield text
            for fragment in delta.get("tool_calls") or ():
                _extend(calls, fragment)
            ending = choice.get("finish_reason") or ending
    if ending in ("", "content_filter", "error", "abort"):
        raise CutShort
    if ending == "length" and (calls or not has_text):
        raise OutOfTokens
    for call in calls:
        yield wire.as_tool_call(call)


def _extend(calls: list[dict[str, Any]], fragment: dict[str, Any]) -> None:
    """Some servers give every call one index, or none; then a name under a new id begins the next."""
    index, call_id, function = fragment.get("index"), fragment.get("id"), fragment.get("function") or {}
    call = next((call for call in reversed(calls) if index in (call["index"], None)), None)
    if call is None or (function.get("name") and call["id"] and call_id not in (call["id"], None, "")):
        calls.append(call := {"index": index, "id": None, "function": {"name": "", "arguments": ""}})
    call["id"] = call["id"] or call_id
    for part in ("name", "arguments"):
        call["function"][part] += wire.as_text(function.get(part))
        if len(calls) > MOST_CALLS or len(call["function"][part]) > MOST_CALL_CHARACTERS:
            raise ValueError("calls with no end")
