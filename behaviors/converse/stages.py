"""A turn's marks, as the stages of a bar."""

from __future__ import annotations

from collections.abc import Mapping

# Each stage ends at one of the marks.
STAGES = {
    "transcribed": "recognise",
    "recalled": "recall",
    "first_token": "first token",
    "first_clause": "first clause",
    "synthesised": "synthesise",
    "started": "hold",
}


def stage_ms(timings_ms: Mapping[str, int]) -> dict[str, int]:
    """How long each stage took, by its mark. One that ran beside an earlier one counts only what it added."""
    lengths: dict[str, int] = {}
    for mark in STAGES:
        if mark in timings_ms:
            lengths[mark] = max(0, timings_ms[mark] - sum(lengths.values()))
    return lengths
