"""Gets a decision's record from the running controller, or else from the store, and prints it."""

from __future__ import annotations

import asyncio
import sys
from collections.abc import Iterator

from behaviors.converse.stages import STAGES, stage_ms
from config.settings import Settings
from controller import instance
from store.database import FILE_NAME
from store.decisions import Decision
from ui.why_shape import Why, nothing_to_explain

from . import client

BAR_WIDTH = 40


def fetch(settings: Settings, turn_id: str | None) -> Why:
    async def stored() -> Decision | None:
        from store.store import Store  # which a running controller spares us

        async with Store(settings.data_dir).connect() as store:
            return await store.decision(turn_id)

    if turn_id and not (turn_id.isascii() and len(turn_id) <= 64):
        raise nothing_to_explain(turn_id)
    if panel := instance.running_panel(settings.data_dir):
        return Why.model_validate(client.call(panel, "GET", "/api/why", params={"id": turn_id or ""}))
    if (settings.data_dir / FILE_NAME).exists() and (decision := asyncio.run(stored())):
        return Why.of(decision)
    raise nothing_to_explain(turn_id)


def show(why: Why) -> None:
    sys.stdout.reconfigure(errors="replace")  # type: ignore[union-attr]
    for line in _lines(why):
        print("".join(letter if letter.isprintable() else " " for letter in line))


def _lines(why: Why) -> Iterator[str]:
    yield f"{why.id}  {why.time}  {why.source}: {why.outcome}" + (f" ({why.reason})" if why.reason else "")
    if why.heard:
        yield f"{'Noticed' if why.source == 'notice' else 'Heard'}: {why.heard}"
    if why.reply:
        yield f"Said: {why.reply}"
    lengths = stage_ms(why.timings_ms)
    scale = BAR_WIDTH / max([1, *lengths.values()])
    parts = {
        "Path": [
            "  " * visit.depth
            + f"{visit.node}: {visit.status.lower()}"
            + (visit.reason and f" ({visit.reason})")
            for visit in why.path
        ],
        "Transitions": [
            f"{move.ms:6} ms  {move.machine}: {move.source} -> {move.dest}, on {move.trigger}"
            for move in why.transitions
        ],
        "Gate": list(map(str, why.gate)),
        "Evidence": [f"{hit.time[:10]}  {hit.speaker}: {hit.text}" for hit in why.evidence],
        "Stages": [f"{STAGES[mark]:<13}{ms:6} ms  {'#' * round(ms * scale)}" for mark, ms in lengths.items()],
    }
    for title, lines in parts.items():
        yield from ("", title, *(f"  {line}" for line in lines or ["none"]))
