"""The voice rig's `turns` trial on one controller: at rest, then with a dream holding the chat service."""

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

ROUNDS = 5
MOST_RATIO = 1.05
WAKING_SECONDS = 10
DELAYS = {
    "reply_ms": "End of speech to first sound",
    "reply_after_barge_in_ms": "The same, after an interruption",
}


def run(shared: Path, rounds: int = ROUNDS) -> dict[str, dict[str, float]]:
    weights.pull(embeddings.MODEL)
    with tempfile.TemporaryDirectory(prefix="egg-bench-") as scratch:
        data_dir, lines = Path(scratch, "data"), memory_recall.load(shared)[0].lines
        asyncio.run(memory_speed.grow(data_dir, iter(lines), memory_recall.Remembering(embeddings.MiniLM())))
        idle, dreaming = _time_turns(shared, data_dir, rounds)
    figures, rows = {}, []
    for name, title in DELAYS.items():
        if not all(len(arm.get(name, ())) == rounds for arm in (idle, dreaming)):
            raise Fault("A question of the rig went unanswered", "run it again with nothing else running")
        before, during = (statistics.median(arm[name]) for arm in (idle, dreaming))
        figures[name] = {"idle": before, "dreaming": during}
        rows.append([title, before, during, f"{during / before:.3f}", during <= MOST_RATIO * before])
    columns = ["Figure", "Idle", "Dreaming", "Ratio", f"At most {MOST_RATIO}"]
    print_table(f"Medians of {rounds} rounds, in ms", columns, rows)
    return figures


def _time_turns(shared: Path, data_dir: Path, rounds: int) -> tuple[Any, Any]:
    rig = from_rig(shared, "voice_bench")
    voice, *questions = rig_clips(shared)
    services = rig.Services(voice.samples)
    paced = {"backend": "openai", "url": services.url, "model": "paced"}
    dreams = {"enabled": False, "days": 100, "model_seconds": 600}
    settings = {"asr": paced, "chat": paced, "tts": paced, "dreams": dreams}
    with rig.Room() as room, controller_in(room, settings, data_dir) as (panel, _):
        warm_up, idle, dreaming = (rig.Bench(room, services, questions) for _ in range(3))
        if first := warm_up.first_sound(warm_up.ask(questions[0])[1]):
            warm_up.hear_out(first, quiet=0.5)
        for _ in range(rounds):
            idle.turns()
        client.call(panel, "POST", "/api/dreams")
        for _ in range(rounds):
            _wait_for_a_request(room, services)
            dreaming.turns()
    return idle.figures, dreaming.figures


def _wait_for_a_request(room: Any, services: Any) -> None:
    """So that the person begins to speak while the dream has the model."""
    before = services.chat_requests
    for _ in range(20 * WAKING_SECONDS):
        room.wait(0.05)
        if services.chat_requests > before:
            return
    raise Fault("The dream asked the model nothing", "see the controller's log above")
