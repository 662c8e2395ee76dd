"""Whether decoded words were really spoken, judged by the decoder's own figures and no phrase list."""

from __future__ import annotations

import difflib
import re
import unicodedata
import zlib
from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass, replace
from statistics import fmean

import numpy as np

from .roles import HEARING_RATE, Samples, Transcript

WINDOW_SECONDS = 30  # the most that Whisper hears at once


@dataclass(frozen=True)
class Segment:
    """The names are Whisper's. A server may leave any figure out."""

    text: str
    avg_logprob: float | None = None
    no_speech_prob: float | None = None
    compression_ratio: float | None = None


@dataclass(frozen=True)
class Decode:
    text: str
    segments: tuple[Segment, ...] = ()
    rejection: str | None = None  # the recogniser's own verdict
    language: str | None = None

    @property
    def logprob(self) -> float:
        return _mean(segment.avg_logprob for segment in self.segments)

    @property
    def no_speech(self) -> float:
        return _mean(segment.no_speech_prob for segment in self.segments)

    @property
    def compression(self) -> float:
        ratios = [segment.compression_ratio or compression_ratio(segment.text) for segment in self.segments]
        return max(ratios, default=compression_ratio(self.text))

    @property
    def is_sure(self) -> bool:
        return self.logprob >= -0.45 and self.no_speech <= 0.15

    @property
    def is_doubtful(self) -> bool:
        return self.logprob < -0.72 or self.no_speech > 0.32

    def rejected(self, reason: str) -> Decode:
        return replace(self, text="", segments=(), rejection=reason)


@dataclass(frozen=True)
class Hearing:
    verdict: Decode
    decodes: tuple[Decode, ...]  # by each model that ran, smallest first


def words(text: str) -> list[str]:
    return re.sub(r"[^\w\s]", "", text.casefold()).split()


def compression_ratio(text: str) -> float:
    data = text.encode()
    deflate = zlib.compressobj(wbits=-zlib.MAX_WBITS)
    return len(data) / len(deflate.compress(data) + deflate.flush())


def weakness(decode: Decode) -> str | None:
    """Why one decode fails by its own figures."""
    if not words(decode.text):
        return "empty transcript"
    if decode.no_speech >= 0.55:
        return "high no-speech probability"
    if decode.logprob <= -1.0:
        return "low average token probability"
    if decode.compression >= 2.4:
        return "repetitive transcript compression"
    return None


def agreement(first: Decode, second: Decode) -> float:
    ours, theirs = words(first.text), words(second.text)
    return difflib.SequenceMatcher(None, ours, theirs).ratio() if ours and theirs else 0.0


def verified(admitted: Decode, verifying: Decode) -> Decode:
    """Settle between the small model's decode, which passed, and the larger model's."""
    if reason := weakness(verifying):
        return admitted if admitted.is_sure else verifying.rejected(reason)
    if agreement(admitted, verifying) < 0.22:
        if verifying.is_doubtful:
            return verifying.rejected("dual Whisper disagreement on weak base decode")
        if admitted.is_doubtful and not verifying.is_sure:  # a cry, which each spells in its own way
            return verifying.rejected("dual Whisper disagreement on weak tiny decode")
    return verifying


def rejection(decode: Decode, seconds: float, language: str) -> str | None:
    """Why the words of any recogniser are refused."""
    if reason := decode.rejection or weakness(decode):
        return reason
    if len(decode.segments) > 1 and len({tuple(words(segment.text)) for segment in decode.segments}) == 1:
        return "identical segments"
    spoken = words(decode.text)
    is_urgent = len(spoken) <= 4 and seconds <= 4  # "Stop, stop, stop!"
    if _is_one_phrase_looped(spoken) and not is_urgent:
        return "one phrase repeated"
    if seconds >= WINDOW_SECONDS and sum(map(str.isalnum, decode.text)) < 1.75 * seconds:
        return "too few words for so long a sound"
    if language == "en" and _non_latin_share(decode.text) > 0.4:
        return "not the language asked for"
    return None


class AdmittingRecogniser(ABC):
    """What every recogniser shares: a backend only decodes."""

    language: str

    @abstractmethod
    async def _decode(self, samples: Samples) -> Decode: ...

    async def transcribe(self, samples: Samples) -> Transcript:
        if _is_digital_silence(samples):
            return Transcript("", "digital silence")
        decode = await self._decode(samples)
        if reason := rejection(decode, len(samples) / HEARING_RATE, self.language):
            return Transcript("", reason)
        return Transcript(" ".join(decode.text.split()))


def _is_digital_silence(samples: Samples) -> bool:
    return not len(samples) or bool(np.abs(samples).max() <= 5e-4 and np.square(samples).mean() <= 1e-4**2)


def _mean(figures: Iterable[float | None]) -> float:
    return fmean([figure for figure in figures if figure is not None] or [0.0])


def _is_one_phrase_looped(spoken: list[str]) -> bool:
    count = len(spoken)
    return any(spoken == spoken[:length] * (count // length) for length in range(1, count // 3 + 1))


def _non_latin_share(text: str) -> float:
    return _mean("LATIN" not in unicodedata.name(letter, "") for letter in text if letter.isalpha())
