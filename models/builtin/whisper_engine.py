"""Whisper on CTranslate2. A small model admits speech, and a larger one verifies it."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

import ctranslate2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from tokenizers import Tokenizer

from config.faults import Fault

from ..admission import (
    WINDOW_SECONDS,
    Decode,
    Hearing,
    Segment,
    agreement,
    compression_ratio,
    rejection,
    verified,
    weakness,
)
from ..hosting import THREADS, checkpoint
from ..roles import HEARING_RATE, Samples

_FFT, _HOP = 400, 160
_TAPER = np.hanning(_FFT + 1)[:-1].astype(np.float32)
_WINDOW = WINDOW_SECONDS * HEARING_RATE
_MOST_TOKENS = 224


class Whisper:
    def __init__(self, folder: Path, device: str) -> None:
        self._model = ctranslate2.models.Whisper(
            str(folder), device, compute_type="int8", intra_threads=THREADS
        )
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._mel_filters = np.load(folder / "mel_filters.npy")

    def decode(self, samples: Samples, language: str) -> Decode:
        """A window that holds only noise is left out, unless they all do."""
        decodes = [self._decode_window(window, language) for window in windows(samples)]
        kept = [decode for decode in decodes if not weakness(decode)] or decodes
        segments = tuple(segment for decode in kept for segment in decode.segments)
        return Decode(" ".join(decode.text for decode in kept), segments, language=kept[0].language)

    def glance(self, samples: Samples, language: str) -> Decode | None:
        """A third of the work, by padding with less silence than Whisper was trained on.

        That makes it loop or guess more often, so only a sure decode is returned.
        """
        seconds = max(10, len(samples) // HEARING_RATE + 5)
        if seconds > WINDOW_SECONDS // 2:
            return None
        decode = self._decode_window(samples, language, seconds * HEARING_RATE)
        return decode if decode.is_sure and not rejection(decode, seconds, language) else None

    def _decode_window(self, samples: Samples, language: str, length: int = _WINDOW) -> Decode:
        checkpoint()
        encoded = self._model.encode(ctranslate2.StorageView.from_array(self._features(samples, length)))
        checkpoint()
        language = self._language(encoded, language)
        task = [f"<|{language}|>", "<|transcribe|>"] if self._model.is_multilingual else []
        # Nobody says more than this, so a decode that loops on noise ends soon.
        most_tokens = min(_MOST_TOKENS, 32 + 12 * len(samples) // HEARING_RATE)
        [result] = self._model.generate(
            encoded,
            [["<|startoftranscript|>", *task, "<|notimestamps|>"]],
            beam_size=1,
            max_length=2 * most_tokens,  # half is set aside for a prompt
            return_scores=True,
            return_no_speech_prob=True,
        )
        tokens = result.sequences_ids[0]
        text = self._tokenizer.decode(tokens).strip()
        logprob = result.scores[0] * len(tokens) / (len(tokens) + 1)  # Whisper's mean counts the end token
        segment = Segment(text, logprob, result.no_speech_prob, compression_ratio(text))
        return Decode(text, (segment,), language=language)

    def _language(self, encoded: ctranslate2.StorageView, asked: str) -> str:
        if not self._model.is_multilingual:
            return "en"
        if asked == "auto":
            return self._model.detect_language(encoded)[0][0][0].strip("<|>")
        if self._tokenizer.token_to_id(f"<|{asked}|>") is None:
            raise Fault(
                "Whisper does not know that language", "set asr.language to a code such as de, or auto"
            )
        return asked

    def _features(self, samples: Samples, length: int) -> NDArray[np.float32]:
        """Whisper's log-mel spectrogram. The silence that fills the window needs no transform."""
        padded = np.pad(np.pad(samples, (0, _FFT)), (_FFT // 2, 0), "reflect")
        frames = sliding_window_view(padded, _FFT)[:length:_HOP]
        power = np.zeros((self._mel_filters.shape[1], length // _HOP), np.float32)
        power[:, : len(frames)] = (np.abs(np.fft.rfft(frames * _TAPER)) ** 2 @ self._mel_filters).T
        level = np.log10(np.maximum(power, 1e-10))
        return ((np.maximum(level, level.max() - 8) + 4) / 4)[None].astype(np.float32)


class DualWhisper:
    def __init__(self, language: str, *folders: Path) -> None:
        try:
            self._load(language, folders, "cuda" if ctranslate2.get_cuda_device_count() else "cpu")
        except RuntimeError:  # a GPU, but not the CUDA libraries that CTranslate2 was built for
            self._load(language, folders, "cpu")

    def _load(self, language: str, folders: tuple[Path, ...], device: str) -> None:
        self._device = device
        self._models = [Whisper(folder, device) for folder in folders]
        for model in self._models:
            model.decode(np.zeros(HEARING_RATE, np.float32), language)

    def device(self) -> str:
        return self._device

    def hear(self, samples: Samples, language: str, verify: bool) -> Hearing:
        """Glances settle clear speech. Whatever they leave in doubt is decoded in full."""
        gate, *verifiers = self._models
        admitted = gate.glance(samples, language) if verify and verifiers else None
        if admitted:
            second = verifiers[0].glance(samples, language)
            if second and agreement(admitted, second) == 1:
                return Hearing(second, (admitted, second))
        admitted = admitted or gate.decode(samples, language)
        if reason := weakness(admitted):
            return Hearing(admitted.rejected(reason), (admitted,))
        if not (verify and verifiers):
            return Hearing(admitted, (admitted,))
        verifying = verifiers[0].decode(samples, language)
        return Hearing(verified(admitted, verifying), (admitted, verifying))


def windows(samples: Samples) -> Iterator[Samples]:
    """Pieces that Whisper can hear, parted at the quietest fifth of a second so that no word is split."""
    step = HEARING_RATE // 5
    while len(samples) > _WINDOW:
        start = _WINDOW // 2
        end = min(_WINDOW, len(samples) - 3 * HEARING_RATE) // step * step  # a scrap would be misheard
        energy = np.square(samples[start:end]).reshape(-1, step).sum(axis=1)
        cut = start + int(energy.argmin()) * step + step // 2
        yield samples[:cut]
        samples = samples[cut:]
    yield samples
