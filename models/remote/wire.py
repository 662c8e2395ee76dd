"""JSON shapes that several servers have in common. A wrong shape raises; `Service` words the fault."""

from __future__ import annotations

import json
import re
from collections.abc import AsyncIterator, Sequence
from typing import Any

import httpx

from ..admission import Decode, Segment
from ..roles import Message, Speech, Tool, ToolCall
from ..wav import decode_wav

TEMPERATURE = 0.6
REASONING_TOKENS = 1024  # on top of the answer's, for a model whose reasoning cannot be switched off
LONGEST_LINE = 1 << 20


async def lines(response: httpx.Response) -> AsyncIterator[str]:
    """Those that are not empty. httpx also ends a line at U+2028 and U+0085, which JSON leaves unescaped."""
    rest = ""
    async for text in response.aiter_text():
        first, *others = re.split("[\r\n]", text)
        *whole, rest = rest + first, *others
        if len(rest) > LONGEST_LINE:
            raise ValueError("a line with no end")
        for line in filter(None, whole):
            yield line
    if rest:
        yield rest


def as_text(value: object) -> str:
    """A string that the server may leave out."""
    if value is not None and not isinstance(value, str):
        raise TypeError("not text")
    return (value or "").encode(errors="ignore").decode()  # half a character cannot be stored


def as_object(response: httpx.Response) -> dict[str, Any]:
    return {**response.json()}


def as_speech(response: httpx.Response) -> Speech:
    return decode_wav(response.content)


def as_decode(response: httpx.Response) -> Decode:
    body = response.json()
    segments = tuple(
        Segment(
            as_text(segment.get("text")),
            _figure(segment.get("avg_logprob")),
            _figure(segment.get("no_speech_prob")),
            _figure(segment.get("compression_ratio")),
        )
        for segment in body.get("segments") or ()
    )
    return Decode(as_text(body["text"]), segments, as_text(body.get("rejection_reason")) or None)


def as_tool_call(call: dict[str, Any]) -> ToolCall:
    """Arguments come as an object from some servers, and as its JSON from others."""
    function = call["function"]
    arguments = function.get("arguments") or {}
    if isinstance(arguments, str):
        arguments = json.loads(arguments)
    if not (name := as_text(function["name"])):
        raise ValueError("a call with no name")
    return ToolCall.checked(name, arguments, as_text(call.get("id")))


def message_items(message: dict[str, Any]) -> list[str | ToolCall]:
    """A message's text, then its calls. Reasoning has a field of its own, and is left there."""
    text = as_text(message.get("content"))
    return [*([text] if text else []), *map(as_tool_call, message.get("tool_calls") or ())]


def tool_schemas(tools: Sequence[Tool]) -> list[dict[str, Any]]:
    return [
        {
            "type": "function",
            "function": {
                "name": tool.name,
                "description": tool.description,
                "parameters": {**tool.parameters},
            },
        }
        for tool in tools
    ]


def openai_message(message: Message) -> dict[str, Any]:
    body: dict[str, Any] = {"role": message.role, "content": message.content}
    if call := message.call:
        call_id = call.id or call.name
        if message.role == "tool":
            body["tool_call_id"] = call_id
        else:
            function = {"name": call.name, "arguments": json.dumps({**call.arguments})}
            body["tool_calls"] = [{"id": call_id, "type": "function", "function": function}]
    return body


def _figure(value: Any) -> float | None:
    return None if value is None else float(value)
