"""Questions on the voice rig, to one controller: at rest, then with a dream holding the chat service."""

from __future__ import annotations

import asyncio
import statistics
import tempfile
from pathlib import Path
from typing import Any

from config.faults import Fault
from models import embeddings, weights

from .. import client
from . import memory_recall, memory_speed
from .report import controller_in, from_rig, print_table, rig_clips

ROUNDS = 8
MOST_RATIO = 1.05
WAKING_SECONDS = 10
REPLY = "Sure, I can help with that."  # short, since only its first sound is timed


def run(shared: Path, rounds: int = ROUNDS) -> dict[str, Any]:
    weights.pull(embeddings.MODEL)
    with tempfile.TemporaryDirectory(prefix="egg-bench-") as scratch:
        data_dir, lines = Path(scratch, "data"), memory_recall.load(shared)[0].lines
        asyncio.run(memory_speed.grow(data_dir, iter(lines), memory_recall.Remembering(embeddings.MiniLM())))
        delays = _time_replies(shared, data_dir, rounds)
    idle, dreaming = (statistics.median(delays[arm]) for arm in ("idle", "dreaming"))
    print_table(
        f"End of speech to first sound: medians of {rounds}, in ms",
        ["Idle", "Dreaming", "Ratio", f"At most {MOST_RATIO}"],
        [[idle, dreaming, f"{dreaming / idle:.3f}", dreaming <= MOST_RATIO * idle]],
    )
    return {"idle_ms": idle, "dreaming_ms": dreaming, "each_ms": delays}


def _time_replies(shared: Path, data_dir: Path, rounds: int) -> dict[str, list[float]]:
    rig = from_rig(shared, "voice_bench")
    voice, *clips = rig_clips(shared)
    questions = [clips[number % len(clips)] for number in range(rounds)]
    services = rig.Services(voice.samples)
    paced = {"backend": "openai", "url": services.url, "model": "paced"}
    dreams = {"enabled": False, "days": 100, "model_seconds": 600}
    settings = {"asr": paced, "chat": paced, "tts": paced, "dreams": dreams}
    with rig.Room() as room, controller_in(room, settings, data_dir) as (panel, _):
        _delay(rig, room, services, clips[0])  # to warm up
        idle = [_delay(rig, room, services, question) for question in questions]
        dreaming = []
        for question in questions:
            client.call(panel, "POST", "/api/dreams")
            _wait_for_a_request(room, services)
            dreaming.append(_delay(rig, room, services, question))
    return {"idle": idle, "dreaming": dreaming}


def _delay(rig: Any, room: Any, services: Any, question: Any) -> float:
    bench = rig.Bench(room, services, [question])
    services.clip, services.words, services.reply = question.samples, question.text.split(), REPLY
    if not (first := bench.note_answer("reply_ms", room.say(question.samples)[1])):
        raise Fault("A question of the rig went unanswered", "run it again with nothing else running")
    bench.hear_out(first, quiet=0.5)
    return bench.figures["reply_ms"][0]


def _wait_for_a_request(room: Any, services: Any) -> None:
    """So that the person begins to speak while the dream has the model."""
    before = services.chat_requests
    for _ in range(20 * WAKING_SECONDS):
        room.wait(0.05)
        if services.chat_requests > before:
            return
    raise Fault("The dream asked the model nothing", "see the controller's log above")
