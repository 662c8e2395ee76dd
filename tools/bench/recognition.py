"""Word error rate and time on the verbatim clips: our recogniser beside plain Whisper base."""

from __future__ import annotations

import asyncio
import csv
import statistics
import time
from collections.abc import Awaitable, Callable, Sequence
from pathlib import Path

import soundfile

from config.settings import AsrSettings
from models import weights
from models.backends import open_recogniser
from models.manifest import MODELS
from models.roles import HEARING_RATE, Samples

from .report import print_table

Clip = tuple[Samples, str]
Figures = dict[str, float]


def run(shared: Path) -> dict[str, Figures]:
    folder = shared / "data" / "speech"
    with (folder / "transcripts.tsv").open(encoding="utf-8") as table:
        rows = [row for row in csv.DictReader(table, delimiter="\t") if row["ref_kind"] == "verbatim"]
    clips = [(soundfile.read(folder / row["file"], dtype="float32")[0], row["text"]) for row in rows]
    settings = AsrSettings(backend="builtin")
    for name in weights.recogniser_models(settings):
        weights.pull(name)
    figures = {"ours": asyncio.run(_ours(settings, clips)), "whisper_base": asyncio.run(_plain(clips))}
    columns = ["Recogniser", *figures["ours"]]
    print_table("Recognition", columns, ([name, *row.values()] for name, row in figures.items()))
    return figures


def word_errors(reference: Sequence[str], heard: Sequence[str]) -> int:
    costs = list(range(len(heard) + 1))
    for said in reference:
        above, costs = costs, [costs[0] + 1]
        for index, word in enumerate(heard):
            costs.append(min(above[index] + (said != word), above[index + 1] + 1, costs[-1] + 1))
    return costs[-1]


async def _ours(settings: AsrSettings, clips: list[Clip]) -> Figures:
    async with open_recogniser(settings) as recogniser:

        async def transcribe(samples: Samples) -> str:
            return (await recogniser.transcribe(samples)).text

        return await _score(transcribe, clips)


async def _plain(clips: list[Clip]) -> Figures:
    """The published English weights as Transformers runs them: full precision, greedy, no admission rules."""
    from transformers import AutoTokenizer, WhisperFeatureExtractor, WhisperForConditionalGeneration

    folder = weights.download(MODELS["whisper-base.en"])
    model = WhisperForConditionalGeneration.from_pretrained(folder)
    tokenizer, extractor = AutoTokenizer.from_pretrained(folder), WhisperFeatureExtractor()

    async def transcribe(samples: Samples) -> str:
        features = extractor(samples, sampling_rate=HEARING_RATE, return_tensors="pt").input_features
        return tokenizer.decode(model.generate(features)[0], skip_special_tokens=True)

    await transcribe(clips[0][0])  # ours is warm too
    return await _score(transcribe, clips)


async def _score(transcribe: Callable[[Samples], Awaitable[str]], clips: list[Clip]) -> Figures:
    from transformers.models.whisper.english_normalizer import EnglishTextNormalizer

    normalise = EnglishTextNormalizer({})  # case, punctuation, digits and contractions
    errors, words, seconds = 0, 0, []
    for samples, text in clips:
        start = time.perf_counter()
        heard = await transcribe(samples)
        seconds.append(time.perf_counter() - start)
        reference = normalise(text).split()
        errors += word_errors(reference, normalise(heard).split())
        words += len(reference)
    return {
        "word_error_percent": round(100 * errors / words, 1),
        "median_ms": round(1000 * statistics.median(seconds)),
        "mean_ms": round(1000 * statistics.fmean(seconds)),
        "clips": len(clips),
        "words": words,
    }
