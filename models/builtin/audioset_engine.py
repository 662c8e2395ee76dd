"""A local classifier of AudioSet's sounds: the Audio Spectrogram Transformer."""

from __future__ import annotations

from pathlib import Path

import numpy as np
import torch
from transformers import ASTFeatureExtractor, ASTForAudioClassification

from ..roles import HEARING_RATE, Samples, SoundLabel

_MOST_LABELS = 5


class AudioSet:
    def __init__(self, minimum_confidence: float, folder: Path) -> None:
        torch.set_num_threads(1)  # it runs behind recognition, and must not slow it
        self._minimum_confidence = minimum_confidence
        self._device = "cuda" if torch.cuda.is_available() else "cpu"
        self._extractor = ASTFeatureExtractor.from_pretrained(folder)
        self._model = ASTForAudioClassification.from_pretrained(folder).to(self._device).eval()

    def classify(self, samples: Samples) -> list[SoundLabel]:
        samples = np.pad(samples, (0, max(HEARING_RATE - len(samples), 0)))
        features = self._extractor(samples, sampling_rate=HEARING_RATE, return_tensors="pt").to(self._device)
        with torch.inference_mode():
            best = self._model(**features).logits[0].sigmoid().topk(_MOST_LABELS)  # sounds can overlap
        names = self._model.config.id2label
        labels = map(SoundLabel, (names[index] for index in best.indices.tolist()), best.values.tolist())
        return [label for label in labels if label.confidence >= self._minimum_confidence]
