"""Asks the chat model to fill in a form. Only the form is kept, never the words around it."""

from __future__ import annotations

import contextlib
import json
from collections.abc import Iterator
from importlib import resources
from typing import TYPE_CHECKING, Any, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

from config.faults import Fault
from models.builtin.local import BuiltinChat
from models.roles import ChatModel, ChatRequest, Message

from ..converse.prompt import tokens

if TYPE_CHECKING:
    from ..blackboard import Blackboard

ANSWER_TOKENS = 256
_CHARACTERS_A_TOKEN = 16  # at the very most, for a server that ignores the limit


class Form(BaseModel):
    """An answer has no place for anything but its fields. A field's description is its question."""

    model_config = ConfigDict(extra="forbid", frozen=True, str_strip_whitespace=True)


_Form = TypeVar("_Form", bound=Form)


class InvalidAnswer(Fault):
    def __init__(self, flaw: str) -> None:
        super().__init__(f"The chat model's answer {flaw}", "choose a larger model if this goes on")


def prompt_file(package: str | None, name: str) -> str:
    return resources.files(package or "").joinpath(name).read_text("utf-8").strip()


def author(board: Blackboard) -> str:
    return board.chat.part.description if board.chat.part else "the chat model"


def is_trusted(board: Blackboard) -> bool:
    """The built-in model fills in any form, but often with nonsense."""
    if (chosen := board.settings.chat.trusted) is not None:
        return chosen
    return board.chat.part is not None and not isinstance(board.chat.part, BuiltinChat)


def room_for_evidence(
    board: Blackboard, form: type[Form], instructions: str, max_tokens: int = ANSWER_TOKENS
) -> int:
    """In the tokens that `converse.prompt.tokens` counts."""
    return board.settings.chat.context_tokens - max_tokens - tokens(_system(form, instructions))


async def ask(
    board: Blackboard,
    form: type[_Form],
    instructions: str,
    evidence: str,
    max_tokens: int = ANSWER_TOKENS,
    model: ChatModel | None = None,
) -> _Form:
    if tokens(evidence) > room_for_evidence(board, form, instructions, max_tokens):
        raise Fault("The evidence does not fit the chat model's context", "raise chat.context_tokens")
    messages = [Message("system", _system(form, instructions)), Message("user", evidence)]
    # Not `use`: a form that fails must not restart a model that the next reply needs.
    if (model := model or board.chat.part) is None:
        raise Fault("The chat model is not ready", "see the overview")
    text = await _written(model, ChatRequest(messages, (), max_tokens, form.model_json_schema()))
    try:
        return form.model_validate(_first_object(text))
    except ValidationError as invalid:  # its message would quote the answer
        raise InvalidAnswer(f"does not fit its form ({invalid.errors()[0]['type']})") from None


async def _written(model: ChatModel, request: ChatRequest) -> str:
    text = ""
    async with contextlib.aclosing(model.stream(request)) as stream:
        async for piece in stream:
            text += piece if isinstance(piece, str) else ""
            if len(text) > request.max_tokens * _CHARACTERS_A_TOKEN:
                break
    return text


def _first_object(text: str) -> Any:
    """A server with no schema support may put reasoning or a code fence around it."""
    answer = text.rpartition("</think>")[2]
    if "<think>" not in answer:
        with contextlib.suppress(ValueError, RecursionError):
            return json.JSONDecoder(strict=False).raw_decode(answer, answer.index("{"))[0]
    raise InvalidAnswer("is not JSON")


def _system(form: type[Form], instructions: str) -> str:
    """A server's schema only limits the output, so the questions are spelt out too."""
    schema = form.model_json_schema()
    keys = "\n".join(_keys(schema, schema.get("$defs", {}), ""))
    return f"{instructions}\n\nAnswer with one JSON object and nothing else. Its keys:\n{keys}"


def _keys(schema: dict[str, Any], parts: dict[str, Any], indent: str) -> Iterator[str]:
    for name, field in schema.get("properties", {}).items():
        kind, inner = _kind(field, parts)
        yield f"{indent}- {name} ({kind}): {field.get('description', '')}".rstrip(": ")
        yield from _keys(inner, parts, indent + "  ")


def _kind(field: dict[str, Any], parts: dict[str, Any]) -> tuple[str, dict[str, Any]]:
    """A field's type in words, and the object that it holds, if any."""
    if "$ref" in field:
        return _kind(parts[field["$ref"].rpartition("/")[2]], parts)
    if "anyOf" in field:
        kinds = [_kind(choice, parts) for choice in field["anyOf"]]
        return " or ".join(kind for kind, _ in kinds), kinds[0][1]
    if choices := field.get("enum") or ("const" in field and [field["const"]]):
        return " or ".join(map(json.dumps, choices)), {}
    if field["type"] == "array":
        kind, inner = _kind(field["items"], parts)
        most = f"at most {field['maxItems']}, " if "maxItems" in field else ""
        return f"list, {most}each {kind}", inner
    most = f" of at most {field['maxLength']} characters" if "maxLength" in field else ""
    return field["type"] + most, field
