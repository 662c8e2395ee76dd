"""Depth Anything's metric models: version 3 through its own package, and version 2 through Transformers."""

from __future__ import annotations

import math
from pathlib import Path

from config.faults import Fault

from .torch_setup import imagenet_batch, quickest_hardware

# isort: split
import cv2
import numpy as np
import torch
from safetensors.torch import load_model

PATCH = 14
CANONICAL_FOCAL = 300  # pixels; version 3 gives the depth that a camera with this focal length would mean
SKY = 0.3  # from this score on, version 3 takes a pixel for sky
SKY_METRES = 100


class Depth:
    def __init__(self, folder: str, architecture: str | None) -> None:
        self._device, self._precision = quickest_hardware()
        self._is_version_3 = architecture is not None
        network = _version_3(Path(folder), architecture) if architecture else _version_2(Path(folder))
        self._network = network.eval().to(self._device)

    @torch.inference_mode()
    def estimate(
        self, pixels: bytes, shape: tuple[int, ...], longest_side: int, degrees_across: float
    ) -> tuple[bytes, tuple[int, ...]]:
        scale = longest_side / max(shape[:2])
        height, width = (PATCH * max(1, round(side * scale / PATCH)) for side in shape[:2])
        image = cv2.resize(
            np.frombuffer(pixels, np.uint8).reshape(shape),
            (width, height),
            interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC,
        )
        batch = imagenet_batch([np.asarray(image, np.uint8)]).contiguous().to(self._device)
        # A processor's bfloat16 has too few digits for depth.
        with torch.autocast(self._device, self._precision, enabled=self._device == "cuda"):
            if self._is_version_3:
                output = self._network(batch[None])
                focal = width / 2 / math.tan(math.radians(degrees_across) / 2)
                metres = torch.where(output.sky < SKY, output.depth * focal / CANONICAL_FOCAL, SKY_METRES)
            else:
                metres = self._network(pixel_values=batch).predicted_depth
        return metres.float().cpu().numpy().tobytes(), (height, width)


def _version_3(folder: Path, architecture: str) -> torch.nn.Module:
    from depth_anything_3.cfg import create_object, load_config
    from depth_anything_3.registry import MODEL_REGISTRY

    network = create_object(load_config(MODEL_REGISTRY[architecture]))
    # The checkpoint is of the package's wrapper, which holds the network as `model`.
    missing, _ = load_model(
        torch.nn.ModuleDict({"model": network}), folder / "model.safetensors", strict=False
    )
    if missing:
        raise Fault(f"The weights in {folder} do not fit {architecture}", "delete them and fetch them again")
    return network


def _version_2(folder: Path) -> torch.nn.Module:
    from transformers import DepthAnythingForDepthEstimation

    return DepthAnythingForDepthEstimation.from_pretrained(folder)
