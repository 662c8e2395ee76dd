"""Torch, set up to share the machine with speech. Import this before any library that loads Torch."""

from __future__ import annotations

import os
from pathlib import Path

# Both are read on import.
os.environ["HF_HUB_OFFLINE"] = "1"
os.environ["OMP_WAIT_POLICY"] = "PASSIVE"  # a thread that spins while it waits takes a core from speech

import torch

from ..hosting import checkpoint
from ..roles import Image

MAX_THREADS = 4
_MEAN = torch.tensor([0.485, 0.456, 0.406])  # of ImageNet's red, green and blue
_DEVIATION = torch.tensor([0.229, 0.224, 0.225])


def quickest_hardware() -> tuple[str, torch.dtype]:
    torch.set_num_threads(min(torch.get_num_threads(), MAX_THREADS))
    if torch.cuda.is_available():
        return "cuda", torch.float16
    # Without the processor's own instructions for it, bfloat16 is emulated and slower than float32.
    return "cpu", torch.bfloat16 if "avx512_bf16" in Path("/proc/cpuinfo").read_text() else torch.float32


def imagenet_batch(images: list[Image]) -> torch.Tensor:
    pixels = torch.stack([torch.tensor(image) for image in images]).flip(-1)
    return ((pixels / 255 - _MEAN) / _DEVIATION).permute(0, 3, 1, 2)


def make_cancellable(model: torch.nn.Module) -> None:
    """A cancelled call stops at the next linear or convolutional layer."""
    for layer in model.modules():
        if isinstance(layer, torch.nn.Linear | torch.nn.Conv2d):
            layer.register_forward_pre_hook(lambda *_: checkpoint())
