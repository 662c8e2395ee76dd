"""Turns a Hugging Face Whisper into the folder that `whisper_engine` reads."""

from __future__ import annotations

from pathlib import Path

import numpy as np
from ctranslate2.converters import TransformersConverter
from transformers import WhisperConfig, WhisperFeatureExtractor


def export(source: str, target: str) -> None:
    converter = TransformersConverter(source, copy_files=["tokenizer.json"])
    converter.convert(target, quantization="int8", force=True)
    bands = WhisperConfig.from_pretrained(source).num_mel_bins
    filters = WhisperFeatureExtractor(feature_size=bands).mel_filters
    np.save(Path(target, "mel_filters.npy"), filters.astype(np.float32))
