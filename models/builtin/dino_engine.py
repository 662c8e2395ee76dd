"""DINOv2, whose vectors tell one thing from another of its kind."""

from __future__ import annotations

from pathlib import Path

from .torch_setup import imagenet_batch, make_cancellable, quickest_hardware

# isort: split
import torch
from transformers import Dinov2Model

from ..roles import Image
from ..sight import Vector, unit
from .squares import on_square

SIDE = 224


class Dino:
    def __init__(self, folder: Path) -> None:
        self._hardware = quickest_hardware()
        self._model = Dinov2Model.from_pretrained(folder).eval().to(*self._hardware)
        make_cancellable(self._model)

    @torch.inference_mode()
    def embed(self, image: Image) -> Vector:
        batch = imagenet_batch([on_square(image, SIDE)]).to(*self._hardware)
        return unit(self._model(pixel_values=batch).pooler_output.float().cpu().numpy())
