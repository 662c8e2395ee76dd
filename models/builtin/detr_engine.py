"""DETR with a ResNet-50 backbone, as it runs inside the detector's child process."""

from __future__ import annotations

import itertools
import os
from pathlib import Path

# Both are read on import.
os.environ["HF_HUB_OFFLINE"] = "1"
os.environ["OMP_WAIT_POLICY"] = "PASSIVE"  # a thread that spins while it waits takes a core from speech

import torch
from torch import nn
from torchvision.ops import batched_nms, box_convert
from transformers.models.detr.modeling_detr import DetrForObjectDetection, DetrFrozenBatchNorm2d

from ..roles import Detection, Image

MEAN = torch.tensor([0.485, 0.456, 0.406])  # of ImageNet's red, green and blue
DEVIATION = torch.tensor([0.229, 0.224, 0.225])
DUPLICATE_OVERLAP = 0.5
MAX_THREADS = 4
_NORM_EPSILON = 1e-5


class Detr:
    def __init__(self, folder: Path, confidence_threshold: float) -> None:
        torch.set_num_threads(min(torch.get_num_threads(), MAX_THREADS))
        self._threshold = confidence_threshold
        self._device, self._precision = _quickest_hardware()
        self._model = DetrForObjectDetection.from_pretrained(folder).eval()
        _fold_batch_norms(self._model)
        self._model.to(self._device, self._precision, memory_format=torch.channels_last)

    def describe(self) -> str:
        return f"{self._device.upper()}, {str(self._precision).removeprefix('torch.')}"

    def detect(self, image: Image) -> list[Detection]:
        pixels = (torch.tensor(image).flip(-1) / 255 - MEAN) / DEVIATION
        batch = pixels[None].permute(0, 3, 1, 2).to(self._device, self._precision)
        with torch.inference_mode():
            output = self._model(pixel_values=batch)
        scores, labels = output.logits[0].float().cpu().softmax(-1)[:, :-1].max(-1)  # the last is "nothing"
        boxes = box_convert(output.pred_boxes[0].float().cpu(), "cxcywh", "xyxy").clamp(0, 1)
        names = self._model.config.id2label
        return [
            Detection(names[int(labels[index])], float(scores[index]), tuple(boxes[index].tolist()))
            for index in batched_nms(boxes, scores, labels, DUPLICATE_OVERLAP)
            if scores[index] >= self._threshold
        ]


def _quickest_hardware() -> tuple[str, torch.dtype]:
    if torch.cuda.is_available():
        return "cuda", torch.float16
    # Without the processor's own instructions for it, bfloat16 is emulated and slower than float32.
    return "cpu", torch.bfloat16 if "avx512_bf16" in Path("/proc/cpuinfo").read_text() else torch.float32


def _fold_batch_norms(model: nn.Module) -> None:
    """A frozen batch norm only scales and shifts, which the convolution before it can do for nothing."""
    for block in list(model.modules()):
        for (_, conv), (name, norm) in itertools.pairwise(list(block.named_children())):
            if isinstance(norm, DetrFrozenBatchNorm2d):
                statistics = (norm.running_mean, norm.running_var, _NORM_EPSILON, norm.weight, norm.bias)
                conv.weight, conv.bias = nn.utils.fuse_conv_bn_weights(conv.weight, conv.bias, *statistics)
                setattr(block, name, nn.Identity())
