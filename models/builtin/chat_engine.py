"""The built-in chat model: ChatML in, text out."""

from __future__ import annotations

import functools
import json
from collections.abc import Collection, Iterator, Sequence
from functools import partial
from pathlib import Path

import numpy as np
import platformdirs
from tokenizers import Tokenizer
from tokenizers.decoders import DecodeStream

from config.faults import Fault

from ..roles import Case, ChatRequest, Message
from .chooser import NARROWEST_MODEL, Chooser, tokens_of
from .form_filling import FormFiller, repeating_tokens
from .llama import Llama

# The likeliest token is always taken, since a small model's facts suffer from sampling. That can loop,
# so no run of this many tokens is said twice in one reply.
_LONGEST_REPEAT = 8
# SmolLM2 learned to deny knowing anything personal, even with the answer before it. One example undoes that.
# It has letters for things, because a real thing would be recited as a memory.
_EXAMPLE = (
    '\n\nExample: given the note [On some day, someone said: "My X is in the Y."] '
    'and "Where is my X?" or "Do you know where X is?", say "Your X is in the Y."'
)


class Chat:
    def __init__(self, context_tokens: int, folder: Path) -> None:
        config = json.loads((folder / "config.json").read_text())
        self._capacity = min(context_tokens, config["max_position_embeddings"])
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._tokenizer.encode_special_tokens = True  # as plain text: nobody can type a turn marker
        self._encode = partial(tokens_of, self._tokenizer)
        vocabulary = self._tokenizer.get_vocab()
        self._start, self._end = vocabulary["<|im_start|>"], vocabulary["<|im_end|>"]
        self._brackets = [token for text, token in vocabulary.items() if text.startswith("[")]
        self._markers = set(self._tokenizer.get_added_tokens_decoder())
        self._llama = Llama(folder, self._capacity)
        can_judge = config["hidden_size"] >= NARROWEST_MODEL
        shelf = platformdirs.user_cache_path("egg") / "examples"
        self._chooser = Chooser(self._llama, self._tokenizer, shelf) if can_judge else None
        self._llama.logits_after(self.prompt([Message("system", "Warming up.")]))

    def prompt(self, messages: Sequence[Message], with_example: bool = True) -> list[int]:
        tokens: list[int] = []
        for message in messages:
            example = _EXAMPLE if with_example and message.role == "system" and not tokens else ""
            turn = self._encode(f"{message.role}\n{message.content}{example}")
            tokens += [self._start, *turn, self._end, *self._encode("\n")]
        return [*tokens, self._start, *self._encode("assistant\n")]

    def reply(self, request: ChatRequest) -> Iterator[str]:
        messages, is_talk = list(request.messages), not request.schema
        while len(prompt := self.prompt(messages, is_talk)) >= self._capacity and len(messages) > 2:
            del messages[1]  # the caller could only estimate, so the oldest history gives way
        if len(prompt) >= self._capacity:
            raise Fault(
                f"A prompt of {len(prompt)} tokens does not fit the chat model's {self._capacity}",
                "say it in fewer words, or raise chat.context_tokens",
            )
        if request.schema:
            room = min(request.max_tokens, self._capacity - len(prompt))
            yield from self._forms.fill(prompt, request.schema, room)
            return
        yield from self._llama.approach(prompt)
        said: list[int] = []
        decoder = DecodeStream(skip_special_tokens=True)
        for _ in range(min(request.max_tokens, self._capacity - len(prompt))):
            logits = self._llama.logits_after(prompt + said)
            # A reply that opens with a bracket is only reading the prompt's notes back.
            logits[repeating_tokens(said, _LONGEST_REPEAT) if said else self._brackets] = -np.inf
            token = int(logits.argmax())
            if token in self._markers:
                return
            said.append(token)
            if text := decoder.step(self._tokenizer, token):
                yield text

    @functools.cached_property
    def _forms(self) -> FormFiller:
        return FormFiller(self._llama, self._tokenizer, self._end)

    def study(self, examples: str) -> Iterator[str]:
        if self._chooser:
            yield from self._chooser.study(examples)

    def call_for(self, case: Case, offered: Collection[str]) -> str:
        return self._chooser.call_for(case, offered) if self._chooser else ""

    def tokens_read(self) -> int:
        return self._llama.tokens_read
