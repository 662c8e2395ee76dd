"""From what a model streams to words that can be spoken."""

from __future__ import annotations

import re
import unicodedata

_CLOSERS = {
    "<think>": "</think>",
    "<thinking>": "</thinking>",
    "<tool_call>": "</tool_call>",
    "```": "```",
    "{": "}",
}
_MARK = re.compile("(" + "|".join(map(re.escape, {*_CLOSERS, *_CLOSERS.values()})) + ")")
_HALF_A_MARK = re.compile(r"(</?[a-z_]{0,9}|(?<!`)`+)\Z")

_LINK = re.compile(r"\[([^\[\]]*)\]\([^()\s]*\)")
_TAG = re.compile(r"</?[a-zA-Z|][^<>\s]*>")
_LINE_MARKER = re.compile(r"^\s*(?:[-*+•>]|#+)\s+")
_EMPHASIS = re.compile(r"(?<=\d)\s?\*\s?(?=\d)|([*`~\[\]|]|(?<!\w)_+|_+(?!\w))")


class UnspokenFilter:
    """Drops reasoning, code and JSON from a stream, however its pieces are cut."""

    def __init__(self) -> None:
        self._held = ""
        self._awaited: list[str] = []

    def feed(self, piece: str) -> str:
        text = self._held + piece
        cut = half.start() if (half := _HALF_A_MARK.search(text)) else len(text)
        self._held = text[cut:]
        return "".join(self._visible(part) for part in _MARK.split(text[:cut]))

    def _visible(self, part: str) -> str:
        inside = self._awaited[-1] if self._awaited else None
        if part == inside:
            self._awaited.pop()
        elif part in _CLOSERS and (inside is None or (inside, part) == ("}", "{")):
            self._awaited.append(_CLOSERS[part])
        elif inside is None and part not in _CLOSERS.values():
            return part
        return ""


def plain(text: str) -> str:
    """Without Markdown, tags or emoji. Empty if no word is left."""
    lines = (_LINE_MARKER.sub("", line) for line in text.splitlines())
    text = _TAG.sub(" ", _LINK.sub(r"\1", " ".join(lines)))
    text = _EMPHASIS.sub(lambda mark: "" if mark[1] else mark[0], text)
    text = " ".join("".join(filter(_is_speakable, text)).split())
    return text if any(map(str.isalnum, text)) else ""


def _is_speakable(character: str) -> bool:
    is_picture = unicodedata.category(character) in ("So", "Sk", "Cf", "Cs", "Me") or character == "\ufe0f"
    return character in "°^" or character.isspace() or (character.isprintable() and not is_picture)
