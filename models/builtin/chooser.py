"""Tool choice by example. The small model ignores descriptions, but it can continue a list.

It names the kind of the words, in one token, and writes a call only if it is sure of a kind that has one.
"""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator
from functools import partial
from pathlib import Path

import numpy as np
from tokenizers import Tokenizer

from ..roles import Case
from .llama import Llama

SURE = 0.75  # of the probability that all the kinds have together
NARROWEST_MODEL = 2048  # its hidden size; a smaller one takes some ordinary sentences for side talk
MOST_CALL_TOKENS = 60

_EXAMPLE = re.compile(r"-> (?P<kind>\w+)(?: (?P<tool>\w+)\()?")


class Chooser:
    """It has a cache of its own, so the examples and the conversation are each read once."""

    def __init__(self, llama: Llama, tokenizer: Tokenizer, shelf: Path) -> None:
        self._shelf = shelf
        self._llama = llama.twin()
        self._tokenizer = tokenizer
        self._encode = partial(tokens_of, tokenizer)

    def study(self, examples: str) -> Iterator[str]:
        if len(tokens := self._encode(examples.rstrip())[:-1]) < self._llama.capacity:
            yield from self._llama.start_from(tokens, self._shelf)

    def call_for(self, case: Case, offered: Collection[str]) -> str:
        """The text of a call, or nothing."""
        line = f"{case.examples}{case.heard} ->"
        if len(tokens := self._encode(line)) > self._llama.capacity - 2 * MOST_CALL_TOKENS:
            return ""
        tools = dict(_EXAMPLE.findall(case.examples))
        logits = self._llama.logits_after(tokens)[[self._encode(f" {kind}")[0] for kind in tools]]
        odds = np.exp(logits - logits.max())
        kind = list(tools)[odds.argmax()]
        if not case.heard or tools[kind] not in offered or odds.max() < SURE * odds.sum():
            return ""
        return tools[kind] + self._rest_of_line(f"{line} {kind} {tools[kind]}")

    def _rest_of_line(self, start: str) -> str:
        tokens, text = self._encode(start), ""
        written: list[int] = []
        while len(written) < MOST_CALL_TOKENS and not text.endswith((")", "\n")):
            written.append(int(self._llama.logits_after(tokens + written).argmax()))
            text = self._tokenizer.decode(written)
        return text


def tokens_of(tokenizer: Tokenizer, text: str) -> list[int]:
    return tokenizer.encode(text.encode(errors="replace").decode(), add_special_tokens=False).ids
