"""The machine: its load, faults, the audit, the hardware tests, and the links to the rest of the home."""

from __future__ import annotations

import asyncio
import contextlib
import subprocess
from collections.abc import Sequence
from datetime import datetime

from nicegui import app, ui

from controller import hardware_tests
from controller.commands import Commands
from controller.hardware_tests import Report
from controller.home import LINKS
from controller.part_names import plain_name
from controller.snapshot import ComponentState, Snapshot
from models.readiness import Check

from ..auditor import Auditor
from ..live import Live, card, telling_faults
from ..trend_charts import trend_charts
from .overview import health

REPORT_SECONDS = 0.3
AUDIT_KEEPS_SECONDS = 300
_CHIPS = {"fail": "failed", "warn": "lit", "pass": "healthy", "skip": ""}  # worst first


class _Run:
    """The tests that the panel started. They outlive the page, and any page may answer or stop them."""

    process: subprocess.Popen[bytes] | None = None

    @property
    def alive(self) -> bool:
        return self.process is not None and self.process.poll() is None

    def answer(self, line: bytes) -> None:
        if self.process and self.process.stdin:
            with contextlib.suppress(OSError):  # it has just ended
                self.process.stdin.write(line)
                self.process.stdin.flush()

    def stop(self) -> None:
        if self.process:
            self.process.terminate()


_RUN = _Run()


async def draw(commands: Commands, live: Live) -> None:
    ui.add_head_html('<link rel="stylesheet" href="/static/system.css">')
    with ui.element().classes("columns system"):
        with card("Over time"):
            trend_charts(app.state.trends)
        with ui.element().classes("stack"):
            with card("Faults"):
                live.redraw(ui.element().classes("health").props("data-testid=faults"), _faulty, _faults)
            with card("Audit"):
                _audit(app.state.auditor)
        with ui.element().classes("stack"):
            with card("Hardware tests"):
                _hardware_tests(commands)
            with card("The rest of the home"):
                live.redraw(ui.element().classes("health").props("data-testid=links"), _links, health)
                ui.link("Prometheus metrics", "/metrics").classes("quiet")


def _faulty(snapshot: Snapshot) -> tuple[ComponentState, ...]:
    return tuple(part for part in snapshot.components if part.fault)


def _faults(parts: tuple[ComponentState, ...]) -> None:
    health(parts)
    if not parts:
        ui.label("No part has a fault.").classes("quiet")


def _links(snapshot: Snapshot) -> tuple[ComponentState, ...]:
    parts = {part.name: part for part in snapshot.components}
    return tuple(parts.get(name) or ComponentState(name, "disabled", None, "") for name in LINKS)


def _checks(checks: Sequence[Check]) -> None:
    with ui.element().classes("health checks"):
        for check in checks:
            ui.label(plain_name(check.name))
            ui.label(check.status).classes(f"chip {_CHIPS[check.status]}")
            said = "; ".join(filter(None, (check.detail, check.remedy)))
            ui.label(said).classes("fault" if check.status == "fail" else "quiet")


def _audit(auditor: Auditor) -> None:
    async def run(newer_than_seconds: float) -> None:
        again.disable()
        when.set_text("Looking…")
        audit = await auditor.audit(newer_than_seconds)
        with box.clear():
            _checks(sorted(audit.checks, key=lambda check: list(_CHIPS).index(check.status)))
        when.set_text(f"As of {datetime.fromtimestamp(audit.time):%H:%M:%S}")
        again.enable()

    with ui.row().classes("items-center"):
        again = ui.button("Audit again", on_click=lambda: run(0)).props("outline no-caps")
        when = ui.label().classes("quiet")
    box = ui.element().props("data-testid=audit")
    ui.timer(0, lambda: run(AUDIT_KEEPS_SECONDS), once=True)


def _hardware_tests(commands: Commands) -> None:
    data_dir = commands.settings.data_dir
    shown: object = None

    async def start() -> None:
        if not (names := [name for name, tick in ticks.items() if tick.value]):
            ui.notify("Tick at least one test.", type="warning")
        elif not _RUN.alive:
            with telling_faults():
                _RUN.process = hardware_tests.start(
                    commands.settings, names, subprocess.PIPE, subprocess.DEVNULL
                )
            await refresh()

    def look() -> tuple[Report | None, bool, bool]:
        ours, locked = _RUN.alive, hardware_tests.is_running(data_dir)
        report = hardware_tests.last_report(data_dir)
        is_an_earlier_one = ours and not locked
        return None if is_an_earlier_one else report, ours or locked, ours

    async def refresh() -> None:
        nonlocal shown
        if (found := await asyncio.to_thread(look)) != shown:
            shown = report, running, ours = found
            run.set_enabled(not running)
            stop.set_visibility(ours)
            with box.clear():
                _report(report, running, ours)

    ui.label("They borrow the devices, and play sounds. Keep the room quiet.").classes("quiet")
    with ui.element().classes("health choices"):
        ticks = {}
        for name, covers in hardware_tests.TESTS.items():
            ticks[name] = ui.checkbox(name, value=name in hardware_tests.USUAL).props("dense")
            ui.label(covers).classes("quiet")
    with ui.row():
        run = ui.button("Run the tests", on_click=start).props("unelevated no-caps text-color=black")
        stop = ui.button("Stop", on_click=_RUN.stop).props("outline no-caps")
        stop.set_visibility(False)
    box = ui.element().classes("stack").props("data-testid=hwtest")
    ui.timer(REPORT_SECONDS, refresh)


def _report(report: Report | None, running: bool, ours: bool) -> None:
    if report is None:
        ui.label("Starting…" if running else "They have not run yet.").classes("quiet")
        return
    if running and not report.finished:
        with ui.row().classes("items-center"):
            ui.label(report.now or "Starting…").classes("reply").props("role=status")
            if report.wants_answer and ours:
                ui.button("Yes", on_click=lambda: _RUN.answer(b"yes\n")).props("outline no-caps")
                ui.button("No", on_click=lambda: _RUN.answer(b"no\n")).props("outline no-caps")
    else:
        with ui.row().classes("items-baseline"):
            ui.label(f"{report.began}: {report.summary}{'' if report.finished else ', then stopped'}")
            if report.finished:
                ui.link("JUnit report", "/api/hwtest/junit.xml").classes("quiet")
    _checks(report.checks)
