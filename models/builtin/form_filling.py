"""Holds the built-in chat model to a JSON Schema, which it is too small to follow by itself."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from llguidance import LLMatcher, LLTokenizer
from llguidance.numpy import allocate_token_bitmask, apply_token_bitmask_inplace, fill_next_token_bitmask
from tokenizers import Tokenizer
from tokenizers.decoders import DecodeStream

from config.faults import Fault

from .llama import Llama

_LONGEST_REPEAT = 4  # tokens, within one string
_WRAP_UP_SHARE = 0.75  # of the tokens allowed; after that it closes whatever it may
_NUDGE = 1000


class FormFiller:
    def __init__(self, llama: Llama, tokenizer: Tokenizer, end: int) -> None:
        self._llama, self._tokenizer, self._end = llama, tokenizer, end
        self._guide = LLTokenizer(tokenizer.to_str(), eos_token=end)
        self._closers = [token for text, token in tokenizer.get_vocab().items() if text[0] in '"]}']

    def fill(self, prompt: list[int], schema: Mapping[str, Any], max_tokens: int) -> Iterator[str]:
        """It leaves the conversation's cache alone, so a person who interrupts it waits no longer."""
        grammar = LLMatcher.grammar_from_json_schema(
            json.dumps(schema), {"whitespace_flexible": False, "item_separator": ", ", "key_separator": ": "}
        )
        matcher = LLMatcher(self._guide, grammar, log_level=0)
        llama = self._llama.twin()
        yield from llama.approach(prompt)
        yield from self._write(llama, matcher, prompt, max_tokens)
        if matcher.is_error():
            raise Fault("The built-in chat model cannot follow that form", "report this as a bug")

    def _write(self, llama: Llama, matcher: LLMatcher, prompt: list[int], max_tokens: int) -> Iterator[str]:
        mask = allocate_token_bitmask(1, self._guide.vocab_size)
        decoder = DecodeStream(skip_special_tokens=True)
        said: list[int] = []
        string: list[int] = []
        while len(said) < max_tokens and not matcher.is_stopped():
            if not (tokens := matcher.compute_ff_tokens()):  # what the schema dictates needs no model
                logits = llama.logits_after(prompt + said)
                logits[repeating_tokens(string, _LONGEST_REPEAT)] -= _NUDGE
                logits[self._closers] += _NUDGE * (len(said) > _WRAP_UP_SHARE * max_tokens)
                fill_next_token_bitmask(matcher, mask)
                apply_token_bitmask_inplace(logits, mask)
                tokens = [int(np.argmax(logits))]
            matcher.consume_tokens(tokens)
            said += tokens
            text = "".join(decoder.step(self._tokenizer, token) or "" for token in tokens)
            string = [] if '"' in text else string + tokens
            yield text


def repeating_tokens(said: list[int], longest: int) -> list[int]:
    """Those that would complete a run of this length for the second time."""
    run = longest - 1
    return [said[end] for end in range(run, len(said)) if said[end - run : end] == said[-run:]]
