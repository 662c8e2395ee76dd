"""One imported LoCoMo conversation, narrated day by day by the chat model that the settings name."""

from __future__ import annotations

import asyncio
import tempfile
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from behaviors.dream.journal import Dream
from config.dreams import DreamSettings
from config.faults import Fault
from config.loading import find_settings, load_settings
from config.settings import Settings
from controller.commands import Commands
from controller.loop import Controller
from drivers.clock import SystemClock
from models import embeddings, weights
from store import chapters
from store.records import ImportRecord

from . import memory_recall
from .report import print_table

USED_PARTS = ("chat", "store", "embeddings")
NO_LIMIT = 10**6


def run(shared: Path) -> dict[str, Any]:
    lines = min((conversation.lines for conversation in memory_recall.load(shared)), key=len)
    chat = load_settings(find_settings(None)).chat
    weights.pull(embeddings.MODEL)
    with tempfile.TemporaryDirectory(prefix="egg-bench-") as scratch:
        dreams = DreamSettings(days=NO_LIMIT, model_seconds=NO_LIMIT)
        figures = asyncio.run(narrate(Settings(data_dir=Path(scratch), chat=chat, dreams=dreams), lines))
    rows = [
        [form, f"{valid} of {asked}", f"{valid / asked:.0%}"]
        for form, (valid, asked) in figures["valid"].items()
    ]
    title = f"{figures['narrated']} of {figures['days']} days narrated by {figures['model']}"
    print_table(title, ["Form", "Valid at the first try", "Share"], rows)
    return figures


async def narrate(settings: Settings, lines: Sequence[ImportRecord]) -> dict[str, Any]:
    """In one dream, through the real tree."""
    unused = Controller(settings, SystemClock()).parts.components.keys() - USED_PARTS
    controller = Controller(settings, SystemClock(), dict.fromkeys(unused))
    board, commands = controller.board, Commands(controller)
    async with controller.started():
        await controller.settle()
        async with board.chat.use() as model:
            description = model.description
        await board.store.import_lines(lines)
        await commands.dream()
        await controller.run(until=lambda: board.dreams.dreams and board.dreams.last.ended)
        history = await board.store.query(chapters.history)
    if not (dream := board.dreams.last).answers:
        raise Fault("The chat model gave no answer", "run `egg-controller audit`")
    days = {"days": len(history), "narrated": sum(is_told for _, is_told in history)}
    return {"model": description, **days, "valid": _valid(dream), "notes": dream.notes}


def _valid(dream: Dream) -> dict[str, tuple[int, int]]:
    asked = Counter(form for form, _ in dream.answers)
    return {form: (dream.answers.count((form, True)), count) for form, count in asked.items()}
