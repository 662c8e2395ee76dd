"""What the microphone hears, how long each turn took and what went into it, and the voice choices."""

from __future__ import annotations

import contextlib
import math
from datetime import date, datetime

from nicegui import ui

from behaviors.converse.stages import STAGES
from config.faults import Fault
from controller.commands import Commands
from controller.floor import Floor
from controller.hearing import WAVEFORM_FRAMES
from drivers.direction import Reading
from store.records import TurnRecord

from ..live import Live, card, telling_faults
from ..recordings import RecorderCard
from ..turn_list import TurnList
from ..why import timing_bar

FRAMES_PER_BAR = 4
QUIETEST_DB = -66
LANGUAGES = ["auto", "en", "de", "es", "fr", "it", "nl", "pl", "pt", "ja", "zh"]


async def draw(commands: Commands, live: Live) -> None:
    with ui.element().classes("columns"):
        with card("Turns"):
            with ui.row().classes("gap-3"):
                for mark, stage in STAGES.items():
                    ui.label(stage).classes(f"legend stage-{mark}")
            latest = (
                ui.button("Explain the latest decision").props("flat dense no-caps").classes("self-start")
            )
            turns = TurnList(commands, live, _turn, "No turns yet.")
            latest.on_click(lambda: turns.why.show())
            await turns.reload()
        with ui.element().classes("stack"):
            with card("Microphone"):
                _microphone(commands, live)
            with card("Flight recorder"):
                RecorderCard(commands, live)
            with card("Choices"):
                _choices(commands, live)


def _microphone(commands: Commands, live: Live) -> None:
    board, levels = commands.controller.board, commands.controller.hearing.levels
    waveform = ui.html("", sanitize=False).classes("waveform")  # numbers only
    live.follow(lambda _: _waveform(tuple(levels)), waveform.set_content)
    live.redraw(ui.row().classes("gap-1"), lambda snapshot: snapshot.floor, _floor)
    live.follow(
        lambda _: _telemetry(getattr(board.direction.part, "reading", None)),
        ui.label().classes("quiet").set_text,
    )
    refused = ui.label().classes("fault")
    live.follow(
        lambda snapshot: snapshot.refused_utterances,
        lambda count: refused.set_text(f"{count} utterances were refused in overload." if count else ""),
    )


def _waveform(levels: tuple[tuple[float, bool], ...]) -> str:
    bars = {True: "", False: ""}
    for x in range(0, len(levels), FRAMES_PER_BAR):
        level, voiced = max(levels[x : x + FRAMES_PER_BAR])
        half = max(1, round(50 * (1 - 20 * math.log10(level + 1e-9) / QUIETEST_DB)))
        bars[voiced] += f"M{x + WAVEFORM_FRAMES - len(levels)} {50 - half}v{2 * half}"
    paths = f'<path d="{bars[False]}"/><path class="voiced" d="{bars[True]}"/>'
    return f'<svg viewBox="0 0 {WAVEFORM_FRAMES} 100" preserveAspectRatio="none">{paths}</svg>'


def _floor(current: str) -> None:
    for state in Floor.STATES:
        ui.label(state.replace("_", " ")).classes("chip lit" if state == current else "chip")


def _telemetry(reading: Reading | None) -> str:
    if reading is None:
        return "Direction unknown"
    parts = [
        f"Direction {reading.direction_degrees:.0f}°",
        reading.voice is not None and f"voice {'yes' if reading.voice else 'no'}",
        reading.agc_gain and f"gain {reading.agc_gain:.1f}",
        reading.rt60_seconds and f"RT60 {reading.rt60_seconds:.2f} s",
        reading.playback_silent is not None
        and f"echo canceller {'idle' if reading.playback_silent else 'active'}",
        reading.echo_path_changed and "echo path changed",
    ]
    return ", ".join(str(part) for part in parts if part)


def _when(time: float) -> str:
    moment = datetime.fromtimestamp(time)
    return f"{moment:%H:%M:%S}" if moment.date() == date.today() else f"{moment:%b %-d, %Y, %H:%M:%S}"


def _turn(turn: TurnRecord) -> None:
    with ui.row().classes("items-center gap-2"):
        ui.label(f"{_when(turn.time)} · {turn.source} · {turn.id}").classes("quiet")
        ui.label(turn.outcome).classes(f"chip {turn.outcome}")
        ui.label(turn.reason).classes("quiet")
    ui.label(turn.heard)
    ui.label(turn.reply).classes("reply")
    timing_bar(turn.timings_ms)
    with ui.row().classes("items-center gap-1"):
        for hit in turn.evidence:
            ui.label(f"memory: {hit.text}").classes("chip tag")
        for tag in turn.tags:
            if tag.kind == "audio":
                ui.element("audio").props(f"controls preload=none src=/api/media/{tag.evidence_id}").classes(
                    "h-7"
                )
            elif tag.kind != "memory":
                ui.label(f"{tag.kind}: {tag.text}").classes("chip tag")


def _choices(commands: Commands, live: Live) -> None:
    for label, role, key in (
        ("Recognition model", "asr", "model"),
        ("Chat model", "chat", "model"),
        ("Voice", "tts", "voice"),
    ):
        _backend_choice(commands, live, label, role, key)
    language = commands.settings.asr.language
    _saved(
        ui.select(list(dict.fromkeys([*LANGUAGES, language])), label="Language"), commands, "asr", "language"
    )
    gains = sorted({1, 2, 4, 8, 16, 32, commands.settings.audio.input_gain})
    _saved(
        ui.select({gain: f"{gain:g} times" for gain in gains}, label="Microphone gain"),
        commands,
        "audio",
        "input_gain",
    )


def _backend_choice(commands: Commands, live: Live, label: str, role: str, key: str) -> None:
    chosen = getattr(getattr(commands.settings, role), key)
    select = ui.select([chosen] if chosen else [], label=label, clearable=True)

    async def offer() -> None:
        with contextlib.suppress(Fault):  # the line below it shows the backend's fault
            select.set_options(list(dict.fromkeys([*select.options, *await commands.choices(role)])))

    _saved(select, commands, role, key)
    status = ui.label().classes("quiet")
    live.follow(
        lambda snapshot: next(part for part in snapshot.components if part.name == role),
        lambda part: (status.set_text(part.fault or part.description), ui.timer(0, offer, once=True)),
    )


def _saved(select: ui.select, commands: Commands, section: str, key: str) -> None:
    def in_force() -> str | float | None:
        return getattr(getattr(commands.settings, section), key)

    async def choose() -> None:
        if select.value != in_force():
            with telling_faults():
                await commands.choose(section, key, select.value)
            select.set_value(in_force())

    select.set_value(in_force())
    select.on_value_change(choose).props("outlined dense").classes("w-full")
