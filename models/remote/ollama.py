"""Ollama's own chat route, which alone can set the context size and keep the model loaded."""

from __future__ import annotations

import contextlib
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
from .failures import CutShort, Glitch, OutOfTokens, Refusal
from .service import PROBE_SECONDS, HttpBackend

KEEP_ALIVE = "30m"
LOADING_SECONDS = 120


class OllamaChat(HttpBackend):
    kind = "Ollama"
    default_url = "http://127.0.0.1:11434"
    reads_ahead = False
    ability, role = "completion", "chat"
    settings: ChatSettings | VlmSettings
    _think: bool | str = False

    @staticmethod
    def is_installed() -> bool:
        return shutil.which("ollama") is not None

    def stream(self, request: ChatRequest) -> AsyncGenerator[str | ToolCall, None]:
        return self._stream(request) if self._has_tools else with_prompted_tools(self._stream, request)

    async def choices(self) -> Sequence[str]:
        return [name for name in await self._listed("api/tags") if await self._is_able(name)]

    async def probe(self) -> None:
        await self.service.send("GET", "api/version", timeout=PROBE_SECONDS)

    async def _prepare(self) -> None:
        await self.probe()
        self.model = await self.choose()
        shown = await self._shown(self.model)
        self._has_tools = "tools" in shown["capabilities"]
        if "thinking" in shown["capabilities"]:
            self._think = await self._least_thinking(shown)
        load = self._body(ChatRequest(messages=())) | {"stream": False}
        await self.service.send("POST", "api/chat", json=load, timeout=LOADING_SECONDS)

    async def choose(self) -> str:
        """The named model; else one that is loaded already, so that nothing is evicted; else the first."""
        installed = await self._listed("api/tags")
        if self.model:
            return await self._named(self.model, installed)
        for name in [*await self._listed("api/ps"), *installed]:
            if name in installed and await self._is_able(name):
                return name
        raise Fault(f"{self.service.name} has no local {self.role} model", "run `ollama pull MODEL`")

    async def _named(self, model: str, installed: Sequence[str]) -> str:
        wanted = (model.casefold(), f"{model}:latest".casefold())  # as Ollama itself matches names
        if not (name := next((name for name in installed if name.casefold() in wanted), None)):
            raise Fault(
                f"{self.service.name} has no local {self.role} model named {model}",
                f"run `ollama pull {model}`",
            )
        if self.ability not in (await self._shown(name))["capabilities"]:
            raise Fault(f"{name} is not a {self.role} model", "name one that is")
        return name

    async def _least_thinking(self, shown: dict[str, Any]) -> bool | str:
        """Told not to, a model that must reason does so in its answer, which would be spoken."""
        if levels := (shown.get("thinking") or {}).get("values"):
            return False if False in levels else levels[0]
        # Only the newest releases list the levels.
        if (shown.get("details") or {}).get("family") == "gptoss":
            return "low"
        trial = self._body(ChatRequest([Message("user", "Hello")], max_tokens=1))
        trial |= {"stream": False, "_debug_render_only": True}

        def opens_a_thought(response: httpx.Response) -> bool:
            prompt = response.json().get("_debug_info", {}).get("rendered_template", "")
            return prompt.rstrip().endswith("<think>")

        return await self.service.request(
            "POST", "api/chat", opens_a_thought, json=trial, timeout=LOADING_SECONDS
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

    async def _is_able(self, name: str) -> bool:
        """A model that is damaged, or too new for this Ollama, must not hide the others."""
        with contextlib.suppress(Glitch, Refusal):
            return self.ability in (await self._shown(name))["capabilities"]
        return False

    async def _shown(self, name: str) -> dict[str, Any]:
        shown = await self.service.request("POST", "api/show", wire.as_object, json={"model": name})
        return shown | {"capabilities": shown.get("capabilities") or ["completion"]}

    def _stream(self, request: ChatRequest) -> AsyncGenerator[str | ToolCall, None]:
        return self.service.stream("POST", "api/chat", _read_lines, json=self._body(request))

    def _body(self, request: ChatRequest) -> dict[str, Any]:
        reasoning = wire.REASONING_TOKENS if self._think else 0
        body: dict[str, Any] = {
            "model": self.model,
            "messages": [_message(message) for message in request.messages],
            "think": self._think,
            "keep_alive": KEEP_ALIVE,
            "options": {
                "num_ctx": self.settings.context_tokens + reasoning,  # always the same, or the model reloads
                "num_predict": request.max_tokens + reasoning,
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
    is_done = has_answered = False
    async for line in wire.lines(response):
        event = json.loads(line)
        if event.get("error"):
            raise CutShort
        for item in wire.message_items(event.get("message") or {}):
            has_answered = True
            yield item
        if event.get("done_reason") == "length" and not has_answered:
            raise OutOfTokens
        is_done = event.get("done") is True
    if not is_done:
        raise CutShort
