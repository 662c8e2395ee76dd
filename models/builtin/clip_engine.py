"""CLIP, which proposes what kind of scene a camera shows."""

from __future__ import annotations

from pathlib import Path

from .torch_setup import quickest_hardware

# isort: split
import open_clip
import torch
from PIL.Image import fromarray

from ..roles import Image

SCENES = (
    *("a kitchen", "a living room", "a bedroom", "a bathroom", "an office", "a hallway", "a workshop"),
    *("a classroom", "a garden", "a street", "a dark room", "people talking", "people eating"),
    *("someone cooking", "someone working", "someone reading", "someone sleeping", "someone exercising"),
)
LEAST_SHARE = 0.25


class Clip:
    @torch.inference_mode()
    def __init__(self, folder: Path) -> None:
        self._device, _ = quickest_hardware()
        name = f"local-dir:{folder}"
        model, _, self._prepare = open_clip.create_model_and_transforms(name, device=self._device)
        self._model = model.eval()
        captions = open_clip.get_tokenizer(name)([f"a photo of {scene}" for scene in SCENES])
        self._scenes = model.encode_text(captions.to(self._device), normalize=True)

    @torch.inference_mode()
    def propose(self, image: Image) -> list[str]:
        pixels = self._prepare(fromarray(image[..., ::-1]))[None].to(self._device)
        seen = self._model.encode_image(pixels, normalize=True)[0]
        shares = (self._model.logit_scale.exp() * self._scenes @ seen).softmax(0)
        return [SCENES[index] for index in shares.argsort(descending=True) if shares[index] >= LEAST_SHARE]
