"""The record of one decision to speak or stay quiet, in a dialog."""

from __future__ import annotations

from collections.abc import Mapping
from datetime import datetime

from nicegui import ui

from behaviors.converse.stages import STAGES, stage_ms
from controller.commands import Commands
from store.decisions import Decision
from store.mind_schema import NOTICE

from .inspector.dialogs import answer, dialog
from .inspector.rows import action
from .live import Live, telling_faults
from .why_shape import nothing_to_explain

_SIGNS = {"SUCCESS": "✓", "FAILURE": "✗", "RUNNING": "●"}


class WhyDialog:
    """One to a page. It closes when anything is forgotten."""

    def __init__(self, commands: Commands, live: Live) -> None:
        self._commands = commands
        self._open: ui.dialog | None = None
        ui.add_head_html('<link rel="stylesheet" href="/static/why.css">')
        live.follow(lambda snapshot: snapshot.times_forgotten, lambda _: self._open and self._open.close())

    async def show(self, decision_id: str | None = None) -> None:
        with ui.context.client.content, telling_faults():
            if not (decision := await self._commands.why(decision_id)):
                raise nothing_to_explain(decision_id)
            with dialog("Why it spoke" if decision.reply else "Why it stayed quiet") as box:
                _draw(decision)
                with ui.row().classes("justify-end items-center gap-4"):
                    if decision.source != NOTICE:
                        ui.link("See it in the tree", f"/tree#turn={decision.id}")
                    action("Close", box.close)
            self._open = box
            await answer(box)
            self._open = None


def timing_bar(timings_ms: Mapping[str, int]) -> None:
    if lengths := stage_ms(timings_ms):
        with ui.element().classes("timing"):
            for mark, ms in lengths.items():
                stage = ui.element().classes(f"stage-{mark}").style(f"flex-grow: {ms}")
                stage.props["title"] = f"{STAGES[mark]}: {ms} ms"
            ui.label(f"{sum(lengths.values())} ms").classes("quiet")


def _draw(decision: Decision) -> None:
    with ui.element().classes("why").props("data-testid=why"):
        with ui.row().classes("items-center gap-2"):
            ui.label(decision.outcome).classes(f"chip {decision.outcome}")
            when = datetime.fromtimestamp(decision.time)
            ui.label(f"{when:%b %-d, %H:%M:%S} · {decision.source} · {decision.id}").classes("quiet")
        for text, look in ((decision.heard, ""), (decision.reply, "reply"), (decision.reason, "quiet")):
            if text:
                ui.label(text).classes(look)
        if lengths := stage_ms(decision.timings_ms):
            _heading("Stage times")
            timing_bar(decision.timings_ms)
            with ui.row().classes("gap-x-3 gap-y-1"):
                for mark, ms in lengths.items():
                    ui.label(f"{STAGES[mark]} {ms} ms").classes(f"legend stage-{mark}")
        _heading("The gate", "" if decision.trail.gate else "Nothing was proposed.")
        for verdict in decision.trail.gate:
            ui.label(str(verdict)).classes("" if verdict.outcome == "done" else "fault")
        _heading("Evidence", "" if decision.evidence else "No memory was recalled.")
        for hit in decision.evidence:
            ui.label(f"{datetime.fromtimestamp(hit.time):%b %-d}, {hit.speaker}: {hit.text}")
        _trail(decision)


def _trail(decision: Decision) -> None:
    trail = decision.trail
    _heading("Tree path", "" if trail.path else "None was kept for this one.")
    for visit in trail.path:
        with ui.element().classes(f"visit {visit.status}").style(f"--depth: {visit.depth}"):
            ui.label(_SIGNS.get(visit.status, "○")).classes("sign").props["title"] = visit.status.lower()
            ui.label(visit.node).classes("name")
            ui.label(visit.reason).classes("quiet")
    _heading("Transitions", "" if trail.transitions else "No machine moved.")
    with ui.element().classes("moves"):
        for move in trail.transitions:
            ui.label(f"{move.ms} ms").classes("quiet")
            ui.label(f"{move.machine}: {move.source} → {move.dest}, on {move.trigger}".replace("_", " "))


def _heading(title: str, when_empty: str = "") -> None:
    ui.label(title).classes("part").props("role=heading aria-level=3")
    if when_empty:
        ui.label(when_empty).classes("quiet")
