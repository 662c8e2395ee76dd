"""Tool choices for a model with no tool calling: described in the prompt, and read from the same reply.

A call is a reply that begins `name("argument", ...)`. Anything else is words, so a model that ignores the
offer simply answers.
"""

from __future__ import annotations

import ast
import contextlib
import json
import re
from collections.abc import AsyncGenerator, Callable, Sequence
from dataclasses import replace

from .roles import MOST_CALL_CHARACTERS, ChatRequest, Message, Tool, ToolCall

_OFFER = (
    "Almost always, just reply in plain words. Only when one of these fits exactly, reply with it instead:"
)
_ARGUMENTS = re.compile(r"""\((?:"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|[^"'()])*\)""")


async def with_prompted_tools(
    stream: Callable[[ChatRequest], AsyncGenerator[str | ToolCall, None]], request: ChatRequest
) -> AsyncGenerator[str | ToolCall, None]:
    """Text is held back only for as long as it could still be the start of a call."""
    held, is_words = "", not request.tools
    async with contextlib.aclosing(stream(_without_tools(request))) as items:
        async for item in items:
            if is_words or isinstance(item, ToolCall):
                yield item
                continue
            held = (held + item).lstrip()
            if ")" in item and (call := parse_call(held, request.tools)):
                yield call
                return
            if not _may_become_call(held, request.tools):
                is_words = True
                yield held
            elif len(held) > MOST_CALL_CHARACTERS:
                return
    if not is_words and re.fullmatch(r"[^\W_]+", held):  # a one-word reply; a broken call is never spoken
        yield held


def as_notes(request: ChatRequest) -> ChatRequest:
    """For a model that would read a call aloud: the results join the notes before the person's words."""
    results = [f"[{message.content}]" for message in request.messages if message.role == "tool"]
    messages = [message for message in request.messages if not message.call]
    if results:
        notes, gap, words = messages[-1].content.partition("\n\n")
        messages[-1] = Message("user", "\n".join([notes, *results]) + gap + words)
    return replace(request, messages=messages, tools=(), case=None)


def _without_tools(request: ChatRequest) -> ChatRequest:
    messages = [_as_words(message) for message in request.messages]
    if request.tools:
        # In the first message, where a prompt cache keeps it.
        offer = "\n".join([_OFFER, *map(_describe, request.tools)])
        if messages and messages[0].role == "system":
            offer = f"{messages.pop(0).content}\n\n{offer}"
        messages.insert(0, Message("system", offer))
    return replace(request, messages=messages, tools=())


def _parameter_names(tool: Tool) -> list[str]:
    return list(tool.parameters.get("properties", ()))


def _describe(tool: Tool) -> str:
    return f"{tool.name}({', '.join(map(json.dumps, _parameter_names(tool)))}): {tool.description}"


def _as_words(message: Message) -> Message:
    call = message.call
    if message.role == "tool":
        return Message("user", f"Result of {call.name if call else 'the call'}: {message.content}")
    if call:
        arguments = ", ".join(json.dumps(value, ensure_ascii=False) for value in call.arguments.values())
        return Message(message.role, f"{call.name}({arguments})\n{message.content}".strip())
    return message


def _may_become_call(text: str, tools: Sequence[Tool]) -> bool:
    openings = (f"{tool.name}(" for tool in tools)
    return any(opening.startswith(text) or text.startswith(opening) for opening in openings)


def parse_call(text: str, tools: Sequence[Tool]) -> ToolCall | None:
    """The call that `text` begins with, once it is whole. Only literals are read; nothing is run."""
    tool = next((tool for tool in tools if text.startswith(f"{tool.name}(")), None)
    if not (tool and (arguments := _ARGUMENTS.match(text, len(tool.name), MOST_CALL_CHARACTERS))):
        return None
    # The last two are how Python's parser refuses deep nesting.
    with contextlib.suppress(SyntaxError, ValueError, TypeError, OverflowError, RecursionError, MemoryError):
        node = ast.parse(text[: arguments.end()], mode="eval").body
        if isinstance(node, ast.Call):
            named = {str(keyword.arg): keyword.value for keyword in node.keywords}
            nodes = dict(zip(_parameter_names(tool), node.args, strict=False)) | named
            values = {name: ast.literal_eval(value) for name, value in nodes.items()}
            return ToolCall.checked(tool.name, values)
    return None
