"""SmolVLM. It is too small to write JSON, so a form is put to it one question at a time."""

from __future__ import annotations

import copy
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from .torch_setup import make_cancellable, quickest_hardware

# isort: split
import torch
from tokenizers import Tokenizer
from transformers import DynamicCache, Idefics3ForConditionalGeneration

from ..roles import Image
from .squares import on_square

MOST_TOKENS = 40


class Vlm:
    def __init__(self, folder: Path) -> None:
        self._device, self._precision = quickest_hardware()
        model = Idefics3ForConditionalGeneration.from_pretrained(folder, dtype=self._precision)
        self._model = model.eval().to(self._device)
        make_cancellable(self._model)
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._side = model.config.vision_config.image_size
        tokens = (self._side // model.config.vision_config.patch_size // model.config.scale_factor) ** 2
        self._picture = f"<fake_token_around_image><global-img>{'<image>' * tokens}<fake_token_around_image>"
        self._end = self._tokenizer.token_to_id("<end_of_utterance>")
        self._yes, self._no = (self._encode(word)[0] for word in (" Yes", " No"))

    def fill(self, image: Image, label: str, fields: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
        """A number is how sure it was of its first yes or no. A list stays empty."""
        seen = self._look(image)
        chances: dict[str, float] = {}
        for name, field in fields.items():
            question = field["title"].format(label=label)
            if field["type"] == "boolean":
                chances[question] = chances.get(question) or self._chance_of_yes(seen, question)
                yield name, chances[question] > 0.5
            elif field["type"] == "string":
                yield name, self._write(seen, question)[: field["maxLength"]]
            elif field["type"] == "number":
                yield name, 0.5 + abs(next(iter(chances.values())) - 0.5)
            else:
                yield name, []

    @torch.inference_mode()
    def _look(self, image: Image) -> DynamicCache:
        """The picture is encoded once, as one tile, and every question starts from there."""
        pixels = torch.tensor(on_square(image, self._side)).flip(-1).permute(2, 0, 1) / 127.5 - 1
        batch = pixels[None, None].to(self._device, self._precision)
        seen = DynamicCache(config=self._model.config)
        self._step(self._encode(f"<|im_start|>User:{self._picture}"), seen, pixel_values=batch)
        return seen

    @torch.inference_mode()
    def _chance_of_yes(self, seen: DynamicCache, question: str) -> float:
        logits = self._ask(copy.deepcopy(seen), f"{question} Answer yes or no.")
        return float(logits[[self._yes, self._no]].float().softmax(0)[0])

    @torch.inference_mode()
    def _write(self, seen: DynamicCache, question: str) -> str:
        """Its first sentence."""
        cache = copy.deepcopy(seen)
        logits, text = self._ask(cache, question), ""
        said: list[int] = []
        while len(said) < MOST_TOKENS and (token := int(logits.argmax())) != self._end:
            said.append(token)
            if (text := self._tokenizer.decode(said).strip()).endswith("."):
                break
            logits = self._step([token], cache)
        return text.rstrip(".")

    def _ask(self, cache: DynamicCache, question: str) -> torch.Tensor:
        plain = question.replace("<", " ")  # a label cannot spell a marker
        return self._step(self._encode(f"{plain}<end_of_utterance>\nAssistant:"), cache)

    def _step(self, tokens: list[int], cache: DynamicCache, **more: Any) -> torch.Tensor:
        """Adds the tokens to the cache, and gives the next one's logits."""
        ids = torch.tensor([tokens], device=self._device)
        # By position, since the cache has another name in the Jetson's Transformers.
        return self._model(ids, None, None, cache, use_cache=True, logits_to_keep=1, **more).logits[0, -1]

    def _encode(self, text: str) -> list[int]:
        return self._tokenizer.encode(text, add_special_tokens=False).ids
