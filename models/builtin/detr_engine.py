"""DETR with a ResNet-50 backbone, as it runs inside the detector's child process."""

from __future__ import annotations

import itertools
from pathlib import Path

from .torch_setup import imagenet_batch, make_cancellable, quickest_hardware

# isort: split
import torch
from torch import nn
from torchvision.ops import batched_nms, box_convert
from transformers import DetrConfig
from transformers.models.detr.modeling_detr import DetrForObjectDetection, DetrFrozenBatchNorm2d

from ..roles import Detection, Image

DUPLICATE_OVERLAP = 0.5
_NORM_EPSILON = 1e-5


class Detr:
    def __init__(self, folder: Path, confidence_threshold: float) -> None:
        self._threshold = confidence_threshold
        self._device, self._precision = quickest_hardware()
        # The Jetson's Transformers would otherwise go to the hub for a backbone that the folder holds.
        config = DetrConfig.from_pretrained(folder)
        config.use_pretrained_backbone = False
        self._model = DetrForObjectDetection.from_pretrained(folder, config=config).eval()
        _fold_batch_norms(self._model)
        make_cancellable(self._model)
        self._model.to(self._device, self._precision, memory_format=torch.channels_last)

    def describe(self) -> str:
        return f"{self._device.upper()}, {str(self._precision).removeprefix('torch.')}"

    def detect(self, images: list[Image]) -> list[list[Detection]]:
        """Neighbours of one size share a forward pass."""
        found: list[list[Detection]] = []
        for _, alike in itertools.groupby(images, lambda image: image.shape):
            batch = imagenet_batch(list(alike)).to(self._device, self._precision)
            with torch.inference_mode():
                output = self._model(pixel_values=batch)
            found += map(self._detections, output.logits.float().cpu(), output.pred_boxes.float().cpu())
        return found

    def _detections(self, logits: torch.Tensor, centred: torch.Tensor) -> list[Detection]:
        scores, labels = logits.softmax(-1)[:, :-1].max(-1)  # the last is "nothing"
        boxes = box_convert(centred, "cxcywh", "xyxy").clamp(0, 1)
        names = self._model.config.id2label
        return [
            Detection(names[int(labels[index])], float(scores[index]), tuple(boxes[index].tolist()))
            for index in batched_nms(boxes, scores, labels, DUPLICATE_OVERLAP)
            if scores[index] >= self._threshold
        ]


def _fold_batch_norms(model: nn.Module) -> None:
    """A frozen batch norm only scales and shifts, which the convolution before it can do for nothing."""
    for block in list(model.modules()):
        for (_, conv), (name, norm) in itertools.pairwise(list(block.named_children())):
            if isinstance(norm, DetrFrozenBatchNorm2d):
                statistics = (norm.running_mean, norm.running_var, _NORM_EPSILON, norm.weight, norm.bias)
                conv.weight, conv.bias = nn.utils.fuse_conv_bn_weights(conv.weight, conv.bias, *statistics)
                setattr(block, name, nn.Identity())
