"""Ollama's own chat route, which alone can set the context size and keep the model loaded."""

from __future__ import annotations

import json
import shutil
from collections.abc import AsyncGenerator, Sequence
from typing import Any

import httpx

from config.faults import Fault
from config.settings import ChatSettings, VlmSettings

from ..prompted_tools import with_prompted_tools
from ..roles import ChatRequest, Message, ToolCall
from . import wire
from .service import PROBE_SECONDS, CutShort, HttpBackend

KEEP_ALIVE = "30m"
LOADING_SECONDS = 120


class OllamaChat(HttpBackend):
    kind = "Ollama"
    default_url = "http://127.0.0.1:11434"
    reads_ahead = False
    ability, role = "completion", "chat"
    settings: ChatSettings | VlmSettings

    @staticmethod
    def is_installed() -> bool:
        return shutil.which("ollama") is not None

    def stream(self, request: ChatRequest) -> AsyncGenerator[str | ToolCall, None]:
        return self._stream(request) if self._has_tools else with_prompted_tools(self._stream, request)

    async def choices(self) -> Sequence[str]:
        return [
            name for name in await self._listed("api/tags") if self.ability in await self._abilities(name)
        ]

    async def probe(self) -> None:
        await self.service.send("GET", "api/version", timeout=PROBE_SECONDS)

    async def _prepare(self) -> None:
        await self.probe()
        self.model = await self.choose()
        self._has_tools = "tools" in await self._abilities(self.model)
        load = self._body(ChatRequest(messages=())) | {"stream": False}
        await self.service.send("POST", "api/chat", json=load, timeout=LOADING_SECONDS)

    async def choose(self) -> str:
        """The named model; else one that is loaded already, so that nothing is evicted; else the first."""
        installed = await self.choices()
        if self.model:
            wanted = [self.model, f"{self.model}:latest"]
        else:
            wanted = [*await self._listed("api/ps"), *installed]
        for name in wanted:
            if name in installed:
                return name
        raise Fault(
            f"{self.service.name} has no local {self.role} model"
            + (f" named {self.model}" if self.model else ""),
            f"run `ollama pull {self.model or 'MODEL'}`",
        )

    async def _listed(self, path: str) -> list[str]:
        def names(response: httpx.Response) -> list[str]:
            # A cloud model would send speech off this machine, though the URL is local.
            models = response.json()["models"] or ()
            allowed = (
                model for model in models if self.settings.allow_remote or not model.get("remote_host")
            )
            return [wire.as_text(model["name"]) for model in allowed]

        return await self.service.request("GET", path, names)

    async def _abilities(self, name: str) -> list[str]:
        return await self.service.request(
            "POST",
            "api/show",
            lambda response: list(response.json().get("capabilities") or ["completion"]),
            json={"model": name},
        )

    def _stream(self, request: ChatRequest) -> AsyncGenerator[str | ToolCall, None]:
        return self.service.stream("POST", "api/chat", _read_lines, json=self._body(request))

    def _body(self, request: ChatRequest) -> dict[str, Any]:
        body: dict[str, Any] = {
            "model": self.model,
            "messages": [_message(message) for message in request.messages],
            "think": False,
            "keep_alive": KEEP_ALIVE,
            "options": {
                "num_ctx": self.settings.context_tokens,  # always the same, or the model reloads
                "num_predict": request.max_tokens,
                "temperature": wire.TEMPERATURE,
            },
        }
        if request.tools:
            body["tools"] = wire.tool_schemas(request.tools)
        if request.schema:
            body["format"] = request.schema
        return body


def _message(message: Message) -> dict[str, Any]:
    body: dict[str, Any] = {"role": message.role, "content": message.content}
    if call := message.call:
        if message.role == "tool":
            body["tool_name"] = call.name
        else:
            body["tool_calls"] = [{"function": {"name": call.name, "arguments": {**call.arguments}}}]
    return body


async def _read_lines(response: httpx.Response) -> AsyncGenerator[str | ToolCall, None]:
    is_done = False
    async for line in response.aiter_lines():
        if not line:
            continue
        event = json.loads(line)
        if event.get("error"):
            raise CutShort
        for item in wire.message_items(event.get("message") or {}):
            yield item
        is_done = event.get("done") is True
    if not is_done:
        raise CutShort
